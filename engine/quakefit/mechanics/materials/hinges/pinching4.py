"""The pinched law of Lowes, Mitra and Altoontash (2003).

Each reversal lays a path of three legs to the backbone ahead: unloading, slip and reloading. The
rules are written for a step forward, and the state is kept in that mirror image. Damage matters
only to the next path, so it is assessed at reversals and not at every step.
"""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

from quakefit.mechanics.materials.backbone import (
    FLAT,
    Point,
    Polyline,
    Segment,
    along,
    facing,
    polyline,
    secant,
)
from quakefit.mechanics.materials.hinges.pinched_path import (
    Knees,
    is_pinched,
    reconciled,
    rising,
    through,
)
from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words
from quakefit.mechanics.unsupported import Unsupported

_ROUNDING = 1e-15  # as a share of the energy capacity
_BY_CYCLES = {
    word: kind == "cycle"
    for kind in ("cycle", "energy")
    for word in (kind, kind.title(), f"Damage{kind.title()}", f"damage{kind.title()}")
}


class Pinch(NamedTuple):
    """rDisp, rForce and uForce.

    Reloading starts at the first two shares of the peak's strain and stress. Unloading ends at the
    third share of the backbone's strength.
    """

    strain: float
    stress: float
    unloading: float


class Damage(NamedTuple):
    """An index: `deformation` · (peak / last strain) ** its exponent, plus the same of energy."""

    deformation: float = 0.0
    energy: float = 0.0
    deformation_exponent: float = 0.0
    energy_exponent: float = 0.0
    limit: float = 0.0

    @property
    def acts(self) -> bool:
        return self.limit != 0 or self.least < 0

    @property
    def least(self) -> float:
        return min(self.limit, min(self.deformation, 0.0) + min(self.energy, 0.0))


NO_DAMAGE = Damage()


class _Side(NamedTuple):
    backbone: Polyline
    modulus: float
    third: Point
    last_stress: float
    pinch: Pinch
    lifted: float  # 1 if rForce is no higher than uForce, and so is not used


def _power(base: float, exponent: float) -> float:
    return 1.0 if exponent == 0 else base if exponent == 1 else base**exponent


