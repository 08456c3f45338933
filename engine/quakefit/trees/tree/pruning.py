"""Cutting a grown tree back. Each method marks the nodes to make leaves, and `_cut` removes what
lies under them."""

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.trees.forest import LEAF, Forest
from quakefit.trees.tree.growing import Tree


def m5(tree: Tree, multiplier: float = 2.0, each_column: bool = False) -> Tree:
    """Quinlan's M5: cut where a leaf's error, raised by a penalty for size, is no greater than the
    subtree's. With `each_column` (M5Multi), that must hold for every clustering column."""
    squares = tree.squares if each_column else tree.squares.sum(axis=1, keepdims=True)
    squares = np.ascontiguousarray(np.nan_to_num(squares).clip(0))
    ends = np.empty(len(squares), np.bool_)
    nodes, weights = tree.forest.nodes, tree.forest.weights
    _m5(nodes, weights, squares, float(multiplier), squares.copy(), np.ones(len(nodes)), ends)
    return _cut(tree, ends)


@kernel(allocates=False)
def _m5(
    nodes: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    multiplier: float,
    below: np.ndarray,
    sizes: np.ndarray,
    ends: np.ndarray,
) -> None:
    """`below` and `sizes` start as each node's own SS and 1, and come to be its subtree's."""
    for node in range(len(nodes) - 1, -1, -1):
        ends[node] = True
        if nodes[node].column == LEAF:
            continue
        yes, weight = nodes[node].child, weights[node]
        size = 1 + sizes[yes] + sizes[yes + 1]
        leaf_penalty = (weight + multiplier) / (weight - 1) if weight > 1 else 10.0
        penalty = (weight + multiplier * size) / (weight - size) if weight > size else 10.0
        for column in range(squares.shape[1]):
            error = np.sqrt(squares[node, column] / weight) * leaf_penalty
            divided = np.sqrt((below[yes, column] + below[yes + 1, column]) / weight) * penalty
            if error > divided and error >= 1e-5 * np.sqrt(squares[0, column] / weights[0]):
                ends[node] = False
        if not ends[node]:
            sizes[node] = size
            for column in range(squares.shape[1]):
                below[node, column] = below[yes, column] + below[yes + 1, column]


def to_size(tree: Tree, leaves: int) -> Tree:
    """The subtree with the least SS among those with no more than this many leaves, by dynamic
    programming (Garofalakis and others)."""
    columns, children = _links(tree.forest)
    # For each node and each count of leaves from 1: the least SS, and the yes child's leaves.
    least = [np.array([squares]) for squares in np.nan_to_num(tree.squares).sum(axis=1)]
    shares = {}
    for node in np.flatnonzero(columns != LEAF)[::-1]:
        yes, no = least[children[node]], least[children[node] + 1]
        best = np.append(least[node], np.full(min(len(yes) + len(no), leaves) - 1, np.inf))
        shares[node] = np.zeros(len(best), int)
        for count, in_yes in enumerate(yes[: len(best) - 1], 1):
            totals = in_yes + no[: len(best) - count]
            better = count + np.flatnonzero(totals < best[count : count + len(totals)])
            best[better], shares[node][better] = totals[better - count], count
        least[node] = best
    ends, pending = np.ones(len(columns), np.bool_), [(0, int(least[0].argmin()) + 1)]
    for node, count in pending:
        if count > 1:
            ends[node], share = False, shares[node][count - 1]
            pending += [(children[node], share), (children[node] + 1, count - share)]
    return _cut(tree, ends)


def reduced_error(
    tree: Tree, x: np.ndarray, y: np.ndarray, predicted: np.ndarray | None = None
) -> Tree:
    """Cut where a leaf's squared error on other rows is no greater than the subtree's. Each
    node has `predicted` its means, unless that is given."""
    predicted = tree.means if predicted is None else predicted
    forest, (columns, children) = tree.forest, _links(tree.forest)
    errors, reaching = np.empty(len(columns)), {0: (np.arange(len(x)), np.ones(len(x)))}
    for node, (column, yes) in enumerate(zip(columns, children, strict=True)):
        rows, weights = reaching.pop(node)
        errors[node] = np.nansum(weights[:, None] * (y[rows] - predicted[node]) ** 2)
        if column != LEAF:
            values, threshold = x[rows, column], forest.nodes["threshold"][node]
            passes = (values > threshold) | np.isin(values, forest.subset(node))
            passing = np.where(np.isnan(values), forest.weights[yes] / forest.weights[node], passes)
            for child, share in ((yes, passing), (yes + 1, 1 - passing)):
                reaching[child] = rows[share > 0], (weights * share)[share > 0]
    ends = np.ones(len(columns), np.bool_)
    for node in np.flatnonzero(columns != LEAF)[::-1]:
        divided = errors[children[node]] + errors[children[node] + 1]
        ends[node], errors[node] = errors[node] <= divided, min(errors[node], divided)
    return _cut(tree, ends)


def _links(forest: Forest) -> tuple[np.ndarray, np.ndarray]:
    return forest.nodes["column"], forest.nodes["child"].astype(np.int64)


def _cut(tree: Tree, ends: np.ndarray) -> Tree:
    forest, children = tree.forest, tree.forest.nodes["child"].tolist()
    kept, leaves, pending = np.zeros(len(ends), np.bool_), [], [0]
    while pending:
        kept[node := pending.pop()] = True
        if ends[node]:
            leaves.append(node)
        else:
            pending += [children[node] + 1, children[node]]
    nodes, members = forest.nodes.copy(), forest.members.copy()
    nodes["child"][~ends] = (np.cumsum(kept) - 1)[nodes["child"][~ends]]
    nodes[leaves], members[leaves] = (0.0, LEAF, 0), 0
    nodes["child"][leaves] = np.arange(len(leaves))
    starts = np.array([0, len(leaves)])
    cut = Forest(nodes[kept], forest.weights[kept], members[kept], tree.means[leaves], starts)
    return Tree(cut, tree.means[kept], tree.squares[kept])
