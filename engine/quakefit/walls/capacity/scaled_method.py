"""The default method: a forest on a curve that mechanics has made dimensionless.

A curve's numbers are a power-law trend plus a share of what a forest makes of the rest. The trend's
penalty, the forest's share and the band all come from folds of whole groups.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.executor import Executor
from quakefit.base.saved import damaged, field, names, numbers
from quakefit.base.seeds import derive_seed
from quakefit.base.splits import group_folds
from quakefit.trees.forest import Forest
from quakefit.trees.growing import Bagging, Limits, columns_to_draw, grow_forest
from quakefit.trees.model import TreeModel
from quakefit.trees.sample import Clustering, prepare
from quakefit.trees.schema import Column, category_counts
from quakefit.walls import strength
from quakefit.walls.capacity import shape
from quakefit.walls.capacity.band import KNOTS, Band, calibrated_band, mistyped
from quakefit.walls.capacity.prediction import Banded, Prediction, scores
from quakefit.walls.capacity.trend import Terms, robust_fit
from quakefit.walls.curve import Curve
from quakefit.walls.envelope import Envelope
from quakefit.walls.headings import read_heading
from quakefit.walls.specimens import Specimens, is_wall_table
from quakefit.walls.wall import DESCRIPTORS, WALL_COLUMNS

_FOLDS = 5
_PENALTIES = (1e6, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0)
_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)
_BLOCKS = shape.STRENGTH, shape.DISPLACEMENTS, shape.SOFTENING
_EMPHASIS = np.array([5, 1, 1, 1, 1, 1, 2, 3, 1, 1, 1.0])
_OUTLYING = 4.0  # median residuals, at which the forest's targets are clipped
_WALL_NAMES = {read_heading(name).name for name in (*WALL_COLUMNS, *DESCRIPTORS)}


class Features(NamedTuple):
    columns: tuple[Column, ...]
    x: np.ndarray
    force: np.ndarray  # the scales of each specimen's curve, in kN and mm
    length: np.ndarray
    plain: int  # how many of the columns, from the first, are the table's own


def features(specimens: Specimens, typical: Mapping[str, float]) -> Features:
    """A wall's own columns give way to dimensionless numbers. Other columns stay as they are."""
    columns, x = specimens.columns, specimens.x
    if not typical:
        return Features(columns, x, np.ones(len(x)), np.ones(len(x)), len(columns))
    force, height, own = strength.mechanics(specimens.named, typical)
    plain = [i for i, c in enumerate(columns) if c.name not in _WALL_NAMES and c.name not in own]
    named = (*(columns[i] for i in plain), *map(Column, own))
    return Features(named, np.column_stack([x[:, plain], *own.values()]), force, height, len(plain))


@dataclass(frozen=True)
class ScaledCurves:
    typical: dict[str, float]  # stands in for a wall's missing properties; empty for other members
    terms: Terms
    trend: np.ndarray  # [1 + term, shape number]
    forest: TreeModel
    shares: np.ndarray  # [shape number]
    band: Band
    doubted: tuple[str, ...]  # training specimens that were taken for mistyped

    def predict(self, specimens: Specimens) -> list[Prediction]:
        own = features(specimens, self.typical)
        terms, _ = self.terms.of(own.x, own.columns)
        values = _along(terms, self.trend) + self.shares * self.forest.learner.predict(own.x)
        return _banded(self.band, _curves(values, own))

    def assumed(self, specimens: Specimens) -> dict[str, np.ndarray]:
        """For each property of a wall, the rows in which a typical value stands in for it."""
        own = strength.properties(specimens.named) if self.typical else {}
        return {name: np.isnan(values) for name, values in own.items()}

    def to_dict(self) -> dict[str, Any]:
        return {
            "typical": self.typical,
            "terms": self.terms.to_dict(),
            "trend": self.trend.tolist(),
            "shares": self.shares.tolist(),
            "band": {name: side.tolist() for name, side in self.band._asdict().items()},
            "doubted": list(self.doubted),
            "forest": self.forest.to_dict(),
        }

    @classmethod
    def from_dict(cls, content: object, training: Specimens) -> "ScaledCurves":
        listed, size = field(content, "typical", dict), len(shape.NAMES)
        if bool(listed) != is_wall_table([column.name for column in training.columns]):
            raise damaged('"typical" does not suit its columns')
        typical = {name: float(numbers(listed, name, ())) for name in strength.ORDINARY if listed}
        own, forest = (
            features(training, typical),
            TreeModel.from_dict(field(content, "forest", dict)),
        )
        if forest.columns != own.columns or forest.targets != shape.NAMES:
            raise damaged("its forest does not suit its columns")
        terms = Terms.from_dict(field(content, "terms", dict), len(own.columns))
        count = 1 + len(terms.of(own.x[:1], own.columns)[1])
        band = Band(*(numbers(field(content, "band", dict), s, KNOTS.shape) for s in Band._fields))
        trend, shares = (
            numbers(content, "trend", (count, size)),
            numbers(content, "shares", (size,)),
        )
        return cls(typical, terms, trend, forest, shares, band, names(content, "doubted"))


