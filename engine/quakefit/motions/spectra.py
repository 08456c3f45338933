"""Elastic response spectra, computed as PEER computes its published ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quakefit.base.errors import InputError
from quakefit.motions.record import Floats, checked_history, checked_numbers, checked_step
from quakefit.motions.spectra_kernels import peak_pseudo_accelerations

DAMPING = 0.05
_SAMPLES_PER_CYCLE = 10
# Reached at a tenth of the record's step, where an oscillator merely follows the ground.
_MOST_SUBSTEPS = 100
# An oscillator this many times quicker than the step is rigid.
_RIGID = 1e6
# Free vibration under a tail of zeros would decay into subnormal numbers, which are very slow.
HUM = 1e-150


class Oscillators(NamedTuple):
    """Which periods are `flexible`, and for those, what the kernels need."""

    flexible: NDArray[np.bool_]
    frequencies: Floats  # in radians a step
    substeps: NDArray[np.int64]
    damping: float


def response_spectrum(
    acc: ArrayLike, dt: float, periods: ArrayLike, damping: float = DAMPING
) -> Floats:
    """The elastic response spectrum, as pseudo-spectral acceleration.

    Each oscillator starts at rest and is followed to the record's last sample. Its peak is sought
    at ceil(10·dt/T) instants of every step.

    Parameters
    ----------
    acc : array_like, shape (samples,)
        Ground acceleration, in any unit.
    dt : float
        The time step in s.
    periods : array_like
        In s. A period of 0 gives the peak ground acceleration.
    damping : float
        The damping ratio.

    Returns
    -------
    ndarray
        In the unit of `acc` and the shape of `periods`.

    Examples
    --------
    A sudden, steady acceleration is doubled in an undamped oscillator.

    >>> response_spectrum([1.0] * 200, 0.01, [0, 1], damping=0).round(3)
    array([1., 2.])
    """
    acc, asked = checked_history(acc), oscillators(checked_step(dt), periods, damping)
    pga = np.abs(acc).max()
    spectrum = np.full(asked.flexible.shape, pga)
    if pga > 0:
        spectrum[asked.flexible] *= peak_pseudo_accelerations(
            acc / pga + HUM, asked.frequencies, asked.substeps, asked.damping
        )
    return spectrum


def oscillators(dt: float, periods: ArrayLike, damping: float) -> Oscillators:
    periods = checked_numbers(periods, "periods")
    if (periods < 0).any():
        raise InputError(f"periods must be 0 or more seconds, not {periods.min():g}.")
    ratio = checked_numbers(damping, "damping")
    if ratio.ndim or not 0 <= ratio < 1:
        raise InputError(
            f"damping must be one ratio from 0 to below 1, not {damping}. Write 5% as 0.05."
        )
    flexible = periods > dt / _RIGID
    cycles = dt / periods[flexible]
    # Rounding in dt/T must not add a sub-step where the count is a whole number.
    substeps = np.ceil(_SAMPLES_PER_CYCLE * cycles - 1e-9).clip(1, _MOST_SUBSTEPS)
    return Oscillators(flexible, 2 * np.pi * cycles, substeps.astype(np.int64), float(ratio))
