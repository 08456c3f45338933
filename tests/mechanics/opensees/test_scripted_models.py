"""Models from OpenSees commands, against closed forms."""

import math
from dataclasses import replace

import numpy as np
import pytest

from mechanics.cases import needs_opensees, pulse, steady
from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED, Analysis
from quakefit.mechanics.model import Units
from quakefit.mechanics.opensees import solver
from quakefit.mechanics.reading import from_commands
from quakefit.motions.record import Record

pytestmark = needs_opensees
KN = Units(1e3, 1.0)
BRIEF = Analysis(free_vibration=0.1, histories=True)
HEIGHT, MASS, OMEGA = 3.0, 30.0, 2 * math.pi / 0.5
STIFFNESS = MASS * OMEGA**2
INERTIA = STIFFNESS * HEIGHT**3 / 3e6  # of a cantilever with E = 1e6


def cantilevers(*shares, masses=None):
    """Side by side, with tops 11, 12, ... Tied together, they have a period of 0.5 s."""
    commands = [("model", "basic", "-ndm", 2, "-ndf", 3), ("geomTransf", "Linear", 1)]
    for i, (share, mass) in enumerate(zip(shares, masses or shares, strict=True), start=1):
        commands += [
            ("node", i, 6.0 * i, 0.0),
            ("node", 10 + i, 6.0 * i, HEIGHT, "-mass", MASS * mass, 0.0, 0.0),
            ("fix", i, 1, 1, 1),
            ("element", "elasticBeamColumn", i, i, 10 + i, 1e3, 1e6, share * INERTIA, 1),
        ]
    return commands


def platform(*more):
    """Four cantilevers under a diaphragm, a quarter as stiff along y. Tops are 11 to 14."""
    commands = [("model", "basic", "-ndm", 3, "-ndf", 6), ("geomTransf", "Linear", 1, 1, 0, 0)]
    section = 1e3, 1e6, 1e6, 1e-9, INERTIA / 4, INERTIA / 16
    for i, corner in enumerate([(-4, -4), (4, -4), (4, 4), (-4, 4)], start=1):
        commands += [
            ("node", i, *corner, 0.0),
            ("node", 10 + i, *corner, HEIGHT),
            ("fix", i, 1, 1, 1, 1, 1, 1),
            ("element", "elasticBeamColumn", i, i, 10 + i, *section, 1),
        ]
    return [
        *commands,
        ("node", 20, 0.0, 0.0, HEIGHT),
        ("fix", 20, 0, 0, 1, 1, 1, 0),
        ("rigidDiaphragm", 3, 20, 11, 12, 13, 14),
        *(more or [("mass", 20, MASS, MASS, 0, 0, 0, MASS)]),
    ]


def model_of(commands, floors=(1, 11)):
    return from_commands(commands, KN, floors)


def peak_of_step(acceleration, omega=OMEGA, damping=0.0):
    overshoot = math.exp(-math.pi * damping / math.sqrt(1 - damping**2))
    return acceleration / omega**2 * (1 + overshoot) / HEIGHT


@pytest.mark.parametrize(
    "ties",
    [[(11, 12), (12, 13)], [(12, 13), (11, 12)], [(11, 13), (12, 13), (12, 11)]],
    ids=["chain", "backwards", "loop"],
)
def test_chained_ties_give_the_structure_that_was_meant(ties):
    tied = [("equalDOF", *pair, 1) for pair in ties]
    model = model_of([*cantilevers(0.7, 0.2, 0.1, masses=[0.1, 0.1, 0.8]), *tied])
    assert solver.modes(model).period == pytest.approx(0.5, rel=1e-6)


@pytest.mark.parametrize(
    "joining",
    [("equalDOF", 11, 30, 1, 2), ("rigidLink", "beam", 11, 30)],
    ids=["tie", "link"],
)
def test_a_node_may_hang_from_a_node_of_a_diaphragm(joining):
    fixity = [("fix", 30, 0, 0, 1, 1, 1, 1)] if joining[0] == "equalDOF" else []
    hung = ("node", 30, -4, -4, HEIGHT), ("mass", 30, MASS, 0, 0, 0, 0, 0), *fixity, joining
    # One corner's flexibility along x: sway, and the twist of an eccentric force.
    twist = 4**2 / (4**2 * (STIFFNESS + STIFFNESS / 4))
    period = 2 * math.pi * math.sqrt(MASS * (1 / STIFFNESS + twist))
    assert solver.modes(model_of(platform(*hung))).period == pytest.approx(period, rel=1e-5)


