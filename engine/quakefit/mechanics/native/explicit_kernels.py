"""Runs one model's compiled equations under many records, one record to a lane.

Time runs in steps, ticks of several steps, and blocks of ticks.
"""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.mechanics.lanes_compiler import Routine, call

FINISHED, FAILED, COLLAPSED = range(3)


class Equations(NamedTuple):
    """A `System`, compiled."""

    step: Routine
    reading: Routine
    steps_per_tick: int
    roof_sum_row: int
    first_peak_row: int  # the roof drift's, followed by the storey drifts'
    first_reading_row: int


class Sampling(NamedTuple):
    storeys: int
    ticks_per_history: int
    collapse_drift: float
    residual_weights: np.ndarray


class Motions(NamedTuple):
    acc: np.ndarray  # every record, end to end, each closed with a zero
    start: np.ndarray  # [case + 1]
    samples_per_tick: np.ndarray
    blocks: np.ndarray


class Work(NamedTuple):
    """Storage [row, lane]."""

    state: np.ndarray
    ground: np.ndarray  # one block, both ends included
    case: np.ndarray  # [lane]; past the last case, the lane is idle


class Outcome(NamedTuple):
    status: np.ndarray
    blocks: np.ndarray
    peak: np.ndarray  # [case, gauge]
    residual: np.ndarray
    history: np.ndarray  # [case, time, gauge]; no gauges unless histories were asked for


@kernel(inline=True, allocates=False)
def _read_ground(motions: Motions, case: int, block: int, ground: np.ndarray, lane: int) -> None:
    first, last = motions.start[case], motions.start[case + 1] - 1
    ticks = len(ground) - 1
    for tick in range(ticks + 1):
        position = (block * ticks + tick) * motions.samples_per_tick[case]
        whole = int(position)
        if first + whole < last:
            left = motions.acc[first + whole]
            ground[tick, lane] = left + (position - whole) * (motions.acc[first + whole + 1] - left)
        else:
            ground[tick, lane] = 0.0


@kernel(inline=True, allocates=False)
def _advance_block(equations: Equations, sampling: Sampling, work: Work, outcome: Outcome) -> None:
    step, reading, state = equations.step, equations.reading, work.state
    ticks, kept = len(work.ground) - 1, outcome.history.shape[2]
    for tick in range(ticks):
        ground = work.ground[tick:]
        for _ in range(equations.steps_per_tick):
            call(step.address, step.numbers, state, ground)
        call(reading.address, reading.numbers, state, ground)
        if kept and (tick + 1) % sampling.ticks_per_history == 0:
            for lane in range(len(work.case)):
                case = work.case[lane]
                if case < len(outcome.blocks):
                    time = (outcome.blocks[case] * ticks + tick + 1) // sampling.ticks_per_history
                    for i in range(kept):
                        outcome.history[case, time, i] = state[
                            equations.first_reading_row + i, lane
                        ]


@kernel(allocates=False)
def integrate(
    equations: Equations, sampling: Sampling, motions: Motions, work: Work, outcome: Outcome
) -> None:
    """Run every case. A lane that ends its case takes the next, so lengths need not match."""
    state, peaks = work.state, equations.first_peak_row
    cases, lanes, ticks = len(motions.blocks), len(work.case), len(work.ground) - 1
    ended = 0
    while ended < cases:
        for lane in range(lanes):
            case = work.case[lane]
            if case < cases:
                _read_ground(motions, case, outcome.blocks[case], work.ground, lane)
        _advance_block(equations, sampling, work, outcome)

        for lane in range(lanes):
            case = work.case[lane]
            if case >= cases:
                continue
            roof_mean = state[equations.roof_sum_row, lane] / ticks
            state[equations.roof_sum_row, lane] = 0.0
            tail = outcome.blocks[case] - motions.blocks[case] + len(sampling.residual_weights)
            if tail >= 0:
                outcome.residual[case] += sampling.residual_weights[tail] * roof_mean
            outcome.blocks[case] += 1

            status = FINISHED if outcome.blocks[case] == motions.blocks[case] else -1
            for storey in range(sampling.storeys):
                if state[peaks + 1 + storey, lane] > sampling.collapse_drift:
                    status = COLLAPSED
            if not np.isfinite(roof_mean):
                status = FAILED
            if status < 0:
                continue

            outcome.status[case] = status
            for i in range(outcome.peak.shape[1]):
                outcome.peak[case, i] = state[peaks + i, lane]
            for row in range(len(state)):
                state[row, lane] = 0.0
            for tick in range(ticks + 1):
                work.ground[tick, lane] = 0.0
            work.case[lane] = lanes + ended
            ended += 1
