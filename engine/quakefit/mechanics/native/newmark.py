"""Response history by Newmark's average acceleration method, one record to a lane.

Every pass is one Newton iteration in every lane. A lane that has converged commits its step and
starts the next within the same pass, so each keeps its own time, and none waits for another. Where
Newton's method overshoots, the lane searches along its last direction. If that fails too, it halves
its step.
"""

from typing import Any, NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.base.compiled.vectors import if_less, load, store, zeros
from quakefit.mechanics.native import steering as at
from quakefit.mechanics.native.cases import (
    SAMPLES_IN_BLOCK,
    STOPPED,
    Cases,
    end_block,
    ground_at,
    keep_sample,
    record_of,
)
from quakefit.mechanics.native.newton import correct, evaluate, record
from quakefit.mechanics.native.sums import add_up
from quakefit.mechanics.native.system import Recording, Tables

_TICKS = 64  # in a step: the shortest that it is halved to
_STRUGGLING, _ITERATIONS, _LAST_ITERATIONS = 4, 20, 100
_SEARCHES, _OVERSHOOT = 3, 0.5
_CYCLING = 8  # iterations
_LAST_RESORT = 1e4  # times the negligible work, once the shortest step has spent its iterations

LANE = np.dtype(
    [
        *((name, np.int64) for name in ("case", "tick", "size", "iteration", "searches")),
        *((name, np.int64) for name in ("steps_in_sample", "steps_left", "sample")),
        *((name, np.float64) for name in ("tick_length", "moved")),
    ]
)


class Run(NamedTuple):
    lanes: np.ndarray  # of `LANE`; with a case of -1, a lane is idle
    rest: np.ndarray  # [row]
    steps: np.ndarray  # [case]: in a history's sample
    sample_length: float


@kernel(inline=True, allocates=False)
def _resize(tables: Tables, lane: Any, flat: np.ndarray, i: int, size: int) -> None:
    rate, lane["size"] = 2 / (size * lane["tick_length"]), size
    flat[at.RATE_FACTOR + i], flat[at.MASS_FACTOR + i] = rate, rate * rate
    for group in range(len(tables.factors.stale)):
        tables.factors.stale[group] = True


@kernel(inline=True, allocates=False)
def _shake(cases: Cases, lane: Any, flat: np.ndarray, i: int) -> None:
    """The ground, at the end of the step that starts at the lane's tick."""
    time = (lane["tick"] + lane["size"]) * lane["tick_length"]
    for direction in range(cases.directions):
        ground = ground_at(cases, record_of(cases, lane["case"], direction), time)
        shift = direction * LANES + i
        flat[at.GROUND_CHANGE + shift] = ground - flat[at.GROUND + shift]
        flat[at.GROUND + shift] = ground


@kernel(allocates=False)
def _restart(tables: Tables, cases: Cases, lane: Any, flat: np.ndarray, i: int, size: Any) -> None:
    """Go back to the last commit. The next pass does no more than try that on the elements."""
    _resize(tables, lane, flat, i, size)
    _shake(cases, lane, flat, i)
    vectors = tables.vectors
    for place in range(i, len(tables.weights) * LANES, LANES):
        flat[vectors.displacement + place] = flat[vectors.last_displacement + place]
        flat[vectors.velocity + place] = -flat[vectors.last_velocity + place]
        flat[vectors.direction + place] = flat[vectors.damping_force + place] = 0.0
    for mass in range(len(tables.massive)):
        turned = 2 * flat[at.RATE_FACTOR + i] * flat[vectors.velocity + tables.massive[mass] + i]
        place = mass * LANES + i
        flat[vectors.acceleration + place] = turned - flat[vectors.last_acceleration + place]
    flat[at.COMMIT + i] = flat[at.MOVE + i] = flat[at.STRUGGLING + i] = 0.0
    flat[at.RESTARTING + i] = flat[at.SEARCHING + i] = 1.0
    lane["iteration"] = 0


@kernel(allocates=False)
def _take_case(tables: Tables, cases: Cases, run: Run, flat: np.ndarray, i: int, case: int) -> None:
    lane = run.lanes[i]
    for row in range(len(run.rest)):
        flat[row * LANES + i] = run.rest[row]
    lane["case"] = min(case, len(run.steps) - 1)
    lane["steps_in_sample"] = lane["steps_left"] = run.steps[lane["case"]]
    step = run.sample_length / lane["steps_in_sample"]
    lane["tick"], lane["sample"], lane["tick_length"] = 0, 0, step / _TICKS
    flat[at.PER_STEP_SQUARED + i] = 1 / step**2
    _restart(tables, cases, lane, flat, i, np.int64(_TICKS))
    if case >= len(run.steps):
        lane["case"] = -1


