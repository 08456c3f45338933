"""Choosing OpenSees' equation solver, which can change the time for a step a hundredfold.

The choice rests on counted work and on a trial, never on the clock, so that it is the same in
every process.
"""

import numpy as np

from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees.processes import OpenSeesError, Watch, isolated
from quakefit.mechanics.opensees.shaking import excited, transient_stepper
from quakefit.mechanics.opensees.stepping import GENERAL_SYSTEM
from quakefit.motions.record import Record

# A sparse solver's time for each equation, as a number of the profile solver's products.
_SPARSE_COSTS = {"SparseSYM": 400.0, "SparseGeneral": 800.0}
_STEPS, _STEP = 3, 0.005


def fastest_system(model: Model, watch: Watch) -> str:
    """The cheapest that takes a few steps to the general solver's answer, in as few iterations.

    The faster ones assume symmetry, and one cannot take an element whose two ends are tied.
    """
    (moved, iterations, products), _ = isolated(_trial, model, GENERAL_SYSTEM, watch=watch)
    if iterations == np.inf:
        return GENERAL_SYSTEM
    costs = _SPARSE_COSTS | {"ProfileSPD": products}
    for system in sorted(costs, key=costs.__getitem__):
        try:
            (theirs, needed, _), _ = isolated(_trial, model, system, watch=watch)
        except OpenSeesError:
            continue
        if needed <= iterations + 1 and abs(theirs - moved).max() <= 1e-4 * abs(moved).max():
            return system
    return GENERAL_SYSTEM


def _trial(model: Model, system: str) -> tuple[np.ndarray, float, float]:
    """How far the floors move, the iterations, and the profile's products for each equation."""
    pulse = Record("trial", np.ones(_STEPS + 1), _STEP)
    domain = excited(model, pulse)
    ops, iterations = domain.ops, 0.0
    transient_stepper(domain, system)

    def floors() -> np.ndarray:
        return np.array([ops.nodeDisp(node, model.directions[0] + 1) for node in model.floors])

    rest = floors()
    for _ in range(_STEPS):
        iterations += np.inf if ops.analyze(1, _STEP) else ops.testIter()
    heights = np.zeros(ops.systemSize())
    for element in ops.getEleTags():
        numbers = np.array(
            [i for node in ops.eleNodes(element) for i in ops.nodeDOFs(node) if i >= 0]
        )
        if len(numbers):
            heights[numbers] = np.maximum(heights[numbers], numbers - numbers.min())
    return floors() - rest, iterations, float((heights**2).mean())
