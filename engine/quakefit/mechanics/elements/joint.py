from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from quakefit.base.compiled.lanes import polynomial
from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.beams.algebra import congruent, dot, times, transposed
from quakefit.mechanics.elements.element import Channel, Component, Element, Site, Values
from quakefit.mechanics.materials import Material
from quakefit.mechanics.model import Constraint, Node
from quakefit.mechanics.unsupported import Unsupported


@dataclass(frozen=True)
class Joint2D(Element):
    """A beam-column joint: a shear panel, and a rotational spring on each of its four faces.

    The fifth node is the panel's centre, which has a rotation for each of the two bars that join
    opposite faces. A face with no spring is rigid. It takes no Rayleigh damping.

    With `large` displacements the bars' arms turn, which no linear constraint follows. Each face is
    then held to its arm by a penalty stiffness.
    """

    names: ClassVar[tuple[str, ...]] = ("Joint2D",)

    springs: tuple[Material | None, ...]
    large: bool = False

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        numbers = words.take(7, 11)
        (*faces, centre), tags = numbers[:5], [0] * (11 - len(numbers)) + numbers[5:-1]
        if (large := numbers[-1]) not in (0, 1):
            raise Unsupported(f"Joint2D with LrgDspTag {large}")
        springs = tuple(defined.materials[tag] if tag else None for tag in tags)
        places = np.array([defined.nodes[face].coordinates for face in faces])
        middle = (places[0] + places[2]) / 2
        defined.nodes[centre] = Node(tuple(middle.tolist()), (0.0,) * 4, (False,) * 4)
        for side, (face, (x, y)) in enumerate(zip(faces, (places - middle).tolist(), strict=True)):
            bar = 2 + side % 2
            for axis, lever in enumerate(() if large else (-y, x)):
                terms = (centre, axis, 1.0), (centre, bar, lever)
                defined.constraints.append(Constraint(face, axis, terms))
            if springs[side] is None:
                defined.constraints.append(Constraint(face, 2, ((centre, 5 - bar, 1.0),)))
        return cls((*faces, centre), springs, bool(large))

    def assemble(self, site: Site) -> list[Channel]:
        dofs, stiffness = np.eye(16), site.penalty() if self.large else 0.0
        for side, arm in enumerate(
            site.coordinates[:4] - site.coordinates[4] if self.large else ()
        ):
            moved = [*(dofs[3 * side : 3 * side + 2] - dofs[12:14]), dofs[14 + side % 2]]
            gaps = np.array([[1, 0, arm[1]], [0, 1, -arm[0]]])
            site.nonlinear(moved, stiffness * gaps.T @ gaps, _hold, Values((*arm, stiffness)))
        rows = [dofs[3 * side + 2] - dofs[15 - side % 2] for side in range(4)]
        pairs = zip([*rows, dofs[15] - dofs[14]], self.springs, strict=True)
        return [Channel(site.spring(row, law)) for row, law in pairs if law]

    @property
    def components(self) -> tuple[Component, ...]:
        names = ("face 1", "face 2", "face 3", "face 4", "panel")
        return tuple(Component(n, True) for n, law in zip(names, self.springs, strict=True) if law)


def _hold(port: Any, numbers: Any) -> None:
    (x, y, stiffness), (along, up, turn) = numbers, port.deformation
    square = turn * turn
    sine = turn * polynomial([1, -1 / 6, 1 / 120, -1 / 5040], square)
    drop = square * polynomial([-1 / 2, 1 / 24, -1 / 720], square)  # the cosine, less 1
    moved = x * drop - y * sine, y * drop + x * sine
    arm, forces = (
        (x + moved[0], y + moved[1]),
        [stiffness * (along - moved[0]), stiffness * (up - moved[1])],
    )
    rows = (1.0, 0.0, arm[1]), (0.0, 1.0, -arm[0])
    port.force = times(transposed(rows), forces)
    first, second, last = congruent(rows, ((stiffness, 0.0), (0.0, stiffness)))
    port.tangent = first, second, (last[0], last[1], last[2] + dot(forces, arm))
