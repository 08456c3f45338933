from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.material import Material, State, Trial


@dataclass(frozen=True)
class Elastic(Material):
    """Linear, with a dashpot beside it and another modulus in compression if wanted.

    Parameters
    ----------
    modulus
        E.
    damping
        eta: the stress for each unit of strain rate.
    compression_modulus
        Eneg. By default it is `modulus`.
    """

    name: ClassVar[str] = "Elastic"

    modulus: float
    damping: float = 0.0
    compression_modulus: float | None = None

    @property
    def initial_tangent(self) -> float:
        return self.modulus

    @property
    def linear(self) -> bool:
        return self.compression_modulus in (None, self.modulus)

    @property
    def viscosity(self) -> float:
        return self.damping

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        tangent = self.modulus
        if self.compression_modulus is not None and not self.linear:
            tangent = self.compression_modulus if strain < 0 else tangent
        if self.damping:
            return tangent * strain + self.damping * rate, tangent, self.damping
        return tangent * strain, tangent
