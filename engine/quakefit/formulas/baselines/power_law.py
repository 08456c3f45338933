"""The power law that every formula stands beside."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.trees import Call, Tree, chained
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import score
from quakefit.formulas.search.terminals import conditioned, has_logarithm
from quakefit.formulas.search.weights import fit_formula, gene_columns, least_squares


def power_law_terms(sample: Sample) -> list[Tree]:
    """The logarithm of each positive input. Any other input enters as it is."""
    return [
        Call("ln_abs", (name,)) if has_logarithm(values) else conditioned(name, values)
        for name, values in sample.columns.items()
        if np.ptp(values)
    ]


def fit_power_law(sample: Sample, target_name: str) -> Formula:
    """``c * x1^a * x2^b`` with every input, by ordinary least squares on the logarithms."""

    def fitted(rows: Sample) -> list[Formula]:
        return [fit_formula(power_law_terms(rows), rows, target_name)]

    return next(as_fitted_in_logarithms(fitted, sample, target_name))


def as_fitted_in_logarithms(
    fitted: Callable[[Sample], Iterable[Formula]], sample: Sample, target_name: str
) -> Iterator[Formula]:
    """The sums of logarithms that `fitted` gives for ln(target), as products of powers.

    They stay sums if the target is a logarithm already: by its name, because it is not always
    positive, or because sums fit it better, as they do a logarithm by another name.
    """
    if not target_name.startswith("ln_") and sample.target.min() > 0:
        logarithms, terms = sample._replace(target=np.log(sample.target)), power_law_terms(sample)
        rivals = (
            fit_formula(terms, sample, target_name),
            exponential(fit_formula(terms, logarithms, target_name)),
        )
        of_sum, of_product = (
            score(sample.target, f.predict(sample.columns))["rmse"] for f in rivals
        )
        if of_product < of_sum:
            return map(exponential, fitted(logarithms))
    return iter(fitted(sample))


def exponential(logarithm: Formula) -> Formula:
    """The product of powers whose logarithm this is."""
    above: list[Tree] = []
    below: list[Tree] = []
    for weight, tree in logarithm.genes:
        if isinstance(tree, Call) and tree.operator in ("ln", "ln_abs"):
            base = tree.arguments[0]
            factor = base if abs(weight) == 1 else Call("power", (base, abs(weight)))
            (above if weight > 0 else below).append(factor)
        else:
            above.append(Call("exp", (Call("mul", (weight, tree)),)))
    with np.errstate(over="ignore"):
        constant = float(f"{np.exp(logarithm.intercept):.5g}")
    if not logarithm.genes:
        return Formula(logarithm.target, constant, (), {})
    product = chained("mul", above or [1.0])
    genes = (Gene(constant, Call("div", (product, chained("mul", below))) if below else product),)
    return Formula(logarithm.target, 0.0, genes, logarithm.ranges, {"logarithm": logarithm})


def scaling_exponent(sample: Sample, powers: Mapping[str, float]) -> float:
    """By the power law, d target / d ln(factor) when each input grows as factor**power."""
    names = [name for name, values in sample.columns.items() if has_logarithm(values)]
    columns = gene_columns([Call("ln", (name,)) for name in names], sample)
    weights, _ = least_squares(columns, sample.target)
    return float(sum(w * powers.get(name, 0) for name, w in zip(names, weights, strict=True)))
