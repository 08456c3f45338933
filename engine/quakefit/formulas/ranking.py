"""Features ranked by the evolutionary correlation (Eq. 3), as in the paper's Table II."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.base.executor import Executor, InProcess
from quakefit.base.seeds import derive_seed
from quakefit.formulas.baselines.f_test import f_test_score
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import Call, Tree
from quakefit.formulas.sample import Sample, checked_sample
from quakefit.formulas.scores import score, standardised
from quakefit.formulas.search.islands import candidates, evolve, initial_state, new_problem
from quakefit.formulas.search.terminals import conditioned, has_logarithm
from quakefit.formulas.search.weights import fit_formula
from quakefit.formulas.settings import SearchSettings

RankBy = Literal["held_out", "in_sample"]

COLUMNS = (
    "feature",
    "r2",
    "re2",
    "rank",
    "gain_percent",
    "re2_held_out",
    "f_score",
    "f_rank",
    "ties_with",
    "expression",
)
NEAR_COPY = 0.95  # the rank correlation from which two features tie
_SEPARATOR = "; "
_FOLDS = 5
_ORDERS = {"held_out": ["re2_held_out", "re2"], "in_sample": ["re2", "re2_held_out"]}
# A curve in one variable needs little room, and more would only let it follow the noise.
_SEARCH = SearchSettings(
    islands=1, population=200, generations=60, max_genes=2, max_depth=4, max_complexity=20
)
# The share of RMSE that is not worth a longer function. It costs `re2` at most 0.01.
_TOLERANCE = 0.005


class _Study(NamedTuple):
    sample: Sample
    folds: np.ndarray
    seed: int
    target_name: str


def rank_features(
    features: pd.DataFrame,
    target: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    seed: int,
    by: RankBy = "held_out",
    target_name: str = "y",
    executor: Executor | None = None,
    curves: bool = False,
) -> pd.DataFrame:
    """A row of `COLUMNS` for each feature, best first.

    `re2` is the R² of the function of that feature alone that a search finds. It rewards a fit
    to noise too, so the rank goes by `re2_held_out`, for which the whole search is repeated without
    each fold of `groups`. `by="in_sample"` ranks on `re2`, as the paper does. With `curves`, the
    column `curve` has each function as a Formula.
    """
    if by not in _ORDERS:
        raise InputError(f'Features cannot be ranked by {by!r}. Use "held_out" or "in_sample".')
    sample = checked_sample(features, target, groups)
    return rank_sample(sample, seed, by, target_name, executor, curves)


def rank_sample(
    sample: Sample,
    seed: int,
    by: RankBy,
    target_name: str,
    executor: Executor | None,
    curves: bool = False,
) -> pd.DataFrame:
    study = _Study(sample, sample.folds(_FOLDS, derive_seed(seed, "ranking")), seed, target_name)
    table = pd.DataFrame((executor or InProcess()).map(rank_feature, study, list(sample.columns)))
    table["ties_with"] = _near_copies(sample.columns)
    table = table.sort_values(_ORDERS[by], ascending=False, kind="stable", ignore_index=True)
    table["rank"] = np.arange(1, len(table) + 1)
    table["f_rank"] = table["f_score"].rank(method="first", ascending=False).astype(int)
    return table[[*COLUMNS, "curve"] if curves else list(COLUMNS)]


def top_features(ranking: pd.DataFrame, count: int) -> list[str]:
    """The best `count` features, or fewer, passing over any near-copy of one already taken."""
    taken: list[str] = []
    ordered = ranking.sort_values("rank")
    # An empty cell comes back from a CSV file as NaN.
    for feature, ties in zip(ordered["feature"], ordered["ties_with"].fillna(""), strict=True):
        listed = f"{_SEPARATOR}{ties}{_SEPARATOR}"
        if len(taken) < count and not any(f"{_SEPARATOR}{t}{_SEPARATOR}" in listed for t in taken):
            taken.append(feature)
    return taken


def rank_feature(study: _Study, name: str) -> dict[str, Any]:
    """The figures of one feature, which do not depend on the other features."""
    values, target = study.sample.columns[name], study.sample.target
    sample = Sample({name: values}, target, study.sample.groups)
    formula = _best_function(sample, study)
    # With few groups a search fits their noise, and the plainest curves then predict better.
    plain: list[Tree] = [conditioned(name, values)]
    if has_logarithm(values):
        plain.append(Call("ln", (name,)))
    held_out = np.empty((len(plain) + 1, len(target)))
    for fold in range(study.folds.max() + 1):
        held = study.folds == fold
        # One row beyond the training range should not decide a rank, so the curve levels off there.
        within = np.clip(values[held], values[~held].min(), values[~held].max())
        rest = sample.rows(~held)
        curves = [fit_formula([gene], rest, study.target_name) for gene in plain]
        for row, curve in zip(held_out, [*curves, _best_function(rest, study)], strict=True):
            row[held] = curve.predict({name: within})
    r2 = score(target, values)["r"] ** 2
    # A straight line is a function too, though rounding may hide it.
    re2 = max(r2, score(target, formula.predict(sample.columns))["r"] ** 2)
    return {
        "feature": name,
        "r2": r2,
        "re2": re2,
        "gain_percent": 100 * (re2 - r2) / r2 if r2 else math.inf if re2 else 0.0,
        "re2_held_out": max(0.0, *(score(target, row)["r2"] for row in held_out)) if re2 else 0.0,
        "f_score": f_test_score(values, target),
        "expression": formula.text(),
        "curve": formula,
    }


def _best_function(sample: Sample, study: _Study) -> Formula:
    # Every search gets the same seed, so that luck does not part features that are alike.
    one_fold = np.zeros(len(sample.target), dtype=np.int64)
    problem = new_problem(sample, one_fold, _SEARCH, study.seed)
    *_, state = evolve(problem, initial_state(problem), InProcess())
    front = candidates(problem, state)
    enough = (1 + _TOLERANCE) ** 2 * front[-1].error
    genes = next((model.genes for model in front if model.genes and model.error <= enough), [])
    return fit_formula(genes, sample, study.target_name)


def _near_copies(columns: dict[str, np.ndarray]) -> list[str]:
    """For each feature, those whose Spearman correlation with it reaches NEAR_COPY."""
    names = np.array(list(columns), dtype=object)
    ranks = np.array([standardised(pd.Series(v).rank().to_numpy()) for v in columns.values()])
    return [
        _SEPARATOR.join(names[(np.abs((ranks * rank).mean(axis=1)) >= NEAR_COPY) & (names != name)])
        for name, rank in zip(names, ranks, strict=True)
    ]