@kernel(inline=True, allocates=False)
def _has_converged(tables: Tables, lane: Any, flat: np.ndarray, i: int) -> bool:
    """Some laws' forces jump, so that no displacement is in balance and the iterations cycle about
    the jump. The step ends there if next to no work is at stake, and the next takes up the rest."""
    if lane["iteration"] < _CYCLING:
        return lane["iteration"] > 0 and flat[at.UNBALANCE + i] <= 1
    work, slope = abs(flat[at.FIRST_SLOPE + i]), flat[at.SLOPE + i]
    if lane["size"] == 1 and lane["iteration"] >= _LAST_ITERATIONS:
        return work + abs(slope) < _LAST_RESORT * tables.negligible_work
    return flat[at.UNBALANCE + i] <= 1 or (slope < 0 and work - slope < tables.negligible_work)


@kernel(inline=True, allocates=False)
def _iterate(lane: Any, flat: np.ndarray, i: int) -> None:
    """Take a new direction, or go back along the last to where the unbalance along it is nil."""
    first, slope = flat[at.FIRST_SLOPE + i], flat[at.SLOPE + i]
    if (
        lane["iteration"] >= 2
        and lane["searches"] < _SEARCHES
        and first > 0 > slope + _OVERSHOOT * first
    ):
        moved = lane["moved"] * max(first / (first - slope), 0.1)
        flat[at.MOVE + i], flat[at.SEARCHING + i] = moved - lane["moved"], 1.0
        lane["moved"], lane["searches"] = moved, lane["searches"] + 1
    else:
        flat[at.MOVE + i], flat[at.SEARCHING + i] = 1.0, 0.0
        lane["moved"], lane["searches"] = 1.0, 0
    lane["iteration"] += 1
    flat[at.STRUGGLING + i] = 1.0 if lane["iteration"] > _STRUGGLING else 0.0
    flat[at.RESTARTING + i] = 0.0


@kernel(inline=True, allocates=False)
def _keep(flat: np.ndarray, place: int, work: np.ndarray, commit: Any, value: Any) -> None:
    store(flat, place, if_less(commit, 0.5, load(work, place, LANES), value))


@kernel(inline=True, allocates=False)
def _predict(tables: Tables, work: np.ndarray, flat: np.ndarray) -> None:
    """In the lanes that commit, the unbalance of the next step at the same displacements. Those
    reverse the velocities, so it follows from the last without another product."""
    commit, rate = load(work, at.COMMIT, LANES), load(work, at.RATE_FACTOR, LANES)
    vectors = tables.vectors
    for mass in range(len(tables.massive)):
        velocity = load(work, vectors.velocity + tables.massive[mass], LANES)
        old = load(work, vectors.acceleration + mass * LANES, LANES)
        new = if_less(commit, 0.5, old, -2.0 * rate * velocity - old)
        store(flat, vectors.acceleration + mass * LANES, new)
        store(flat, vectors.acceleration_change + mass * LANES, new - old)
        _keep(flat, vectors.last_acceleration + mass * LANES, work, commit, old)
    add_up(tables.inertia, work)
    for equation in range(len(tables.weights)):
        place = vectors.unbalance + equation * LANES
        reversal = load(work, vectors.damping_force + equation * LANES, LANES) * (2.0 * commit)
        store(work, place, load(work, place, LANES) + reversal)
    for mass in range(len(tables.massive)):
        place = vectors.unbalance + tables.massive[mass]
        change = load(work, vectors.inertia_change + mass * LANES, LANES)
        _keep(flat, place, work, commit, load(work, place, LANES) - change)


