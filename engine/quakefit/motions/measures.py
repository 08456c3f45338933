"""Intensity measures, raw and scaled: the 14 of Gandomi and Roke (2021), Table II, and others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.base.units import G
from quakefit.motions.measures_kernels import integrate, time_to_reach
from quakefit.motions.pulses_kernels import three_pulses
from quakefit.motions.record import Floats, Record, checked_history, checked_numbers
from quakefit.motions.spectra import DAMPING, response_spectrum

# The shares of Arias intensity between which shaking is significant.
_ONSET, _END = 0.05, 0.95
_AVERAGED = (0.2, 3.0)  # AvgSa's periods, as multiples of T
_HOUSNER = (0.1, 2.5)  # s
# Integrals over period share one spectrum, so their cost does not grow with the structures. Its
# periods are fixed, so that no structure's value depends on which others there are.
_PERIODS_AN_OCTAVE = 16
# FIV3's window as a multiple of T, and its filter's corner as a multiple of 1/T.
_WINDOW, _CORNER = 0.7, 0.85
_HIGHEST_CORNER = 0.49  # in cycles a step


class Shaking:
    """One record, as structures with first-mode `periods` feel it. Measures are read from this."""

    def __init__(self, record: Record, periods: Floats, damping: float = DAMPING) -> None:
        self.record, self.periods, self.damping = record, periods, damping
        self.integrals = integrate(record.acc, record.dt)
        self.frequency = 2 * np.pi / periods
        energy = self.integrals.squared_acc
        onset, end = (time_to_reach(record.acc, record.dt, s * energy) for s in (_ONSET, _END))
        self.duration = end - onset
        self.rms = _ratio((_END - _ONSET) * energy, self.duration) ** 0.5

    @cached_property
    def sa(self) -> Floats:
        """At the periods, and at twice the periods."""
        return self._spectrum(np.array([self.periods, 2 * self.periods]))

    @property
    def avg_sa(self) -> Floats:
        shortest, longest = (share * self.periods for share in _AVERAGED)
        return _geometric_mean(*self._broad_spectrum, shortest, longest)

    def avg_sa_over(self, shortest: float, longest: float) -> Floats:
        """AvgSa between two periods in s, whatever the structure's."""
        grid = _period_grid(shortest, longest)
        return _geometric_mean(grid, self._spectrum(grid), shortest, longest)

    @property
    def housner(self) -> Floats:
        grid, sa = self._broad_spectrum
        return _integral(grid, sa * grid / (2 * np.pi), *_HOUSNER)

    @property
    def fiv3(self) -> Floats:
        peak, dt = self.integrals.peak_acc, self.record.dt
        steps, places = np.unique(self.periods / dt, return_inverse=True)
        sums = three_pulses(
            self.record.acc / (peak or 1),
            (_WINDOW * steps).round(9),
            np.minimum(_CORNER / steps, _HIGHEST_CORNER),
        )
        return sums[places] * peak * dt

    @cached_property
    def _broad_spectrum(self) -> tuple[Floats, Floats]:
        shortest = (_AVERAGED[0] * self.periods).min(initial=_HOUSNER[0])
        longest = (_AVERAGED[1] * self.periods).max(initial=_HOUSNER[1])
        grid = _period_grid(shortest, longest)
        return grid, self._spectrum(grid)

    def _spectrum(self, periods: Floats) -> Floats:
        return response_spectrum(self.record.acc, self.record.dt, periods, self.damping)


def _period_grid(shortest: float, longest: float) -> Floats:
    first, last = _PERIODS_AN_OCTAVE * np.log2([shortest, longest])
    return np.exp2(np.arange(np.floor(first), np.ceil(last) + 1) / _PERIODS_AN_OCTAVE)


def _geometric_mean(
    periods: Floats, sa: Floats, shortest: Floats | float, longest: Floats | float
) -> Floats:
    if not sa.all():
        return np.zeros(np.shape(shortest))
    return np.exp(_integral(periods, np.log(sa), shortest, longest) / (longest - shortest))


