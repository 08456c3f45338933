"""Top-down induction of trees: the function PCT of the paper's Table 1."""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel, kernel_part
from quakefit.trees.forest import LEAF, Forest, has_member
from quakefit.trees.tree.clusters import TINY, Cluster, Metric, describe, fit_metric
from quakefit.trees.tree.draws import draw_bag, draw_columns
from quakefit.trees.tree.ordering import LANES, Order, sort_few, sort_many, unpack
from quakefit.trees.tree.sample import ENTROPY, Sample
from quakefit.trees.tree.splitting import (
    MARGIN,
    Bounds,
    Tallies,
    best_subset,
    best_threshold,
    screen,
)

NO_ROOM_FOR_NODES, NO_ROOM_FOR_ROWS = -1, -2
_NEAR = 100 * MARGIN  # a gain further below the highest has no say in which test wins
TREE = np.dtype(
    [
        ("state", np.int64),  # of its random stream
        ("pool_start", np.int64),
        ("pool_stop", np.int64),
        ("bag_size", np.int64),  # 0 for the whole pool
        ("max_depth", np.int64),
    ]
)
PENDING = np.dtype([(name, np.int64) for name in ("node", "parent", "depth", "start", "stop")])


class Growth(NamedTuple):
    least_weight: float
    least_rows: int
    critical: np.ndarray  # F by degrees of freedom, the last for all beyond; empty for no F-test
    largest_subset: int
    subspace: bool  # draw the columns once for the tree, and not at each node
    middle: bool  # put a threshold halfway to the next value
    one_stream: bool  # each tree draws on from where the last one stopped, as in Clus


class Plan(NamedTuple):
    trees: np.ndarray
    pools: np.ndarray  # training sets, end to end, as lists of rows
    gains: np.ndarray  # [tree, column]: the fall in SS that each column's tests bring


class Details(NamedTuple):
    """About each node of the tree in hand. They have no rows unless they are wanted."""

    means: np.ndarray  # [node, target]
    squares: np.ndarray  # [node, clustering column]


class Work(NamedTuple):
    metric: Metric
    cluster: Cluster  # the node's rows
    known: Cluster  # those of them that have a value in one column
    order: Order
    tallies: Tallies
    counts: np.ndarray  # [row], in the bag
    taken: np.ndarray  # [column]
    columns: np.ndarray  # those that the node may test: the start of `lanes`
    lanes: np.ndarray  # padded to whole groups
    highest: np.ndarray  # [lane]: no less than that column's best gain
    lengths: np.ndarray  # room for the screening
    # A stack of the nodes still to grow, and one of their rows.
    pending: np.ndarray
    rows: np.ndarray
    weights: np.ndarray


class _Test(NamedTuple):
    column: int
    gain: float
    share: float  # of the known weight, that passes
    last_row: int  # the lowest that passes a numeric test
    next_row: int  # the highest that fails it


@kernel(allocates=False)
def grow_trees(
    sample: Sample,
    growth: Growth,
    plan: Plan,
    first: int,
    work: Work,
    out: Forest,
    details: Details,
) -> tuple[int, int]:
    """Grow the plan's trees from `first` on. Gives the tree that it stopped at, and what that
    tree had no room for, if it is not past the last."""
    for index in range(first, len(plan.trees)):
        tree = plan.trees[index]
        pool = plan.pools[tree.pool_start : tree.pool_stop]
        if index == first or tree.pool_start != plan.trees[index - 1].pool_start:
            draw_bag(tree.state, pool, 0 * tree.bag_size, work.counts)  # not a literal: one compile
            count = _bagged(sample, work.counts, work.cluster.rows, work.cluster.weights)
            fit_metric(sample, work.cluster, count, work.metric)
        state = _grow_tree(sample, growth, plan, index, pool, work, out, details)
        if state < 0:
            return index, state
        if growth.one_stream and index + 1 < len(plan.trees):
            plan.trees[index + 1].state = state
    return len(plan.trees), 0


