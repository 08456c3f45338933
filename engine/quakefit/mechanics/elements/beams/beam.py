"""What beam-columns have in common."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.beams.geometry import Geometry, Transformation
from quakefit.mechanics.elements.element import Component, Element, Site
from quakefit.mechanics.model import Model
from quakefit.mechanics.unsupported import Unsupported

_COMPONENTS = (
    Component("axial"),
    *(Component(f"{moment} {end}", True) for moment in ("Mz", "My") for end in "ij"),
    Component("torsion", True),
)


@dataclass(frozen=True)
class Beam(Element):
    """`density` is mass for each unit of length, lumped at the ends. `uniform` is gravity, likewise
    for each unit of length, along local x, y and z."""

    transformation: Transformation
    dimensions: int = field(default=2, kw_only=True)
    density: float = field(default=0.0, kw_only=True)
    uniform: tuple[float, ...] = field(default=(0.0, 0.0, 0.0), kw_only=True)

    @classmethod
    def _options(cls, words: Words, defined: Definitions) -> dict[str, Any]:
        if defined.dimensions == 1:
            raise Unsupported(f"{words.name} in one dimension")
        words.option("-lMass", counts=(0,))
        return {"dimensions": defined.dimensions, "density": words.number("-mass", "-rho")}

    def _placed(self, site: Site) -> Geometry:
        geometry = Geometry(site, self.transformation)
        site.lump(self.density * geometry.length)
        geometry.carry(self.uniform)
        return geometry

    def loaded(self, uniform: Any) -> Self:
        return replace(self, uniform=tuple(map(sum, zip(self.uniform, uniform, strict=True))))

    @property
    def components(self) -> tuple[Component, ...]:
        return _COMPONENTS[: 3 * self.dimensions - 3]

    def mass(self, model: Model) -> float:
        return self.density and self.density * self.length(model)

    def _fixed_end(self, length: float) -> list[float]:
        """The basic forces that hold the ends of a uniform member under its load."""
        x, y, z = self.uniform
        y, z = y * length**2 / 12, z * length**2 / 12
        return [-x * length / 2, -y, y, z, -z, 0.0][: len(self.components)]
