"""The two halves of a Newton iteration, and the reading of recorders, for all lanes at once.

`flat` is `work` again. If LLVM knew, it would store what only some lanes change through a mask,
which is several times slower on AMD processors.
"""

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.base.compiled.vectors import if_less, load, magnitude, store, zeros
from quakefit.mechanics.native import steering as at
from quakefit.mechanics.native.factors import factorise, refresh, solve
from quakefit.mechanics.native.routines import run_calls
from quakefit.mechanics.native.sums import add_up
from quakefit.mechanics.native.system import Recording, Tables

# A tangent that has moved by less than this share of itself is not worth a factorisation.
_SLIGHT = 1e-6


@kernel(inline=True, allocates=False)
def evaluate(tables: Tables, work: np.ndarray) -> None:
    """Try the present displacements on the elements, and find what is left unbalanced."""
    store(work, at.ERROR, zeros(LANES))
    add_up(tables.deformations, work)
    run_calls(tables.calls, work)
    add_up(tables.forces, work)
    vectors, norm, slope = tables.vectors, load(work, at.ERROR, LANES), zeros(LANES)
    for equation in range(len(tables.weights)):
        i = equation * LANES
        unbalance = load(work, vectors.unbalance + i, LANES)
        unbalance = unbalance - load(work, vectors.damping_force + i, LANES)
        store(work, vectors.unbalance + i, unbalance)
        slope = slope + unbalance * load(work, vectors.direction + i, LANES)
        weighted = unbalance * tables.weights[equation]
        norm = norm + weighted * weighted
    store(work, at.UNBALANCE, norm)
    store(work, at.SLOPE, slope)


@kernel(inline=True, allocates=False)
def correct(tables: Tables, work: np.ndarray) -> None:
    """Turn the unbalance into Newton's correction, in its own rows."""
    leniency = 1.0 - load(work, at.STRUGGLING, LANES)
    refresh(tables.factors, work, leniency, leniency * _SLIGHT)
    on_damping, on_mass = load(work, at.RATE_FACTOR, LANES), load(work, at.MASS_FACTOR, LANES)
    factorise(tables.factors, work, on_damping, on_mass)
    slope, searching = solve(tables.factors, work), load(work, at.SEARCHING, LANES)
    store(work, at.FIRST_SLOPE, if_less(searching, 0.5, slope, load(work, at.FIRST_SLOPE, LANES)))


@kernel(inline=True, allocates=False)
def record(recording: Recording, work: np.ndarray, flat: np.ndarray) -> None:
    """In the lanes that are recording."""
    signals, active = recording.signals, load(work, at.RECORDING, LANES)
    add_up(signals, work)
    for floor in range(len(recording.massless)):
        # Newmark's acceleration rings where there is no mass. The displacement's second difference
        # does not. It belongs to the step before, as does the ground's that is added to it.
        place, memory = recording.massless[floor, 0], recording.massless[floor, 2]
        now, last = load(work, place, LANES), load(work, memory, LANES)
        earlier, below = load(work, memory + LANES, LANES), load(work, memory + 2 * LANES, LANES)
        bend = (now - 2.0 * last + earlier) * load(work, at.PER_STEP_SQUARED, LANES)
        ground = load(work, recording.massless[floor, 1], LANES) * recording.length
        store(work, place, bend + below)
        store(flat, memory, if_less(active, 0.5, last, now))
        store(flat, memory + LANES, if_less(active, 0.5, earlier, last))
        store(flat, memory + 2 * LANES, if_less(active, 0.5, below, ground))
    for index in range(recording.peaks - recording.readings):
        place, peak = (recording.readings + index) * LANES, (recording.peaks + index) * LANES
        value = if_less(active, 0.5, zeros(LANES), load(work, place, LANES))
        if recording.one_sided[0] <= index < recording.one_sided[1]:
            value = if_less(value, 0.0, zeros(LANES), value)
            store(work, place, value)
        size, largest = magnitude(value), load(work, peak, LANES)
        store(flat, peak, if_less(size, largest, largest, size))
        if index < recording.drifts:
            total = (recording.totals + index) * LANES
            store(work, total, load(work, total, LANES) + value)
