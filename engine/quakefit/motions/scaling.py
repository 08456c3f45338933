"""Scaling records by a factor or to a spectrum."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.motions.record import Floats, Record, components_of
from quakefit.motions.spectra import response_spectrum

MATCHED_RANGE = (0.2, 2.0)  # s
_MATCHED_PERIODS = 50


@dataclass(frozen=True)
class DesignSpectrum:
    """ASCE 7's two-period spectrum, as a function of period.

    Parameters
    ----------
    sds, sd1 : float
        S_DS and S_D1 in m/s². S_MS and S_M1 give the MCE_R spectrum.
    long_period : float
        T_L in s.

    Examples
    --------
    >>> DesignSpectrum(sds=10, sd1=6)([0.3, 2.0])
    array([10.,  3.])
    """

    sds: float
    sd1: float
    long_period: float = 8.0

    def __post_init__(self) -> None:
        if not all(0 < value < math.inf for value in (self.sds, self.sd1, self.long_period)):
            raise InputError("A design spectrum's sds, sd1 and long_period must all be positive.")
        if self.long_period < self.plateau_end:
            raise InputError(
                f"A design spectrum's long_period ({self.long_period:g} s) must be at least "
                f"sd1/sds ({self.plateau_end:g} s). Check all three."
            )

    @property
    def plateau_end(self) -> float:
        """T_S, in s."""
        return self.sd1 / self.sds

    def __call__(self, periods: ArrayLike) -> Floats:
        """Spectral acceleration in m/s² at `periods` in s."""
        periods = np.asarray(periods, dtype=np.float64)
        rising = self.sds * (0.4 + 0.6 * periods / (0.2 * self.plateau_end))
        beyond = np.maximum(periods, self.plateau_end)
        falling = self.sd1 / beyond * np.minimum(1, self.long_period / beyond)
        return np.minimum(rising, falling)


def scaled(record: Record, factor: float, name: str) -> Record:
    """A copy of `record` multiplied by `factor`, under `name`. It stays in its `recording`.

    Examples
    --------
    >>> scaled(Record("kobe", [0, 2], 0.01), 1.5, "kobe@1.5").acc
    array([0., 3.])
    """
    if not 0 < factor < math.inf:
        raise InputError(f"{record.name}: a scale factor must be positive, not {factor}.")
    return replace(record, name=name, acc=record.acc * factor)


def scaled_name(record: Record, factor: float) -> str:
    return record.name if factor == 1 else f"{record.name}@{factor:g}"


class Match(NamedTuple):
    factor: float
    misfit: float  # the root mean square of ln(Sa ÷ target), once scaled


def match(
    record: Record | tuple[Record, ...],
    spectrum: Callable[[Floats], Floats],
    periods: tuple[float, float],
) -> Match:
    """Fit a record's 5% spectrum to a target, by least squares on ln Sa at 50 periods.

    Parameters
    ----------
    record : Record or tuple of Record
        Several components are fitted by their geometric mean.
    spectrum : callable
        Sa in m/s² at an array of periods in s.
    periods : (float, float)
        The range in s, over which periods are evenly spaced in ln T.

    Returns
    -------
    factor, misfit : float
        The misfit is the root mean square of the residuals in ln Sa.

    Examples
    --------
    >>> match(Record("step", [1.0] * 200, 0.01), DesignSpectrum(10, 6), (1, 1)).misfit
    0.0
    """
    shortest, longest = periods
    if not 0 < shortest <= longest < math.inf:
        raise InputError(
            f"Cannot match a spectrum from {shortest:g} s to {longest:g} s. "
            "Give two positive periods, the shorter first."
        )
    matched = np.geomspace(shortest, longest, _MATCHED_PERIODS)
    components = record if isinstance(record, tuple) else (record,)
    residuals = np.log(spectrum(matched) / geometric_mean_spectrum(components, matched))
    return Match(float(np.exp(residuals.mean())), float(residuals.std()))


def geometric_mean_spectrum(components: Sequence[Record], periods: Floats) -> Floats:
    """Of the components' 5% spectra, none of which may be zero."""
    spectra = [response_spectrum(record.acc, record.dt, periods) for record in components]
    for record, spectrum in zip(components, spectra, strict=True):
        if not spectrum.all():
            raise InputError(
                f"{record.name}: the record has no motion, so no factor matches it to a spectrum. "
                "Leave it out."
            )
    return np.asarray(np.prod(spectra, axis=0) ** (1 / len(spectra)))


def spectrum_scale_factor(
    acc: ArrayLike,
    dt: float,
    spectrum: Callable[[Floats], Floats],
    periods: tuple[float, float] = MATCHED_RANGE,
) -> float:
    """The factor that best fits a ground motion to a target spectrum, by least squares on ln Sa.

    Parameters
    ----------
    acc : array_like, shape (samples,) or (2, samples)
        Ground acceleration in m/s². Two components are fitted by their geometric mean.
    dt : float
        The time step in s.
    spectrum : callable
        Sa in m/s² at an array of periods in s, for 5% damping, such as a `DesignSpectrum` or a
        `TabledSpectrum`.
    periods : (float, float)
        The range to fit, in s.

    Returns
    -------
    float

    Examples
    --------
    >>> import quakefit as qf
    >>> record = qf.load_suite("p695-far")[0]
    >>> round(qf.spectrum_scale_factor(record.acc, record.dt, qf.DesignSpectrum(9.8, 5.9)), 1)
    0.9
    """
    return match(components_of(acc, dt), spectrum, periods).factor


def best_matches(matches: Sequence[Match], count: int, max_factor: float = math.inf) -> list[int]:
    """The indices, in order, of the `count` best fits that need at most `max_factor`."""
    allowed = [index for index, found in enumerate(matches) if found.factor <= max_factor]
    if len(allowed) < count:
        raise InputError(
            f"best = {count}, but there are only {len(allowed)} records"
            f"{' within max_factor' if len(allowed) < len(matches) else ''}. "
            "Ask for fewer, or add records."
        )
    # Rounding lets the order of the records settle ties alike on every processor.
    return sorted(sorted(allowed, key=lambda index: round(matches[index].misfit, 9))[:count])
