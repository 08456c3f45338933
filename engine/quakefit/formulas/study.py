"""From training and test rows to a formula that carries its evidence."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.executor import Executor
from quakefit.base.seeds import derive_seed, generator
from quakefit.formulas import evidence
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.sample import FEWEST_GROUPS, Sample
from quakefit.formulas.scores import score
from quakefit.formulas.search.front import non_dominated
from quakefit.formulas.search.run import (
    Progress,
    SearchResult,
    chosen_from,
    search,
    validation_folds,
)
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.typed import refitted, typed_formula

_PAPERS_RUNS = 50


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
    """Neither the search nor the choice from its front sees `test`."""
    by_row: dict[str, Any] = {}
    fitted, checking, searching = train, None, settings
    if settings.protocol == "paper":
        fitted, checking, row_test = _by_row(train, seed)
        changes = {"islands": _PAPERS_RUNS, "migrants": 0, "validation_folds": 1}
        searching = settings.model_copy(update=changes)

    def run(own_seed: int, own: StudySettings, *watching: Any) -> SearchResult:
        result = search(fitted, own, own_seed, target_name, executor, *watching)
        return result if checking is None else _validated(result, checking, own)

    result = run(seed, searching, progress, checkpoint)
    formula = result.formula
    if checking is not None:
        by_row = {"test_by_row": evidence.scores_on(formula, row_test)}
    budget = {"generations": result.generations, "seconds": None}
    others = (
        run(derive_seed(seed, "repeat", index), searching.model_copy(update=budget)).formula
        for index in range(1, settings.seeds)
    )
    proof = (
        _evidence(formula, fitted, test, validation_folds(fitted, settings, seed), seed) | by_row
    )
    if checking is not None:
        proof["validation"] = evidence.scores_on(formula, checking)
    if settings.seeds > 1:
        proof["recurrence"] = evidence.recurrence([formula, *others])
    proof["search"] = {"seed": seed, "generations": result.generations}
    proof["search"]["settings"] = settings.model_dump(mode="json") | budget
    return replace(formula, evidence=proof | {"front": evidence.front_entries(result.front, test)})


def given_formula(
    text: str, refit: bool, whole: Sample, share: float, seed: int, target_name: str
) -> Formula:
    """A typed formula with its evidence. Unless it is refitted, every row tests it."""
    formula = typed_formula(text, whole, target_name)
    if not refit:
        proof = evidence.held_out_evidence(formula, whole, None, None)
        return replace(formula, evidence={"test": proof.pop("train")} | proof)
    train, test = held_out_split(whole, share, seed)
    formula, folds = refitted(formula, train), validation_folds(train, StudySettings(), seed)
    return replace(formula, evidence=_evidence(formula, train, test, folds, seed))


def _evidence(
    formula: Formula, train: Sample, test: Sample | None, folds: np.ndarray, seed: int
) -> dict[str, Any]:
    return (
        {"features": list(train.columns)}
        | evidence.held_out_evidence(formula, train, folds, test)
        | {"weights": evidence.weight_intervals(formula, train, seed)}
    )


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
