"""The modified Ibarra-Medina-Krawinkler law of Lignos and Krawinkler (2011), with bilinear loops.

A step is elastic until it meets the backbone ahead. The unloading stiffness deteriorates at each
reversal after yielding, and the backbone ahead each time that the stress passes zero.

Near failure the limit that a step meets is no longer just the backbone:

- Past the cap it never falls under a floor, the residual strength.
- A side that comes down to its floor short of its peak is stalled: up to the peak, the softening
  line gives way to a level one through the last reversal.
- A side that does so beyond its peak is exhausted: its limit is the residual strength throughout.
- On the way back from far out on an exhausted side the spring is slack: it carries nothing until
  the hardening line has the right sign.

The stress jumps to the floor as a side stalls, and to an exhausted side's limit at `touch`.
Short of `touch`, an exhausted or slack side's limit counts only while the side behind is exhausted.
A side recovers once the strain is back where its softening line is over the residual strength.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from quakefit.mechanics.materials.hinges.deterioration import (
    Backbone,
    Deteriorating,
    Side,
    beta,
    bound,
    capped,
    lesser,
    recoverable,
)
from quakefit.mechanics.materials.material import State, amended

_STALLED, _EXHAUSTED = 1.0, 2.0


class _Memory(NamedTuple):
    peak: float  # beyond it the stress is the backbone's
    turn: float  # the last reversal from beyond the peak
    touch: float  # where the present elastic line meets the backbone
    intercept: float  # of the softening line, at its first slope
    plateau: float  # 0, or whether it is stalled or exhausted


@dataclass(frozen=True)
class Bilin(Deteriorating):
    """A steel hinge with bilinear loops, whose strength, cap and stiffness deteriorate.

    Parameters
    ----------
    modulus
        K0.
    hardening, hardening_negative
        as: the stiffness after yield, as a share of `modulus`.
    strength, strength_negative
        My. The second is negative.
    strength_capacity, cap_capacity, reloading_capacity, stiffness_capacity
        Lamda: the energy capacity of each mode over `strength`, or 0 for no deterioration.
        Bilinear loops have no use for the third.
    strength_exponent, cap_exponent, reloading_exponent, stiffness_exponent
        c of each mode.
    plastic_strain, post_cap_strain, ultimate_strain, and their negatives
        theta_p, theta_pc and theta_u, all positive.
    residual, residual_negative
        The residual strength, as a share of the yield strength.
    rate, rate_negative
        D: the share of deterioration that each side takes.
    stiffening
        nFactor: the spring is made 1 + n times stiffer, and its slopes are such that the member
        in series with it has those above.
    """

    name: ClassVar[str] = "Bilin"
    limits: ClassVar[str] = "a negative `as`"
    # Whether the softening line flattens as the strength falls towards the residual one.
    _flattens: ClassVar[bool] = True

    modulus: float
    hardening: float
    hardening_negative: float
    strength: float
    strength_negative: float
    strength_capacity: float
    cap_capacity: float
    reloading_capacity: float
    stiffness_capacity: float
    strength_exponent: float
    cap_exponent: float
    reloading_exponent: float
    stiffness_exponent: float
    plastic_strain: float
    plastic_strain_negative: float
    post_cap_strain: float
    post_cap_strain_negative: float
    residual: float
    residual_negative: float
    ultimate_strain: float
    ultimate_strain_negative: float
    rate: float
    rate_negative: float
    stiffening: float = 0.0

    def _check(self) -> None:
        self._require_positive("modulus", "strength")
        self._require(self.strength_negative < 0, "strength_negative must be negative")
        for end in ("", "_negative"):
            self._require_positive(
                *(f"{x}_strain{end}" for x in ("plastic", "post_cap", "ultimate"))
            )
            self._require_share(f"hardening{end}", f"residual{end}", below_one=True)

        others = self.rate, self.rate_negative, self.stiffening
        self._require(min(others) >= 0, "the rates and stiffening must not be negative")
        for mode in ("strength", "cap", "stiffness"):
            if getattr(self, f"{mode}_capacity"):
                self._require_positive(f"{mode}_capacity", f"{mode}_exponent")
        for side in self._sides:
            beyond = side.ultimate > side.backbone.strength / self.initial_tangent
            self._require(beyond, "the ultimate strain must be beyond yield")

    @property
    def initial_tangent(self) -> float:
        return self.modulus * (1 + self.stiffening)

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        return self._given(""), self._given("_negative")

    def _given(self, end: str) -> Side:
        names = "hardening strength plastic_strain post_cap_strain residual ultimate_strain rate"
        share, strength, plastic, post_cap, residual, ultimate, rate = (
            abs(getattr(self, name + end)) for name in names.split()
        )
        hardening = self._scaled(self.initial_tangent, share)
        cap, cap_stress = strength / self.initial_tangent + plastic, strength + hardening * plastic
        softening = self._scaled(self.initial_tangent, -cap_stress / (post_cap * self.modulus))
        backbone = Backbone(strength, hardening, cap, cap_stress, softening)
        return Side(backbone, residual * strength, ultimate, rate)

    def _scaled(self, slope: float, factor: float) -> float:
        """The spring's slope once the slope of the spring and its member is scaled by `factor`."""
        if not self.stiffening:
            return slope * factor
        return (
            slope * factor / (1 + slope * (1 - factor) * (self.stiffening / self.initial_tangent))
        )

    def _fresh(self, side: Side) -> _Memory:
        first = side.backbone
        intercept = first.cap_stress - first.softening * first.cap
        return _Memory(first.strength / self.initial_tangent, 0.0, 0.0, intercept, 0.0)

    def start(self) -> State:
        state = super().start()
        # Yielding arms the next deterioration. None follows once a side is down to its residual.
        state.armed, state.settled, state.slack = 1.0, 0.0, 0.0
        return state

    def _advance(self, state: State, strain: float, step: float) -> tuple[float, float]:
        turned = step * state.direction < 0
        if turned:
            self._mirror(state)
        side, here, move = self._side(state.direction), strain * state.direction, abs(step)
        worn = state.ahead.plateau + state.behind.plateau + state.slack > 0
        if turned and move - here >= state.behind.peak:
            peak = state.behind.peak if state.behind.plateau == _EXHAUSTED else move - here
            state.behind = amended(state.behind, peak=peak, turn=move - here)
        if worn:
            self._leave_plateau(state, side, here)
        if turned:
            self._reverse(state, side, here - move, here)
        last = state.stress
        elastic = last + state.stiffness * move
        line, slope = bound(state.backbone, here)
        stress, tangent = lesser(elastic, state.stiffness, line, slope)
        if here > min(state.backbone.cap, side.ultimate) or worn:
            stress, tangent = self._near_failure(state, side, here, elastic)
        armed, state.armed = state.armed > 0, 1.0 if tangent == slope else state.armed
        state.work += 0.5 * (last + stress) * move
        if last < 0 < stress and armed and state.settled == 0:
            yielded = state.behind.peak * self.initial_tangent > state.backbone_behind.strength
            if yielded:
                self._deteriorate(state, side, here)
                reach = self._aim(state, side, here - move)
                if reach < stress:
                    stress, tangent, state.armed = reach, state.backbone.hardening, 1.0
        state.stress = stress
        return (0.0, self._flat) if state.failed > 0 else (stress, tangent)

    def _reverse(self, state: State, side: Side, start: float, here: float) -> None:
        if self.stiffness_capacity:
            self._soften(state, -here > state.behind.touch)
        if state.slack == 0 or state.stress != 0:
            self._aim(state, side, start)
        state.ahead = amended(state.ahead, peak=max(state.ahead.peak, state.ahead.touch))
        state.slack = 0.0
        if state.behind.plateau == _EXHAUSTED:
            # So far out that the hardening line has the wrong sign, it is slack until that ends.
            strength, hardening = state.backbone.strength, max(state.backbone.hardening, 1e-30)
            release = strength / self.initial_tangent - strength / hardening
            if start <= release:
                state.slack, state.ahead = 1.0, amended(state.ahead, touch=release)

    def _soften(self, state: State, yielded: bool) -> None:
        """Deteriorate the unloading stiffness, down to a tenth of the member's."""
        dissipated = state.work - recoverable(state)
        left = 2 * self.stiffness_capacity * self.strength - dissipated
        state.failed = 1.0 if left <= 0 else state.failed
        # OpenSees spares negative peaks once either softening line is nearly level.
        level = max(state.backbone.softening, state.backbone_behind.softening)
        spared = state.direction > 0 and level > -1e-3 * self.modulus
        if yielded and state.settled == 0 and not spared:
            loss = min(beta(dissipated - state.spent, left, self.stiffness_exponent), 1.0)
            least = self._scaled(self.initial_tangent, 0.1)
            state.stiffness = max(self._scaled(state.stiffness, 1 - loss), least)

    def _aim(self, state: State, side: Side, start: float) -> float:
        """Find where the elastic line from `start` meets the backbone, and give its stress."""
        backbone, stress, stiffness = state.backbone, state.stress, state.stiffness
        hardened = backbone.cap_stress + (start - backbone.cap) * backbone.hardening
        softened = state.ahead.intercept + start * backbone.softening
        travel = min(
            (hardened - stress) / (stiffness - backbone.hardening),
            (softened - stress) / (stiffness - backbone.softening),
        )
        floor = backbone.strength * (side.residual / side.backbone.strength)
        if backbone.cap_stress + (start + travel - backbone.cap) * backbone.softening < floor:
            travel = (floor - stress) / stiffness
        state.ahead, state.slack = amended(state.ahead, touch=start + travel), 0.0
        return stress + stiffness * travel

    def _loss(self, state: State, capacity: float, exponent: float) -> float:
        if not capacity:
            return 0.0
        left = capacity * self.strength - state.work
        return min(beta(state.work - state.spent, left, exponent), 1.0) if left > 0 else 1.0

    def _deteriorate(self, state: State, side: Side, here: float) -> None:
        loss = self._loss(state, self.strength_capacity, self.strength_exponent)
        cap_loss = self._loss(state, self.cap_capacity, self.cap_exponent)
        # A mode that has used up its capacity takes all the loss.
        if self.strength_capacity and state.work >= self.strength_capacity * self.strength:
            cap_loss = 0.0
        elif self.cap_capacity and state.work >= self.cap_capacity * self.strength:
            loss = 0.0
        state.spent, modulus, first = state.work, self.initial_tangent, side.backbone
        strength = state.backbone.strength * (1 - loss * side.rate)
        hardening = self._scaled(state.backbone.hardening, 1 - loss * side.rate)
        intercept, softening = state.ahead.intercept * (1 - cap_loss * side.rate), first.softening
        if self._flattens:
            reserve = (strength - side.residual) / (first.strength - side.residual)
            softening = self._scaled(first.softening, reserve)
        if strength <= side.residual:
            strength, intercept, state.settled = side.residual, side.residual, 1.0
            hardening, softening = 1e-4 * modulus, -1e-6 * modulus
        # The cap moves along the first softening slope, and never falls inside the elastic line.
        cap = capped(modulus, strength, hardening, intercept, first.softening).cap
        cap = max(cap, intercept / (modulus - first.softening))
        cap_stress = intercept + first.softening * cap
        state.backbone = Backbone(strength, hardening, cap, cap_stress, softening)
        state.ahead = amended(state.ahead, intercept=intercept)
        turn = state.ahead.turn
        sloping = turn <= cap or bound(state.backbone, turn)[0] >= self._floor(state, side)
        state.armed = 1.0 if turn > min(cap, strength / modulus) and sloping else 0.0
        if not sloping and here > 0 and state.ahead.plateau == 0:
            state.ahead = amended(state.ahead, plateau=_STALLED)

    def _floor(self, state: State, side: Side) -> float:
        """The residual strength. It follows the cap down once that is under the yield strength."""
        if self._hardens(state):
            return side.residual
        return state.backbone.cap_stress * (side.residual / side.backbone.strength)

    def _hardens(self, state: State) -> bool:
        """Whether the cap ahead still lies beyond yield."""
        backbone: Backbone = state.backbone
        return backbone.cap * self.initial_tangent > backbone.strength

    def _near_failure(
        self, state: State, side: Side, here: float, elastic: float
    ) -> tuple[float, float]:
        limit, exhausted = self._limit(state, side, here), state.ahead.plateau == _EXHAUSTED
        waiting = (exhausted or state.slack > 0) and here <= state.ahead.touch
        free = waiting and state.behind.plateau != _EXHAUSTED
        if here >= side.ultimate:
            # Broken on an exhausted side's limit, it still resists on the way back.
            survives = exhausted and not free
            state.settled, state.failed = (1.0, state.failed) if survives else (state.settled, 1.0)
        plateau = _EXHAUSTED if exhausted else self._wear(state, side, here, elastic)
        jumps = waiting or exhausted or plateau != state.ahead.plateau
        state.ahead = amended(state.ahead, plateau=plateau)
        return limit if (jumps or limit[0] <= elastic) and not free else (elastic, state.stiffness)

    def _limit(self, state: State, side: Side, here: float) -> tuple[float, float]:
        """The stress and slope of the backbone, as its floor, stalling and slack leave it."""
        backbone, ahead = state.backbone, state.ahead
        if ahead.plateau == _EXHAUSTED:
            return side.residual if here < side.ultimate else 0.0, self._flat
        inside = here <= ahead.peak
        slack = inside and state.slack > 0
        # Slack takes the place of the hardening line, so the softening line runs on behind the cap.
        slope = backbone.softening if slack or here > backbone.cap else backbone.hardening
        limit = backbone.cap_stress + (here - backbone.cap) * slope
        if here > backbone.cap:
            if inside and ahead.plateau == _STALLED:
                limit, slope = bound(backbone, ahead.turn)[0], self._flat
            floor = self._floor(state, side)
            if limit < floor and (self._hardens(state) or ahead.plateau > 0 or not inside):
                # Even a floor of 0 is then above it, so that unloading passes zero stress.
                limit, slope = floor if inside else floor + self._flat * here, self._flat
        if slack:
            incline = backbone.hardening if here > ahead.touch else self._flat
            return lesser(limit, slope, max(here - ahead.touch, 0.0) * incline, incline)
        return limit, slope

    def _wear(self, state: State, side: Side, here: float, elastic: float) -> float:
        """What `plateau` becomes after a step to `here`, for a side that is not yet exhausted."""
        backbone, ahead, back = state.backbone, state.ahead, state.backbone_behind
        line = bound(backbone, here)[0]
        plateau, floored = ahead.plateau, line < self._floor(state, side)
        if here > max(backbone.cap, ahead.peak):
            # The other side's hardening line can also close the loop, by rising over this side's.
            other = (here + back.strength / self.initial_tangent) * back.hardening - back.strength
            if floored or other > max(ahead.intercept + here * backbone.softening, 0.0):
                plateau, state.ahead = _EXHAUSTED, amended(ahead, peak=here)
        elif here > backbone.cap and plateau == 0:
            plateau = _STALLED if floored and self._hardens(state) else 0.0
            # OpenSees takes any step that crosses zero onto the softening line for a failure.
            state.failed = 1.0 if line < elastic and line * state.stress < 0 else state.failed
        return plateau

    def _leave_plateau(self, state: State, side: Side, here: float) -> None:
        ahead = state.ahead.intercept + here * state.backbone.softening
        if here > 0 and ahead > side.residual:
            state.ahead = amended(state.ahead, plateau=0.0)
        behind = state.behind.intercept - here * state.backbone_behind.softening
        if here < 0 and behind > self._side(-state.direction).residual:
            state.behind = amended(state.behind, plateau=0.0)


@dataclass(frozen=True)
class Bilin02(Bilin):
    """`Bilin`, with a softening line that keeps its slope as it deteriorates."""

    name: ClassVar[str] = "Bilin02"
    _flattens: ClassVar[bool] = False
