from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.backbone import polyline
from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words


@dataclass(frozen=True)
class MultiLinear(Material):
    """Kinematic hardening on a symmetric backbone through any points, with Masing's loops.

    It is a linear spring beside an elastic-perfectly-plastic one for each corner.

    Parameters
    ----------
    strains, stresses
        The points after the origin. The backbone goes on along its last branch.
    """

    name: ClassVar[str] = "MultiLinear"

    strains: tuple[float, ...]
    stresses: tuple[float, ...]

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        numbers = cls._numbers(words)
        return cls(tuple(numbers[::2]), tuple(numbers[1::2]))

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        return self.name, *map(float, sum(self._points[1:], ()))

    def _check(self) -> None:
        paired = len(self.strains) == len(self.stresses) >= 2
        self._require(paired, "it needs two points or more, each with a strain and a stress")
        outwards = all(a < b for a, b in pairwise((0, *self.strains)))
        self._require(outwards, "the strains must grow from 0")

    @property
    def initial_tangent(self) -> float:
        return self._slopes[0]

    @property
    def yield_strain(self) -> float:
        return self.strains[0]

    @property
    def _points(self) -> list[tuple[float, float]]:
        return [(0.0, 0.0), *zip(self.strains, self.stresses, strict=True)]

    @cached_property
    def _slopes(self) -> list[float]:
        return [segment.slope for segment in polyline(self._points)[:-1]]

    def start(self) -> State:
        return State(elastic=(0.0,) * (len(self.strains) - 1))

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        stress, tangent, held = self._slopes[-1] * strain, self._slopes[-1], state.elastic
        for corner in range(len(held)):
            limit, modulus = self.strains[corner], self._slopes[corner] - self._slopes[corner + 1]
            unbounded = held[corner] + step
            elastic = min(max(unbounded, -limit), limit)
            stress += modulus * elastic
            tangent += modulus if elastic == unbounded else 0.0
            held = *held[:corner], elastic, *held[corner + 1 :]
        state.elastic = held
        return stress, tangent
