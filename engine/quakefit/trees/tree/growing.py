"""Growing one tree, a forest, or the forests of many resampled training sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from quakefit.base.executor import Executor
from quakefit.base.seeds import generator
from quakefit.trees.forest import NODE, Forest, joined
from quakefit.trees.tree import kernels
from quakefit.trees.tree.clusters import TINY, new_cluster, new_metric
from quakefit.trees.tree.draws import draw_bag, initial_state
from quakefit.trees.tree.kernels import Details, Plan
from quakefit.trees.tree.ordering import LANES, new_order
from quakefit.trees.tree.sample import Sample, canonical_rows
from quakefit.trees.tree.splitting import new_tallies

NO_LIMIT = 2**31
_MOST_FREEDOM = 10_000  # past this, a critical value of F changes by less than 0.1%
_TABULATED = (0.1, 0.05, 0.01, 0.005, 0.001)
_ROWS_IN_TASK = 200_000  # summed over its trees: about a fifth of a second


@dataclass(frozen=True)
class Limits:
    """When a node stays a leaf, and what tests it may have."""

    min_weight: float = 2.0  # on each side of a test
    min_rows: int = 0
    max_depth: int = NO_LIMIT  # the root's depth is 0
    critical: np.ndarray = field(default_factory=lambda: np.empty(0))  # see `critical_values`
    columns: int = NO_LIMIT  # drawn afresh at each node
    subspace: bool = False  # draw them once for each tree instead
    subsets: bool = True  # otherwise a nominal test names one value
    middle: bool = False  # thresholds halfway between two values, and not on the lower one


@dataclass(frozen=True)
class Bagging:
    trees: int = 100
    size: int | None = None  # draws in a bag: as many as there are rows if None; 0 for no bagging
    depths: Sequence[int] | None = None  # a depth limit for each tree
    # One random stream over the rows in file order, which gives Clus's own forest. If columns are
    # drawn from it, no tree can start before the last has ended, so workers are of no use.
    as_clus: bool = False


class Tree(NamedTuple):
    """One tree, with what pruning and rules need to know of its inner nodes."""

    forest: Forest
    means: np.ndarray  # [node, target]
    squares: np.ndarray  # [node, clustering column]: the SS, scaled as in the heuristic


class Grown(NamedTuple):
    forest: Forest
    plan: Plan  # from which each tree's bag can be drawn again


def columns_to_draw(wanted: int | float | str | None, columns: int) -> int:
    """From a number, a share, "sqrt", "log2" or None, for all. Roots and logarithms round up."""
    if isinstance(wanted, str):
        return columns.bit_length() if wanted == "log2" else math.isqrt(columns - 1) + 1
    if isinstance(wanted, float):
        return max(1, int(wanted * columns))
    return min(int(wanted or columns), columns)


def critical_values(level: float, as_clus: bool = False) -> np.ndarray:
    """F(1, df) at this significance level, indexed by df. Empty for a level of 1, which is no test.

    For the common levels, Clus reads printed tables, which are rounded and have few rows past
    30 degrees of freedom. `as_clus` rounds likewise.
    """
    if level >= 1:
        return np.empty(0)
    from scipy.special import stdtrit

    if not (as_clus and level in _TABULATED):
        return stdtrit(np.arange(_MOST_FREEDOM + 1).clip(1), level / 2) ** 2
    rows = np.array([*range(1, 21 if level == 0.1 else 30), 30, 40, 60, 120, np.inf])
    t = stdtrit(rows[np.searchsorted(rows, np.arange(122))], level / 2)
    if level in (0.05, 0.01):
        return np.array([float(f"{value:.3g}") for value in t**2])
    return t.round(2) ** 2


def grow_tree(sample: Sample, limits: Limits, seed: int = 0) -> Tree:
    """A tree on all the rows. The seed matters only if `limits` draws columns."""
    plan = plan_trees(sample, limits, Bagging(1, 0), seed, [np.arange(len(sample.x))])
    forest, (means, squares) = _grow(sample, limits, plan, one_stream=False, detailed=True)
    nodes = len(forest.nodes)
    return Tree(forest, means[:nodes], squares[:nodes, sample.emphasis > 0])


def grow_forest(
    sample: Sample,
    limits: Limits,
    bagging: Bagging,
    seed: int,
    pools: Sequence[np.ndarray] | None = None,
    executor: Executor | None = None,
) -> Grown:
    """`bagging.trees` trees for each of `pools`, one pool after another.

    A pool is a training set, as a list of rows in which a row may repeat; by default there is one,
    of every row. Each gets the forest that a sample of just those rows would. The executor
    changes nothing in the result.
    """
    plan = plan_trees(sample, limits, bagging, seed, pools)
    total, step = len(plan.trees), max(1, _ROWS_IN_TASK // len(sample.x))
    in_turn = bagging.as_clus and (limits.subspace or limits.columns < sample.x.shape[1])
    if executor is None or in_turn or total <= step:
        return Grown(_grow(sample, limits, plan, bagging.as_clus, detailed=False)[0], plan)
    if bagging.as_clus:
        for index in range(total - 1):
            plan.trees["state"][index + 1] = bag_of(plan, index, len(sample.x))[1]
    spans = [(first, min(first + step, total)) for first in range(0, total, step)]
    forests, gains = zip(*executor.map(_grow_span, (sample, limits, plan), spans), strict=True)
    return Grown(joined(forests), plan._replace(gains=np.concatenate(gains)))


def plan_trees(
    sample: Sample,
    limits: Limits,
    bagging: Bagging,
    seed: int,
    pools: Sequence[np.ndarray] | None = None,
) -> Plan:
    order = np.arange(len(sample.x)) if bagging.as_clus else canonical_rows(sample)
    lists = (
        [order]
        if pools is None
        else [np.repeat(order, np.bincount(pool, minlength=len(order))[order]) for pool in pools]
    )
    sizes = np.array([len(rows) for rows in lists])
    trees = np.zeros((len(lists), bagging.trees), kernels.TREE)
    trees["pool_stop"] = np.cumsum(sizes)[:, None]
    trees["pool_start"] = trees["pool_stop"] - sizes[:, None]
    trees["bag_size"] = sizes[:, None] if bagging.size is None else bagging.size
    trees["max_depth"] = limits.max_depth if bagging.depths is None else bagging.depths
    trees["state"] = (
        initial_state(seed)
        if bagging.as_clus
        else generator(seed, "trees").integers(2**48, size=trees.shape)
    )
    gains = np.zeros((trees.size, sample.x.shape[1]))
    return Plan(trees.ravel(), np.concatenate(lists).astype(np.uint32), gains)


def bag_of(plan: Plan, index: int, rows: int) -> tuple[np.ndarray, int]:
    """How often each row is in a tree's bag, and the state of its stream after the draws."""
    tree, counts = plan.trees[index], np.empty(rows, np.uint32)
    pool = plan.pools[tree["pool_start"] : tree["pool_stop"]]
    return counts, draw_bag(tree["state"], pool, tree["bag_size"], counts)


