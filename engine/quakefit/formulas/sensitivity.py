"""Sobol indices of a design study, from a polynomial chaos expansion of its responses."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError

_HIGHEST_DEGREE, _MOST_TERMS = 6, 500
_RELATED = 0.6  # the correlation past which two parameters did not vary independently


class SobolIndices(NamedTuple):
    """Shares of the response's variance, by parameter."""

    first_order: dict[str, float]  # from the parameter alone
    total: dict[str, float]  # with its interactions
    r2: float  # of the expansion, leaving out each design in turn


def sobol_indices(parameters: Mapping[str, np.ndarray], response: np.ndarray) -> SobolIndices:
    """Find how much of a response's variance each parameter causes.

    The parameters are taken as independent, each with the values that it has among the designs.
    The expansion's degree is the one with the least leave-one-out error.

    Parameters
    ----------
    parameters : mapping of str to array, shape (designs,)
        From a grid or a sample, in any units.
    response : array, shape (designs,)

    Returns
    -------
    SobolIndices

    Examples
    --------
    >>> a, b = np.meshgrid([0.0, 1, 2], [0.0, 1, 2])
    >>> round(sobol_indices({"a": a.ravel(), "b": b.ravel()}, (a + 2 * b).ravel()).total["b"], 3)
    0.8
    """
    names, count = list(parameters), len(response)
    if count < len(names) + 2 or not np.ptp(response):
        raise InputError(f"they need at least {len(names) + 2} designs whose responses differ.")
    related = np.triu(abs(np.atleast_2d(np.corrcoef(list(parameters.values())))) > _RELATED, 1)
    for i, j in np.argwhere(related):
        raise InputError(f"{names[i]} and {names[j]} do not vary independently.")
    bases = [_polynomials(values) for values in parameters.values()]
    fits: list[tuple[float, np.ndarray, np.ndarray]] = []
    for degree in range(1, _HIGHEST_DEGREE + 1):
        terms = np.array(list(_degrees([len(basis) - 1 for basis in bases], degree)))
        if fits and len(terms) > min(count - 1, _MOST_TERMS):
            break
        design = np.prod([basis[terms[:, i]] for i, basis in enumerate(bases)], axis=0).T
        inverse = np.linalg.pinv(design, rtol=1e-9)
        weights, leverages = inverse @ response, np.einsum("rt,tr->r", design, inverse)
        left_out = (response - design @ weights) / np.maximum(1 - leverages, 1e-9)
        fits.append((float(np.square(left_out).mean()), terms[1:] > 0, np.square(weights[1:])))
    error, holds, variances = min(fits, key=lambda fit: fit[0])
    shares, alone = variances / variances.sum(), holds & (holds.sum(axis=1, keepdims=True) == 1)
    first_order, total = (
        dict(zip(names, (shares @ m).tolist(), strict=True)) for m in (alone, holds)
    )
    return SobolIndices(first_order, total, 1 - error / float(response.var()))


def _polynomials(values: np.ndarray) -> np.ndarray:
    """(degrees, designs), orthonormal over these very values."""
    degree = min(len(np.unique(values)) - 1, _HIGHEST_DEGREE)
    powers = np.polynomial.legendre.legvander(
        2 * (values - values.min()) / np.ptp(values) - 1, degree
    )
    return np.asarray(np.linalg.qr(powers)[0].T * np.sqrt(len(values)))


def _degrees(highest: list[int], total: int) -> Iterator[tuple[int, ...]]:
    """Each parameter's degree in each term, from the constant on."""
    if not highest:
        yield ()
        return
    for degree in range(min(highest[0], total) + 1):
        for rest in _degrees(highest[1:], total - degree):
            yield degree, *rest
