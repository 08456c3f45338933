"""Grown trees, as flat arrays, and what they predict. A single tree is a forest of one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vectors import load, prefetch, store

LEAF = -1
# A test is `x[column] > threshold`, or, where the threshold is NaN, membership of a set. `child` is
# the yes child, and the no child follows it; in a leaf it is the leaf's number. Both count from the
# start of their own tree, and children come after their parent.
NODE = np.dtype([("threshold", np.float64), ("column", np.int32), ("child", np.uint32)])
_TOGETHER = 16  # rows that descend a tree side by side, which hides the wait for each node


class Forest(NamedTuple):
    nodes: np.ndarray
    weights: np.ndarray  # [node], of its training rows
    members: np.ndarray  # [node, byte]: a bit for each value in a nominal test's set
    values: np.ndarray  # [leaf, target], depth first with yes before no
    leaf_starts: np.ndarray  # [tree + 1]

    @property
    def size(self) -> int:
        return len(self.leaf_starts) - 1

    def part(self, first: int, stop: int) -> "Forest":
        """The trees from `first` up to `stop`, without a copy."""
        starts = self.leaf_starts[first : stop + 1]
        nodes = slice(2 * starts[0] - first, 2 * starts[-1] - stop)
        return Forest(
            self.nodes[nodes],
            self.weights[nodes],
            self.members[nodes],
            self.values[starts[0] : starts[-1]],
            starts - starts[0],
        )

    def subset(self, node: int) -> list[int]:
        """The codes that pass a nominal test."""
        return np.flatnonzero(np.unpackbits(self.members[node], bitorder="little")).tolist()

    def depths(self) -> np.ndarray:
        """Of every node, with 0 for a root."""
        depths = np.zeros(len(self.nodes), np.int64)
        level = roots = 2 * self.leaf_starts[:-1] - np.arange(self.size)
        while len(level):
            inner = self.nodes["column"][level] != LEAF
            yes = roots[inner] + self.nodes["child"][level[inner]]
            depths[yes] = depths[yes + 1] = depths[level[inner]] + 1
            level, roots = np.append(yes, yes + 1), np.tile(roots[inner], 2)
        return depths

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The mean of the trees, [row, target]. A row that lacks a tested value takes both
        branches, in the shares that the training rows did."""
        return self._sums(x)[0] / self.size

    def leaves(self, x: np.ndarray) -> np.ndarray:
        """The leaf of the last tree that each row reaches, or -1 if it reaches several."""
        return self._sums(x)[1]

    def _sums(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = np.require(x, np.float64, ["C", "W"])
        total, reached = np.zeros((len(x), self.values.shape[1])), np.empty(len(x), np.int64)
        most = int(np.diff(self.leaf_starts).max())
        tests, places = np.empty(2 * most, NODE), np.empty(_TOGETHER, np.uint32)
        plain = not (self.members.shape[1] or np.isnan(x).any())
        walk = _Walk(tests, places, np.empty(most, int), np.empty(most), plain)
        # Small trees stay in the cache while the rows pass; past that size, the rows stay.
        _sum_trees(self, x, max(16, most) * _TOGETHER, walk, total, reached)
        return total, reached


def joined(forests: Sequence[Forest]) -> Forest:
    leaves = np.concatenate([[0], *(np.diff(forest.leaf_starts) for forest in forests)])
    nodes, weights, members, values, _ = map(np.concatenate, zip(*forests, strict=True))
    return Forest(nodes, weights, members, values, np.cumsum(leaves))


class _Walk(NamedTuple):
    tests: np.ndarray  # one tree's nodes, with each leaf as a test that leads back to itself
    places: np.ndarray  # [row of those that descend together]
    forks: np.ndarray  # the branches that one row has yet to follow
    shares: np.ndarray
    plain: bool  # no missing value and no nominal column


@kernel(inline=True, allocates=False)
def has_member(members: np.ndarray, node: int, code: int) -> bool:
    return bool(members[node, code >> 3] >> (code & 7) & 1)


@kernel(allocates=False)
def _sum_trees(
    forest: Forest, x: np.ndarray, span: int, walk: _Walk, total: np.ndarray, reached: np.ndarray
) -> None:
    for start in range(0, len(x), span):
        stop = min(start + span, len(x))
        for tree in range(len(forest.leaf_starts) - 1):
            leaves, after = forest.leaf_starts[tree], forest.leaf_starts[tree + 1]
            root, values = 2 * leaves - tree, forest.values[leaves:after]
            nodes = forest.nodes[root : 2 * after - tree - 1]
            together = 16 * (stop - start) > len(nodes)  # worth the copy of the tree
            for place in range(len(nodes) * together):
                node, test = nodes[place], walk.tests[place]
                inner = node.column != LEAF
                test.threshold = node.threshold if inner else -np.inf
                test.column, test.child = node.column * inner, node.child if inner else place
            for first in range(start, stop, _TOGETHER):
                count = min(_TOGETHER, stop - first)
                for i in range(count):
                    walk.places[i] = 0
                for place in range(0, _TOGETHER * min(x.shape[1], 64) * (span > 4096), 8):
                    prefetch(x, (first + _TOGETHER) * x.shape[1] + place)
                if together:
                    _descend(walk, forest.members[root:], x[first:], walk.places[:count])
                for i in range(count):
                    row, node = np.uint64(first + i), nodes[walk.places[i]]
                    if node.column == LEAF:
                        reached[row] = node.child
                        _add(total[row], values[node.child])
                    else:
                        reached[row] = _blend(
                            forest, tree, walk.places[i], x[row], walk, total[row]
                        )


@kernel(inline=True, allocates=False)
def _add(total: np.ndarray, values: np.ndarray) -> None:
    for block in range(len(total) >> 2):
        store(total, 4 * block, load(total, 4 * block, 4) + load(values, 4 * block, 4))
    for target in range(np.uint64(len(total) & ~3), np.uint64(len(total))):
        total[target] += values[target]


@kernel(inline=True, allocates=False)
def _descend(walk: _Walk, members: np.ndarray, x: np.ndarray, places: np.ndarray) -> None:
    """Take each row down to its leaf, or to a test for which it has no value. No branch depends on
    a numeric test, since half of those would be mispredicted."""
    moved = np.uint32(1)
    while moved:
        moved = np.uint32(0)
        for i in range(len(places)):
            place = places[i]
            test = walk.tests[place]
            value = x[i, np.uint32(test.column)]
            fails = value <= test.threshold
            if not walk.plain and (value != value) | (test.threshold != test.threshold):
                if value != value:
                    continue
                fails = not has_member(members, place, int(value))
            places[i] = test.child + fails
            moved |= np.uint32(places[i] ^ place)


@kernel(allocates=False)
def _blend(
    forest: Forest, tree: int, start: int, x: np.ndarray, walk: _Walk, total: np.ndarray
) -> int:
    """Add what one row gets from a node on down. Gives its leaf, or -1 if it reaches several."""
    leaves = forest.leaf_starts[tree]
    root, waiting, reached = 2 * leaves - tree, 1, -1
    walk.forks[0], walk.shares[0] = root + start, 1.0
    while waiting:
        waiting -= 1
        place, share = walk.forks[waiting], walk.shares[waiting]
        node = forest.nodes[place]
        if node.column == LEAF:
            for target in range(len(total)):
                total[target] += share * forest.values[leaves + node.child, target]
            reached = node.child if share == 1 else -1
            continue
        value, yes = x[node.column], root + node.child
        if value != value:
            passing = forest.weights[yes] / forest.weights[place]
        elif node.threshold != node.threshold:
            passing = 1.0 * has_member(forest.members, place, int(value))
        else:
            passing = 1.0 * (value > node.threshold)
        for child, part in ((yes + 1, 1 - passing), (yes, passing)):
            if part > 0:
                walk.forks[waiting], walk.shares[waiting] = child, share * part
                waiting += 1
    return reached
