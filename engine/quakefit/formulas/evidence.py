"""What an engineer needs to defend a formula, as plain data."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from quakefit.base.seeds import generator
from quakefit.formulas.criteria import external_criteria, failed_criteria
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import Call, Tree, tree_text
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import score
from quakefit.formulas.search.front import FrontMember
from quakefit.formulas.search.weights import (
    gene_columns,
    held_out_predictions,
    inner_products,
    solved,
)

_RESAMPLES = 1000
_MOST_GROUPS = 1000  # more are pooled at random, which leaves the resamples' variance as it is


def scores_on(formula: Formula, sample: Sample) -> dict[str, float | None]:
    return finite(score(sample.target, formula.predict(sample.columns)))


def finite(figures: dict[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in figures.items()}


def held_out_evidence(
    formula: Formula, train: Sample, folds: np.ndarray | None, test: Sample | None
) -> dict[str, Any]:
    """Scores, criteria and scatter. Without `folds`, the formula was not fitted to `train`."""
    unseen = [] if test is None else [(test, formula.predict(test.columns))]
    evidence: dict[str, Any] = {"train": scores_on(formula, train)}
    if folds is None:
        unseen.append((train, formula.predict(train.columns)))
    else:
        columns = gene_columns([gene.tree for gene in formula.genes], train)
        unseen.append((train, held_out_predictions(columns, train.target, folds)))
        evidence["validation"] = finite(score(train.target, unseen[-1][1]))
    if test is not None:
        evidence["test"] = scores_on(formula, test)
    criteria = external_criteria(unseen[0][0].target, unseen[0][1])
    evidence["criteria"] = finite(criteria) | {"failed": failed_criteria(criteria)}
    residuals = np.concatenate([part.target - values for part, values in unseen])
    groups = np.concatenate([2 * part.groups + i for i, (part, _) in enumerate(unseen)])
    usable = np.isfinite(residuals)
    return evidence | {"scatter": scatter(residuals[usable], groups[usable])}


def scatter(residuals: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """The residuals' root mean square and, if groups have several rows, its parts between and
    within groups, by one-way analysis of variance."""
    total = score(residuals, 0 * residuals)["rmse"]
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows, count = len(residuals), len(sizes)
    if not 1 < count < rows or not total:
        return {"total": total}
    scaled = residuals / total
    means = np.bincount(places, scaled) / sizes
    within = np.square(scaled - means[places]).sum() / (rows - count)
    between = (sizes * np.square(means - scaled.mean())).sum() / (count - 1)
    typical = (rows - np.square(sizes).sum() / rows) / (count - 1)
    parts = {"between": max(between - within, 0) / typical, "within": within}
    return {"total": total} | {name: total * math.sqrt(own) for name, own in parts.items()}


def weight_intervals(formula: Formula, sample: Sample, seed: int) -> list[dict[str, Any]]:
    """95% intervals of the weights and, last, the intercept, from resamples of whole groups. They
    take the genes as given."""
    random, count = generator(seed, "weights"), sample.groups.max() + 1
    parts = (random.permutation(count) % _MOST_GROUPS)[sample.groups]
    columns = gene_columns([gene.tree for gene in formula.genes], sample)
    products, _ = inner_products(columns, sample.target, parts)
    draws = random.multinomial(len(products), np.full(len(products), 1 / len(products)), _RESAMPLES)
    fitted = solved(np.einsum("dp,pij->dij", draws.astype(float), products))
    weights = fitted[:, 1:] / columns.std(axis=1)
    intercepts = fitted[:, 0] + sample.target.mean() - (weights * columns.mean(axis=1)).sum(axis=1)
    bounds = np.quantile(np.column_stack([weights, intercepts]), [0.025, 0.975], axis=0).T.tolist()
    terms = [
        *((tree_text(tree), weight) for weight, tree in formula.genes),
        ("1", formula.intercept),
    ]
    return [
        {"term": term, "weight": weight, "low": float(f"{low:.10g}"), "high": float(f"{high:.10g}")}
        for (term, weight), (low, high) in zip(terms, bounds, strict=True)
    ]


def front_entries(front: Sequence[FrontMember], test: Sample | None) -> list[dict[str, Any]]:
    entries = []
    for member in front:
        entry = {name: value for name, value in vars(member).items() if name != "formula"}
        if test is not None:
            scores = scores_on(member.formula, test)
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
