from dataclasses import dataclass

from quakefit.mechanics.materials.material import Material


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
