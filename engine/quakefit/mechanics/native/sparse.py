"""Sparse products and the LDLᵀ factorisation, as tables that one kernel follows for any model.

Every index in a table is a place in the implicit method's array: a row, times its lanes. A matrix's
constant coefficients are shared by the lanes. Its factors are each lane's own.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.base.compiled.vectors import all_at_most, if_less, load, magnitude, store, zeros
from quakefit.mechanics.native.routines import Workspace


def places(rows: Any) -> np.ndarray:
    return (np.asarray(rows, np.int64) * LANES).astype(np.uint32)


def _ends(owners: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(owners, np.arange(count + 1)).astype(np.uint32)


class Products(NamedTuple):
    """Sums that come in pairs: one of the source rows, and one of the rows after those."""

    targets: np.ndarray
    ends: np.ndarray
    sources: np.ndarray
    factors: np.ndarray  # [term, 2]


def products(targets: Any, first: Any, second: Any) -> Products:
    """From two sparse matrices [sum, row]."""
    both = sparse.csr_array(first + 1j * second)
    both.sum_duplicates()
    both.eliminate_zeros()
    factors = np.ascontiguousarray(np.column_stack([both.data.real, both.data.imag]))
    return Products(places(targets), both.indptr.astype(np.uint32), places(both.indices), factors)


@kernel(inline=True, allocates=False)
def pair(table: Products, index: int, work: np.ndarray) -> Any:
    first, second = zeros(LANES), zeros(LANES)
    for term in range(table.ends[index], table.ends[index + 1]):
        source = table.sources[term]
        first = first + load(work, source, LANES) * table.factors[term, 0]
        second = second + load(work, source + LANES, LANES) * table.factors[term, 1]
    return first, second


@kernel(inline=True, allocates=False)
def multiply(table: Products, work: np.ndarray) -> None:
    for index in range(len(table.targets)):
        first, second = pair(table, index, work)
        store(work, table.targets[index], first)
        store(work, table.targets[index] + LANES, second)


def elimination_order(pattern: Any) -> np.ndarray:
    """The equations, in a minimum-degree order."""
    pattern = sparse.csc_array(pattern != 0, dtype=float)
    dominant = pattern + sparse.diags_array(pattern.sum(axis=0) + 1)
    options = {"SymmetricMode": True}
    found = splu(dominant.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
    return np.argsort(found.perm_c)


class Factors(NamedTuple):
    """Column by column: the pivot's inverse, then the entries of L·D below it."""

    first: int  # the place of the first entry
    ends: np.ndarray  # [column + 1]: of the entries
    unknowns: np.ndarray  # [entry]: the place of its row's unknown
    constants: np.ndarray  # [entry, (stiffness, damping, mass)]
    parents: np.ndarray  # [column]: the next that depends on it
    stale: np.ndarray  # [column + 1]
    # What the columns before it take from each column.
    update_ends: np.ndarray
    updates: np.ndarray  # [update, (its entry in this row, its pivot, its end)]
    update_targets: np.ndarray
    # What the elements' tangents add to each column.
    term_ends: np.ndarray
    terms: np.ndarray  # [term, (entry, held tangent)]
    term_factors: np.ndarray
    # The tangents that the factors were made with are held until they are out of date.
    tangents: np.ndarray  # [tangent, (its place, the held one's)]
    slack: np.ndarray
    user_ends: np.ndarray
    users: np.ndarray  # the columns that each tangent adds to


class Tangents(NamedTuple):
    """Each term adds `factors` times one of the tangents in `rows` to an entry of the matrix."""

    rows: np.ndarray
    slack: np.ndarray
    tangent: np.ndarray
    row: np.ndarray
    column: np.ndarray
    factors: np.ndarray


def _fill(pattern: Any) -> list[list[int]]:
    """The rows of each column of L, from the diagonal down."""
    lower = sparse.tril(pattern, -1, "csc")
    columns = [set(rows.tolist()) for rows in np.split(lower.indices, lower.indptr[1:-1])]
    for rows in columns:
        if rows:
            columns[min(rows)] |= rows - {min(rows)}
    return [[column, *sorted(rows)] for column, rows in enumerate(columns)]