def fit_scaled(
    specimens: Specimens,
    envelopes: Sequence[Envelope],
    trees: int,
    level: float,
    seed: int,
    executor: Executor | None = None,
) -> tuple[ScaledCurves, dict[str, float]]:
    """The model, and its scores on the held-out folds."""
    typical = {}
    if is_wall_table([column.name for column in specimens.columns]):
        for name, values in strength.properties(specimens.named).items():
            known = values[~np.isnan(values)]
            typical[name] = float(np.median(known)) if len(known) else strength.ORDINARY[name]
    own = features(specimens, typical)
    y = np.array(list(map(shape.shape_numbers, envelopes, own.force, own.length)))
    groups, places = np.unique(specimens.groups, return_inverse=True)
    folds = group_folds(specimens.groups, min(_FOLDS, len(groups)), derive_seed(seed, "folds"))
    training = [*(folds != fold for fold in range(folds.max() + 1)), folds >= 0]

    scaling = Terms.fitted(own.x)
    terms, owners = scaling.of(own.x, own.columns)
    trends = np.zeros((len(training), 1 + terms.shape[1], y.shape[1]))
    for block, used_numbers in zip(
        _BLOCKS, (strength.STRENGTH_NUMBERS, *[strength.DRIFT_NUMBERS] * 2), strict=True
    ):
        wanted = np.array([i < own.plain or own.columns[i].name in used_numbers for i in owners])
        used = wanted & terms.any(axis=0)
        tried = [
            np.array([robust_fit(terms[t][:, used], y[t, block], p) for t in training])
            for p in _PENALTIES
        ]
        held = [_held_out([_along(terms[:, used], fit) for fit in fits], folds) for fits in tried]
        trends[:, np.append(True, used), block] = np.mean(
            tried, axis=0, where=_near_the_best(held, y[:, block], places)[:, None, None, None]
        )

    along = [_along(terms, trend) for trend in trends]
    forests = [
        _forest(own, rows, y - fitted, trees, derive_seed(seed, "forest", i), executor)
        for i, (rows, fitted) in enumerate(zip(training, along, strict=True))
    ]
    base, rest = _held_out(along, folds), _held_out([f.predict(own.x) for f in forests], folds)
    shares = np.empty(y.shape[1])
    for block in _BLOCKS:
        held = [(base + share * rest)[:, block] for share in _SHARES]
        shares[block] = np.mean(_SHARES, where=_near_the_best(held, y[:, block], places))
    curves = _curves(base + shares * rest, own)
    band = calibrated_band(curves, envelopes, level)
    forest = TreeModel(own.columns, shape.NAMES, forests[-1])
    doubted = tuple(specimens.rows(mistyped(curves, envelopes)).ids)
    model = ScaledCurves(typical, scaling, trends[-1], forest, shares, band, doubted)
    return model, scores(_banded(band, curves), envelopes)


def _along(terms: np.ndarray, trend: np.ndarray) -> np.ndarray:
    return trend[0] + np.einsum("rt,ty->ry", terms, trend[1:])


def _held_out(by_fold: Sequence[np.ndarray], folds: np.ndarray) -> np.ndarray:
    return np.array(by_fold)[folds, np.arange(len(folds))]


def _near_the_best(tried: Sequence[np.ndarray], y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which are within a standard error, over the groups, of the best. With so few groups the best
    is partly luck, and the mean of these is steadier."""
    errors = np.array([np.bincount(groups, abs(own - y).sum(axis=1)) for own in tried])
    excess = errors - errors[errors.sum(axis=1).argmin()]
    return excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(excess.shape[1])


def _forest(
    own: Features,
    rows: np.ndarray,
    residuals: np.ndarray,
    trees: int,
    seed: int,
    executor: Executor | None,
) -> Forest:
    # A mistyped specimen must not move its neighbours far.
    bound = _OUTLYING * np.median(abs(residuals[rows]), axis=0)
    y = residuals[rows].clip(-bound, bound)
    categories = category_counts(own.columns)
    sample = prepare(own.x[rows], y, Clustering(y, 0, _EMPHASIS), categories=categories)
    limits = Limits(columns=columns_to_draw(1 / 3, len(categories)), middle=True)
    return grow_forest(sample, limits, Bagging(trees), seed, executor=executor).forest


def _curves(values: np.ndarray, own: Features) -> list[Curve]:
    return list(map(shape.shaped_curve, values, own.force, own.length))


def _banded(band: Band, curves: Sequence[Curve]) -> list[Prediction]:
    return [Prediction(Banded(*band.around(curve))) for curve in curves]
