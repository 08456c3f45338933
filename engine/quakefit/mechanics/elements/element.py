"""What every element provides, and what it is given to describe itself with.

An element says how its nodes' displacements deform it, as rows of a matrix. Where it is elastic,
it gives a stiffness. Where it is not, it opens a `Port` and names the functions that turn the
port's deformations into forces and a tangent. Those functions are plain Python, in the subset that
materials use, and the native solvers compile them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.materials import Material, State
from quakefit.mechanics.model import Model, Rayleigh
from quakefit.mechanics.unsupported import Unsupported

if TYPE_CHECKING:
    from quakefit.mechanics.commands import Definitions, Words


class Component(NamedTuple):
    """One of an element's basic forces, with its deformation."""

    name: str
    rotational: bool = False  # a moment and a rotation


class Block:
    """Named numbers that an element's functions share. A field's shape is (), (n,) or (n, n).

    A matrix is symmetric. A function sees the block as a namespace of numbers and tuples.
    """

    def __init__(self, **shapes: tuple[int, ...]) -> None:
        self.shapes = tuple(shapes.items())


class Port(Block):
    """Deformations in, and forces and their tangent out.

    `step` is the change since the last commit. `viscosity` is d force / d rate, and `damping` is
    the share of the force that comes of it.
    """

    def __init__(self, size: int) -> None:
        vector, matrix = (size,), (size, size)
        super().__init__(
            deformation=vector,
            rate=vector,
            force=vector,
            damping=vector,
            tangent=matrix,
            viscosity=matrix,
        )
        self.size = size


@dataclass(eq=False)
class Resistance:
    """One way in which an element resists: forces of `volume` · rowsᵀ · force act on its nodes.

    Attributes
    ----------
    rows
        [deformation, the element's degree of freedom].
    stiffness, viscosity
        The initial ones. With no `port`, they always hold.
    damped
        Whether it takes the stiffness part of Rayleigh damping.
    fitted
        Whether it is put in place after gravity, and measures its deformation from there.
    engaged
        The share of its stiffness that counts in the periods of a model that is built here.
    slack
        How far its tangent may change before the equations need be factorised again.
    """

    rows: np.ndarray
    stiffness: np.ndarray
    port: Port | None = None
    viscosity: np.ndarray | None = None
    volume: float = 1.0
    damped: bool = False
    fitted: bool = False
    engaged: float | np.ndarray = 1.0
    slack: float = 0.0


class Channel(NamedTuple):
    """Where a `Component` is read: one of a resistance's rows, times a length and an area."""

    resistance: Resistance
    row: int = 0
    length: float = 1.0
    area: float = 1.0
    yield_strain: float | None = None
    port: Port | None = None  # to read in place of the resistance's own
    offset: float = 0.0  # added to the force


class Memory(NamedTuple):
    """An argument that is the last committed copy of a state."""

    start: State


class Values(NamedTuple):
    """An argument of numbers that differ from one element to the next, in nested tuples.

    With `each`, they are the rows of an array, and the function runs once for every row.
    """

    numbers: Any
    each: bool = False


# An argument through which a function sees the analysis.
CLOCK = Block(
    rate_factor=(),  # d rate / d deformation
    gravity=(),  # the share of it that has been applied
    restarting=(),  # 1 where the last trial is to be forgotten
    struggling=(),  # 1 where Newton's method is slow to converge
    error=(),  # the largest unbalance inside any element, over its tolerance
    commit=(),
)


