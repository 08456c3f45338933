from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.material import Material, State, Trial


@dataclass(frozen=True)
class ENT(Material):
    """Elastic in compression, with no tension."""

    name: ClassVar[str] = "ENT"
    limits: ClassVar[str] = "the tension terms `a` and `b`"

    modulus: float

    @property
    def initial_tangent(self) -> float:
        return self.modulus

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        return min(strain, 0.0) * self.modulus, self.modulus if strain <= 0 else 0.0
