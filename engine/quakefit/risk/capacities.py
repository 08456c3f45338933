"""The one likelihood behind every fragility fit: a normal variable, censored to intervals.

The variable is ln of the intensity at which a limit is reached. An analysis that exceeded the limit
shows that it is at most that analysis's intensity, and one that did not shows that it is more.
"""

import numpy as np
from scipy.sparse import csr_array

from quakefit.risk.capacities_kernels import likeliest_lines

_LARGEST_DEVIATION = 1e3  # over the spread of the observations: past it there is no trend
_MOST_EXACT = 500  # distinct intervals that are resampled without rounding
_BINS_A_DEVIATION = 12


class Censored:
    """Values in (low, high], each from one of `count` groups that are resampled whole.

    `fit` is the maximum-likelihood mean and standard deviation.
    """

    def __init__(self, low: np.ndarray, high: np.ndarray, groups: np.ndarray, count: int) -> None:
        self._ends, self._counts = _counted(low, high, groups, count)
        self.fit = self._fits(np.ones((1, count)))[0]
        if len(self._ends) > _MOST_EXACT and self.fit[1] > 0:
            # Rounding far below the scatter makes a resample's cost independent of the cases.
            step = self.fit[1] / _BINS_A_DEVIATION
            low, high = (np.round(end / step) * step for end in (low, high))
            high = np.maximum(high, low + step / 100)
            self._ends, self._counts = _counted(low, high, groups, count)

    @property
    def width(self) -> int:
        """The numbers held in memory for one resample."""
        return max(self._counts.shape)

    def resampled(self, weights: np.ndarray) -> np.ndarray:
        """Fits (resamples, 2) for `weights` (resamples, groups)."""
        fits = self._fits(np.vstack([np.ones(weights.shape[1]), weights]))
        with np.errstate(invalid="ignore"):
            return fits[1:] + np.nan_to_num(self.fit - fits[0])

    def _fits(self, weights: np.ndarray) -> np.ndarray:
        return fit_normal(self._ends, (self._counts @ weights.T).T)


def _counted(
    low: np.ndarray, high: np.ndarray, groups: np.ndarray, count: int
) -> tuple[np.ndarray, csr_array]:
    """The distinct intervals, and how often each group has each."""
    # As complex numbers, pairs sort many times faster than as rows.
    pairs = np.column_stack([low, high]).view(complex).ravel()
    distinct, places = np.unique(pairs, return_inverse=True)
    counts = csr_array((np.ones(len(places)), (places, groups)), (len(distinct), count))
    return distinct.view(float).reshape(-1, 2), counts


def fit_normal(ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The maximum-likelihood mean and standard deviation, (fits, 2).

    `ends` is (observations, 2) and `weights` is (fits, observations). The mean is infinite where
    nothing bounds it. The deviation is 0 where one value would suit every observation, and NaN
    where there is no rising trend.
    """
    low, high = ends.T
    floor, ceiling = np.where(weights, low, -np.inf).max(1), np.where(weights, high, np.inf).min(1)
    with np.errstate(invalid="ignore"):
        fits = np.column_stack([(floor + ceiling) / 2, np.zeros(len(weights))])
    if (overlap := floor > ceiling).any():
        centre, size = ends[np.isfinite(ends)].mean(), ends[np.isfinite(ends)].std()
        a, b = lines = np.empty((2, overlap.sum()))
        likeliest_lines((ends - centre) / size, np.ascontiguousarray(weights[overlap]), lines)
        b = np.where(b > 1 / _LARGEST_DEVIATION, b, np.nan)
        fits[overlap] = np.column_stack([centre - size * a / b, size / b])
    return fits
