"""The choice of a formula, by cross-validation of the whole search over whole groups."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import constants_of
from quakefit.formulas.sample import Sample
from quakefit.formulas.search.path import PRICES

# Standard errors by which the best of many searched formulas must beat a plainer kind.
_EARNED = 2.0
# One wild prediction makes a standard error as large as the difference itself. So shares of the
# mean squared error say when a gain is beyond doubt, and when a loss is.
_PLAIN_GAIN, _PLAIN_LOSS = 0.5, 1.04
_POWER_LAW, _MONOTONIC, _FREE = 0, slice(1, 1 + len(PRICES)), slice(1 + len(PRICES), None)


class HeldOut(NamedTuple):
    """Predictions for each row, from searches that never saw its group."""

    sample: Sample
    folds: np.ndarray  # (rows,)
    candidates: np.ndarray  # (candidates, rows)
    power_law: np.ndarray  # (rows,), of the plain one with every input


def squared_errors(predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Over the target's variance, and large but finite where there is no prediction."""
    with np.errstate(all="ignore"):
        errors = np.square((predicted - target) / (target.std() or 1.0))
    return np.nan_to_num(errors, nan=1e12).clip(1e-16, 1e12)


def difference(worse: np.ndarray, better: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The mean difference of two rows of squared errors, and its standard error by groups."""
    gains = worse - better
    sums = np.bincount(groups, gains - gains.mean())
    count = len(np.unique(groups))
    return gains.mean(), math.sqrt(np.square(sums).sum() * count / max(count - 1, 1)) / len(gains)


def chosen_candidate(errors: np.ndarray, groups: np.ndarray, formulas: Sequence[Formula]) -> int:
    """The place of the simplest candidate that is within a standard error of the best.

    `errors` (candidates, rows) are squared errors, in the order of `candidates_of`. A searched
    formula must earn its place over the power law, and one in which a trend reverses must earn it
    over those in which none does.
    """
    means = errors.mean(axis=1)

    def is_close(index: int, best: int) -> bool:
        loss, error = difference(errors[index], errors[best], groups)
        return loss <= error and means[index] <= _PLAIN_LOSS * means[best]

    def beats(index: int, holder: int) -> bool:
        gain, error = difference(errors[holder], errors[index], groups)
        return gain > _EARNED * error or means[index] < _PLAIN_GAIN * means[holder]

    chosen = _POWER_LAW
    for kind in (_MONOTONIC, _FREE):
        places = range(len(means))[kind]
        best = min(places, key=means.__getitem__)
        simplest = next(index for index in places if is_close(index, best))
        if beats(best, chosen):
            chosen = simplest if means[simplest] < means[chosen] else best
        elif kind is _MONOTONIC:
            simpler = (i for i in places if _is_simpler(formulas[i], formulas[_POWER_LAW]))
            chosen = next((i for i in simpler if is_close(i, _POWER_LAW)), chosen)
    return chosen


def _is_simpler(formula: Formula, law: Formula) -> bool:
    def numbers(of: Formula) -> int:
        return sum(1 + len(constants_of(gene.tree)) for gene in of.genes)

    return formula.complexity < law.complexity and (
        numbers(formula) < numbers(law) or len(formula.genes) == 1
    )


def cross_chosen(held_out: HeldOut, formulas: Sequence[Formula]) -> np.ndarray:
    """Each fold's predictions by the candidate that the other folds choose, so that the score is
    not optimistically biased by the choice."""
    sample, folds, candidates, _ = held_out
    if len(candidates) == 1:
        return candidates[0]
    errors, predicted = squared_errors(candidates, sample.target), np.empty(len(folds))
    for fold in np.unique(folds):
        held = folds == fold
        chosen = chosen_candidate(errors[:, ~held], sample.groups[~held], formulas)
        predicted[held] = candidates[chosen, held]
    return predicted
