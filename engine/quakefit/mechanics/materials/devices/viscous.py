import math
from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.material import Material, State, Trial


@dataclass(frozen=True)
class Viscous(Material):
    """A dashpot: the stress is `damping` · rate ** `exponent`.

    Parameters
    ----------
    damping, exponent
        C and alpha.
    least_rate
        At slower rates d stress / d rate is the one at this rate, so that it stays finite.
    """

    name: ClassVar[str] = "Viscous"

    damping: float
    exponent: float
    least_rate: float = 1e-11

    def _check(self) -> None:
        self._require_positive("exponent", "least_rate")

    @property
    def initial_tangent(self) -> float:
        return 0.0

    @property
    def linear(self) -> bool:
        return self.exponent == 1

    @property
    def viscosity(self) -> float:
        return self.damping

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        if self.linear:
            return self.damping * rate, 0.0, self.damping
        size = self.damping * abs(rate) ** self.exponent
        least = self.damping * self.least_rate ** (self.exponent - 1)
        secant = size / abs(rate) if abs(rate) > self.least_rate else least
        return size * math.copysign(1.0, rate), 0.0, self.exponent * secant
