"""Selecting and scaling whole recordings: to a conditional spectrum, or by ASCE 7's rule."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quakefit.base.errors import InputError
from quakefit.base.names import counted
from quakefit.motions.conditional import ConditionalSpectrum
from quakefit.motions.record import Floats, Record, checked_numbers
from quakefit.motions.recordings import horizontal_indices, pair_indices
from quakefit.motions.rotated import rotated_spectra
from quakefit.motions.scaling import geometric_mean_spectrum, scaled, scaled_name

Indices = NDArray[np.intp]

SPECTRA = ("rotd50", "rotd100", "sa")
# On the error in sigma, against 1 on that in the mean: the default of Baker's CS_Selection.
_SIGMA_WEIGHT = 2.0
_STARTS = 8
ASCE7_COUNT = 11
_ASCE7_FLOOR = 0.9
# A suite's mean is what the rule tests, so its scatter about that mean weighs little.
_ASCE7_SCATTER_WEIGHT = 0.1
# Spectra are jagged, so the chosen few are checked at many more periods than all are fitted at.
_FITTED_PERIODS, _CHECKED_PERIODS = 50, 500
_DIGITS = 6  # of a factor, so that it can be reported in full and is alike on every processor


@dataclass(frozen=True, eq=False)
class Selection:
    """Recordings that were selected, each with one factor for its components.

    Attributes
    ----------
    recordings : list of tuple of Record
        The horizontal components of each, unscaled, in the order given.
    factors : ndarray, shape (recordings,)
    periods : ndarray
        In s.
    spectra : ndarray, shape (recordings, periods)
        Of the scaled recordings, in m/s².
    target : ndarray, shape (periods,)
        In m/s².
    measure : str
        What the spectra are: "rotd50", "rotd100" or "sa".
    """

    recordings: list[tuple[Record, ...]]
    factors: Floats
    periods: Floats
    spectra: Floats
    target: Floats
    measure: str

    @property
    def records(self) -> list[Record]:
        """Every component, scaled, with those of a recording adjacent."""
        return [
            scaled(record, factor, scaled_name(record, factor))
            for components, factor in zip(self.recordings, self.factors.tolist(), strict=True)
            for record in components
        ]


def whole_recordings(records: Sequence[Record], measure: str) -> list[tuple[Record, ...]]:
    """The horizontal components of each recording: pairs or, for Sa, one each throughout."""
    groups = horizontal_indices(records)
    if measure != "sa" or any(len(group) > 1 for group in groups):
        groups = pair_indices(records)
    return [tuple(records[index] for index in group) for group in groups]


def recording_spectra(
    recordings: Sequence[tuple[Record, ...]], periods: Floats, measure: str
) -> Floats:
    """At 5% damping, as an array [recording, period]. A pair's Sa is its geometric mean."""
    spectra = np.empty((len(recordings), len(periods)))
    for spectrum, components in zip(spectra, recordings, strict=True):
        if measure == "sa":
            spectrum[:] = geometric_mean_spectrum(components, periods)
        else:
            first, second = components
            rotated = rotated_spectra(first.acc, second.acc, first.dt, periods)
            spectrum[:] = getattr(rotated, measure)
        if not spectrum.all():
            raise InputError(f"{components[0].recording} has no motion to scale. Leave it out.")
    return spectra


def select_conditional(
    records: Sequence[Record],
    target: ConditionalSpectrum,
    count: int,
    max_factor: float = math.inf,
    measure: str | None = None,
    seed: int = 0,
) -> Selection:
    """Select recordings whose spectra have a conditional spectrum's mean and variance.

    Each recording is scaled to the target at the conditioning period. Those nearest to spectra
    simulated from the target are a start, and are then swapped for others while that lowers the
    error in the mean and standard deviation of ln Sa (Jayaram, Lin and Baker, 2011).

    Parameters
    ----------
    records : sequence of Record
        The candidates. Components that share a `recording` are selected and scaled together.
    target : ConditionalSpectrum
        From `conditional_spectrum`.
    count : int
        How many recordings to select.
    max_factor : float
        Recordings that need a larger scale factor are left out.
    measure : {"rotd50", "rotd100", "sa"}, optional
        The spectrum of a recording. "sa" is a pair's geometric mean. The default is "rotd50" for
        pairs, and "sa" for single components.
    seed : int
        Of the simulated spectra.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import quakefit as qf
    >>> target = qf.conditional_spectrum([0.5, 1, 2], [4, 2, 1], [0.6] * 3, period=1, level=4)
    >>> len(qf.select_conditional(qf.load_suite("p695"), target, 10).records)
    20
    """
    return conditional_selections(records, [target], count, max_factor, measure, seed)[0]


