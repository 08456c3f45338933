"""Design of an SC-CBF, so that it rocks at the code's moment and its members stay elastic.

The paper gives the grid of designs but not the procedure. docs/frames.md states this one.
"""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.units import FOOT, INCH, KSI, G
from quakefit.frames.frame import LEFT, MIDDLE, PT_YIELD_STRESS, RIGHT, Frame, frame_model, node
from quakefit.frames.shapes import Shape, lightest_shape, shapes
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.model import Model, Rayleigh
from quakefit.motions.scaling import DesignSpectrum

DECOMPRESSION_MARGIN = 1.1  # OM_D over the code's overturning moment
PRESTRESS_RATIO = 0.4  # of the bars' yield force
_MOST_PRESTRESS_RATIO = 0.9
FIRST_MODE_FACTOR = 1.15  # for hardening of the bars, and impact
HIGHER_MODE_FACTOR = 1.5  # the maximum considered earthquake over the design one
# Decompression needs 1/(1 - η) times the moment that it would without friction, and at η = 1 the
# frame locks. Near that, a small change in the height of the forces swings the strength wildly.
MOST_ETA = 0.75
# Nominal diameters and net areas of threaded PT bars, in inches.
_PT_BARS = ((1.0, 0.85), (1.25, 1.25), (1.375, 1.58), (1.75, 2.58), (2.5, 5.16))
_MOST_PT_BARS = 16
_FREE_PASSES = 6


@dataclass(frozen=True)
class LateralForces:
    """ASCE 7's equivalent lateral forces."""

    period: float  # the first mode's, capped at Cu·Ta
    coefficient: float  # Cs
    forces: np.ndarray  # by floor
    overturning: float  # OM

    @property
    def lever(self) -> float:
        """h*, the height of the forces' resultant."""
        return self.overturning / float(self.forces.sum())


@dataclass(frozen=True)
class PostTensioning:
    bars: int  # 0 if only the area was given
    diameter: float
    area: float  # of all the bars
    prestress: float

    @property
    def yield_force(self) -> float:
        return self.area * PT_YIELD_STRESS


@dataclass(frozen=True)
class Design:
    frame: Frame
    lateral: LateralForces
    pt: PostTensioning
    sections: list[Shape]  # one for each of `frame.groups`
    demands: np.ndarray  # the axial force that each section was chosen for
    weight: float  # the frame's own
    periods: np.ndarray  # one for each floor

    @property
    def eta(self) -> float:
        """η = μ·b/h*, the share of the overturning moment that friction resists."""
        return _eta(self.frame, self.lateral)

    @property
    def decompression_moment(self) -> float:
        return _rocking_moment(self.frame, self.eta, self.pt.prestress + self.weight)

    @property
    def pt_yield_moment(self) -> float:
        return _rocking_moment(self.frame, self.eta, self.pt.yield_force + self.weight)

    def model(self, p_delta: bool = True) -> Model:
        # Rayleigh damping is exact in the first and third modes.
        low, high = (2 * math.pi / float(self.periods[:3][mode]) for mode in (0, -1))
        share = 2 * self.frame.building.damping / (low + high)
        damping = Rayleigh(share * low * high, share)
        pt = self.pt
        return frame_model(self.frame, self.sections, pt.area, pt.prestress, damping, p_delta)


def design_frame(frame: Frame) -> Design:
    """Size the PT bars and the members, or raise an InputError that says why none will do."""
    _check(frame)
    groups, units = frame.groups, frame.units
    sections = [shapes()["W14X90"]] * len(groups)
    pt = PostTensioning(0, 0.0, 0.0, 0.0)
    # Weight and periods depend on the sizes, so sizing repeats until it reproduces itself.
    for attempt in range(100):
        model = frame_model(frame, sections, pt.area, pt.prestress, Rayleigh(), p_delta=False)
        assembly = Assembly(model)
        periods = 2 * np.pi / np.sqrt(assembly.linearised[0][: frame.storeys])
        weight = -sum(load for _, load in model.loads.values())
        lateral = lateral_forces(frame, float(periods[0]))
        # After some passes sizes may only grow, which ends any flipping between two of them.
        settling = attempt >= _FREE_PASSES
        new_pt = _post_tensioning(frame, lateral, weight, pt.area * settling)
        demands = _member_demands(frame, assembly, lateral, new_pt)
        new_sections = []
        for group, demand, old in zip(groups, demands, sections, strict=True):
            shape = lightest_shape(demand, frame.fy, group.length, old.weight * settling)
            if shape is None:
                raise _refusal(
                    frame,
                    f"no W shape or pair carries {units.number('prestress', demand):,.0f} "
                    f"{units.prestress} over "
                    f"{units.number('bay', group.length):.1f} {units.bay} as the {group.part} of "
                    f"storey {group.storey}. Change the bay or raise fy",
                )
            new_sections.append(shape)
        if new_sections == sections and new_pt.area == pt.area:
            return Design(frame, lateral, new_pt, sections, demands, weight, periods)
        sections, pt = new_sections, new_pt
    raise _refusal(frame, "its member sizes do not settle. Change the bay or fy")


def lateral_forces(frame: Frame, period: float) -> LateralForces:
    """ASCE 7-16, 12.8, for a building of ordinary importance."""
    building = frame.building
    sds, sd1, reduction = building.sds / G, building.sd1 / G, building.response_modification
    cap = float(np.interp(sd1, [0.1, 0.15, 0.2, 0.3], [1.7, 1.6, 1.5, 1.4]))
    period = min(period, cap * 0.02 * (frame.height / FOOT) ** 0.75)
    coefficient = max(min(sds, sd1 / period) / reduction, 0.044 * sds, 0.01)
    shares = frame.floor_weights * frame.floor_heights ** np.interp(period, [0.5, 2.5], [1, 2])
    forces = coefficient * frame.floor_weights.sum() * shares / shares.sum()
    return LateralForces(period, coefficient, forces, float(forces @ frame.floor_heights))


