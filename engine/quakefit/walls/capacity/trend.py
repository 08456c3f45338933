"""Robust fits: factors on a wall's two strengths, and a power law in the descriptors. They carry a
curve to sizes that a forest, which only averages, has not seen."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.saved import array, check_shape, record
from quakefit.trees.schema import Column
from quakefit.walls.capacity.strength import Mechanics, combined

_REACH = 1.5  # a descriptor is held within this factor of its training range
_HUBER = 0.75  # in median residuals: past this, a residual counts by its size and not its square
_ROUNDS = 12
_FACTOR_HUBER = 0.1  # likewise, in the logarithm of the peak force
# [flexure or shear, term of `_factor_terms`]. The shear equations have the span already.
FACTOR_PENALTIES = np.array([[1.0, 3.0, 3.0, 0.1], [1.0, 3.0, 1e9, 1e9]])
_USUAL_HARDENING = 1.3


class Terms(NamedTuple):
    """How descriptors become the trend's terms. Each array is [column]."""

    low: np.ndarray
    high: np.ndarray
    shift: np.ndarray  # which makes the values positive, for their logarithm
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fitted(cls, x: np.ndarray) -> "Terms":
        x = np.where(np.isnan(x).all(axis=0), 1.0, x)
        low, high = np.nanmin(x, axis=0), np.nanmax(x, axis=0)
        shift = np.where(
            low > 0, 0.0, np.where(high > low, np.nanmean(x, axis=0) - 2 * low, 1 - low)
        )
        logs = np.log(x + shift)
        spread = np.where(high > low, np.nanstd(logs, axis=0), 1.0)
        bounds = (low + shift) / _REACH - shift, (high + shift) * _REACH - shift
        return cls(*bounds, shift, np.nanmean(logs, axis=0), spread)

    def of(self, x: np.ndarray, columns: Sequence[Column]) -> tuple[np.ndarray, np.ndarray]:
        """The terms [row, term], and the column of each. A number gives its logarithm and whether
        it is missing; a label gives an indicator for each value."""
        logs = (np.log(x.clip(self.low, self.high) + self.shift) - self.centre) / self.spread
        parts = [
            x[:, [i]] == np.arange(len(column.categories))
            if column.categories
            else np.column_stack([np.nan_to_num(logs[:, i]), np.isnan(logs[:, i])])
            for i, column in enumerate(columns)
        ]
        return np.hstack(parts), np.repeat(np.arange(len(parts)), [p.shape[1] for p in parts])

    def to_dict(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in self._asdict().items()}

    @classmethod
    def from_dict(cls, checked: Mapping[str, Any], columns: int) -> "Terms":
        return cls(*(check_shape(checked, name, (columns,)) for name in cls._fields))


TERMS_SCHEMA = record(**dict.fromkeys(Terms._fields, array(None)))


def robust_fit(terms: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """Coefficients [1 + term, target], the intercept first, by Huber's ridge regression."""
    design = np.column_stack([np.ones(len(y)), terms])
    ridge = np.diag([0.0, *[penalty] * terms.shape[1]])
    robust = np.ones(y.shape)
    for _ in range(_ROUNDS):
        weighted = (weights * robust.T)[:, None, :] * design.T
        fitted = np.linalg.solve(weighted @ design + ridge, weighted @ y.T[:, :, None])[:, :, 0].T
        sizes = abs(y - design @ fitted) + 1e-9
        robust = np.minimum(1, _HUBER * np.median(sizes, axis=0) / sizes)
    # BLAS's last digits depend on its threads, and one seed must give one model.
    return fitted.round(9)


def strengths(mechanics: Mechanics, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flexural and shear strengths (kN), each times a power law with these factors."""
    flexure, shear = np.exp(factors @ _factor_terms(mechanics).T)
    return flexure * mechanics.flexure, shear * mechanics.shear


def fit_factors(mechanics: Mechanics, peaks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The factors of `strengths` that best give the measured peaks, by Gauss-Newton steps on
    Huber's loss. A wall informs each factor by as much as that strength governs it."""
    factors, terms = np.zeros(FACTOR_PENALTIES.shape), _factor_terms(mechanics)
    ridge = np.diag(FACTOR_PENALTIES.ravel())
    for _ in range(_ROUNDS):
        flexure, shear = strengths(mechanics, factors)
        force = combined(flexure, shear)
        governs = np.log(combined(1.001 * flexure, shear) / force)[:, None] / np.log(1.001)
        slopes, residuals = (
            np.hstack([governs * terms, (1 - governs) * terms]),
            np.log(peaks / force),
        )
        weighted = slopes.T * weights * np.minimum(1, _FACTOR_HUBER / (abs(residuals) + 1e-9))
        step = np.linalg.solve(
            weighted @ slopes + ridge, weighted @ residuals - ridge @ factors.ravel()
        )
        factors = factors + step.reshape(factors.shape)
    return factors.round(6)


def _factor_terms(mechanics: Mechanics) -> np.ndarray:
    """A constant, and the logarithms of the ends' extra area, the shear span and f_u / f_y."""
    numbers = mechanics.numbers
    ratios = (
        numbers["gross_over_web_area"].clip(1, 3),
        numbers["shear_span_ratio"].clip(1, 3) / 2,
        np.nan_to_num(numbers["hardening"].clip(1, 1.6) / _USUAL_HARDENING, nan=1.0),
    )
    return np.column_stack([np.ones(len(mechanics.force)), *map(np.log, ratios)])
