"""Springs along x between two floors, whatever their distance."""

from dataclasses import dataclass
from typing import Any, ClassVar

from quakefit.mechanics.elements.element import Channel, Component, Element, Site
from quakefit.mechanics.materials import Elastic, Material


@dataclass(frozen=True)
class ShearSpring(Element):
    """A hysteretic spring along x, such as a storey's. It takes Rayleigh damping."""

    damped: ClassVar[bool] = True

    material: Material

    def opensees(self, tag: int, domain: Any) -> None:
        if not (self.fitted and domain.linearised):
            foot = domain.follower(*self.nodes)
            domain.spring(foot, self.nodes[1], self.material, damped=self.damped, tag=tag)

    def assemble(self, site: Site) -> list[Channel]:
        options = {"damped": self.damped, "fitted": self.fitted, "engaged": float(not self.fitted)}
        spring = site.spring(site.relative((1.0, 0.0)), self.material, **options)
        return [Channel(spring, yield_strain=self.material.yield_strain)]

    @property
    def components(self) -> tuple[Component, ...]:
        return (Component("shear"),)

    @property
    def recorded(self) -> str | None:
        return "ductility" if self.material.yield_strain else None

    @property
    def materials(self) -> tuple[Material, ...]:
        return (self.material,)


@dataclass(frozen=True)
class LeaningColumn(ShearSpring):
    """A storey's P-Δ: a stiffness of -P/h, which takes no damping and is left out of periods."""

    damped: ClassVar[bool] = False
    fitted: ClassVar[bool] = True


def leaning_columns(
    floors: tuple[int, ...], levels: tuple[float, ...], loads: list[float]
) -> list[LeaningColumn]:
    """For the base and floors of a `Model`, and the gravity load that each floor puts on them."""
    return [
        LeaningColumn(floors[storey : storey + 2], Elastic(-carried / height))
        for storey in range(len(loads))
        if (carried := float(sum(loads[storey:])))
        and (height := levels[storey + 1] - levels[storey]) > 0
    ]
