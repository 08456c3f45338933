"""From a table's rows to a formula that carries its evidence."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.executor import Executor, InProcess
from quakefit.base.seeds import derive_seed, generator
from quakefit.formulas import evidence
from quakefit.formulas.baselines.power_law import fit_power_law
from quakefit.formulas.choice import HeldOut, chosen_candidate, cross_chosen, squared_errors
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.sample import FEWEST_GROUPS, Sample
from quakefit.formulas.scores import score
from quakefit.formulas.search.front import FrontMember, member_of, non_dominated
from quakefit.formulas.search.path import candidates_of, on_all_rows
from quakefit.formulas.search.run import (
    Progress,
    SearchResult,
    chosen_from,
    evolved,
    result_of,
    validation_folds,
)
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.typed import refitted, typed_formula

_PAPERS_RUNS = 50
_FRONT_ROWS = 200_000  # the most for a front that is only listed
_CHECKED_ROWS = 20_000  # the most that the choice of a formula takes


class _Repetition(NamedTuple):
    """A way of fitting, to be repeated without each fold."""

    fit: Callable[[Sample], list[Formula]]
    sample: Sample
    folds: np.ndarray
    target_name: str


def held_out_split(sample: Sample, share: float, seed: int) -> tuple[Sample, Sample | None]:
    """The training rows, and that share of the groups as test rows, if enough are left."""
    if not 0 <= share < 1:
        raise InputError(f"The share of test rows must be from 0 to 0.9, not {share}.")
    count = int(sample.groups.max()) + 1
    held = min(int(np.ceil(share * count - 1e-9)), count - FEWEST_GROUPS)
    if held < 1:
        return sample, None
    test = (generator(seed, "test").permutation(count) < held)[sample.groups]
    return sample.rows(~test), sample.rows(test)


def found_formula(
    train: Sample,
    test: Sample | None,
    settings: StudySettings,
    seed: int,
    target_name: str,
    executor: Executor | None = None,
    progress: Progress | None = None,
    checkpoint: Path | None = None,
) -> Formula:
    """Search, choose one formula, and gather its evidence. No choice sees `test`."""
    fitted, checking, searching = train, None, settings
    if settings.protocol == "paper":
        fitted, checking, row_test = _by_row(train, seed)
        changes = {"islands": _PAPERS_RUNS, "migrants": 0, "validation_folds": 1}
        searching = settings.model_copy(update=changes)
    if settings.seconds and settings.folds > 1:
        searching = searching.model_copy(
            update={"seconds": settings.seconds / (settings.folds + 1)}
        )
    search = partial(_searched, target_name=target_name, checking=checking, executor=executor)
    result, candidates = search(fitted, searching, seed, progress=progress, checkpoint=checkpoint)
    budget = {"generations": result.generations, "seconds": None}
    searching = searching.model_copy(update=budget)

    chosen, held_out, predicted = 0, None, None
    if settings.folds > 1:
        fit = partial(_candidates, settings=searching, seed=seed, target_name=target_name)
        held_out = _cross_validated(fit, fitted, settings.folds, target_name, executor)
        predicted = cross_chosen(held_out, candidates)
        if len(candidates) > 1:
            errors = squared_errors(held_out.candidates, held_out.sample.target)
            chosen = chosen_candidate(errors, held_out.sample.groups, candidates)
    formula, folds = candidates[chosen], validation_folds(fitted, settings, seed)
    if settings.select == "simplest" and len(fitted.target) > _CHECKED_ROWS:
        formula = candidates[chosen] = on_all_rows(formula, fitted, settings)
    proof = evidence.fitted_evidence(formula, fitted, folds, test, held_out, predicted)
    if checking is not None:
        proof["test_by_row"] = evidence.scores_on(formula, row_test)
        proof["validation"] = evidence.scores_on(formula, checking)
    if settings.seeds > 1:
        seeds = (derive_seed(seed, "repeat", index) for index in range(1, settings.seeds))
        others = [search(fitted, searching, other)[1][chosen] for other in seeds]
        proof["recurrence"] = evidence.recurrence([formula, *others])
    proof["search"] = {"seed": seed, "generations": result.generations}
    proof["search"]["settings"] = settings.model_dump(mode="json") | budget
    front = _with_member(result.front, formula, fitted, folds)
    proof["front"] = evidence.front_entries(front, test, candidates, held_out)
    return replace(formula, evidence=proof)


def _searched(
    sample: Sample,
    settings: StudySettings,
    seed: int,
    *,
    target_name: str,
    checking: Sample | None = None,
    **running: Any,
) -> tuple[SearchResult, list[Formula]]:
    """One search's front, and the formulas that are left to choose from."""
    problem, state = evolved(sample, settings, seed, **running)
    listed = sample.thinned(_FRONT_ROWS, 0, ends=True) if settings.select == "simplest" else sample
    result = result_of(problem, state, listed, target_name)
    if checking is not None:
        result = _validated(result, checking, settings)
    if settings.select != "simplest":
        return result, [result.formula]
    return result, candidates_of(
        problem, state, sample.thinned(_CHECKED_ROWS, 0, ends=True), target_name
    )


