from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words
from quakefit.mechanics.materials.wrappers.wrapper import Wrapper, reduced


@dataclass(frozen=True)
class MinMax(Wrapper):
    """Another material, which fails for good once the strain reaches `least` or `most`."""

    name: ClassVar[str] = "MinMax"
    aliases: ClassVar[tuple[str, ...]] = ("MinMaxMaterial",)

    least: float = -1e16
    most: float = 1e16

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        (tag,) = cls._numbers(words[:1], (1,))
        return cls(cls._inner(tag, materials), **cls._options(words[1:], min="least", max="most"))

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        return self.name, tag_of(self.material), "-min", float(self.least), "-max", float(self.most)

    def _check(self) -> None:
        self._require(self.least < 0 < self.most, "the limits must lie on either side of 0")

    def start(self) -> State:
        return State(intact=1.0, inner=self.material.start())

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        state.intact = state.intact if self.least < strain < self.most else 0.0
        result = self.material.trial(state.inner, strain, step, rate)
        return result if state.intact > 0 else reduced(result, 0.0, 1e-8 * self.initial_tangent)