@kernel(allocates=False)
def _bagged(sample: Sample, counts: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> int:
    kept = 0
    for row in range(len(counts)):
        rows[kept], weights[kept] = row, counts[row] * sample.weights[row]
        kept += weights[kept] > 0
    return kept


@kernel_part
def _grow_tree(
    sample: Sample,
    growth: Growth,
    plan: Plan,
    index: int,
    pool: np.ndarray,
    work: Work,
    out: Forest,
    details: Details,
) -> int:
    tree, cluster, pending = plan.trees[index], work.cluster, work.pending
    state = draw_bag(tree.state, pool, tree.bag_size, work.counts)
    _push(pending, 0, 0, 0, 0, 0, _bagged(sample, work.counts, work.rows, work.weights))
    for column in range(plan.gains.shape[1]):
        plan.gains[index, column] = 0.0
    if growth.subspace:
        state = draw_columns(state, len(work.taken), work.taken, work.columns)
    redraw = len(work.columns) < len(work.taken) and not growth.subspace
    leaf_start = out.leaf_starts[index]
    root, nodes, leaves, waiting = 2 * leaf_start - index, 1, 0, 1
    room = len(out.values) - leaf_start
    if len(details.means):
        room = min(room, len(details.means) // 2)

    while waiting:
        if leaves + waiting >= room:
            return NO_ROOM_FOR_NODES
        waiting -= 1
        entry = pending[waiting]
        node, parent, depth, start = entry.node, entry.parent, entry.depth, entry.start
        count, weight = entry.stop - start, 0.0
        for i in range(count):
            cluster.rows[i] = work.rows[np.uint64(start + i)]
            cluster.weights[i] = work.weights[np.uint64(start + i)]
            weight += cluster.weights[i]
        out.weights[root + node] = weight
        if len(details.means):
            _mean(sample, cluster, count, details.means[parent], details.means[node])

        shallow = depth < tree.max_depth
        divisible = shallow and weight >= 2 * growth.least_weight
        if redraw and (divisible or (growth.one_stream and shallow)):
            state = draw_columns(state, len(work.taken), work.taken, work.columns)
        test, members = _Test(LEAF, 0.0, 0.0, 0, 0), out.members[root + node]
        if divisible or len(details.squares):
            _, squares = describe(sample, work.metric, cluster, count)
            for column in range(details.squares.shape[1] * (len(details.squares) > 0)):
                details.squares[node, column] = cluster.squares[column]
            # Clus's sums over missing values can be negative, and still fall.
            pure = squares < TINY and (sample.impurity == ENTROPY or not len(cluster.moments))
            if divisible and count > 1 and not pure:
                test = _best_test(sample, growth, work, count, weight, squares, members)

        record = out.nodes[root + node]
        record.column, record.threshold = test.column, 0.0
        if test.column == LEAF or not sample.nominal[test.column]:
            for byte in range(len(members)):
                members[byte] = 0
        if test.column == LEAF:
            values = out.values[leaf_start + leaves]
            _mean(sample, cluster, count, details.means[parent] if node else values, values)
            record.child = leaves
            leaves += 1
            continue
        if start + 2 * count >= len(work.rows) or waiting + 2 > len(pending):
            return NO_ROOM_FOR_ROWS
        record.threshold, record.child = _threshold(sample, growth, test), nodes
        plan.gains[index, test.column] += test.gain
        middle, stop = _divide(sample, work, test, out.members, root + node, start, count)
        _push(pending, waiting, nodes + 1, node, depth + 1, start, middle)
        _push(pending, waiting + 1, nodes, node, depth + 1, middle, stop)
        nodes, waiting = nodes + 2, waiting + 2
    out.leaf_starts[index + 1] = leaf_start + leaves
    return state


@kernel(inline=True, allocates=False)
def _push(
    pending: np.ndarray, place: int, node: int, parent: int, depth: int, start: int, stop: int
) -> None:
    entry = pending[place]
    entry.node, entry.parent, entry.depth, entry.start, entry.stop = (
        node,
        parent,
        depth,
        start,
        stop,
    )


@kernel(inline=True, allocates=False)
def _mean(
    sample: Sample, cluster: Cluster, count: int, fallback: np.ndarray, out: np.ndarray
) -> None:
    """Each target's mean over its known values. `fallback` is read only if it has none."""
    for target in range(len(out)):
        total = known = 0.0
        for i in range(count):
            value = sample.y[cluster.rows[i], target]
            if value == value:
                total += cluster.weights[i] * value
                known += cluster.weights[i]
        out[target] = total / known if known > 0 else fallback[target]


@kernel_part
def _best_test(
    sample: Sample,
    growth: Growth,
    work: Work,
    count: int,
    weight: float,
    squares: float,
    members: np.ndarray,
) -> _Test:
    """Columns are tried in order, and thresholds from high to low. The first of equals wins."""
    best, order, whole, tallies = (
        _Test(LEAF, 0.0, 0.0, 0, 0),
        work.order,
        work.cluster,
        work.tallies,
    )
    few, wanted = count <= order.keys.shape[1], -np.inf
    if few:
        bounds = Bounds(count, weight, growth.least_weight, growth.least_rows, 0.0)
        wanted = max(_screened(sample, work, bounds) - _NEAR, TINY / 2)
    for place in range(len(work.columns)):
        if few and work.highest[place] < wanted:
            continue
        column = int(np.int64(work.columns[place]))
        missing = sample.levels[column]
        if few:
            unpack(order, place, count)
        else:
            sort_many(sample.ranks, column, missing, whole.rows, count, order)
        # A test is judged on the rows that have a value for it.
        cluster, known, known_weight, known_squares = whole, count, weight, squares
        while known and order.ranks[0, known - 1] == missing:
            known -= 1
        if known < 2 or order.ranks[0, 0] == order.ranks[0, known - 1]:
            continue
        if known < count:
            cluster = work.known
            for i in range(known):
                source = order.places[0, i]
                cluster.rows[i], cluster.weights[i] = whole.rows[source], whole.weights[source]
                order.places[0, i] = i
            known_weight, known_squares = describe(sample, work.metric, cluster, known)

        least = _least_gain(growth.critical, known_weight, known_squares)
        # Information gain is compared for each row that has a value, and not in total.
        scale = weight / known_weight if sample.impurity == ENTROPY else 1.0
        bar = least if best.column == LEAF else max(least, (best.gain + MARGIN) / scale)
        if sample.nominal[column]:
            bounds = Bounds(known, known_weight, growth.least_weight, growth.least_rows, least)
            gain, passing_weight = best_subset(
                sample, work.metric, cluster, column, growth.largest_subset, bounds, tallies
            )
            if gain > bar:
                best = _Test(column, scale * gain, passing_weight / known_weight, 0, 0)
                for byte in range(len(members)):
                    members[byte] = 0
                for code in range(missing):
                    members[code >> 3] |= tallies.chosen[code] << (code & 7)
        else:
            bounds = Bounds(known, known_weight, growth.least_weight, growth.least_rows, bar)
            gain, passing, passing_weight = best_threshold(
                sample, work.metric, cluster, order, bounds, tallies
            )
            if passing:
                last_row = int(np.int64(cluster.rows[order.places[0, passing - 1]]))
                next_row = int(np.int64(cluster.rows[order.places[0, passing]]))
                best = _Test(
                    column, scale * gain, passing_weight / known_weight, last_row, next_row
                )
        if best.column != LEAF:
            wanted = max(wanted, (best.gain + MARGIN) * (1 - 1e-12))
    return best


@kernel(inline=True, allocates=False)
def _screened(sample: Sample, work: Work, bounds: Bounds) -> float:
    """Sort by every column, and fill in `work.highest`. Gives the highest gain that is certain."""
    order, cluster, top = work.order, work.cluster, 0.0
    for group in range(len(order.keys)):
        sort_few(sample.ranks, work.lanes, group, cluster.rows, bounds.rows, order)
        if not len(cluster.moments):
            screen(cluster, order, group, bounds, work.lengths, work.highest)
    for place in range(len(work.columns)):
        column = work.columns[place]
        last = order.keys[place // LANES, bounds.rows - 1, place % LANES] >> order.bits
        if len(cluster.moments) or sample.nominal[column] or last == sample.levels[column]:
            work.highest[place] = np.inf
        else:
            top = max(top, work.highest[place])
    return top


@kernel(inline=True, allocates=False)
def _least_gain(critical: np.ndarray, weight: float, squares: float) -> float:
    """F = df·gain/(SS − gain) passes its critical value exactly when the gain passes this."""
    if len(critical) == 0:
        return TINY
    freedom = int(np.floor(weight - 1.5))
    if freedom <= 0:
        return np.inf
    value = critical[min(freedom, len(critical) - 1)]
    return max(TINY, squares * value / (freedom + value))


@kernel(inline=True, allocates=False)
def _threshold(sample: Sample, growth: Growth, test: _Test) -> float:
    if sample.nominal[test.column]:
        return np.nan
    low, high = sample.x[test.next_row, test.column], sample.x[test.last_row, test.column]
    halfway = low / 2 + high / 2
    return halfway if growth.middle and low < halfway < high else low


@kernel(inline=True, allocates=False)
def _divide(
    sample: Sample, work: Work, test: _Test, members: np.ndarray, node: int, start: int, count: int
) -> tuple[int, int]:
    """Stack the no child's rows and then the yes child's. Gives where each ends. A row with no
    value goes to both, with each one's share of its weight."""
    cluster, column = work.cluster, np.uint32(test.column)
    missing, first_failing = sample.levels[column], sample.ranks[test.next_row, column]
    nominal, end, middle = sample.nominal[column], np.uint64(start), 0
    for side in (False, True):
        middle, share = int(np.int64(end)), test.share if side else 1 - test.share
        for i in range(count):
            rank = sample.ranks[cluster.rows[i], column]
            work.rows[end], work.weights[end] = cluster.rows[i], cluster.weights[i]
            if rank == missing:
                work.weights[end] *= share
                end += np.uint64(1)
            else:
                passes = has_member(members, node, rank) if nominal else rank < first_failing
                end += np.uint64(passes == side)
    return middle, int(np.int64(end))
