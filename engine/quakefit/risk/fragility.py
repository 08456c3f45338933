"""Lognormal fragility curves, by cloud, multiple-stripe or incremental dynamic analysis."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from quakefit.base.seeds import generator
from quakefit.risk.capacities import fit_normal

_EXACT = 1e-4  # half the interval, in ln, that stands for a known value
_SIGMAS = ndtr([-1.0, 0.0, 1.0])


class Analyses(NamedTuple):
    intensity: np.ndarray  # above 0
    demand: np.ndarray  # infinite for a collapse, which passes every limit
    recording: np.ndarray  # those of one recording are resampled together
    trace: np.ndarray  # the analyses of one structure under one record, at any scale, share it


class Fragility(NamedTuple):
    """P(demand ≥ limit) = Φ(ln(intensity / median) / beta). NaN where the analyses cannot say."""

    median: float
    beta: float
    median_low: float
    median_high: float
    beta_low: float
    beta_high: float
    analyses: int
    exceeding: int
    note: str


def fit_fragility(
    cases: Analyses, limit: float, method: str, resamples: int, seed: int, level: float = 0.95
) -> Fragility:
    """An infinite `limit` is collapse. The intervals come from resamples of whole recordings."""
    exceeding, count = int((cases.demand >= limit).sum()), len(cases.demand)
    if exceeding in (0, count):
        note = "no analysis reached it" if not exceeding else "every analysis passed it"
        if not (exceeding and method == "ida" and limit < np.inf):
            return _no_curve(count, exceeding, note)
    recordings = np.unique(cases.recording, return_inverse=True)[1]
    if (groups := recordings.max() + 1) < 3:
        return _no_curve(count, exceeding, "fewer than three recordings")
    draws = generator(seed, "fragility").multinomial(groups, np.full(groups, 1 / groups), resamples)
    weights = np.vstack([np.ones(groups), draws])[:, recordings]
    fits = METHODS[method](cases, limit, weights)
    (mean, beta), others, note = fits[0], fits[1:], ""
    if not (np.isfinite(mean) and beta > 0):
        note = "too few intensities at which only some analyses reach it"
        return _no_curve(count, exceeding, note)
    if not cases.intensity.min() <= np.exp(mean) <= cases.intensity.max():
        note = "the median is outside the intensities analysed"
    others[~np.isfinite(others[:, 0]), 1] = np.nan
    # Student's t, since there are seldom many recordings.
    reach = stdtrit(groups - 1, (1 + level) / 2) * np.sqrt(groups / (groups - 1))
    with np.errstate(over="ignore"):
        medians = np.exp([mean, *_interval(mean, others[:, 0], reach)]).tolist()
    low, high = _interval(beta, others[:, 1], reach)
    return Fragility(
        medians[0], float(beta), medians[1], medians[2], max(low, 0.0), high, count, exceeding, note
    )


def _no_curve(*counts_and_note: object) -> Fragility:
    return Fragility._make([*[np.nan] * 6, *counts_and_note])


def _interval(estimate: float, resampled: np.ndarray, reach: float) -> tuple[float, float]:
    """Efron's bias-corrected percentiles. A resample that gave no curve widens both ends."""
    bias = ndtri(
        np.clip((resampled < estimate).sum() / max((resampled == resampled).sum(), 1), 0.2, 0.8)
    )
    low, high = (
        np.quantile(
            np.where(np.isnan(resampled), side * np.inf, resampled), share, method="nearest"
        )
        for side, share in ((-1, ndtr(2 * bias - reach)), (1, ndtr(2 * bias + reach)))
    )
    return float(low), float(high)


def _stripes(cases: Analyses, limit: float, weights: np.ndarray) -> np.ndarray:
    """Maximum likelihood on whether each analysis passed the limit (Baker 2015)."""
    x, passed = np.log(cases.intensity).round(9), cases.demand >= limit
    return fit_normal(np.where(passed, -np.inf, x), np.where(passed, x, np.inf), weights)


def _ida(cases: Analyses, limit: float, weights: np.ndarray) -> np.ndarray:
    """From where each trace first reaches the limit. One that collapses before it does so somewhere
    in that last step, and one that never reaches it would do so beyond its end."""
    order, bounds = np.lexsort((cases.intensity, cases.trace)), []
    traces = np.split(order, np.flatnonzero(np.diff(cases.trace[order])) + 1)
    for rows in traces:
        intensity, demand = (
            np.append(0.0, cases.intensity[rows]),
            np.append(0.0, cases.demand[rows]),
        )
        if not (first := (demand >= limit).argmax()):
            bounds.append((intensity[-1], np.inf))
        elif demand[first] == np.inf:
            bounds.append((intensity[first - 1], intensity[first]))
        else:
            crossing = np.interp(
                limit, demand[first - 1 : first + 1], intensity[first - 1 : first + 1]
            )
            bounds.append((crossing * (1 - _EXACT), crossing * (1 + _EXACT)))
    with np.errstate(divide="ignore"):
        low, high = np.log(bounds).T
    return fit_normal(low, high, weights[:, [rows[0] for rows in traces]])


def _cloud(cases: Analyses, limit: float, weights: np.ndarray) -> np.ndarray:
    """A line in logarithms through the analyses that survived, joined with the chance of collapse
    (Jalayer et al. 2017), as the lognormal through its 16th, 50th and 84th percentiles."""
    collapse = _stripes(cases, np.inf, weights)
    if limit == np.inf:
        return collapse
    kept = (cases.demand > 0) & (cases.demand < np.inf)
    x, y = np.log(cases.intensity[kept]), np.log(cases.demand[kept])
    with np.errstate(all="ignore"):
        intercept, slope, scatter = line(x, y, weights[:, kept])
        slope[~(slope > 0)] = np.nan
        mean, beta = ((np.log(limit) - intercept) / slope)[:, None], (scatter / slope)[:, None]
        # With no trend in the collapses, their share stands at every intensity.
        share = weights[:, cases.demand == np.inf].sum(axis=1) / weights.sum(axis=1)
        at, reach = np.tile(mean, 3), 16 * beta
        for _ in range(40):
            falls = ndtr((at - collapse[:, :1]) / (collapse[:, 1:] + 1e-12))
            falls = np.where(np.isnan(falls), share[:, None], falls)
            above = falls + (1 - falls) * ndtr((at - mean) / (beta + 1e-12)) > _SIGMAS
            at, reach = at + np.where(above, -reach, reach), reach / 2
    return np.column_stack([at[:, 1], (at[:, 2] - at[:, 0]) / 2])


def line(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The intercept, slope and residual deviation, (3, fits), for `weights` (fits, points)."""
    total = weights.sum(axis=1)
    mean_x, mean_y = ((weights * own).sum(axis=1) / total for own in (x, y))
    dx, dy = x - mean_x[:, None], y - mean_y[:, None]
    slope = (weights * dx * dy).sum(axis=1) / (weights * dx * dx).sum(axis=1)
    squares = (weights * np.square(dy - slope[:, None] * dx)).sum(axis=1)
    return np.array([mean_y - slope * mean_x, slope, np.sqrt(squares / (total - 2))])


METHODS: dict[str, Callable[[Analyses, float, np.ndarray], np.ndarray]] = {
    "cloud": _cloud,
    "stripes": _stripes,
    "ida": _ida,
}
