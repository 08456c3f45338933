"""The peak response of an oscillator in every horizontal direction.

The responses to two components trace an orbit, and only points on its convex hull are a peak in
some direction. Two far points and their mirror images span a parallelogram within that hull, so
the few points outside it are the only ones to rotate.
"""

import math

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.motions.record import Floats
from quakefit.motions.spectra import Oscillators
from quakefit.motions.spectra_kernels import advance


def rotated_peaks(ground: Floats, asked: Oscillators, directions: Floats) -> Floats:
    """ω²·max|u| as [oscillator, direction], for `ground` as [component, sample]."""
    peaks = np.zeros((len(asked.frequencies), directions.shape[1]))
    states = np.zeros(ground.shape, np.complex128)
    poles = asked.frequencies * complex(-asked.damping, math.sqrt(1 - asked.damping**2))
    for pole, substeps, out in zip(poles.tolist(), asked.substeps.tolist(), peaks, strict=True):
        _orbit(ground, pole, substeps, directions, states, out)
    return peaks * (np.abs(poles) ** 2 / poles.imag)[:, None]


@kernel(reorder=True, allocates=False)
def _orbit(
    ground: Floats,
    pole: complex,
    substeps: int,
    directions: Floats,
    states: np.ndarray,
    peaks: Floats,
) -> None:
    a, b, p, q = ground[0], ground[1], states[0], states[1]
    turn, start, end = advance(pole, 1.0)
    east = north = 0j
    x1 = y1 = farthest = 0.0
    for i in range(len(a) - 1):
        east = turn * east + _pushed(start, end, a[i], a[i + 1])
        north = turn * north + _pushed(start, end, b[i], b[i + 1])
        p[i + 1], q[i + 1] = east, north
        square = east.imag * east.imag + north.imag * north.imag
        if square > farthest:
            x1, y1, farthest = east.imag, north.imag, square
    x2 = y2 = area = 0.0
    for i in range(len(a)):
        across = abs(x1 * q[i].imag - y1 * p[i].imag)
        if across > area:
            x2, y2, area = p[i].imag, q[i].imag, across
    _rotate(x1, y1, directions, peaks)
    _rotate(x2, y2, directions, peaks)
    area -= 1e-12 * farthest  # along one line it is all rounding, and proves nothing

    for substep in range(1, substeps + 1):
        turn, start, end = advance(pole, substep / substeps)
        for i in range(len(a) - 1):
            x = (turn * p[i]).imag + start.imag * a[i] + end.imag * a[i + 1]
            y = (turn * q[i]).imag + start.imag * b[i] + end.imag * b[i + 1]
            if abs(x1 * y - y1 * x) + abs(x2 * y - y2 * x) >= area:
                _rotate(x, y, directions, peaks)


@kernel(reorder=True, inline=True)
def _pushed(start: complex, end: complex, a0: float, a1: float) -> complex:
    return complex(start.real * a0 + end.real * a1, start.imag * a0 + end.imag * a1)


@kernel(reorder=True, inline=True, allocates=False)
def _rotate(x: float, y: float, directions: Floats, peaks: Floats) -> None:
    for angle in range(len(peaks)):
        along = abs(x * directions[0, angle] + y * directions[1, angle])
        peaks[angle] = along if along > peaks[angle] else peaks[angle]
