"""The default method: a curve that mechanics has made dimensionless, and corrections to it.

A curve's numbers are a power-law trend, plus a share of a forest fitted to the residuals. The
trend's penalty, the forest's share and the band all come from folds of whole groups.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quakefit.base import saved
from quakefit.base.executor import Executor
from quakefit.base.seeds import derive_seed
from quakefit.base.splits import group_folds
from quakefit.trees.schema import Column, category_counts
from quakefit.walls.capacity import failure_modes, shape, strength
from quakefit.walls.capacity.band import (
    KNOTS,
    Band,
    calibrated_band,
    fit_scatter,
    mistyped,
    scatters,
)
from quakefit.walls.capacity.extrapolation import DOMAIN_SCHEMA, Domain
from quakefit.walls.capacity.failure_modes import FailureModes, fit_failure_modes
from quakefit.walls.capacity.prediction import Banded, Measured, Prediction, scores
from quakefit.walls.capacity.trend import (
    FACTOR_PENALTIES,
    TERMS_SCHEMA,
    Terms,
    fit_factors,
    robust_fit,
    strengths,
)
from quakefit.walls.columns import is_wall_table, read_heading
from quakefit.walls.curve import Curve
from quakefit.walls.specimens import Specimens
from quakefit.walls.wall import DESCRIPTORS, WALL_COLUMNS

if TYPE_CHECKING:  # trees import Numba, which a model with no forest need not wait for
    from quakefit.trees.forest import Forest
    from quakefit.trees.model import TreeModel

_FOLDS = 5
_PENALTIES = (1e6, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0)
_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)
_DUCTILITY = (
    *("compression_slenderness", "shear_stress_ratio", "slender_span_ratio", "axial_load_ratio"),
    *("confinement", "bar_slenderness"),
)
# Shape numbers that share a penalty, and the wall's descriptors in their power law.
Blocks = tuple[tuple[slice, tuple[str, ...]], ...]
_BLOCKS: Blocks = (shape.STRENGTH, ()), (shape.DISPLACEMENTS, ()), (shape.SOFTENING, ())
_WALL_BLOCKS: Blocks = (
    (shape.STRENGTH, ("flexure_over_shear", "shear_span_ratio", "axial_load_ratio")),
    (shape.RISING, ("elastic_drift", "yield_drift", "yield_strain", "axial_load_ratio")),
    (shape.LATE, _DUCTILITY),
    (shape.SOFTENING, _DUCTILITY),
)
_EMPHASIS = np.array([5, 1, 1, 1, 1, 1, 2, 3, 1, 1, 1.0])
_OUTLYING = 4.0  # median residuals, at which the forest's targets are clipped
_WALL_NAMES = {read_heading(name).name for name in (*WALL_COLUMNS, *DESCRIPTORS)}
_SCHEMA = saved.record(
    typical=saved.mapping(saved.NUMBER),
    terms=TERMS_SCHEMA,
    trend=saved.array(None, len(shape.NAMES)),
    shares=saved.array(len(shape.NAMES)),
    band=saved.record(
        below=saved.array(len(KNOTS)),
        above=saved.array(len(KNOTS)),
        strength=saved.optional(saved.array(2)),
    ),
    doubted=saved.listed(saved.TEXT),
    forest=saved.optional(saved.ANY),
    factors=saved.optional(saved.array(*FACTOR_PENALTIES.shape)),
    scatter=saved.optional(saved.array(2)),
    domain=saved.optional(DOMAIN_SCHEMA),
    failure_modes=saved.optional(failure_modes.SCHEMA),
)


class Features(NamedTuple):
    columns: tuple[Column, ...]
    x: np.ndarray
    force: np.ndarray  # the scales of each specimen's curve, in kN and mm
    length: np.ndarray
    plain: int  # how many of the columns, from the first, are the table's own
    mechanics: strength.Mechanics | None = None

    @property
    def named(self) -> dict[str, np.ndarray]:
        return {column.name: self.x[:, i] for i, column in enumerate(self.columns)}


def features(specimens: Specimens, typical: Mapping[str, float], version: int = 2) -> Features:
    """A wall's columns give way to dimensionless descriptors. Other columns stay as they are."""
    columns, x = specimens.columns, specimens.x
    if not typical:
        return Features(columns, x, np.ones(len(x)), np.ones(len(x)), len(columns))
    found = strength.mechanics(specimens.named, typical, version)
    plain = [i for i, c in enumerate(columns) if c.name not in {*_WALL_NAMES, *found.numbers}]
    named = (*(columns[i] for i in plain), *map(Column, found.numbers))
    x = np.column_stack([x[:, plain], *found.numbers.values()])
    return Features(named, x, found.force, found.height, len(plain), found)


