import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import brentq

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED
from quakefit.mechanics.opensees import cycling, solver
from quakefit.walls.curve import curve_error
from quakefit.walls.database import base_walls, varied
from quakefit.walls.envelope import envelope
from quakefit.walls.simulation import MOST_POINTS, Protocol, cycle_wall
from quakefit.walls.wall import wall_from_columns
from support.jobs import PAPER_RANGES

ROW = {
    "lw_mm": 2000,
    "tw_mm": 200,
    "hw_mm": 8000,
    "fc_MPa": 36,
    "axial_load_ratio": 0.1,
    "be_d_mm": 300,
    "be_bar_count": 6,
    "be_bar_dia_mm": 16,
    "be_fy_MPa": 500,
    "rho_web_v_pct": 0.4,
    "hoop_dia_mm": 8,
    "hoop_s_mm": 100,
}
TO_FAILURE = Protocol()


@cache
def run(protocol=TO_FAILURE, **changes):
    return cycle_wall(wall_from_columns("W", ROW | changes), protocol)


def capacity(**changes):
    history = run(**changes)
    assert history.status == FINISHED
    return envelope(history.disp, history.force).positive.to_ultimate()


def test_the_first_stiffness_is_that_of_beam_theory():
    history = run(Protocol((1e-5,)), axial_load_ratio=0.02)
    modulus, height, gross = 28.2e9, 8.0, 0.2 * 2**3 / 12
    steel = 2 * 6 * 201e-6 * 0.85**2 + 0.004 * 0.2 * 1.4**3 / 12
    bending = height**3 / (3 * (modulus * gross + (200e9 - modulus) * steel))
    shear = 1.2 * height / (0.5 * 0.4 * modulus * 0.4)
    slip = height**2 * 0.022 * 500 * 0.016 / (0.35 * modulus * gross)
    assert history.disp[1] / history.force[1] == approx(bending + shear + slip, rel=0.02)


@pytest.mark.parametrize("ratio", [0.0, 0.1, 0.2])
def test_strength_agrees_with_a_stress_block(ratio):
    depths = np.array([0.05, 0.15, 0.25, *np.linspace(0.35, 1.65, 14), 1.75, 1.85, 1.95])
    areas = np.array([*[402e-6] * 3, *[0.004 * 0.2 * 0.1] * 14, *[402e-6] * 3])

    def resultants(neutral):
        bars = areas * np.clip(200e9 * 0.003 * (1 - depths / neutral), -500e6, 500e6)
        block = 0.85 * 36e6 * 0.2 * 0.8 * neutral
        return block + bars.sum(), block * (1 - 0.4 * neutral) + bars @ (1 - depths)

    neutral = brentq(lambda depth: resultants(depth)[0] - ratio * 36e6 * 0.4, 0.01, 2)
    nominal = resultants(neutral)[1] / 8
    # No hardening or hoops, and one push: cycled bars hold cracks open and shorten the lever arm.
    plain = {"be_fu_MPa": 500, "be_eu_pct": 10, "hoop_dia_mm": 0}
    found = run(Protocol((0.015,)), axial_load_ratio=ratio, **plain).force.max()
    # The critical section lies 3% of the height above the base.
    assert found == approx(nominal / 0.97, rel=0.04)


def test_a_squat_wall_fails_in_shear():
    curve = capacity(hw_mm=2000, be_bar_dia_mm=32, rho_web_h_pct=0.25)
    # By hand, Hirosawa's, Gulec and Whittaker's, and Eurocode 8's equations.
    assert curve.peak == approx(1.15 * np.cbrt(1618e3 * 1981e3 * 1741e3), rel=0.03)
    assert curve.end < 0.015 * 2


def test_a_squat_barbell_is_stronger_than_its_web_and_takes_either_form_of_its_load():
    squat = {"hw_mm": 1500, "be_bar_count": 12, "be_bar_dia_mm": 28, "axial_load_kN": 2304}
    barbell = capacity(**squat, be_b_mm=600)
    assert barbell.peak > 1.1 * capacity(**squat).peak
    del squat["axial_load_kN"]
    assert capacity(**squat, be_b_mm=600, axial_load_ratio=0.1).peak == approx(barbell.peak)


def test_axial_load_shortens_the_curve_and_hoops_lengthen_it():
    by_load = [capacity(axial_load_ratio=ratio).end for ratio in (0.1, 0.25, 0.4)]
    assert by_load[0] > 1.2 * by_load[1] > 1.2**2 * by_load[2]
    bare = capacity(axial_load_ratio=0.25, hoop_dia_mm=0).end
    tight = capacity(axial_load_ratio=0.25, hoop_s_mm=50).end
    assert tight > 1.1 * by_load[1] > 1.1**2 * bare


