from dataclasses import dataclass
from typing import Any

import numpy as np

from quakefit.mechanics.elements.element import Channel, Element, Site
from quakefit.mechanics.materials import Elastic


@dataclass(frozen=True)
class Gap(Element):
    """A no-tension support, which resists its one node's movement along `direction`.

    `engaged` is the share of its stiffness that counts in periods: half, for one of a pair.
    """

    direction: tuple[float, float]
    stiffness: float
    engaged: float = 1.0

    def opensees(self, tag: int, domain: Any) -> None:
        # A trace of stiffness in tension keeps a frame that nothing presses yet from floating.
        law = Elastic(1e-9 * self.stiffness, 0.0, self.stiffness)
        if domain.linearised:
            law = Elastic(self.stiffness * self.engaged)
        (node,) = self.nodes
        domain.spring(node, domain.ground(node), law, self.direction, tag=tag)

    def assemble(self, site: Site) -> list[Channel]:
        opening = site.row(0, -np.array(self.direction))
        return [
            Channel(
                site.nonlinear(
                    opening, self.stiffness, _trial, self.stiffness, engaged=self.engaged
                )
            )
        ]

    @property
    def recorded(self) -> str | None:
        return "uplift" if self.direction[1] < 0 else None


def _trial(port: Any, stiffness: float) -> None:
    (opening,) = port.deformation
    port.force = (min(opening, 0.0) * stiffness,)
    port.tangent = ((0.0 if opening > 0 else stiffness,),)
