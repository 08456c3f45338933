import math
from dataclasses import replace

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mechanics.cases import HEIGHT, MASS, design, oscillator, pulse, steady, strong_part, weakened
from naive import mechanics as naive
from quakefit.base.compiled.lanes_compiler import SINGLE_LANES, call, compiled, rows
from quakefit.base.units import G
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED, HISTORY_STEP, Analysis
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.native import analyse
from quakefit.mechanics.native.explicit import TICK, stable_step
from quakefit.mechanics.native.explicit_equations import Equations, at_rest
from quakefit.mechanics.recorders import Recorders

BRIEF = Analysis(free_vibration=0.5, histories=True)


@numba.njit
def run(routine, state, inputs):
    call(routine.address, routine.numbers, state, inputs, np.zeros(1), 1)


def one(model, record, analysis=BRIEF):
    return analyse(model, [record], analysis)[0]


def equations(model, dt):
    return Equations(Assembly(model), Recorders(model, Analysis()), dt, 1)


def by_node(assembly, values):
    return (assembly.transformation @ values).reshape(-1, 2)


def rest(assembly):
    loaded = [not part.fitted for part in assembly.resistances for _ in part.rows]
    deformations = at_rest(assembly).deformation[loaded]
    return by_node(assembly, np.linalg.lstsq(assembly.rows.toarray()[loaded], deformations)[0])


def ground_at(record, times):
    return np.interp(times, np.arange(record.npts) * record.dt, record.acc, right=0.0)


def test_frames_of_one_height_share_their_machine_code():
    designs = design(4, 22.5, 36, 0.3), design(4, 30, 60, 0.6)
    a, b = (compiled(equations(d.model(), TICK).step) for d in designs)
    assert a.address == b.address
    assert not np.array_equal(a.numbers, b.numbers)


@given(st.floats(0.3, 2.0), st.floats(0.0, 0.2), st.sampled_from([0.001, 0.0024, 0.005, 0.02]))
def test_an_oscillator_follows_the_closed_form_under_a_sudden_load(period, damping, dt):
    response = one(oscillator(period, damping), steady(0.5, 3.0, dt))
    time = np.arange(250) * HISTORY_STEP
    omega, root = 2 * math.pi / period, math.sqrt(1 - damping**2)
    ringing = np.cos(omega * root * time) + damping / root * np.sin(omega * root * time)
    static = -0.5 / omega**2 / HEIGHT
    expected = static * (1 - np.exp(-damping * omega * time) * ringing)
    # The load arrives half a step late, which shows as a shift of up to ω·dt/2.
    assert response.histories["roof_drift"][:250] == pytest.approx(expected, abs=-0.03 * static)
    peak = -static * (1 + math.exp(-math.pi * damping / root))
    assert abs(response.histories["roof_drift"][:250]).max() == pytest.approx(peak, rel=3e-3)


def test_a_yielding_oscillator_reaches_the_closed_form_ductility_and_keeps_its_set():
    # A sudden load of 3/4 of the strength gives a ductility of 1 / (2·(1 - 3/4)).
    strength = MASS * 1.0
    peaks = one(oscillator(strength=strength), steady(0.75, 2.0), Analysis()).peaks
    assert peaks["peak_member_ductility"] == pytest.approx(2.0, rel=2e-3)
    assert peaks["yielded_members"] == 1
    assert peaks["peak_floor_acceleration"] == pytest.approx([1.0], rel=2e-3)
    yield_drift = 1.0 / (2 * math.pi) ** 2 / HEIGHT
    assert peaks["residual_roof_drift"] == pytest.approx(yield_drift, rel=0.01)


def test_p_delta_takes_p_over_h_from_the_stiffness():
    stiffness = MASS * (2 * math.pi) ** 2
    model = oscillator(gravity_load=0.2 * stiffness * HEIGHT)
    drift = abs(one(model, steady(0.5, 2.0)).histories["roof_drift"][:190]).max()
    assert drift == pytest.approx(2 * 0.5 * MASS / (0.8 * stiffness) / HEIGHT, rel=1e-3)


def test_p_delta_makes_a_pushed_frame_lean_further():
    on, off = (one(design().model(p), steady(0.15 * G, 3.0)).peaks for p in (True, False))
    assert on["peak_roof_drift"] > 1.02 * off["peak_roof_drift"]


def test_a_yielding_frame_follows_its_float64_twin():
    model, record = weakened(design(2, 22.5).model(), 0.45), pulse(0.8, 0.7)
    assembly, response = Assembly(model), one(model, record)
    dt = TICK / math.ceil(TICK / stable_step(assembly))
    times = np.arange(round(response.end_time / dt) + 1) * dt
    path, pt = naive.shake(model, rest(assembly), ground_at(record, times), dt)

    floors = path[:, model.floors[1:], 0]
    lift = path[:, [0, 2], 1]
    twin = {
        "roof_drift": floors[:, -1] / model.floor_heights[-1],
        "storey_drift": np.diff(floors, prepend=0.0) / model.storey_heights,
        "uplift": lift.max(axis=1).clip(0),
        "pt_force": pt,
    }
    for name, values in twin.items():
        peak = abs(values).max(axis=0)
        sampled = values[:: round(HISTORY_STEP / dt)]
        assert response.histories[name] == pytest.approx(sampled, abs=2e-3 * peak.max()), name
        assert response.peaks[f"peak_{name}"] == pytest.approx(peak, rel=2e-3), name
    assert response.peaks["yielded_members"] > 0
    assert pt.max() > design(2, 22.5).pt.yield_force


