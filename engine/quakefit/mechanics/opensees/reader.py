"""Reads OpenSees' state as it steps, and turns the readings into the rows of `Recorders`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from quakefit.mechanics.elements import FrictionBearing, Truss
from quakefit.mechanics.elements.beams.elastic import ModifiedElasticBeam
from quakefit.mechanics.elements.beams.geometry import Geometry
from quakefit.mechanics.elements.element import Site
from quakefit.mechanics.floors import massless_floors
from quakefit.mechanics.opensees.domain import Domain
from quakefit.mechanics.recorders import Recorders


class Reader:
    """Takes raw readings, which is all that a step can afford, and converts many at once.

    A reading holds the floors' displacements and accelerations, the elements' forces on the
    supports, what else is read of elements, and then the user's own `responses`.
    """

    def __init__(
        self, domain: Domain, recorders: Recorders, responses: Mapping[str, Callable[[], float]]
    ) -> None:
        self._domain, self._recorders, model = domain, recorders, domain.model
        self._values: list[float] = []
        self._taken: list[np.ndarray] = []
        self._inertia = [domain.inertia(axis) for axis in model.directions]
        self._supports = [domain.supports(axis) for axis in model.directions]
        floors, axes = model.floors, model.directions
        self._moving = _nodes_and_dofs([floors] * len(axes), axes)
        self._shaking = _nodes_and_dofs([floors[1:]] * len(axes), axes)
        bearing = [self._bearing_on(*pair) for pair in zip(self._supports, axes, strict=True)]
        self._per_direction = np.cumsum(list(map(len, bearing)))[:-1]
        self._reacting = [[pair[i] for pairs in bearing for pair in pairs] for i in (0, 1)]
        self._needs_reactions = bool(responses)
        self._others, self._scales = self._element_readings()
        self._others += responses.values()
        sizes = [len(nodes) for nodes, _ in (self._moving, self._shaking, self._reacting)]
        self._ends = np.cumsum([*sizes, len(self._scales), len(responses)])
        self._to_drifts = self._drift_matrix()
        self.read()
        self._rest = np.array(self._values[: sizes[0]]) @ self._to_drifts

    def read(self) -> None:
        ops, values = self._domain.ops, self._values
        values += map(ops.nodeDisp, *self._moving)
        values += map(ops.nodeAccel, *self._shaking)
        values += map(ops.eleForce, *self._reacting)
        if self._needs_reactions:
            ops.reactions()
        for reading in self._others:
            values.append(reading())

    def drifts(self) -> np.ndarray:
        """[reading, drift] since the last call, as far as every value is a finite number."""
        block = np.array(self._values).reshape(-1, self._ends[-1])
        self._values.clear()
        if not np.isfinite(block.sum()):
            block = block[: np.isfinite(block).all(axis=1).argmin()]
        self._taken.append(block)
        return block[:, : self._ends[0]] @ self._to_drifts - self._rest

    def discard(self, kept: int) -> None:
        """Keep only the first readings of the last call of `drifts`."""
        self._taken[-1] = self._taken[-1][:kept]

    def rows(self, ground: np.ndarray, interval: float) -> tuple[np.ndarray, np.ndarray]:
        """[reading, quantity] and [reading, response], of all that `drifts` has passed.

        `ground` is its acceleration [reading, direction] in the model's units, and `interval` the
        time between readings, which is 0 in a static analysis.
        """
        recorders, (force, length) = self._recorders, self._domain.model.units
        raw = np.concatenate(self._taken)
        moved, relative, reactions, parts, responses = np.split(raw, self._ends[:-1], axis=1)
        rows, directions = np.empty((len(raw), recorders.count)), recorders.directions
        rows[:, : recorders.drifts] = moved @ self._to_drifts - self._rest

        # Newmark's acceleration of a massless node rings, about the true one.
        if interval and len(raw) > 2 and (massless := self._massless()).any():
            floors = moved.reshape(len(raw), directions, -1)[:, :, 1:].reshape(len(raw), -1)
            curvature = np.diff(floors[:, massless], 2, axis=0) / interval**2
            relative[1:, massless] = np.vstack([curvature, curvature[-1]])
        absolute = relative + np.repeat(ground, recorders.storeys, axis=1)
        rows[:, recorders.floor_acceleration] = absolute * length

        by_direction = np.split(reactions, self._per_direction, axis=1)
        for place, axis in enumerate(self._domain.model.directions):
            # An element's end force includes the inertia of its own mass there.
            mass = sum(
                self._inertia[place][node][axis] - self._domain.ops.nodeMass(node, axis + 1)
                for node in self._supports[place]
            )
            shear = mass * ground[:, place] - by_direction[place].sum(axis=1)
            rows[:, recorders.base_shear.start + place] = shear * force
        rows[:, recorders.uplift.start :] = parts * self._scales
        rows[:, recorders.uplift] = rows[:, recorders.uplift].clip(0)
        return rows, responses

    @property
    def count(self) -> int:
        """Of the readings that `drifts` has passed."""
        return sum(map(len, self._taken))

    def _bearing_on(self, supports: list[int], axis: int) -> list[tuple[int, int]]:
        """Each element's tag, and the place among its forces of one that a support takes."""
        ops, held, found = self._domain.ops, set(supports), []
        for tag in ops.getEleTags():
            nodes = ops.eleNodes(tag)
            if held.isdisjoint(nodes) or (held.issuperset(nodes) and "Zero" in ops.eleType(tag)):
                continue
            starts = accumulate((len(ops.nodeDisp(node)) for node in nodes), initial=axis + 1)
            found += [(tag, at) for node, at in zip(nodes, starts, strict=False) if node in held]
        return found

    def _drift_matrix(self) -> np.ndarray:
        levels, each = np.array(self._domain.model.levels), np.eye(self._recorders.directions)
        storeys = np.diff(np.eye(len(levels))) / np.diff(levels)
        roof = storeys @ np.diff(levels)[:, None] / (levels[-1] - levels[0])
        return np.hstack([np.kron(each, roof), np.kron(each, storeys)])

    def _massless(self) -> np.ndarray:
        model = self._domain.model
        masses = {tag: list(node.mass) for tag, node in model.nodes.items()}
        for inertia, axis in zip(self._inertia, model.directions, strict=True):
            for tag in masses.keys() & inertia.keys():  # which has the elements' own mass too
                masses[tag][axis] = inertia[tag][axis]
        return massless_floors(model, masses).ravel()

    def _element_readings(self) -> tuple[list[Callable[[], float]], np.ndarray]:
        """In the order of `Recorders`, each with the factor that makes it SI or a ductility."""
        recorders, model = self._recorders, self._domain.model
        force, length = model.units
        chosen = [
            (tag, model.elements[tag].components.index(part), part.rotational)
            for tag, part in recorders.channels
        ]
        wanted = [
            *((tag, "Deformation", 0, length) for tag in recorders.bases),
            *((tag, "Force", 0, force) for tag in recorders.tendons),
            *((tag, "Force", i, force * length if turns else force) for tag, i, turns in chosen),
            *((tag, "Deformation", i, 1.0 if turns else length) for tag, i, turns in chosen),
            *((tag, "Deformation", 0, 1 / self._at_yield(tag)) for tag in recorders.yielding),
        ]
        readings = [self._component(tag, kind, index) for tag, kind, index, _ in wanted]
        return readings, np.array([scale for *_, scale in wanted])

    def _component(self, tag: int, kind: str, index: int) -> Callable[[], float]:
        ops, element = self._domain.ops, self._domain.model.elements[tag]
        if isinstance(element, FrictionBearing):
            return partial(_bearing, ops, tag, element, kind, index)
        if (
            isinstance(element, ModifiedElasticBeam) and kind == "Deformation"
        ):  # which it can't give
            geometry = Geometry(Site(self._domain.model, tag, (1.0, 1.0)), element.transformation)
            stiffness, fixed_end = element.basic(geometry)
            flexibility = np.linalg.inv(stiffness)[index]
            return lambda: flexibility @ (ops.basicForce(tag) - fixed_end)
        read = getattr(ops, f"basic{kind}")
        return lambda: read(tag)[index]

    def _at_yield(self, tag: int) -> float:
        model = self._domain.model
        element = model.elements[tag]
        strain = element.materials[0].yield_strain or 1.0
        return strain * element.length(model) if isinstance(element, Truss) else strain


def _bearing(ops: Any, tag: int, bearing: FrictionBearing, kind: str, index: int) -> float:
    """The floor's movement towards the column and the pressure, or the slip and the friction."""
    sign = (-bearing.direction, 1)[index]
    if kind == "Force":
        return float(sign * ops.eleForce(tag)[2 + index])
    gap = ops.eleResponse(tag, "displacement")[index]
    return float(sign * gap + (0.0 if index else bearing.gap))


def _nodes_and_dofs(
    nodes: Sequence[Sequence[int]], axes: Sequence[int]
) -> tuple[list[int], list[int]]:
    pairs = [(node, axis + 1) for along, axis in zip(nodes, axes, strict=True) for node in along]
    return [node for node, _ in pairs], [dof for _, dof in pairs]
