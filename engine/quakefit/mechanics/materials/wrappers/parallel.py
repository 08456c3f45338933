from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words


@dataclass(frozen=True)
class Parallel(Material):
    """Materials that share one strain. Their stresses add up, each times its factor if given."""

    name: ClassVar[str] = "Parallel"

    materials: tuple[Material, ...]
    factors: tuple[float, ...] = ()

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        count = words.index("-factors") if "-factors" in words else len(words)
        inner = tuple(cls._inner(tag, materials) for tag in words[:count])
        return cls(inner, tuple(cls._numbers(words[count + 1 :])))

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        words = self.name, *map(tag_of, self.materials)
        return (*words, "-factors", *map(float, self.factors)) if self.factors else words

    def _check(self) -> None:
        self._require(len(self.materials) > 0, "it needs a material")
        self._require(len(self.factors) in (0, len(self.materials)), "each material needs a factor")

    def _total(self, values: list[float]) -> float:
        if self.factors:
            values = [values[k] * self.factors[k] for k in range(len(values))]
        return sum(values[1:], values[0])

    @property
    def initial_tangent(self) -> float:
        return self._total([material.initial_tangent for material in self.materials])

    @property
    def yield_strain(self) -> float | None:
        strains = (material.yield_strain for material in self.materials)
        return min((strain for strain in strains if strain is not None), default=None)

    @property
    def linear(self) -> bool:
        return all(material.linear for material in self.materials)

    @property
    def viscosity(self) -> float:
        return self._total([material.viscosity for material in self.materials])

    def start(self) -> State:
        return State(inner=tuple(material.start() for material in self.materials))

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        results = [
            self.materials[k].trial(state.inner[k], strain, step, rate)
            for k in range(len(self.materials))
        ]
        stress = self._total([result[0] for result in results])
        tangent = self._total([result[1] for result in results])
        if max([len(result) for result in results]) == 2:
            return stress, tangent
        return stress, tangent, self._total([(*result, 0.0)[2] for result in results])
