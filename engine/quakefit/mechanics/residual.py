"""Residual drift: the level that a structure rings about once the ground is still.

The last value would mostly measure the ringing. So each drift is averaged over a window of free
vibration, with weights that go smoothly to zero at both ends. If other weights give another level,
or the level is still moving, a window twice as long follows.

Native kernels compile `advance_tail`, and OpenSees' child processes run it as it stands.
"""

import math
from typing import Any

import numpy as np

_LONGEST_TAIL = 1200  # blocks
_SHARE_OF_LEVEL, _SHARE_OF_PEAK, _NEGLIGIBLE_DRIFT = 0.03, 0.02, 2e-4
_PLACE, _LENGTH, _LEFT = range(3)


def new_tail(
    shaking: Any, window: int, extends: bool, drifts: int
) -> tuple[np.ndarray, np.ndarray]:
    """The clock and the sums of a case with `shaking` blocks of record, and a first `window`.

    For an array of cases, they are the first axis of both.
    """
    left = _LONGEST_TAIL - window if extends else 0
    clock = np.stack(np.broadcast_arrays(np.negative(shaking), window, left), axis=-1)
    return clock, np.zeros((*np.shape(shaking), 3, drifts + 1))


def advance_tail(clock: np.ndarray, sums: np.ndarray, means: np.ndarray, peaks: np.ndarray) -> bool:
    """Take in one block's mean drifts. True when the case is over, and `residuals` can be read."""
    clock[_PLACE] += 1
    if clock[_PLACE] <= 0:
        return False
    angle, drifts = math.pi * (clock[_PLACE] - 0.5) / clock[_LENGTH], sums.shape[1] - 1
    hann = math.sin(angle) ** 2
    slope = math.cos(angle)
    for i in range(drifts + 1):
        value = means[i] if i < drifts else 1.0
        sums[0, i] += value * hann * hann
        sums[1, i] += value * hann
        sums[2, i] += value * hann * hann * slope
    if clock[_PLACE] < clock[_LENGTH]:
        return False

    settled = True
    for i in range(drifts):
        level = sums[0, i] / sums[0, drifts]
        doubt = abs(sums[1, i] / sums[1, drifts] - level) + 2 * abs(sums[2, i]) / sums[0, drifts]
        negligible = min(_SHARE_OF_PEAK * peaks[i], _NEGLIGIBLE_DRIFT)
        if doubt > max(_SHARE_OF_LEVEL * abs(level), negligible):
            settled = False
    if settled or clock[_LEFT] < clock[_LENGTH]:
        return True
    clock[_PLACE], clock[_LENGTH] = 0, min(2 * clock[_LENGTH], clock[_LEFT])
    clock[_LEFT] -= clock[_LENGTH]
    for i in range(drifts + 1):
        sums[0, i] = sums[1, i] = sums[2, i] = 0.0
    return False


def residuals(sums: np.ndarray) -> np.ndarray:
    """Each drift's level, with its sign."""
    return sums[..., 0, :-1] / sums[..., 0, -1:]