def test_the_first_period_is_that_of_the_mode_with_the_most_mass_along_x():
    modes = solver.modes(model_of(platform(), (1, 20)))
    assert (modes.periods[0], modes.period) == pytest.approx((1.0, 0.5))
    assert modes.participation[:2] == pytest.approx(np.array([[0, 1], [1, 0]]), abs=1e-6)


def test_a_3d_model_takes_both_components():
    model, pair = model_of(platform(), (1, 20)), (steady(1.0, 1.0), steady(0.5, 1.0, dt=0.01))
    response, alone = solver.analyse_all(model, [pair, pair[0]], replace(BRIEF, step=0.002))
    along = peak_of_step(1.0), peak_of_step(0.5, OMEGA / 2)
    peaks = response.peaks
    assert (peaks["peak_roof_drift_x"], peaks["peak_roof_drift_y"]) == pytest.approx(
        along, rel=2e-3
    )
    assert peaks["peak_roof_drift"] == peaks["peak_roof_drift_y"]
    assert peaks["peak_base_shear_y"] == pytest.approx(MASS * 1e3, rel=2e-3)
    assert peaks["peak_floor_acceleration_x"] == pytest.approx(2.0, rel=2e-3)
    assert alone.peaks["peak_roof_drift_y"] == pytest.approx(0.0, abs=1e-12)


def test_periods_and_pushover_are_those_after_gravity():
    load = 0.5 * STIFFNESS * HEIGHT  # P/h takes half of the stiffness
    commands = [("geomTransf", "PDelta", 1) if c[0] == "geomTransf" else c for c in cantilevers(1)]
    gravity = ("timeSeries", "Linear", 1), ("pattern", "Plain", 1, 1), ("load", 11, 0, -load, 0)
    model = model_of([*commands, *gravity, ("analyze", 1.0), ("loadConst", "-time", 0.0)])
    assert solver.modes(model).period == pytest.approx(0.5 * math.sqrt(2))
    curve = solver.pushover(model, [1.0], [0.01, -0.01], 0.005)
    assert curve["roof_drift"] == pytest.approx([0, 0.005, 0.01, 0.005, 0, -0.005, -0.01], abs=1e-9)
    assert curve["base_shear"] == pytest.approx(curve["roof_drift"] * load * 1e3, abs=1e-2)

    toppled = model_of([*commands, *gravity, ("analyze", 3.0), ("loadConst", "-time", 0.0)])
    with pytest.raises(InputError, match="unstable under gravity"):
        solver.modes(toppled)


def test_a_massless_floor_has_its_true_acceleration_and_a_support_its_own_mass():
    """The floor is the middle of the cantilever, which moves 5/16 as far as its top."""
    model = model_of(
        [
            *cantilevers(1)[:-1],
            ("mass", 1, 100.0, 0.0, 0.0),
            ("node", 5, 6.0, HEIGHT / 2),
            ("element", "elasticBeamColumn", 1, 1, 5, 1e3, 1e6, INERTIA, 1),
            ("element", "elasticBeamColumn", 2, 5, 11, 1e3, 1e6, INERTIA, 1),
        ],
        (1, 5, 11),
    )
    response = solver.analyse(model, record := pulse(0.2, 0.8), replace(BRIEF, elements=(1,)))
    histories = response.histories
    ground = np.append(record.acc, np.zeros(100))[::2][: len(histories["base_shear"]), None]
    middle, top = (histories["floor_acceleration"] - ground).T
    assert middle[:-1] == pytest.approx(5 / 16 * top[:-1], abs=0.01 * float(abs(top).max()))
    shear = histories["roof_drift"] * HEIGHT * STIFFNESS * 1e3
    assert histories["base_shear"] == pytest.approx(shear, abs=1e-4 * float(shear.max()))
    assert response.peaks["peak_element_force"][1] == pytest.approx(abs(shear).max() * HEIGHT, 2e-3)