@dataclass(frozen=True)
class ScaledCurves:
    """The last four parts are those of walls, and format version 1 has none of them."""

    typical: dict[str, float]  # stands in for a wall's missing properties; empty for other members
    terms: Terms
    trend: np.ndarray  # [1 + term, shape number]
    forest: "TreeModel | None"
    shares: np.ndarray  # [shape number]
    band: Band
    doubted: tuple[str, ...]  # training specimens that were taken for mistyped
    factors: np.ndarray | None = None  # see `trend.strengths`
    scatter: np.ndarray | None = None  # see `band.scatters`
    domain: Domain | None = None
    failure_modes: FailureModes | None = None

    @property
    def version(self) -> int:
        """Of the mechanics that scales its walls."""
        return 1 if self.factors is None else 2

    def features(self, specimens: Specimens) -> Features:
        return features(specimens, self.typical, self.version)

    def predict(self, described: Features, widenings: np.ndarray) -> list[Prediction]:
        terms, _ = self.terms.of(described.x, described.columns)
        values = _along(terms, self.trend) + _calibration(described, self.factors)
        if self.forest:
            values += self.shares * self.forest.learner.predict(described.x)
        if self.scatter is not None:
            widenings = widenings * scatters(described.named["shear_stress_ratio"], self.scatter)
        return _banded(self.band, _curves(values, described), widenings)

    def strengths(self, described: Features) -> dict[str, np.ndarray]:
        """Each wall's flexural and shear strength, and its likely failure mode."""
        if self.factors is None or described.mechanics is None:
            return {}
        flexure, shear = strengths(described.mechanics, self.factors)
        columns = {"flexural_strength_kN": flexure, "shear_strength_kN": shear}
        if self.failure_modes:
            mode, probability = self.failure_modes.likeliest(described.named)
            columns |= {"failure_mode": mode, "failure_probability": probability}
        return columns

    def assumed(self, specimens: Specimens) -> dict[str, np.ndarray]:
        """For each property of a wall, the rows in which a typical value stands in for it."""
        known = strength.properties(specimens.named, self.version) if self.typical else {}
        return {name: np.isnan(values) for name, values in known.items()}

    def to_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("domain", "failure_modes", "forest")}
        arrays = {"factors": self.factors, "scatter": self.scatter}
        return {
            "typical": self.typical,
            "terms": self.terms.to_dict(),
            "trend": self.trend.tolist(),
            "shares": self.shares.tolist(),
            "band": {name: side.tolist() for name, side in self.band._asdict().items()},
            "doubted": list(self.doubted),
            **{name: values.tolist() for name, values in arrays.items() if values is not None},
            **{name: part.to_dict() for name, part in parts.items() if part},
        }

    @classmethod
    def from_dict(cls, content: object, training: Specimens) -> "ScaledCurves":
        checked = saved.validated(_SCHEMA, content)
        walls = is_wall_table([column.name for column in training.columns])
        typical, factors, domain = checked["typical"], checked["factors"], checked["domain"]
        if set(typical) != set(strength.ORDINARY if walls else ()):
            raise saved.damaged('"typical" does not suit its columns')
        absent = {part is None for part in (factors, checked["scatter"], domain)}
        if len(absent) > 1 or (domain and not walls):
            raise saved.damaged('"factors" and "domain" do not suit its columns')
        described = features(training, typical, 1 if factors is None else 2)
        forest = None
        if checked["forest"] is not None or checked["shares"].any():
            from quakefit.trees.model import TreeModel

            forest = TreeModel.from_dict(checked["forest"])
            if forest.columns != described.columns or forest.targets != shape.NAMES:
                raise saved.damaged("its forest does not suit its columns")
        terms = Terms.from_dict(checked["terms"], len(described.columns))
        count = 1 + len(terms.of(described.x[:1], described.columns)[1])
        band, modes = checked["band"], checked["failure_modes"]
        least = np.zeros(2) if band["strength"] is None else band["strength"]
        return cls(
            typical,
            terms,
            saved.check_shape(checked, "trend", (count, len(shape.NAMES))),
            forest,
            checked["shares"],
            Band(band["below"], band["above"], least),
            tuple(checked["doubted"]),
            factors,
            checked["scatter"],
            domain and Domain.from_dict(domain, list(described.named)),
            modes and FailureModes.from_dict(modes),
        )


