"""The highest gain on each of eight columns at once, which spares most of them a closer look."""

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vectors import gather, if_less, joined, load, pair_sums, store, zeros
from quakefit.trees.clusters import Cluster
from quakefit.trees.ordering import LANES, Order
from quakefit.trees.sample import BLOCK
from quakefit.trees.splitting import Bounds


@kernel(inline=True, allocates=False)
def screen(
    cluster: Cluster, order: Order, group: int, bounds: Bounds, room: np.ndarray, out: np.ndarray
) -> None:
    """As `best_threshold` does, but for the gains alone, and with no missing values."""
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
        own, following = load(keys, i * LANES, 8), load(keys, (i + 1) * LANES, 8)
        weight = weight + gather(cluster.weights, 0, own & mask)
        rest = bounds.weight - weight
        gain = load(room, i * LANES, 8) / (weight * rest)
        gain = if_less(own | mask, following, gain, 0.0)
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