def conditional_selections(
    records: Sequence[Record],
    targets: Sequence[ConditionalSpectrum],
    count: int,
    max_factor: float = math.inf,
    measure: str | None = None,
    seed: int = 0,
) -> list[Selection]:
    """As `select_conditional`, for the levels of one scenario, which share their periods."""
    if measure is None:
        measure = "rotd50" if any(len(g) > 1 for g in horizontal_indices(records)) else "sa"
    if measure not in SPECTRA:
        raise InputError(f"measure must be one of {', '.join(SPECTRA)}, not {measure!r}.")
    recordings, periods = whole_recordings(records, measure), targets[0].periods
    spectra = recording_spectra(recordings, periods, measure)
    selections = []
    for target in targets:
        factors = _rounded(target.level / spectra[:, periods.searchsorted(target.period)])
        allowed = _allowed(factors <= max_factor, count, 2)
        residuals = np.log(factors[allowed, None] * spectra[allowed] / target.median)
        random = np.random.default_rng(seed)
        starts = [_nearest(residuals, _simulated(target, count, random)) for _ in range(_STARTS)]
        trials = [_improved(residuals, start, target.sigma, _SIGMA_WEIGHT) for start in starts]
        chosen = allowed[min(trials, key=lambda trial: trial[0])[1]]
        selections.append(
            Selection(
                [recordings[index] for index in chosen],
                factors[chosen],
                periods,
                factors[chosen, None] * spectra[chosen],
                target.median,
                measure,
            )
        )
    return selections


def asce7_periods(first_modes: ArrayLike) -> tuple[float, float]:
    """ASCE 7's period range in s: 0.2 times the shortest first-mode period to twice the longest."""
    periods = checked_numbers(first_modes, "period")
    if not periods.size or periods.min() <= 0:
        raise InputError("period must be one or more first-mode periods, in s.")
    return 0.2 * float(periods.min()), 2 * float(periods.max())


def select_asce7(
    records: Sequence[Record],
    spectrum: Callable[[Floats], Floats],
    period: ArrayLike | None = None,
    count: int = ASCE7_COUNT,
    max_factor: float = math.inf,
    periods: tuple[float, float] | None = None,
) -> Selection:
    """Select and scale pairs of components by the rule of ASCE 7-16, chapter 16.

    Each pair's RotD100 is fitted to the target in ln Sa, and pairs are chosen whose mean has the
    target's shape. One more factor on them all then makes their mean RotD100 at least 90% of the
    target at every period of the range, and at least 100% on average over it.

    Parameters
    ----------
    records : sequence of Record
        The candidates, with two horizontal components for each `recording`.
    spectrum : callable
        The MCE_R target: Sa in m/s² at an array of periods in s. `DesignSpectrum(sms, sm1)` and
        `TabledSpectrum(periods, sa)` are such functions.
    period : float or array_like
        The first-mode period in s, or that of each direction. The range runs from 0.2 times the
        shortest to twice the longest.
    count : int
        How many pairs to select: 11 or more.
    max_factor : float
        Pairs that would need a larger scale factor are left out.
    periods : (float, float), optional
        Another range in s, such as one that takes in the modes with 90% of the mass. It must reach
        from 0.2 to 1.5 times any `period` that is given.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import quakefit as qf
    >>> suite = qf.select_asce7(qf.load_suite("p695"), qf.DesignSpectrum(14.7, 8.8), period=1.0)
    >>> bool((suite.spectra.mean(axis=0) >= 0.9 * suite.target).all())
    True
    """
    shortest, longest = _asce7_range(period, periods)
    fitted = np.geomspace(shortest, longest, _FITTED_PERIODS)
    checked = np.geomspace(shortest, longest, _CHECKED_PERIODS)
    target = checked_numbers(spectrum(checked), "The target spectrum")
    if target.shape != checked.shape or target.min() <= 0:
        raise InputError("The target spectrum must give a positive Sa for each period.")
    recordings = whole_recordings(records, "rotd100")
    residuals = np.log(recording_spectra(recordings, fitted, "rotd100") / spectrum(fitted))
    fits = np.exp(-residuals.mean(axis=1))
    residuals -= residuals.mean(axis=1, keepdims=True)

    usable = fits <= max_factor
    while True:  # the common factor may take a pair past the limit
        allowed = _allowed(usable, count, ASCE7_COUNT)
        start = _nearest(residuals[allowed], np.zeros((count, len(fitted))))
        chosen = allowed[_improved(residuals[allowed], start, 0.0, _ASCE7_SCATTER_WEIGHT)[1]]
        pairs = [recordings[index] for index in chosen]
        spectra = recording_spectra(pairs, checked, "rotd100")
        ratios = fits[chosen] @ spectra / count / target
        common = max(_ASCE7_FLOOR / ratios.min(), 1 / ratios.mean())
        factors = _rounded(fits[chosen] * common * (1 + 1e-4))  # clear of rounding, and of dips
        if factors.max() <= max_factor:
            return Selection(pairs, factors, checked, factors[:, None] * spectra, target, "rotd100")
        usable[chosen[factors.argmax()]] = False


