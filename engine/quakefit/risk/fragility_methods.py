"""Ways to estimate one limit's lognormal curve, as the mean and deviation of ln intensity."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from quakefit.risk.capacities import Censored

LEAST_BETA = 1e-3
_EXACT = 1e-4  # half the interval, in ln, that stands for a known value
_SIGMAS = ndtr([-1.0, 0.0, 1.0])
_NARROW = np.log(1.35)  # a wider gap, with no demands to place the median in it, gives no curve
_NEIGHBOURS = 4
_SAME_STRIPE = 1e-4  # in ln intensity: scale factors are rounded


class Analyses(NamedTuple):
    intensity: np.ndarray  # above 0
    demand: np.ndarray  # infinite for a collapse, which exceeds every limit; NaN for a failure
    recording: np.ndarray  # those of one recording are resampled together
    trace: np.ndarray  # the analyses of one structure under one record, at any scale, share it

    def where(self, kept: np.ndarray) -> "Analyses":
        return Analyses(*(column[kept] for column in self))


class Estimate(NamedTuple):
    fit: np.ndarray  # ln median and β; NaN if there is no curve
    resampled: Callable[[np.ndarray], np.ndarray] | None = None  # from (resamples, recordings)
    width: int = 0  # numbers held for one resample
    # ln of the intensities that enclose the median, where the cases show no scatter to resample.
    gap: tuple[float, float] | None = None


NO_CURVE = Estimate(np.full(2, np.nan))


def probit(cases: Analyses, limit: float, recordings: int) -> Estimate:
    """Maximum likelihood on whether each analysis exceeded the limit (Baker 2015)."""
    x, exceeded = np.log(cases.intensity).round(9), cases.demand >= limit
    if exceeded.all() or not exceeded.any():
        return NO_CURVE
    if x[~exceeded].max() <= x[exceeded].min() + _SAME_STRIPE:
        return _separated(x, cases.demand, limit)
    return _likeliest(_exceedances(cases, limit, recordings))


def _exceedances(cases: Analyses, limit: float, recordings: int) -> Censored:
    x, exceeded = np.log(cases.intensity).round(9), cases.demand >= limit
    low, high = np.where(exceeded, -np.inf, x), np.where(exceeded, x, np.inf)
    return Censored(low, high, cases.recording, recordings)


def _likeliest(sample: Censored) -> Estimate:
    found = np.isfinite(sample.fit[0]) and sample.fit[1] > 0
    return Estimate(sample.fit, sample.resampled, sample.width) if found else NO_CURVE


def _separated(x: np.ndarray, demand: np.ndarray, limit: float) -> Estimate:
    """Intensity alone tells which cases exceed the limit, as it does below yield. The likelihood
    then has no maximum, so the demands on each side of the gap place the median within it."""
    exceeded = demand >= limit
    below, above = (
        np.sort(x[x < x[exceeded].min() - _SAME_STRIPE]),
        np.sort(x[x > x[~exceeded].max() + _SAME_STRIPE]),
    )
    if not (len(below) and len(above)):
        return NO_CURVE
    start, end = below[-_NEIGHBOURS:][0], above[:_NEIGHBOURS][-1]
    near = (x >= start - _SAME_STRIPE) & (x <= end + _SAME_STRIPE)
    if near.sum() > 2 and ((demand[near] > 0) & (demand[near] < np.inf)).all():
        sums = _products(x[near], np.log(demand[near] / limit)).sum(axis=0, keepdims=True)
        mean, beta = _crossing(sums)[0]
        if below[-1] <= mean <= above[0]:
            # A larger β would have shown as an overlap.
            beta = np.clip(beta, LEAST_BETA, max((above[0] - below[-1]) / 2, LEAST_BETA))
            return Estimate(np.array([mean, beta]), gap=(below[-1], above[0]))
    return _within(below[-1], above[0])


def _within(low: float, high: float) -> Estimate:
    if not high - low <= _NARROW:
        return NO_CURVE
    fit = np.array([(low + high) / 2, max((high - low) / 4, LEAST_BETA)])
    return Estimate(fit, gap=(low, high))


def ida(cases: Analyses, limit: float, recordings: int) -> Estimate:
    """Maximum likelihood on the intensity at which each trace first reaches the limit."""
    low, high, first = capacities(cases, limit)
    with np.errstate(divide="ignore"):
        low, high = np.log(low) - _EXACT * (low == high), np.log(high) + _EXACT * (low == high)
    if low.max() <= high.min():
        return _within(low.max(), high.min())
    return _likeliest(Censored(low, high, cases.recording[first], recordings))


def capacities(cases: Analyses, limit: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The intensities between which each trace first reaches the limit, and a row of each trace.

    They are equal where the crossing is interpolated. A collapse is censored to its last step, and
    a trace that never reaches the limit is right-censored.
    """
    order = np.lexsort((cases.intensity, cases.trace))
    x, y, trace = cases.intensity[order], cases.demand[order], cases.trace[order]
    starts = np.flatnonzero(np.append(True, trace[1:] != trace[:-1]))
    lasts = np.append(starts[1:], len(x)) - 1
    first = np.minimum.reduceat(np.where(y >= limit, np.arange(len(x)), len(x)), starts)
    reached, first = first <= lasts, np.minimum(first, lasts)
    x0, y0 = (np.where(first > starts, values[first - 1], 0.0) for values in (x, y))
    with np.errstate(invalid="ignore", divide="ignore"):
        # As a power law, since demand outgrows intensity; in proportion below the first point.
        power = np.where(y0 > 0, np.log(x[first] / x0) / np.log(y[first] / y0), 1)
        crossing = np.maximum(x[first] * (limit / y[first]) ** power, x0)
    collapsed = y[first] == np.inf
    low = np.where(reached, np.where(collapsed, x0, crossing), x[lasts])
    high = np.where(reached, np.where(collapsed, x[first], crossing), np.inf)
    return low, high, order[starts]


