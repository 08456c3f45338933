"""RotD50 and RotD100 (Boore, 2010): spectra of a pair that do not depend on its orientation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quakefit.motions.record import Floats, checked_history, checked_step
from quakefit.motions.rotated_kernels import rotated_peaks
from quakefit.motions.spectra import DAMPING, HUM, oscillators

_ANGLES = np.radians(np.arange(180))
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


class RotatedSpectra(NamedTuple):
    rotd50: Floats
    rotd100: Floats


def rotated_spectra(
    first: ArrayLike, second: ArrayLike, dt: float, periods: ArrayLike, damping: float = DAMPING
) -> RotatedSpectra:
    """RotD50 and RotD100: the median and the largest `response_spectrum` over 180 directions.

    Parameters
    ----------
    first, second : array_like, shape (samples,)
        Ground accelerations at right angles, which start together. Zeros lengthen the shorter.
    dt : float
        The time step in s.
    periods : array_like
        In s.
    damping : float
        The damping ratio.

    Returns
    -------
    rotd50, rotd100 : ndarray
        In the unit of the accelerations and the shape of `periods`.

    Examples
    --------
    >>> rotated_spectra([0, 3, 0], [0, 4, 0], 0.01, [0]).rotd100.round(3)
    array([5.])
    """
    first, second = checked_history(first), checked_history(second)
    asked = oscillators(checked_step(dt), periods, damping)
    ground = np.zeros((2, max(len(first), len(second))))
    ground[0, : len(first)], ground[1, : len(second)] = first, second
    size = np.abs(ground).max()
    peaks = np.zeros((*asked.flexible.shape, len(_ANGLES)))
    if size > 0:
        peaks[asked.flexible] = size * rotated_peaks(ground / size + HUM, asked, _DIRECTIONS)
        if not asked.flexible.all():
            peaks[~asked.flexible] = [np.abs(way @ ground).max() for way in _DIRECTIONS.T]
    return RotatedSpectra(np.median(peaks, axis=-1), peaks.max(axis=-1))
