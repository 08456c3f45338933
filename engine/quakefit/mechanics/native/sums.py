"""Sparse sums, as tables that one kernel follows for any model.

A frame's sums are a few terms long, so a loop over one would be mostly overhead. They are taken
four at a time, each with others of about its length. A long one that has none is split in four.

Every index in a table is a place in the implicit method's array: a row, times its lanes.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.base.compiled.vectors import load, store, zeros
from quakefit.mechanics.native.steering import SPARE, ZERO

_SET = 4


def places(rows: Any) -> np.ndarray:
    return (np.asarray(rows, np.int64) * LANES).astype(np.uint32)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """One `arange` after another."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


class _Packing(NamedTuple):
    targets: np.ndarray  # four for each set; the first two are alike in one that is split
    ends: np.ndarray  # of each set's slots, after a 0
    slots: np.ndarray  # [term]
    stages: np.ndarray  # the first set of each


def _packed(targets: np.ndarray, counts: np.ndarray, stage: np.ndarray, stages: int) -> _Packing:
    """For sums of that many terms. None is taken before those of an earlier stage."""
    order = np.lexsort((-counts, stage))
    lengths, wanted = counts[order].tolist(), places(targets)[order].tolist()
    filled, ends, firsts, strides, starts = [], [0], [], [], []
    for i, last in pairwise(np.searchsorted(stage[order], np.arange(stages + 1)).tolist()):
        starts.append(len(ends) - 1)
        while i < last:
            peers = lengths[i : min(i + _SET, last)]
            if _SET * peers[0] - sum(peers) > 2 * _SET:
                filled += [wanted[i]] * _SET
                firsts.append(ends[-1])
                strides.append(1)
                ends.append(ends[-1] + peers[0] + -peers[0] % _SET)
                i += 1
            else:
                filled += wanted[i : i + len(peers)] + [SPARE] * (_SET - len(peers))
                firsts += range(ends[-1], ends[-1] + len(peers))
                strides += [_SET] * len(peers)
                ends.append(ends[-1] + _SET * peers[0])
                i += len(peers)
    first, stride = (
        np.repeat(np.array(v, int)[np.argsort(order)], counts) for v in (firsts, strides)
    )
    slots = first + stride * ranges(counts * 0, counts)
    found = (np.array(values, np.uint32) for values in (filled, ends, [*starts, len(ends) - 1]))
    return _Packing(next(found), next(found), slots, next(found))


class Sums(NamedTuple):
    """Of rows times constants."""

    targets: np.ndarray
    ends: np.ndarray
    sources: np.ndarray
    factors: np.ndarray


def sums(targets: Any, matrix: Any) -> Sums:
    """Each of the rows `targets` is to get a row of `matrix`, times the rows of the array."""
    matrix = sparse.csr_array(matrix)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    counts = np.diff(matrix.indptr)
    packing = _packed(targets, counts, counts * 0, 1)
    sources, factors = np.full(packing.ends[-1], ZERO, np.uint32), np.zeros(packing.ends[-1])
    sources[packing.slots], factors[packing.slots] = places(matrix.indices), matrix.data
    return Sums(packing.targets, packing.ends, sources, factors)


class Losses(NamedTuple):
    """Sums of the products of two rows, which their targets lose."""

    targets: np.ndarray
    ends: np.ndarray
    pairs: np.ndarray
    stages: np.ndarray


def losses(target: Any, left: Any, right: Any, stage: np.ndarray, stages: int) -> Losses:
    """All are by product. Those of one target are in one stage."""
    order = np.lexsort((target, stage))
    firsts = np.flatnonzero(np.diff(target[order], prepend=-1) | np.diff(stage[order], prepend=-1))
    counts = np.diff(firsts, append=len(order))
    packing = _packed(target[order][firsts], counts, stage[order][firsts], stages)
    pairs = np.full((packing.ends[-1], 2), ZERO, np.uint32)
    pairs[packing.slots] = places(np.column_stack([left, right])[order])
    return Losses(packing.targets, packing.ends, pairs.ravel(), packing.stages)


@kernel(inline=True, allocates=False)
def _four(table: np.ndarray, index: Any) -> Any:
    i = np.uint64(_SET * index)
    return table[i], table[i + np.uint64(1)], table[i + np.uint64(2)], table[i + np.uint64(3)]


@kernel(allocates=False)
def add_up(table: Sums, work: np.ndarray) -> None:
    turn = 0
    for index in range(len(table.ends) - 1):
        a, b, c, d = zeros(LANES), zeros(LANES), zeros(LANES), zeros(LANES)
        end = table.ends[index + 1]
        while _SET * turn != end:
            sources, factors = _four(table.sources, turn), _four(table.factors, turn)
            a = a + load(work, sources[0], LANES) * factors[0]
            b = b + load(work, sources[1], LANES) * factors[1]
            c = c + load(work, sources[2], LANES) * factors[2]
            d = d + load(work, sources[3], LANES) * factors[3]
            turn += 1
        targets = _four(table.targets, index)
        if targets[0] == targets[1]:
            store(work, targets[0], (a + b) + (c + d))
        else:
            store(work, targets[0], a)
            store(work, targets[1], b)
            store(work, targets[2], c)
            store(work, targets[3], d)


@kernel(inline=True, allocates=False)
def take_off(table: Losses, work: np.ndarray, first_stage: int, end_stage: int) -> None:
    first, last = table.stages[np.uint64(first_stage)], table.stages[np.uint64(end_stage)]
    turn = np.int64(table.ends[first]) // _SET
    for index in range(np.int64(first), np.int64(last)):
        a, b, c, d = zeros(LANES), zeros(LANES), zeros(LANES), zeros(LANES)
        end, targets = table.ends[np.uint64(index + 1)], _four(table.targets, index)
        while _SET * turn != end:
            some, more = _four(table.pairs, 2 * turn), _four(table.pairs, 2 * turn + 1)
            a = a + load(work, some[0], LANES) * load(work, some[1], LANES)
            b = b + load(work, some[2], LANES) * load(work, some[3], LANES)
            c = c + load(work, more[0], LANES) * load(work, more[1], LANES)
            d = d + load(work, more[2], LANES) * load(work, more[3], LANES)
            turn += 1
        if targets[0] == targets[1]:
            store(work, targets[0], load(work, targets[0], LANES) - ((a + b) + (c + d)))
        else:
            a, b = load(work, targets[0], LANES) - a, load(work, targets[1], LANES) - b
            c, d = load(work, targets[2], LANES) - c, load(work, targets[3], LANES) - d
            store(work, targets[0], a)
            store(work, targets[1], b)
            store(work, targets[2], c)
            store(work, targets[3], d)