def test_brittle_bars_break_when_a_plastic_hinge_says():
    ends = [capacity(axial_load_ratio=0, be_eu_pct=strain).end for strain in (3, 6)]
    hinge, lever = 0.05 * 8 + 0.2 + 0.176, 1.8
    assert ends[1] - ends[0] == approx(0.6 * 0.03 / lever * hinge * (8 - 0.24), rel=0.25)


def test_double_curvature_is_two_cantilevers():
    single, double = run(), run(hw_mm=16000, curvature_type=2)
    assert double.force == approx(single.force)
    assert double.disp == approx(2 * single.disp)


def test_the_protocol_is_followed():
    history = run(Protocol((0.004, 0.01, 0.002), cycles=2))
    turns = np.flatnonzero(np.diff(np.diff(history.disp) > 0)) + 1
    assert history.disp[turns] / 8 == approx(np.outer([4, 4, 10, 10, 2, 2], [1e-3, -1e-3]).ravel())
    assert (history.status, history.disp[0], history.disp[-1]) == (FINISHED, 0, 0)
    assert "end of the protocol" in history.message
    assert history.force.max() == approx(-history.force.min(), rel=0.03)
    assert np.trapezoid(history.force, history.disp) > 0


def test_a_long_history_is_thinned_but_keeps_its_reversals():
    history = run(Protocol((0.002, 0.005), cycles=30))
    assert len(history.disp) <= MOST_POINTS
    assert np.isclose(abs(history.disp), 0.005 * 8).sum() == 60


def test_the_message_says_how_the_wall_failed():
    assert "of its strength" in run(axial_load_ratio=0, be_eu_pct=3).message
    crushed = run(axial_load_ratio=0.6, hoop_dia_mm=0)
    assert crushed.status == FINISHED and "axial load" in crushed.message


def test_a_wall_collapses_above_its_squash_load():
    # Concrete and steel together carry 1.12 f'c times the area.
    assert run(axial_load_ratio=1.05, hoop_dia_mm=0).status == FINISHED
    history = run(axial_load_ratio=1.2, hoop_dia_mm=0)
    assert history.status == COLLAPSED and not len(history.disp)


def test_a_crash_or_a_lost_step_is_a_failed_test(monkeypatch):
    def crash(*_, watch):
        raise solver.OpenSeesError("exit code -11")

    wall = wall_from_columns("W", ROW)
    monkeypatch.setattr(solver, "in_child", crash)
    assert cycle_wall(wall, TO_FAILURE)[::3] == (FAILED, "exit code -11")
    lost = (cycling.Ending.NO_CONVERGENCE, [0.0, 1.0]), "The log."
    monkeypatch.setattr(solver, "in_child", lambda *_, watch: lost)
    history = cycle_wall(wall, TO_FAILURE)
    assert (history.status, len(history.disp)) == (FAILED, 2)
    assert history.message.endswith("The log.")


@pytest.mark.parametrize(
    "settings", [{"drifts": ()}, {"drifts": (2,)}, {"drifts": (math.nan,)}, {"cycles": 0}]
)
def test_a_bad_protocol_is_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Protocol(**settings)


@pytest.mark.parametrize("name", PAPER_RANGES)
def test_varied_walls_are_taken_to_failure(name):
    for wall in varied(base_walls()[name], PAPER_RANGES[name], 3, 0):
        history = cycle_wall(wall, TO_FAILURE)
        assert history.status == FINISHED and "at a drift" in history.message


@pytest.mark.parametrize(
    "test", ["Thomsen_RW1", "Thomsen_RW2", "Dazio_WSH2", "Dazio_WSH3", "Dazio_WSH6"]
)
def test_measured_walls_are_matched(shared_data, test):
    table = pd.read_csv(shared_data / "walls" / "curves" / f"{test}.csv")
    wall = base_walls()[test.split("_")[1]]
    reach = table.disp_mm.abs().max() / 1e3 / wall.drift_height
    history = cycle_wall(wall, Protocol(tuple(np.linspace(0, reach, 8)[1:]), cycles=2))
    models = envelope(history.disp * 1e3, history.force / 1e3)
    for model, measured in zip(models, envelope(table.disp_mm, table.force_kN), strict=True):
        assert model.peak == approx(measured.peak, rel=0.1)
        assert curve_error(model.to_ultimate(), measured.to_ultimate()) <= 0.1
