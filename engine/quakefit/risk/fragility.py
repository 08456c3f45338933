"""Lognormal fragility curves for a set of limits: their intervals, and their order."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtrit

from quakefit.base.errors import InputError
from quakefit.base.names import counted
from quakefit.base.seeds import generator
from quakefit.risk.fragility_methods import (
    METHODS,
    NO_CURVE,
    Analyses,
    Estimate,
    capacities,
    probit,
)

if TYPE_CHECKING:
    import pandas as pd

COLLAPSE = "collapse"
_CONFIDENCE = 0.95
_NUMBERS_AT_ONCE = 250_000
_ORDERED_WITHIN = 3.0  # deviations from the median, or from 0.13% to 99.87%
_WELL_SUPPORTED = 10  # analyses on each side of a limit
_MOST_POINTS, _BINS = 50, 10
_NOTABLE = 0.02  # a change in β, or in ln median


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
    failed: int
    median_if_failed_exceed: float
    median_if_failed_do_not: float
    note: str


class Curves(NamedTuple):
    curves: list[Fragility]
    # ln median and β, (limits, 2 + resamples, 2): the curve, the fit before it was put in order,
    # and that fit's resamples.
    fits: np.ndarray
    recordings: int


def fit_fragility(
    intensity: ArrayLike,
    demand: ArrayLike,
    limits: Mapping[str, float] | Sequence[float] | float = (),
    *,
    collapsed: ArrayLike | None = None,
    recording: ArrayLike | None = None,
    record: ArrayLike | None = None,
    method: str = "probit",
    ordered: bool = True,
    resamples: int = 1000,
    seed: int = 0,
) -> "pd.DataFrame":
    """Fit lognormal fragility curves to the results of any analyses.

    Parameters
    ----------
    intensity : array_like
        Each analysis's intensity, above 0, in any unit. The medians are in that unit.
    demand : array_like
        Each analysis's peak demand. Infinity is a collapse, which exceeds every limit. NaN is a
        failed analysis, which is left out and counted. The arrays are broadcast together, so a
        table of records by stripes needs only one row of intensities.
    limits : mapping, sequence or float
        Thresholds in the demand's unit, by name if wanted. A curve of collapse is added.
    collapsed : array_like of bool, optional
        Marks collapses, whatever their `demand`.
    recording : array_like, optional
        A label for each analysis. Those that share one are resampled together, so give it when a
        recording serves more than once. By default `record`, the rows of a table, or else each
        analysis on its own.
    record : array_like, optional
        For `method="ida"`: the label that the analyses of one IDA curve share. By default
        `recording`, or the rows of a table.
    method : {"probit", "stripes", "ida", "cloud"}
        "probit" and "stripes" are maximum likelihood on whether each analysis exceeded the limit.
    ordered : bool
        Keep the curves of rising limits from crossing.
    resamples, seed : int
        For the 95% intervals.

    Returns
    -------
    pandas.DataFrame
        A row for each limit, with the columns of `fragility.csv`: `median`, `beta`, their
        intervals, the counts and a `note`.

    Examples
    --------
    >>> import numpy as np, quakefit as qf
    >>> random = np.random.default_rng(0)
    >>> sa = random.lognormal(-0.7, 0.7, 2000)
    >>> drift = 0.02 * sa * random.lognormal(0, 0.3, 2000)
    >>> curves = qf.fit_fragility(sa, drift, {"moderate": 0.01})
    >>> round(float(curves.loc["moderate", "median"]), 1)
    0.5
    """
    import pandas as pd

    if method not in METHODS:
        raise InputError(f"method: choose from {', '.join(METHODS)}, not {method!r}.")
    if not 40 <= resamples <= 10_000:
        raise InputError(f"resamples must be from 40 to 10,000, not {resamples}.")
    cases = _checked(intensity, demand, collapsed, recording, record)
    if method == "ida" and len(np.unique(cases.trace)) == len(cases.trace):
        raise InputError('method "ida" needs each record at several intensities. Give `record`.')
    try:
        if not isinstance(limits, Mapping):
            limits = {f"{limit:g}": limit for limit in np.ravel(limits)}
        named = {name: float(limit) for name, limit in limits.items()}
    except (TypeError, ValueError):
        raise InputError("limits must be numbers, in the demand's unit.") from None
    if not all(limit > 0 for limit in named.values()):
        raise InputError("limits must be above 0.")
    named.setdefault(COLLAPSE, np.inf)
    fitted = fit_curves(cases, list(named.values()), method, resamples, seed, ordered)
    table = pd.DataFrame(fitted.curves, index=pd.Index(list(named), name="limit"))
    table.insert(0, "threshold", [limit if limit < np.inf else np.nan for limit in named.values()])
    return table


def _checked(intensity: Any, demand: Any, collapsed: Any, recording: Any, record: Any) -> Analyses:
    try:
        x, y = np.broadcast_arrays(np.asarray(intensity, float), np.asarray(demand, float))
    except (TypeError, ValueError):
        raise InputError("intensity and demand must be numbers, in arrays of one shape.") from None
    if not (x.ndim and x.size and (np.isfinite(x) & (x > 0)).all()):
        raise InputError("intensity must be an array of finite numbers above 0.")
    if (y < 0).any():
        raise InputError("demand has negative values. Give peaks as magnitudes.")

    def spread(name: str, values: Any) -> np.ndarray:
        values = np.asarray(values)
        if values.shape == x.shape[:1]:  # one for each row
            values = values.reshape(-1, *[1] * (x.ndim - 1))
        try:
            return np.broadcast_to(values, x.shape).ravel()
        except ValueError:
            raise InputError(f"{name} must have a value for each analysis, or each row.") from None

    if collapsed is not None:
        if not np.isin(marks := spread("collapsed", collapsed), (0, 1)).all():
            raise InputError("collapsed must be true or false for each analysis.")
        y = np.where(marks.astype(bool), np.inf, y.ravel())
    rows = np.arange(len(x))
    recording = next(labels for labels in (recording, record, rows) if labels is not None)
    groups, traces = (
        np.unique(spread(name, labels), return_inverse=True)[1]
        for name, labels in (
            ("recording", recording),
            ("record", recording if record is None else record),
        )
    )
    return Analyses(x.ravel(), y.ravel(), groups, traces)


def fit_curves(
    every: Analyses,
    limits: Sequence[float],
    method: str,
    resamples: int,
    seed: int,
    ordered: bool = True,
    reached: np.ndarray | None = None,
) -> Curves:
    """An infinite limit is collapse. The intervals come from resamples of whole recordings.

    `reached` is the demand at which each failed analysis stopped, where that is known.
    """
    failed = np.isnan(every.demand)
    cases, recordings = _renumbered(every.where(~failed))
    estimates = [_estimate(cases, limit, method, recordings) for limit in limits]
    fits = _resampled(estimates, recordings, resamples, seed)
    exceeding = [int((cases.demand >= limit).sum()) for limit in limits]
    if ordered:
        support = [min(count, len(cases.demand) - count) for count in exceeding]
        _put_in_order(fits[:, 0], limits, support)

    curves = []
    for limit, estimate, samples, count in zip(limits, estimates, fits, exceeding, strict=True):
        mean, beta = samples[0]
        bounds = _failure_bounds(every, limit, method, reached)
        notes = _notes(cases, limit, method, recordings, estimate, samples[0])
        if failed.any():
            notes.append(_failure_note(int(failed.sum()), bounds - estimate.fit[0]))
        medians, betas = (interval(values, recordings) for values in samples.T)
        if estimate.gap:
            low, high = estimate.gap
            medians, betas = (min(low, mean), max(high, mean)), (0, max(beta, (high - low) / 2))
        with np.errstate(over="ignore"):
            figures = np.exp(mean), beta, *np.exp(medians), *np.maximum(betas, 0)
            counts = len(cases.demand), count, int(failed.sum())
            row = *map(float, figures), *counts, *np.exp(bounds).tolist(), "; ".join(notes)
        curves.append(Fragility._make(row))
    return Curves(curves, fits, recordings)


def probabilities(intensities: ArrayLike, medians: ArrayLike, betas: ArrayLike) -> np.ndarray:
    """[limit, intensity], for limits in rising order. Even in the far tails, where lognormals of
    unequal β must cross, no limit is likelier than the one before it."""
    z = np.log(np.divide.outer(intensities, medians)) / np.asarray(betas)
    return np.asarray(np.fmin.accumulate(ndtr(z), axis=1) + 0 * z).T


def observed_shares(every: Analyses, limit: float, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Points to check a curve against: intensities, and the share that reached the limit there."""
    cases = every.where(~np.isnan(every.demand))
    if not len(cases.demand):
        return np.zeros(0), np.zeros(0)
    if method == "ida":
        low, high, _ = capacities(cases, limit)
        ranked = np.sort((low + high) / 2)
        ranks = np.unique(np.linspace(0, len(ranked) - 1, _MOST_POINTS).round().astype(int))
        ranks = ranks[ranked[ranks] < np.inf]
        return ranked[ranks], (ranks + 0.5) / len(ranked)
    levels, bins = np.unique(cases.intensity, return_inverse=True)
    if len(levels) > min(_MOST_POINTS, len(bins) / 5):
        edges = np.quantile(cases.intensity, np.linspace(0, 1, _BINS + 1)[1:-1])
        bins = np.unique(np.searchsorted(edges, cases.intensity), return_inverse=True)[1]
    counts = np.bincount(bins)
    return np.bincount(bins, cases.intensity) / counts, np.bincount(
        bins, cases.demand >= limit
    ) / counts