@dataclass(frozen=True)
class Pinching4(Material):
    """Pinched loops on a four-point backbone, with damage to stiffness, reloading and strength.

    Parameters
    ----------
    positive, negative
        Each backbone as stress, strain, stress, strain, .... Those of `negative` are negative.
    pinch, pinch_negative
        The pinching on the way to each side.
    stiffness_damage, reloading_damage, strength_damage
        gK, gD and gF.
    energy_capacity
        gE: the energy at which damage reaches its limits, over the area under a backbone.
    by_cycles
        Whether damage grows with the count of cycles, in place of energy.
    """

    name: ClassVar[str] = "Pinching4"
    limits: ClassVar[str] = "`rForce` and `uForce` both 0; `rDisp` over 1"

    positive: tuple[float, ...]
    negative: tuple[float, ...]
    pinch: Pinch
    pinch_negative: Pinch
    stiffness_damage: Damage = NO_DAMAGE
    reloading_damage: Damage = NO_DAMAGE
    strength_damage: Damage = NO_DAMAGE
    energy_capacity: float = 10.0
    by_cycles: bool = False

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        numbers = cls._numbers(words[:-1], (27, 38))
        if words[-1] not in _BY_CYCLES:
            raise Unsupported(f"Pinching4 with the damage type {words[-1]}")
        if len(numbers) == 27:
            numbers = [*numbers[:8], *(-x for x in numbers[:8]), *numbers[8:11], *numbers[8:]]
        groups: list[Any] = [tuple(numbers[:8]), tuple(numbers[8:16])]
        groups += [Pinch(*numbers[at : at + 3]) for at in (16, 19)]
        groups += [Damage(*numbers[at : at + 5]) for at in (22, 27, 32)]
        groups += [numbers[37], _BY_CYCLES[words[-1]]]
        return cls(*groups)

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        numbers = [float(number) for group in astuple(self)[:7] for number in group]
        kind = "cycle" if self.by_cycles else "energy"
        return self.name, *numbers, float(self.energy_capacity), kind

    def _check(self) -> None:
        self._require(len(self.positive) == len(self.negative) == 8, "a backbone has four points")
        for points in self._points:
            outwards = all(a.strain < b.strain for a, b in pairwise(points))
            self._require(outwards, "a backbone's strains must grow away from 0")
            signed = min(point.stress for point in points[1:4]) > 0 and points[4].stress >= 0
            self._require(signed, "a backbone's stresses must have the sign of its strains")
        for pinch in (self.pinch, self.pinch_negative):
            self._require(any(pinch[1:]), "rForce and uForce must not both be 0")
            self._require(pinch.strain <= 1, "rDisp must be at most 1")
        exponents = [exponent for damage in self._damages for exponent in damage[2:4]]
        self._require(min(exponents) >= 0, "the exponents of damage must not be negative")
        self._require(self.reloading_damage.least > -1, "reloading damage must stay above -1")
        self._require(self.strength_damage.limit <= 1, "the limit of strength damage is at most 1")
        self._require(self.energy_capacity >= 0, "energy_capacity must not be negative")

    @property
    def initial_tangent(self) -> float:
        return max(self.positive[0] / self.positive[1], self.negative[0] / self.negative[1])

    @property
    def yield_strain(self) -> float:
        return self.positive[1]

    @property
    def _threshold(self) -> float:
        """Until the strain first exceeds this, reversals are ignored."""
        return 1e-4 * max(self.positive[1], -self.negative[1])

    @property
    def _damages(self) -> tuple[Damage, Damage, Damage]:
        return self.stiffness_damage, self.reloading_damage, self.strength_damage

    @cached_property
    def _damaged(self) -> bool:
        return any(damage.acts for damage in self._damages)

    @cached_property
    def _points(self) -> list[list[Point]]:
        first = Point(self._threshold, self._threshold * self.initial_tangent)
        return [
            [first, *(Point(sign * x, sign * y) for y, x in zip(v[::2], v[1::2], strict=True))]
            for sign, v in ((1, self.positive), (-1, self.negative))
        ]

    @cached_property
    def _sides(self) -> tuple[_Side, ...]:
        sides: list[_Side] = []
        for points, pinch in zip(self._points, (self.pinch, self.pinch_negative), strict=True):
            modulus, last = points[1].stress / points[1].strain, points[4]
            hardens = secant(points[3], last) > 0
            curve = list(polyline(points, None if hardens else 1e-7 * last.stress / last.strain))
            # OpenSees takes a branch that is exactly level from the line of the next one.
            for index in (3, 2, 1):
                if curve[index].slope == 0:
                    curve[index] = curve[index + 1]._replace(strain=curve[index].strain)
            # On the way to the positive side, a uForce of 0 leaves rForce in use.
            lifted = pinch.stress <= pinch.unloading + 1e-8 and bool(sides or pinch.unloading)
            sides.append(_Side(tuple(curve), modulus, points[3], last.stress, pinch, float(lifted)))
        return tuple(sides)

    @cached_property
    def _last_strain(self) -> float:
        return max(points[4].strain for points in self._points)

    @cached_property
    def _capacity(self) -> float:
        return self.energy_capacity * max(
            sum((x1 - x) * (y + y1) / 2 for (x, y), (x1, y1) in pairwise([(0, 0), *points]))
            for points in self._points
        )

    def start(self) -> State:
        state = State(direction=0.0, stress=0.0, target=0.0, path=(Segment(0.0, 0.0, 0.0),) * 3)
        state.peak, state.peak_behind = self.positive[1], -self.negative[1]
        if self._damaged:
            # The indices as last assessed, and the shares of stiffness and strength now in use.
            state.work, state.damage, state.kept = 0.0, (0.0, 0.0, 0.0), (1.0, 1.0)
            if self.by_cycles:
                state.cycles = 0.0
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        start, move = strain - step, abs(step)
        if state.direction == 0 and abs(strain) <= self._threshold:
            return self.initial_tangent * strain, self.initial_tangent
        if state.direction == 0:
            state.direction, state.stress = 1.0, self.initial_tangent * start
            if self._damaged:
                state.work = 0.5 * state.stress * start
            if strain < 0:
                self._mirror(state)
        turned = step * state.direction < 0
        if self._damaged:  # noqa: SIM102
            # Damage stands still beyond the backbone's last point.
            if abs(start) < self._last_strain and (turned or abs(strain) >= self._last_strain):
                self._assess(state, start)
        if turned:
            self._mirror(state)
            self._reverse(state, start * state.direction, move)
        here = strain * state.direction
        if here > state.target:
            stress, tangent = self._on_backbone(state, self._side(state.direction), here)
        else:
            stress, tangent = along(state.path, here)
        if self._damaged:
            state.work += 0.5 * (state.stress + stress) * move
            if self.by_cycles:
                state.cycles += move / (4 * max(state.peak, state.peak_behind))
        state.stress = stress
        return stress * state.direction, tangent

    def _side(self, direction: float) -> _Side:
        return facing(direction, self._sides[0], self._sides[1])

    def _kept(self, state: State) -> tuple[float, float]:
        return state.kept if self._damaged else (1.0, 1.0)

    def _on_backbone(self, state: State, side: _Side, strain: float) -> tuple[float, float]:
        stress, tangent = along(side.backbone, strain)
        return stress * self._kept(state)[1], tangent * self._kept(state)[1]

    def _mirror(self, state: State) -> None:
        state.direction, state.stress = -state.direction, -state.stress
        state.peak, state.peak_behind = state.peak_behind, state.peak

    def _assess(self, state: State, strain: float) -> None:
        deformation = max(state.peak, state.peak_behind) * (1 / self._last_strain)
        if self.by_cycles:
            use = state.cycles
        else:
            stiffness = self._side(strain).modulus * state.kept[0]
            dissipated = state.work - 0.5 * state.stress * state.stress / stiffness
            use = dissipated * (1 / max(self._capacity, 1e-30))
        stiffness, reloading, strength = [
            self._index(state, damage, deformation, use) for damage in self._damages
        ]
        if self.stiffness_damage.limit > 0:
            # Unloading may not be softer than the secant to the peak, on the side that lost least.
            ahead, behind = self._side(state.direction), self._side(-state.direction)
            left = max(
                self._on_backbone(state, ahead, state.peak)[0] / (state.peak * ahead.modulus),
                self._on_backbone(state, behind, state.peak_behind)[0]
                / (state.peak_behind * behind.modulus),
            )
            stiffness = min(stiffness, max(1 - left, 0.0))
        state.damage = stiffness, reloading, strength

    def _index(self, state: State, damage: Damage, deformation: float, use: float) -> float:
        if not damage.acts:
            return 0.0
        index = 0.0
        if damage.deformation:
            index += damage.deformation * _power(deformation, damage.deformation_exponent)
        if damage.energy:
            # With an exponent of 0, rounding decides in OpenSees whether elastic cycles do damage,
            # and soon says yes. Sparing the first reversal alone leaves peak drifts unbiased.
            spared = damage.energy_exponent > 0 or state.target == 0
            counts = use > (_ROUNDING if spared else -_ROUNDING)
            index += damage.energy * _power(use, damage.energy_exponent) if counts else 0.0
        return min(index, damage.limit) if state.work < self._capacity else damage.limit

    def _reverse(self, state: State, start: float, move: float) -> None:
        growth = 1 + state.damage[1] if self.reloading_damage.acts else 1.0
        from_backbone = -start > state.target
        if from_backbone:
            state.peak_behind = max(state.peak_behind * growth, -start)
        state.target = state.peak * growth
        if self._damaged:  # noqa: SIM102
            if from_backbone or start + move <= state.target:
                state.kept = max(1 - state.damage[0], FLAT), max(1 - state.damage[2], FLAT)
        turn = Point(start, state.stress)
        side = self._side(state.direction)
        target = Point(state.target, self._on_backbone(state, side, state.target)[0])
        knees = turn, turn  # a straight line, unless the path passes zero strain
        if start < 0:
            knees = self._pinched(state, side, turn, target)
        state.path = through(turn, knees, target)

    def _pinched(self, state: State, side: _Side, turn: Point, target: Point) -> Knees:
        stiffness = self._kept(state)[0]
        reloading = side.modulus * stiffness
        unloading = self._side(-state.direction).modulus * stiffness
        low, high = self._slip_stresses(state, side, target)
        # Reloading starts early rather than be stiffer than elastic.
        latest = target.strain - (target.stress - high) / reloading
        placed = (
            Point(turn.strain + (low - turn.stress) / unloading, low),
            Point(min(side.pinch.strain * target.strain, latest), high),
        )
        knees = reconciled(turn, placed, target)
        if not rising(turn, knees[0], knees[1], target):
            # No such path exists. It goes by the origin if that makes it higher, in true signs.
            height = turn.strain * target.stress - turn.stress * target.strain
            by_origin = height * state.direction > 0 and target.stress > turn.stress
            knee = Point(0.0, 0.0) if by_origin else turn
            knees = knee, knee
        return knees if is_pinched(turn, placed, max(reloading, unloading)) else (turn, turn)

    def _slip_stresses(self, state: State, side: _Side, target: Point) -> tuple[float, float]:
        """The stresses at which unloading ends and reloading starts."""
        kept, pinch = self._kept(state)[1], side.pinch
        third, last = side.third.stress * kept, side.last_stress * kept
        softened = state.peak > side.third.strain
        low = pinch.unloading * (last if softened else third)
        lifted = max(pinch.unloading * target.stress if softened else low, last) * (1 + 1e-6)
        return low, lifted if side.lifted > 0 else pinch.stress * target.stress
