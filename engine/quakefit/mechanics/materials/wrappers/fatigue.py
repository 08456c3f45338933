"""Low-cycle fatigue, by a running rainflow count and Miner's rule.

The count works on the ranges between reversals, and remembers two: `span`, the half cycle that is
still open, and `retreat`, a smaller move back from its end. Each move is paired with the range
before it, and what it has in excess widens the span.

- A move that follows a retreat makes a whole cycle with it, over the smaller of the two.
- A move back over the whole span closes that as half a cycle. A shorter one is the new retreat.

At each step in tension, the bar fractures if ending the history there would use up its life.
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
        state.turn = state.span = state.retreat = 0.0
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        result, intact = self.material.trial(state.inner, strain, step, rate), state.intact
        if step * state.direction < 0:
            self._count(state, strain - step)
        # The count starts from the end of the first step.
        state.turn = strain if state.direction == 0 else state.turn
        state.direction = 1.0 if step > 0 else -1.0 if step < 0 else state.direction
        cycles, paired, span = _paired(state, strain)
        # The open cycles cost two powers, so they are left out while they cannot tip the balance.
        harmless = self.ductility * (self.capacity / 6) ** -self.slope
        at_risk = span > harmless or state.damage > 0.75 * self.capacity
        if at_risk and intact > 0 and result[0] > 0:
            pending = cycles * self._cycle(paired) + 0.5 * self._cycle(span)
            state.intact = 0.0 if state.damage + pending > self.capacity else 1.0
        sound = state.damage < self.capacity and self.least < strain < self.most
        state.intact = state.intact if sound else 0.0
        return result if intact > 0 else reduced(result, 0.0, 1e-8 * self.initial_tangent)

    def _cycle(self, span: float) -> float:
        """The damage of one whole cycle over a range of strain."""
        return (span * (1 / self.ductility)) ** (-1 / self.slope)

    def _count(self, state: State, turn: float) -> None:
        cycles, paired, span = _paired(state, turn)
        closed = state.retreat > 0 or paired == state.span
        state.damage += cycles * self._cycle(paired) if closed else 0.0
        # A whole cycle is cut out of the history, so the next move counts from the span's end.
        state.turn += state.direction * max(abs(turn - state.turn), state.retreat)
        state.span, state.retreat = span, 0.0 if closed else paired


def _paired(state: State, strain: float) -> tuple[float, float, float]:
    """For the move that ends at `strain`: the cycles that it makes, their range, and the span."""
    move = abs(strain - state.turn)
    cycles, before = (1.0, state.retreat) if state.retreat > 0 else (0.5, state.span)
    return cycles, min(move, before), state.span + max(move - before, 0.0)
