"""A response-history analysis in OpenSees, by Newmark's average acceleration method."""

import numpy as np

from quakefit.mechanics.analysis import BLOCK, HISTORY_STEP, NO_CONVERGENCE, Analysis, Response
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees.domain import Domain
from quakefit.mechanics.opensees.stepping import advance
from quakefit.mechanics.recorders import Recorders, seconds
from quakefit.mechanics.residual import advance_tail, new_tail, residuals
from quakefit.motions.record import Record


def start_shaking(model: Model, record: Record) -> Domain:
    """The model at rest, ready for its first step."""
    domain = Domain(model)
    domain.settle(implex=True)
    ops, tag = domain.ops, domain.tag()
    ops.timeSeries("Path", tag, "-dt", record.dt, "-values", *record.acc.tolist(), 0.0)
    ops.pattern("UniformExcitation", tag, 1, "-accel", tag)
    ops.rayleigh(model.damping.mass, 0.0, model.damping.initial, 0.0)
    domain.equations(symmetric=True)
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")
    return domain


def shake(model: Model, record: Record, analysis: Analysis) -> Response:
    domain, recorders = start_shaking(model, record), Recorders(model, analysis)
    ops, reader = domain.ops, _Reader(domain, record, recorders)
    size = analysis.newmark_step(model, record, opensees=True)
    per_sample = round(HISTORY_STEP / size)
    steps = per_sample // 2 if per_sample % 2 == 0 else per_sample
    period = reader.assembly.modes(*reader.assembly.linearised).period
    window, extends = analysis.first_window(period), analysis.free_vibration is None
    clock, sums = new_tail(analysis.shaking_blocks(record), window, extends, recorders.drifts)

    blocks = [reader.read(0.0)[None]]
    peak, residual, failure = abs(blocks[0][0]), None, ""
    while residual is None and not failure and not recorders.collapsed(peak):
        start, rows = seconds(len(blocks) - 1), []
        for reading in range(1, round(BLOCK / size / steps) + 1):
            end = start + reading * steps * size
            if ops.analyze(steps, size) != 0 and not _recover(domain, end, size):
                failure = f"{NO_CONVERGENCE} at {ops.getTime():.4f} s."
                break
            rows.append(reader.read(end))
        blocks.append(np.reshape(rows, (-1, recorders.count)))
        peak = np.maximum(peak, abs(blocks[-1]).max(axis=0, initial=0.0))
        if not np.isfinite(peak).all():
            break
        if not failure and advance_tail(clock, sums, blocks[-1].mean(axis=0), peak):
            residual = residuals(sums)
    samples = np.concatenate(blocks)[:: per_sample // steps][: analysis.history_samples(record)]
    time = float(ops.getTime()) if failure else seconds(len(blocks) - 1)
    return recorders.response(time, peak, residual, samples.astype(np.float32), failure)


def _recover(domain: Domain, end: float, size: float) -> bool:
    """Go on to `end`, step by step, from the last step that converged."""
    ops = domain.ops
    left = round((end - ops.getTime()) / size)
    return all(advance(lambda step: ops.analyze(1, step), size) for _ in range(left))


class _Reader:
    """Reads OpenSees' state as a row of `Recorders`."""

    def __init__(self, domain: Domain, record: Record, recorders: Recorders) -> None:
        self._domain, self._recorders, model = domain, recorders, domain.model
        self._ground = np.arange(record.npts + 1) * record.dt, np.append(record.acc, 0.0)
        self.assembly = assembly = Assembly(model)
        self._free = ~np.array([node.fixed for node in model.nodes.values()])
        starts = {part.port: start for part, start in assembly.start.items() if part.port}
        terms = np.zeros((recorders.count, assembly.rows.shape[0]))
        for row, signal in zip(terms, assembly.signals(recorders), strict=True):
            for term in signal:
                if term.field == "deformation":
                    row[term.row + starts.get(term.port, 0)] += term.factor
        self._from_displacements = terms @ assembly.rows
        self._supports = [
            tag for tag in domain.ops.getFixedNodes() if 1 in domain.ops.getFixedDOFs(tag)
        ]

    def read(self, time: float) -> np.ndarray:
        domain, recorders, ops = self._domain, self._recorders, self._domain.ops
        row = self._from_displacements @ np.array(domain.displacements())[self._free]
        ground = np.interp(time, *self._ground) if time else 0.0
        floors = domain.model.floors[1:]
        row[recorders.floor_acceleration] = [ops.nodeAccel(n, 1) + ground for n in floors]
        ops.reactions()
        row[recorders.base_shear] = -sum(ops.nodeReaction(tag, 1) for tag in self._supports)
        row[recorders.uplift] = row[recorders.uplift].clip(0)
        row[recorders.pt_force] = domain.tendon_forces()
        return row
