from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quakefit.mechanics.elements.element import Channel, Component, Element, Memory, Site
from quakefit.mechanics.materials import Elastic, State


@dataclass(frozen=True)
class FrictionBearing(Element):
    """Contact with Coulomb friction between a floor and a column. Bearings come in opposed pairs.

    The floor, its first node, pushes the column along x in `direction` (+1 or -1) once it has
    crossed `gap`. The gap is measured at rest, as when shims are fitted after post-tensioning.
    Friction acts along y. `stiffness` holds across the contact and, until it slips, along it.
    """

    fitted: ClassVar[bool] = True

    direction: int
    gap: float
    stiffness: float
    friction: float

    def opensees(self, tag: int, domain: Any) -> None:
        floor, column = self.nodes
        if domain.linearised:
            domain.spring(domain.follower(floor, column), column, Elastic(self.stiffness / 2))
            return
        # The element takes its gap from where its nodes stand when it is made. zeroLengthContact2D
        # will not do: with it, drifts keep growing as the step shrinks.
        pad = domain.follower(floor, column, -self.direction * self.gap)
        domain.pads.append((pad, column, self.stiffness))
        domain.ops.element(
            "zeroLengthContactASDimplex",
            *(tag, pad, column),
            *(self.stiffness, self.stiffness, self.friction),
            *("-orient", float(self.direction), 0.0, 0.0),
            *("-intType", int(domain.implex)),
        )

    def assemble(self, site: Site) -> list[Channel]:
        contact = site.nonlinear(
            [site.relative((-self.direction, 0.0)), site.relative((0.0, 1.0))],
            np.eye(2) * self.stiffness,
            _trial,
            *(Memory(State(friction=0.0)), self.gap, self.stiffness, self.friction),
            fitted=True,
            engaged=np.array([0.5, 0.0]),  # one of each pair in contact, and no friction
        )
        return [Channel(contact, 0), Channel(contact, 1)]

    @property
    def components(self) -> tuple[Component, ...]:
        return Component("normal"), Component("friction")


def _trial(port: Any, state: State, gap: float, stiffness: float, friction: float) -> None:
    overlap = port.deformation[0] - gap
    normal = max(overlap, 0.0) * stiffness
    limit, stuck = normal * friction, port.step[1] * stiffness + state.friction
    state.friction = max(min(stuck, limit), -limit)
    port.force = normal, state.friction
    across = stiffness if overlap > 0 else 0.0
    port.tangent = (across, 0.0), (0.0, stiffness if abs(stuck) < limit else 0.0)