def factors(workspace: Workspace, matrices: list[Any], tangents: Tangents, unknown: int) -> Factors:
    """For the constant stiffness, damping and mass, and unknowns that start at that row."""
    size, below = matrices[0].shape[0], tangents.row >= tangents.column
    tangent, row, column, weights = (values[below] for values in tangents[2:])
    varying = sparse.coo_array((np.ones(len(row)), (row, column)), (size, size))
    filled = _fill(sum(map(abs, matrices), varying))
    ends = np.cumsum([0, *map(len, filled)])
    rows, columns = np.concatenate(filled), np.repeat(np.arange(size), np.diff(ends))
    keys, first = columns * size + rows, workspace.reserve(len(rows))
    held = workspace.reserve(len(tangents.rows))

    def entry(row: np.ndarray, column: np.ndarray) -> np.ndarray:
        return np.searchsorted(keys, column.astype(np.int64) * size + row)

    constants = np.zeros((len(rows), 3))
    for values, matrix in zip(constants.T, matrices, strict=True):
        lower = sparse.tril(matrix, format="coo")
        np.add.at(values, entry(lower.row, lower.col), lower.data)

    used = np.flatnonzero(rows > columns)
    used = used[np.argsort(rows[used], kind="stable")]
    lengths = ends[columns[used] + 1] - used
    tails = np.repeat(used - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    updates = _ends(rows[used], size)
    by_column = np.argsort(column, kind="stable")
    users = np.unique(np.column_stack([tangent, column]), axis=0)
    indices = np.arange(len(tangents.rows))
    return Factors(
        first * LANES,
        ends.astype(np.uint32),
        places(unknown + rows),
        constants,
        np.array([found[1] if len(found) > 1 else size for found in filled], np.uint32),
        np.ones(size + 1, np.bool_),
        np.column_stack([updates, np.cumsum([0, *lengths])[updates]]).astype(np.uint32),
        places(first + np.column_stack([used, ends[columns[used]], used + lengths])),
        places(first + entry(rows[tails], np.repeat(rows[used], lengths))),
        _ends(column[by_column], size),
        places(np.column_stack([first + entry(row, column), held + tangent])[by_column]),
        weights[by_column],
        places(np.column_stack([tangents.rows, held + indices])),
        tangents.slack,
        _ends(users[:, 0], len(indices)),
        users[:, 1].astype(np.uint32),
    )


@kernel(inline=True, allocates=False)
def _place(table: Factors, entry: Any) -> int:
    return table.first + np.int64(entry) * LANES


@kernel(inline=True, allocates=False)
def refresh(table: Factors, work: np.ndarray, leniency: Any, share: Any) -> None:
    """Hold each tangent that has moved by more than `leniency` times its slack, and a `share` of
    itself. Each lane decides for itself, so its factors owe nothing to its neighbours."""
    for index in range(len(table.tangents)):
        new = load(work, table.tangents[index, 0], LANES)
        old = load(work, table.tangents[index, 1], LANES)
        change, allowed = magnitude(new - old), leniency * table.slack[index]
        allowed = allowed + share * magnitude(new)
        if not all_at_most(change, allowed):
            store(work, table.tangents[index, 1], if_less(change, allowed, old, new))
            for user in range(table.user_ends[index], table.user_ends[index + 1]):
                table.stale[table.users[user]] = True


@kernel(inline=True, allocates=False)
def factorise(table: Factors, work: np.ndarray, on_damping: Any, on_mass: Any) -> None:
    """Only the stale columns, and those that depend on them."""
    for column in range(len(table.parents)):
        if not table.stale[column]:
            continue
        table.stale[column], table.stale[table.parents[column]] = False, True
        for entry in range(table.ends[column], table.ends[column + 1]):
            value = on_damping * table.constants[entry, 1] + on_mass * table.constants[entry, 2]
            store(work, _place(table, entry), value + table.constants[entry, 0])
        for term in range(table.term_ends[column], table.term_ends[column + 1]):
            target, share = table.terms[term, 0], table.term_factors[term]
            value = load(work, table.terms[term, 1], LANES) * share
            store(work, target, load(work, target, LANES) + value)
        next_target = np.uint64(table.update_ends[column, 1])
        for update in range(table.update_ends[column, 0], table.update_ends[column + 1, 0]):
            source, end = np.uint64(table.updates[update, 0]), table.updates[update, 2]
            ratio = load(work, source, LANES) * load(work, table.updates[update, 1], LANES)
            while source < end:
                target = table.update_targets[next_target]
                store(work, target, load(work, target, LANES) - load(work, source, LANES) * ratio)
                source, next_target = source + np.uint64(LANES), next_target + np.uint64(1)
        pivot = _place(table, table.ends[column])
        store(work, pivot, 1.0 / load(work, pivot, LANES))


@kernel(inline=True, allocates=False)
def solve(table: Factors, work: np.ndarray) -> Any:
    """Replace the right-hand side with the solution. Gives their inner product."""
    size, product = len(table.parents), zeros(LANES)
    for column in range(size):
        pivot = np.uint64(table.ends[column])
        known = load(work, table.unknowns[pivot], LANES)
        scaled = known * load(work, _place(table, pivot), LANES)
        product = product + known * scaled
        for entry in range(pivot + np.uint64(1), np.uint64(table.ends[column + 1])):
            change = load(work, _place(table, entry), LANES) * scaled
            store(work, table.unknowns[entry], load(work, table.unknowns[entry], LANES) - change)
    for done in range(size):
        column = np.uint64(size - 1 - done)
        pivot = np.uint64(table.ends[column])
        left = load(work, table.unknowns[pivot], LANES)
        # From the bottom, so that the unknown found last is needed last.
        entry = np.uint64(table.ends[column + np.uint64(1)]) - np.uint64(1)
        while entry > pivot:
            factor = load(work, _place(table, entry), LANES)
            left = left - factor * load(work, table.unknowns[entry], LANES)
            entry -= np.uint64(1)
        store(work, table.unknowns[pivot], left * load(work, _place(table, pivot), LANES))
    return product
