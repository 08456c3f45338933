"""Low-cycle fatigue, by the running rainflow count of Uriz and Mahin (2008) and Miner's rule.

The count keeps up to three reversals that are not yet part of a closed cycle.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words
from quakefit.mechanics.materials.wrappers.wrapper import Wrapper, reduced

_FLAGS = {"Dmax": "capacity", "E0": "ductility", "m": "slope", "min": "least", "max": "most"}


@dataclass(frozen=True)
class Fatigue(Wrapper):
    """Another material, which fractures by low-cycle fatigue, with effect from the next step.

    Parameters
    ----------
    capacity
        Dmax: the damage at fracture.
    ductility, slope
        E0 and m: the Coffin-Manson curve, range = E0 · cycles ** m.
    least, most
        Strains at which it fractures at once.
    """

    name: ClassVar[str] = "Fatigue"

    capacity: float = 1.0
    ductility: float = 0.191
    slope: float = -0.458
    least: float = -1e16
    most: float = 1e16

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        (tag,) = cls._numbers(words[:1], (1,))
        return cls(cls._inner(tag, materials), **cls._options(words[1:], **_FLAGS))

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        pairs = ((f"-{flag}", float(getattr(self, name))) for flag, name in _FLAGS.items())
        return self.name, tag_of(self.material), *sum(pairs, ())

    def _check(self) -> None:
        self._require_positive("capacity", "ductility")
        self._require_share("capacity")
        self._require(self.slope < 0, "slope must be negative")
        self._require(self.least < 0 < self.most, "the limits must lie on either side of 0")

    def start(self) -> State:
        state = State(inner=self.material.start(), intact=1.0, direction=0.0, damage=0.0)
        state.count = state.first = state.second = state.third = 0.0
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        result, intact = self.material.trial(state.inner, strain, step, rate), state.intact
        if step * state.direction <= 0 and step != 0:
            self._count(state, strain if state.direction == 0 else strain - step)
            state.direction = 1.0 if step > 0 else -1.0
        # The open cycles cost two powers, so they are left out while they cannot tip the balance.
        widest = max(abs(strain), abs(state.first), abs(state.second))
        harmless = 0.5 * self.ductility * (self.capacity / 6) ** -self.slope
        if (
            intact > 0
            and result[0] > 0
            and (widest > harmless or state.damage > 0.75 * self.capacity)
        ):
            state.intact = 0.0 if state.damage + self._open(state, strain) > self.capacity else 1.0
        sound = state.damage < self.capacity and self.least < strain < self.most
        state.intact = state.intact if sound else 0.0
        return result if intact > 0 else reduced(result, 0.0, 1e-8 * self.initial_tangent)

    def _cycle(self, span: float) -> float:
        """The damage of one whole cycle over a range of strain."""
        return (abs(span) * (1 / self.ductility)) ** (-1 / self.slope)

    def _count(self, state: State, turn: float) -> None:
        if state.count < 2:
            state.first = turn if state.count == 0 else state.first
            state.second, state.count = turn, state.count + 1
        elif state.count == 2 and abs(turn - state.second) < abs(state.second - state.first):
            state.third, state.count = turn, 3.0
        else:
            if state.count == 2:
                share, span = 0.5, state.second - state.first
                state.first, state.second = state.second, turn
            else:
                inner, outer = abs(turn - state.third), abs(state.third - state.second)
                share, span = 1.0, min(inner, outer)
                state.second = state.second if inner < outer else turn
            state.damage, state.count = state.damage + share * self._cycle(span), 2.0

    def _open(self, state: State, strain: float) -> float:
        """The damage that would be counted if the history ended here."""
        share, inner, outer = 0.5, strain - state.second, state.second - state.first
        if state.count == 3:
            share, inner = 1.0, strain - state.third
            if abs(strain - state.first) > abs(outer):
                inner, outer = state.third - state.second, strain - state.first
        return share * self._cycle(inner) + 0.5 * self._cycle(outer)
