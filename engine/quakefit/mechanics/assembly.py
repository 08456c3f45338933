"""A model's equations: its free degrees of freedom, matrices and loads, and what is recorded."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh, splu

from quakefit.base.errors import InputError
from quakefit.base.seeds import generator
from quakefit.mechanics.analysis import Modes, modes_of
from quakefit.mechanics.constraints import resolved
from quakefit.mechanics.elements.element import Channel, Port, Resistance, Site
from quakefit.mechanics.model import Model
from quakefit.mechanics.recorders import Recorders

# The root mean square of the unbalanced forces at which a step has converged, as a share of a
# storey's weight. What is left is carried into the next step, so it does not build up.
_TOLERANCE = 1e-4

_SMALL = 150  # equations
_MANY_MASSES, _FIRST_MODES = 1000, 36
_SHIFT = 1e-6  # of ω². It lets a mechanism show as a long period, and not as a singular matrix.


class Term(NamedTuple):
    """Part of a recorded quantity: a factor on a `field` of one of the deformations' rows.

    The fields are deformation, rate, force and acceleration, which is absolute. With a `port`,
    `row` counts within it. "one" is a constant.
    """

    field: str
    row: int
    factor: float
    port: Port | None = None


class Assembly:
    """Everything is in the model's units, and on its free degrees of freedom, the equations.

    Attributes
    ----------
    resistances
        Every element's, followed by probes of the floors' movement, which resist nothing.
    rows
        [row, equation]: how the displacements deform all of them.
    mass, masses, shaken
        M, its diagonal, and [direction, equation] the movement of the whole along each direction.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        counts = [len(node.fixed) for node in model.nodes.values()]
        self._first = dict(zip(model.nodes, accumulate(counts, initial=0), strict=False))
        self._number_equations()

        storeys, (force, length) = len(model.storey_heights), model.units
        unbalance = _TOLERANCE * len(self.equations) ** 0.5 * model.weight / force / storeys
        self.tolerance = unbalance, unbalance * model.floor_heights[-1] / length / storeys / 4
        self.sites = {tag: Site(model, tag, self.tolerance) for tag in model.elements}
        self.channels = {tag: model.elements[tag].assemble(s) for tag, s in self.sites.items()}
        placed = [
            (resistance, self._dofs(model.elements[tag].nodes))
            for tag, site in self.sites.items()
            for resistance in site.resistances
        ]
        self.rayleigh = [s.rayleigh for s in self.sites.values() for _ in s.resistances]
        probes = [self._probes(axis) for axis in model.directions]
        placed += [probe for sways, floors in probes for probe in (*sways, *floors)]

        self.resistances = [resistance for resistance, _ in placed]
        starts = list(accumulate((len(part.rows) for part in self.resistances), initial=0))
        self.start = dict(zip(self.resistances, starts, strict=False))
        self.sway_rows, self.floor_rows = (
            np.array([[self.start[probe] for probe, _ in pair[kind]] for pair in probes])
            for kind in (0, 1)
        )
        nodal = [(part.rows, dofs) for part, dofs in placed]
        if self._is_small:
            self.dense_rows = _dense(nodal, sum(counts))[:, self._free]
        else:
            self.rows = _stacked(nodal, sum(counts)) @ self.transformation
            self.rows.eliminate_zeros()
        self.volumes = np.repeat([part.volume for part in self.resistances], np.diff(starts))
        self._add_masses_and_loads()

    def _number_equations(self) -> None:
        model, dependent = self.model, resolved(self.model)
        every = [(tag, dof) for tag, node in model.nodes.items() for dof in range(len(node.fixed))]
        self.equations = {dof: i for i, dof in enumerate(d for d in every if d not in dependent)}
        self._combinations = [dependent.get(dof, {dof: 1.0}) for dof in every]
        self._free = np.array([dof not in dependent for dof in every])
        # A campaign sets up thousands of these, and sparse matrices are slow to make.
        self._is_small = len(self.equations) <= _SMALL and not model.constraints
        kinds = np.array([dof for _, dof in self.equations], int)
        self.rotational = kinds >= model.dimensions
        self.shaken = np.array([kinds == axis for axis in model.directions], float)
        self._nodal_shaken = np.array([[d == axis for _, d in every] for axis in model.directions])

    @cached_property
    def transformation(self) -> Any:
        """[nodal degree of freedom, equation]."""
        entries = [
            (factor, place, self.equations[free])
            for place, combination in enumerate(self._combinations)
            for free, factor in combination.items()
        ]
        factors, *places = zip(*entries, strict=True) if entries else ((), (), ())
        return sparse.csr_array((factors, places), (len(self._free), len(self.equations)))

    @cached_property
    def rows(self) -> Any:
        return sparse.csr_array(self.dense_rows)

    @cached_property
    def dense_rows(self) -> np.ndarray:
        return self.rows.toarray()

    @property
    def _rows(self) -> Any:
        return self.dense_rows if self._is_small else self.rows

    def _on_equations(self, nodal: np.ndarray) -> np.ndarray:
        return nodal[..., self._free] if self._is_small else nodal @ self.transformation

    def _dofs(self, nodes: Iterable[int]) -> list[int]:
        first, model = self._first, self.model
        return [first[n] + dof for n in nodes for dof in range(len(model.nodes[n].fixed))]

    def _probes(self, axis: int) -> tuple[list[Any], list[Any]]:
        def probe(row: list[float], dofs: list[int]) -> tuple[Resistance, list[int]]:
            return Resistance(np.array([row]), np.zeros((1, 1)), fitted=True), dofs

        dofs = [self._first[node] + axis for node in self.model.floors]
        sways = [probe([-1.0, 1.0], list(pair)) for pair in pairwise(dofs)]
        return sways, [probe([1.0], [dof]) for dof in dofs[1:]]

    def _add_masses_and_loads(self) -> None:
        model = self.model
        mass = np.array([value for node in model.nodes.values() for value in node.mass], float)
        damping, load = mass * model.damping.mass, np.zeros(len(mass))
        for node, factor in model.node_damping.items():
            damping[self._dofs([node])] = mass[self._dofs([node])] * factor
        for node, forces in model.loads.items():
            load[self._first[node] : self._first[node] + len(forces)] += forces
        for tag, site in self.sites.items():
            if site.mass is not None:
                mass[dofs := self._dofs(model.elements[tag].nodes)] += site.mass
                damping[dofs] += site.mass * site.rayleigh.mass
            if site.load is not None:
                load[self._dofs(model.elements[tag].nodes)] += site.load
        self._nodal_mass, self._nodal_damping, self.load = mass, damping, self._on_equations(load)
        self.inertia = self._on_equations(self._nodal_shaken * mass)  # M·ι [direction, equation]
        self.masses = mass[self._free] if self._is_small else self.mass.diagonal()

    @cached_property
    def mass(self) -> Any:
        return self._from_nodes(self._nodal_mass)

    @property
    def node_masses(self) -> dict[int, list[float]]:
        """With the elements' own."""
        return {tag: self._nodal_mass[self._dofs([tag])].tolist() for tag in self.model.nodes}

    def _from_nodes(self, diagonal: np.ndarray) -> Any:
        matrix = (self.transformation.T * diagonal).tocsr() @ self.transformation
        matrix.eliminate_zeros()
        return matrix

    def matrix(self, blocks: Iterable[tuple[Resistance, np.ndarray]]) -> Any:
        """The sparse sum of volume · rowsᵀ · block · rows."""
        given = dict(blocks)
        parts = [
            (given[part] * part.volume if part in given else part.stiffness * 0, range(i, i + n))
            for part, i in self.start.items()
            for n in [len(part.rows)]
        ]
        matrix = self.rows.T.tocsr() @ (_stacked(parts, self.rows.shape[0]) @ self.rows)
        matrix.eliminate_zeros()
        return matrix

    def dense_matrix(self, blocks: Iterable[tuple[Resistance, np.ndarray]]) -> np.ndarray:
        if not self._is_small:
            return self.matrix(blocks).toarray()
        rows, middle = self.dense_rows, np.zeros((len(self.volumes),) * 2)
        for part, block in blocks:
            span = slice(self.start[part], self.start[part] + len(block))
            middle[span, span] = block
        return (rows.T * self.volumes) @ (middle @ rows)

    def damping_blocks(self) -> dict[Resistance, np.ndarray]:
        """The viscosity of each resistance that never changes, Rayleigh's share included."""
        blocks = {}
        for part, rayleigh in zip(self.resistances, self.rayleigh, strict=False):
            factor = rayleigh.initial
            if not part.port:
                factor += rayleigh.current + rayleigh.committed
            block = part.stiffness * (factor if part.damped else 0.0)
            if not part.port and part.viscosity is not None:
                block = block + part.viscosity
            if block.any():
                blocks[part] = block
        return blocks

    @cached_property
    def damping(self) -> Any:
        """The constant part of C, but for modal damping."""
        return self._from_nodes(self._nodal_damping) + self.matrix(self.damping_blocks().items())

    @cached_property
    def linearised(self) -> tuple[np.ndarray, np.ndarray]:
        """`vibration` with each resistance's engaged share of its initial stiffness: the base down,
        one bearing of each pair in contact, no friction and no P-Δ."""
        engaged = ((part, part.stiffness * part.engaged) for part in self.resistances)
        return self.vibration((self.dense_matrix if self._is_small else self.matrix)(engaged))

    def vibration(self, stiffness: Any) -> tuple[np.ndarray, np.ndarray]:
        """ω², from the lowest up, and shapes of unit modal mass [equation, mode].

        With many masses they are the first few dozen, and otherwise all.

        It is solved for the flexibility on the masses, where massless and all but rigid degrees
        of freedom cost the long periods no accuracy.
        """
        massive = np.flatnonzero(self.masses > 0)
        if len(massive) > _MANY_MASSES:
            return self._first_modes(stiffness)
        whole = np.diag(self.masses) if self._is_small else self.mass
        mass: Any = whole[np.ix_(massive, massive)]
        mass = mass if self._is_small else mass.toarray()
        if np.count_nonzero(mass) == len(mass):
            root = np.sqrt(mass)
        else:
            sizes, axes = np.linalg.eigh(mass)
            kept = sizes > 1e-14 * sizes[-1]
            root = axes[:, kept] * np.sqrt(sizes[kept])
        forces = np.zeros((len(self.equations), root.shape[1]))
        forces[massive] = root
        shifted = stiffness + _SHIFT * whole
        unheld = (shifted.diagonal() == 0).astype(float)
        try:
            if self._is_small:
                moved = np.linalg.solve(shifted + np.diag(unheld), forces)
            else:
                moved = splu(sparse.csc_array(shifted + sparse.diags_array(unheld))).solve(forces)
        except (RuntimeError, np.linalg.LinAlgError):
            raise InputError(
                "the model is a mechanism. Look for a node that nothing holds."
            ) from None
        inverses, mixes = np.linalg.eigh(root.T @ moved[massive])
        order = np.argsort(-abs(inverses))
        order = order[abs(inverses[order]) > 1e-13 * abs(inverses).max()]
        inverses, mixes = inverses[order], mixes[:, order]
        shapes = moved @ mixes / inverses
        # Rounding in the short periods' shapes would otherwise give them a share of the mass.
        error = mixes - root.T @ shapes[massive]
        shapes[massive] += root / (root**2).sum(axis=0) @ error
        return 1 / inverses - _SHIFT, shapes

    def _first_modes(self, stiffness: Any) -> tuple[np.ndarray, np.ndarray]:
        count = max(_FIRST_MODES, len(self.model.modal_damping))
        start = generator(0, "modes").normal(size=len(self.masses))
        squares, shapes = eigsh(stiffness.tocsc(), count, self.mass.tocsc(), -_SHIFT, v0=start)
        order = np.argsort(squares)
        return squares[order], shapes[:, order]

    def modes(self, squares: np.ndarray, shapes: np.ndarray) -> Modes:
        floors = np.array([self._rows[rows] @ shapes for rows in self.floor_rows])
        masses = (self.inertia * self.shaken).sum(axis=1)
        return modes_of(squares, floors.transpose(2, 0, 1), (self.inertia @ shapes).T, masses)

    def signals(self, recorders: Recorders) -> list[list[Term]]:
        """The terms of each recorded quantity, in SI."""
        model, (force, length) = self.model, self.model.units
        heights = np.array(model.storey_heights) / length
        signals = [[Term("deformation", r, 1 / heights.sum()) for r in on] for on in self.sway_rows]
        for sways in self.sway_rows:
            signals += (
                [Term("deformation", *pair)] for pair in zip(sways, 1 / heights, strict=True)
            )
        signals += ([Term("acceleration", row, length)] for row in self.floor_rows.ravel())
        for shaken in self.shaken:
            reach = self._rows @ shaken
            reach[abs(reach) < 1e-9 * abs(self._rows) @ shaken] = 0.0
            reach *= self.volumes * force
            starts = list(self.start.values())
            signals.append(
                [
                    term
                    for row in np.flatnonzero(reach).tolist()
                    for part in [self.resistances[bisect(starts, row) - 1]]
                    for term in self._force(Channel(part, row - self.start[part]), reach[row])
                ]
            )
        signals += (self._deformation(self.channels[tag][0], length) for tag in recorders.bases)
        signals += (self._force(self.channels[tag][0], force) for tag in recorders.tendons)
        chosen = [
            (self.channels[tag][model.elements[tag].components.index(part)], part.rotational)
            for tag, part in recorders.channels
        ]
        signals += (self._force(c, force * length if turns else force) for c, turns in chosen)
        signals += (self._deformation(c, 1.0 if turns else length) for c, turns in chosen)
        for channel in (self.channels[tag][0] for tag in recorders.yielding):
            size = channel.length * (channel.yield_strain or 1.0)
            signals.append(self._deformation(channel, 1 / size))
        return signals

    def _deformation(self, channel: Channel, factor: float) -> list[Term]:
        row = channel.row if channel.port else self.start[channel.resistance] + channel.row
        return [Term("deformation", row, factor * channel.length, channel.port)]

    def _force(self, channel: Channel, factor: float) -> list[Term]:
        part, start, size = (
            channel.resistance,
            self.start[channel.resistance],
            factor * channel.area,
        )
        terms = [Term("one", 0, factor * channel.offset)] if channel.offset else []
        if port := channel.port or part.port:
            fields = ("force",) if part.viscosity is None else ("force", "damping")
            return terms + [Term(field, channel.row, size, port) for field in fields]
        for field, matrix in (("deformation", part.stiffness), ("rate", part.viscosity)):
            factors = () if matrix is None else matrix[channel.row]
            terms += (Term(field, start + i, size * k) for i, k in enumerate(factors) if k)
        return terms


def _dense(blocks: Sequence[tuple[np.ndarray, Sequence[int]]], width: int) -> np.ndarray:
    values, columns, ends = _entries(blocks)
    places = np.repeat(np.arange(len(ends) - 1) * width, np.diff(ends)) + columns
    return np.bincount(places, values, (len(ends) - 1) * width).reshape(-1, width)


def _stacked(blocks: Sequence[tuple[np.ndarray, Sequence[int]]], width: int) -> Any:
    """A sparse matrix of dense blocks, one under another, each in its own columns."""
    values, columns, ends = _entries(blocks)
    return sparse.csr_array((values, columns, ends), (len(ends) - 1, width))


def _entries(blocks: Sequence[tuple[np.ndarray, Sequence[int]]]) -> tuple[Any, Any, Any]:
    values = np.concatenate([block.ravel() for block, _ in blocks])
    columns = [column for block, places in blocks for column in list(places) * len(block)]
    ends = np.cumsum([0, *(len(places) for block, places in blocks for _ in range(len(block)))])
    return values, columns, ends
