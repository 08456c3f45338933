"""Power laws as design equations have them: with shared exponents, and a factor (1 + c·x/y)^w.

On a few hundred tests from tens of programmes, a free search fits the programmes' quirks. These
forms have too few choices for that, so they are the ones that a searched formula has to beat.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from quakefit.formulas.baselines.power_law import as_fitted_in_logarithms
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import Call, Tree, chained, inputs_of
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import scatter
from quakefit.formulas.search.terminals import conditioned, logarithm_of
from quakefit.formulas.search.weights import fit_formula, gene_columns, regression, significant
from quakefit.formulas.settings import SearchSettings

# The most that rows of one group are taken to be correlated. More would leave the exponents to
# what varies within groups, which is often little.
_WORKING_CORRELATION = 0.2
_PRICE = 0.01  # of each input in the factor, in ln(mean squared error)
_BY_CHANCE = 12.0  # over the rows: about what the best of many factors gains from noise
_LARGEST_EXPONENT = 2.0  # of the factor, which past this acts as an exponential does
_CENTRES = np.array([-1.2, 0.0, 1.2])  # ln of the factor's second term, at its mean
_ROWS, _MOST_INPUTS, _STARTS = 1000, 40, 3

Product = dict[Tree, int]  # each factor's power, 1 or -1


def power_laws(sample: Sample, settings: SearchSettings, target_name: str) -> Iterator[Formula]:
    """With no term whose interval spans zero. Later ones stand in if the first breaks a trend."""

    def fitted(rows: Sample) -> Iterator[Formula]:
        columns = {name: values for name, values in rows.columns.items() if np.ptp(values)}
        terms = [logarithm_of(name, x) or conditioned(name, x) for name, x in columns.items()]
        if len(terms) > _MOST_INPUTS:
            return
        residuals = regression(gene_columns(terms, rows), rows).residuals
        parts = scatter(residuals, rows.groups)
        between, within = parts.get("between", 0.0) ** 2, parts.get("within", 1.0) ** 2
        correlation = min(between / (between + within or 1.0), _WORKING_CORRELATION)
        options = settings.require, correlation
        plain = fit_formula(significant(terms, rows, *options), rows, target_name, correlation)
        for extra in [*_factors(terms, rows), []]:
            kept = significant([*terms, *extra], rows, *options)
            if extra and extra[0] in kept:
                weights = regression(gene_columns(kept, rows), rows, correlation).weights
                if abs(weights[len(kept) - 1]) > _LARGEST_EXPONENT:
                    continue
            for genes in (_tied(kept, rows, correlation), kept):
                genes = significant(genes, rows, *options, settings.max_genes)
                law = fit_formula(genes, rows, target_name, correlation)
                if not (extra and _opposes(law, plain, rows)):
                    yield replace(law, evidence={"working_correlation": correlation})

    yield from as_fitted_in_logarithms(fitted, sample, target_name)


def _opposes(law: Formula, plain: Formula, sample: Sample) -> bool:
    """Whether a factor has turned round a trend that is significant without it."""
    middle = {name: np.median(values) for name, values in sample.columns.items()}
    for name in set(law.inputs) & set(plain.inputs):
        ends = middle | {name: np.array(plain.ranges[name])}
        if np.diff(law.predict(ends))[0] * np.diff(plain.predict(ends))[0] < 0:
            return True
    return False


def _tied(terms: list[Tree], sample: Sample, correlation: float) -> list[Tree]:
    """Join two logarithms in one while their exponents do not differ significantly in size."""
    products = [{t.arguments[0]: 1} if _is_logarithm(t) else {} for t in terms]  # type: ignore[union-attr]
    terms = list(terms)
    while sum(map(bool, products)) > 1:
        fit = regression(gene_columns(terms, sample), sample, correlation)
        signs, pairs = np.sign(fit.weights).astype(int), []
        for i, j in combinations([i for i, product in enumerate(products) if product], 2):
            contrast = np.zeros(len(signs))
            contrast[[i, j]] = signs[i], -signs[j]
            pairs.append((abs(contrast @ fit.weights) / fit.margin(contrast), i, j))
        difference, i, j = min(pairs)
        if difference > 1:
            break
        joined = {f: p * signs[k] for k in (i, j) for f, p in products[k].items()}
        products[i], terms[i] = joined, Call("ln", (_product(joined),))
        del products[j], terms[j]
    return terms


def _is_logarithm(term: Tree) -> bool:
    return isinstance(term, Call) and term.operator == "ln_abs" and len(inputs_of(term)) == 1


def _product(product: Product, constant: float | None = None) -> Tree:
    above = [factor for factor, power in product.items() if power > 0]
    below = [factor for factor, power in product.items() if power < 0]
    if constant is not None:
        above.insert(0, constant)
    if not above:
        above, below = below, above  # the weight takes the sign
    top = chained("mul", above)
    return Call("div", (top, chained("mul", below))) if below else top


def _factors(terms: list[Tree], sample: Sample) -> list[list[Tree]]:
    """The terms ln(1 + c·Π x^±1) that add most to these, by a local search from each input."""
    sample = sample.thinned(_ROWS, 0)
    columns = sample.columns
    names = [name for name, x in columns.items() if x.min() >= 0 and logarithm_of(name, x)]
    if not names or len(sample.target) <= len(terms) + 2:
        return []
    logs = np.log(np.maximum([columns[name] for name in names], 1e-300))
    divides = np.array([columns[name].min() > 0 for name in names])
    design = np.vstack([gene_columns(terms, sample), np.ones(len(sample.target))])
    basis = np.linalg.qr(design.T)[0].T
    residuals = sample.target - np.einsum("k,kr", np.einsum("kr,r", basis, sample.target), basis)
    seen: dict[tuple[int, ...], tuple[float, float]] = {}  # powers: the cost, and ln c

    def cost(powers: tuple[int, ...]) -> float:
        if powers not in seen:
            product = np.einsum("k,kr", powers, logs)
            ln_constants = _CENTRES - product.max() - np.log(np.exp(product - product.max()).mean())
            trials = np.log1p(np.exp(product + ln_constants[:, None]))
            unexplained = np.square(trials).sum(axis=1)
            unexplained -= np.square(np.einsum("cr,kr->ck", trials, basis)).sum(axis=1)
            gains = np.einsum("cr,r", trials, residuals) ** 2 / np.maximum(unexplained, 1e-3)
            left = 1 - gains.max() / (np.square(residuals).sum() or np.inf)
            size = sum(map(abs, powers))
            seen[powers] = np.log(max(left, 1e-12)) + _PRICE * size, ln_constants[gains.argmax()]
        return seen[powers][0]

    def neighbours(powers: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        for at, power in enumerate(powers):
            for other in (power - 1, power + 1):
                changed = (*powers[:at], other, *powers[at + 1 :])
                if abs(other) <= 1 and any(changed) and (other >= 0 or divides[at]):
                    yield changed

    found = set()
    starts = sorted(neighbours((0,) * len(names)), key=cost)
    for powers in starts[: 2 * _STARTS]:
        while cost(better := min(neighbours(powers), key=cost, default=powers)) < cost(powers):
            powers = better
        found.add(powers)
    factors = []
    for powers in sorted(found, key=lambda powers: (cost(powers), powers))[:_STARTS]:
        if cost(powers) < -_BY_CHANCE / len(sample.target) and abs(seen[powers][1]) < 200:
            constant = float(f"{np.exp(seen[powers][1]):.2g}")
            product: Product = dict(zip(names, powers, strict=True))
            second = _product(product, constant)
            factors.append([Call("ln", (Call("add", (1.0, second)),))])
    return factors  # type: ignore[return-value]
