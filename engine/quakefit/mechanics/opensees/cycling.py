"""A cantilever of MVLEM elements, with its top moved to and fro under a constant axial load."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from itertools import count

from quakefit.mechanics.cantilever import Cantilever, Concrete, Rebar
from quakefit.mechanics.opensees.library import opensees
from quakefit.mechanics.opensees.stepping import ALGORITHMS

SPENT = 0.6  # the share of its peak force at which a cantilever has clearly failed
_ELEMENTS = 5  # the hinge, and four above it
_GRAVITY_STEPS = 5
_TOLERANCE = 1e-7  # the unbalanced force at convergence, as a share of the squash load
_ITERATIONS = 30
_HALVINGS = 2
_PATIENT_ITERATIONS = 20_000
_CRUSHED = 0.01  # the hinge's mean shortening, as a strain, at which it has lost its axial load
_GROUND = _PROP = _ELEMENTS + 1  # tags of a node, and of an element
_ANCHORAGE = _ELEMENTS + 2


class Ending(Enum):
    PATH_DONE = auto()
    STRENGTH_LOST = auto()
    AXIAL_LOAD_LOST = auto()
    CRUSHED_AT_REST = auto()
    NO_CONVERGENCE = auto()


def cycle(model: Cantilever, path: Sequence[float]) -> tuple[Ending, list[float]]:
    """Move the top to each sway of `path`. Gives the lateral force at each that was reached."""
    ops = opensees()
    _build(model)
    if not _load_axially(model):
        return Ending.CRUSHED_AT_REST, []

    # The pseudo-time is the sway. An imposed sway, unlike a load found by displacement control,
    # keeps the stiffness regular at the peak and lets the force drop at once when a bar breaks.
    ops.timeSeries("Linear", 2)
    ops.pattern("Plain", 2, 2)
    ops.sp(_ELEMENTS, 1, 1.0)

    forces: list[float] = []
    reach, peak = {1: 0.0, -1: 0.0}, {1: 0.0, -1: 0.0}
    for sway in path:
        if not _move(model, sway):
            return Ending.NO_CONVERGENCE, forces
        if _crushed(model):
            return Ending.AXIAL_LOAD_LOST, forces
        forces.append(-ops.eleForce(1, 1))
        side = 1 if sway > 0 else -1
        if abs(sway) >= reach[side]:
            reach[side], peak[side] = abs(sway), max(peak[side], side * forces[-1])
            if sway and side * forces[-1] < SPENT * peak[side]:
                return Ending.STRENGTH_LOST, forces
    return Ending.PATH_DONE, forces


def _move(model: Cantilever, time: float) -> bool:
    """Find the equilibrium at a pseudo-time."""
    ops = opensees()
    if _advance(time - ops.getTime(), _HALVINGS):
        return True
    # When the section gives way, the next equilibrium is far off. Iterating on the initial
    # stiffness creeps downhill to it, where a tangent of the wrong sign leads away.
    _solve_by(model, ("ModifiedNewton", "-initial"), _PATIENT_ITERATIONS)
    converged = _attempt(time - ops.getTime()) == 0
    _solve_by(model, ALGORITHMS[0], _ITERATIONS)
    return converged


def _advance(size: float, halvings: int) -> bool:
    """Take one step, with other algorithms and then halves if it fails."""
    if _attempt(size) == 0:
        return True
    ops = opensees()
    for algorithm in ALGORITHMS[1:]:
        ops.algorithm(*algorithm)
        converged = _attempt(size) == 0
        ops.algorithm(*ALGORITHMS[0])
        if converged:
            return True
    return halvings > 0 and all(_advance(size / 2, halvings - 1) for _ in range(2))


def _solve_by(model: Cantilever, algorithm: tuple[str, ...], iterations: int) -> None:
    opensees().test("NormUnbalance", _TOLERANCE * model.squash_load, iterations)
    opensees().algorithm(*algorithm)


def _crushed(model: Cantilever) -> bool:
    return bool(-opensees().nodeDisp(1, 2) > _CRUSHED * model.hinge_length)


def _attempt(size: float) -> int:
    ops = opensees()
    ops.integrator("LoadControl", size)
    return int(ops.analyze(1))


def _build(model: Cantilever) -> None:
    ops, tags = opensees(), count(1)
    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 3)

    def material(kind: str, *properties: float | str) -> int:
        tag = next(tags)
        ops.uniaxialMaterial(kind, tag, *properties)
        return tag

    def concrete(c: Concrete) -> int:
        compression = (-c.strength, -c.peak_strain, -c.residual, -c.crushing_strain)
        return material("Concrete02", *compression, 0.1, c.tensile_strength, c.modulus / 20)

    @cache
    def mixture(parts: tuple[tuple[Concrete, float], ...]) -> int:
        each = [concrete(part) for part, _ in parts]
        shares = [share for _, share in parts]
        return material("Parallel", *each, "-factors", *shares) if len(each) > 1 else each[0]

    @cache
    def steel(bar: Rebar) -> int:
        whole = material("Steel02", bar.yield_stress, bar.modulus, bar.hardening, 20.0, 0.925, 0.15)
        return material("MinMax", whole, "-min", -bar.buckling_strain, "-max", bar.rupture_strain)

    strips = model.strips
    section = (
        *("-thick", *(strip.thickness for strip in strips)),
        *("-width", *(strip.width for strip in strips)),
        *("-rho", *(strip.steel_ratio for strip in strips)),
        *("-matConcrete", *(mixture(strip.concretes) for strip in strips)),
        *("-matSteel", *(steel(strip.rebar) for strip in strips)),
    )
    # The shear is the same all the way up, so one spring stands for the whole height.
    backbone = [value for sway, force in model.shear for value in (force, sway)]
    shear = material("Hysteretic", *backbone, *(-v for v in backbone), 0.6, 0.3, 0.0, 0.0)
    rigid = material("Elastic", 1e3 * backbone[0] / backbone[1])

    ops.node(0, 0.0, 0.0)
    ops.fix(0, 1, 1, 0)
    ops.node(_GROUND, 0.0, 0.0)
    ops.fix(_GROUND, 1, 1, 1)
    slip = material("Elastic", model.base_stiffness)
    ops.element("zeroLength", _ANCHORAGE, _GROUND, 0, "-mat", slip, "-dir", 3)
    rise = (model.height - model.hinge_length) / (_ELEMENTS - 1)
    for top in range(1, _ELEMENTS + 1):
        ops.node(top, 0.0, model.hinge_length + (top - 1) * rise)
        centre, spring = (
            (model.hinge_centre / model.hinge_length, shear) if top == 1 else (0.5, rigid)
        )
        ops.element(
            "MVLEM", top, 0.0, top - 1, top, len(strips), centre, *section, "-matShear", spring
        )
    # A prop catches a crushed hinge. Without it there would be no equilibrium to find, and the
    # loss of the axial load could not be told from a numerical failure.
    squash = model.squash_load
    prop = material("ElasticPPGap", squash / _CRUSHED, -1e3 * squash, -_CRUSHED)
    ops.element("Truss", _PROP, _GROUND, 1, 1.0, prop)


def _load_axially(model: Cantilever) -> bool:
    """Whether the cantilever stands under its axial load, which then stays on."""
    ops = opensees()
    ops.timeSeries("Linear", 1)
    ops.pattern("Plain", 1, 1)
    ops.load(_ELEMENTS, 0.0, -model.axial_load, 0.0)
    ops.constraints("Transformation")
    ops.numberer("Plain")
    ops.system("BandGeneral")
    _solve_by(model, ALGORITHMS[0], _ITERATIONS)
    ops.integrator("LoadControl", 0.0)
    ops.analysis("Static")
    stands = all(_move(model, (step + 1) / _GRAVITY_STEPS) for step in range(_GRAVITY_STEPS))
    ops.loadConst("-time", 0.0)
    return stands and not _crushed(model)
