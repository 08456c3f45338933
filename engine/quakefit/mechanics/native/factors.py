"""The sparse LDLᵀ factorisation and its solution, as tables that one kernel follows for any model.

The elimination tree is cut into groups. A group is factorised again only if a tangent in it, or in
a group below it, has changed. Each lane has factors of its own.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.base.compiled.vectors import all_at_most, if_less, load, magnitude, store, zeros
from quakefit.mechanics.native.routines import Workspace
from quakefit.mechanics.native.sums import Losses, losses, places, ranges, take_off

_GROUPS, _LEAST_PRODUCTS = 256, 120  # the most groups, and the least work that is worth one


class Tangents(NamedTuple):
    """Each term adds `factors` times one of the tangents in `rows` to an entry of the matrix."""

    rows: np.ndarray
    slack: np.ndarray
    tangent: np.ndarray
    row: np.ndarray
    column: np.ndarray
    factors: np.ndarray


class Elimination(NamedTuple):
    """An order of the equations, and what L is like in it. The last three are by column."""

    order: np.ndarray
    rows: np.ndarray  # of each entry, column by column, from the diagonal down
    ends: np.ndarray
    group: np.ndarray
    level: np.ndarray  # within its group: columns of one level do not depend on each other


def elimination(pattern: Any) -> Elimination:
    """Minimum degree, rearranged by group and level, which leaves the fill as it is."""
    pattern = sparse.csc_array(pattern != 0, dtype=float)
    dominant = (pattern + sparse.diags_array(pattern.sum(axis=0) + 1)).tocsc()
    found = splu(dominant, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    first = np.argsort(found.perm_c)
    lower = sparse.tril(pattern[first][:, first], -1, "csc")
    below = [set(rows.tolist()) for rows in np.split(lower.indices, lower.indptr[1:-1])]
    size, parents = len(below), []
    work = np.zeros(size + 1)
    for rows in below:
        parents.append(parent := min(rows, default=size))
        if rows:
            below[parent] |= rows - {parent}
            work[sorted(rows)] += np.arange(len(rows), 0, -1)

    enough = max(work.sum() / _GROUPS, _LEAST_PRODUCTS)
    group, level = np.full(size + 1, size), np.zeros(size + 1, int)
    for column, parent in enumerate(parents):
        if work[column] >= enough:
            group[column] = column
        else:
            work[parent] += work[column]
            level[parent] = max(level[parent], level[column] + 1)
    for column in range(size)[::-1]:
        group[column] = min(group[column], group[parents[column]])
    again = np.lexsort((level[:-1], group[:-1]))
    rank = np.argsort(again).tolist()
    filled = [[new, *sorted(rank[row] for row in below[old])] for new, old in enumerate(again)]
    groups = np.unique(group[again], return_inverse=True)[1]
    ends = np.cumsum([0, *map(len, filled)])
    return Elimination(first[again], np.concatenate(filled), ends, groups, level[again])


class Factors(NamedTuple):
    """Tables of places, whose lines are named in `factors`."""

    first: int  # the place of the first entry
    constants: np.ndarray
    groups: np.ndarray
    stale: np.ndarray
    terms: np.ndarray
    term_factors: np.ndarray
    levels: np.ndarray
    updates: Losses
    pivots: np.ndarray
    scalings: np.ndarray
    # The tangents that the factors were made with are held until they are out of date.
    tangents: np.ndarray
    slack: np.ndarray
    user_ends: np.ndarray
    users: np.ndarray
    substitutions: Losses  # forward, and then backward
    unit: int  # the places of the first entry of L, unknown, and pivot's inverse
    unknown: int
    inverse: int


def _table(*columns: Any) -> np.ndarray:
    """Flat, so that a kernel's strides are constants."""
    return np.column_stack(columns).astype(np.uint32).ravel()


