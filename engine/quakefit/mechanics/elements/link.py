from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.element import Site
from quakefit.mechanics.elements.zero_length import ZeroLength
from quakefit.mechanics.unsupported import Unsupported


@dataclass(frozen=True)
class TwoNodeLink(ZeroLength):
    """Springs between two nodes at any distance, with the moments that keep them in equilibrium.

    `shear_distances` place the springs along local y and z, as shares of the length.
    """

    names: ClassVar[tuple[str, ...]] = ("twoNodeLink",)

    shear_distances: tuple[float, ...] = (0.5, 0.5)

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        nodes, laws, directions = cls._springs(words, defined)
        start, end = (defined.nodes[node].coordinates for node in nodes)
        span = np.pad(np.subtract(end, start), (0, 3 - len(start)))
        x = tuple(span.tolist()) if span.any() else (1.0, 0.0, 0.0)
        given = tuple(words.option("-orient", counts=(3, 6)) or ())
        if defined.dimensions == 3 and span.any() and not given:
            raise Unsupported("twoNodeLink in 3D with no -orient")
        if defined.dimensions < 3:
            x = given[:3] or x
            given = (*x, -x[1], x[0], 0.0)
        orientation = given if len(given) == 6 else (*x, *(given or (0.0, 1.0, 0.0)))
        distances = words.option("-shearDist", counts=(defined.dimensions - 1,)) or []
        return cls(nodes, laws, directions, orientation, cls._damped(words), (*distances, 0.5, 0.5))

    def _row(self, site: Site, axes: np.ndarray, direction: int) -> np.ndarray:
        row = super()._row(site, axes, direction)
        if direction in (1, 2) and min(site.dofs) > site.coordinates.shape[1]:
            length = np.linalg.norm(site.coordinates[1] - site.coordinates[0])
            lever = (-axes[2] if direction == 1 else axes[1]) * length
            share = self.shear_distances[direction - 1]
            row += site.row(0, lever * share, True) + site.row(1, lever * (1 - share), True)
        return row