def _grow_span(
    shared: tuple[Sample, Limits, Plan], span: tuple[int, int]
) -> tuple[Forest, np.ndarray]:
    sample, limits, plan = shared
    part = Plan(plan.trees[slice(*span)], plan.pools, plan.gains[slice(*span)].copy())
    return _grow(sample, limits, part, one_stream=False, detailed=False)[0], part.gains


def _grow(
    sample: Sample, limits: Limits, plan: Plan, one_stream: bool, detailed: bool
) -> tuple[Forest, Details]:
    (rows, columns), trees = sample.x.shape, len(plan.trees)
    growth = kernels.Growth(
        # Shares of a row's weight add up to the limit only to within rounding.
        float(limits.min_weight) * (1 - TINY),
        int(limits.min_rows),
        limits.critical,
        NO_LIMIT if limits.subsets else 1,
        bool(limits.subspace),
        bool(limits.middle),
        bool(one_stream),
    )
    stacked, drawn = 3 * rows + 64, min(limits.columns, columns)
    order = new_order(rows, drawn)
    lanes = np.arange(len(order.keys) * LANES, dtype=np.uint32) % np.uint32(columns)
    work = kernels.Work(
        new_metric(sample),
        new_cluster(sample),
        new_cluster(sample),
        order,
        new_tallies(sample),
        np.empty(rows, np.uint32),
        np.zeros(columns, np.bool_),
        lanes[:drawn],
        lanes,
        np.empty(len(lanes)),
        np.empty(order.keys.shape[1:]),
        np.empty(256, kernels.PENDING),
        np.empty(stacked, np.uint32),
        np.empty(stacked),
    )
    widest = sample.levels[sample.nominal].max(initial=0)
    forest = Forest(
        np.empty(0, NODE),
        np.empty(0),
        np.empty((0, (widest + 7) // 8), np.uint8),
        np.empty((0, sample.y.shape[1])),
        np.zeros(trees + 1, np.int64),
    )
    # A leaf in which a target is never known takes the mean of the nearest ancestor that has one.
    gapped = bool(np.isnan(sample.y).any())
    in_tree = min(rows, 2 ** min(int(plan.trees["max_depth"].max()), 31)) + 1
    done, room = 0, max(in_tree, min(trees * in_tree, 20_000))
    while True:
        _resize(forest, room, 2 * room)
        details = Details(
            np.empty((2 * in_tree * (detailed or gapped), sample.y.shape[1])),
            np.empty((2 * in_tree * detailed, len(sample.emphasis))),
        )
        if gapped:  # for a bag that has no value of a target at all
            details.means[0] = np.nanmean(sample.y, axis=0)
        before = done
        done, lack = kernels.grow_trees(sample, growth, plan, done, work, forest, details)
        leaves = int(forest.leaf_starts[done])
        if done == trees:
            _resize(forest, leaves, 2 * leaves - trees)
            return forest, details
        # Rows with missing values go down both branches, so nothing bounds a tree in advance.
        if lack == kernels.NO_ROOM_FOR_ROWS:
            pending, stack, weights = (np.tile(each, 2) for each in work[-3:])
            work = work._replace(pending=pending, rows=stack, weights=weights)
        else:
            in_tree *= 2 if done == before else 1
            room = max(room, int(leaves * 1.01 * trees / max(done, 1)) + in_tree)


def _resize(forest: Forest, leaves: int, nodes: int) -> None:
    """In place, because a copy would double the memory that a large forest needs."""
    for array, length in zip(forest, (nodes, nodes, nodes, leaves), strict=False):
        array.resize((length, *array.shape[1:]), refcheck=False)
