"""The cases of one call, as arrays for either method's kernel, and their ends."""

from collections.abc import Sequence
from typing import Any, NamedTuple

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
from quakefit.mechanics.recorders import Recorders, seconds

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
    records, pieces, end = np.zeros(2 * count, _RECORD), list[Any](), 0
    for case, motion in enumerate(motions):
        for direction, record in enumerate(components(motion)):
            pieces += [record.acc, [0.0]]
            records[2 * case + direction] = end, record.npts, 1 / record.dt
            end += record.npts + 1
    window, extends = analysis.first_window(period), analysis.free_vibration is None
    tails = [
        residual.new_tail(analysis.shaking_blocks(motion), window, extends, recorders.drifts)
        for motion in motions
    ]
    samples = max(map(analysis.history_samples, motions)) if analysis.histories else 0
    ground = np.concatenate(pieces)
    if unit != 1:
        ground /= unit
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
        np.array([clock for clock, _ in tails]),
        np.array([sums for _, sums in tails]),
        np.zeros((count, samples, recorders.in_history), np.float32),
        np.zeros(recorders.drifts),
    )


def responses(cases: Cases, motions: Sequence[Motion], recorders: Recorders) -> list[Response]:
    found = []
    for case, motion in enumerate(motions):
        time, ended = float(cases.failure[case]), cases.ending[case] == ENDED
        found.append(
            recorders.response(
                round(time, 6) if time >= 0 else seconds(cases.blocks[case]),
                cases.peak[case],
                residual.residuals(cases.sums[case]) if ended else None,
                cases.history[case, : recorders.analysis.history_samples(motion)],
                f"{NO_CONVERGENCE} at {time:.4f} s." if time >= 0 else "",
            )
        )
    return found


@kernel(inline=True, allocates=False)
def ground_at(cases: Cases, case: int, direction: int, time: float) -> float:
    found = cases.records[np.uint64(2 * case + direction)]
    position = time * found["rate"]
    whole = int(position)
    if whole >= found["count"]:
        return 0.0
    left = cases.ground[np.uint64(found["start"] + whole)]
    return left + (position - whole) * (cases.ground[np.uint64(found["start"] + whole + 1)] - left)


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
