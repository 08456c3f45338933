"""Static pushover in OpenSees, monotonic or cyclic."""

from collections.abc import Sequence

import numpy as np

from quakefit.mechanics.analysis import Analysis
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees.domain import Domain
from quakefit.mechanics.opensees.reader import Reader
from quakefit.mechanics.recorders import Recorders

# OpenSees takes the load pattern from the unbalanced force, which includes what the last step left
# over. The pattern must dwarf that. In weights.
_REFERENCE_SHEAR = 100.0
# The stiffnesses tried for holding floors in their gaps, as shares of a bearing's.
_HOLDS = (0.03, 0.3, 3.0)
_MOST_RELEASES = 20


def push(
    model: Model, pattern: Sequence[float], path: np.ndarray, spent: float
) -> dict[str, np.ndarray]:
    """Follow a `pushover_path`, with floor forces in proportion to `pattern`."""
    domain, recorders = Domain(model), Recorders(model, Analysis())
    ops, reader, axis = domain.ops, Reader(domain, recorders, {}), model.directions[0]
    shares, reference = np.array(pattern) / sum(pattern), _REFERENCE_SHEAR * domain.weight
    roof = _controlled(domain, model.floors[-1], axis)
    domain.pattern("Linear")
    for floor, share in zip(model.floors[1:], shares.tolist(), strict=True):
        dofs = range(len(ops.nodeDisp(floor)))
        ops.load(floor, *(share * reference if dof == axis else 0.0 for dof in dofs))
    stepper = domain.stepper()

    def move(size: float, hold: float = 0.0) -> bool:
        with domain.floors_held(hold):
            ops.integrator("DisplacementControl", roof, axis + 1, size)
            return bool(ops.analyze(1) == 0)

    def attempt(size: float) -> int:
        if move(size):
            return 0
        # A floor inside its gap has no stiffness, or with P-Δ a negative one. Springs hold it for
        # this step. Each standstill after that starts them afresh, so their force dies away.
        for hold in _HOLDS if domain.pads else ():
            if move(size, hold):
                for _ in range(_MOST_RELEASES):
                    if move(0.0) or not move(0.0, hold):
                        break
                return 0
        return -1

    factors, peak = [0.0], 0.0
    for size in np.diff(path, prepend=0.0).tolist():
        if not stepper.advance(attempt, size * domain.height):
            break
        reader.read()
        factors.append(ops.getTime())
        peak = max(peak, factors[-1])
        if spent and factors[-1] < spent * peak:
            break

    reader.drifts()
    rows, _ = reader.rows(np.zeros((reader.count, recorders.directions)), 0.0)
    read = recorders.histories(rows)
    first = "_x" if recorders.directions > 1 else ""
    shear = np.array(factors[: len(rows)]) * reference * model.units.force
    return {
        "roof_drift": read["roof_drift" + first],
        "base_shear": shear,
        "overturning_moment": shear * float(shares @ model.floor_heights),
        "storey_drift": read["storey_drift" + first],
        **{name: read[name] for name in ("uplift", "pt_force") if name in read},
    }


def _controlled(domain: Domain, roof: int, axis: int) -> int:
    """OpenSees can control only a free degree of freedom. A roof node that follows others gets a
    free companion, on a spring that carries no force."""
    if (roof, axis) not in domain.dependent:
        return roof
    ops, (node, material) = domain.ops, (domain.tag(), domain.tag())
    dofs = range(len(ops.nodeDisp(roof)))
    ops.node(node, *ops.nodeCoord(roof), "-ndf", len(dofs))
    ops.fix(node, *(int(dof != axis) for dof in dofs))
    ops.uniaxialMaterial("Elastic", material, domain.weight / domain.height)
    ops.element("zeroLength", domain.tag(), roof, node, "-mat", material, "-dir", axis + 1)
    return node