def cloud(cases: Analyses, limit: float, recordings: int) -> Estimate:
    """A line in logarithms through the analyses that survived, joined with the chance of collapse
    (Jalayer et al. 2017), as the lognormal through its 16th, 50th and 84th percentiles."""
    exceeded = cases.demand >= limit
    if limit == np.inf or exceeded.all() or not exceeded.any():
        return probit(cases, limit, recordings)
    collapse = _exceedances(cases, np.inf, recordings)
    kept = cases.where((cases.demand > 0) & (cases.demand < np.inf))
    rows = np.arange(len(kept.demand))
    members = csr_array((np.ones(len(rows)), (kept.recording, rows)), (recordings, len(rows)))
    sums = members @ _products(np.log(kept.intensity), np.log(kept.demand / limit))
    totals = np.bincount(cases.recording, minlength=recordings)
    collapses = np.bincount(cases.recording, cases.demand == np.inf, recordings)

    def resampled(weights: np.ndarray) -> np.ndarray:
        mean, beta = _crossing(weights @ sums).T[..., None]
        falls_at, spread = collapse.resampled(weights).T[..., None]
        # With no trend in the collapses, their share stands at every intensity.
        share = ((weights @ collapses) / (weights @ totals))[:, None]
        at, reach = np.tile(mean, 3), 16 * beta
        with np.errstate(all="ignore"):
            for _ in range(40):
                falls = ndtr((at - falls_at) / (spread + 1e-12))
                falls = np.where(np.isnan(falls), share, falls)
                above = falls + (1 - falls) * ndtr((at - mean) / (beta + 1e-12)) > _SIGMAS
                at, reach = at + np.where(above, -reach, reach), reach / 2
        return np.column_stack([at[:, 1], (at[:, 2] - at[:, 0]) / 2])

    fit = resampled(np.ones((1, recordings)))[0]
    return Estimate(fit, resampled, collapse.width) if fit[1] > 0 else NO_CURVE


def _products(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])


def _crossing(sums: np.ndarray) -> np.ndarray:
    """Where a least-squares line crosses y = 0, and its scatter in x, from sums of `_products`."""
    count, x, y, xx, xy, yy = sums.T
    with np.errstate(all="ignore"):
        xx, xy, yy = xx - x * x / count, xy - x * y / count, yy - y * y / count
        slope = np.where(xy > 0, xy / xx, np.nan)
        scatter = np.sqrt(np.maximum(yy - slope * xy, 0) / (count - 2))
        return np.column_stack([(x - y / slope) / count, scatter / slope])


# On stripes, the probit fit is known as multiple-stripe analysis.
METHODS: dict[str, Callable[[Analyses, float, int], Estimate]] = {
    "probit": probit,
    "stripes": probit,
    "ida": ida,
    "cloud": cloud,
}
