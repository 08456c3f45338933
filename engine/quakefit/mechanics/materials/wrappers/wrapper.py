from dataclasses import dataclass

from quakefit.mechanics.materials.material import Material, Trial


def reduced(result: Trial, stress: float, tangent: float) -> Trial:
    """What a failed material gives in place of `result`."""
    return (stress, tangent, 0.0) if len(result) == 3 else (stress, tangent)


@dataclass(frozen=True)
class Wrapper(Material):
    """A material that changes how one other behaves, and otherwise has its properties."""

    material: Material

    @property
    def initial_tangent(self) -> float:
        return self.material.initial_tangent

    @property
    def yield_strain(self) -> float | None:
        return self.material.yield_strain

    @property
    def viscosity(self) -> float:
        return self.material.viscosity
