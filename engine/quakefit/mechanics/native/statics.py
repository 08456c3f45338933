"""Gravity and pushover. Every lane holds the same state, and the second solves for the pattern."""

from typing import Any, NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.mechanics.native import steering as at
from quakefit.mechanics.native.newton import correct, evaluate, record
from quakefit.mechanics.native.system import Recording, Tables

_HALVINGS = 8
_CYCLING = 12  # iterations, after which a step may end at a law's jump, as in `newmark`
_TIGHT, _LOOSE, _JUMP = 1e-4, 0.1, 30.0  # of the usual tolerance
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


@kernel(inline=True, allocates=False)
def _unstable_modes(tables: Tables, flat: np.ndarray) -> int:
    """The negative pivots of the last factorisation."""
    count = 0
    for equation in range(len(tables.weights)):
        count += flat[tables.factors.inverse + equation * LANES] < 0
    return count


@kernel(inline=True, allocates=False)
def _unbalance(tables: Tables, path: Path, flat: np.ndarray, load: float) -> float:
    """Add the pattern's forces, and give the squared norm in tolerances."""
    norm = flat[at.ERROR]
    for equation in range(len(tables.weights)):
        place = tables.vectors.unbalance + equation * LANES
        if len(path.pattern):
            flat[place] += load * path.pattern[equation]
            flat[place + 1] = path.pattern[equation]
        norm += (flat[place] * tables.weights[equation]) ** 2
    return norm


@kernel(inline=True, allocates=False)
def _load_change(tables: Tables, path: Path, flat: np.ndarray, target: float) -> Any:
    """After `correct`: the change of load that takes the roof to its target, the work of the whole
    correction, and whether the roof is there already."""
    if not len(path.pattern):
        return 0.0, flat[at.FIRST_SLOPE], True
    gap, reach, along, on_pattern = target, 0.0, 0.0, 0.0
    for equation in range(len(path.pattern)):
        place = tables.vectors.unbalance + equation * LANES
        gap -= path.roof[equation] * flat[tables.vectors.displacement + equation * LANES]
        along += path.roof[equation] * flat[place]
        reach += path.roof[equation] * flat[place + 1]
        on_pattern += path.pattern[equation] * flat[place]
    change = (gap - along) / reach
    work = flat[at.FIRST_SLOPE] + change * (2 * on_pattern + change * flat[at.FIRST_SLOPE + 1])
    return change, work, abs(gap) <= 1e-9 * abs(target)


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
    vectors, end = tables.vectors, len(tables.weights) * LANES
    for i in range(0, end, LANES):
        _fill(flat, vectors.displacement + i, flat[vectors.last_displacement + i])
        _fill(flat, vectors.damping_force + i, 0.0)
    if flat[at.MASS_FACTOR] != _HOLDS[attempt]:
        _fill(flat, at.MASS_FACTOR, _HOLDS[attempt])
        for group in range(len(tables.factors.stale)):
            tables.factors.stale[group] = True
    if not len(path.pattern):
        _fill(flat, at.GRAVITY, target)
    last = np.inf
    for iteration in range(_ITERATIONS[attempt]):
        _fill(flat, at.RESTARTING, 1.0 if iteration == 0 and not flat[at.COMMIT] else 0.0)
        evaluate(tables, work)
        _fill(flat, at.COMMIT, 0.0)
        norm = _unbalance(tables, path, flat, load)
        if not norm < np.inf:
            break
        stalled = norm > last / 4 and iteration > 3
        if iteration > 0 and norm <= (_LOOSE if stalled else _TIGHT) ** 2:
            return load
        correct(tables, work)
        change, at_stake, arrived = _load_change(tables, path, flat, target)
        cycling = stalled and iteration > _CYCLING and norm < _JUMP**2
        if cycling and abs(at_stake) < tables.negligible_work and abs(change) <= 1e-3 * abs(load):
            return load
        share, last = 0.5 if norm > last and iteration > 3 else 1.0, norm
        # With the roof in place, negative work means an unstable balance ahead, as when a hinge
        # snaps through. The stable one lies the other way.
        if at_stake < 0 and iteration > 1 and attempt and arrived:
            share = -1.0
        load += share * change
        for i in range(0, end, LANES):
            moved = share * (flat[vectors.unbalance + i] + change * flat[vectors.unbalance + i + 1])
            _fill(flat, vectors.displacement + i, flat[vectors.displacement + i] + moved)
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
    vectors, load, peak, whole, unstable = tables.vectors, 0.0, 0.0, 1 << _HALVINGS, 0
    for index in range(len(path.targets)):
        done, size, span = 0, whole, path.targets[index] - start
        while done < whole:
            target, found = start + span * (done + size) / whole, np.nan
            short = size <= whole // 16
            # From far off, the later attempts could find a balance that is not on the path.
            for attempt in range(len(_HOLDS) if short else 1):
                if np.isnan(found):
                    found = _balance(tables, path, work, flat, target, load, attempt)
            # A long step can land on an unstable branch, such as a brace's that has not buckled.
            if np.isnan(found) or (_unstable_modes(tables, flat) > unstable and not short):
                if size == 1:
                    return index
                size //= 2
                continue
            load, done, unstable = found, done + size, _unstable_modes(tables, flat)
            size *= 2 if size < whole and done % (2 * size) == 0 else 1
            for i in range(0, len(tables.weights) * LANES, LANES):
                _fill(flat, vectors.last_displacement + i, flat[vectors.displacement + i])
            _fill(flat, at.COMMIT, 1.0)
        record(recording, work, flat)
        start, path.loads[index], peak = path.targets[index], load, max(peak, abs(load))
        for quantity in range(path.readings.shape[1]):
            path.readings[index, quantity] = work[recording.readings + quantity, 0]
        if path.spent > 0 and load < path.spent * peak:
            return index + 1
    return len(path.targets)
