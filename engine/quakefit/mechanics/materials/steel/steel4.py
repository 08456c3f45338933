"""Zsarnóczay's steel for buckling-restrained braces.

A Menegotto-Pinto curve whose yield level grows with the plastic strain, and whose hardening line
turns again to an ultimate strength. A branch that has gone far is remembered, and a later one that
reaches it from below carries on along it.

A branch yields at its back stress plus the radius of the elastic range. At a reversal:

- The back stress has grown by the plastic modulus times the branch's plastic strain, but not at all
  if the branch stopped short of yield, and by all that was left if it passed the ultimate strength.
- Where the two sides' plastic moduli differ, the back stress changes to the new side's, on all the
  plastic strain but that taken at the ultimate strength.
- The radius stays as it is, and from there grows by the new side's isotropic rule.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from quakefit.mechanics.materials.backbone import facing
from quakefit.mechanics.materials.material import (
    Material,
    State,
    TagOf,
    Trial,
    Words,
    Yielding,
    amended,
)
from quakefit.mechanics.materials.steel.menegotto_pinto import rounded, saturated
from quakefit.mechanics.unsupported import Unsupported

# Branches remembered each way. OpenSees keeps all, but older ones come back only where nested
# loops are closed from the inside out, each within two yield strains.
_DEPTH = 3


class Kinematic(NamedTuple):
    """b_k, R_0, r_1 and r_2, as for `Steel02`."""

    hardening: float = 0.0
    sharpness: float = 50.0
    sharpness_loss: float = 0.1
    sharpness_excursion: float = 0.15


class Isotropic(NamedTuple):
    """b_i, rho_i, b_l and R_i: hardening turns from `first` to `last` near the gain `knee`."""

    first: float = 0.0
    knee: float = 1.0
    last: float = 0.0
    sharpness: float = 50.0


class Ultimate(NamedTuple):
    """f_u and R_u."""

    strength: float
    sharpness: float = 50.0


class _Side(NamedTuple):
    kinematic: Kinematic
    isotropic: Isotropic
    ultimate: Ultimate


class _Branch(NamedTuple):
    strain: float
    stress: float
    back_stress: float
    radius: float  # less what this side's isotropic rule gives
    order: float  # among those remembered, from 1


_NONE = _Branch(0.0, 0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Steel4(Yielding):
    """Steel with kinematic and isotropic hardening, an ultimate strength and a memory of loops.

    Parameters
    ----------
    strength, modulus
        f_y and E_0.
    kinematic, isotropic, ultimate
        Each for tension and for compression.
    plateau
        l_yp: the plastic strain, in yield strains, before isotropic hardening starts.
    initial_stress
        sig_init.
    memory
        Whether it remembers branches.
    """

    name: ClassVar[str] = "Steel4"

    strength: float
    modulus: float
    kinematic: tuple[Kinematic, Kinematic] = (Kinematic(), Kinematic())
    isotropic: tuple[Isotropic, Isotropic] = (Isotropic(), Isotropic())
    ultimate: tuple[Ultimate, Ultimate] | None = None
    plateau: float = 0.0
    initial_stress: float = 0.0
    memory: bool = True

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        options: dict[str, Any] = {}
        basic, rest, sides = cls._numbers(words[:2], (2,)), list(words[2:]), 1
        while rest:
            flag = rest.pop(0)
            counts = {"-kin": 4 * sides, "-iso": 4 * sides + 1, "-ult": 2 * sides}
            count = (counts | {"-asym": 0, "-init": 1, "-mem": 1}).get(flag)
            if count is None:
                raise Unsupported(f"Steel4 with the option {flag}")
            values, rest = cls._numbers(rest[:count], (count,)), rest[count:]
            if flag == "-asym":
                sides = 2
            elif flag == "-kin":
                options["kinematic"] = Kinematic(*values[:4]), Kinematic(*values[-4:])
            elif flag == "-iso":
                options["plateau"] = values.pop(4)
                options["isotropic"] = Isotropic(*values[:4]), Isotropic(*values[-4:])
            elif flag == "-ult":
                options["ultimate"] = Ultimate(*values[:2]), Ultimate(*values[-2:])
            elif flag == "-init":
                options["initial_stress"] = values[0]
            else:
                options["memory"] = values[0] != 0
        return cls(*basic, **options)

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        groups = {
            "-kin": sum(self.kinematic, ()),
            "-iso": (*self.isotropic[0], self.plateau, *self.isotropic[1]),
            "-ult": sum(self.ultimate or (), ()),
            "-init": (self.initial_stress,),
        }
        words = [word for flag, row in groups.items() if row for word in (flag, *map(float, row))]
        basic = float(self.strength), float(self.modulus)
        return self.name, *basic, "-asym", *words, "-mem", 50 if self.memory else 0

    def _check(self) -> None:
        self._require_positive("strength", "modulus")
        self._require(self.plateau >= 0, "plateau must not be negative")
        for kinematic, isotropic, ultimate in self._sides:
            shares = 0 <= kinematic.hardening < 1 and 0 <= kinematic.sharpness_loss <= 1
            self._require(shares, "b_k and r_1 must be from 0 to 1")
            sharpness = kinematic.sharpness, isotropic.sharpness, ultimate.sharpness
            sizes = kinematic.sharpness_excursion, isotropic.knee, ultimate.strength
            self._require(
                min(*sharpness, *sizes) > 0, "each R, r_2, rho_i and f_u must be positive"
            )
            self._require(isotropic.first >= 0, "b_i must not be negative")

    @cached_property
    def _sides(self) -> tuple[_Side, ...]:
        ultimate = self.ultimate or (Ultimate(1e8 * self.strength),) * 2
        return tuple(map(_Side, self.kinematic, self.isotropic, ultimate))

    def start(self) -> State:
        # `corner` is where the branch's asymptotes met when it began. `plastic` is summed up to
        # then, and `overrun` is the strain spent beyond the ultimate strength.
        first = _NONE._replace(radius=self.strength)
        state = State(direction=0.0, stress=0.0, branch=first, level=self.strength, sharpness=0.0)
        state.corner = state.peak = self.yield_strain
        state.peak_behind = state.plastic = state.overrun = 0.0
        if self.memory:
            state.ahead = state.behind = (_NONE,) * _DEPTH
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        strain += self.initial_stress / self.modulus
        if state.direction == 0 and step == 0:
            return self.initial_stress, self.modulus
        if state.direction == 0:
            state.direction = 1.0 if step > 0 else -1.0
            state.sharpness = self._side(state.direction).kinematic.sharpness
        if step * state.direction < 0:
            state.direction = -state.direction
            self._reverse(state, (strain - step) * state.direction)
        side, here = self._side(state.direction), strain * state.direction
        gain = self._gain(side, state.plastic + max(here - state.corner, 0.0))
        gain = gain if here > state.corner else (gain[0], 0.0)
        stress, tangent, state.level = self._along(state, side, state.branch, here, gain)
        if self.memory:  # noqa: SIM102
            if state.branch.order == 0:
                stress, tangent = self._recall(state, side, here, gain, stress, tangent)
        state.stress = stress
        return stress * state.direction, tangent

    def _side(self, direction: float) -> _Side:
        return facing(direction, self._sides[0], self._sides[1])

    def _gain(self, side: _Side, plastic: float) -> tuple[float, float]:
        """What isotropic hardening has added to the yield stress, and its slope."""
        if not any([isotropic.first or isotropic.last for isotropic in self.isotropic]):  # noqa: C419
            return 0.0, 0.0
        first, knee, last, sharpness = side.isotropic
        beyond = max(plastic - self.plateau * self.yield_strain, 0.0)
        early, slope = saturated(beyond, knee * self.yield_strain / max(first, 1e-20), sharpness)
        slope = self.modulus * (last + (first - last) * slope) if beyond > 0 else 0.0
        return self.modulus * (last * beyond + (first - last) * early), slope

    def _level(self, side: _Side, branch: _Branch, gain: float) -> float:
        """The stress at which the elastic line meets the hardening line."""
        return min(branch.back_stress + branch.radius + gain, side.ultimate.strength)

    def _spans(self, side: _Side, branch: _Branch, level: float) -> tuple[float, float]:
        """The strains from the branch's start to yield, and to the ultimate strength."""
        span, hardening = (level - branch.stress) * (1 / self.modulus), side.kinematic.hardening
        rest = (side.ultimate.strength - level) / (self.modulus * max(hardening, 1e-20))
        return span, span + rest if hardening > 0 else 1e20

    def _along(
        self, state: State, side: _Side, branch: _Branch, here: float, gain: tuple[float, float]
    ) -> tuple[float, float, float]:
        """The stress, the tangent and the yield level."""
        level, travel = self._level(side, branch, gain[0]), here - branch.strain
        span, reach = self._spans(side, branch, level)
        elastic, elastic_slope = saturated(travel, span, state.sharpness)
        hardened, hardened_slope = saturated(travel, reach, side.ultimate.sharpness)
        share = side.kinematic.hardening
        stress = branch.stress + self.modulus * (share * hardened + (1 - share) * elastic)
        tangent = self.modulus * (share * hardened_slope + (1 - share) * elastic_slope)
        if level < side.ultimate.strength and span != 0:
            # A rising level lengthens the first span, and shortens the second.
            by_span = (elastic - travel * elastic_slope) / span
            tangent += (
                gain[1] * (1 - share) * (by_span - (hardened - travel * hardened_slope) / reach)
            )
        return stress, tangent, level

    def _recall(
        self,
        state: State,
        side: _Side,
        here: float,
        gain: tuple[float, float],
        stress: float,
        tangent: float,
    ) -> tuple[float, float]:
        """Join the last remembered branch if this one has reached it, or remember this one."""
        branch, former = state.branch, state.ahead[0]
        offset = branch.strain - former.strain - (branch.stress - former.stress) / self.modulus
        if former.order > 0 and offset > 2e-15:
            limit, slope, level = self._along(state, side, former, here, gain)
            if limit < stress:
                stress, tangent, state.branch, state.level = limit, slope, former, level
                for _ in range(_DEPTH):
                    if state.behind[0].order > former.order:
                        state.behind = (*state.behind[1:], _NONE)
        if state.branch.order == 0 and abs(here - branch.strain) > 2 * self.yield_strain:
            state.branch = amended(branch, order=max(former.order, state.behind[0].order) + 1)
            state.ahead = (state.branch, *state.ahead[:-1])
        return stress, tangent

    def _plastic_modulus(self, side: _Side) -> float:
        share = side.kinematic.hardening
        return self.modulus * share / (1 - share)

    def _shift(self, state: State, ended: _Side, side: _Side, turn: float) -> float:
        """Move `overrun` on to the end of a branch, and give the back stress there."""
        branch, modulus = state.branch, self._plastic_modulus(ended)
        to_yield, to_ultimate = self._spans(ended, branch, state.level)
        travel, plastic = turn - branch.strain, turn - state.stress * (1 / self.modulus)
        flow = plastic - (branch.strain - branch.stress * (1 / self.modulus))
        growth = modulus * flow if travel >= to_yield else 0.0
        growth = growth if travel < to_ultimate else ended.ultimate.strength - state.level
        state.overrun += max(travel - to_ultimate, 0.0)
        change = (self._plastic_modulus(side) - modulus) * (plastic - state.overrun)
        return branch.back_stress + growth + change

    def _reverse(self, state: State, start: float) -> None:
        side, ended = self._side(state.direction), self._side(-state.direction)
        back_stress = self._shift(state, ended, side, -start)
        state.plastic += max(-start - state.corner, 0.0)
        radius = state.branch.radius + self._gain(ended, state.plastic)[0]
        gain = self._gain(side, state.plastic)[0]

        state.branch = _Branch(start, -state.stress, -back_stress, radius - gain, 0.0)
        state.overrun = -state.overrun
        state.peak, state.peak_behind = max(state.peak_behind, start), max(state.peak, -start)
        if self.memory:
            state.ahead, state.behind = state.behind, state.ahead

        level = self._level(side, state.branch, gain)
        state.corner = start + self._spans(side, state.branch, level)[0]
        excursion = abs(state.peak - state.corner) * (1 / self.yield_strain)
        state.sharpness = rounded(*side.kinematic[1:], excursion)
