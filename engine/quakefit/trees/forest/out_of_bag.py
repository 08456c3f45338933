"""What a forest shows on the rows that each tree never saw, and which columns it leans on."""

from collections.abc import Iterator

import numpy as np

from quakefit.base.seeds import generator
from quakefit.trees.forest import LEAF, Forest
from quakefit.trees.tree.growing import Grown, Tree, bag_of
from quakefit.trees.tree.sample import Sample


def out_of_bag_predictions(sample: Sample, grown: Grown) -> np.ndarray:
    """[row, target], from the trees whose bags lack the row. NaN if there is no such tree."""
    total, trees = np.zeros(sample.y.shape), np.zeros((len(sample.y), 1))
    for tree, rows in _unseen(sample, grown):
        total[rows] += tree.predict(sample.x[rows])
        trees[rows] += 1
    return total / np.where(trees, trees, np.nan)


def permutation_importances(sample: Sample, grown: Grown, seed: int) -> np.ndarray:
    """How much a tree's out-of-bag squared error rises when a column is shuffled, as a share of
    the target's variance. It is the mean over the trees and the targets."""
    variances = np.nanvar(sample.y, axis=0)
    scales = np.sqrt(np.where(variances > 0, variances, np.inf))
    rises, trees, random = np.zeros(sample.x.shape[1]), 0, generator(seed, "permutations")
    for tree, rows in _unseen(sample, grown):
        x, y, weights = sample.x[rows], sample.y[rows], sample.weights[rows]
        known = weights @ ~np.isnan(y).all(axis=1) * y.shape[1]
        if not known:
            continue
        trees += 1
        before = np.nansum(weights[:, None] * ((tree.predict(x) - y) / scales) ** 2)
        for column in np.setdiff1d(tree.nodes["column"], LEAF):
            kept = x[:, column].copy()
            x[:, column] = random.permutation(kept)
            after = np.nansum(weights[:, None] * ((tree.predict(x) - y) / scales) ** 2)
            rises[column] += (after - before) / known
            x[:, column] = kept
    return rises / max(trees, 1)


def gain_importances(grown: Grown | Tree, columns: int) -> np.ndarray:
    """Each column's share of the fall in SS that all the tests bring. All 0 if there is no test."""
    if isinstance(grown, Tree):
        nodes, squares = grown.forest.nodes, np.nan_to_num(grown.squares).sum(axis=1)
        inner = nodes["column"] != LEAF
        yes = nodes["child"][inner]
        falls = (squares[inner] - squares[yes] - squares[yes + 1]).clip(0)
        gains = np.bincount(nodes["column"][inner], falls, minlength=columns)
    else:
        gains = grown.plan.gains.sum(axis=0)
    return gains / (gains.sum() or 1.0)


def _unseen(sample: Sample, grown: Grown) -> Iterator[tuple[Forest, np.ndarray]]:
    for index in range(grown.forest.size):
        counts, _ = bag_of(grown.plan, index, len(sample.x))
        yield grown.forest.part(index, index + 1), np.flatnonzero(counts == 0)
