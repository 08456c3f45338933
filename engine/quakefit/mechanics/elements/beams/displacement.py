from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quakefit.mechanics.elements.beams.algebra import added, congruent, plus, times, transposed
from quakefit.mechanics.elements.beams.force import IntegratedBeam, open_section, spread
from quakefit.mechanics.elements.beams.sections import ElasticPart
from quakefit.mechanics.elements.element import CLOCK, Block, Channel, Memory, Port, Site, Values
from quakefit.mechanics.materials import State


@dataclass(frozen=True)
class DisplacementBeamColumn(IntegratedBeam):
    """Distributed plasticity, with a constant axial strain and a linear curvature. No shear."""

    names: ClassVar[tuple[str, ...]] = ("dispBeamColumn",)

    def assemble(self, site: Site) -> list[Channel]:
        geometry = self._placed(site)
        size, length = geometry.size, geometry.length
        elastic, whole, points = np.zeros((size, size)), np.zeros((size, size)), []
        for place, weight, part in self._parts(length):
            if part.codes[0].startswith("V"):
                continue
            bending = (6 * place - 4) / length, (6 * place - 2) / length
            factors = [bending if code.startswith("M") else (1 / length,) for code in part.codes]
            rows = np.array(spread(part.codes, factors, size))
            whole += (stiffness := weight * rows.T @ part.initial_tangent @ rows)
            if isinstance(part, ElasticPart):
                elastic += stiffness
            else:
                points.append((part, weight, factors))
        fixed_end = self._fixed_end(length)
        if not points:
            return geometry.member(whole, fixed_end=np.array(fixed_end))

        def law(port: Port) -> None:
            member = Block(force=(size,), tangent=(size, size))
            site.run(_start, port, member, CLOCK, Values((elastic.tolist(), fixed_end)))
            for part, weight, factors in points:
                section, last = part.block(), Memory(State(last=(0.0,) * len(part.codes)))
                site.run(_deform, port, section, part.codes, last, Values(factors))
                part.respond(site, section)
                site.run(_integrate, member, section, part.codes, Values((factors, weight)))
            site.run(_resist, port, member)

        return geometry.member(whole, law)


def _start(port: Any, member: Any, clock: Any, numbers: Any) -> None:
    member.force = plus(times(numbers[0], port.deformation), numbers[1], clock.gravity)
    member.tangent = numbers[0]


def _deform(port: Any, section: Any, codes: Any, state: State, factors: Any) -> None:
    rows = spread(codes, factors, len(port.deformation))
    open_section(section, state, tuple(times(rows, port.deformation)))


def _integrate(member: Any, section: Any, codes: Any, numbers: Any) -> None:
    rows, weight = spread(codes, numbers[0], len(member.force)), numbers[1]
    member.force = plus(member.force, times(transposed(rows), section.force), weight)
    member.tangent = added(member.tangent, congruent(rows, section.tangent), weight)


def _resist(port: Any, member: Any) -> None:
    port.force, port.tangent = member.force, member.tangent
