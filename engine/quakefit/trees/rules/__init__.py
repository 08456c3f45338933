"""Rules, and the prediction of a weighted set of them (Eq. 2)."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from quakefit.trees.forest import LEAF, Forest


class Condition(NamedTuple):
    """A missing value meets no condition."""

    column: int
    relation: Literal[">", "<=", "in"]
    bound: float | tuple[int, ...]  # a threshold, or the codes of a nominal column

    def holds(self, x: np.ndarray) -> np.ndarray:
        values = x[:, self.column]
        if self.relation == "in":
            return np.isin(values, self.bound)
        return values > self.bound if self.relation == ">" else values <= self.bound


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    values: np.ndarray  # [target]: r in Eq. 2, in the targets' units
    weight: float = 1.0
    covered: float = 0.0  # training rows

    def fires(self, x: np.ndarray) -> np.ndarray:
        fires = np.ones(len(x), np.bool_)
        for condition in self.conditions:
            fires &= condition.holds(x)
        return fires


class RuleSet(NamedTuple):
    baseline: np.ndarray  # [target]: w₀·avg in Eq. 2
    rules: Sequence[Rule]

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The baseline plus the weighted values of the rules that fire, [row, target]."""
        total, x = np.tile(self.baseline[:, None], len(x)), np.asfortranarray(x)
        for rule in self.rules:
            total += (rule.weight * rule.values)[:, None] * rule.fires(x)
        return np.ascontiguousarray(total.T)


def paths(tree: Forest, categories: np.ndarray) -> Iterator[tuple[int, tuple[Condition, ...]]]:
    """Each node of a single tree but the root, depth first with yes before no, and the conditions
    that lead to it. `categories` is the number of values of each nominal column."""
    nodes = tree.nodes.tolist()
    pending: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
    while pending:
        node, path = pending.pop()
        if node:
            yield node, path
        threshold, column, child = nodes[node]
        if column == LEAF:
            continue
        yes, no = Condition(column, ">", threshold), Condition(column, "<=", threshold)
        if categories[column]:
            # A nominal column's earlier test has left only some of its values.
            earlier = [c.bound for c in path if c.column == column]
            left = np.asarray(earlier[0] if earlier else range(categories[column]), int)
            passing = np.isin(left, tree.subset(node))
            yes, no = (
                Condition(column, "in", tuple(left[p].tolist())) for p in (passing, ~passing)
            )
        for side, condition in ((child + 1, no), (child, yes)):
            # A later test of the same kind is the tighter one.
            pending.append((side, (*(c for c in path if c[:2] != condition[:2]), condition)))