def interval(values: np.ndarray, recordings: int) -> tuple[float, float]:
    """Efron's bias-corrected percentiles, of values laid out as `Curves.fits` is.

    With few recordings those fall short on one side, so the longer side is used for both. A
    resample with no value widens both ends, and the interval holds the ordered curve's value.
    """
    ordered, estimate, resampled = values[0], values[1], values[2:]
    if not np.isfinite(estimate):
        return estimate, estimate
    # Student's t, since there are seldom many recordings.
    reach = stdtrit(recordings - 1, (1 + _CONFIDENCE) / 2) * np.sqrt(recordings / (recordings - 1))
    known = ~np.isnan(resampled)
    bias = ndtri(np.clip((resampled < estimate).sum() / max(known.sum(), 1), 0.2, 0.8))
    low, high = (
        np.quantile(np.where(known, resampled, side * np.inf), share, method="nearest")
        for side, share in ((-1, ndtr(2 * bias - reach)), (1, ndtr(2 * bias + reach)))
    )
    ends = [ordered, estimate, low, high]
    ends += [2 * estimate - end for end in (low, high) if np.isfinite(end)]
    return float(min(ends)), float(max(ends))


def _renumbered(cases: Analyses) -> tuple[Analyses, int]:
    labels, numbers = np.unique(cases.recording, return_inverse=True)
    return cases._replace(recording=numbers), len(labels)


