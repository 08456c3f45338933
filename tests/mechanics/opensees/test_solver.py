import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from mechanics import children
from mechanics.cases import design, needs_opensees, oscillator, pulse, steady, strong_part, weakened
from quakefit.base.errors import InputError
from quakefit.base.units import G
from quakefit.mechanics import native
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED, Analysis
from quakefit.mechanics.opensees import solver

pytestmark = needs_opensees
BRIEF = Analysis(free_vibration=0.5, histories=True)


@pytest.mark.parametrize("frame", [(4, 30), (8, 22.5)])
def test_periods_agree(frame):
    assert solver.periods(design(*frame).model()) == pytest.approx(design(*frame).periods, rel=1e-6)


@pytest.mark.parametrize(
    ("frame", "p_delta", "motion"),
    [((4, 30), True, (0, 0.7)), ((4, 22.5), False, (9, 1.0)), ((6, 40), True, (20, 0.5))],
)
def test_the_solvers_agree_on_a_rocking_frame(frame, p_delta, motion):
    model, record = design(*frame).model(p_delta), strong_part(*motion)
    ours, theirs = native.analyse(model, [record], BRIEF)[0], solver.analyse(model, record, BRIEF)
    assert (theirs.status, theirs.end_time) == (FINISHED, ours.end_time)
    assert theirs.peaks["peak_uplift"] > 0.005
    assert ours.peaks.keys() == theirs.peaks.keys()
    for name in ("roof_drift", "storey_drift", "uplift", "pt_force", "member_ductility"):
        assert ours.peaks[f"peak_{name}"] == pytest.approx(theirs.peaks[f"peak_{name}"], rel=0.04)
    name = "peak_floor_acceleration"
    assert ours.peaks[name] == pytest.approx(theirs.peaks[name], rel=0.2)
    for name, history in theirs.histories.items():
        assert np.corrcoef(history.ravel(), ours.histories[name].ravel())[0, 1] > 0.95, name


def test_the_solvers_agree_past_the_yield_of_bars_and_members():
    model, record = design().model(), pulse(1.0)
    model, analysis = weakened(model, 0.6), replace(BRIEF, free_vibration=2.0)
    ours = native.analyse(model, [record], analysis)[0].peaks
    theirs = solver.analyse(model, record, analysis).peaks
    assert theirs["peak_pt_force"] > design().pt.yield_force
    assert ours["yielded_members"] == theirs["yielded_members"] > 0
    for name in ("peak_roof_drift", "peak_pt_force", "peak_member_ductility"):
        assert ours[name] == pytest.approx(theirs[name], rel=0.02), name


def test_both_solvers_see_a_collapse_at_the_same_time():
    model, record = design().model(), steady(G, 5.0)
    ours, theirs = native.analyse(model, [record], BRIEF)[0], solver.analyse(model, record, BRIEF)
    assert theirs.status == COLLAPSED
    assert (ours.status, ours.end_time) == (COLLAPSED, theirs.end_time)


def test_analyses_on_threads_do_not_mix():
    def drift(period):
        return solver.analyse(oscillator(period), steady(0.5, 3.0), BRIEF).peaks["peak_roof_drift"]

    with ThreadPoolExecutor(2) as pool:
        short, long = pool.map(drift, [0.5, 1.0])
    assert long / short == pytest.approx(4.0, rel=1e-3)


def test_steps_are_halved_before_the_algorithm_changes():
    case = design().model(), pulse(0.4), replace(BRIEF, opensees_step=0.005)
    (rescued, attempts), _ = solver.in_child(children.shake_with_test, *case, 5e4, 1)
    assert rescued.status == FINISHED
    assert (0.0025, "Newton") in attempts
    assert 0 < max(size for size, algorithm in attempts if algorithm != "Newton") <= 0.005 / 8
    plain = solver.analyse(*case)
    assert rescued.peaks["peak_roof_drift"] == pytest.approx(
        plain.peaks["peak_roof_drift"], rel=0.02
    )


def test_no_convergence_is_a_failed_case():
    case = design().model(), pulse(0.4), BRIEF
    (response, attempts), _ = solver.in_child(children.shake_with_test, *case, 1e-30, 2)
    assert response.status == FAILED and "residual_roof_drift" not in response.peaks
    assert "No convergence" in response.message
    assert {"KrylovNewton", "NewtonLineSearch", "ModifiedNewton"} < {name for _, name in attempts}
    assert min(attempts)[0] == pytest.approx(0.001 / 128)


def test_a_case_that_an_overflow_has_spoilt_starts_again():
    case = oscillator(), pulse(0.1), replace(BRIEF, opensees_step=0.005)
    (response, runs), _ = solver.in_child(children.shake_with_an_overflow, *case, 0.5)
    assert (response.status, runs) == (FINISHED, 2)
    plain = solver.analyse(*case).peaks["peak_roof_drift"]
    assert response.peaks["peak_roof_drift"] == pytest.approx(plain, rel=1e-4)


def test_a_leap_to_a_false_equilibrium_is_no_collapse():
    case = oscillator(), steady(1.0, 2.0), BRIEF
    response, _ = solver.in_child(children.shake_with_a_leap, *case, 0.752)
    assert (response.status, response.end_time) == (FAILED, 0.75)
    assert response.peaks["peak_roof_drift"] == pytest.approx(2 / (2 * np.pi) ** 2 / 4, rel=1e-3)


def test_a_case_at_its_time_limit_keeps_its_peaks():
    response = solver.analyse(oscillator(), steady(1.0, 60.0), replace(BRIEF, time_limit=1e-6))
    assert response.status == FAILED and "time limit" in response.message
    swing = (1 - np.cos(2 * np.pi * response.end_time)) / (2 * np.pi) ** 2 / 4
    assert response.peaks["peak_roof_drift"] == pytest.approx(swing, rel=0.02)


def test_chosen_elements_and_base_shear_agree_with_the_native_solver():
    model, record = design().model(), pulse(0.4)
    kinds = {type(element): tag for tag, element in model.elements.items()}
    analysis = replace(BRIEF, elements=tuple(kinds.values()))
    ours, theirs = (
        native.analyse(model, [record], analysis)[0],
        solver.analyse(model, record, analysis),
    )
    for name in ("base_shear", "element_force", "element_deformation"):
        first, second = ours.histories[name], theirs.histories[name]
        scatter = np.sqrt(((first - second) ** 2).mean(axis=0))
        assert (scatter <= 0.1 * abs(second).max(axis=0)).all(), name


def test_a_child_that_dies_leaves_its_last_words():
    with pytest.raises(solver.OpenSeesError, match=r"exit code 7.*the last words"):
        solver.in_child(children.die)


def test_opensees_listens_on_no_port_and_stays_out_of_this_process():
    assert solver.in_child(children.listening)[0] == []
    assert "openseespy.opensees" not in sys.modules


def test_the_version_is_a_release_number():
    assert re.match(r"\d+\.\d+", solver.version())


def test_a_missing_opensees_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "openseespy", None)
    with pytest.raises(InputError, match="pip install openseespy"):
        solver.require()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (([1, 2], [0.01]), "one for each floor"),
        (([0], [0.01]), "positive sum"),
        (([1], [2]), "ratios"),
        (([1], [float("nan")]), "ratios"),
        (([1], [0.01], 0.0), "increment"),
    ],
)
def test_a_bad_pushover_is_refused(arguments, reason):
    with pytest.raises(InputError, match=reason):
        solver.pushover(oscillator(), *arguments)
