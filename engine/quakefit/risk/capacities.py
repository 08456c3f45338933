"""The one likelihood behind every fragility fit: a normal variable seen only through intervals.

The variable is ln of the intensity at which a limit is reached. An analysis that passed the limit
shows that it is at most that analysis's intensity, and one that did not shows that it is more.
"""

import numpy as np

from quakefit.risk.capacities_kernels import likeliest_lines

_STEEPEST = 1e3


def fit_normal(low: np.ndarray, high: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The maximum-likelihood mean and standard deviation, (fits, 2), for values in (low, high].

    `weights` is (fits, observations). The mean is infinite where nothing bounds it. The deviation
    is 0 where one value would suit every observation, and NaN where there is no rising trend.
    """
    ends, places = np.unique(np.column_stack([low, high]), axis=0, return_inverse=True)
    counts = np.zeros((len(ends), len(weights)))
    np.add.at(counts, places.ravel(), weights.T)
    (low, high), weights = ends.T, counts.T
    floor, ceiling = np.where(weights, low, -np.inf).max(1), np.where(weights, high, np.inf).min(1)
    with np.errstate(invalid="ignore"):
        fits = np.column_stack([(floor + ceiling) / 2, np.zeros(len(weights))])
    if (overlap := floor > ceiling).any():
        centre, size = ends[np.isfinite(ends)].mean(), ends[np.isfinite(ends)].std()
        a, b = lines = np.empty((2, overlap.sum()))
        likeliest_lines((ends - centre) / size, np.ascontiguousarray(weights[overlap]), lines)
        b = np.where(b > 1 / _STEEPEST, b, np.nan)
        fits[overlap] = np.column_stack([centre - size * a / b, size / b])
    return fits
