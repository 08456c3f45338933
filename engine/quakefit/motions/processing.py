"""Baseline correction and filtering, on request."""

import math
from dataclasses import dataclass, replace

import numpy as np

from quakefit.base.errors import InputError
from quakefit.motions.record import Floats, Record

BASELINES = ("mean", "linear", "quadratic", "cubic")
_LONGEST_PAD = 1_000_000
_DRIFT_POWERS = np.arange(2, 7)


@dataclass(frozen=True)
class Processing:
    """A baseline correction, then filters. The default changes nothing.

    Parameters
    ----------
    baseline : {"mean", "linear", "quadratic", "cubic"}, optional
        The least-squares polynomial to remove from the acceleration.
    highpass, lowpass : float, optional
        Butterworth corners, in Hz.
    order : int
        Of each of a filter's two passes.
    """

    baseline: str | None = None
    highpass: float | None = None
    lowpass: float | None = None
    order: int = 4

    def __post_init__(self) -> None:
        if self.baseline not in (None, *BASELINES):
            raise InputError(f"baseline must be one of {', '.join(BASELINES)}.")
        corners = [corner for corner in (self.highpass, self.lowpass) if corner is not None]
        if not all(0.001 <= corner < math.inf for corner in corners):
            raise InputError("highpass and lowpass are frequencies, of 0.001 Hz or more.")
        if len(corners) == 2 and corners[0] >= corners[1]:
            raise InputError("highpass must be below lowpass, as 0.1 Hz is below 25 Hz. Swap them.")
        if self.order not in range(1, 9):
            raise InputError(f"a filter's order must be from 1 to 8, not {self.order}.")

    @property
    def asked(self) -> bool:
        return bool(self.baseline or self.highpass or self.lowpass)


def processed(record: Record, processing: Processing) -> Record:
    """Correct and filter a record.

    Parameters
    ----------
    record : Record
    processing : Processing

    Returns
    -------
    Record
        A copy with the same name, step and length.

    Examples
    --------
    >>> processed(Record("offset", [1, 3, 1, 3], 0.01), Processing("mean")).acc.round(9)
    array([-1.,  1., -1.,  1.])
    """
    if not processing.asked:
        return record
    acc, nyquist = record.acc, 0.5 / record.dt
    if processing.baseline:
        times = np.linspace(-1, 1, len(acc))
        shapes = np.vander(times, BASELINES.index(processing.baseline) + 1)
        acc = acc - shapes @ _fitted(shapes, acc)
    if processing.highpass:  # an offset would be a step where the zeros begin
        acc = acc - acc.mean()
    # A record holds nothing above its Nyquist frequency, so there a low-pass has nothing to do.
    if processing.lowpass and processing.lowpass < nyquist:
        acc = _filtered(acc, processing.lowpass / nyquist, "lowpass", processing.order)
    if processing.highpass:
        if processing.highpass >= nyquist:
            raise InputError(
                f"{record.name}: a highpass of {processing.highpass:g} Hz leaves nothing of a "
                f"record sampled every {record.dt:g} s. Give less than {nyquist:g} Hz."
            )
        acc = _filtered(acc, processing.highpass / nyquist, "highpass", processing.order)
        acc = _without_drift(acc)
    return replace(record, acc=acc)


def _fitted(shapes: Floats, values: Floats) -> Floats:
    from scipy.linalg import lstsq

    return np.asarray(lstsq(shapes, values)[0])


def _filtered(acc: Floats, corner: float, kind: str, order: int) -> Floats:
    """Forwards and backwards, so with no phase shift, with zeros for the transients to die in."""
    from scipy.signal import butter, sosfiltfilt

    pad = min(math.ceil(3 * order / corner), _LONGEST_PAD)
    sections = butter(order, corner, kind, output="sos")
    return np.asarray(sosfiltfilt(sections, np.pad(acc, pad), padtype=None)[pad:-pad])


def _without_drift(acc: Floats) -> Floats:
    """Cutting off the zeros makes the displacement drift. Take out the polynomial that fits it."""
    from scipy.integrate import cumulative_trapezoid

    times, powers = np.linspace(0, 1, len(acc)), _DRIFT_POWERS
    velocity = cumulative_trapezoid(acc, times, initial=0)
    weights = _fitted(times[:, None] ** powers, cumulative_trapezoid(velocity, times, initial=0))
    return np.asarray(acc - times[:, None] ** (powers - 2) @ (weights * powers * (powers - 1)))
