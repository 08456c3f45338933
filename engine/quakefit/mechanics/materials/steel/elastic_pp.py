from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.material import Material, State, Trial


@dataclass(frozen=True)
class ElasticPP(Material):
    """Elastic-perfectly-plastic.

    Parameters
    ----------
    modulus
        E.
    tension_yield, compression_yield
        epsyP and epsyN: the strains at yield, whatever their sign. By default they are the same.
    unstressed_strain
        eps0.
    """

    name: ClassVar[str] = "ElasticPP"

    modulus: float
    tension_yield: float
    compression_yield: float | None = None
    unstressed_strain: float = 0.0

    def __post_init__(self) -> None:
        if self.compression_yield is None:
            object.__setattr__(self, "compression_yield", -self.tension_yield)
        super().__post_init__()

    def _check(self) -> None:
        self._require_positive("modulus")

    @property
    def initial_tangent(self) -> float:
        return self.modulus

    @property
    def yield_strain(self) -> float | None:
        return self._limits[1] or -self._limits[0] or None

    @property
    def _limits(self) -> tuple[float, float]:
        return -abs(self.compression_yield or 0.0), abs(self.tension_yield)

    def start(self) -> State:
        return State(elastic=-self.unstressed_strain)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        unbounded = state.elastic + step
        state.elastic = min(max(unbounded, self._limits[0]), self._limits[1])
        return self.modulus * state.elastic, self.modulus if state.elastic == unbounded else 0.0