def _integral(x: Floats, y: Floats, start: Floats | float, end: Floats | float) -> Floats:
    """The trapezoidal rule, between limits that may fall within a step."""
    areas = np.concatenate([[0], np.cumsum(np.diff(x) * (y[1:] + y[:-1]) / 2)])
    return np.asarray(np.interp(end, x, areas) - np.interp(start, x, areas))


def _ratio(top: float, bottom: float) -> float:
    """A motionless record measures 0, which is the limit of ever weaker ones."""
    return top / bottom if bottom else 0.0


class Scaling(NamedTuple):
    """How a measure is scaled, given the first-mode period T (s) and the height H (m)."""

    text: str
    factor: Callable[[Floats, Floats], Floats | float]


_BY_GRAVITY = Scaling("÷ g", lambda period, height: 1 / G)
_AS_VELOCITY = Scaling("× T/H", lambda period, height: period / height)
_BY_HEIGHT = Scaling("÷ H", lambda period, height: 1 / height)
_AS_IC = Scaling("× T^2.5/H^1.5", lambda period, height: period**2.5 / height**1.5)
_UNSCALED = Scaling("as it is", lambda period, height: 1.0)


@dataclass(frozen=True)
class Measure:
    """An intensity measure. A `spectral` one depends on the structure's period before scaling."""

    label: str
    units: str
    description: str
    compute: Callable[[Shaking], Floats | float]
    scaling: Scaling
    scaled_units: str = "1"
    spectral: bool = False
    power: float = 1  # of the factor on a record, by which the measure grows
    papers: bool = True  # one of the paper's 14


MEASURES = {
    "sa_t": Measure(
        "Sa(T)",
        "m/s2",
        "pseudo-spectral acceleration at the first-mode period",
        lambda s: s.sa[0],
        _BY_GRAVITY,
        spectral=True,
    ),
    "sa_2t": Measure(
        "Sa(2T)",
        "m/s2",
        "pseudo-spectral acceleration at twice the first-mode period",
        lambda s: s.sa[1],
        _BY_GRAVITY,
        spectral=True,
    ),
    "sv": Measure(
        "Sv",
        "m/s",
        "pseudo-spectral velocity at the first-mode period",
        lambda s: s.sa[0] / s.frequency,
        _AS_VELOCITY,
        spectral=True,
    ),
    "sd": Measure(
        "Sd",
        "m",
        "spectral displacement at the first-mode period",
        lambda s: s.sa[0] / s.frequency**2,
        _BY_HEIGHT,
        spectral=True,
    ),
    "pga": Measure(
        "PGA", "m/s2", "peak ground acceleration", lambda s: s.integrals.peak_acc, _BY_GRAVITY
    ),
    "pgv": Measure(
        "PGV", "m/s", "peak ground velocity", lambda s: s.integrals.peak_velocity, _AS_VELOCITY
    ),
    "pgd": Measure(
        "PGD", "m", "peak ground displacement", lambda s: s.integrals.peak_displacement, _BY_HEIGHT
    ),
    "cav": Measure(
        "CAV",
        "m/s",
        "cumulative absolute velocity, ∫|a| dt",
        lambda s: s.integrals.absolute_acc,
        _AS_VELOCITY,
    ),
    "cad": Measure(
        "CAD",
        "m",
        "cumulative absolute displacement, ∫|v| dt",
        lambda s: s.integrals.absolute_velocity,
        _BY_HEIGHT,
    ),
    "ia": Measure(
        "Ia",
        "m/s",
        "Arias intensity, π/2g ∫a² dt",
        lambda s: np.pi / (2 * G) * s.integrals.squared_acc,
        _AS_VELOCITY,
        power=2,
    ),
    "iv": Measure(
        "Iv",
        "m",
        "velocity intensity, ∫v² dt / PGV",
        lambda s: _ratio(s.integrals.squared_velocity, s.integrals.peak_velocity),
        _BY_HEIGHT,
    ),
    "a_rms": Measure(
        "A_rms", "m/s2", "root-mean-square acceleration over T_D", lambda s: s.rms, _BY_GRAVITY
    ),
    "ic": Measure(
        "Ic",
        "m1.5/s2.5",
        "characteristic intensity, A_rms^1.5 · T_D^0.5",
        lambda s: s.rms**1.5 * s.duration**0.5,
        _AS_IC,
        power=1.5,
    ),
    "t_d": Measure(
        "T_D",
        "s",
        "significant duration, from 5% to 95% of Arias intensity",
        lambda s: s.duration,
        _UNSCALED,
        scaled_units="s",
        power=0,
    ),
    "avg_sa": Measure(
        "AvgSa",
        "m/s2",
        "geometric mean of Sa from 0.2 to 3 times the first-mode period",
        lambda s: s.avg_sa,
        _BY_GRAVITY,
        spectral=True,
        papers=False,
    ),
    "fiv3": Measure(
        "FIV3",
        "m/s",
        "filtered incremental velocity: the sum of its three largest pulses in one direction",
        lambda s: s.fiv3,
        _AS_VELOCITY,
        spectral=True,
        papers=False,
    ),
    "housner": Measure(
        "SI",
        "m",
        "Housner's spectrum intensity, ∫Sv dT from 0.1 to 2.5 s",
        lambda s: s.housner,
        _BY_HEIGHT,
        papers=False,
    ),
}


