"""What an engineer needs to defend a formula, as plain data."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quakefit.formulas.baselines.power_law import fit_power_law
from quakefit.formulas.choice import HeldOut, difference, squared_errors
from quakefit.formulas.expression.dimensions import constants_with_units
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import Call, Tree, tree_text
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import (
    external_criteria,
    failed_criteria,
    ratio_figures,
    scatter,
    score,
)
from quakefit.formulas.search.front import FrontMember
from quakefit.formulas.search.weights import gene_columns, held_out_predictions, regression

_MOST_PARTS, _PART_ROWS = 5, 60  # of the predicted range, each with a scatter of its own
_MOST_ROWS = 100_000  # that the power law beside a formula is fitted to

Predicted = tuple[Sample, np.ndarray]


def scores_on(formula: Formula, sample: Sample) -> dict[str, float | None]:
    return finite(score(sample.target, formula.predict(sample.columns)))


def finite(figures: dict[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in figures.items()}


def within_domain(held: Sample, fitted: Sample) -> Sample:
    """Where an input was positive in every fitted row, a zero becomes its least fitted value.

    Otherwise one fold with the only unreinforced specimens would have no logarithm, and no score.
    """
    columns = {
        name: np.where(values == 0, max(fitted.columns[name].min(), 0.0), values)
        for name, values in held.columns.items()
    }
    return held._replace(columns=columns)


def fitted_evidence(
    formula: Formula,
    train: Sample,
    folds: np.ndarray,
    test: Sample | None,
    held_out: HeldOut | None,
    predicted: np.ndarray | None,
) -> dict[str, Any]:
    """`folds` are the search's own. `predicted` is for the rows of `held_out`, if the whole fit
    was cross-validated. The verdict then rests on it, and not on one split."""
    columns = gene_columns([gene.tree for gene in formula.genes], train)
    validated = held_out_predictions(columns, train.target, folds)
    law = fit_power_law(train.thinned(_MOST_ROWS, 0), formula.target)
    evidence: dict[str, Any] = {
        "features": list(train.columns),
        "train": scores_on(formula, train),
        "validation": finite(score(train.target, validated)),
        "power_law": {"text": law.text(), "train": scores_on(law, train)},
    }
    unseen = [] if test is None else [(test, formula.predict(test.columns))]
    if held_out is None or predicted is None:
        unseen.append((train, validated))
    else:
        unseen.insert(0, (held_out.sample, predicted))
        evidence["cross_validation"] = _cross_validation(held_out, predicted)
        evidence["test"] = finite(score(held_out.sample.target, predicted))
    if test is not None:
        evidence["test"] = scores_on(formula, test)
        evidence["power_law"]["test"] = scores_on(law, within_domain(test, train))
    return evidence | _judged(formula, unseen) | _weight_intervals(formula, train)


def scored_evidence(formula: Formula, sample: Sample, held_out: HeldOut) -> dict[str, Any]:
    """Of a formula that was not fitted to these rows."""
    return {
        "features": list(sample.columns),
        "test": scores_on(formula, sample),
        "cross_validation": _cross_validation(held_out, held_out.candidates[0]),
        "power_law": {"text": fit_power_law(held_out.sample, formula.target).text()},
    } | _judged(formula, [(sample, formula.predict(sample.columns))])


def _cross_validation(held_out: HeldOut, predicted: np.ndarray) -> dict[str, Any]:
    sample = held_out.sample
    ours, theirs = (squared_errors(p, sample.target) for p in (predicted, held_out.power_law))
    gain, error = difference(theirs, ours, sample.groups)
    return finite(score(sample.target, predicted)) | {
        "folds": int(held_out.folds.max()) + 1,
        "groups": int(sample.groups.max()) + 1,
        "power_law": finite(score(sample.target, held_out.power_law)),
        "verdict": "level" if abs(gain) <= 2 * error else "better" if gain > 0 else "worse",
    }


def _judged(formula: Formula, unseen: list[Predicted]) -> dict[str, Any]:
    """The criteria and ratios of the first part, and the scatter of all."""
    observed, predicted = unseen[0][0].target, unseen[0][1]
    criteria = external_criteria(observed, predicted)
    evidence: dict[str, Any] = {
        "criteria": finite(criteria) | {"failed": failed_criteria(criteria)}
    }
    with np.errstate(all="ignore"):
        pair = (
            (np.exp(observed - predicted), 1.0) if formula.is_logarithmic else (observed, predicted)
        )
    if ratios := ratio_figures(*pair):
        evidence["tested_over_predicted"] = ratios
    predicted = np.concatenate([values for _, values in unseen])
    residuals = np.concatenate([part.target for part, _ in unseen]) - predicted
    groups = np.concatenate([2 * part.groups + i for i, (part, _) in enumerate(unseen)])
    if (usable := np.isfinite(residuals)).any():
        evidence["scatter"] = scatter(residuals[usable], groups[usable])
        if parts := _by_prediction(predicted[usable], residuals[usable]):
            evidence["scatter"]["by_prediction"] = parts
    return evidence


def _by_prediction(predicted: np.ndarray, residuals: np.ndarray) -> list[dict[str, float]]:
    if (count := min(_MOST_PARTS, len(predicted) // _PART_ROWS)) < 2 or not np.ptp(predicted):
        return []
    return [
        {"at": float(predicted[rows].mean()), "rms": score(residuals[rows], 0.0 * rows)["rmse"]}
        for rows in np.array_split(np.argsort(predicted, kind="stable"), count)
    ]


def _weight_intervals(formula: Formula, sample: Sample) -> dict[str, Any]:
    """95% intervals of the weights and, last, the intercept; or of a power law's exponents."""
    evidence: dict[str, Any] = {}
    if "logarithm" in formula.evidence:
        formula, sample = (
            formula.evidence["logarithm"],
            sample._replace(target=np.log(sample.target)),
        )
        evidence["weights_of"] = f"ln_{formula.target}"
    if correlation := formula.evidence.get("working_correlation", 0.0):
        evidence["working_correlation"] = correlation
    columns = gene_columns([gene.tree for gene in formula.genes], sample)
    terms = [
        *((tree_text(tree), weight) for weight, tree in formula.genes),
        ("1", formula.intercept),
    ]
    fit = regression(columns, sample, correlation)
    ends = np.array([fit.weights - fit.margins, fit.weights + fit.margins]).T
    evidence["weights"] = [
        {"term": term, "weight": weight, "low": float(f"{low:.10g}"), "high": float(f"{high:.10g}")}
        for (term, weight), (low, high) in zip(terms, ends, strict=True)
    ]
    return evidence


