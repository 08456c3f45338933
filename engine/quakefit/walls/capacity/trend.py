"""A robust power law in the descriptors. It carries a curve to sizes that a forest, which only
averages, has not seen."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.saved import numbers
from quakefit.trees.schema import Column

_REACH = 1.5  # a descriptor is held within this factor of its training range
_HUBER = 0.75  # in median residuals: past this, a residual counts by its size and not its square
_ROUNDS = 12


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
    def from_dict(cls, content: object, columns: int) -> "Terms":
        return cls(*(numbers(content, name, (columns,)) for name in cls._fields))


def robust_fit(terms: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
    """Coefficients [1 + term, target], the intercept first, by Huber's ridge regression."""
    design = np.column_stack([np.ones(len(y)), terms])
    ridge = np.diag([0.0, *[penalty] * terms.shape[1]])
    own = np.ones(y.shape)
    for _ in range(_ROUNDS):
        weighted = own.T[:, None, :] * design.T
        fitted = np.linalg.solve(weighted @ design + ridge, weighted @ y.T[:, :, None])[:, :, 0].T
        sizes = abs(y - design @ fitted) + 1e-9
        own = np.minimum(1, _HUBER * np.median(sizes, axis=0) / sizes)
    # BLAS's last digits depend on its threads, and one seed must give one model.
    return fitted.round(9)
