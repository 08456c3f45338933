"""The training rows, laid out for the kernels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.vector_math import LANES
from quakefit.base.seeds import generator
from quakefit.formulas.expression.trees import Tree, evaluate, inputs_of
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import standardised
from quakefit.formulas.search.constraints import pairs_along, required_pairs
from quakefit.formulas.search.intervals import LARGEST, widened
from quakefit.formulas.search.terminals import terminals_of
from quakefit.formulas.settings import SearchSettings

# Pairs of points for an input with a required trend, for an intensity measure, and for any other.
_REQUIRED_PAIRS, _MEASURE_PAIRS, _OTHER_PAIRS = 256, 48, 16
# Past the first, float32 shows only rounding. Past the second, a huge weight cancels the intercept.
_FLAT, _NEARLY_FLAT = 1e-5, 2e-4
_MOST_WATCHED = 64  # inputs; with more, reversals are found only in finished formulas


class Layout(NamedTuple):
    """Rows sorted by fold, each fold padded to whole vectors, and then pairs of extra rows.

    Trend pairs come first: those with `floors` (see `constraints.Pairs`), and then blocks across
    each of which a prediction should move one way. A probe pair is a row that holds the least or
    greatest value of an input, and that row pushed out to the edge of `box`. Probes show what a
    gene does just outside the data.
    """

    inputs: np.ndarray  # float32 (terminals, padded rows + 2·trends + 2·probes)
    target: np.ndarray  # float32 (padded rows,), standardised; 0 in the padding
    present: np.ndarray  # float32 (padded rows,), 1 for a row and 0 in the padding
    edges: np.ndarray  # (folds + 1,) where each fold starts
    box: np.ndarray  # (terminals, 2) the widened range of each
    rows: int
    trends: int
    floors: np.ndarray  # standardised like the target
    blocks: np.ndarray  # (blocks, 3): the first pair, the end, and 1 if it must not reverse
    required: np.ndarray  # bool (required inputs, terminals): the terminals that hold each
    logarithms: np.ndarray  # bool (terminals,)
    plain: bool  # whether contrived genes are refused
    flat: float  # a gene that varies by less than this share of its mean is a constant


def lay_out(sample: Sample, folds: np.ndarray, settings: SearchSettings, seed: int) -> Layout:
    """Of a long table, a random sample stands for the rows. The ranges are those of all of them."""
    values, terminals = list(sample.columns.values()), terminals_of(sample.columns, settings)
    box = np.array([widened(column, settings.range_margin) for column in values])
    pairs, floors, blocks = _trend_pairs(sample, settings, generator(seed, "trends"))
    kept = np.ones(len(folds), np.bool_)
    if len(folds) > settings.search_rows:
        kept = generator(seed, "rows").permutation(len(folds)) < settings.search_rows
    members = [np.flatnonzero(kept & (folds == fold)) for fold in np.unique(folds[kept])]
    padded = [np.pad(rows, (0, -len(rows) % LANES), mode="edge") for rows in members]
    order = np.concatenate(padded)
    present = np.concatenate(
        [np.arange(len(room)) < len(rows) for rows, room in zip(members, padded, strict=True)]
    )
    points = np.hstack([[column[order] for column in values], pairs, _probes(values, box)])
    inputs = _values_of(terminals, dict(zip(sample.columns, points, strict=True)))
    holding = [[name in inputs_of(terminal) for terminal in terminals] for name in settings.require]
    plain = settings.select == "simplest" and not settings.start  # a user's own forms may be any
    return Layout(
        # No gene gets to read a terminal that the clip changes: its box is out of bounds.
        np.ascontiguousarray(np.clip(inputs, -LARGEST, LARGEST), dtype=np.float32),
        (standardised(sample.target)[order] * present).astype(np.float32),
        present.astype(np.float32),
        np.cumsum([0, *map(len, padded)]),
        _values_of(terminals, dict(zip(sample.columns, box, strict=True))),
        int(kept.sum()),
        pairs.shape[1] // 2,
        floors / (sample.target.std() or 1.0) if floors.any() else floors,
        blocks,
        np.array(holding, np.bool_).reshape(-1, len(terminals)),
        np.array([getattr(leaf, "operator", "") == "ln_abs" for leaf in terminals]),
        plain,
        _NEARLY_FLAT if plain else _FLAT,
    )


def typical_box(sample: Sample, terminals: Sequence[Tree]) -> np.ndarray:
    """The middle of each terminal's range, (terminals, 2), which sets the size of new constants."""
    ends = {}
    for name, column in sample.columns.items():
        least, low, high, most = np.quantile(column, [0, 0.2, 0.8, 1])
        ends[name] = np.array([low, high] if low < high else [least, most])
    return _values_of(terminals, ends).clip(-LARGEST, LARGEST)


def _values_of(terminals: Sequence[Tree], points: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.array([evaluate(terminal, points) for terminal in terminals])


def _trend_pairs(
    sample: Sample, settings: SearchSettings, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points, floors = required_pairs(sample, settings, _REQUIRED_PAIRS, random)
    parts, blocks, first = [points], [], len(floors)
    watched = settings.select == "simplest" and len(sample.columns) <= _MOST_WATCHED
    for name in sample.columns:
        is_measure = name in settings.intensities
        if is_measure or watched:
            count = _MEASURE_PAIRS if is_measure else _OTHER_PAIRS
            parts.append(pairs_along(sample.columns, name, count, random))
            blocks.append((first, first + count, is_measure))
            first += count
    return np.hstack(parts), floors, np.array(blocks, np.int64).reshape(-1, 3)


def _probes(values: list[np.ndarray], box: np.ndarray) -> np.ndarray:
    rows = np.array([(column.argmin(), column.argmax()) for column in values]).repeat(2)
    probes, inputs = np.array([column[rows] for column in values]), np.arange(len(values))
    probes[inputs, 4 * inputs + 1], probes[inputs, 4 * inputs + 3] = box.T
    return probes