def factors(
    space: Workspace, shape: Elimination, matrices: list[Any], tangents: Tangents, unknown: int
) -> Factors:
    """For the constant stiffness, damping and mass, and unknowns that start at that row."""
    size, rank, rows, ends = len(shape.order), np.argsort(shape.order), shape.rows, shape.ends
    columns = np.repeat(np.arange(size), np.diff(ends))
    keys, off = columns * size + rows, np.flatnonzero(rows > columns)
    counts = len(rows), len(off), size, len(tangents.rows)
    # The entries of L·D, and of L.
    first, unit, inverse, held = map(space.reserve, counts)

    def entry(row: np.ndarray, column: np.ndarray) -> np.ndarray:
        return np.searchsorted(keys, column * size + row)

    constants = np.zeros((len(rows), 3))
    for values, matrix in zip(constants.T, map(sparse.coo_array, matrices), strict=True):
        lower = rank[matrix.row] >= rank[matrix.col]
        np.add.at(
            values, entry(rank[matrix.row][lower], rank[matrix.col][lower]), matrix.data[lower]
        )

    row, column = rank[tangents.row], rank[tangents.column]
    terms = np.flatnonzero(row >= column)
    terms = terms[np.argsort(shape.group[column[terms]], kind="stable")]
    tangent, row, column = tangents.tangent[terms], row[terms], column[terms]
    # A tangent may reach groups that are not above one another.
    users = np.unique(np.column_stack([tangent, shape.group[column]]), axis=0)
    indices = np.arange(len(tangents.rows) + 1)

    lengths, in_l = ends[columns[off] + 1] - off, unit + np.arange(len(rows)) - columns - 1
    tails, used = ranges(off, lengths), np.repeat(off, lengths)

    changes = (np.diff(shape.group) != 0) | (np.diff(shape.level) != 0)
    levels = np.flatnonzero([True, *changes, True])
    groups = np.searchsorted(shape.group, np.arange(shape.group[-1] + 2))
    tops = groups[1:] - 1
    # Columns that are as far from the leaves, or from the root, are independent.
    height, depth = np.zeros(size, int), np.zeros(size, int)
    parents = rows[np.minimum(ends[:-1] + 1, ends[1:] - 1)]
    for child, parent in enumerate(parents.tolist()):
        height[parent] = max(height[parent], height[child] + (parent != child))
    for child in range(size)[::-1]:
        depth[child] = depth[parents[child]] + 1
    above = np.where(parents[tops] > tops, shape.group[parents[tops]], len(tops))
    stage = np.searchsorted(levels, rows[used], "right") - 1
    updated = first + entry(rows[tails], rows[used])
    below, across, top = rows[off], columns[off], height.max() + 1
    sweeps = (
        (below, across),
        (in_l[off],) * 2,
        (across, below),
        (height[below], top + depth[across]),
    )
    target, factor, source, sweep = map(np.concatenate, sweeps)
    substitutions = losses(unknown + target, factor, unknown + source, sweep, top + depth.max() + 1)
    return Factors(
        first * LANES,
        constants.ravel(),
        # Where each group's entries, terms and levels start, and the group above it.
        _table(
            ends[groups],
            np.searchsorted(shape.group[column], np.arange(len(groups))),
            np.searchsorted(levels, groups),
            np.append(above, 0),
        ),
        np.ones(len(groups), np.bool_),
        _table(places(first + entry(row, column)), places(held + tangent)),
        tangents.factors[terms],
        # Where each level's pivots and scalings start.
        _table(levels, np.searchsorted(columns[off], levels)),
        losses(updated, in_l[tails], first + used, stage, len(levels) - 1),
        places(first + ends[:-1]),
        _table(places(first + off), places(inverse + columns[off])),
        _table(places(tangents.rows), places(held + indices[:-1])),
        tangents.slack,
        _table(np.searchsorted(users[:, 0], indices)),
        _table(users[:, 1]),
        substitutions._replace(stages=substitutions.stages[[0, top, -1]]),
        unit * LANES,
        unknown * LANES,
        inverse * LANES,
    )


@kernel(inline=True, allocates=False)
def _at(work: np.ndarray, table: np.ndarray, index: int) -> Any:
    return load(work, table[np.uint64(index)], LANES)


@kernel(inline=True, allocates=False)
def refresh(table: Factors, work: np.ndarray, leniency: Any, share: Any) -> None:
    """Hold each tangent that has moved by more than `leniency` times its slack, and a `share` of
    itself. Each lane decides for itself, so its factors owe nothing to its neighbours."""
    for index in range(len(table.slack)):
        new, old = _at(work, table.tangents, 2 * index), _at(work, table.tangents, 2 * index + 1)
        change, allowed = magnitude(new - old), leniency * table.slack[index]
        allowed = allowed + share * magnitude(new)
        if not all_at_most(change, allowed):
            store(work, table.tangents[2 * index + 1], if_less(change, allowed, old, new))
            for user in range(table.user_ends[index], table.user_ends[index + 1]):
                table.stale[table.users[user]] = True


@kernel(inline=True, allocates=False)
def _eliminate(table: Factors, work: np.ndarray, level: Any) -> None:
    bounds, scalings = table.levels, table.scalings
    take_off(table.updates, work, level, level + 1)
    for column in range(bounds[2 * level], bounds[2 * level + 2]):
        store(work, table.inverse + column * LANES, 1.0 / _at(work, table.pivots, column))
    for entry in range(bounds[2 * level + 1], bounds[2 * level + 3]):
        scaled = _at(work, scalings, 2 * entry) * _at(work, scalings, 2 * entry + 1)
        store(work, table.unit + entry * LANES, scaled)


@kernel(inline=True, allocates=False)
def factorise(table: Factors, work: np.ndarray, on_damping: Any, on_mass: Any) -> None:
    """Only the stale groups, and those above them."""
    bounds, constants, terms = table.groups, table.constants, table.terms
    for group in range(len(table.stale) - 1):
        if not table.stale[group]:
            continue
        table.stale[group], table.stale[bounds[4 * group + 3]] = False, True
        for entry in range(bounds[4 * group], bounds[4 * group + 4]):
            value = (
                on_damping * constants[np.uint64(3 * entry + 1)] + constants[np.uint64(3 * entry)]
            )
            value = value + on_mass * constants[np.uint64(3 * entry + 2)]
            store(work, table.first + entry * LANES, value)
        for term in range(bounds[4 * group + 1], bounds[4 * group + 5]):
            value = _at(work, terms, 2 * term + 1) * table.term_factors[np.uint64(term)]
            store(work, terms[np.uint64(2 * term)], _at(work, terms, 2 * term) + value)
        for level in range(bounds[4 * group + 2], bounds[4 * group + 6]):
            _eliminate(table, work, np.int64(level))


@kernel(inline=True, allocates=False)
def solve(table: Factors, work: np.ndarray) -> Any:
    """Replace the right-hand side with the solution. Gives their inner product."""
    product = zeros(LANES)
    take_off(table.substitutions, work, 0, 1)
    for column in range(len(table.pivots)):
        known = load(work, table.unknown + column * LANES, LANES)
        scaled = known * load(work, table.inverse + column * LANES, LANES)
        store(work, table.unknown + column * LANES, scaled)
        product = product + known * scaled
    take_off(table.substitutions, work, 1, 2)
    return product
