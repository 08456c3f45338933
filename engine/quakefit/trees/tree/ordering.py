"""Sorting a node's rows by its columns, with ties in their given order.

Neither sort has a branch that depends on the data. Few rows are sorted by eight columns at once.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vectors import gather, if_less, load, store

LANES = 8
MOST_ROWS = 2**25 - 1
_MOST_BITS = 11  # of a row's place in a key
_WIDEST_DIGIT = 11
_LAST_KEY = 2**32 - 1


class Order(NamedTuple):
    places: np.ndarray  # the first rows of these two hold one column's result
    ranks: np.ndarray
    counts: np.ndarray
    keys: np.ndarray  # [group of columns, row, lane]: a rank, and then `bits` for the row's place
    bits: int
    networks: np.ndarray  # [count, (padded count, first pair, last pair)]
    pairs: np.ndarray  # [pair, 2]: the places of two rows of keys to put in order


def new_order(rows: int, columns: int) -> Order:
    places, ranks = np.empty((2, 2, rows), np.uint32)
    bits = min(_MOST_BITS, rows.bit_length(), 32 - (rows + 1).bit_length())
    keys = np.empty((-(-columns // LANES), 2**bits, LANES), np.uint32)
    return Order(places, ranks, np.empty(2**_WIDEST_DIGIT, np.uint32), keys, bits, *_networks(bits))


@cache
def _networks(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Batcher's merge-exchange network for each count, rounded up to four significant bits."""
    networks, pairs, end = np.zeros((2**bits + 1, 3), np.int64), [np.empty((0, 2), int)], 0
    size = 1
    while size < 2**bits:
        before, size, start = size, size + 2 ** max(size.bit_length() - 4, 0), end
        top = 2 ** ((size - 1).bit_length() - 1)
        for p in (top >> shift for shift in range(top.bit_length())):
            merges = (top >> shift for shift in range((top // p).bit_length() - 1))
            for gap, side in [(p, 0), *((q - p, p) for q in merges)]:
                lower = np.flatnonzero(np.arange(size - gap) & p == side)
                pairs.append(lower[:, None] + [0, gap])
                end += len(lower)
        networks[before + 1 : size + 1] = size, start, end
    return networks, (np.concatenate(pairs) * LANES).astype(np.uint16)


@kernel(inline=True, allocates=False)
def sort_few(
    ranks: np.ndarray, columns: np.ndarray, group: int, rows: np.ndarray, count: int, order: Order
) -> None:
    """Sort the first `count` of `rows` by each column of a group, into `order.keys`."""
    keys, size = order.keys[group], order.networks[count, 0]
    lanes = load(columns, group * LANES, 8)
    for i in range(count):
        store(keys, i * LANES, gather(ranks, rows[i] * ranks.shape[1], lanes) << order.bits | i)
    for i in range(count, size):
        store(keys, i * LANES, lanes | _LAST_KEY)
    for pair in range(np.uint64(order.networks[count, 1]), np.uint64(order.networks[count, 2])):
        first, second = order.pairs[pair, 0], order.pairs[pair, 1]
        a, b = load(keys, first, 8), load(keys, second, 8)
        store(keys, first, if_less(a, b, a, b))
        store(keys, second, if_less(a, b, b, a))


@kernel(inline=True, allocates=False)
def unpack(order: Order, place: int, count: int) -> None:
    """Make the column at this place in `order.keys` the one in hand."""
    group, lane = np.uint32(place // LANES), np.uint32(place % LANES)
    for i in range(count):
        key = order.keys[group, i, lane]
        order.places[0, i], order.ranks[0, i] = key & ((1 << order.bits) - 1), key >> order.bits


@kernel(allocates=False)
def sort_many(
    ranks: np.ndarray, column: int, highest: int, rows: np.ndarray, count: int, order: Order
) -> None:
    """A radix sort of the first `count` of `rows` by `ranks[row, column]`, into `order`."""
    bits = 1
    while highest >> bits:
        bits += 1
    passes = (bits + _WIDEST_DIGIT - 1) // _WIDEST_DIGIT
    width = (bits + passes - 1) // passes
    source, counts, mask = passes % 2, order.counts, np.uint32((1 << width) - 1)
    for i in range(count):
        order.places[source, i], order.ranks[source, i] = i, ranks[rows[i], np.uint32(column)]
    for turn in range(passes):
        here, there = np.uint32((source + turn) & 1), np.uint32((source + turn + 1) & 1)
        shift = np.uint32(turn * width)
        digits = min(1 << width, (highest >> turn * width) + 1)
        for digit in range(digits):
            counts[digit] = 0
        for i in range(count):
            counts[np.uint32(order.ranks[here, i] >> shift & mask)] += 1
        before = 0
        for digit in range(digits):
            counts[digit], before = before, before + counts[digit]
        for i in range(count):
            rank = order.ranks[here, i]
            bucket = np.uint32(rank >> shift & mask)
            place = counts[bucket]
            counts[bucket] = place + 1
            order.places[there, place], order.ranks[there, place] = order.places[here, i], rank
