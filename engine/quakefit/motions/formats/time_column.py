"""Telling a column of times from a column of motion, and finding its step."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from quakefit.base.errors import InputError
from quakefit.motions.record import Floats

# As shares of the step. One lost sample puts some time half a step off the grid.
_ALWAYS_JITTER, _NEVER_JITTER = 0.02, 0.4
# So few values could rise by the step by chance.
_FEW = 10
_MANY = 50


def rises_like_time(column: Floats) -> bool:
    """Loose on purpose: a faulty time column must be reported, not read as motion."""
    changes = np.diff(column)
    return bool(np.mean(changes > 0) >= 0.1 and np.sum(changes < 0) <= 0.1 * np.sum(changes > 0))


def are_times(column: Floats, step: float) -> bool:
    """Whether a column that passed for motion only counts off the record's own `step`."""
    parts = (column[:_FEW], column)  # the start settles it at once for any real motion
    return len(column) > _FEW and all(np.abs(np.diff(p) - step).max() < 1e-6 * step for p in parts)


def even_step(times: Floats, lines: Sequence[int] | NDArray[np.int64], path: Path) -> float:
    """The step of `times`, which may be off an even grid only by their rounding."""
    steps = len(times) - 1
    step = float(times[-1] - times[0]) / steps
    jitter = np.abs(times - times[0] - step * np.arange(len(times))).max()
    # The latest times are the coarsest.
    allowed = min(_ALWAYS_JITTER * step + _last_digit(times[-100:]), _NEVER_JITTER * step)
    changes = np.diff(times)
    if not jitter < allowed or np.abs(changes - step).max() > _NEVER_JITTER * step * 1.001:
        if (exact := _step_of_coarse_times(times, step)) is not None:
            return exact
        usual = np.sort(changes)[(steps - 1) // 2]
        odd = np.abs(changes - usual)
        at = int(np.argmax(odd >= odd.max() / 2))
        raise InputError(
            f"{path}, line {lines[at + 1]}: the time column is uneven: it goes from "
            f"{times[at]:g} to {times[at + 1]:g} where the usual step is {usual:g}. Correct the "
            "row, print times with more digits, or resample the record at one step."
        )
    # The roundest step that fits as well, so that 0.02 does not come out as 0.0199999988.
    rounded = (float(f"{step:.{digits}g}") for digits in range(1, 18))
    return next(r for r in rounded if abs(r - step) * steps <= 2 * jitter + 1e-9 * step)


def _step_of_coarse_times(times: Floats, mean_step: float) -> float | None:
    """A round step or rate that gives every time, where some are printed too coarsely to show it:
    to five digits, say, 100.005 and 100.01 are alike."""
    if len(times) < _MANY or not 0 < mean_step < np.inf:
        return None
    decades = 10 ** np.floor(np.log10(np.abs(times).clip(1e-9)))
    last_digits = np.maximum(decades * _last_digit(times / decades), _last_digit(times))
    steps = [float(f"{mean_step:.{digits}g}") for digits in (1, 2, 3)]
    for step in [*steps, 1 / max(np.round(1 / mean_step), 1)]:
        errors = np.abs(times - times[0] - step * np.arange(len(times)))
        if (errors <= last_digits / 2 + _ALWAYS_JITTER * step).all():
            return float(step)
    return None


def _last_digit(values: Floats) -> float:
    """The place value to which all of `values` were printed."""
    return next((10.0**-k for k in range(9) if np.abs(values - values.round(k)).max() < 1e-10), 0)
