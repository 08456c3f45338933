"""A model's equations for the implicit method, as tables over one array [row, lane]."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.mechanics.assembly import Assembly, Term
from quakefit.mechanics.elements.element import Resistance
from quakefit.mechanics.floors import massless_floors
from quakefit.mechanics.native.factors import Factors, Tangents, elimination, factors
from quakefit.mechanics.native.routines import Calls, Damping, Workspace
from quakefit.mechanics.native.steering import END, GRAVITY, GROUND, GROUND_CHANGE, ONE
from quakefit.mechanics.native.sums import Sums, places, ranges, sums
from quakefit.mechanics.recorders import Recorders

_ROUNDING = 2e-15
_NEGLIGIBLE_WORK = 1e-8  # of the weight times the height


class Vectors(NamedTuple):
    """The place of each one's first row. The first seven have a row for each equation, and the
    others one for each equation with mass."""

    unbalance: int  # which the solution turns into the correction
    damping_force: int
    direction: int
    displacement: int
    velocity: int
    last_displacement: int
    last_velocity: int
    acceleration: int
    last_acceleration: int
    acceleration_change: int
    inertia_change: int


class Tables(NamedTuple):
    vectors: Vectors
    deformations: Sums
    calls: Calls
    forces: Sums  # the unbalance without the damping force, and that force
    factors: Factors
    weights: np.ndarray  # [equation]: one over its tolerance
    negligible_work: float
    massive: np.ndarray  # how far each equation with mass is from the first
    inertia: Sums  # its change


class Recording(NamedTuple):
    signals: Sums
    readings: int  # rows
    peaks: int
    totals: int
    drifts: int
    one_sided: tuple[int, int]  # the quantities that are never below zero
    # [floor with no mass, (its reading's place, its ground's, the first of its three memories)]
    massless: np.ndarray
    length: float


class System:
    """`modal` is φᵀ·M [mode, equation] and 2ζω [mode], for modal damping.

    That damping is dense. Each mode is made one more unknown, which keeps the matrix sparse.
    """

    def __init__(self, assembly: Assembly, modal: tuple[np.ndarray, np.ndarray] | None) -> None:
        self.assembly, self.workspace, model = assembly, Workspace(), assembly.model
        space, self._ports = self.workspace, [p for p in assembly.resistances if p.port]
        space.reserve(END // LANES - space.rows)
        self._damped: set[Resistance] = set()
        self._add_calls()
        elastic = ((part, part.stiffness) for part in assembly.resistances if not part.port)
        self._stiffness = assembly.matrix(elastic)
        matrices = self._bordered([self._stiffness, assembly.damping, assembly.mass], modal)
        self._tangents = tangents = self._tangent_terms()
        self.size = size = matrices[0].shape[0]

        entries = np.ones(len(tangents.row)), (tangents.row, tangents.column)
        shape = elimination(sum(map(abs, matrices), sparse.coo_array(entries, (size, size))))
        self.order, self._rank = shape.order, np.argsort(shape.order)
        self._massive = np.flatnonzero(assembly.mass.diagonal())
        # An odd length keeps the vectors from competing for the same lines of the cache.
        lengths = [size | 1] * 7 + [len(self._massive)] * 4
        self._rows = Vectors(*map(space.reserve, lengths))
        factored = factors(space, shape, matrices, tangents, self._rows.unbalance)
        self._width = space.rows

        self._datum = np.zeros(assembly.rows.shape[0])
        inertia = self._from_masses(self._rows.acceleration_change, GROUND_CHANGE)[self._massive]
        self.tables = Tables(
            Vectors(*(row * LANES for row in self._rows)),
            self._deformations(fitted=False),
            space.calls(),
            self._forces(*matrices[:2]),
            factored,
            self._weights(),
            float(_NEGLIGIBLE_WORK * model.weight * model.floor_heights[-1] / np.prod(model.units)),
            places(self._rank[self._massive]),
            sums(self._rows.inertia_change + np.arange(len(self._massive)), inertia),
        )
        # Until it is fitted, an element's stiffness is left out.
        late = [r for p in self._ports if p.fitted for r in space.place(p.port, "tangent").ravel()]
        sources, held = factored.tangents.reshape(-1, 2).T
        self._term_factors = factored.term_factors.copy()
        factored.term_factors[
            np.isin(factored.terms[1::2], held[np.isin(sources, places(late))])
        ] = 0
        self.work = space.array()
        self.work[ONE // LANES] = 1.0

    def _add_calls(self) -> None:
        for site in self.assembly.sites.values():
            damped = {}
            for part in (part for part in site.resistances if part.port):
                shares = site.rayleigh[2:] if part.damped else (0.0, 0.0)
                if any(shares) or part.viscosity is not None:
                    last = max(i for i, call in enumerate(site.calls) if call[1] is part.port)
                    damped[last] = Damping(0, *shares)
                    self._damped.add(part)
            for index, call in enumerate(site.calls):
                self.workspace.add(call, damped.get(index))

    def _bordered(self, matrices: list[Any], modal: Any) -> list[Any]:
        if modal is None:
            return matrices
        (stiffness, damping, mass), (forces, rates) = matrices, modal
        border, corner = sparse.csr_array(forces), sparse.diags_array(-1 / rates)
        return [
            sparse.block_diag([stiffness, corner * 1e-12], "csr"),
            sparse.block_array([[damping, border.T], [border, corner]], format="csr"),
            sparse.block_diag([mass, corner * 0], "csr"),
        ]

    def _tangent_terms(self) -> Tangents:
        space, assembly, rows = self.workspace, self.assembly, self.assembly.rows
        index, slack, found = dict[int, int](), [], []
        for part in self._ports:
            for (i, j), row in np.ndenumerate(space.place(part.port, "tangent")):
                if row in space.written:
                    if row not in index:
                        index[row] = len(index)
                        slack.append(part.slack)
                    found.append((index[row], assembly.start[part] + i, assembly.start[part] + j))
        tangent, left, right = np.array(found, int).reshape(-1, 3).T
        counts, size = np.diff(rows.indptr), rows.shape[1]
        sizes = counts[left] * counts[right]
        pair = np.repeat(np.arange(len(sizes)), sizes)
        a, b = np.divmod(ranges(sizes * 0, sizes), counts[right][pair])
        a, b = a + rows.indptr[left][pair], b + rows.indptr[right][pair]
        keys = (tangent[pair] * size + rows.indices[a]) * size + rows.indices[b]
        keys, merged = np.unique(keys, return_inverse=True)
        weights = rows.data[a] * rows.data[b] * assembly.volumes[left][pair]
        where = keys // size**2, keys // size % size, keys % size
        weights = np.bincount(merged, weights, len(keys)).astype(float)
        return Tangents(np.array(list(index), int), np.array(slack, float), *where, weights)

    def _on(self, matrix: Any, rows: Any, height: int | None = None) -> Any:
        """A matrix whose columns stand for those rows of the array."""
        matrix = sparse.coo_array(matrix)
        where = matrix.row, np.asarray(rows, int)[matrix.col]
        return sparse.csr_array((matrix.data, where), (height or matrix.shape[0], self._width))

    def _port_rows(self, field: str, parts: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each port's rows of the assembly, and of the array."""
        rows = [self.assembly.start[part] + i for part in parts for i in range(len(part.rows))]
        found = [row for part in parts for row in self.workspace.place(part.port, field)]
        return np.array(rows, int), np.array(found, int)

    def _deformations(self, fitted: bool) -> Sums:
        parts = [part for part in self._ports if fitted or not part.fitted]
        rows, deformations = self._port_rows("deformation", parts)
        moved = self._on(self.assembly.rows[rows], self._rows.displacement + self._rank)
        moved -= self._on(self._datum[rows, None], [ONE // LANES])
        rows, rates = self._port_rows("rate", [part for part in parts if part in self._damped])
        moving = self._on(self.assembly.rows[rows], self._rows.velocity + self._rank)
        return sums(np.append(deformations, rates), sparse.vstack([moved, moving]))

    def _from_masses(self, accelerations: int, ground: int) -> Any:
        assembly, rows = self.assembly, accelerations + np.arange(len(self._massive))
        grounds = ground // LANES + np.arange(len(assembly.inertia))
        shaken = self._on(assembly.inertia.T, grounds, self.size)
        return self._on(assembly.mass[:, self._massive], rows, self.size) + shaken

    def _forces(self, stiffness: Any, damping: Any) -> Sums:
        assembly, first = self.assembly, self._rows

        def resisting(field: str, constant: Any, vector: int) -> Any:
            rows, sources = self._port_rows(field, self._ports)
            written = np.isin(sources, list(self.workspace.written))
            spread = assembly.rows[rows[written]].T * assembly.volumes[rows[written]]
            from_ports = self._on(spread, sources[written], self.size)
            return from_ports + self._on(constant, vector + self._rank)

        unbalance = self._on(assembly.load[:, None], [GRAVITY // LANES], self.size)
        unbalance -= resisting("force", stiffness, first.displacement)
        unbalance -= self._from_masses(first.acceleration, GROUND)
        viscous = resisting("damping", damping, first.velocity)
        damped = np.flatnonzero(np.diff(viscous.indptr))
        targets = np.append(first.unbalance + self._rank, first.damping_force + self._rank[damped])
        return sums(targets, sparse.vstack([unbalance, viscous[damped]]))

    def _weights(self) -> np.ndarray:
        """An all but rigid element leaves rounding errors in its forces, which are allowed for."""
        assembly, model = self.assembly, self.assembly.model
        initial = assembly.matrix((part, part.stiffness) for part in assembly.resistances)
        reach = np.where(assembly.rotational, 0.1, 0.1 * (model.levels[-1] - model.levels[0]))
        tolerance = np.take(assembly.tolerance, assembly.rotational.astype(int))
        return self.in_order(1 / (tolerance + _ROUNDING * (abs(initial) @ reach)))

    def in_order(self, values: np.ndarray) -> np.ndarray:
        """Values on the assembly's equations, in the order of elimination."""
        return np.pad(values, (0, self.size - len(values)))[self.order]

    @property
    def displacement(self) -> np.ndarray:
        """On the assembly's equations."""
        return self.work[self._rows.displacement + self._rank[: len(self.assembly.equations)], 0]

    def fit(self) -> None:
        """After gravity: what is fitted then takes this as its state of rest."""
        fitted = [part.fitted for part in self.assembly.resistances for _ in part.rows]
        self._datum = self.assembly.rows @ self.displacement * fitted
        if any(part.fitted for part in self._ports):
            self.tables.factors.term_factors[:] = self._term_factors
            self.tables = self.tables._replace(deformations=self._deformations(fitted=True))

    def stiffness(self) -> Any:
        """The present tangent, on the assembly's equations."""
        rows, _, tangent, row, column, weights = self._tangents
        entries = self.work[rows, 0][tangent] * weights, (row, column)
        return self._stiffness + sparse.csr_array(entries, self._stiffness.shape)

    def recording(self, recorders: Recorders) -> tuple[Recording, int]:
        """Its rows follow the system's own. Also gives how many there then are."""
        assembly, count, readings = self.assembly, recorders.count, self._width
        peaks, totals, memories = (readings + count * i for i in (1, 2, 3))
        ringing = massless_floors(assembly.model, assembly.node_masses).ravel()
        entries, massless = [], list[tuple[int, int, int]]()
        for place, terms in enumerate(assembly.signals(recorders)):
            for term in terms:
                if term.field == "acceleration":
                    floor = place - recorders.floor_acceleration.start
                    ground = GROUND // LANES + floor // recorders.storeys
                    if not ringing[floor]:
                        entries.append((place, ground, term.factor))
                    else:
                        massless.append((readings + place, ground, memories + 3 * len(massless)))
                        term = term._replace(field="deformation")
                entries += (
                    (place, row, term.factor * factor) for row, factor in self._sources(term)
                )
        owners, rows, values = np.array(entries, float).reshape(-1, 3).T
        table = sparse.csr_array(
            (values, (owners.astype(int), rows.astype(int))), (count, readings)
        )
        recording = Recording(
            sums(readings + np.arange(count), table),
            *(readings, peaks, totals, recorders.drifts),
            (recorders.uplift.start, recorders.uplift.stop),
            places(massless).reshape(-1, 3),
            float(assembly.model.units.length),
        )
        return recording, memories + 3 * len(massless)

    def _moved(self, row: int) -> list[tuple[int, float]]:
        matrix = self.assembly.rows
        span = slice(*matrix.indptr[row : row + 2])
        return list(zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True))

    def _sources(self, term: Term) -> list[tuple[Any, float]]:
        """The rows of the array that make up a term, each with its factor."""
        if term.port:
            return [(self.workspace.place(term.port, term.field)[term.row], 1.0)]
        if term.field == "one":
            return [(ONE // LANES, 1.0)]
        moved, first = self._moved(term.row), self._rows
        if term.field == "acceleration":
            return [(first.acceleration + self._massive.searchsorted(e), f) for e, f in moved]
        if term.field == "rate":
            return [(first.velocity + self._rank[e], factor) for e, factor in moved]
        rows = [(first.displacement + self._rank[e], factor) for e, factor in moved]
        return [*rows, (ONE // LANES, -self._datum[term.row])]
