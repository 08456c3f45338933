"""The conditional spectrum: the distribution of Sa at every
period, given its value at one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.base.units import to_si
from quakefit.motions.record import Floats, checked_numbers

_SHORTEST, _LONGEST = 0.01, 10.0  # s, the range of the correlation model
_LARGEST_SIGMA = 2.0
# Sigma at the conditioning period, as a share of the largest. A ground-motion model's varies
# little with period, and a conditional spectrum's is zero there.
_CONDITIONED = 0.1
_LEAST_SIGMA = 0.3  # of a ground-motion model
_SAME_LEVEL = 0.02
_LARGEST_EPSILON = 6


def spectral_correlation(first: ArrayLike, second: ArrayLike) -> Floats:
    """The correlation of ln Sa at two periods, from Baker and Jayaram (2008).

    Parameters
    ----------
    first, second : array_like
        Periods from 0.01 to 10 s. They broadcast.

    Examples
    --------
    >>> float(spectral_correlation(1.0, 2.0).round(3))
    0.749
    """
    first, second = checked_numbers(first, "periods"), checked_numbers(second, "periods")
    short, long = np.minimum(first, second), np.maximum(first, second)
    if short.min() < _SHORTEST or long.max() > _LONGEST:
        raise InputError(
            f"The correlations hold from {_SHORTEST} s to {_LONGEST:g} s, but periods run from "
            f"{short.min():g} s to {long.max():g} s. Give periods within that range."
        )
    knee = 0.109  # s
    c1 = 1 - np.sin(0.366 * np.log(np.maximum(long, knee) / np.maximum(short, knee)))
    logistic = 1 / (1 + np.exp(5 - 100 * long))
    c2 = 1 - 0.105 * logistic * (long - short) / (long - 0.0099)
    c4 = c1 + (np.sqrt(c1) - c1) * np.cos(np.pi / 2 * short / knee) ** 2
    return np.select([long <= knee, short > knee, long < 0.2], [c2, c1, np.minimum(c2, c4)], c4)


@dataclass(frozen=True, eq=False)
class ConditionalSpectrum:
    """A lognormal distribution of spectra that all pass through one point.

    Attributes
    ----------
    periods : ndarray
        Rising, in s. They include `period`.
    median : ndarray
        The conditional mean spectrum, exp(mean of ln Sa), in m/s².
    sigma : ndarray
        The standard deviation of ln Sa, which is 0 at `period`.
    period : float
        The conditioning period, in s.
    """

    periods: Floats
    median: Floats
    sigma: Floats
    period: float

    @property
    def level(self) -> float:
        """Sa at the conditioning period, in m/s²."""
        return float(self.median[self.periods.searchsorted(self.period)])

    @property
    def covariance(self) -> Floats:
        """Of ln Sa, as an array [period, period]."""
        with_condition = spectral_correlation(self.periods, self.period)
        left = spectral_correlation(self.periods[:, None], self.periods)
        left -= np.outer(with_condition, with_condition)
        deviations = np.sqrt(np.diag(left).clip(0))
        sizes = np.divide(self.sigma, deviations, np.zeros(len(left)), where=deviations > 0)
        return left * np.outer(sizes, sizes)


def conditional_spectrum(
    periods: ArrayLike,
    median: ArrayLike,
    sigma: ArrayLike,
    period: float,
    level: float | str | None = None,
) -> ConditionalSpectrum:
    """Condition a scenario's spectrum on Sa at one period.

    With ε = ln(level / median(T*)) / σ(T*), and ρ the correlation with T*, the median becomes
    median·exp(ρ·ε·σ), and sigma becomes σ·√(1 − ρ²).

    Parameters
    ----------
    periods : array_like
        Rising, from 0.01 to 10 s.
    median, sigma : array_like
        At those periods: a ground-motion model's median Sa in m/s², and its standard deviation of
        ln Sa. If `sigma` is 0 at `period`, they are a conditional spectrum already, and are kept.
    period : float
        The conditioning period T*, in s. Values there are interpolated in ln T.
    level : float or str
        Sa at `period`, in m/s² or as text such as "0.8 g". A conditional spectrum needs none.

    Returns
    -------
    ConditionalSpectrum

    Examples
    --------
    >>> target = conditional_spectrum([0.5, 1, 2], [4, 2, 1], [0.6] * 3, period=1, level=4)
    >>> target.median.round(2), target.sigma.round(2)
    (array([6.72, 4.  , 1.68]), array([0.4, 0. , 0.4]))
    """
    given, median, sigma = _checked(periods, median, sigma)
    if not given[0] <= period <= given[-1]:
        raise InputError(
            f"The conditioning period, {period:g} s, must lie within the spectrum's periods, "
            f"{given[0]:g} s to {given[-1]:g} s."
        )
    grid = np.union1d(given[~np.isclose(given, period, rtol=1e-9)], [period])
    median = np.exp(np.interp(np.log(grid), np.log(given), np.log(median)))
    sigma = np.interp(np.log(grid), np.log(given), sigma)
    at, correlation = grid.searchsorted(period), spectral_correlation(grid, period)
    level = to_si(level, "acceleration") if isinstance(level, str) else level
    if level is not None and not 0 < level < np.inf:
        raise InputError(f"level must be positive, not {level}.")

    if sigma[at] <= _CONDITIONED * sigma.max():
        if level is not None and abs(level / median[at] - 1) > _SAME_LEVEL:
            raise InputError(
                f"Sigma is 0 at {period:g} s, so this spectrum is conditioned already, on "
                f"{median[at] / level:.3g} times the level that was asked for. Remove `level`, or "
                "give a ground-motion model's own median and sigma."
            )
        median[at], sigma[at] = level or median[at], 0
        return ConditionalSpectrum(grid, median, sigma, period)
    if sigma.min() < min(_LEAST_SIGMA, sigma.max() / 2):
        raise InputError(
            f"Sigma falls to {sigma.min():.2g} at {grid[sigma.argmin()]:g} s, as in a conditional "
            f"spectrum, but is not 0 at {period:g} s. Check the conditioning period, and give it "
            "a row."
        )
    if level is None:
        raise InputError(f'Give the Sa at {period:g} s to condition on, as in level = "0.8 g".')
    if abs(epsilon := np.log(level / median[at]) / sigma[at]) > _LARGEST_EPSILON:
        raise InputError(
            f"The level is {epsilon:+.0f} standard deviations from the median at {period:g} s. "
            "Check the units of both."
        )
    median *= np.exp(correlation * epsilon * sigma)
    median[at] = level
    return ConditionalSpectrum(grid, median, sigma * np.sqrt(1 - correlation**2), period)


def _checked(
    periods: ArrayLike, median: ArrayLike, sigma: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    periods, median = checked_numbers(periods, "periods"), checked_numbers(median, "median")
    sigma = checked_numbers(sigma, "sigma")
    if periods.ndim != 1 or len(periods) < 2 or not periods.shape == median.shape == sigma.shape:
        raise InputError("periods, median and sigma must be lists of one length, two or more.")
    if periods[0] <= 0 or (np.diff(periods) <= 0).any() or median.min() <= 0:
        raise InputError("periods must be positive and rising, and the median positive.")
    if not 0 <= sigma.min() <= sigma.max() <= _LARGEST_SIGMA:
        raise InputError(
            f"sigma is the standard deviation of ln Sa, from 0 to {_LARGEST_SIGMA:g}, but runs "
            f"from {sigma.min():g} to {sigma.max():g}."
        )
    return periods, median, sigma
