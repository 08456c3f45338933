"""How well an intensity measure serves a demand model: its efficiency and its sufficiency."""

from collections.abc import Mapping

import numpy as np
from scipy.special import stdtr


def measure_figures(
    measure: np.ndarray,
    ln_demand: np.ndarray,
    structures: np.ndarray,
    recordings: np.ndarray,
    others: Mapping[str, np.ndarray],
) -> dict[str, float]:
    """From ln demand = a + b·ln measure, fitted to each structure. Labels count from 0.

    `efficiency` is the residuals' deviation, and `slope` the mean b. `p_NAME` tests that one of
    `others` adds nothing to that line, with the errors of one recording taken as related.
    """
    figures = dict.fromkeys(("efficiency", "slope", *(f"p_{name}" for name in others)), np.nan)
    if not (measure > 0).all():
        return figures
    x = np.log(measure)
    residuals, slopes = _residuals(ln_demand, x, structures)
    if (freedom := len(x) - 2 * len(np.unique(structures))) > 0:
        efficiency = np.sqrt(np.square(residuals).sum() / freedom)
        figures |= {"efficiency": float(efficiency), "slope": float(slopes.mean())}
    for name, values in others.items():
        if (known := np.isfinite(values)).any():
            y, z = (
                _residuals(v[known], x[known], structures[known])[0] for v in (ln_demand, values)
            )
            figures[f"p_{name}"] = _p_value(y, z, recordings[known])
    return figures


def _residuals(
    y: np.ndarray, x: np.ndarray, structures: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of each structure's own line; and, for each row, that line's slope."""

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(structures, values)[structures] / np.bincount(structures)[structures]

    x, y = x - mean(x), y - mean(y)
    # At one intensity there is no slope, and what is left is the scatter in that stripe.
    slopes = np.where((spread := mean(x * x)) > 1e-6, mean(x * y) / np.maximum(spread, 1e-6), 0.0)
    return y - slopes * x, slopes


def _p_value(y: np.ndarray, z: np.ndarray, groups: np.ndarray) -> float:
    """Of the slope of y on z, with a jackknife over the groups."""
    groups = np.unique(groups, return_inverse=True)[1]
    products, squares = np.bincount(groups, y * z), np.bincount(groups, z * z)
    if (count := len(squares)) < 3 or squares.sum() - squares.max() < 1e-12:
        return np.nan
    without = (products.sum() - products) / (squares.sum() - squares)
    error = np.sqrt((count - 1) * without.var()) or 1e-300
    return float(2 * stdtr(count - 1, -abs(products.sum() / squares.sum()) / error))
