"""The method of Yang and Cho (2021), section 3: trees that predict the quartics' coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.executor import Executor, InProcess
from quakefit.base.saved import ANY, array, check_shape, damaged, record, validated
from quakefit.base.seeds import derive_seed, generator
from quakefit.trees.forest import Forest
from quakefit.trees.model import TreeModel
from quakefit.trees.rules import RuleSet
from quakefit.trees.rules.fitting import Descent, fit_rules, random_depths
from quakefit.trees.schema import category_counts
from quakefit.trees.tree.growing import Bagging, Limits, columns_to_draw, grow_forest
from quakefit.trees.tree.sample import Clustering, Sample, prepare
from quakefit.walls.capacity import quartics
from quakefit.walls.capacity.prediction import Banded, Prediction
from quakefit.walls.capacity.settings import CurveSettings
from quakefit.walls.envelope import Envelope
from quakefit.walls.specimens import Specimens

_REFITS_IN_TASK = 10
_ROWS_AT_ONCE = 20_000


class Scaling(NamedTuple):
    """Eq. 7 or Eq. 8, and the way back (Eq. 12). A constant column becomes 0."""

    origin: np.ndarray
    unit: np.ndarray

    @classmethod
    def fitted(cls, values: np.ndarray, kind: str) -> "Scaling":
        if kind == "none":
            return cls(np.zeros(values.shape[1]), np.ones(values.shape[1]))
        low, spread = values.min(axis=0), np.ptp(values, axis=0)
        if kind == "standard":
            low, spread = values.mean(axis=0), values.std(axis=0, ddof=1) * (spread > 0)
        return cls(low, np.where(spread > 0, spread, 1.0))

    def there(self, values: np.ndarray) -> np.ndarray:
        return (values - self.origin) / self.unit

    def back(self, values: np.ndarray) -> np.ndarray:
        return values * self.unit + self.origin


@dataclass(frozen=True)
class PaperCurves:
    """A tree weighs each column by its variance, so scaling the descriptors would change no split,
    and they are left in their own units."""

    settings: CurveSettings
    seed: int
    training: Specimens
    y: np.ndarray  # [training specimen, target]: see `quartics.names`
    learner: TreeModel  # of the scaled targets

    @property
    def scaling(self) -> Scaling:
        return Scaling.fitted(self.y, self.settings.scaling)

    @property
    def sides(self) -> int:
        return self.y.shape[1] // (len(quartics.POWERS) + 1)

    def coefficients(self, specimens: Specimens) -> np.ndarray:
        return self.scaling.back(self.learner.learner.predict(specimens.x))

    def percentage_errors(self, specimens: Specimens, measured: Sequence[Envelope]) -> np.ndarray:
        """The terms of Eq. 10, [specimen, coefficient], on scaled coefficients. NaN where the true
        one is 0, as min-max scaling makes the least."""
        true = self.scaling.there(np.array([quartics.targets(e, self.sides) for e in measured]))
        errors = abs(true - self.scaling.there(self.coefficients(specimens)))
        return (100 * errors / np.where(true, abs(true), np.nan))[:, : -self.sides]

    def refitted(self, specimens: Specimens, executor: Executor | None = None) -> np.ndarray:
        """The bootstrap's predictions (BS 1 to 4), [refit, specimen, target]."""
        sample = _sample(self.training, self.scaling.there(self.y), self.settings)
        shared = _Bootstrap(sample, self.settings, self.seed, specimens.x)
        refits = range(self.settings.refits)
        tasks = [refits[first : first + _REFITS_IN_TASK] for first in refits[::_REFITS_IN_TASK]]
        return self.scaling.back(
            np.concatenate((executor or InProcess()).map(refit, shared, tasks))
        )

    def predict(self, specimens: Specimens, executor: Executor | None = None) -> list[Prediction]:
        """The band lies between the two refits at its percentiles of absorbed energy (Eq. 16)."""
        tail, predictions = (1 - self.settings.level) / 2, []
        places = np.ceil(np.array([tail, 1 - tail]) * self.settings.refits - 1e-9).astype(int) - 1
        for first in range(0, len(specimens), _ROWS_AT_ONCE):
            part = specimens.rows(np.arange(first, min(first + _ROWS_AT_ONCE, len(specimens))))
            refits = self.refitted(part, executor)
            order = np.argsort(quartics.absorbed_energy(refits), axis=0, kind="stable")[places]
            for row, values in enumerate(self.coefficients(part)):
                curves = map(quartics.quartic_curves, (values, *refits[order[:, row], row]))
                sides = [
                    Banded(curve, *np.sort([one.at(curve.disp), other.at(curve.disp)], axis=0))
                    for curve, one, other in zip(*curves, strict=True)
                ]
                predictions.append(Prediction(*sides))
        return predictions

    def to_dict(self) -> dict[str, Any]:
        return {"targets": self.y.tolist(), "learner": self.learner.to_dict()}

    @classmethod
    def from_dict(
        cls, content: object, training: Specimens, settings: CurveSettings, seed: int
    ) -> "PaperCurves":
        checked = validated(record(learner=ANY, targets=array(None, None)), content)
        learner = TreeModel.from_dict(checked["learner"])
        if learner.columns != training.columns or learner.targets not in map(
            quartics.names, (1, 2)
        ):
            raise damaged("its trees do not suit its columns")
        y = check_shape(checked, "targets", (len(training), len(learner.targets)))
        return cls(settings, seed, training, y, learner)