def _asce7_range(
    period: ArrayLike | None, periods: tuple[float, float] | None
) -> tuple[float, float]:
    if periods is None:
        if period is None:
            raise InputError("ASCE 7's rule needs the first-mode period. Give it as `period`.")
        return asce7_periods(period)
    shortest, longest = periods
    if not 0 < shortest < longest < math.inf:
        raise InputError("periods must be two positive periods, the shorter first.")
    if period is not None:
        lower, upper = asce7_periods(period)
        if shortest > lower * (1 + 1e-9) or longest < 0.75 * upper * (1 - 1e-9):
            raise InputError(
                f"ASCE 7's range must reach at least from {lower:g} s to {0.75 * upper:g} s. "
                "Widen `periods`, or remove it."
            )
    return shortest, longest


def _allowed(usable: NDArray[np.bool_], count: int, least: int) -> Indices:
    if not isinstance(count, int | np.integer) or count < least:
        raise InputError(f"this selection needs {least} or more recordings, not {count}.")
    if usable.sum() < count:
        raise InputError(
            f"{count} recordings were asked for, but there are only "
            f"{counted(int(usable.sum()), 'recording')}"
            f"{'' if usable.all() else ' within max_factor'}. Ask for fewer, or add records."
        )
    return np.flatnonzero(usable)


def _rounded(factors: Floats) -> Floats:
    return np.array([float(f"{factor:.{_DIGITS}g}") for factor in factors])


def _simulated(target: ConditionalSpectrum, count: int, random: np.random.Generator) -> Floats:
    """Residuals of ln Sa about the target's mean, as an array [spectrum, period]."""
    # The symmetric root is unique, so the draws do not depend on the signs of eigenvectors.
    variances, axes = np.linalg.eigh(target.covariance)
    root = (axes * np.sqrt(variances.clip(0))) @ axes.T
    return np.asarray(random.standard_normal((count, len(root))) @ root)


def _nearest(residuals: Floats, wanted: Floats) -> Indices:
    """For each wanted spectrum in turn, the nearest candidate that is still free."""
    distances = np.square(residuals).sum(axis=1) - 2 * wanted @ residuals.T
    chosen: list[int] = []
    for row in distances.round(9):
        row[chosen] = np.inf
        chosen.append(int(row.argmin()))
    return np.array(chosen)


def _improved(
    residuals: Floats, start: Indices, sigma: Floats | float, weight: float
) -> tuple[float, Indices]:
    """Swap one recording at a time, until no swap lowers the squared error in the mean plus
    `weight` times that in sigma. Returns the error and the selection, in order."""
    chosen, count, squares = start.copy(), len(start), np.square(residuals)
    slot = unchanged = 0
    while unchanged < count:
        others = np.delete(chosen, slot)
        mean = (residuals[others].sum(axis=0) + residuals) / count
        variance = (squares[others].sum(axis=0) + squares - count * mean**2) / (count - 1)
        errors = (mean**2 + weight * (np.sqrt(variance.clip(0)) - sigma) ** 2).sum(axis=1)
        errors[others] = np.inf
        # The margin and the rounding settle ties alike on every processor.
        best = errors.round(7).argmin()
        if errors[best] < errors[chosen[slot]] - 1e-6:
            chosen[slot], unchanged = best, 0
        error, slot, unchanged = errors[chosen[slot]], (slot + 1) % count, unchanged + 1
    return round(float(error), 6), np.sort(chosen)
