from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.backbone import Polyline, along, polyline
from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words
from quakefit.mechanics.unsupported import Unsupported


@dataclass(frozen=True)
class ElasticMultiLinear(Material):
    """Nonlinear elastic, through any points. It goes on along its first and last branches.

    Parameters
    ----------
    strains, stresses
        The points, in order of strain.
    damping
        eta: the stress for each unit of strain rate.
    """

    name: ClassVar[str] = "ElasticMultiLinear"

    strains: tuple[float, ...]
    stresses: tuple[float, ...]
    damping: float = 0.0

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        if "-strain" not in words[:2] or "-stress" not in words:
            raise Unsupported("ElasticMultiLinear without -strain and -stress")
        first, second = words.index("-strain"), words.index("-stress")
        strains, stresses = (
            cls._numbers(words[first + 1 : second]),
            cls._numbers(words[second + 1 :]),
        )
        return cls(tuple(strains), tuple(stresses), *cls._numbers(words[:first]))

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        points = "-strain", *map(float, self.strains), "-stress", *map(float, self.stresses)
        return self.name, float(self.damping), *points

    def _check(self) -> None:
        paired = len(self.strains) == len(self.stresses) >= 2
        self._require(paired, "it needs two points or more, each with a strain and a stress")
        self._require(all(a < b for a, b in pairwise(self.strains)), "the strains must grow")

    @property
    def initial_tangent(self) -> float:
        return along(self._curve, 1e-300)[1]

    @property
    def viscosity(self) -> float:
        return self.damping

    @cached_property
    def _curve(self) -> Polyline:
        return polyline(list(zip(self.strains, self.stresses, strict=True)))[:-1]

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        stress, tangent = along(self._curve, strain)
        if self.damping:
            return stress + self.damping * rate, tangent, self.damping
        return stress, tangent
