"""The training rows, laid out for the kernels."""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.vector_math import LANES
from quakefit.base.seeds import generator
from quakefit.formulas.constraints import trend_pairs
from quakefit.formulas.expression.intervals import LARGEST, widened
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import standardised
from quakefit.formulas.settings import SearchSettings

_TREND_PAIRS = 256  # for each input with a required trend


class Layout(NamedTuple):
    """Rows sorted by fold, each fold padded to whole vectors, and then pairs of extra rows.

    A trend pair is two points of which the second must not predict less. A probe pair is a row
    that holds the least or greatest value of an input, and that row pushed out to the edge of
    `box`. Probes show what a gene does just outside the data.
    """

    inputs: np.ndarray  # float32 (inputs, padded rows + 2·trends + 2·probes)
    target: np.ndarray  # float32 (padded rows,), standardised; 0 in the padding
    present: np.ndarray  # float32 (padded rows,), 1 for a row and 0 in the padding
    edges: np.ndarray  # (folds + 1,) where each fold starts
    box: np.ndarray  # (inputs, 2) the widened range of each input
    rows: int
    trends: int
    required: np.ndarray  # inputs, by position


def lay_out(sample: Sample, folds: np.ndarray, settings: SearchSettings, seed: int) -> Layout:
    """Of a long table, a random sample stands for the rows. The ranges are those of all of them."""
    names, values = list(sample.columns), list(sample.columns.values())
    box = np.array([widened(column, settings.range_margin) for column in values])
    pairs = trend_pairs(sample.columns, settings, _TREND_PAIRS, generator(seed, "trends"))
    kept = np.ones(len(folds), np.bool_)
    if len(folds) > settings.search_rows:
        kept = generator(seed, "rows").permutation(len(folds)) < settings.search_rows
    members = [np.flatnonzero(kept & (folds == fold)) for fold in np.unique(folds[kept])]
    padded = [np.pad(rows, (0, -len(rows) % LANES), mode="edge") for rows in members]
    order = np.concatenate(padded)
    present = np.concatenate(
        [np.arange(len(room)) < len(rows) for rows, room in zip(members, padded, strict=True)]
    )
    inputs = np.hstack([[column[order] for column in values], pairs, _probes(values, box)])
    return Layout(
        # No gene gets to read an input that the clip changes: its box is out of bounds.
        np.ascontiguousarray(np.clip(inputs, -LARGEST, LARGEST), dtype=np.float32),
        (standardised(sample.target)[order] * present).astype(np.float32),
        present.astype(np.float32),
        np.cumsum([0, *map(len, padded)]),
        box,
        int(kept.sum()),
        pairs.shape[1] // 2,
        np.array([names.index(name) for name in settings.require], np.int64),
    )


def typical_box(sample: Sample) -> np.ndarray:
    """The middle of each input's range, (inputs, 2), which sets the size of new constants."""
    box = np.array([np.quantile(column, [0.2, 0.8]) for column in sample.columns.values()])
    whole = np.array([(column.min(), column.max()) for column in sample.columns.values()])
    return np.where(box[:, :1] < box[:, 1:], box, whole).clip(-LARGEST, LARGEST)


def _probes(values: list[np.ndarray], box: np.ndarray) -> np.ndarray:
    rows = np.array([(column.argmin(), column.argmax()) for column in values]).repeat(2)
    probes, inputs = np.array([column[rows] for column in values]), np.arange(len(values))
    probes[inputs, 4 * inputs + 1], probes[inputs, 4 * inputs + 3] = box.T
    return probes
