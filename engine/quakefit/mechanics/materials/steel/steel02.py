from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.material import State, Trial, Yielding
from quakefit.mechanics.materials.steel.menegotto_pinto import Branch, on_branch, rounded


@dataclass(frozen=True)
class Steel02(Yielding):
    """Giuffré-Menegotto-Pinto steel, with optional isotropic hardening.

    Parameters
    ----------
    strength, modulus, hardening
        Fy, E0 and b.
    sharpness, sharpness_loss, sharpness_excursion
        R0, cR1 and cR2: how sharp yielding is at first, the share of that which plastic excursions
        can take away, and the excursion that takes half of it.
    a1, a2, a3, a4
        Isotropic hardening, as for `Steel01`.
    initial_stress
        sigInit.
    """

    name: ClassVar[str] = "Steel02"
    counts: ClassVar[tuple[int, ...]] = (3, 6, 10, 11)

    strength: float
    modulus: float
    hardening: float
    sharpness: float = 15.0
    sharpness_loss: float = 0.925
    sharpness_excursion: float = 0.15
    a1: float = 0.0
    a2: float = 1.0
    a3: float = 0.0
    a4: float = 1.0
    initial_stress: float = 0.0

    def _check(self) -> None:
        self._require_positive(
            "strength", "modulus", "sharpness", "sharpness_excursion", "a2", "a4"
        )
        self._require_share("sharpness_loss")
        self._require(self.hardening < 1, "hardening must be under 1")

    def start(self) -> State:
        limit = self.yield_strain
        first = Branch(0.0, 0.0, limit, self.sharpness)
        return State(direction=0.0, stress=0.0, branch=first, peak=limit, peak_behind=limit)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        if self.initial_stress:
            strain += self.initial_stress / self.modulus
            if state.direction == 0 and step == 0:
                return self.initial_stress, self.modulus
        direction = 1.0 if step > 0 else -1.0 if step < 0 else state.direction
        if direction * state.direction < 0:
            self._reverse(state, direction, (strain - step) * direction)
        stress, tangent = on_branch(state.branch, self.modulus, self.hardening, strain * direction)
        state.direction, state.stress = direction, stress
        return stress * direction, tangent

    def _reverse(self, state: State, direction: float, start: float) -> None:
        state.peak, state.peak_behind = state.peak_behind, max(state.peak, -start)
        limit = self.yield_strain
        if self.a1 or self.a3:
            growth = self.a3 / self.a4**0.8 if direction > 0 else self.a1 / self.a2**0.8
            limit *= 1 + growth * ((state.peak + state.peak_behind) * (0.5 / limit)) ** 0.8
        plastic = self.modulus * self.hardening
        span = limit + (state.stress + plastic * start) * (1 / (self.modulus - plastic))
        excursion = abs(state.peak - start - span) * (1 / self.yield_strain)
        sharpness = rounded(
            self.sharpness, self.sharpness_loss, self.sharpness_excursion, excursion
        )
        state.branch = Branch(start, -state.stress, span, sharpness)
