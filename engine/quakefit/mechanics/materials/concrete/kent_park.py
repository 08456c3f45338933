"""The envelope of Kent, Scott and Park: a parabola to the peak, and a line down to crushing."""

from dataclasses import dataclass
from functools import cached_property

from quakefit.mechanics.materials.material import Material


@dataclass(frozen=True)
class KentPark(Material):
    """Each parameter is in compression, whatever its sign.

    Parameters
    ----------
    strength, peak_strain
        fpc and epsc0.
    crushing_strength, crushing_strain
        fpcu and epsU.
    """

    strength: float
    peak_strain: float
    crushing_strength: float
    crushing_strain: float

    def _check(self) -> None:
        self._require(self.strength * self.peak_strain != 0, "the peak must not be at 0")
        beyond = abs(self.crushing_strain) > abs(self.peak_strain)
        self._require(beyond, "crushing_strain must be beyond peak_strain")

    @property
    def initial_tangent(self) -> float:
        return 2 * abs(self.strength / self.peak_strain)

    @cached_property
    def _points(self) -> tuple[float, ...]:
        values = self.strength, self.peak_strain, self.crushing_strength, self.crushing_strain
        return tuple(-abs(value) for value in values)

    def _envelope(self, strain: float) -> tuple[float, float]:
        peak, peak_strain, crushed, crushing_strain = self._points
        if strain > peak_strain:
            share = strain * (1 / peak_strain)
            return peak * share * (2 - share), self.initial_tangent * (1 - share)
        slope = (crushed - peak) / (crushing_strain - peak_strain)
        stress = peak + slope * (max(strain, crushing_strain) - peak_strain)
        return stress, slope if strain > crushing_strain else 0.0