class Site:
    """An element's place in a model, and what it has added there."""

    def __init__(self, model: Model, tag: int, tolerance: tuple[float, float]) -> None:
        nodes = [model.nodes[node] for node in model.elements[tag].nodes]
        self._model = model
        self.tag, self.tolerance = tag, tolerance  # of a force, and of a moment
        self.coordinates = np.array([node.coordinates for node in nodes])
        self.dofs = [len(node.fixed) for node in nodes]
        self.rayleigh: Rayleigh = model.element_damping.get(tag, model.damping)
        self.resistances: list[Resistance] = []
        self.calls: list[tuple[Any, ...]] = []
        self.mass: np.ndarray | None = None  # lumped, by degree of freedom
        self.load: np.ndarray | None = None  # gravity, likewise

    def axis(self) -> tuple[np.ndarray, float]:
        """The unit vector from the first node to the second, and their distance."""
        span = self.coordinates[1] - self.coordinates[0]
        if not (length := float(span @ span) ** 0.5):
            raise InputError(f"element {self.tag} has no length.")
        return span / length, length

    def row(self, node: int, vector: Any, rotation: bool = False) -> np.ndarray:
        """A node's movement along, or its rotation about, a vector in the model's axes."""
        row, dimensions = np.zeros(sum(self.dofs)), self.coordinates.shape[1]
        start = sum(self.dofs[:node])
        if not rotation:
            row[start : start + dimensions] = vector[:dimensions]
        elif self.dofs[node] < 3 * dimensions - 3:
            raise InputError(f"element {self.tag} needs rotations, which one of its nodes lacks.")
        elif dimensions == 2:
            row[start + 2] = vector[2]
        else:
            row[start + 3 : start + 6] = vector
        return row

    def relative(self, vector: Any, rotation: bool = False) -> np.ndarray:
        """The second node's `row`, less the first's."""
        if rotation:
            return self.row(1, vector, True) - self.row(0, vector, True)
        row, dimensions = self.row(1, vector), self.coordinates.shape[1]
        row[:dimensions] -= vector[:dimensions]
        return row

    def penalty(self) -> float:
        """A stiffness that stands for a rigid tie: the whole weight stretches it by 1e-8 of the
        height, some ten thousand times less than it shortens a column."""
        (force, length), model = self._model.units, self._model
        return 1e8 * model.weight / force / (model.floor_heights[-1] / length)

    def lump(self, mass: float) -> None:
        """Share a mass between the two ends."""
        if mass:
            self.mass = (self.row(0, np.ones(3)) + self.row(1, np.ones(3))) * mass / 2

    def resist(self, rows: Any, stiffness: Any, **options: Any) -> Resistance:
        self.resistances.append(
            Resistance(np.array(rows, ndmin=2), np.array(stiffness, ndmin=2), **options)
        )
        return self.resistances[-1]

    def nonlinear(
        self, rows: Any, stiffness: Any, law: Callable[..., None], *arguments: Any, **options: Any
    ) -> Resistance:
        """A resistance whose port is filled by `law(port, *arguments)`."""
        resistance = self.resist(rows, stiffness, **options)
        resistance.port = Port(len(resistance.rows))
        self.run(law, resistance.port, *arguments)
        return resistance

    def spring(self, row: np.ndarray, material: Material, **options: Any) -> Resistance:
        """A material whose strain is `row` times the displacements."""
        if material.viscosity:
            options["viscosity"] = np.array([[material.viscosity]])
        if material.linear and not options.get("fitted"):
            return self.resist(row, material.initial_tangent, **options)
        arguments = material, Memory(material.start())
        return self.nonlinear(row, material.initial_tangent, uniaxial, *arguments, **options)

    def run(self, function: Callable[..., None], *arguments: Any) -> None:
        """Have the solver call `function` on every trial, after those named before it.

        Arguments are blocks, `Memory`, `Values`, or hashable constants such as a material.
        """
        self.calls.append((function, *arguments))


def local_axes(x: Any, in_plane: Any, tag: int) -> np.ndarray:
    """Unit vectors [axis, component], from the local x axis and a vector in the x-y plane."""
    z = cross(x, in_plane)
    axes = np.array([x, cross(z, x), z], float)
    if not (sizes := np.sqrt((axes**2).sum(axis=1, keepdims=True))).all():
        raise InputError(f"element {tag} has an orientation vector along its own axis.")
    return axes / sizes


def cross(a: Any, b: Any) -> tuple[Any, Any, Any]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def uniaxial(port: SimpleNamespace, material: Material, state: State) -> None:
    result = material.trial(state, port.deformation[0], port.step[0], port.rate[0])
    port.force, port.tangent = (result[0],), ((result[1],),)
    if len(result) > 2:
        port.viscosity = ((result[2],),)


@dataclass(frozen=True)
class Element:
    """A part of a model that joins `nodes`, given by their tags."""

    names: ClassVar[tuple[str, ...]] = ()  # OpenSees' names for it, if scripts may use it
    fitted: ClassVar[bool] = False  # whether it is put in place after gravity

    nodes: tuple[int, ...]

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        """Read what follows an `element` command's tag, or raise `Unsupported`."""
        raise NotImplementedError

    def opensees(self, tag: int, domain: Any) -> None:
        """Add it to OpenSees. A script's elements need none, since their commands are kept."""
        raise NotImplementedError

    def assemble(self, site: Site) -> Sequence[Channel]:
        """Describe it to the native solvers. Gives a channel for each of its `components`."""
        raise NotImplementedError

    @property
    def components(self) -> tuple[Component, ...]:
        return (Component("axial"),)

    @property
    def recorded(self) -> str | None:
        """The response that its first component counts in: uplift, pt_force or ductility."""
        return None

    @property
    def materials(self) -> tuple[Material, ...]:
        return ()

    def mass(self, model: Model) -> float:
        return 0.0

    def length(self, model: Model) -> float:
        start, end = (model.nodes[node].coordinates for node in self.nodes[:2])
        return float(np.linalg.norm(np.subtract(end, start)))

    def loaded(self, uniform: Sequence[float]) -> Self:
        """A copy that also carries a uniform load along its local x, y and z."""
        raise Unsupported(f"eleLoad on {self.names[0]}")


@dataclass(frozen=True)
class Foreign(Element):
    """An element that only OpenSees has. It is kept for drawing."""

    @property
    def components(self) -> tuple[Component, ...]:
        return ()


def numbered(elements: Sequence[Element]) -> Mapping[int, Element]:
    """With tags from 1 up."""
    return dict(enumerate(elements, start=1))
