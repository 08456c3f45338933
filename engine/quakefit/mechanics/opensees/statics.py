"""Periods and static cyclic pushover in OpenSees."""

import math
from collections.abc import Sequence

import numpy as np

from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees.domain import Domain
from quakefit.mechanics.opensees.stepping import advance

# OpenSees takes the load pattern from the unbalanced force, which includes what the last step left
# over. The pattern must dwarf that. In newtons.
_REFERENCE_SHEAR = 1e9
# The stiffnesses tried for holding floors in their gaps, as shares of a bearing's.
_HOLDS = (0.03, 0.3, 3.0)
_MOST_RELEASES = 20


def periods(model: Model) -> np.ndarray:
    return Domain(model, linearised=True).periods(len(model.floors) - 1)


def push(
    model: Model, pattern: Sequence[float], drifts: Sequence[float], increment: float
) -> dict[str, np.ndarray]:
    """Push the roof to each of `drifts` in turn, with floor forces in proportion to `pattern`."""
    domain = Domain(model)
    domain.settle(implex=False)
    ops, roof, height = domain.ops, model.floors[-1], model.floor_heights[-1]
    shares = np.array(pattern) / sum(pattern)
    domain.pattern("Linear")
    for floor, share in zip(model.floors[1:], shares.tolist(), strict=True):
        ops.load(floor, share * _REFERENCE_SHEAR, 0.0)
    domain.equations()
    ops.integrator("DisplacementControl", roof, 1, increment * height)
    ops.analysis("Static")

    def move(size: float, hold: float = 0.0) -> bool:
        with domain.floors_held(hold):
            ops.integrator("DisplacementControl", roof, 1, size)
            return bool(ops.analyze(1) == 0)

    def attempt(size: float) -> int:
        if move(size):
            return 0
        # A floor inside its gap has no stiffness, or with P-Δ a negative one. Springs hold it for
        # this step. Each standstill after that starts them afresh, so their force dies away.
        for hold in _HOLDS:
            if move(size, hold):
                for _ in range(_MOST_RELEASES):
                    if move(0.0) or not move(0.0, hold):
                        break
                return 0
        return -1

    def reading() -> list[float]:
        shear = ops.getTime() * _REFERENCE_SHEAR
        lifted = [
            ops.nodeDisp(e.nodes[0], 2) for e in model.elements.values() if e.recorded == "uplift"
        ]
        return [
            ops.nodeDisp(roof, 1) / height,
            shear,
            shear * float(shares @ model.floor_heights),
            max([0.0, *lifted]),
            max([0.0, *domain.tendon_forces()]),
        ]

    rows = [reading()]
    for target in drifts:
        distance = target - rows[-1][0]
        steps = math.ceil(abs(distance) / increment - 1e-9)
        for _ in range(steps):
            if not advance(attempt, distance * height / steps):
                raise RuntimeError(f"The pushover stopped at a roof drift of {rows[-1][0]:.5f}.")
            rows.append(reading())
    names = ("roof_drift", "base_shear", "overturning_moment", "uplift", "pt_force")
    return dict(zip(names, np.array(rows).T, strict=True))
