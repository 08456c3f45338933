"""The best test on one column: the function BT of the paper's Table 1."""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vectors import gather, if_less, joined, load, pair_sums, store, zeros
from quakefit.trees.tree.clusters import Cluster, Metric, add_moments, clear, incomplete_squares
from quakefit.trees.tree.ordering import LANES, Order
from quakefit.trees.tree.sample import BLOCK, Sample

# A test takes another's place only if it gains this much more, so rounding breaks no tie.
MARGIN = 1e-6
_ROUNDING = 1e-12


class Bounds(NamedTuple):
    """What a split of so many `rows`, of total `weight`, must satisfy."""

    rows: int
    weight: float
    least_weight: float  # on each side
    least_rows: int
    least_gain: float


class Tallies(NamedTuple):
    """Room to work. For a nominal test there is a row for each value, and a last for the set."""

    gains: np.ndarray  # [row]
    moments: np.ndarray  # [value, incomplete column, 3]
    sums: np.ndarray  # [value, complete column]
    weights: np.ndarray
    counts: np.ndarray
    chosen: np.ndarray


def new_tallies(sample: Sample) -> Tallies:
    values = sample.levels[sample.nominal].max(initial=0) + 1
    return Tallies(
        np.empty(len(sample.x)),
        np.empty((values, sample.incomplete.shape[1], 3)),
        np.empty((values, sample.complete.shape[1])),
        np.empty(values),
        np.empty(values, np.int64),
        np.empty(values, np.bool_),
    )


@kernel(inline=True, allocates=False)
def _allowed(bounds: Bounds, rows: int, weight: float) -> bool:
    return (min(weight, bounds.weight - weight) >= bounds.least_weight) & (
        min(rows, bounds.rows - rows) >= bounds.least_rows
    )


@kernel(inline=True, allocates=False)
def _complete_gain(length: float, weight: float, total: float) -> float:
    """The fall in SS, from the squared length of the yes side's summed deviations."""
    return length * total / (weight * (total - weight))


@kernel(allocates=False)
def _incomplete_gain(
    whole: np.ndarray,
    yes: np.ndarray,
    fallbacks: np.ndarray,
    weight: float,
    total: float,
    impurity: int,
) -> float:
    gain = 0.0
    for column in range(len(whole)):
        k, s, q = whole[column, 0], whole[column, 1], whole[column, 2]
        yes_k, yes_s, yes_q = yes[column, 0], yes[column, 1], yes[column, 2]
        spare = fallbacks[column]
        gain += (
            incomplete_squares(total, k, s, q, spare, impurity)
            - incomplete_squares(weight, yes_k, yes_s, yes_q, spare, impurity)
            - incomplete_squares(total - weight, k - yes_k, s - yes_s, q - yes_q, spare, impurity)
        )
    return gain


