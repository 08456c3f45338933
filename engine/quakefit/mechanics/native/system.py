"""A model's equations for the implicit method, as tables over one array [row, lane]."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.mechanics.assembly import Assembly, Term
from quakefit.mechanics.native.routines import Calls, Damping, Workspace
from quakefit.mechanics.native.sparse import (
    Factors,
    Products,
    Tangents,
    elimination_order,
    factors,
    places,
    products,
)
from quakefit.mechanics.recorders import Recorders

# The places of the rows that steer each lane. The first are the fields of `CLOCK`.
(
    RATE_FACTOR,
    GRAVITY,
    RESTARTING,
    STRUGGLING,
    ERROR,
    COMMIT,
    ONE,
    MASS_FACTOR,
    GROUND,
    SECOND_GROUND,
    GROUND_CHANGE,
    SECOND_GROUND_CHANGE,
    MOVE,  # the share of the direction to go
    SEARCHING,  # 1 where the last direction is kept
    SLOPE,  # the unbalance along the direction
    FIRST_SLOPE,  # the same, before moving
    UNBALANCE,  # its squared norm, in tolerances
    RECORDING,
    PER_STEP_SQUARED,
    _END,
) = range(0, 20 * LANES, LANES)
# The places of an equation's rows, from its first.
DISPLACEMENT, VELOCITY, DAMPING_FORCE, DIRECTION, LAST_DISPLACEMENT, LAST_VELOCITY, STRIDE = range(
    0, 7 * LANES, LANES
)
_ROUNDING = 2e-15
_NEGLIGIBLE_WORK = 1e-8  # of the weight times the height
_MASSLESS = 1e-6  # of the whole mass


class Tables(NamedTuple):
    deformations: Products
    calls: Calls
    forces: Products  # its targets are the equations' first rows
    factors: Factors
    weights: np.ndarray  # [equation]: one over its tolerance
    negligible_work: float
    unknown: int  # the place of the first equation's unbalance, and then its correction
    masses: np.ndarray  # [equation with mass, (its first row, its acceleration, its unknown)]
    inertia: Products  # from the changes of the accelerations, by those equations


class Recording(NamedTuple):
    signals: Products
    readings: int  # rows
    peaks: int
    sums: int
    drifts: int
    one_sided: tuple[int, int]  # the quantities that are never below zero
    # [floor with no mass, (its quantity's place, its ground's, the first of its three memories)]
    massless: np.ndarray
    length: float


class System:
    """`modal` is φᵀ·M [mode, equation] and 2ζω [mode], for modal damping.

    That damping is dense. Each mode is made one more unknown, which keeps the matrix sparse.
    """

    def __init__(self, assembly: Assembly, modal: tuple[np.ndarray, np.ndarray] | None) -> None:
        self.assembly, self.workspace = assembly, Workspace()
        space, self._ports = self.workspace, [p for p in assembly.resistances if p.port]
        space.reserve(_END // LANES - space.rows)
        self._add_calls()
        model = assembly.model
        elastic = ((part, part.stiffness) for part in assembly.resistances if not part.port)
        self._stiffness = assembly.matrix(elastic)
        matrices = self._bordered([self._stiffness, assembly.damping, assembly.mass], modal)
        self._tangents = tangents = self._tangent_terms()
        self.size = size = matrices[0].shape[0]

        entries = np.ones(len(tangents.row)), (tangents.row, tangents.column)
        self.order = elimination_order(
            sum(map(abs, matrices), sparse.coo_array(entries, (size,) * 2))
        )
        self.rank = np.argsort(self.order)
        first = space.reserve(size * STRIDE // LANES)
        self.first_rows = first + self.rank * (STRIDE // LANES)  # by equation of the assembly
        unknown = space.reserve(size)
        self._massive = np.flatnonzero(assembly.mass.diagonal())
        # Each acceleration is followed by its change, and then by its last value.
        self._accelerations = space.reserve(3 * len(self._massive)) + 3 * np.arange(
            len(self._massive)
        )
        ranked = tangents._replace(row=self.rank[tangents.row], column=self.rank[tangents.column])
        factored = factors(space, [m[self.order][:, self.order] for m in matrices], ranked, unknown)
        self._width = space.rows

        self._datum = np.zeros(assembly.rows.shape[0])
        masses = (
            self.first_rows[self._massive],
            self._accelerations,
            unknown + self.rank[self._massive],
        )
        self.tables = Tables(
            self._deformations(fitted=False),
            space.calls(),
            self._forces(*matrices[:2]),
            factored,
            self._weights(),
            _NEGLIGIBLE_WORK * model.weight * model.floor_heights[-1] / np.prod(model.units),
            unknown * LANES,
            places(np.column_stack(masses)),
            self._inertia(),
        )
        # Until it is fitted, an element's stiffness is left out.
        fitted = [space.place(part.port, "tangent").ravel() for part in self._ports if part.fitted]
        sources, held = factored.tangents.T
        late = np.isin(
            factored.terms[:, 1], held[np.isin(sources, places(np.concatenate([[], *fitted])))]
        )
        self._term_factors = factored.term_factors.copy()
        factored.term_factors[late] = 0.0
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
        space, assembly, found = self.workspace, self.assembly, list[Any]()
        index: dict[int, int] = {}
        slack = []
        for part in self._ports:
            for (i, j), row in np.ndenumerate(space.place(part.port, "tangent")):
                if row in space.written:
                    if row not in index:
                        index[row] = len(index)
                        slack.append(part.slack)
                    found.append((index[row], assembly.start[part] + i, assembly.start[part] + j))
        tangent, left, right = np.array(found, int).reshape(-1, 3).T
        rows = assembly.rows
        counts = np.diff(rows.indptr)
        sizes = counts[left] * counts[right]
        pair = np.repeat(np.arange(len(sizes)), sizes)
        within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        a, b = np.divmod(within, counts[right][pair])
        a, b = a + rows.indptr[left][pair], b + rows.indptr[right][pair]
        weights = rows.data[a] * rows.data[b] * assembly.volumes[left][pair]
        keys, merged = np.unique(
            np.column_stack([tangent[pair], rows.indices[a], rows.indices[b]]),
            return_inverse=True,
            axis=0,
        )
        weights = np.bincount(merged.ravel(), weights, len(keys))
        return Tangents(np.array(list(index), int), np.array(slack, float), *keys.T, weights)

    def _on(self, matrix: Any, rows: Any) -> Any:
        """A matrix whose columns stand for those rows of the array."""
        matrix = sparse.coo_array(matrix)
        where = matrix.row, np.asarray(rows, int)[matrix.col]
        return sparse.csr_array((matrix.data, where), (matrix.shape[0], self._width))

    def _port_rows(self, field: str) -> tuple[np.ndarray, np.ndarray]:
        """Each port's rows of the assembly, and of the array."""
        own = [self.assembly.start[p] + i for p in self._ports for i in range(len(p.rows))]
        found = [row for part in self._ports for row in self.workspace.place(part.port, field)]
        return np.array(own, int), np.array(found, int)

    def _deformations(self, fitted: bool) -> Products:
        own, targets = self._port_rows("deformation")
        active = [float(fitted or not part.fitted) for part in self._ports for _ in part.rows]
        moved = self._on(self.assembly.rows[own] * np.array(active)[:, None], self.first_rows)
        return products(targets, moved - self._on(self._datum[own, None], [ONE // LANES]), moved)

    def _from_masses(self, accelerations: Any, ground: int) -> Any:
        assembly = self.assembly
        shaken = self._on(assembly.inertia.T, ground // LANES + np.arange(len(assembly.inertia)))
        return self._on(assembly.mass[:, self._massive], accelerations) + shaken

    def _forces(self, stiffness: Any, damping: Any) -> Products:
        assembly, space = self.assembly, self.workspace
        own, sources = self._port_rows("force")
        spread = assembly.rows[own].T * assembly.volumes[own]
        static, viscous = (
            self._on(
                spread * np.array([row + shift in space.written for row in sources], float), sources
            )
            for shift in (0, 1)
        )
        static += self._from_masses(self._accelerations, GROUND)
        static -= self._on(assembly.load[:, None], [GRAVITY // LANES])
        sums = []
        for partial, constant in ((static, stiffness), (viscous, damping)):
            partial.resize((self.size, self._width))
            sums.append((partial + self._on(constant, self.first_rows))[self.order])
        return products(self.first_rows[self.order], *sums)

    def _inertia(self) -> Products:
        changes = self._from_masses(self._accelerations + 1, GROUND_CHANGE)[self._massive]
        return products(self.first_rows[self._massive], changes, changes * 0)

    def _weights(self) -> np.ndarray:
        """An all but rigid element leaves rounding errors in its forces, which are allowed for."""
        assembly, model = self.assembly, self.assembly.model
        initial = assembly.matrix((part, part.stiffness) for part in assembly.resistances)
        reach = np.where(assembly.rotational, 0.1, 0.1 * (model.levels[-1] - model.levels[0]))
        tolerance = np.take(assembly.tolerance, assembly.rotational.astype(int))
        weights = np.zeros(self.size)
        weights[: len(reach)] = 1 / (tolerance + _ROUNDING * (abs(initial) @ reach))
        return weights[self.order]

    def by_equation(self, values: np.ndarray) -> np.ndarray:
        """Values on the assembly's equations, in the order of elimination."""
        return np.pad(values, (0, self.size - len(values)))[self.order]

    def fit(self) -> None:
        """After gravity: what is fitted then takes this as its state of rest."""
        assembly = self.assembly
        displacement = self.work[self.first_rows[: len(assembly.equations)], 0]
        fitted = [part.fitted for part in assembly.resistances for _ in part.rows]
        self._datum = assembly.rows @ displacement * fitted
        self.tables.factors.term_factors[:] = self._term_factors
        self.tables = self.tables._replace(deformations=self._deformations(fitted=True))

    def stiffness(self) -> Any:
        """The present tangent, on the assembly's equations."""
        rows, _, tangent, row, column, weights = self._tangents
        entries = self.work[rows, 0][tangent] * weights, (row, column)
        return self._stiffness + sparse.csr_array(entries, self._stiffness.shape)

    def recording(self, recorders: Recorders) -> tuple[Recording, int]:
        """Its rows follow the system's own. Also gives how many there then are."""
        assembly, count, first = self.assembly, recorders.count, self._width
        signals, massless = assembly.signals(recorders), []
        readings, peaks, sums, memories = first + count * np.arange(2, 6)
        storeys, masses = recorders.storeys, assembly.mass.diagonal()
        entries = []
        for place, terms in enumerate(signals):
            for term in terms:
                if term.field == "acceleration":
                    ground = (
                        GROUND // LANES + (place - recorders.floor_acceleration.start) // storeys
                    )
                    moved = self._moved(term.row)
                    if all(
                        masses[e] > _MASSLESS * (assembly.inertia[0] @ assembly.shaken[0])
                        for e, _ in moved
                    ):
                        rows = self._accelerations[
                            np.searchsorted(self._massive, [e for e, _ in moved])
                        ]
                        entries += [
                            (place, r, term.factor * f)
                            for r, (_, f) in zip(rows, moved, strict=True)
                        ]
                        entries.append((place, ground, term.factor))
                        continue
                    massless.append((first + 2 * place, ground, memories + 3 * len(massless)))
                    term = term._replace(field="deformation")
                entries += ((place, row, term.factor * factor) for row, factor in self._rows(term))
        owners, rows, values = np.array(entries, float).reshape(-1, 3).T
        table = sparse.csr_array((values, (owners.astype(int), rows.astype(int))), (count, first))
        recording = Recording(
            products(first + 2 * np.arange(count), table, table * 0),
            *map(int, (readings, peaks, sums)),
            recorders.drifts,
            (recorders.uplift.start, recorders.uplift.stop),
            places(massless).reshape(-1, 3),
            assembly.model.units.length,
        )
        return recording, int(memories) + 3 * len(massless)

    def _moved(self, row: int) -> list[tuple[int, float]]:
        matrix = self.assembly.rows
        span = slice(*matrix.indptr[row : row + 2])
        return list(zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True))

    def _rows(self, term: Term) -> list[tuple[int, float]]:
        if term.port:
            return [(self.workspace.place(term.port, term.field)[term.row], 1.0)]
        if term.field == "one":
            return [(ONE // LANES, 1.0)]
        shift = int(term.field == "rate")
        rows = [(self.first_rows[e] + shift, factor) for e, factor in self._moved(term.row)]
        return rows if shift else [*rows, (ONE // LANES, -self._datum[term.row])]