def test_energy_balances():
    """The native solver's own displacements, with the work of each force found by the twin."""
    model, record = weakened(design(2, 22.5).model(), 0.45), pulse(0.8, 0.7)
    assembly = Assembly(model)
    dt = stable_step(assembly)
    system = equations(model, dt)
    step, state, inputs = compiled(system.step), rows(len(system.rest)), rows(2)
    state[:] = np.array(system.rest)[:, None]
    u = rest(assembly)
    structure, last = naive.Structure(model, u), np.zeros_like(u)
    supplied, absorbed, errors, most = 0.0, 0.0, [], 0.0
    for ground in ground_at(record, np.arange(0, 1.5, dt)):
        inputs[:] = ground
        run(step, state, inputs)
        increment = by_node(assembly, state[: len(assembly.equations), 0])
        moved = (last + increment) / 2
        damping = model.damping.mass * structure.mass * moved / dt
        absorbed += np.sum((structure.resistance(u, last / dt) + damping) * moved)
        supplied -= ground * structure.mass[:, 0] @ moved[:, 0]
        kinetic = np.sum(structure.mass * (increment / dt) ** 2) / 2
        errors.append(abs(supplied - absorbed - kinetic))
        u, last, most = u + increment, increment, max(most, supplied)
    assert max(errors) < 1e-3 * most


def test_the_stable_step_is_near_the_true_limit():
    model = replace(oscillator(period=0.01), damping=design().model().damping._replace(mass=0.0))
    omega = 2 * math.pi / 0.01
    ratio = model.damping.initial * omega / 2
    limit = 2 / omega * (math.sqrt(1 + ratio**2) - ratio)
    assert 0.95 * limit < stable_step(Assembly(model)) < limit


def test_a_case_does_not_depend_on_its_batch():
    model = design().model()
    records = [strong_part(i, 0.3 + 0.05 * i, 2.0 + i % 3) for i in range(2 * SINGLE_LANES + 3)]
    # Lanes that have held a collapse or an overflow are used again.
    records += [pulse(1.0, dt=0.001), steady(G, 9.0), steady(1e38, 8.0)]
    together = analyse(model, records, BRIEF)
    assert {response.status for response in together} == {FINISHED, COLLAPSED, FAILED}
    backwards = analyse(model, records[::-1], BRIEF)[::-1]
    for record, first, second in zip(records, together, backwards, strict=True):
        alone = vars(one(model, record))
        np.testing.assert_equal(vars(first), alone)
        np.testing.assert_equal(vars(second), alone)


def test_a_frame_on_still_ground_stays_at_rest():
    peaks = one(design().model(), steady(0.0, 2.0)).peaks
    assert peaks["peak_roof_drift"] < 1e-9 and peaks["peak_uplift"] == 0
    assert peaks["peak_pt_force"] == pytest.approx(design().pt.prestress)


def test_a_frame_rocks_and_comes_back_upright():
    peaks = one(design().model(), pulse(0.2), Analysis(free_vibration=10)).peaks
    assert peaks["peak_uplift"] > 0.02
    assert peaks["residual_roof_drift"] < 0.01 * peaks["peak_roof_drift"]


def test_collapse_stops_the_case_at_the_drift_that_was_set():
    model, record = design().model(), pulse(0.4)
    peak = one(model, record).peaks["peak_storey_drift"].max()
    assert one(model, record, replace(BRIEF, collapse_drift=1.01 * peak)).status == FINISHED
    fallen = one(model, record, replace(BRIEF, collapse_drift=0.5 * peak))
    assert fallen.status == COLLAPSED and "residual_roof_drift" not in fallen.peaks
    assert 0.5 * peak < fallen.peaks["peak_storey_drift"].max() < peak
    drifts = abs(fallen.histories["storey_drift"]).max(axis=1)
    assert len(drifts) == round(fallen.end_time / HISTORY_STEP) + 1
    assert drifts[:-10].max() <= 0.5 * peak < drifts.max()


def test_overflow_is_a_failure_with_no_numbers():
    response = one(design().model(), steady(1e38, 1.0))
    assert (response.status, response.peaks, response.histories) == (FAILED, {}, {})
    assert "overflowed" in response.message


def test_histories_come_on_request_and_change_no_peak():
    model, record = design().model(), strong_part(0, 0.6)
    full, plain = one(model, record), one(model, record, replace(BRIEF, histories=False))
    assert plain.histories == {}
    np.testing.assert_equal(plain.peaks, full.peaks)
    assert full.histories["floor_acceleration"].shape == (BRIEF.history_samples(record), 4)
    for name, history in full.histories.items():
        share = abs(history).max(axis=0) / full.peaks[f"peak_{name}"]
        assert np.all((share > 0.9) & (share <= 1 + 1e-6)), name