def _estimate(cases: Analyses, limit: float, method: str, recordings: int) -> Estimate:
    if recordings < 3 or not (cases.demand >= limit).any():
        return NO_CURVE
    return METHODS[method](cases, limit, recordings)


def _resampled(estimates: list[Estimate], recordings: int, resamples: int, seed: int) -> np.ndarray:
    fits = np.repeat([[estimate.fit] for estimate in estimates], 2 + resamples, axis=1)
    for estimate, samples in zip(estimates, fits, strict=True):
        if estimate.gap:
            samples[2:, 0] = np.linspace(*estimate.gap, resamples)
    if any(estimate.resampled for estimate in estimates):
        random = generator(seed, "fragility")
        # In batches, so that memory does not grow with cases times resamples.
        batch = 1 + _NUMBERS_AT_ONCE // max(recordings, *(each.width for each in estimates))
        for start in range(2, 2 + resamples, batch):
            size = min(batch, 2 + resamples - start)
            drawn = (random.random((size, recordings)) * recordings).astype(int)
            drawn += recordings * np.arange(size)[:, None]
            weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(size, -1)
            for estimate, samples in zip(estimates, fits, strict=True):
                if estimate.resampled:
                    samples[start : start + size] = estimate.resampled(weights.astype(float))
    fits[~np.isfinite(fits[..., 0]), 1] = np.nan
    return fits


