"""How well predictions match observations."""

import math

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError


def score(observed: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """`r2` (1 − SSE/SST), `rmse`, `r` (Pearson's, Eq. 2) and `rows`, for arrays of shape (rows,).

    `r2` is 0 when the observations are constant, and `r` is 0 when either side is.
    """
    actual, estimate = np.asarray(observed, dtype=float), np.asarray(predicted, dtype=float)
    if actual.ndim != 1 or actual.shape != estimate.shape or not actual.size:
        raise InputError(
            f"A score needs one prediction for each observation, not shapes {estimate.shape} "
            f"and {actual.shape}."
        )
    with np.errstate(all="ignore"):
        rmse, spread = _rms(actual - estimate), _rms(_centred(actual))
        return {
            "r2": 1.0 - (rmse / spread) * (rmse / spread) if spread else 0.0,
            "rmse": rmse,
            "r": float(np.clip(np.mean(standardised(actual) * standardised(estimate)), -1, 1)),
            "rows": actual.size,
        }


def external_criteria(observed: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """R, the slopes k and k', the indices m, n and Rm in two forms, and ρ. NaN where undefined.

    The `civil` form is the one in civil-engineering papers. It compares the predictions with a
    multiple of themselves, so it passes almost anything. The `origin` form is a true regression
    through the origin.
    """
    h, t, scores = observed, predicted, score(observed, predicted)
    with np.errstate(all="ignore"):
        r, k, k_prime = (
            np.float64(scores["r"]),
            (h * t).sum() / (h * h).sum(),
            (h * t).sum() / (t * t).sum(),
        )
        figures = {"r": r, "k": k, "k_prime": k_prime}
        for form, (for_t, for_h) in {"origin": (h, t), "civil": (t, h)}.items():
            ro2 = 1 - np.square(t - k * for_t).mean() / t.var()
            ro2_prime = 1 - np.square(h - k_prime * for_h).mean() / h.var()
            figures |= {
                f"ro2_{form}": ro2,
                f"m_{form}": (r**2 - ro2) / r**2,
                f"n_{form}": (r**2 - ro2_prime) / r**2,
                f"rm_{form}": r**2 * (1 - np.sqrt(abs(r**2 - ro2))),
            }
        figures["rho"] = scores["rmse"] / abs(h.mean()) / (1 + r)
    return {
        name: float(value) if math.isfinite(value) else math.nan for name, value in figures.items()
    }


def failed_criteria(figures: dict[str, float]) -> list[str]:
    """Of R, the slopes and the true regression's indices."""
    passed = {
        "R > 0.8": figures["r"] > 0.8,
        "k or k' from 0.85 to 1.15": any(0.85 <= figures[k] <= 1.15 for k in ("k", "k_prime")),
        "|m| or |n| < 0.1": any(abs(figures[f"{index}_origin"]) < 0.1 for index in "mn"),
        "Rm > 0.5": figures["rm_origin"] > 0.5,
    }
    return [name for name, holds in passed.items() if not holds]


def scatter(residuals: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """The residuals' root mean square and, if groups have several rows, its parts between and
    within groups, by one-way analysis of variance."""
    total = score(residuals, 0 * residuals)["rmse"]
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows, count = len(residuals), len(sizes)
    if not 1 < count < rows or not total:
        return {"total": total}
    scaled = residuals / total
    means = np.bincount(places, scaled) / sizes
    within = np.square(scaled - means[places]).sum() / (rows - count)
    between = (sizes * np.square(means - scaled.mean())).sum() / (count - 1)
    typical = (rows - np.square(sizes).sum() / rows) / (count - 1)
    parts = {"between": max(between - within, 0) / typical, "within": within}
    return {"total": total} | {name: total * math.sqrt(part) for name, part in parts.items()}


def ratio_figures(tested: np.ndarray, predicted: np.ndarray) -> dict[str, float] | None:
    """The mean, coefficient of variation and 5% fractile of tested over predicted, by which design
    equations are judged. None unless both are positive throughout."""
    with np.errstate(all="ignore"):
        ratios = tested / predicted
        if len(ratios) < 2 or not ((tested > 0) & (ratios > 0) & (ratios < 1e100)).all():
            return None
    mean, fractile = float(ratios.mean()), float(np.quantile(ratios, 0.05))
    return {"mean": mean, "cov": float(ratios.std(ddof=1)) / mean, "fractile_5": fractile}


def standardised(values: np.ndarray) -> np.ndarray:
    """`values` with mean 0 and variance 1, or zeros if they are all the same."""
    centred = _centred(values)
    return centred / (_rms(centred) or 1.0)


def _centred(values: np.ndarray) -> np.ndarray:
    # The mean of equal numbers can differ from them by rounding. Their differences are exactly 0.
    shifted = values - values[0]
    return shifted - shifted.mean()


def _rms(values: np.ndarray) -> float:
    largest = float(np.abs(values).max())
    if not 0.0 < largest < math.inf:
        return largest
    return largest * math.sqrt(np.mean(np.square(values / largest)))
