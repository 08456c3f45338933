"""The formula that one search gives at each price of complexity.

As with the pruning of a regression tree, cross-validation then chooses a price and not a formula,
since a price means the same to the searches of every fold.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from quakefit.formulas.baselines.power_law import exponential
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import Tree, depths
from quakefit.formulas.sample import Sample
from quakefit.formulas.search.constraints import Constraints, nothing_found, with_known_names
from quakefit.formulas.search.islands import Problem, State, candidates
from quakefit.formulas.search.power_laws import power_laws
from quakefit.formulas.search.weights import fit_formula, ranges_of, significant
from quakefit.formulas.settings import SearchSettings

# What a unit of complexity must take off ln(mean squared error), dearest first.
PRICES = (math.inf, *np.geomspace(0.32, 0.000625, 10))
_RANKS = 3  # the closer checks turn down some of the front, so those behind it wait


@dataclass(eq=False)
class _Entry:
    genes: list[Tree]
    ln_error: float
    size: int
    reverses: bool
    formula: Formula | None = None  # once it has been fitted


def candidates_of(
    problem: Problem, state: State, sample: Sample, target_name: str, fallback: bool = False
) -> list[Formula]:
    """The power law; for each of PRICES, a formula in which no trend reverses; and the same again
    among all formulas. Each stays bounded outside the data.

    None has a term whose interval spans zero, unless there are so few groups that the constraints
    need such a term. If nothing meets them, `fallback` gives the mean in place of an error.
    """
    settings, constraints = problem.settings, Constraints(sample, problem.settings)
    found = [model for model in candidates(problem, state, _RANKS) if model.genes]

    def passes(formula: Formula) -> bool:
        return constraints.hold_for(formula) and constraints.is_bounded(formula)

    def cheapest(entries: list[_Entry], price: float, free: bool, prune: bool) -> Formula | None:
        while allowed := [entry for entry in entries if free or not entry.reverses]:
            entry = min(allowed, key=lambda e: (e.ln_error / price + e.size, e.ln_error))
            if entry.formula is not None:
                return entry.formula
            genes = significant(entry.genes, sample, settings.require) if prune else entry.genes
            entry.formula = fit_formula(genes, sample, target_name)
            if not passes(entry.formula):
                entries.remove(entry)
                continue
            entry.reverses = constraints.reverses(entry.formula)
            if len(genes) < len(entry.genes):
                entry.ln_error += _loss(entry.genes, entry.formula, sample)
        return None

    laws = (law for law in power_laws(sample, settings, target_name) if _allowed(law, settings))
    law = next((law for law in laws if passes(law) and not constraints.reverses(law)), None)
    for prune in (True, False):
        entries = [_Entry([], 0.0, 0, False)]
        entries += [_Entry(m.genes, math.log(m.error), m.size, m.reverses) for m in found]
        path = [cheapest(entries, price, free, prune) for free in (False, True) for price in PRICES]
        if stand_in := law or path[len(PRICES)]:
            return [formula or stand_in for formula in (law or path[0], *path)]
    if not fallback:
        raise nothing_found()
    return [fit_formula([], sample, target_name)] * (1 + 2 * len(PRICES))


def on_all_rows(formula: Formula, sample: Sample, settings: SearchSettings) -> Formula:
    """A candidate that was fitted to a part of these rows, with the weights of them all."""
    fitted, rows = formula, sample
    if "logarithm" in formula.evidence:
        fitted, rows = formula.evidence["logarithm"], sample._replace(target=np.log(sample.target))
    genes, correlation = (
        (g.tree for g in fitted.genes),
        fitted.evidence.get("working_correlation", 0),
    )
    whole = replace(
        fit_formula(list(genes), rows, formula.target, correlation), evidence=fitted.evidence
    )
    whole = whole if fitted is formula else exponential(whole)
    if Constraints(sample, with_known_names(sample.columns, settings)).hold_for(whole):
        return whole
    return replace(formula, ranges=ranges_of(formula.inputs, sample))


def _loss(genes: list[Tree], pruned: Formula, sample: Sample) -> float:
    """What pruning added to ln(mean squared error)."""
    whole = fit_formula(genes, sample, pruned.target)
    before, after = ((sample.target - f.predict(sample.columns)).var() for f in (whole, pruned))
    return math.log(after / before) if 0 < before < after else 0.0


def _allowed(law: Formula, settings: SearchSettings) -> bool:
    """A product of powers is deep as a tree and plain to read, so only a given limit binds."""
    depth = max((max(depths(gene.tree)) for gene in law.genes), default=0)
    sizes = {"max_complexity": law.complexity, "max_depth": depth}
    given = sizes.keys() & settings.model_fields_set
    return {"ln_abs", "mul", "div", "add"} <= set(settings.operators) and all(
        sizes[key] <= getattr(settings, key) for key in given
    )
