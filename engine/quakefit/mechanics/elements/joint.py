from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.element import Channel, Component, Element, Site
from quakefit.mechanics.materials import Material
from quakefit.mechanics.model import Constraint, Node
from quakefit.mechanics.unsupported import Unsupported


@dataclass(frozen=True)
class Joint2D(Element):
    """A beam-column joint: a shear panel, and a rotational spring on each of its four faces.

    The fifth node is the panel's centre, which has a rotation for each of the two bars that join
    opposite faces. A face with no spring is rigid. It takes no Rayleigh damping.
    """

    names: ClassVar[tuple[str, ...]] = ("Joint2D",)
    limits: ClassVar[str] = "large displacements; `-damage`"

    springs: tuple[Material | None, ...]

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        numbers = words.take(7, 11)
        (*faces, centre), tags = numbers[:5], [0] * (11 - len(numbers)) + numbers[5:-1]
        if numbers[-1]:
            raise Unsupported("Joint2D with large displacements")
        springs = tuple(defined.materials[tag] if tag else None for tag in tags)
        places = np.array([defined.nodes[face].coordinates for face in faces])
        middle = (places[0] + places[2]) / 2
        defined.nodes[centre] = Node(tuple(middle.tolist()), (0.0,) * 4, (False,) * 4)
        for side, (face, (x, y)) in enumerate(zip(faces, (places - middle).tolist(), strict=True)):
            bar = 2 + side % 2
            defined.constraints += [
                Constraint(face, 0, ((centre, 0, 1.0), (centre, bar, -y))),
                Constraint(face, 1, ((centre, 1, 1.0), (centre, bar, x))),
            ]
            if springs[side] is None:
                defined.constraints.append(Constraint(face, 2, ((centre, 5 - bar, 1.0),)))
        return cls((*faces, centre), springs)

    def assemble(self, site: Site) -> list[Channel]:
        dofs = np.eye(16)
        rows = [dofs[3 * side + 2] - dofs[15 - side % 2] for side in range(4)]
        pairs = zip([*rows, dofs[15] - dofs[14]], self.springs, strict=True)
        return [Channel(site.spring(row, law)) for row, law in pairs if law]

    @property
    def components(self) -> tuple[Component, ...]:
        names = ("face 1", "face 2", "face 3", "face 4", "panel")
        return tuple(Component(n, True) for n, law in zip(names, self.springs, strict=True) if law)