def fit_scaled(
    specimens: Specimens,
    measured: Sequence[Measured],
    trees: int,
    level: float,
    seed: int,
    executor: Executor | None = None,
) -> tuple[ScaledCurves, dict[str, float]]:
    """The model, and its scores on the held-out folds."""
    typical = _typical(specimens)
    described = features(specimens, typical)
    y = np.array(list(map(shape.shape_numbers, measured, described.force, described.length)))
    folds = _folds(specimens.groups, ~np.isnan(y[:, -1]), derive_seed(seed, "folds"))
    # The last fit of each list has every row, and is the one that is kept.
    training = [*(folds != fold for fold in range(folds.max() + 1)), folds >= 0]
    _, groups, sizes = np.unique(specimens.groups, return_inverse=True, return_counts=True)
    factors: list[Any] = [None] * len(training)
    weights = np.ones(len(y))
    if described.mechanics:
        # Walls of one programme share much of their error, so a large one counts for less each.
        weights = sizes[groups] ** -0.5 / np.mean(sizes[groups] ** -0.5)
        peaks = described.force * np.exp(y[:, 0])
        factors = [fit_factors(described.mechanics, peaks, weights * rows) for rows in training]
    offsets = [_calibration(described, fitted) for fitted in factors]
    rest = [y - offset for offset in offsets]
    scaling = Terms.fitted(described.x[~np.isnan(y[:, -1])])
    terms, owners = scaling.of(described.x, described.columns)
    choice = _Choice(folds, groups, cautious=bool(typical))

    trends = np.zeros((len(training), 1 + terms.shape[1], y.shape[1]))
    blocks = _WALL_BLOCKS if typical else _BLOCKS
    for block, names in blocks:
        wanted = [i < described.plain or described.columns[i].name in names for i in owners]
        known = ~np.isnan(y[:, block.start])
        used = wanted & terms[known].any(axis=0)
        problems = [
            (terms[rows & known][:, used], targets[rows & known, block], weights[rows & known])
            for rows, targets in zip(training, rest, strict=True)
        ]
        tried = np.array([[robust_fit(*problem, p) for problem in problems] for p in _PENALTIES])
        held = [choice.held_out([_along(terms[:, used], fit) for fit in fits]) for fits in tried]
        chosen = choice.among(held, choice.held_out(rest)[:, block], block)
        trends[:, np.append(True, used), block] = tried[chosen].mean(axis=0)

    fitted = [offset + _along(terms, trend) for offset, trend in zip(offsets, trends, strict=True)]
    values, shares, forest = choice.held_out(fitted), np.zeros(y.shape[1]), None
    if trees:
        from quakefit.trees.model import TreeModel

        forests = [
            _forest(described, rows, y - trend, trees, derive_seed(seed, "forest", i), executor)
            for i, (rows, trend) in enumerate(zip(training, fitted, strict=True))
        ]
        residuals = choice.held_out([grown.predict(described.x) for grown in forests])
        for block, _ in blocks:
            held = [(values + share * residuals)[:, block] for share in _SHARES]
            shares[block] = np.mean(_SHARES, where=choice.among(held, y[:, block], block))
        values = values + shares * residuals
        forest = TreeModel(described.columns, shape.NAMES, forests[-1])

    curves, widenings = _curves(values, described), np.ones(len(y))
    scatter, domain, modes, accuracy = None, None, None, dict[str, float]()
    if typical:
        plain = [c.name for c in described.columns[: described.plain] if not c.categories]
        domain, distances = Domain.fitted(described.named, plain, folds)
        scatter = fit_scatter(stress := described.named["shear_stress_ratio"], curves, measured)
        widenings = domain.widenings(distances) * scatters(stress, scatter)
        modes, accuracy = _failure_modes(described, specimens.failure_modes, training)
    band = calibrated_band(curves, measured, widenings, len(sizes), level)
    doubted = tuple(specimens.rows(mistyped(curves, measured)).ids)
    parts = trends[-1], forest, shares, band, doubted, factors[-1], scatter, domain, modes
    held_out = scores(_banded(band, curves, widenings), measured) | accuracy
    return ScaledCurves(typical, scaling, *parts), held_out


