from dataclasses import dataclass
from typing import Any, ClassVar, Self

from quakefit.base.errors import InputError
from quakefit.mechanics.elements.truss import Truss
from quakefit.mechanics.materials import Elastic, ElasticPPGap, InitStrainMaterial


@dataclass(frozen=True)
class Tendon(Truss):
    """A tension-only post-tensioning (PT) bar, which loses prestress when it yields.

    `prestress` is its force at rest, after the structure has shortened under it.
    """

    names: ClassVar[tuple[str, ...]] = ()
    fitted: ClassVar[bool] = True

    prestress: float = 0.0

    @classmethod
    def of_steel(
        cls,
        nodes: tuple[int, ...],
        area: float,
        modulus: float,
        yield_stress: float,
        hardening: float,
        prestress: float,
    ) -> Self:
        if area and prestress >= area * yield_stress:
            raise InputError("a tendon's prestress is past its yield force.")
        steel = ElasticPPGap(modulus, yield_stress, 0.0, hardening, damage=True)
        stretched = InitStrainMaterial(steel, prestress and prestress / (area * modulus))
        return cls(nodes, area, stretched, prestress=prestress)

    def opensees(self, tag: int, domain: Any) -> None:
        law = Elastic(self.material.initial_tangent) if domain.linearised else self.material
        Truss(self.nodes, self.area, law).opensees(tag, domain)

    @property
    def recorded(self) -> str:
        return "pt_force"