@kernel(inline=True, allocates=False)
def _move(tables: Tables, work: np.ndarray, flat: np.ndarray) -> None:
    searching, share = load(work, at.SEARCHING, LANES), load(work, at.MOVE, LANES)
    rate, slope = load(work, at.RATE_FACTOR, LANES), load(work, at.FIRST_SLOPE, LANES)
    commit, vectors = load(work, at.COMMIT, LANES), tables.vectors
    # Against a negative stiffness Newton's method heads for an unstable balance. Go the other way.
    sign = if_less(slope, 0.0, zeros(LANES) - 1.0, zeros(LANES) + 1.0)
    store(work, at.FIRST_SLOPE, slope * sign)
    for equation in range(len(tables.weights)):
        i = equation * LANES
        new = load(work, vectors.unbalance + i, LANES) * sign
        direction = if_less(searching, 0.5, new, load(work, vectors.direction + i, LANES))
        displacement = load(work, vectors.displacement + i, LANES)
        velocity = load(work, vectors.velocity + i, LANES)
        _keep(flat, vectors.last_displacement + i, work, commit, displacement)
        _keep(flat, vectors.last_velocity + i, work, commit, velocity)
        store(flat, vectors.direction + i, direction)
        store(flat, vectors.displacement + i, displacement + direction * share)
        velocity = velocity * (1.0 - 2.0 * commit) + direction * (share * rate)
        store(flat, vectors.velocity + i, velocity)
    for mass in range(len(tables.massive)):
        direction = load(work, vectors.direction + tables.massive[mass], LANES)
        place = vectors.acceleration + mass * LANES
        store(work, place, load(work, place, LANES) + direction * (share * rate * rate))


@kernel(inline=True, allocates=False)
def _end_step(recording: Recording, cases: Cases, lane: Any, work: np.ndarray, i: int) -> bool:
    """After a whole step. True if the case is over."""
    lane["steps_left"] -= 1
    if lane["steps_left"]:
        return False
    lane["steps_left"], lane["sample"] = lane["steps_in_sample"], lane["sample"] + 1
    keep_sample(cases, lane["case"], lane["sample"], work, recording.readings, i)
    if lane["sample"] % SAMPLES_IN_BLOCK:
        return False
    steps = SAMPLES_IN_BLOCK * lane["steps_in_sample"]
    return end_block(cases, lane["case"], work, recording.peaks, recording.totals, steps, i)


@kernel(allocates=False)
def integrate(
    tables: Tables, recording: Recording, cases: Cases, run: Run, work: np.ndarray, flat: np.ndarray
) -> None:
    """Run every case. `flat` is `work` again, in one dimension."""
    for i in range(LANES):
        _take_case(tables, cases, run, flat, i, i)
    ended = 0
    while ended < len(run.steps):
        evaluate(tables, work)
        commits = 0
        for i in range(LANES):
            lane = run.lanes[i]
            converged = lane["case"] >= 0 and _has_converged(tables, lane, flat, i)
            lane["tick"] += lane["size"] if converged else 0
            flat[at.COMMIT + i] = 1.0 if converged else 0.0
            flat[at.RECORDING + i] = 1.0 if converged and lane["tick"] & (_TICKS - 1) == 0 else 0.0
            commits += converged
        if commits:
            record(recording, work, flat)

        for i in range(LANES):
            lane, over = run.lanes[i], False
            if lane["case"] < 0:
                continue
            limit = _LAST_ITERATIONS if lane["size"] == 1 else _ITERATIONS
            if flat[at.COMMIT + i]:
                over = flat[at.RECORDING + i] > 0 and _end_step(recording, cases, lane, work, i)
                if lane["size"] < _TICKS and lane["tick"] % (2 * lane["size"]) == 0:
                    _resize(tables, lane, flat, i, 2 * lane["size"])
                _shake(cases, lane, flat, i)
                if lane["iteration"] > 1:  # otherwise all is already set for a first iteration
                    lane["iteration"] = 0
                    _iterate(lane, flat, i)
            elif lane["iteration"] < limit and flat[at.UNBALANCE + i] < np.inf:
                _iterate(lane, flat, i)
            elif lane["size"] > 1:
                _restart(tables, cases, lane, flat, i, lane["size"] // 2)
            else:
                case, over = lane["case"], True
                cases.ending[case], cases.failure[case] = (
                    STOPPED,
                    lane["tick"] * lane["tick_length"],
                )
                for quantity in range(cases.peak.shape[1]):
                    cases.peak[case, quantity] = work[recording.peaks + quantity, i]
            if over:
                _take_case(tables, cases, run, flat, i, LANES + ended)
                ended += 1
        if commits:
            _predict(tables, work, flat)
        correct(tables, work)
        _move(tables, work, flat)
