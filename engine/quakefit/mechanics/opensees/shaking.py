"""A response-history analysis in OpenSees, by Newmark's average acceleration method."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from quakefit.mechanics.analysis import (
    BLOCK,
    FAILED,
    HISTORY_STEP,
    NO_CONVERGENCE,
    Analysis,
    Motion,
    Response,
    components,
)
from quakefit.mechanics.elements.beams.elastic import ElasticBeamColumn
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees.domain import Domain
from quakefit.mechanics.opensees.reader import Reader
from quakefit.mechanics.opensees.stepping import Stepper
from quakefit.mechanics.recorders import Recorders, seconds
from quakefit.mechanics.residual import advance_tail, new_tail, residuals

NEWMARK = ("Newmark", 0.5, 0.25)
_FASTEST = 50.0  # m/s. A storey that sways faster has found a false equilibrium, not collapsed.
_RUNS = 4  # of one case, each avoiding the attempts that overflowed in those before


class Setup(NamedTuple):
    """What is found once for a model, and serves all its cases."""

    system: str  # OpenSees' equation solver
    period: float  # T₁, which sets the length of the free vibration


def excited(model: Model, motion: Motion) -> Domain:
    """The model at rest, with the ground about to move."""
    domain = Domain(model, implex=True)
    for axis, record in zip(model.directions, components(motion), strict=False):
        tag, values = domain.tag(), (record.acc / model.units.length).tolist()
        domain.ops.timeSeries("Path", tag, "-dt", record.dt, "-values", *values, 0.0)
        domain.ops.pattern("UniformExcitation", tag, axis + 1, "-accel", tag)
        _shake_beams_once(domain, axis, tag)
    return domain


def _shake_beams_once(domain: Domain, axis: int, series: int) -> None:
    """OpenSees shakes the mass of a 2D `elasticBeamColumn` twice over. This takes one back."""
    model, ops = domain.model, domain.ops
    elements = model.elements.values() if model.dimensions == 2 else ()
    if beams := [part for part in elements if type(part) is ElasticBeamColumn and part.density]:
        ops.pattern("Plain", domain.tag(), series)
        for beam in beams:
            for node in (node for node in beam.nodes if not model.nodes[node].fixed[axis]):
                ops.load(node, *(np.eye(3)[axis] * beam.mass(model) / 2).tolist())


def transient_stepper(
    domain: Domain, system: str, chosen: Mapping[str, Any] = {}, avoided: set[Any] | None = None
) -> Stepper:
    # With P-Δ most steps take two iterations, for which KrylovNewton factorises once.
    usual = {"algorithm": ("KrylovNewton",)} if domain.model.scripted else {}
    return domain.stepper(NEWMARK, system, usual | dict(chosen), avoided)


def shake(
    model: Model, motion: Motion, analysis: Analysis, setup: Setup, folder: str = ""
) -> Response:
    """One case. `folder` is a scratch folder, for a model with responses of its own."""
    deadline = time.monotonic() + (analysis.time_limit or np.inf)
    readings = model.responses.readings(folder) if model.responses else {}
    avoided: set[Any] = set()
    responses = []
    for _ in range(_RUNS):
        domain = excited(model, motion)
        stepper = transient_stepper(domain, setup.system, domain.chosen, avoided)
        response = _run(domain, stepper, motion, analysis, setup, readings, deadline)
        responses.append(response)
        if not (response.message.startswith(NO_CONVERGENCE) and stepper.overflowed):
            break
    # A run that starts again may meet the time limit before it gets as far.
    return max(responses, key=lambda run: (run.status != FAILED, run.end_time))


def _run(
    domain: Domain,
    stepper: Stepper,
    motion: Motion,
    analysis: Analysis,
    setup: Setup,
    readings: Mapping[str, Callable[[], float]],
    deadline: float,
) -> Response:
    ops, model, recorders = domain.ops, domain.model, Recorders(domain.model, analysis)
    size = analysis.newmark_step(model, motion, opensees=True)
    per_sample = round(HISTORY_STEP / size)
    # The short steps of a model that is built here serve its contacts, and need not all be read.
    steps = 1 if model.scripted else per_sample if per_sample % 2 else per_sample // 2
    per_block, interval = round(BLOCK / size / steps), steps * size
    window, extends = analysis.first_window(setup.period), analysis.free_vibration is None
    clock, sums = new_tail(analysis.shaking_blocks(motion), window, extends, recorders.drifts)

    def attempt(step: float) -> int:
        return int(ops.analyze(1, step))

    def recovered(end: float) -> bool:
        left = round((end - ops.getTime()) / size) - 1
        return stepper.rescue(attempt, size) and all(
            stepper.advance(attempt, size) for _ in range(left)
        )

    reader = Reader(domain, recorders, readings)
    drifts = reader.drifts()
    peak, residual, failure, blocks = abs(drifts).max(axis=0), None, "", 0
    heights = np.tile(model.storey_heights, recorders.directions)
    analyze, read = ops.analyze, reader.read
    while residual is None and not failure and not recorders.collapsed(peak):
        for reading in range(1, per_block + 1):
            if analyze(steps, size) and not recovered(blocks * BLOCK + reading * interval):
                failure = f"{NO_CONVERGENCE} at {ops.getTime():.4f} s."
                break
            read()
        before, drifts, blocks = drifts[-1:], reader.drifts(), blocks + 1
        if abs(drifts).max(initial=0.0) > analysis.collapse_drift:
            sways = np.diff(drifts, axis=0, prepend=before)[:, recorders.storey_drift] * heights
            for leap in np.flatnonzero(abs(sways).max(axis=1) > _FASTEST * interval)[:1]:
                reader.discard(leap)
                drifts, failure = drifts[:leap], f"{NO_CONVERGENCE}: the solution leapt away."
        peak = np.maximum(peak, abs(drifts).max(axis=0, initial=0.0))
        if len(drifts) < per_block:
            failure = failure or "A response is not a finite number."
        elif advance_tail(clock, sums, drifts.sum(axis=0) / per_block, peak):
            residual = residuals(sums)
        elif time.monotonic() > deadline:
            failure = f"Stopped at the time limit of {analysis.time_limit:g} s."

    times = np.arange(reader.count) * interval
    rows, named = reader.rows(_ground(model, motion, times), interval)
    samples = rows[:: per_sample // steps][: analysis.history_samples(motion)].astype(np.float32)
    end_time = round(float(times[-1]), 6) if failure else seconds(blocks)
    response = recorders.response(end_time, abs(rows).max(axis=0), residual, samples, failure)
    peaks = dict(zip((f"peak_{name}" for name in readings), named.max(axis=0), strict=True))
    return replace(response, peaks=response.peaks | peaks)


def _ground(model: Model, motion: Motion, times: np.ndarray) -> np.ndarray:
    """Its acceleration [time, direction], in the model's units. All is at rest at the start."""
    ground = np.zeros((len(times), len(model.directions)))
    for place, record in enumerate(components(motion)):
        known = np.arange(record.npts + 1) * record.dt, np.append(record.acc, 0.0)
        ground[1:, place] = np.interp(times[1:], *known) / model.units.length
    return ground
