"""Runs one model's compiled equations under many records, one record to a lane.

Time runs in steps, ticks of several steps, and blocks of ticks.
"""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import Routine, call
from quakefit.mechanics.analysis import BLOCK
from quakefit.mechanics.native.cases import (
    SAMPLES_IN_BLOCK,
    Cases,
    end_block,
    ground_at,
    keep_sample,
    record_of,
)


class Compiled(NamedTuple):
    step: Routine
    reading: Routine
    steps_per_tick: int
    rest: np.ndarray  # [row]
    first_sum_row: int
    first_peak_row: int
    first_reading_row: int


class Work(NamedTuple):
    """Storage [row, lane]."""

    state: np.ndarray
    ground: np.ndarray  # one block, both ends included
    case: np.ndarray  # [lane]; past the last case, the lane is idle


@kernel(inline=True, allocates=False)
def _advance_block(equations: Compiled, cases: Cases, work: Work) -> None:
    step, reading, state = equations.step, equations.reading, work.state
    ticks = len(work.ground) - 1
    between = ticks // SAMPLES_IN_BLOCK
    for tick in range(ticks):
        ground = work.ground[tick:]
        for _ in range(equations.steps_per_tick):
            call(step.address, step.numbers, state, ground, work.case, 1)
        call(reading.address, reading.numbers, state, ground, work.case, 1)
        if cases.history.shape[1] and (tick + 1) % between == 0:
            for lane in range(len(work.case)):
                case = work.case[lane]
                if case < len(cases.blocks):
                    time = (cases.blocks[case] * ticks + tick + 1) // between
                    keep_sample(cases, case, time, state, equations.first_reading_row, lane)


@kernel(allocates=False)
def integrate(equations: Compiled, cases: Cases, work: Work) -> None:
    """Run every case. A lane that ends its case takes the next, so lengths need not match."""
    state, peaks, sums = work.state, equations.first_peak_row, equations.first_sum_row
    count, lanes, ticks = len(cases.blocks), len(work.case), len(work.ground) - 1
    ended = 0
    while ended < count:
        for lane in range(lanes):
            case = work.case[lane]
            if case < count:
                record, first = record_of(cases, case, 0), cases.blocks[case] * ticks
                for tick in range(ticks + 1):
                    time = (first + tick) * (BLOCK / ticks)
                    work.ground[tick, lane] = ground_at(cases, record, time)
        _advance_block(equations, cases, work)

        for lane in range(lanes):
            case = work.case[lane]
            if case < count and end_block(cases, case, state, peaks, sums, ticks, lane):
                for row in range(len(state)):
                    state[row, lane] = equations.rest[row]
                for tick in range(ticks + 1):
                    work.ground[tick, lane] = 0.0
                work.case[lane] = lanes + ended
                ended += 1
