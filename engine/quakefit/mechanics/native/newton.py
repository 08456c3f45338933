"""The two halves of a Newton iteration, and the reading of recorders, for all lanes at once."""

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.base.compiled.vectors import if_less, load, magnitude, store, zeros
from quakefit.mechanics.native import system as at
from quakefit.mechanics.native.routines import run_calls
from quakefit.mechanics.native.sparse import factorise, multiply, pair, refresh, solve
from quakefit.mechanics.native.system import Recording, Tables

# A tangent that has moved by less than this share of itself is not worth a factorisation.
_SLIGHT = 1e-6


@kernel(inline=True, allocates=False)
def evaluate(tables: Tables, work: np.ndarray) -> None:
    """Try the present displacements on the elements, and find what is left unbalanced."""
    store(work, at.ERROR, zeros(LANES))
    multiply(tables.deformations, work)
    run_calls(tables.calls, work)
    norm, slope = load(work, at.ERROR, LANES), zeros(LANES)
    for equation in range(len(tables.weights)):
        static, viscous = pair(tables.forces, equation, work)
        first, unbalance = tables.forces.targets[equation], 0.0 - static - viscous
        store(work, first + at.DAMPING_FORCE, viscous)
        store(work, tables.unknown + equation * LANES, unbalance)
        slope = slope + unbalance * load(work, first + at.DIRECTION, LANES)
        weighted = unbalance * tables.weights[equation]
        norm = norm + weighted * weighted
    store(work, at.UNBALANCE, norm)
    store(work, at.SLOPE, slope)


@kernel(inline=True, allocates=False)
def correct(tables: Tables, work: np.ndarray) -> None:
    """Turn the unbalance into Newton's correction, in the unknowns' rows."""
    leniency = 1.0 - load(work, at.STRUGGLING, LANES)
    refresh(tables.factors, work, leniency, leniency * _SLIGHT)
    on_damping, on_mass = load(work, at.RATE_FACTOR, LANES), load(work, at.MASS_FACTOR, LANES)
    factorise(tables.factors, work, on_damping, on_mass)
    slope, searching = solve(tables.factors, work), load(work, at.SEARCHING, LANES)
    store(work, at.FIRST_SLOPE, if_less(searching, 0.5, slope, load(work, at.FIRST_SLOPE, LANES)))


@kernel(inline=True, allocates=False)
def record(recording: Recording, work: np.ndarray) -> None:
    """In the lanes that are recording."""
    signals, active = recording.signals, load(work, at.RECORDING, LANES)
    multiply(signals, work)
    for floor in range(len(recording.massless)):
        # Newmark's acceleration rings where there is no mass. The displacement's second difference
        # does not. It belongs to the step before, as does the ground's that is added to it.
        place, memory = recording.massless[floor, 0], recording.massless[floor, 2]
        now, last = load(work, place, LANES), load(work, memory, LANES)
        earlier, below = load(work, memory + LANES, LANES), load(work, memory + 2 * LANES, LANES)
        bend = (now - 2.0 * last + earlier) * load(work, at.PER_STEP_SQUARED, LANES)
        ground = load(work, recording.massless[floor, 1], LANES) * recording.length
        store(work, place, bend + below)
        store(work, memory, if_less(active, 0.5, last, now))
        store(work, memory + LANES, if_less(active, 0.5, earlier, last))
        store(work, memory + 2 * LANES, if_less(active, 0.5, below, ground))
    for index in range(len(signals.targets)):
        value = if_less(active, 0.5, zeros(LANES), load(work, signals.targets[index], LANES))
        if recording.one_sided[0] <= index < recording.one_sided[1]:
            value = if_less(value, 0.0, zeros(LANES), value)
        store(work, (recording.readings + index) * LANES, value)
        peak, size = (recording.peaks + index) * LANES, magnitude(value)
        store(work, peak, if_less(size, load(work, peak, LANES), load(work, peak, LANES), size))
        if index < recording.drifts:
            total = (recording.sums + index) * LANES
            store(work, total, load(work, total, LANES) + value)
