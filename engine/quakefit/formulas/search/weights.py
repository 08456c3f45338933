"""From a model's genes to the formula that is printed: float64 weights, cut to a readable length.

Sums are NumPy's own and never BLAS's, whose last digits depend on its number of threads.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.tidying import tidied
from quakefit.formulas.expression.trees import Tree, evaluate, inputs_of
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import standardised

# Rounding a number may move the predictions by this share of the RMSE, which then grows by about
# one part in ten thousand.
_ROUNDING = 1e-2
_FEWEST_DIGITS = 3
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
        sum(own[folds] * term for own, term in zip(weights.T, terms, strict=False)) + target.mean()
    )


def fit_formula(genes: Sequence[Tree], sample: Sample, target_name: str) -> Formula:
    """The least-squares formula with these genes, tidied, the one that varies most first."""
    positive = {name for name, values in sample.columns.items() if values.min() >= 0}
    genes = [tidied(gene, positive) for gene in genes]
    columns = gene_columns(genes, sample)
    weights, _ = least_squares(columns, sample.target)
    spreads = columns.std(axis=1)
    residuals = sample.target - _weighted(columns, weights)
    # An exact fit leaves only float64's own noise, which is not worth printing.
    noise = max(1e-12 * sample.target.std(), 1e-14 * abs(sample.target.mean()))
    allowance = max(_ROUNDING * residuals.std(), noise)
    for gene in np.flatnonzero(weights):
        weights[gene] = _rounded(weights[gene], allowance / spreads[gene])
    intercept = _rounded((sample.target - _weighted(columns, weights)).mean(), allowance)
    order = np.argsort(-np.abs(weights) * spreads, kind="stable")
    kept = tuple(Gene(float(weights[gene]), genes[gene]) for gene in order if weights[gene])
    used = set().union(*(inputs_of(gene.tree) for gene in kept))
    return Formula(target_name, intercept, kept, ranges_of(used, sample))


def ranges_of(names: Collection[str], sample: Sample) -> dict[str, tuple[float, float]]:
    columns = sample.columns.items()
    return {name: (float(own.min()), float(own.max())) for name, own in columns if name in names}


def _weighted(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights[:, None] * columns).sum(axis=0)


def _rounded(number: float, allowance: float) -> float:
    """The number with the fewest digits that is within `allowance` of `number`."""
    shorter = (float(f"{number:.{digits}g}") for digits in range(_FEWEST_DIGITS, 18))
    close = (value for value in (0.0, *shorter) if math.fabs(value - number) <= allowance)
    return next(close, float(number))
