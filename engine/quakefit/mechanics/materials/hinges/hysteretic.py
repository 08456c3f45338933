"""A peak-oriented law on a backbone of two or three points each way.

The rules are written for a step forward. The state is kept in that mirror image: a reversal
exchanges the side ahead with the side behind, and lays the path back to the peak ahead.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

from quakefit.mechanics.materials.backbone import FLAT, Polyline, along, facing, polyline
from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words


class _Side(NamedTuple):
    backbone: Polyline
    yield_strain: float
    stiffness: float  # of unloading, before it degrades
    spent: float  # the strain at which no strength is left


@dataclass(frozen=True)
class Hysteretic(Material):
    """Peak-oriented, on a trilinear backbone, with pinching, damage and softer unloading.

    Parameters
    ----------
    positive, negative
        Each backbone as stress, strain, stress, strain, ..., for two or three points. Those of
        `negative` are negative. Past the last point it goes on rising, or else stays level.
    pinch_strain, pinch_stress
        pinchX and pinchY: reloading passes through these shares of the way to the peak.
    ductility_damage, energy_damage
        damage1 and damage2: each half cycle moves the peak ahead outwards, by these shares of the
        plastic ductility behind and of the energy spent over the area under the backbones.
    unloading
        beta: the unloading stiffness falls as ductility to the power -beta.
    """

    name: ClassVar[str] = "Hysteretic"
    limits: ClassVar[str] = "a backbone that crosses zero stress"

    positive: tuple[float, ...]
    negative: tuple[float, ...]
    pinch_strain: float = 1.0
    pinch_stress: float = 1.0
    ductility_damage: float = 0.0
    energy_damage: float = 0.0
    unloading: float = 0.0

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        numbers = cls._numbers(words, (12, 13, 16, 17))
        size = 6 if len(numbers) > 13 else 4
        return cls(tuple(numbers[:size]), tuple(numbers[size : 2 * size]), *numbers[2 * size :])

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        rules = self.pinch_strain, self.pinch_stress, self.ductility_damage, self.energy_damage
        return self.name, *map(float, (*self.positive, *self.negative, *rules, self.unloading))

    def _check(self) -> None:
        sizes = len(self.positive), len(self.negative)
        self._require(sizes in ((4, 4), (6, 6)), "both backbones need two points, or both three")
        for points in self._points:
            outwards = all(a[0] < b[0] for a, b in pairwise(points))
            self._require(outwards, "a backbone's strains must grow away from 0")
            signed = points[1][1] > 0 and points[2][1] > 0 and points[-1][1] >= 0
            self._require(signed, "a backbone's stresses must have the sign of its strains")
        self._require_share("pinch_strain", "pinch_stress")
        rules = self.ductility_damage, self.energy_damage, self.unloading
        self._require(min(rules) >= 0, "damage and unloading must not be negative")

    @property
    def initial_tangent(self) -> float:
        return self.positive[0] / self.positive[1]

    @property
    def yield_strain(self) -> float:
        return self.positive[1]

    @cached_property
    def _points(self) -> list[list[tuple[float, float]]]:
        return [
            [(0.0, 0.0), *((sign * x, sign * y) for y, x in zip(v[::2], v[1::2], strict=True))]
            for sign, v in ((1, self.positive), (-1, self.negative))
        ]

    @cached_property
    def _sides(self) -> tuple[_Side, ...]:
        sides = []
        for points in self._points:
            first, *_, last, _ = curve = polyline(points)
            spent = math.inf
            if points[-1][1] == 0:
                # OpenSees honours this point only if rounding leaves no stress there.
                corner, stress = points[-2]
                end = corner - stress / last.slope
                if end > points[-1][0] or stress + last.slope * (end - corner) <= 0:
                    spent = end
            if last.slope <= 0:
                curve = polyline(points, FLAT * first.slope)
            sides.append(_Side(curve, points[1][0], max(s.slope for s in curve), spent))
        return tuple(sides)

    @cached_property
    def _area(self) -> float:
        pairs = (pair for points in self._points for pair in pairwise(points))
        return sum((x1 - x) * (y + y1) / 2 for (x, y), (x1, y1) in pairs)

    @cached_property
    def _pinched(self) -> bool:
        return (self.pinch_strain, self.pinch_stress) != (1, 1)

    @cached_property
    def _exhaustible(self) -> bool:
        return any(side.spent < math.inf for side in self._sides)

    def start(self) -> State:
        # `origin` is where the stress last passed zero on the way to that side's `peak`.
        state = State(direction=1.0, stress=0.0)
        state.peak = state.peak_behind = state.origin = state.origin_behind = 0.0
        if self.unloading:
            state.stiffness, state.stiffness_behind = (side.stiffness for side in self._sides)
        if self._pinched:
            state.knee = state.knee_stress = state.first_slope = state.last_slope = 0.0
        if self._exhaustible:
            state.release = 0.0
        if self.energy_damage:
            state.work = 0.0
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        if step * state.direction < 0:
            self._reverse(state, strain, step)
        here, move, last = strain * state.direction, abs(step), state.stress
        outside, state.peak = here >= state.peak, max(here, state.peak)
        side = facing(state.direction, self._sides[0], self._sides[1])
        stress, tangent = along(side.backbone, state.peak)
        if self.unloading:
            # Out of date on the backbone: the next reversal takes the power.
            state.stiffness = 0.0 if outside else state.stiffness
        if not outside:
            stress, tangent = self._inside(state, here, move, stress)
        if self.energy_damage:
            state.work += 0.5 * (last + stress) * move
        state.stress = stress
        return stress * state.direction, tangent

    def _stiffnesses(self, state: State) -> tuple[float, float]:
        """Of unloading from the side ahead, and from the side behind."""
        if self.unloading:
            return state.stiffness, state.stiffness_behind
        up, down = self._sides[0].stiffness, self._sides[1].stiffness
        return facing(state.direction, (up, down), (down, up))

    def _inside(self, state: State, here: float, move: float, target: float) -> tuple[float, float]:
        """Unload to zero stress, and then reload elastically as far as the path to the peak."""
        ahead, behind = self._stiffnesses(state)
        release = state.release if self._exhaustible else state.origin
        slope = state.first_slope if self._pinched else target / self._run(release, state.peak)
        path = (here - release) * slope
        if self._pinched and here >= state.knee:
            slope = state.last_slope
            path = state.knee_stress + (here - state.knee) * slope
        stiffness = behind if here < state.origin else ahead
        elastic = state.stress + stiffness * move
        if here < release:
            path, slope = 0.0, FLAT * self.initial_tangent
        if self._exhaustible and state.origin <= here < release:
            elastic = 0.0
        return (elastic, stiffness) if elastic < path else (path, slope)

    def _degraded(self, side: _Side, peak: float) -> float:
        return side.stiffness * max(peak / side.yield_strain, 1.0) ** -self.unloading

    def _reverse(self, state: State, strain: float, step: float) -> None:
        state.direction, state.stress = -state.direction, -state.stress
        state.peak, state.peak_behind = state.peak_behind, state.peak
        state.origin, state.origin_behind = state.origin_behind, state.origin
        ahead = facing(state.direction, self._sides[0], self._sides[1])
        behind = facing(state.direction, self._sides[1], self._sides[0])
        if self.unloading:
            state.stiffness, state.stiffness_behind = state.stiffness_behind, state.stiffness
            if state.stiffness_behind == 0:
                state.stiffness_behind = self._degraded(behind, state.peak_behind)
        if strain * state.direction < state.peak:
            if state.stress <= 0:
                recovery = -state.stress / self._stiffnesses(state)[1]
                state.origin = (strain - step) * state.direction + recovery
                if self.ductility_damage or self.energy_damage:
                    self._damage(state, ahead, behind, recovery)
            state.peak = max(state.peak, ahead.yield_strain)
            if self._exhaustible:
                state.release = max(state.origin, -behind.spent)
            if self._pinched:
                self._pinch(state, ahead)

    def _damage(self, state: State, ahead: _Side, behind: _Side, recovery: float) -> None:
        if state.peak_behind > behind.yield_strain:
            damage = self.ductility_damage * (state.peak_behind / behind.yield_strain - 1)
            if self.energy_damage:
                dissipated = state.work + 0.5 * state.stress * recovery
                damage += dissipated * (self.energy_damage / self._area)
            state.peak = min(state.peak * (1 + damage), 1e16)
            if self.unloading:
                state.stiffness = self._degraded(ahead, state.peak)

    def _run(self, start: float, end: float) -> float:
        return max(end - start, FLAT * self.yield_strain)

    def _pinch(self, state: State, ahead: _Side) -> None:
        """Lay the reloading path: from zero stress, through the knee, to the peak."""
        target = along(ahead.backbone, state.peak)[0]
        release = state.release if self._exhaustible else state.origin
        state.knee_stress = self.pinch_stress * target
        rise = target - state.knee_stress
        unloaded = state.peak - rise / self._stiffnesses(state)[0]
        state.knee = release + (unloaded - release) * self.pinch_strain
        state.first_slope = state.knee_stress / self._run(release, state.knee)
        state.last_slope = rise / self._run(state.knee, state.peak)
