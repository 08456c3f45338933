"""A set of weighted rows, and its sum of squares (SS) on the clustering columns (Eq. 1)."""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vectors import load, store, zeros
from quakefit.trees.tree.sample import BLOCK, ENTROPY, KNOWN_VALUES, SCALED_UP, Sample

TINY = 1e-9


class Cluster(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray
    deviations: np.ndarray  # [row, complete column]: from the mean, times the weight and the scale
    moments: np.ndarray  # [incomplete column, (known weight, sum, sum of squares)]
    squares: np.ndarray  # each column's SS, complete ones first


class Metric(NamedTuple):
    """Fixed on the whole training set: not for each bag, and not for each node."""

    scales: np.ndarray  # the root of a column's emphasis over its variance
    fallbacks: np.ndarray  # [incomplete column]: the SS of a cluster in which it is never known


def new_cluster(sample: Sample) -> Cluster:
    rows, complete = sample.complete.shape
    return Cluster(
        np.empty(rows, np.uint32),
        np.empty(rows),
        np.empty((rows, complete)),
        np.empty((sample.incomplete.shape[1], 3)),
        np.empty(len(sample.emphasis)),
    )


def new_metric(sample: Sample) -> Metric:
    return Metric(np.empty(len(sample.emphasis)), np.empty(sample.incomplete.shape[1]))


@kernel(inline=True, allocates=False)
def incomplete_squares(
    weight: float, known: float, total: float, squares: float, fallback: float, impurity: int
) -> float:
    """The SS of a column that is known for only `known` of a cluster's `weight`. For
    `ENTROPY`, it is a class's part of the weight times the entropy, in bits."""
    if known <= TINY:
        return fallback
    if impurity == ENTROPY:
        return weight * total / known * np.log2(known / total) if total > TINY else 0.0
    if impurity == SCALED_UP and known < weight - TINY:
        return squares * (weight - 1) / (known - 1) - weight * (total / known) ** 2
    return squares - total * total / known


@kernel(inline=True, allocates=False)
def add_moments(
    sample: Sample, metric: Metric, row: int, weight: float, moments: np.ndarray
) -> None:
    for column in range(len(moments)):
        value = sample.incomplete[row, column] * metric.scales[sample.complete.shape[1] + column]
        if value == value:
            moments[column, 0] += weight
            moments[column, 1] += weight * value
            moments[column, 2] += weight * value * value


@kernel(inline=True, allocates=False)
def clear(moments: np.ndarray) -> None:
    for column in range(len(moments)):
        moments[column, 0] = moments[column, 1] = moments[column, 2] = 0.0


@kernel(inline=True, allocates=False)
def describe(sample: Sample, metric: Metric, cluster: Cluster, count: int) -> tuple[float, float]:
    """Fill in a cluster from its first `count` rows and weights. Gives its weight and its SS."""
    complete, squares, width, total = (
        sample.complete,
        cluster.squares,
        sample.complete.shape[1],
        0.0,
    )
    for i in range(count):
        total += cluster.weights[i]
    for first in range(0, width, BLOCK):
        mean = sums = zeros(4)
        for i in range(count):
            mean = mean + cluster.weights[i] * load(complete, cluster.rows[i] * width + first, 4)
        mean, scale = mean / total, load(metric.scales, first, 4)
        for i in range(count):
            deviation = (load(complete, cluster.rows[i] * width + first, 4) - mean) * scale
            store(cluster.deviations, i * width + first, cluster.weights[i] * deviation)
            sums = sums + cluster.weights[i] * deviation * deviation
        store(squares, first, sums)

    moments = cluster.moments
    if len(moments):
        clear(moments)
        for i in range(count):
            add_moments(sample, metric, cluster.rows[i], cluster.weights[i], moments)
        for column in range(len(moments)):
            squares[width + column] = incomplete_squares(
                total,
                moments[column, 0],
                moments[column, 1],
                moments[column, 2],
                metric.fallbacks[column],
                sample.impurity,
            )
    whole = 0.0
    for column in range(len(squares)):
        whole += squares[column]
    return total, whole


@kernel(allocates=False)
def fit_metric(sample: Sample, cluster: Cluster, count: int, metric: Metric) -> None:
    """Set the metric from the training set, which is the cluster's first `count` rows."""
    width = sample.complete.shape[1]
    for column in range(len(metric.scales)):
        metric.scales[column] = 1.0
    for column in range(len(metric.fallbacks)):
        metric.fallbacks[column] = 0.0
    if sample.impurity == ENTROPY:  # which counts rows, and has no scale
        return
    total, _ = describe(sample, metric, cluster, count)
    for column in range(len(metric.scales)):
        partly = column >= width and sample.impurity == KNOWN_VALUES
        weight = cluster.moments[column - width, 0] if partly else total
        variance = cluster.squares[column] / weight
        # Below this it is rounding, and the column is constant.
        varies = (1e-14 if column >= width else 1e-26) < variance < np.inf
        share = sample.emphasis[column] / (variance if sample.normalised[column] else 1.0)
        metric.scales[column] = np.sqrt(share) if varies else 0.0
        if column >= width and sample.impurity == SCALED_UP and varies:
            metric.fallbacks[column - width] = share * variance * total
