"""A structure as plain data, in 2D or 3D. Every solver reads this and nothing else."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.units import G

if TYPE_CHECKING:
    from quakefit.mechanics.elements.element import Element

Command = tuple[Any, ...]  # an OpenSeesPy function's name, and its arguments


class Units(NamedTuple):
    """The model's units of force and length, in N and m. Time is in seconds."""

    force: float = 1.0
    length: float = 1.0


class Node(NamedTuple):
    """`mass` and `fixed` have a value for each degree of freedom: translations, then rotations."""

    coordinates: tuple[float, ...]
    mass: tuple[float, ...]
    fixed: tuple[bool, ...]


def planar_node(x: float, y: float, mass: float = 0.0, fixed: str = "") -> Node:
    """A pin joint in the x-y plane. `fixed` is "x", "y" or "xy"."""
    return Node((float(x), float(y)), (float(mass),) * 2, ("x" in fixed, "y" in fixed))


class Constraint(NamedTuple):
    """One degree of freedom, counted from 0, as a sum of others: (node, dof, coefficient)."""

    node: int
    dof: int
    terms: tuple[tuple[int, int, float], ...]


class Rayleigh(NamedTuple):
    """Factors on the mass, and on the initial, current and last committed stiffness."""

    mass: float = 0.0
    initial: float = 0.0
    current: float = 0.0
    committed: float = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A structure, in its own `units`. Properties that say so, and all results, are in SI.

    Attributes
    ----------
    nodes, elements
        By tag.
    floors
        A node of the base, and then one of each floor. They give the drifts.
    levels
        The height of each of those nodes.
    loads
        Gravity, by node. It acts before the shaking starts, and stays.
    damping, node_damping, element_damping
        Rayleigh's for the whole, and for the nodes and elements that have their own.
    modal_damping, modes_after_gravity
        A ratio for each of the first modes, and whether those are found after gravity or before.
    directions
        The horizontal axes, counted from 0. A single record shakes the first.
    commands
        A script's calls as they were recorded, which OpenSees repeats.
    unsupported
        Why the native solver cannot run the model. Such parts are in `commands` alone.
    responses
        What the reader of a Python model needs to evaluate that model's own responses.
    stated_period
        T₁ in s, where a Python model gives its own.
    remarks
        What its user should know of how it was read.
    """

    nodes: Mapping[int, Node]
    elements: Mapping[int, "Element"]
    floors: tuple[int, ...]
    levels: tuple[float, ...]
    constraints: tuple[Constraint, ...] = ()
    loads: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    damping: Rayleigh = field(default_factory=Rayleigh)
    node_damping: Mapping[int, float] = field(default_factory=dict)
    element_damping: Mapping[int, Rayleigh] = field(default_factory=dict)
    modal_damping: tuple[float, ...] = ()
    modes_after_gravity: bool = True
    directions: tuple[int, ...] = (0,)
    units: Units = field(default_factory=Units)
    commands: tuple[Command, ...] = ()
    unsupported: tuple[str, ...] = ()
    responses: Any = None
    remarks: tuple[str, ...] = ()
    stated_period: float | None = None

    def __post_init__(self) -> None:
        if len(self.floors) < 2 or len(self.levels) != len(self.floors):
            raise InputError("floors must list a node of the base, and then one of each floor.")
        named = (node for element in self.elements.values() for node in element.nodes)
        for node in sorted({*self.floors, *self.loads, *named} - self.nodes.keys()):
            raise InputError(f"the model has no node {node}.")
        if not all(height > 0 for height in self.storey_heights):
            raise InputError("floors must be listed upwards, each above the last.")

    def __repr__(self) -> str:
        return (
            f"<Model: {self.dimensions}D, {len(self.storey_heights)} storeys, "
            f"{len(self.nodes)} nodes, {len(self.elements)} elements>"
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        """A hash that changes whenever a response could."""
        derived = ["remarks"]
        if self.scripted:
            derived += "nodes", "elements", "constraints", "unsupported"
        content = [getattr(self, f.name) for f in fields(self) if f.name not in derived]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:32]

    @property
    def scripted(self) -> bool:
        """Whether it was recorded from a user's OpenSees script."""
        return bool(self.commands)

    @property
    def dimensions(self) -> int:
        return len(self.nodes[self.floors[0]].coordinates)

    @property
    def floor_heights(self) -> list[float]:
        """Above the base, in m."""
        return [(level - self.levels[0]) * self.units.length for level in self.levels[1:]]

    @property
    def storey_heights(self) -> list[float]:
        """In m."""
        return [(top - bottom) * self.units.length for bottom, top in pairwise(self.levels)]

    @property
    def weight(self) -> float:
        """That of the mass which the first direction shakes, in N."""
        axis = self.directions[0]
        mass = sum(node.mass[axis] for node in self.nodes.values() if not node.fixed[axis])
        mass += sum(element.mass(self) for element in self.elements.values())
        return mass * self.units.force / self.units.length * G
