"""The cases of one call, as arrays for either method's kernel, and their ends."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.mechanics import residual
from quakefit.mechanics.analysis import (
    BLOCK,
    HISTORY_STEP,
    NO_CONVERGENCE,
    Motion,
    Response,
    components,
)
from quakefit.mechanics.recorders import Recorders

RUNNING, ENDED, STOPPED = range(3)  # it has stopped if a drift exceeds the limit
SAMPLES_IN_BLOCK = round(BLOCK / HISTORY_STEP)
_RECORD = np.dtype([("start", np.int64), ("count", np.int64), ("rate", np.float64)])
_advance_tail = kernel(allocates=False)(residual.advance_tail)


class Cases(NamedTuple):
    ground: np.ndarray  # every record, end to end, each closed with a zero
    records: np.ndarray  # two for each case, of `_RECORD`
    directions: int
    collapse_drift: float
    storey_drifts: int  # the first of the recorded quantities that is one
    ending: np.ndarray  # [case]
    blocks: np.ndarray  # [case], so far
    failure: np.ndarray  # [case]: the time at which it did not converge, or -1
    peak: np.ndarray  # [case, quantity]
    tail: np.ndarray  # [case, 3]
    sums: np.ndarray  # [case, 3, drift + 1]
    history: np.ndarray  # [case, time, quantity]; no quantities unless histories were asked for
    means: np.ndarray  # scratch


def new_cases(motions: Sequence[Motion], recorders: Recorders, period: float, unit: float) -> Cases:
    """`unit` is the model's unit of length, in m."""
    analysis, count = recorders.analysis, len(motions)
    given = [(2 * i + j, r) for i, m in enumerate(motions) for j, r in enumerate(components(m))]
    places, zero = [place for place, _ in given], np.zeros(1)
    ground = np.concatenate([part for _, record in given for part in (record.acc, zero)] + [zero])
    if unit != 1:
        ground /= unit
    records = np.zeros(2 * count, _RECORD)
    records["start"], records["count"] = len(ground) - 2, 1  # a direction that is still
    records["count"][places] = lengths = np.array([record.npts for _, record in given])
    records["start"][places] = np.cumsum(lengths + 1) - lengths - 1
    records["rate"][places] = [1 / record.dt for _, record in given]
    shaking = np.array(list(map(analysis.shaking_blocks, motions)))
    window, extends = analysis.first_window(period), analysis.free_vibration is None
    samples = max(map(analysis.history_samples, motions)) if analysis.histories else 0
    return Cases(
        ground,
        records,
        recorders.directions,
        float(analysis.collapse_drift),
        recorders.storey_drift.start,
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
        np.full(count, -1.0),
        np.zeros((count, recorders.count)),
        *residual.new_tail(shaking, window, extends, recorders.drifts),
        np.zeros((count, samples, recorders.in_history), np.float32),
        np.zeros(recorders.drifts),
    )


def responses(cases: Cases, motions: Sequence[Motion], recorders: Recorders) -> list[Response]:
    analysis, failed = recorders.analysis, cases.failure >= 0
    times = np.where(failed, cases.failure, cases.blocks * BLOCK).round(6).tolist()
    with np.errstate(invalid="ignore"):  # a case that stopped has none
        levels = residual.residuals(cases.sums)
    samples = [
        history[: analysis.history_samples(motion)] if analysis.histories else None
        for history, motion in zip(cases.history, motions, strict=True)
    ]
    failures = [
        f"{NO_CONVERGENCE} at {time:.4f} s." if stopped else ""
        for time, stopped in zip(times, failed.tolist(), strict=True)
    ]
    return recorders.responses(times, cases.peak, levels, samples, failures)


@kernel(inline=True, allocates=False)
def record_of(cases: Cases, case: int, direction: int) -> tuple[int, int, float]:
    found = cases.records[np.uint64(2 * case + direction)]
    return found["start"], found["count"], found["rate"]


@kernel(inline=True, allocates=False)
def ground_at(cases: Cases, record: tuple[int, int, float], time: float) -> float:
    start, count, rate = record
    position = min(time * rate, count)
    whole = min(int(position), count - 1)
    left = cases.ground[np.uint64(start + whole)]
    return left + (position - whole) * (cases.ground[np.uint64(start + whole + 1)] - left)


@kernel(inline=True, allocates=False)
def keep_sample(cases: Cases, case: int, time: int, state: np.ndarray, row: int, lane: int) -> None:
    """Put a lane's readings, which start at `row`, into its history."""
    if time < cases.history.shape[1]:
        for i in range(cases.history.shape[2]):
            cases.history[case, time, i] = state[row + i, lane]


@kernel(allocates=False)
def end_block(
    cases: Cases, case: int, state: np.ndarray, peaks: int, sums: int, samples: int, lane: int
) -> bool:
    """After each block, with the rows of the peaks and of the drifts' sums over that many samples.
    True if the case is over."""
    peak, drifts = cases.peak[case], len(cases.means)
    cases.blocks[case] += 1
    for i in range(drifts):
        cases.means[i], state[sums + i, lane] = state[sums + i, lane] / samples, 0.0
        peak[i] = state[peaks + i, lane] if np.isfinite(cases.means[i]) else np.nan
        if i >= cases.storey_drifts and not peak[i] <= cases.collapse_drift:
            cases.ending[case] = STOPPED
    if cases.ending[case] == RUNNING:
        if not _advance_tail(cases.tail[case], cases.sums[case], cases.means, peak):
            return False
        cases.ending[case] = ENDED
    for i in range(drifts, len(peak)):
        peak[i] = state[peaks + i, lane]
    return True
