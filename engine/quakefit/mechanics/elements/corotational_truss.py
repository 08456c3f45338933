import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quakefit.mechanics.elements.element import Channel, Memory, Port, Site, Values
from quakefit.mechanics.elements.truss import Truss
from quakefit.mechanics.materials import Material, State


@dataclass(frozen=True)
class CorotationalTruss(Truss):
    """A bar under displacements of any size. Its strain is its elongation over its first length."""

    names: ClassVar[tuple[str, ...]] = ("corotTruss", "CorotTruss")

    def assemble(self, site: Site) -> list[Channel]:
        axis, length = site.axis()
        self._add_mass(site, length)
        along, bar = np.outer(axis, axis) * (self.area / length), Port(1)
        outer = site.nonlinear(
            [site.relative(unit) for unit in np.eye(len(axis))],
            along * self.material.initial_tangent,
            _trial,
            *(bar, self.material, Memory(State(strain=0.0, law=self.material.start()))),
            Values((tuple(axis * length), length, 1 / length, self.area)),
            damped=self.damped,
            viscosity=along * self.material.viscosity if self.material.viscosity else None,
        )
        return [Channel(outer, 0, length, self.area, self.material.yield_strain, bar)]


def _trial(port: Any, bar: Any, material: Material, state: State, geometry: Any) -> None:
    span, length, per_length, area = geometry
    chord = [start + moved for start, moved in zip(span, port.deformation, strict=True)]
    # From the difference of the squares, which keeps its digits when the strain is small.
    growth = sum((a + b) * d for a, b, d in zip(chord, span, port.deformation, strict=True))
    present = math.sqrt(length * length + growth)
    inverse, strain = 1 / present, growth / (present + length) * per_length
    axis = [part * inverse for part in chord]
    rate = sum(a * b for a, b in zip(axis, port.rate, strict=True)) * per_length
    result = material.trial(state.law, strain, strain - state.strain, rate)
    state.strain = strain
    bar.deformation, bar.force = (strain,), (result[0],)
    force = result[0] * area
    across = force * inverse
    along, size = result[1] * area * per_length - across, range(len(axis))
    port.force = [force * part for part in axis]
    port.tangent = [[along * axis[i] * axis[j] + across * (i == j) for j in size] for i in size]
    if len(result) > 2:
        port.viscosity = [[result[2] * area * per_length * a * b for b in axis] for a in axis]
