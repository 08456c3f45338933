"""C4.5's pruning of a classification tree (Quinlan, 1993): a node becomes a leaf, or gives way to
its larger branch, if an upper confidence limit on its errors is then no worse."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.trees.forest import LEAF, NODE, Forest
from quakefit.trees.schema import Column
from quakefit.trees.targets import spans
from quakefit.trees.tree.growing import Tree
from quakefit.trees.tree.sample import Sample

_CONFIDENCE = 0.25
_Z = NormalDist().inv_cdf(1 - _CONFIDENCE)
_FAVOUR = 0.1 + 1e-6  # errors, by which the smaller tree may be worse
_DEEPEST = 300


class _Rows(NamedTuple):
    places: np.ndarray
    weights: np.ndarray


@dataclass
class _Branch:
    """A test of the grown tree, and what is left under it. None is a leaf."""

    node: int
    yes: "_Branch | None"
    no: "_Branch | None"


def c45(tree: Tree, sample: Sample, targets: Sequence[Column]) -> Tree:
    """The pruned tree. Its `squares` are Gini impurities, whatever it was grown on."""
    if tree.forest.depths().max() > _DEEPEST:
        raise InputError(f"C4.5 prunes trees of up to {_DEEPEST} levels. Limit the depth.")
    pruner = _Pruner(tree.forest, sample, spans(targets))
    rows = _Rows(np.flatnonzero(sample.weights), sample.weights[sample.weights > 0])
    root, _ = pruner.pruned(pruner.useful(0, rows)[0], rows)
    return pruner.as_tree(root, rows)


def error_limit(weight: float, errors: float) -> float:
    """The upper confidence limit on a leaf's errors: exact for none, and otherwise Wilson's, with
    a correction for continuity."""
    if errors < 1:
        none = weight * (1 - _CONFIDENCE ** (1 / weight))
        return none + errors * (error_limit(weight, 1) - none) if errors else none
    if errors + 0.5 >= weight:
        return max(weight, errors)
    seen = errors + 0.5
    spread = _Z * np.sqrt(seen * (1 - seen / weight) + _Z**2 / 4)
    return float(weight * (seen + _Z**2 / 2 + spread) / (weight + _Z**2))


class _Pruner(NamedTuple):
    forest: Forest
    sample: Sample
    spans: list[slice]

    def counts(self, rows: _Rows) -> np.ndarray:
        return rows.weights @ np.nan_to_num(self.sample.y[rows.places])

    def errors(self, rows: _Rows) -> float:
        """Of a leaf, as a mean over the targets."""
        counts = self.counts(rows)
        return float(np.mean([counts[span].sum() - counts[span].max() for span in self.spans]))

    def divided(self, node: int, rows: _Rows) -> tuple[_Rows, _Rows]:
        """A row with no value goes both ways, in the shares of the others."""
        threshold, column, _ = self.forest.nodes[node].item()
        values = self.sample.x[rows.places, column]
        nominal, known = np.isnan(threshold), ~np.isnan(values)
        passes = np.isin(values, self.forest.subset(node)) if nominal else values > threshold
        share = np.where(known, passes, rows.weights[passes].sum() / rows.weights[known].sum())
        yes, no = (_Rows(rows.places[s > 0], (rows.weights * s)[s > 0]) for s in (share, 1 - share))
        return yes, no

    def useful(self, node: int, rows: _Rows) -> tuple[_Branch | None, float]:
        """Without the tests that lower no training error, and with the errors that remain."""
        as_leaf, (_, column, child) = self.errors(rows), self.forest.nodes[node].item()
        if column == LEAF:
            return None, as_leaf
        (yes, first), (no, second) = map(self.useful, (child, child + 1), self.divided(node, rows))
        return (_Branch(node, yes, no) if first + second < as_leaf - 1e-3 else None), first + second

    def limit(self, branch: _Branch | None, rows: _Rows) -> float:
        if branch is None:
            return error_limit(rows.weights.sum(), self.errors(rows))
        return sum(map(self.limit, (branch.yes, branch.no), self.divided(branch.node, rows)))

    def pruned(self, branch: _Branch | None, rows: _Rows) -> tuple[_Branch | None, float]:
        """What takes the branch's place, and the limit on its errors."""
        as_leaf = self.limit(None, rows)
        if branch is None:
            return None, as_leaf
        parts = self.divided(branch.node, rows)
        (yes, first), (no, second) = map(self.pruned, (branch.yes, branch.no), parts)
        larger = yes if parts[0].weights.sum() >= parts[1].weights.sum() else no
        raised = self.limit(larger, rows)
        if as_leaf <= min(first + second, raised) + _FAVOUR:
            return None, as_leaf
        if raised <= first + second + _FAVOUR:
            return self.pruned(larger, rows)
        return _Branch(branch.node, yes, no), first + second

    def as_tree(self, root: _Branch | None, rows: _Rows) -> Tree:
        """Numbered as a grown tree is: depth first, with yes before no."""
        found: dict[int, tuple] = {}
        leaves: list[np.ndarray] = []
        pending, count = [(0, root, rows, np.zeros(self.sample.y.shape[1]))], 1
        while pending:
            place, branch, rows, above = pending.pop()
            counts, means = self.counts(rows), above.copy()
            for span in (span for span in self.spans if counts[span].any()):
                means[span] = counts[span] / counts[span].sum()
            if branch is None:
                test, members = (0.0, LEAF, len(leaves)), 0 * self.forest.members[0]
                leaves.append(means)
            else:
                threshold, column, _ = self.forest.nodes[branch.node].item()
                test = threshold, column, count
                members, (yes, no) = (
                    self.forest.members[branch.node],
                    self.divided(branch.node, rows),
                )
                pending += [(count + 1, branch.no, no, means), (count, branch.yes, yes, means)]
                count += 2
            found[place] = test, rows.weights.sum(), members, means
        tests, *others = zip(*(found[place] for place in range(count)), strict=True)
        weights, sets, shares = map(np.array, others)
        starts = np.array([0, len(leaves)])
        forest = Forest(np.array(list(tests), NODE), weights, sets, np.array(leaves), starts)
        return Tree(forest, shares, weights[:, None] * shares * (1 - shares))
