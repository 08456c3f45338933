"""A capacity curve as a few dimensionless numbers, which can be averaged between specimens."""

import numpy as np

from quakefit.walls.capacity.prediction import Measured
from quakefit.walls.curve import Curve
from quakefit.walls.envelope import Envelope

_RISING = np.array([0.2, 0.4, 0.6, 0.75, 0.9])  # shares of the peak force
_FALLING = np.array([1 / 3, 2 / 3, 1])  # shares of the way from the peak to the end
NAMES = (
    "ln_peak_force",
    *(f"ln_disp_at_{100 * share:.0f}" for share in _RISING),
    *("ln_disp_at_peak", "ln_disp_at_end"),
    *(f"force_after_peak_{i + 1}" for i in range(len(_FALLING))),
)
STRENGTH, DISPLACEMENTS, SOFTENING = slice(0, 1), slice(1, 8), slice(8, 11)
RISING, LATE = slice(1, 6), slice(6, 8)  # the two parts of the displacements


def shape_numbers(measured: Measured, force: float, length: float) -> np.ndarray:
    """`NAMES`, over a force and a length, as the mean of the directions. A peak force alone gives
    the first, and NaN for the others."""
    if not isinstance(measured, Envelope):
        return np.append(np.log(measured / force), np.full(len(NAMES) - 1, np.nan))
    return np.mean([_numbers(curve, force, length) for curve in measured.curves], axis=0)


def _numbers(curve: Curve, force: float, length: float) -> np.ndarray:
    top = curve.disp[curve.force.argmax()]
    disps = np.append(curve.reaching(_RISING * curve.peak), [top, curve.end])
    falling = curve.at(top + _FALLING * (curve.end - top)) / curve.peak
    return np.hstack([np.log(curve.peak / force), np.log(disps / length), falling])


def shaped_curve(numbers: np.ndarray, force: float, length: float) -> Curve:
    # Each point is predicted by itself, so they are put in order, from the end back.
    steps = 0.01 * np.arange(len(numbers[DISPLACEMENTS]))
    *rising, top, end = length * np.exp(
        np.minimum.accumulate((numbers[DISPLACEMENTS] - steps)[::-1])[::-1] + steps
    )
    falling = np.minimum.accumulate(numbers[SOFTENING].clip(0, 1))
    return Curve(
        np.hstack([0, rising, top, top + _FALLING * (end - top)]),
        np.hstack([0, _RISING, 1, falling]) * force * np.exp(numbers[0]),
    )