def _candidates(
    sample: Sample, settings: StudySettings, seed: int, target_name: str
) -> list[Formula]:
    if settings.select != "simplest":
        return _searched(sample, settings, seed, target_name=target_name)[1]
    return candidates_of(*evolved(sample, settings, seed), sample, target_name, fallback=True)


def _cross_validated(
    fit: Callable[[Sample], list[Formula]],
    sample: Sample,
    count: int,
    target_name: str,
    executor: Executor | None,
) -> HeldOut:
    # The folds come from no seed of the user's, so the power law's score is the same for all.
    sample = sample.thinned(_CHECKED_ROWS, 0)
    folds = sample.folds(count, 0)
    repetition = _Repetition(fit, sample, folds, target_name)
    parts = (executor or InProcess()).map(predict_fold, repetition, range(folds.max() + 1))
    predicted = np.empty((len(parts[0]), len(folds)))
    for fold, part in enumerate(parts):
        predicted[:, folds == fold] = part
    return HeldOut(sample, folds, predicted[:-1], predicted[-1])


def predict_fold(repetition: _Repetition, fold: int) -> np.ndarray:
    """The fold's rows by each candidate, and last by the power law, fitted to the other folds."""
    fit, sample, folds, target_name = repetition
    rest, held = sample.rows(folds != fold), sample.rows(folds == fold)
    columns = evidence.within_domain(held, rest).columns
    return np.array([f.predict(columns) for f in (*fit(rest), fit_power_law(rest, target_name))])


def _with_member(
    front: list[FrontMember], formula: Formula, sample: Sample, folds: np.ndarray
) -> list[FrontMember]:
    if any(member.formula == formula for member in front):
        return front
    members = [*front, member_of(replace(formula, evidence={}), sample, folds)]
    return sorted(members, key=lambda member: (-member.validation_rmse, -member.complexity))


def given_formula(
    text: str, refit: bool, whole: Sample, share: float, seed: int, target_name: str
) -> Formula:
    """A typed formula with its evidence. Unless it is refitted, every row tests it."""
    typed, settings = typed_formula(text, whole, target_name, refit), StudySettings()
    if not refit:
        held_out = _cross_validated(lambda _: [typed], whole, settings.folds, target_name, None)
        return replace(typed, evidence=evidence.scored_evidence(typed, whole, held_out))
    train, test = held_out_split(whole, share, seed)
    formula, folds = refitted(typed, train), validation_folds(train, settings, seed)
    held_out = _cross_validated(
        lambda rows: [refitted(typed, rows)], train, settings.folds, target_name, None
    )
    proof = evidence.fitted_evidence(formula, train, folds, test, held_out, held_out.candidates[0])
    return replace(formula, evidence=proof)


def _by_row(sample: Sample, seed: int) -> tuple[Sample, Sample, Sample]:
    """The paper's 80/10/10, which puts rows of one group in all three parts."""
    rows = len(sample.target)
    if rows < 20:
        raise InputError(f"The paper's protocol needs at least 20 training rows, not {rows}.")
    tenths = generator(seed, "by row").permutation(rows) % 10
    return sample.rows(tenths < 8), sample.rows(tenths == 8), sample.rows(tenths == 9)


def _validated(result: SearchResult, checking: Sample, settings: StudySettings) -> SearchResult:
    members = []
    for member in result.front:
        scores = score(checking.target, member.formula.predict(checking.columns))
        if np.isfinite(scores["r2"]):
            members.append(
                replace(member, validation_rmse=scores["rmse"], validation_r2=scores["r2"])
            )
    front = non_dominated(members)
    return replace(result, front=front, chosen=chosen_from(front, settings, checking))