def intensity_measures(
    records: Sequence[Record], periods: ArrayLike, heights: ArrayLike, damping: float = DAMPING
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Every intensity measure of many records, for many structures.

    Parameters
    ----------
    records : sequence of Record
    periods, heights : array_like, shape (structures,)
        Each structure's first-mode period in s, and its height in m.
    damping : float
        The damping ratio of the spectral measures.

    Returns
    -------
    raw, scaled : dict of ndarray, shape (structures, records)
        By the keys of `MEASURES`: in SI, and scaled by the period, the height and gravity.

    Examples
    --------
    >>> raw, scaled = intensity_measures([Record("pulse", [0, 2, 0], 0.01)], [0.5], [6])
    >>> raw["pga"]
    array([[2.]])
    """
    periods, heights = checked_numbers(periods, "periods"), checked_numbers(heights, "heights")
    if periods.ndim != 1 or periods.shape != heights.shape:
        raise InputError("periods and heights must be lists with one value for each structure.")
    if (periods <= 0).any() or (heights <= 0).any():
        raise InputError("A structure's period and height must be positive.")

    raw = {key: np.empty((len(periods), len(records))) for key in MEASURES}
    for column, record in enumerate(records):
        shaking = Shaking(record, periods, damping)
        for key, measure in MEASURES.items():
            raw[key][:, column] = measure.compute(shaking)
    scaled = {
        key: raw[key] * measure.scaling.factor(periods[:, None], heights[:, None])
        for key, measure in MEASURES.items()
    }
    return raw, scaled


def measures(
    acc: ArrayLike, dt: float, period: float | None = None, damping: float = DAMPING
) -> dict[str, float]:
    """The intensity measures of one ground motion.

    Parameters
    ----------
    acc : array_like, shape (samples,)
        Ground acceleration in m/s².
    dt : float
        The time step in s.
    period : float, optional
        A first-mode period in s. It adds the measures that depend on one, such as `sa_t`.
    damping : float
        The damping ratio of the spectral measures.

    Returns
    -------
    dict of float
        In SI, by keys such as `pga`, `pgv`, `ia` (Arias intensity) and `t_d` (duration).

    Examples
    --------
    >>> measures([0.0, 2.0, 0.0], 0.5)["pgv"]
    1.0
    """
    periods = [1.0 if period is None else period]
    raw, _ = intensity_measures([Record("acc", checked_history(acc), dt)], periods, [1.0], damping)
    return {
        key: raw[key].item()
        for key, measure in MEASURES.items()
        if period is not None or not measure.spectral
    }
