"""Training rows, laid out once for every tree that grows on them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.trees.tree.ordering import MOST_ROWS

BLOCK = 4  # clustering columns that the split search adds up together
# Measures of impurity. The first two are sums of squares, which for classes are the Gini index.
# Clus scales a sum up for missing values, in a way that depends on where the column's zero lies.
KNOWN_VALUES, SCALED_UP, ENTROPY = range(3)


class Sample(NamedTuple):
    """NaN is a missing value. A nominal column holds codes from 0."""

    x: np.ndarray  # [row, descriptive column]
    ranks: np.ndarray  # the same shape: 0 for the highest value, or the code; `levels` if missing
    levels: np.ndarray  # distinct values in each column
    nominal: np.ndarray
    y: np.ndarray  # [row, target]
    weights: np.ndarray
    # The clustering columns, standardised and then parted by whether they have missing values.
    complete: np.ndarray  # padded with zeros to whole blocks
    incomplete: np.ndarray
    emphasis: np.ndarray  # the weight of each of those columns in the heuristic; 0 for padding
    normalised: np.ndarray
    impurity: int

    def rows(self, chosen: np.ndarray) -> "Sample":
        """A resample, which must be no smaller: a sort's keys are sized by the rows."""
        by_row = ("x", "ranks", "y", "weights", "complete", "incomplete")
        return self._replace(**{name: getattr(self, name)[chosen] for name in by_row})


class Clustering(NamedTuple):
    """The columns whose variance a split should reduce. The other fields take one value for all
    columns, or one for each."""

    values: np.ndarray  # [row, column]
    categories: ArrayLike = 0  # how many values a nominal column can take; 0 if it is numeric
    emphasis: ArrayLike = 1.0
    normalised: ArrayLike = True  # whether the emphasis is divided by the column's variance


def prepare(
    x: np.ndarray,
    y: np.ndarray,
    clustering: Clustering | None = None,
    *,
    categories: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    impurity: int = KNOWN_VALUES,
) -> Sample:
    """The clustering columns are `y` unless given. `categories` is as in `Clustering`, for `x`.

    For `ENTROPY` the clustering columns must all be nominal, and they count alike.
    """
    x, y = (np.require(values, np.float64, ["C", "W"]) for values in (x, y))
    if not 0 < len(x) <= MOST_ROWS:
        raise InputError(f"Trees need from 1 to {MOST_ROWS:,} rows, not {len(x):,}.")
    categories = np.zeros(x.shape[1], int) if categories is None else np.asarray(categories)
    weights = np.ones(len(x)) if weights is None else np.array(weights, np.float64)
    ranks, levels = _ranks(x, categories)

    columns, emphasis, normalised = _numeric(clustering or Clustering(y), weights)
    if impurity == ENTROPY:
        ones, none = np.ones(columns.shape[1]), np.empty((len(x), 0))
        parts = none, np.ascontiguousarray(columns), ones, ones > 0
        return Sample(x, ranks, levels, categories > 0, y, weights, *parts, impurity)
    varies = np.fmax.reduce(columns) > np.fmin.reduce(columns)
    varies[0] |= not varies.any()  # the others would add nothing to any sum of squares
    columns, emphasis, normalised = columns[:, varies], emphasis[varies], normalised[varies]
    gapped = np.isnan(columns).any(axis=0)
    low, high = np.fmin.reduce(columns), np.fmax.reduce(columns)
    centres = np.where(gapped & (impurity == SCALED_UP), 0.0, low / 2 + high / 2)
    reach = np.where(high > low, high / 2 - low / 2, 1.0)
    columns = (columns - centres) / reach
    emphasis = emphasis * np.where(normalised, 1.0, reach) ** 2
    padding = np.zeros((len(x), -(~gapped).sum() % BLOCK))
    return Sample(
        x,
        ranks,
        levels,
        categories > 0,
        y,
        weights,
        np.ascontiguousarray(np.hstack([columns[:, ~gapped], padding])),
        np.ascontiguousarray(columns[:, gapped]),
        np.concatenate([emphasis[~gapped], padding[0], emphasis[gapped]]),
        np.concatenate([normalised[~gapped], padding[0] > 0, normalised[gapped]]),
        impurity,
    )


def _numeric(clustering: Clustering, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The columns, their emphasis and whether each is normalised. A nominal column becomes an
    indicator for each value. Their variances add up to its Gini index, and they share its emphasis.
    """
    values = np.asarray(clustering.values, np.float64)
    sizes, emphasis, normalised = (np.broadcast_to(v, values.shape[1]) for v in clustering[1:])
    emphasis, numeric = emphasis / values.shape[1], sizes == 0
    parts = [(values[:, numeric], emphasis[numeric], normalised[numeric])]
    for column in np.flatnonzero(sizes):
        codes = values[:, column, None]
        indicators = np.where(np.isnan(codes), np.nan, codes == np.arange(sizes[column]))
        held = np.nansum(indicators * weights[:, None], axis=0)
        variances = held * (held.sum() - held)
        shared = normalised[column] and variances.any()
        shares = variances / variances.sum() if shared else np.ones(len(held))
        parts.append((indicators, emphasis[column] * shares, normalised[column].repeat(len(held))))
    return tuple(map(np.hstack, zip(*parts, strict=True)))


def canonical_rows(sample: Sample) -> np.ndarray:
    """The rows in an order that their values fix, so that their given order changes no bag."""
    # Big-endian bytes compare as the numbers do, and one sort of them is far quicker than lexsort.
    keys = np.hstack([sample.ranks.astype(">u4").view("u1"), sample.y.astype(">f8").view("u1")])
    return keys.view(f"S{keys.shape[1]}").ravel().argsort()


def _ranks(x: np.ndarray, categories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ranks, levels = np.empty(x.shape, np.uint32), np.empty(x.shape[1], np.int64)
    # A few columns at a time, when all of them at once would take much memory.
    step = max(1, 100_000 // len(x))
    for first in range(0, x.shape[1], step):
        part = slice(first, first + step)
        values = np.ascontiguousarray(-x[:, part].T)
        order = np.argsort(values)  # NaN comes last
        ordered = np.take_along_axis(values, order, 1)
        known = ordered == ordered
        fresh = known.copy()
        fresh[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
        levels[part] = fresh.sum(axis=1)
        np.put_along_axis(ranks[:, part].T, order, fresh.cumsum(axis=1) - known, 1)
    for column in np.flatnonzero(categories):
        levels[column] = categories[column]
        ranks[:, column] = np.nan_to_num(x[:, column], nan=categories[column])
    return ranks, levels