@kernel(inline=True, allocates=False)
def best_threshold(
    sample: Sample, metric: Metric, cluster: Cluster, order: Order, bounds: Bounds, room: Tallies
) -> tuple[float, int, float]:
    """The best gain; how many of the sorted rows pass the test, or 0 if none will do; and their
    weight."""
    places, deviations, lengths = order.places, cluster.deviations, room.gains
    last = bounds.rows - 1
    for i in range(last):
        lengths[i] = 0.0
    for block in range(deviations.shape[1] // BLOCK):
        first = np.uint32(block * BLOCK)
        a = b = c = d = 0.0
        for i in range(last):
            place = places[0, i]
            a += deviations[place, first]
            b += deviations[place, first + np.uint32(1)]
            c += deviations[place, first + np.uint32(2)]
            d += deviations[place, first + np.uint32(3)]
            lengths[i] += (a * a + b * b) + (c * c + d * d)

    gapped, moments = len(cluster.moments) > 0, room.moments[0]
    clear(moments)
    bar, best, passing, passing_weight, weight = bounds.least_gain, 0.0, 0, 0.0, 0.0
    for i in range(last):
        place = places[0, i]
        weight += cluster.weights[place]
        allowed = (order.ranks[0, i] != order.ranks[0, i + 1]) & _allowed(bounds, i + 1, weight)
        gain = _complete_gain(lengths[i], weight, bounds.weight)
        if gapped:
            add_moments(sample, metric, cluster.rows[place], cluster.weights[place], moments)
            if allowed:
                gain += _incomplete_gain(
                    cluster.moments,
                    moments,
                    metric.fallbacks,
                    weight,
                    bounds.weight,
                    sample.impurity,
                )
        if allowed & (gain > bar):
            bar, best, passing, passing_weight = gain + MARGIN, gain, i + 1, weight
    return best, passing, passing_weight


@kernel(allocates=False)
def best_subset(
    sample: Sample,
    metric: Metric,
    cluster: Cluster,
    column: int,
    largest: int,
    bounds: Bounds,
    room: Tallies,
) -> tuple[float, float]:
    """Grow a set of up to `largest` values in `room.chosen`, for as long as one more adds to the
    gain. Gives the gain and the weight in the set."""
    values, width = sample.levels[column], room.sums.shape[1]
    for value in range(values + 1):
        room.weights[value], room.counts[value], room.chosen[value] = 0.0, 0, False
        clear(room.moments[value])
        for c in range(width):
            room.sums[value, c] = 0.0
    for i in range(bounds.rows):
        row, weight = cluster.rows[i], cluster.weights[i]
        value = sample.ranks[row, column]
        room.weights[value] += weight
        room.counts[value] += 1
        add_moments(sample, metric, row, weight, room.moments[value])
        for c in range(width):
            room.sums[value, c] += cluster.deviations[i, c]

    # Each value's tallies come to hold those of the set with that value added.
    best, best_weight = -np.inf, 0.0
    for _ in range(min(largest, values - 1)):
        added = -1
        for value in range(1 if values == 2 else values):
            weight = room.weights[value]
            if room.chosen[value] or not _allowed(bounds, room.counts[value], weight):
                continue
            length = 0.0
            for c in range(width):
                length += room.sums[value, c] ** 2
            gain = _complete_gain(length, weight, bounds.weight) + _incomplete_gain(
                cluster.moments,
                room.moments[value],
                metric.fallbacks,
                weight,
                bounds.weight,
                sample.impurity,
            )
            if gain > bounds.least_gain and (best < 0 or gain > best * (1 + _ROUNDING)):
                added, best, best_weight = value, gain, weight
        if added < 0:
            break
        room.chosen[added] = True
        for value in range(values):
            if not room.chosen[value]:
                _add_growth(room, value, added, values)
        _add_growth(room, values, added, values)
    return best, best_weight


@kernel(allocates=False)
def _add_growth(room: Tallies, value: int, added: int, before: int) -> None:
    """Add to one row of the tallies what the set has just gained."""
    room.weights[value] += room.weights[added] - room.weights[before]
    room.counts[value] += room.counts[added] - room.counts[before]
    for c in range(room.sums.shape[1]):
        room.sums[value, c] += room.sums[added, c] - room.sums[before, c]
    for c in range(room.moments.shape[1]):
        for k in range(3):
            room.moments[value, c, k] += room.moments[added, c, k] - room.moments[before, c, k]


@kernel(inline=True, allocates=False)
def screen(
    cluster: Cluster, order: Order, group: int, bounds: Bounds, room: np.ndarray, out: np.ndarray
) -> None:
    """The highest gain on each of eight columns at once, which spares most a closer look. It is
    `best_threshold` for the gains alone, and with no missing values."""
    keys, deviations, last = order.keys[group], cluster.deviations, bounds.rows - 1
    width, mask = deviations.shape[1], np.uint32((1 << order.bits) - 1)
    for first in range(0, width, BLOCK):
        # Each vector has the running sums of one block in the order of two columns.
        a = b = c = d = zeros(8)
        for i in range(last):
            a = a + _two(deviations, first, keys, i, 0, mask)
            b = b + _two(deviations, first, keys, i, 2, mask)
            c = c + _two(deviations, first, keys, i, 4, mask)
            d = d + _two(deviations, first, keys, i, 6, mask)
            lengths = pair_sums(pair_sums(a * a, b * b), pair_sums(c * c, d * d))
            store(room, i * LANES, lengths + load(room, i * LANES, 8) if first else lengths)

    weight = best = zeros(8)
    for i in range(min(last, bounds.rows - bounds.least_rows)):
        key, following = load(keys, i * LANES, 8), load(keys, (i + 1) * LANES, 8)
        weight = weight + gather(cluster.weights, 0, key & mask)
        rest = bounds.weight - weight
        gain = load(room, i * LANES, 8) / (weight * rest)
        gain = if_less(key | mask, following, gain, 0.0)
        gain = if_less(if_less(weight, rest, weight, rest), bounds.least_weight, best, gain)
        if i + 1 >= bounds.least_rows:
            best = if_less(best, gain, gain, best)
    store(out, group * LANES, best * bounds.weight)


@kernel(inline=True, allocates=False)
def _two(
    deviations: np.ndarray, first: int, keys: np.ndarray, i: int, lane: int, mask: np.uint32
) -> np.ndarray:
    width = deviations.shape[1]
    one = load(deviations, (keys[i, lane] & mask) * width + first, 4)
    return joined(one, load(deviations, (keys[i, lane + 1] & mask) * width + first, 4))
