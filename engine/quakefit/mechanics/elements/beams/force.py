"""The force-based beam-column.

Section forces follow from the basic forces by statics, and the sections' deformations must add up
to the basic ones. There is no iteration inside the element. Each trial takes one Newton step on
the sections and reports what is left unbalanced, so that the element converges along with the
structure (Neuenhofer and Filippou, 1997).
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.beams import algebra
from quakefit.mechanics.elements.beams.algebra import added, congruent, plus, times, transposed
from quakefit.mechanics.elements.beams.beam import Beam
from quakefit.mechanics.elements.beams.integration import Integration
from quakefit.mechanics.elements.beams.sections import ElasticPart, Part
from quakefit.mechanics.elements.element import CLOCK, Block, Channel, Memory, Port, Site, Values
from quakefit.mechanics.materials import State

# The basic forces that each section force depends on.
COLUMNS = {"P": (0,), "Mz": (1, 2), "Vy": (1, 2), "My": (3, 4), "Vz": (3, 4), "T": (5,)}
# This share of the initial stiffness keeps a spent section's flexibility finite.
_LEAST_STIFFNESS = 1e-6


class Point(NamedTuple):
    """One part of a section, at one place along the member."""

    part: Part
    weight: float
    factors: list[tuple[float, ...]]  # on the `COLUMNS` of each of the part's codes
    load: list[float]  # its forces under the member's own load, when simply supported


def spread(codes: tuple[str, ...], factors: Any, size: int) -> list[list[Any]]:
    """Factors on each code's `COLUMNS`, as whole rows."""
    return [
        [row[COLUMNS[code].index(i)] if i in COLUMNS[code] else 0.0 for i in range(size)]
        for code, row in zip(codes, factors, strict=True)
    ]


@dataclass(frozen=True)
class IntegratedBeam(Beam):
    integration: Integration

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        start, end, transformation, integration = words.take(4)
        words.option("-iter", counts=(2,))  # which bears on convergence alone
        parts = defined.transformations[transformation], defined.integrations[integration]
        return cls((start, end), *parts, **cls._options(words, defined))

    def _parts(self, length: float) -> list[tuple[float, float, Part]]:
        return [
            (place, weight, part)
            for place, weight, section in self.integration.points(length)
            for part in section
            if max(COLUMNS[part.codes[0]]) < len(self.components)
        ]


@dataclass(frozen=True)
class ForceBeamColumn(IntegratedBeam):
    """Distributed plasticity or plastic hinges, with equilibrium exact along the member."""

    names: ClassVar[tuple[str, ...]] = ("forceBeamColumn",)

    def _point(self, length: float, place: float, weight: float, part: Part) -> Point:
        (wx, wy, wz), x = self.uniform, place * length
        moment, shear, ends = x * (x - length) / 2, x - length / 2, (place - 1, place)
        statics = {
            "P": ((1.0,), wx * (length - x)),
            "Mz": (ends, wy * moment),
            "My": (ends, -wz * moment),
            "Vy": ((1 / length,) * 2, wy * shear),
            "Vz": ((1 / length,) * 2, -wz * shear),
            "T": ((1.0,), 0.0),
        }
        chosen = [statics[code] for code in part.codes]
        return Point(part, weight, [row for row, _ in chosen], [load for _, load in chosen])

    def assemble(self, site: Site) -> list[Channel]:
        geometry = self._placed(site)
        size, length = geometry.size, geometry.length
        points = [self._point(length, *found) for found in self._parts(length)]
        elastic, whole, loaded = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
        try:
            for part, weight, factors, load in points:
                rows = np.array(spread(part.codes, factors, size))
                weighted = weight * rows.T @ np.linalg.inv(part.initial_tangent)
                whole += weighted @ rows
                if isinstance(part, ElasticPart):
                    elastic += weighted @ rows
                    loaded += weighted @ load
            stiffness = np.linalg.inv(whole)
        except np.linalg.LinAlgError:
            raise InputError(f"element {site.tag} has a section that lacks a stiffness.") from None
        points = [point for point in points if not isinstance(point.part, ElasticPart)]
        if not points:
            return geometry.member(stiffness, fixed_end=-stiffness @ loaded)

        def law(port: Port) -> None:
            vector, matrix = (size,), (size, size)
            member = Block(force=vector, offset=vector, flexibility=matrix, stiffness=matrix)
            site.run(_predict, port, member, CLOCK, Values((elastic.tolist(), loaded.tolist())))
            for part, weight, factors, load in points:
                count, section = len(part.codes), part.block()
                line = Block(offset=(count,), flexibility=(count, count))
                shared = member, section, line, CLOCK, part.codes
                site.run(_deform, *shared, Memory(State(last=(0.0,) * count)), Values(factors))
                part.respond(site, section)
                least = (_LEAST_STIFFNESS * part.initial_tangent).tolist()
                scales = [1 / site.tolerance[code[0] in "MT"] for code in part.codes]
                site.run(_integrate, *shared, Values((factors, weight, load, least, scales)))
            site.run(_resist, port, member)

        return geometry.member(stiffness, law)


def _predict(port: Any, member: Any, clock: Any, numbers: Any) -> None:
    """The basic forces on the last trial's line. The sums start again, from the elastic parts."""
    member.force = times(member.stiffness, plus(port.deformation, member.offset, -1.0))
    member.flexibility = numbers[0]
    member.offset = [clock.gravity * part for part in numbers[1]]


def _deform(
    member: Any, section: Any, line: Any, clock: Any, codes: Any, state: State, factors: Any
) -> None:
    forces = times(spread(codes, factors, len(member.force)), member.force)
    predicted = plus(line.offset, times(line.flexibility, forces))
    open_section(section, state, state.last if clock.restarting else tuple(predicted))


def open_section(section: Any, state: State, deformation: Any) -> None:
    section.deformation, section.step = deformation, plus(deformation, state.last, -1.0)
    state.last = deformation
    section.force = [0.0 for _ in deformation]
    section.tangent = [section.force for _ in deformation]


def _integrate(member: Any, section: Any, line: Any, clock: Any, codes: Any, numbers: Any) -> None:
    factors, weight, load, least, scales = numbers
    rows = spread(codes, factors, len(member.force))
    resisted = plus(section.force, load, -clock.gravity)
    for wanted, found, scale in zip(times(rows, member.force), resisted, scales, strict=True):
        clock.error += ((wanted - found) * scale) ** 2
    line.flexibility = algebra.inverse(added(section.tangent, least))
    line.offset = plus(section.deformation, times(line.flexibility, resisted), -1.0)
    member.flexibility = added(member.flexibility, congruent(rows, line.flexibility), weight)
    member.offset = plus(member.offset, times(transposed(rows), line.offset), weight)


def _resist(port: Any, member: Any) -> None:
    port.tangent = member.stiffness = algebra.inverse(member.flexibility)
    port.force = times(member.stiffness, plus(port.deformation, member.offset, -1.0))
