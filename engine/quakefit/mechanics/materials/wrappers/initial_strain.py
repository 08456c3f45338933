from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words
from quakefit.mechanics.materials.wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class InitStrainMaterial(Wrapper):
    """Another material that starts at `initial_strain`, as a prestressed tendon does."""

    name: ClassVar[str] = "InitStrainMaterial"
    aliases: ClassVar[tuple[str, ...]] = ("InitStrain",)

    initial_strain: float

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        _, initial_strain = cls._numbers(words, (2,))
        return cls(cls._inner(words[0], materials), initial_strain)

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        return self.name, tag_of(self.material), float(self.initial_strain)

    def start(self) -> State:
        state = self.material.start()
        self.material.trial(state, self.initial_strain, self.initial_strain, 0.0)
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        return self.material.trial(state, strain + self.initial_strain, step, rate)