def test_a_massless_floor_on_a_yielding_spring_does_not_ring():
    springs = [("uniaxialMaterial", "Steel01", 1, 20.0, STIFFNESS, 0.1)]
    springs += [("uniaxialMaterial", "Elastic", 2, STIFFNESS)]
    commands = [("model", "basic", "-ndm", 1, "-ndf", 1), *(("node", i, 0.0) for i in range(3))]
    commands += [("fix", 0, 1), ("mass", 2, MASS), *springs]
    commands += [("element", "zeroLength", i, i - 1, i, "-mat", i, "-dir", 1) for i in (1, 2)]
    model = from_commands(commands, KN, [0, 1, 2], [HEIGHT, HEIGHT])
    histories = solver.analyse(model, pulse(0.2), replace(BRIEF, free_vibration=3.0)).histories
    # In free vibration the springs are elastic again, so the floor moves half as far as the mass.
    floor, top = histories["floor_acceleration"][-80:-1].T
    assert floor == pytest.approx(top / 2, abs=0.01 * float(abs(top).max()))


@pytest.mark.parametrize("structure", [cantilevers(1), platform()], ids=["2D", "diaphragm"])
def test_modal_damping_has_its_ratio(structure):
    modes = 1 if structure[0][3] == 2 else 3
    model = model_of([*structure, ("eigen", modes), ("modalDamping", 0.05)])
    drift = solver.analyse(model, steady(1.0, 1.0), BRIEF).peaks["peak_roof_drift"]
    assert drift == pytest.approx(peak_of_step(1.0, damping=0.05), rel=2e-3)


def test_a_case_that_stops_is_a_collapse_only_if_its_drift_shows_one():
    spring = ("uniaxialMaterial", "Steel01", 1, 0.004 * HEIGHT * STIFFNESS, STIFFNESS, 0.01)
    commands = [("model", "basic", "-ndm", 1, "-ndf", 1), ("node", 0, 0.0), ("node", 1, 0.0)]
    commands += [("fix", 0, 1), ("mass", 1, MASS), spring, ("test", "NormUnbalance", 1e-9, 1)]
    commands += [("element", "zeroLength", 1, 0, 1, "-mat", 1, "-dir", 1)]
    model, shove = from_commands(commands, KN, [0, 1], [HEIGHT]), Record("s", [5.0] * 100, 0.01)
    stopped, weak = solver.analyse_all(model, [shove, steady(0.1, 0.5)], BRIEF)
    assert (stopped.status, weak.status) == (FAILED, FINISHED)
    assert stopped.peaks["peak_roof_drift"] == pytest.approx(0.004, rel=0.15)
    assert stopped.histories["roof_drift"].size == int(stopped.end_time / 0.01 + 1e-6) + 1
    assert solver.analyse(model, shove, replace(BRIEF, collapse_drift=0.003)).status == COLLAPSED


def test_a_pushover_with_no_target_ends_when_half_the_strength_is_lost():
    backbone = [100.0, 0.01, 120.0, 0.03, 10.0, 0.14]
    spring = "uniaxialMaterial", "Hysteretic", 1, *backbone, *(-v for v in backbone), 1, 1, 0, 0
    commands = [("model", "basic", "-ndm", 1, "-ndf", 1), ("node", 0, 0.0), ("node", 1, 0.0)]
    commands += [("fix", 0, 1), ("mass", 1, MASS), spring]
    commands += [("element", "zeroLength", 1, 0, 1, "-mat", 1, "-dir", 1)]
    curve = solver.pushover(from_commands(commands, KN, [0, 1], [2.0]), [1.0], None, 1e-3)
    assert curve["base_shear"].max() == pytest.approx(120e3)
    assert curve["roof_drift"][-1] == pytest.approx(0.0455, abs=6e-4)


def test_base_shear_passes_through_a_rigid_link_and_leaves_out_the_mass_at_the_base():
    plinth = [("node", 9, 6.0, -1.0), ("fix", 9, 1, 1, 1), ("rigidLink", "beam", 9, 1)]
    *rest, beam = (command for command in cantilevers(1, masses=[0]) if command[0] != "fix")
    model = model_of([*rest, (*beam, "-mass", 2 * MASS / HEIGHT), *plinth])
    peaks = solver.analyse(model, steady(1.0, 1.0), BRIEF).peaks
    assert peaks["peak_roof_drift"] == pytest.approx(peak_of_step(1.0), rel=2e-3)
    assert peaks["peak_base_shear"] == pytest.approx(2 * MASS * 1e3, rel=2e-3)