def _put_in_order(fits: np.ndarray, limits: Sequence[float], support: list[int]) -> None:
    """Two lognormals cross at Δ ln median / Δβ deviations from their medians. From the highest
    well-supported limit outwards, each curve changes as little as will keep that far out."""
    rising = [int(place) for place in np.argsort(limits) if not np.isnan(fits[place, 0])]
    if not rising:
        return
    anchor = max(range(len(rising)), key=lambda i: (min(support[rising[i]], _WELL_SUPPORTED), i))
    for chain, side in ((rising[anchor::-1], -1), (rising[anchor:], 1)):
        for fixed, moved in pairwise(chain):
            mean, beta = fits[fixed]
            apart = max(side * (fits[moved, 0] - mean), 0)
            room = apart / _ORDERED_WITHIN
            fits[moved] = mean + side * apart, np.clip(fits[moved, 1], beta - room, beta + room)


def _failure_bounds(
    every: Analyses, limit: float, method: str, reached: np.ndarray | None
) -> np.ndarray:
    """ln median if every failed analysis had collapsed, and if none had gone any further."""
    if not (failed := np.isnan(every.demand)).any():
        return np.full(2, np.nan)
    cases, recordings = _renumbered(every)
    return np.array(
        [
            _estimate(
                cases._replace(demand=np.where(failed, assumed, cases.demand)),
                limit,
                method,
                recordings,
            ).fit[0]
            for assumed in (np.inf, 0.0 if reached is None else np.nan_to_num(reached))
        ]
    )


def _failure_note(failed: int, shifts: np.ndarray) -> str:
    effects = [
        f"{np.expm1(shift):+.1%} if {case}"
        for shift, case in zip(shifts, ("all exceeded the limit", "none did"), strict=True)
        if np.isfinite(shift)
    ]
    text = f"{counted(failed, 'failed case')} left out"
    return f"{text}: the median would change by {', and by '.join(effects)}" if effects else text


def _notes(
    cases: Analyses, limit: float, method: str, recordings: int, alone: Estimate, fit: np.ndarray
) -> list[str]:
    exceeded = cases.demand >= limit
    if np.isnan(fit[0]):
        if not exceeded.any():
            return ["no analysis reached it"]
        if recordings < 3:
            return ["fewer than three recordings"]
        if exceeded.all():
            return ["every analysis exceeded it"]
        return ["too few intensities at which only some analyses reach it"]
    notes = []
    if not cases.intensity.min() <= np.exp(min(fit[0], 700)) <= cases.intensity.max():
        notes.append("the median is outside the intensities analysed")
    if alone.gap and method != "ida":
        notes.append("the analyses show no overlap, so the interval is the gap between them")
    if method == "cloud":
        counted_fit = probit(cases, limit, recordings).fit
        if abs(shift := counted_fit[0] - alone.fit[0]) > 0.1:
            notes.append(
                f"the line disagrees with the cases, whose median is {np.expm1(shift):+.0%} from it"
            )
    if abs(shift := fit[0] - alone.fit[0]) > _NOTABLE:
        notes.append(f"the median moved {np.expm1(shift):+.0%} to keep the curves from crossing")
    if abs(fit[1] - alone.fit[1]) > _NOTABLE:
        notes.append(f"β moved from {alone.fit[1]:.2f} to keep the curves from crossing")
    return notes
