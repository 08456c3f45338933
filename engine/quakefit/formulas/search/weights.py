"""From a model's genes to the formula that is printed: float64 weights, cut to a readable length.

Sums are NumPy's own and never BLAS's, whose last digits depend on its number of threads.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.tidying import plain, tidied
from quakefit.formulas.expression.trees import Tree, evaluate, inputs_of
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import standardised

# Rounding a number may move the predictions by this share of the RMSE, which then grows by about
# one part in ten thousand.
_ROUNDING = 1e-2
_FEWEST_DIGITS = 3
_MOST_GROUPS = 20_000  # more are pooled, which leaves the expected covariance as it is
_FLAT = 1e-9  # a gene that varies by less than this share of its size is a constant


def gene_columns(genes: Sequence[Tree], sample: Sample) -> np.ndarray:
    """The genes' float64 values, shape (genes, rows)."""
    columns = np.empty((len(genes), len(sample.target)))
    for column, tree in zip(columns, genes, strict=True):
        column[:] = evaluate(tree, sample.columns)
    return columns


def least_squares(columns: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights of `columns` (genes, rows) and the intercept, by modified Gram-Schmidt.

    A gene that is constant, or a combination of those before it, gets the weight 0.
    """
    count, means = len(columns), columns.mean(axis=1)
    rest = np.vstack([columns - means[:, None], target - target.mean()])
    shares = np.zeros((count, count + 1))
    for gene in range(count):
        size = np.square(rest[gene]).sum()
        if size > _FLAT**2 * np.square(columns[gene]).sum():
            shares[gene, gene + 1 :] = (rest[gene + 1 :] * rest[gene]).sum(axis=1) / size
            rest[gene + 1 :] -= shares[gene, gene + 1 :, None] * rest[gene]
    weights = np.zeros(count)
    for gene in reversed(range(count)):
        weights[gene] = shares[gene, count] - (shares[gene, :count] * weights).sum()
    return weights, float(target.mean() - (weights * means).sum())


def inner_products(
    columns: np.ndarray, target: np.ndarray, parts: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Within each part of the rows, the inner products of the ones, the standardised genes and the
    centred target, (parts, terms, terms); and those terms, (terms, rows)."""
    terms = np.array([np.ones(len(target)), *map(standardised, columns), target - target.mean()])
    order = np.argsort(parts, kind="stable")
    pieces = np.split(terms.take(order, axis=1), np.cumsum(np.bincount(parts))[:-1], axis=1)
    return np.array([np.einsum("ir,jr->ij", piece, piece) for piece in pieces]), terms


def solved(products: np.ndarray) -> np.ndarray:
    """Least-squares weights (..., terms − 1) from inner products whose last term is the target."""
    inverse = np.linalg.pinv(products[..., :-1, :-1], rtol=1e-13, hermitian=True)
    return np.einsum("...ij,...j->...i", inverse, products[..., :-1, -1])


def held_out_predictions(columns: np.ndarray, target: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each row's prediction from weights fitted to the other folds, shape (rows,). With a single
    fold, they are fitted to it."""
    products, terms = inner_products(columns, target, folds)
    weights = solved(products.sum(axis=0) - products * (len(products) > 1))
    return (
        sum(weight[folds] * term for weight, term in zip(weights.T, terms, strict=False))
        + target.mean()
    )


class Regression(NamedTuple):
    """Weights with their cluster-robust covariance, which takes the genes as given."""

    weights: np.ndarray  # of the genes and, last, the intercept
    influence: np.ndarray  # (weights, groups), scaled so that its row norms are the 95% margins
    residuals: np.ndarray

    def margin(self, contrast: np.ndarray) -> float:
        """The half-width of the 95% interval of a combination of the weights."""
        combined = np.einsum("i,ig->g", contrast, self.influence)
        return max(math.sqrt(np.square(combined).sum()), 1e-300)

    @property
    def margins(self) -> np.ndarray:
        return np.sqrt(np.square(self.influence).sum(axis=1))


def regression(columns: np.ndarray, sample: Sample, correlation: float = 0.0) -> Regression:
    """Least squares on `columns` (genes, rows), generalised for a working `correlation` between
    the residuals of one group, so that a large group does not outweigh many small ones."""
    means, spreads = columns.mean(axis=1), columns.std(axis=1)
    spreads[spreads == 0] = np.inf
    centred = sample.target - sample.target.mean()
    plain = np.ones((len(columns) + 2, len(centred)))
    plain[-1] = centred
    for row, column, mean, spread in zip(plain, columns, means, spreads, strict=False):
        row[:] = (column - mean) / spread
    rows = plain
    if correlation:
        sizes = np.bincount(sample.groups)
        shares = (1 - np.sqrt((1 - correlation) / (1 + (sizes - 1) * correlation))) / sizes
        sums = np.array([np.bincount(sample.groups, row) for row in plain])
        rows = plain - (shares * sums)[:, sample.groups]
    terms, target = rows[:-1], rows[-1]
    inverse = np.linalg.pinv(np.einsum("ir,jr->ij", terms, terms), rtol=1e-13, hermitian=True)
    fitted = np.einsum("ij,j->i", inverse, np.einsum("ir,r->i", terms, target))
    misfit = target - np.einsum("i,ir->r", fitted, terms)
    pooled = sample.groups % _MOST_GROUPS
    by_group = np.array([np.bincount(pooled, term * misfit) for term in terms])
    # From standardised terms back to the genes and the intercept.
    back = np.diag(np.append(1 / spreads, 1.0))
    back[-1, :-1] = -means / spreads
    weights = np.einsum("ij,j->i", back, fitted)
    weights[-1] += sample.target.mean()
    count, freedom = len(target), max(by_group.shape[1] - 1, 1)
    correction = (freedom + 1) / freedom * (count - 1) / max(count - len(terms), 1)
    influence = np.einsum("ij,jg->ig", np.einsum("ij,jk->ik", back, inverse), by_group)
    influence *= stdtrit(freedom, 0.975) * math.sqrt(correction)
    return Regression(weights, influence, centred - np.einsum("i,ir->r", fitted, plain[:-1]))


def significant(
    genes: Sequence[Tree],
    sample: Sample,
    required: Collection[str] = (),
    correlation: float = 0.0,
    most: float = math.inf,
) -> list[Tree]:
    """The genes that are left when the weakest is dropped in turn, until there are at `most` so
    many and no weight's interval spans zero. The last gene to hold a `required` input stays."""
    kept, columns = list(genes), gene_columns(genes, sample)
    while kept:
        fit = regression(columns, sample, correlation)
        strengths = abs(fit.weights[:-1]) / np.maximum(
            fit.margins[:-1], 1e-12 * abs(fit.weights[:-1]) + 1e-300
        )
        for name in required:
            if len(holding := [i for i, gene in enumerate(kept) if name in inputs_of(gene)]) == 1:
                strengths[holding] = np.inf
        weakest = int(strengths.argmin())
        if strengths[weakest] == np.inf or (strengths[weakest] > 1 and len(kept) <= most):
            break
        del kept[weakest]
        columns = np.delete(columns, weakest, axis=0)
    return kept


def fit_formula(
    genes: Sequence[Tree], sample: Sample, target_name: str, correlation: float = 0.0
) -> Formula:
    """The least-squares formula with these genes, tidied, the one that varies most first."""
    positive = {name for name, values in sample.columns.items() if values.min() >= 0}
    given, genes = genes, [tidied(gene, positive) for gene in genes]
    columns = gene_columns(genes, sample)
    for index, tree in enumerate(given):
        if not _well_scaled(columns[index]):  # the offset or the factor was there for a reason
            genes[index] = plain(tree, positive)
            columns[index] = evaluate(genes[index], sample.columns)
    weights, _ = least_squares(columns, sample.target)
    if correlation:
        weights[weights != 0] = regression(columns[weights != 0], sample, correlation).weights[:-1]
    spreads = columns.std(axis=1)
    residuals = sample.target - _weighted(columns, weights)
    # An exact fit leaves only float64's own noise, which is not worth printing.
    noise = max(1e-12 * sample.target.std(), 1e-14 * abs(sample.target.mean()))
    allowance = max(_ROUNDING * residuals.std(), noise)
    for gene in np.flatnonzero(weights):
        weights[gene] = _rounded(weights[gene], allowance / spreads[gene])
    left = sample.target - _weighted(columns, weights)
    shares = 1 / (1 + (np.bincount(sample.groups) - 1) * correlation) if correlation else None
    mean = np.average(left, weights=None if shares is None else shares[sample.groups])
    intercept = _rounded(mean, allowance)
    order = np.argsort(-np.abs(weights) * spreads, kind="stable")
    kept = tuple(Gene(float(weights[gene]), genes[gene]) for gene in order if weights[gene])
    used = set().union(*(inputs_of(gene.tree) for gene in kept))
    return Formula(target_name, intercept, kept, ranges_of(used, sample))


def ranges_of(names: Collection[str], sample: Sample) -> dict[str, tuple[float, float]]:
    columns = sample.columns.items()
    return {name: (float(x.min()), float(x.max())) for name, x in columns if name in names}


def _well_scaled(column: np.ndarray) -> bool:
    size = abs(column).max()
    return bool(1e-100 < size < 1e100 and np.ptp(column) > 1e-5 * size)


def _weighted(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights[:, None] * columns).sum(axis=0)


def _rounded(number: float, allowance: float) -> float:
    """The number with the fewest digits that is within `allowance` of `number`."""
    shorter = (float(f"{number:.{digits}g}") for digits in range(_FEWEST_DIGITS, 18))
    close = (value for value in (0.0, *shorter) if math.fabs(value - number) <= allowance)
    return next(close, float(number))
