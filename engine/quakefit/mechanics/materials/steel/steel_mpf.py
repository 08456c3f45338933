from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from quakefit.mechanics.materials.backbone import facing
from quakefit.mechanics.materials.material import State, Trial, Yielding
from quakefit.mechanics.materials.steel.menegotto_pinto import Branch, on_branch, rounded


class _Side(NamedTuple):
    yield_strain: float
    hardening: float
    growth: float
    threshold: float


@dataclass(frozen=True)
class SteelMPF(Yielding):
    """Menegotto-Pinto steel with unequal sides, which never overshoots after a partial unloading.

    Parameters
    ----------
    strength, strength_negative, modulus, hardening, hardening_negative
        fyp, fyn, E0, bp and bn, all positive.
    sharpness, sharpness_loss, sharpness_excursion
        R0, cR1 and cR2, as for `Steel02`.
    a1, a2
        The yield stress in compression grows by the share `a1` for each unit by which the
        ductility in tension has exceeded `a2`.
    a3, a4
        The same in tension.
    """

    name: ClassVar[str] = "SteelMPF"
    counts: ClassVar[tuple[int, ...]] = (8, 12)

    strength: float
    strength_negative: float
    modulus: float
    hardening: float
    hardening_negative: float
    sharpness: float
    sharpness_loss: float
    sharpness_excursion: float
    a1: float = 0.0
    a2: float = 1.0
    a3: float = 0.0
    a4: float = 1.0

    def _check(self) -> None:
        self._require_positive("strength", "strength_negative", "modulus")
        self._require_positive("sharpness", "sharpness_excursion")
        self._require_share("sharpness_loss")
        self._require(max(self.hardening, self.hardening_negative) < 1, "hardening must be under 1")

    @cached_property
    def _sides(self) -> tuple[_Side, _Side]:
        return (
            _Side(self.yield_strain, self.hardening, self.a3, self.a4),
            _Side(self.strength_negative / self.modulus, self.hardening_negative, self.a1, self.a2),
        )

    def start(self) -> State:
        up, down = (Branch(0.0, 0.0, side.yield_strain, self.sharpness) for side in self._sides)
        # `former` is the last branch that went this way. If `bounded`, it caps the present one.
        state = State(direction=0.0, stress=0.0, bounded=0.0, turned=0.0)
        state.branch, state.former, state.behind = up, up, down
        if self.a1 or self.a3:
            state.peak = state.peak_behind = 0.0
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        if state.direction == 0 and step != 0:
            state.direction = 1.0 if step > 0 else -1.0
            if step < 0:
                state.branch, state.behind = state.behind, state.branch
        if step * state.direction < 0:
            state.direction = -state.direction
            self._reverse(state, (strain - step) * state.direction)
        here, hardening = strain * state.direction, self._side(state.direction).hardening
        stress, tangent = on_branch(state.branch, self.modulus, hardening, here)
        if state.bounded > 0:
            limit, slope = on_branch(state.former, self.modulus, hardening, here)
            if limit < stress:
                stress, tangent, state.branch, state.bounded = limit, slope, state.former, 0.0
        state.stress = stress
        return stress * state.direction, tangent

    def _side(self, direction: float) -> _Side:
        return facing(direction, self._sides[0], self._sides[1])

    def _reverse(self, state: State, start: float) -> None:
        side, stress = self._side(state.direction), -state.stress
        former, state.behind = state.behind, state.branch
        limit = side.yield_strain
        if self.a1 or self.a3:
            state.peak, state.peak_behind = state.peak_behind, max(state.peak, -start)
            ductility = state.peak_behind / self._side(-state.direction).yield_strain
            if ductility >= 1:
                limit *= 1 + max(side.growth * (ductility - side.threshold), 0.0)
        span = limit + (side.hardening * start - stress * (1 / self.modulus)) / (1 - side.hardening)
        last_turn = -state.behind.strain if state.turned > 0 else side.yield_strain
        excursion = abs(last_turn - start - span) / side.yield_strain
        sharpness = rounded(
            self.sharpness, self.sharpness_loss, self.sharpness_excursion, excursion
        )
        state.branch = Branch(start, stress, span, min(sharpness, former.sharpness))
        state.former, state.turned, state.bounded = former, 1.0, 0.0
        if start > former.strain:
            under = stress <= on_branch(former, self.modulus, side.hardening, start)[0]
            state.bounded = 1.0 if under else 0.0
