from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.element import Channel, Component, Element, Site, local_axes
from quakefit.mechanics.materials import Material
from quakefit.mechanics.unsupported import Unsupported

_NAMES = ("x", "y", "z", "rx", "ry", "rz")


@dataclass(frozen=True)
class ZeroLength(Element):
    """Springs between two nodes at one place.

    Parameters
    ----------
    laws, directions
        A material for each direction: 0 to 2 along the local axes, and 3 to 5 about them.
    orientation
        The local x axis, and then a vector in the local x-y plane.
    damped
        Whether it takes Rayleigh damping, as with `-doRayleigh 1`.
    """

    names: ClassVar[tuple[str, ...]] = ("zeroLength",)

    laws: tuple[Material, ...]
    directions: tuple[int, ...]
    orientation: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
    damped: bool = False

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        orientation = words.option("-orient", counts=(6,)) or cls.orientation
        return cls(*cls._springs(words, defined), tuple(orientation), cls._damped(words))

    @classmethod
    def _springs(cls, words: Words, defined: Definitions) -> tuple[Any, Any, Any]:
        tags = words.option("-mat") or []
        directions = [int(n) - 1 for n in words.option("-dir", "-dof", counts=(len(tags),)) or []]
        allowed: Any = {1: (0,), 2: (0, 1, 5), 3: range(6)}[defined.dimensions]
        if defined.dimensions == 2:
            directions = [5 if direction == 2 else direction for direction in directions]
        if not directions or any(direction not in allowed for direction in directions):
            raise Unsupported(f"{words.name} in a direction that the model does not have")
        return tuple(words.take(2)), tuple(defined.materials[t] for t in tags), tuple(directions)

    @classmethod
    def _damped(cls, words: Words) -> bool:
        if (flag := words.number("-doRayleigh")) not in (0, 1):
            raise Unsupported(f"{words.name} with -doRayleigh {flag:g}")
        return bool(flag)

    def assemble(self, site: Site) -> list[Channel]:
        axes = local_axes(self.orientation[:3], self.orientation[3:], site.tag)
        return [
            Channel(site.spring(self._row(site, axes, direction), law, damped=self.damped))
            for law, direction in zip(self.laws, self.directions, strict=True)
        ]

    def _row(self, site: Site, axes: np.ndarray, direction: int) -> np.ndarray:
        return site.relative(axes[direction % 3], rotation=direction > 2)

    @property
    def components(self) -> tuple[Component, ...]:
        return tuple(Component(_NAMES[direction], direction > 2) for direction in self.directions)

    @property
    def materials(self) -> tuple[Material, ...]:
        return self.laws
