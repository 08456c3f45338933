"""Gravity and pushover. Every lane holds the same state, and the second solves for the pattern."""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.mechanics.native import steering as at
from quakefit.mechanics.native.newton import correct, evaluate, record
from quakefit.mechanics.native.system import Recording, Tables

_HALVINGS = 8
_CYCLING = 12  # iterations, after which a step may end at a law's jump, as in `newmark`
_TIGHT, _LOOSE = 1e-4, 0.1  # of the usual tolerance
# What each attempt at a step adds to the tangent, in masses for a frequency of 1 rad/s, and its
# iterations. That holds a floor which floats in a gap, and is no part of the equilibrium.
_HOLDS, _ITERATIONS = (1e-4, 3.0, 300.0, 3e4), (25, 60, 200, 200)


class Path(NamedTuple):
    """With no pattern, the targets are shares of gravity. With one, they are the roof's places."""

    targets: np.ndarray
    pattern: np.ndarray  # [equation]
    roof: np.ndarray  # [equation]
    spent: float  # the share of the peak load at which to stop, or 0
    loads: np.ndarray  # [target]: the factor on the pattern
    readings: np.ndarray  # [target, quantity]


@kernel(inline=True, allocates=False)
def _fill(flat: np.ndarray, place: int, value: float) -> None:
    for lane in range(LANES):
        flat[place + lane] = value


@kernel(allocates=False)
def _balance(
    tables: Tables,
    path: Path,
    work: np.ndarray,
    flat: np.ndarray,
    target: float,
    load: float,
    attempt: int,
) -> float:
    """Newton's method from the last commit. Gives the factor on the pattern, or NaN."""
    vectors, size, pushed = tables.vectors, len(tables.weights), len(path.pattern) > 0
    for i in range(0, size * LANES, LANES):
        _fill(flat, vectors.displacement + i, flat[vectors.last_displacement + i])
        _fill(flat, vectors.damping_force + i, 0.0)
    if flat[at.MASS_FACTOR] != _HOLDS[attempt]:
        _fill(flat, at.MASS_FACTOR, _HOLDS[attempt])
        for column in range(len(tables.factors.stale)):
            tables.factors.stale[column] = True
    if not pushed:
        _fill(flat, at.GRAVITY, target)
    last, work_left = np.inf, np.inf
    for iteration in range(_ITERATIONS[attempt]):
        # After a commit, the unbalance and the tangent are still those that it converged with.
        _fill(flat, at.RESTARTING, 1.0 if iteration == 0 and not flat[at.COMMIT] else 0.0)
        if iteration or not (pushed and flat[at.COMMIT]):
            evaluate(tables, work)
            _fill(flat, at.COMMIT, 0.0)
        norm, gap = flat[at.ERROR], target
        for equation in range(size):
            place = vectors.unbalance + equation * LANES
            if pushed:
                flat[place] += load * path.pattern[equation]
                gap -= path.roof[equation] * flat[vectors.displacement + equation * LANES]
            norm += (flat[place] * tables.weights[equation]) ** 2
        if not norm < np.inf:
            break
        stalled = norm > last / 4 and iteration > 3
        cycling = stalled and iteration > _CYCLING and work_left < tables.negligible_work
        if cycling or (iteration > 0 and norm <= (_LOOSE if stalled else _TIGHT) ** 2):
            for equation in range(size):
                _fill(
                    flat,
                    vectors.last_displacement + equation * LANES,
                    flat[vectors.displacement + equation * LANES],
                )
                if pushed:
                    flat[vectors.unbalance + equation * LANES] -= load * path.pattern[equation]
            _fill(flat, at.COMMIT, 1.0)
            return load
        share, last = 0.5 if norm > last and iteration > 3 else 1.0, norm

        for equation in range(len(path.pattern)):
            flat[vectors.unbalance + equation * LANES + 1] = path.pattern[equation]
        correct(tables, work)
        reach, along, on_pattern = 0.0, 0.0, 0.0
        for equation in range(len(path.pattern)):
            place = vectors.unbalance + equation * LANES
            along += path.roof[equation] * flat[place]
            reach += path.roof[equation] * flat[place + 1]
            on_pattern += path.pattern[equation] * flat[place]
        change = (gap - along) / reach if pushed else 0.0
        work_left = flat[at.FIRST_SLOPE]
        if pushed:
            work_left += change * (2 * on_pattern + change * flat[at.FIRST_SLOPE + 1])
        # With the roof in place, negative work means an unstable balance ahead, as when a hinge
        # snaps through. The stable one lies the other way.
        if work_left < 0 and iteration > 1 and attempt and abs(gap) < 1e-9 * abs(target):
            share = -1.0
        work_left, load = abs(work_left), load + share * change
        for equation in range(size):
            place = vectors.unbalance + equation * LANES
            moved = share * (flat[place] + change * flat[place + 1])
            _fill(
                flat,
                vectors.displacement + equation * LANES,
                flat[vectors.displacement + equation * LANES] + moved,
            )
    return np.nan


@kernel(allocates=False)
def follow(
    tables: Tables,
    recording: Recording,
    path: Path,
    work: np.ndarray,
    flat: np.ndarray,
    start: float,
) -> int:
    """Go to each target in turn, halving a step that fails. Gives how many were reached."""
    _fill(flat, at.STRUGGLING, 1.0)
    _fill(flat, at.RECORDING, 1.0)
    load, peak, whole = 0.0, 0.0, 1 << _HALVINGS
    for index in range(len(path.targets)):
        done, size, span = 0, whole, path.targets[index] - start
        while done < whole:
            target, found = start + span * (done + size) / whole, np.nan
            for attempt in range(len(_HOLDS)):
                if np.isnan(found):
                    found = _balance(tables, path, work, flat, target, load, attempt)
            if not np.isnan(found):
                load, done = found, done + size
                size *= 2 if size < whole and done % (2 * size) == 0 else 1
            elif size > 1:
                size //= 2
            else:
                return index
        record(recording, work, flat)
        start, path.loads[index], peak = path.targets[index], load, max(peak, abs(load))
        for quantity in range(path.readings.shape[1]):
            path.readings[index, quantity] = work[recording.readings + quantity, 0]
        if load * span < path.spent * peak * abs(span) and path.spent > 0:
            return index + 1
    return len(path.targets)
