from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.element import Channel, Element, Site
from quakefit.mechanics.materials import Material, Steel01
from quakefit.mechanics.model import Model


@dataclass(frozen=True)
class Truss(Element):
    """A bar that carries axial force alone, under small displacements.

    Parameters
    ----------
    damped
        Whether it takes Rayleigh damping, as with `-doRayleigh 1`.
    density
        Mass for each unit of length, lumped at the ends.
    """

    names: ClassVar[tuple[str, ...]] = ("truss", "Truss")

    area: float
    material: Material
    damped: bool = False
    density: float = 0.0

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        start, end, area, material = words.take(4)
        damped, density = bool(words.number("-doRayleigh")), words.number("-rho")
        return cls((start, end), area, defined.materials[material], damped, density)

    def opensees(self, tag: int, domain: Any) -> None:
        options = "-rho", self.density, "-doRayleigh", int(self.damped)
        material = domain.material(self.material)
        domain.ops.element("Truss", tag, *self.nodes, self.area, material, *options)

    def assemble(self, site: Site) -> list[Channel]:
        axis, length = site.axis()
        self._add_mass(site, length)
        row, options = site.relative(axis), {"damped": self.damped, "fitted": self.fitted}
        if isinstance(steel := self.material, Steel01) and self.area > 0:
            # As force against elongation, which spares a frame a fifth of its operations.
            law = _for_bar(steel, self.area, length)
            return [Channel(site.spring(row, law, **options), yield_strain=law.yield_strain)]
        bar = site.spring(row / length, self.material, volume=self.area * length, **options)
        return [Channel(bar, 0, length, self.area, self.material.yield_strain)]

    def _add_mass(self, site: Site, length: float) -> None:
        site.lump(self.density * length)
        if not self.damped:
            site.rayleigh = site.rayleigh._replace(mass=0.0)

    @property
    def recorded(self) -> str | None:
        return "ductility" if self.material.yield_strain else None

    @property
    def materials(self) -> tuple[Material, ...]:
        return (self.material,)

    def mass(self, model: Model) -> float:
        return self.density and self.density * self.length(model)


@lru_cache(maxsize=1024)
def _for_bar(steel: Steel01, area: float, length: float) -> Steel01:
    return replace(steel, strength=steel.strength * area, modulus=steel.modulus * area / length)