class _Choice(NamedTuple):
    """Chooses among fits by their errors on the folds that they did not see."""

    folds: np.ndarray
    groups: np.ndarray
    cautious: bool  # about a wall's strength, which mechanics gives well without help

    def held_out(self, by_fold: Sequence[np.ndarray]) -> np.ndarray:
        return np.array(by_fold)[self.folds, np.arange(len(self.folds))]

    def among(self, tried: Sequence[np.ndarray], y: np.ndarray, block: slice) -> np.ndarray:
        """Which are within a standard error, over the groups, of the best. With so few groups the
        best is partly luck, and the mean of these is steadier. The first is the simplest."""
        known = ~np.isnan(y[:, 0])
        groups = np.unique(self.groups[known], return_inverse=True)[1]
        errors = np.array([np.bincount(groups, abs(fit - y)[known].sum(axis=1)) for fit in tried])
        excess = errors - errors[errors.sum(axis=1).argmin()]
        standard_errors = excess.std(axis=1) / np.sqrt(excess.shape[1])
        if self.cautious and block == shape.STRENGTH and excess[0].mean() <= 2 * standard_errors[0]:
            return np.arange(len(tried)) == 0
        return excess.mean(axis=1) <= standard_errors


def _typical(specimens: Specimens) -> dict[str, float]:
    if not is_wall_table([column.name for column in specimens.columns]):
        return {}
    known = {name: v[~np.isnan(v)] for name, v in strength.properties(specimens.named).items()}
    return {
        name: float(np.median(values)) if len(values) else strength.ORDINARY[name]
        for name, values in known.items()
    }


def _folds(groups: np.ndarray, has_curve: np.ndarray, seed: int) -> np.ndarray:
    """The groups that have curves are spread over the folds first, so that each fit has some."""
    folds, with_curves = np.zeros(len(groups), int), np.isin(groups, groups[has_curve])
    for rows in (with_curves, ~with_curves):
        if (count := len(set(groups[rows]))) > 1:
            folds[rows] = group_folds(groups[rows], min(_FOLDS, count), seed)
    return folds


def _calibration(described: Features, factors: np.ndarray | None) -> np.ndarray:
    """What the factors on a wall's strengths add to its shape numbers."""
    offsets = np.zeros((len(described.x), len(shape.NAMES)))
    if factors is not None and described.mechanics:
        force = strength.combined(*strengths(described.mechanics, factors))
        offsets[:, 0] = np.log(force / described.force)
    return offsets


def _failure_modes(
    described: Features, labels: np.ndarray, training: Sequence[np.ndarray]
) -> tuple[FailureModes | None, dict[str, float]]:
    *folded, whole = (fit_failure_modes(described.named, np.where(r, labels, "")) for r in training)
    right = [
        (fitted.likeliest(described.named)[0] == labels)[~rows & (labels != "")]
        for fitted, rows in zip(folded, training, strict=False)
        if fitted
    ]
    tested = np.concatenate([[], *right])
    return whole, {"failure_mode_accuracy": float(tested.mean())} if len(tested) else {}


def _along(terms: np.ndarray, trend: np.ndarray) -> np.ndarray:
    return trend[0] + np.einsum("rt,ty->ry", terms, trend[1:])


def _forest(
    described: Features,
    rows: np.ndarray,
    residuals: np.ndarray,
    trees: int,
    seed: int,
    executor: Executor | None,
) -> "Forest":
    from quakefit.trees.tree.growing import Bagging, Limits, columns_to_draw, grow_forest
    from quakefit.trees.tree.sample import Clustering, prepare

    # A mistyped specimen must not move similar ones far.
    bound = _OUTLYING * np.nanmedian(abs(residuals[rows]), axis=0)
    y = residuals[rows].clip(-bound, bound)
    categories = category_counts(described.columns)
    sample = prepare(described.x[rows], y, Clustering(y, 0, _EMPHASIS), categories=categories)
    limits = Limits(columns=columns_to_draw(1 / 3, len(categories)), middle=True)
    return grow_forest(sample, limits, Bagging(trees), seed, executor=executor).forest


def _curves(values: np.ndarray, described: Features) -> list[Curve]:
    return list(map(shape.shaped_curve, values, described.force, described.length))


def _banded(band: Band, curves: Sequence[Curve], widenings: np.ndarray) -> list[Prediction]:
    return [Prediction(Banded(*banded)) for banded in map(band.around, curves, widenings)]