def _check(frame: Frame) -> None:
    if not isinstance(frame.storeys, Integral) or frame.storeys < 1:
        raise InputError(f"storeys must be a whole number from 1 up, not {frame.storeys!r}.")
    values = {"bay": frame.bay, "fy": frame.fy, "friction": frame.friction, **vars(frame.building)}
    values |= {k: v for k in ("pt_area", "prestress") if (v := getattr(frame, k)) is not None}
    for name, value in values.items():
        may_vanish = name in ("friction", "damping")
        if not (
            isinstance(value, Real) and (0 < float(value) < math.inf or (may_vanish and value == 0))
        ):
            least = "zero or more" if may_vanish else "positive"
            raise InputError(f"{name} must be {least}, as a number in SI units, not {value!r}.")
    if frame.fy < KSI:
        raise InputError(f"fy is in pascals, such as 345e6, and {frame.fy:g} is too low for steel.")


def _eta(frame: Frame, lateral: LateralForces) -> float:
    return frame.friction * frame.bay / lateral.lever


def _rocking_moment(frame: Frame, eta: float, clamping: float) -> float:
    return clamping * frame.bay / 2 / (1 - eta)


def _post_tensioning(
    frame: Frame, lateral: LateralForces, weight: float, least_area: float
) -> PostTensioning:
    eta = _eta(frame, lateral)
    if eta > MOST_ETA:
        raise _refusal(
            frame,
            f"friction would all but lock it (η = μ·b/h* = {eta:.2f}, above {MOST_ETA}). "
            "Narrow the bay or lower the friction",
        )
    target = DECOMPRESSION_MARGIN * lateral.overturning
    prestress = frame.prestress or target / _rocking_moment(frame, eta, 1.0) - weight
    if prestress <= 0:
        raise _refusal(frame, "its own weight holds it down, so it needs no PT. Narrow the bay")
    if frame.pt_area:
        if (ratio := prestress / (frame.pt_area * PT_YIELD_STRESS)) > _MOST_PRESTRESS_RATIO:
            raise _refusal(
                frame,
                f"its prestress is {ratio:.2f} of the PT's yield force, above "
                f"{_MOST_PRESTRESS_RATIO}. Raise pt_area, or set a lower prestress",
            )
        return PostTensioning(0, 0.0, frame.pt_area, prestress)
    needed = prestress / (PRESTRESS_RATIO * PT_YIELD_STRESS)
    choices = [
        PostTensioning(bars, diameter * INCH, bars * area * INCH**2, prestress)
        for diameter, area in _PT_BARS
        for bars in range(1, _MOST_PT_BARS + 1)
    ]
    enough = [choice for choice in choices if choice.area >= max(needed, least_area)]
    if not enough:
        raise _refusal(
            frame,
            f"it needs {frame.units.number('pt_area', needed):.0f} {frame.units.pt_area} of PT, "
            f"more than {_MOST_PT_BARS} of the largest bars. Widen the bay",
        )
    return min(enough, key=lambda choice: choice.area)


def _member_demands(
    frame: Frame, assembly: Assembly, lateral: LateralForces, pt: PostTensioning
) -> np.ndarray:
    """Each group's axial force: that at PT yield, plus the higher modes' combined by SRSS."""
    model = assembly.model
    windward = [node(level, LEFT) for level in range(1, frame.storeys + 1)]
    # On a pin and a roller the frame is statically determinate, so equilibrium gives the forces.
    supports = {(node(0, RIGHT), 0), (node(0, RIGHT), 1), (node(0, LEFT), 1)}
    floor_dofs = [assembly.equations[floor, 0] for floor in model.floors[1:]]
    joints = [
        dof for dof in assembly.equations if dof not in supports and dof[0] not in model.floors
    ]
    members = sum(len(group.ends) for group in frame.groups)
    directions = assembly.dense_rows[:members].T
    equilibrium = directions[[assembly.equations[dof] for dof in joints]]

    def member_forces(loads: np.ndarray) -> np.ndarray:
        return np.linalg.solve(equilibrium, [loads[dof] for dof in joints])

    rocking = np.array([model.loads.get(tag, (0.0, 0.0)) for tag in range(len(model.nodes))])
    rocking[node(frame.storeys, MIDDLE), 1] -= pt.yield_force
    moment = _rocking_moment(frame, _eta(frame, lateral), -rocking[:, 1].sum())
    rocking[windward] += np.outer(
        lateral.forces * moment / lateral.overturning, [1, -frame.friction]
    )

    frequencies, mode_shapes = assembly.linearised
    periods = 2 * np.pi / np.sqrt(frequencies)
    spectrum = DesignSpectrum(frame.building.sds, frame.building.sd1)(periods[: frame.storeys])
    squares = np.zeros(members)
    for mode in range(1, frame.storeys):
        inertia = assembly.masses * mode_shapes[:, mode]
        forces = spectrum[mode] * (inertia @ assembly.shaken[0]) * inertia[floor_dofs]
        loads = np.zeros_like(rocking)
        loads[windward] = np.outer(forces, [1, -frame.friction])
        squares += member_forces(loads) ** 2

    demand = FIRST_MODE_FACTOR * abs(member_forces(rocking)) + HIGHER_MODE_FACTOR * np.sqrt(squares)
    starts = np.cumsum([0, *(len(group.ends) for group in frame.groups[:-1])])
    return np.maximum.reduceat(demand, starts)


def _refusal(frame: Frame, reason: str) -> InputError:
    return InputError(f"Frame {frame.name} cannot be designed: {reason}.")