def with_units(formula: Formula, units: Mapping[str, str]) -> Formula:
    """The formula, with its columns' units and what they make of its constants."""
    added: dict[str, Any] = {"units": dict(units)}
    if units.keys() & {*formula.inputs, formula.target}:
        added["constants_with_units"] = constants_with_units(formula, units)
    return replace(formula, evidence={**formula.evidence, **added})


def front_entries(
    front: Sequence[FrontMember],
    test: Sample | None,
    candidates: Sequence[Formula],
    held_out: HeldOut | None,
) -> list[dict[str, Any]]:
    """With no test rows, a member that is a candidate has its cross-validated score for them."""
    entries = []
    for member in front:
        entry = {name: value for name, value in vars(member).items() if name != "formula"}
        scores = None if test is None else scores_on(member.formula, test)
        if test is None and held_out is not None:
            scores = {"rmse": None, "r2": None}
            if member.formula in candidates:
                predicted = held_out.candidates[candidates.index(member.formula)]
                scores = finite(score(held_out.sample.target, predicted))
        if scores:
            entry |= {"test_rmse": scores["rmse"], "test_r2": scores["r2"]}
        entries.append(entry | {"formula": member.formula.to_dict()})
    return entries


def recurrence(formulas: Sequence[Formula]) -> dict[str, Any]:
    """In how many of the seeds' formulas each input occurs, and each gene but for its constants."""
    inputs = Counter(name for formula in formulas for name in formula.inputs)
    forms = Counter(
        form
        for formula in formulas
        for form in sorted({_form_text(gene.tree) for gene in formula.genes})
    )
    return {
        "seeds": len(formulas),
        "inputs": dict(inputs.most_common()),
        "forms": dict(forms.most_common()),
    }


def _form_text(tree: Tree) -> str:
    return tree_text(_form(tree)).replace("`\0`", "#")


def _form(tree: Tree) -> Tree:
    if not isinstance(tree, Call):
        return tree if isinstance(tree, str) else "\0"
    arguments = list(map(_form, tree.arguments))
    if tree.operator in ("add", "add3", "mul", "mul3"):
        arguments.sort(key=tree_text)
    return Call(tree.operator, tuple(arguments))
