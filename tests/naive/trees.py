"""A predictive clustering tree by plain recursion, with every sum of squares computed afresh."""

import numpy as np
from scipy import stats


def squares(c, w, scales):
    total = 0.0
    for column, scale in zip(c.T, scales, strict=True):
        known = ~np.isnan(column)
        if known.any():
            mean = np.average(column[known], weights=w[known])
            total += scale * (w[known] * (column[known] - mean) ** 2).sum()
    return total


def gini(labels, w):
    return w.sum() * (1 - sum((w[labels == k].sum() / w.sum()) ** 2 for k in set(labels)))


def entropy(labels, w):
    shares = [w[labels == k].sum() / w.sum() for k in set(labels)]
    return -w.sum() * sum(p * np.log2(p) for p in shares)


def grow(x, y, c=None, w=None, sizes=None, least=2, depth=99, level=None, impurity=None):
    """Nested tuples: (column, test, share, yes, no), or a leaf's means. With an `impurity`, the
    columns of `c` are class codes."""
    c, w = y if c is None else c, np.ones(len(x)) if w is None else w
    sizes = np.zeros(x.shape[1], int) if sizes is None else sizes
    variances = [squares(v[:, None], w, [1]) / w[~np.isnan(v)].sum() for v in c.T]
    scales = [1 / (v * c.shape[1]) if v > 1e-20 else 0 for v in variances]

    if impurity is gini:
        scales = [w.sum() / gini(labels, w) / c.shape[1] for labels in c.T]

    def spread(rows, w):
        if impurity is None:
            return squares(c[rows], w, scales)
        each = [impurity(labels, w) for labels in c[rows].T]
        return np.dot(each, scales) if impurity is gini else sum(each)

    def gain(rows, w, passes):
        if min(w[passes].sum(), w[~passes].sum()) < least * (1 - 1e-9):
            return -np.inf
        after = sum(spread(rows[side], w[side]) for side in (passes, ~passes))
        fall = spread(rows, w) - after
        freedom = int(np.floor(w.sum() - 1.5))
        if level and (freedom < 1 or freedom * fall <= after * stats.f.isf(level, 1, freedom)):
            return -np.inf
        return fall if fall > 1e-9 else -np.inf

    def tests(rows, w, column):
        values = x[rows, column]
        if not sizes[column]:
            for threshold in np.unique(values)[-2::-1]:
                yield gain(rows, w, values > threshold), threshold
            return
        chosen, best = [], -np.inf
        while len(chosen) < sizes[column] - 1:
            others = [
                v for v in range(1 if sizes[column] == 2 else sizes[column]) if v not in chosen
            ]
            gains = [round(gain(rows, w, np.isin(values, [*chosen, v])), 10) for v in others]
            if max(gains) <= best:
                break
            chosen, best = [*chosen, others[np.argmax(gains)]], max(gains)
        yield best, chosen

    def node(rows, w, depth, above):
        known = ~np.isnan(y[rows])
        totals = w @ known
        means = np.where(totals > 0, w @ np.nan_to_num(y[rows]) / np.maximum(totals, 1e-300), above)
        best = -np.inf, None, None
        for column in range(x.shape[1] if depth else 0):
            has = ~np.isnan(x[rows, column])
            for fall, test in tests(rows[has], w[has], column):
                fall *= w.sum() / w[has].sum() if impurity is entropy else 1
                if fall > best[0] + 1e-6:
                    best = fall, column, test
        _, column, test = best
        if column is None:
            return means
        gap, passes = np.isnan(x[rows, column]), _passes(x[rows, column], test)
        share = w[passes].sum() / w[~gap].sum()
        children = (
            node(rows[side | gap], (w * np.where(gap, part, 1))[side | gap], depth - 1, means)
            for side, part in ((passes, share), (~passes, 1 - share))
        )
        return column, test, share, *children

    return node(np.flatnonzero(w), w[w > 0], depth, np.nan)


def _passes(values, test):
    return np.isin(values, test) if isinstance(test, list) else values > test


def predict(tree, row):
    if not isinstance(tree, tuple):
        return tree
    column, test, share, yes, no = tree
    if np.isnan(row[column]):
        return share * predict(yes, row) + (1 - share) * predict(no, row)
    return predict(yes if _passes(row[column], test) else no, row)