def fit_paper(
    training: Specimens, envelopes: Sequence[Envelope], settings: CurveSettings, seed: int
) -> PaperCurves:
    sides = max(len(envelope.curves) for envelope in envelopes)
    y = np.array([quartics.targets(envelope, sides) for envelope in envelopes])
    sample = _sample(training, Scaling.fitted(y, settings.scaling).there(y), settings)
    (learner,) = _learners(sample, settings, derive_seed(seed, "fit"), [np.arange(len(y))])
    model = TreeModel(training.columns, quartics.names(sides), learner)
    return PaperCurves(settings, seed, training, y, model)


def mean_percentage_error(terms: np.ndarray) -> float:
    """Eq. 11, as a share, over the terms of Eq. 10 that exist."""
    means = [column[column == column].mean() for column in terms.T if (column == column).any()]
    return float(np.mean(means)) / 100 if means else np.nan


class _Bootstrap(NamedTuple):
    sample: Sample
    settings: CurveSettings
    seed: int
    x: np.ndarray  # to predict


def refit(shared: _Bootstrap, refits: range) -> np.ndarray:
    """Each resamples the training part alone, so that no test specimen shapes its own band."""
    sample, settings, seed, x = shared
    rows = len(sample.x)
    pools = [generator(seed, "resample", index).integers(rows, size=rows) for index in refits]
    learners = _learners(sample, settings, derive_seed(seed, "refits", refits.start), pools)
    return np.array([learner.predict(x) for learner in learners])


def _sample(training: Specimens, y: np.ndarray, settings: CurveSettings) -> Sample:
    sizes = category_counts(training.columns)
    coefficients = y[:, : y.shape[1] // (len(quartics.POWERS) + 1) * len(quartics.POWERS)]
    described, predicted = (training.x, sizes), (coefficients, np.zeros(coefficients.shape[1], int))
    parts = {"conventional": [described, predicted], "trial": [described], "targets": [predicted]}
    clustering = Clustering(*map(np.hstack, zip(*parts[settings.tree], strict=True)))
    return prepare(training.x, y, clustering, categories=sizes)


def _learners(
    sample: Sample, settings: CurveSettings, seed: int, pools: list[np.ndarray]
) -> Sequence[Forest | RuleSet]:
    limits, trees = Limits(columns=columns_to_draw("log2", sample.x.shape[1])), settings.trees
    if settings.learner == "forest":
        forest = grow_forest(sample, limits, Bagging(trees), seed, pools).forest
        return [forest.part(i * trees, (i + 1) * trees) for i in range(len(pools))]
    learners = []
    for index, pool in enumerate(pools):
        its_seed = derive_seed(seed, index)
        bagging = Bagging(trees, depths=random_depths(3, trees, its_seed))
        # A row that was drawn twice must not be on both sides of a validation fold.
        learners.append(
            fit_rules(sample.rows(pool), limits, bagging, Descent(), its_seed, pool).rules
        )
    return learners
