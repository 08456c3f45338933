"""Hazard curves, and the annual rate at which a fragility curve's limit is reached under one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from quakefit.base.errors import InputError
from quakefit.motions.intensities import Intensity

SPECTRAL = ("sa", "sv", "sd", "avg_sa", "fiv3", "rotd50", "rotd100")
SAME_PERIOD = 0.02  # periods that differ by less are taken as one
_WIDEST_INTERPOLATION = 2.5  # the ratio of two curves' periods


class Measure(NamedTuple):
    """What a hazard or a fragility curve is a function of."""

    key: str  # as `Intensity` has it
    period: float | None = None  # s; None too for a table that does not state it
    band: tuple[float, float] | None = None

    @property
    def label(self) -> str:
        if self.key in SPECTRAL and not (self.period or self.band):
            return Intensity(self.key, 1.0).label.removesuffix("(1 s)")
        return Intensity(self.key, self.period and float(f"{self.period:.4g}"), self.band).label


@dataclass(frozen=True, eq=False)
class HazardCurve:
    """The mean annual rate at which a site's shaking exceeds each intensity.

    It is a power law between two points, and its first and last pieces go on beyond its ends.

    Parameters
    ----------
    intensities : array_like
        Rising, in SI (m/s² for Sa), or in any unit that the fragility curve shares.
    rates : array_like
        Each year. They never rise. From a rate of 0 onwards, nothing is exceeded.
    measure : Measure, optional

    Examples
    --------
    >>> curve = HazardCurve([1.0, 10.0], [1e-2, 1e-4])
    >>> round(float(curve.annual_rate(median=5.0, beta=0.4)), 6)
    0.000551
    """

    intensities: np.ndarray
    rates: np.ndarray
    measure: Measure | None = None

    def __post_init__(self) -> None:
        try:
            x, rates = (np.array(values, float) for values in (self.intensities, self.rates))
        except (TypeError, ValueError):
            raise InputError("a hazard curve's intensities and rates must be numbers.") from None
        if x.ndim != 1 or x.shape != rates.shape or not np.isfinite([x, rates]).all():
            raise InputError("a hazard curve needs one finite rate for each intensity.")
        if (x <= 0).any() or (np.diff(x) <= 0).any():
            raise InputError("a hazard curve's intensities must be above 0, and rise.")
        if (rates < 0).any() or (np.diff(rates) > 1e-6 * rates[:-1]).any():
            raise InputError("a hazard curve's rates must not be negative, or rise with intensity.")
        if (rates > 0).sum() < 2 or rates[0] == rates[-1]:
            raise InputError("a hazard curve needs rates that fall, and two or more above 0.")
        object.__setattr__(self, "intensities", x)
        object.__setattr__(self, "rates", rates)

    def annual_rate(self, median: ArrayLike, beta: ArrayLike) -> np.ndarray:
        """The mean annual rate of reaching a limit that has a lognormal fragility curve.

        Parameters
        ----------
        median, beta : array_like
            The median in the unit of `intensities`, and the dispersion. They are broadcast.

        Returns
        -------
        numpy.ndarray
            Each year. The probability in t years is 1 − exp(−rate × t).
        """
        return np.asarray(self._parts(median, beta).sum(axis=-1))

    def extrapolated_share(self, median: float, beta: float) -> float:
        """The share of that rate which rests on the curve beyond its ends."""
        parts = self._parts(median, beta)
        beyond = parts[0] + (parts[-1] if self.rates[-1] else 0)
        return float(beyond / total) if (total := parts.sum()) else 0.0

    def _parts(self, median: ArrayLike, beta: ArrayLike) -> np.ndarray:
        """∫ rate(x) dP(x), in closed form over each piece and the two tails."""
        known = self.rates > 0
        x, y = np.log(self.intensities[known]), np.log(self.rates[known])
        slopes = -np.diff(y) / np.diff(x)
        slopes = np.concatenate([slopes[:1], slopes, slopes[-1:]])
        end = np.log(self.intensities[~known]).min(initial=np.inf)
        edges, x, y = np.array([-np.inf, *x, end]), np.append(x[0], x), np.append(y[0], y)
        with np.errstate(all="ignore"):
            mean = np.log(np.asarray(median, float))[..., None].clip(-700, 700)
            spread = np.maximum(beta, 1e-4)[..., None]
            low, high = ((at - mean) / spread + slopes * spread for at in (edges[:-1], edges[1:]))
            # From whichever tail is nearer, so that the difference does not cancel.
            low, high = np.where(low > 0, -high, low), np.where(low > 0, -low, high)
            ln_share = log_ndtr(high) + np.log1p(-np.exp(log_ndtr(low) - log_ndtr(high)))
            return np.asarray(
                np.exp(y - slopes * (mean - x) + (slopes * spread) ** 2 / 2 + ln_share)
            )


def probability_in(years: float, rate: ArrayLike) -> np.ndarray:
    """Of one occurrence or more, if they are a Poisson process."""
    return np.asarray(-np.expm1(-years * np.asarray(rate)))


def curve_for(curves: Sequence[HazardCurve], wanted: Measure) -> HazardCurve:
    """The curve in a fragility's measure. Between two periods, it is interpolated."""
    # Ground-motion models give Sa as RotD50, or as a geometric mean that is close to it.
    keys = {wanted.key, "sa"} if wanted.key == "rotd50" else {wanted.key}
    alike = [(c.measure, c) for c in curves if c.measure and c.measure.key in keys]
    stated = sorted(((m.period, c) for m, c in alike if m.period), key=lambda pair: pair[0])
    for measure, curve in alike:
        if measure[1:] == wanted[1:]:
            return curve
    if period := wanted.period:
        for other, curve in sorted(stated, key=lambda pair: abs(pair[0] - period))[:1]:
            if abs(other / period - 1) <= SAME_PERIOD:
                return curve
        for (short, first), (long, second) in pairwise(stated):
            if short < period < long <= _WIDEST_INTERPOLATION * short:
                share = math.log(period / short) / math.log(long / short)
                return _between(first, second, share, wanted)
    for measure, curve in alike:
        if not (measure.period or measure.band):
            return curve
    given = [curve.measure.label for curve in curves if curve.measure]
    raise InputError(
        f"the hazard is in {', '.join(given[:12])}, and the fragility in {wanted.label}. Give a "
        f'hazard curve in that measure, or set measure = "{given[0]}" under [fragility].'
    )


def _between(
    first: HazardCurve, second: HazardCurve, share: float, measure: Measure
) -> HazardCurve:
    """At equal rates, as on a uniform hazard spectrum, with straight lines on log-log axes."""
    points = [
        (-np.log(curve.rates[curve.rates > 0]), np.log(curve.intensities[curve.rates > 0]))
        for curve in (first, second)
    ]
    rarities = np.unique(np.concatenate([rarity for rarity, _ in points]).round(9))
    least, most = max(r[0] for r, _ in points), min(r[-1] for r, _ in points)
    rarities = rarities[(rarities >= least - 1e-9) & (rarities <= most + 1e-9)]
    short, long = (np.interp(rarities, *pair) for pair in points)
    intensities, kept = np.unique(np.exp(short + share * (long - short)), return_index=True)
    return HazardCurve(intensities, np.exp(-rarities[kept]), measure)
