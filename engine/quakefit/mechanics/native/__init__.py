"""The native solver: explicit, compiled, and vectorised across records."""

import math
from collections.abc import Sequence

import numpy as np

from quakefit.mechanics import native_kernels as kernels
from quakefit.mechanics.analysis import (
    BLOCK,
    COLLAPSED,
    FAILED,
    FINISHED,
    HISTORY_STEP,
    Analysis,
    Gauges,
    Response,
)
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.lanes_compiler import LANES, compiled, rows
from quakefit.mechanics.model import Model
from quakefit.mechanics.native_system import System
from quakefit.motions.record import Record

# The ground is read, and peaks are taken, once a tick. This one divides the usual record steps.
_TICK = 0.0025
_STATUS = {kernels.FINISHED: FINISHED, kernels.FAILED: FAILED, kernels.COLLAPSED: COLLAPSED}


def analyse(model: Model, records: Sequence[Record], analysis: Analysis) -> list[Response]:
    """The model's response to each record. No result depends on the other records."""
    assembly = Assembly(model)
    ticks = [_TICK / max(1, math.floor(_TICK / record.dt + 1e-9)) for record in records]
    responses: dict[int, Response] = {}
    for tick in set(ticks):
        # Longest first, so that the lanes run out of work together.
        cases = sorted(
            (case for case, own in enumerate(ticks) if own == tick),
            key=lambda case: -records[case].duration,
        )
        batch = _integrate(assembly, [records[case] for case in cases], analysis, tick)
        responses.update(zip(cases, batch, strict=True))
    return [responses[case] for case in range(len(records))]


def _integrate(
    assembly: Assembly, records: list[Record], analysis: Analysis, tick: float
) -> list[Response]:
    system, gauges = System(assembly, tick, analysis.histories), Gauges(assembly.model)
    equations = kernels.Equations(
        compiled(system.step),
        compiled(system.reading),
        system.steps,
        system.roof_sum,
        system.peaks.start,
        system.readings.start,
    )
    sampling = kernels.Sampling(
        len(assembly.model.floors),
        round(HISTORY_STEP / tick),
        float(analysis.collapse_drift),
        analysis.residual_weights,
    )
    motions = kernels.Motions(
        np.concatenate([part for r in records for part in (r.acc, [0.0])], dtype=np.float32),
        np.cumsum([0, *(record.npts + 1 for record in records)]),
        np.array([tick / record.dt for record in records]),
        np.array([analysis.blocks(record) for record in records]),
    )
    kept, samples = len(system.readings), round(BLOCK / HISTORY_STEP)
    outcome = kernels.Outcome(
        np.zeros(len(records), np.int64),
        np.zeros(len(records), np.int64),
        np.zeros((len(records), gauges.count)),
        np.zeros(len(records)),
        np.zeros((len(records), max(map(analysis.history_samples, records)), kept), np.float32),
    )
    outcome.history[:, 0] = system.readings_at_rest()
    work = kernels.Work(rows(system.rows), rows(round(BLOCK / tick) + 1), np.arange(LANES))
    kernels.integrate(equations, sampling, motions, work, outcome)

    responses = []
    for code, blocks, peak, residual, history in zip(*outcome, strict=True):
        status = _STATUS[code]
        responses.append(
            Response(
                status,
                round(int(blocks) * BLOCK, 6),
                gauges.peaks(peak, residual) if status == FINISHED else {},
                gauges.histories(history[: blocks * samples + 1])
                if kept and status != FAILED
                else {},
                "The response overflowed." if status == FAILED else "",
            )
        )
    return responses
