import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mechanics import buildings as b
from mechanics.cases import HEIGHT, design, oscillator, pulse, steady, strong_part
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES
from quakefit.base.errors import InputError
from quakefit.base.units import G
from quakefit.mechanics import native, solving
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED, HISTORY_STEP, Analysis
from quakefit.mechanics.materials import Hysteretic, Steel01
from quakefit.mechanics.model import Rayleigh, Units
from quakefit.mechanics.native.explicit import Explicit
from quakefit.mechanics.native.implicit import Implicit
from quakefit.mechanics.reading import from_commands
from quakefit.mechanics.recorders import Recorders
from quakefit.mechanics.shear import shear_model

BRIEF = Analysis(free_vibration=0.5, histories=True)


def implicitly(model, record, analysis=BRIEF):
    return native.methods(model).implicit.analyse([record], Recorders(model, analysis))[0]


@given(st.floats(0.3, 2.0), st.floats(0.0, 0.2), st.sampled_from([0.001, 0.0024, 0.02]))
def test_an_oscillator_follows_the_closed_form_under_a_sudden_load(period, damping, dt):
    found = implicitly(oscillator(period, damping), steady(0.5, 3.0, dt)).histories["roof_drift"]
    time, omega, root = np.arange(250) * HISTORY_STEP, 2 * math.pi / period, (1 - damping**2) ** 0.5
    ringing = np.cos(omega * root * time) + damping / root * np.sin(omega * root * time)
    static = -0.5 / omega**2 / HEIGHT
    expected = static * (1 - np.exp(-damping * omega * time) * ringing)
    assert found[:250] == pytest.approx(expected, abs=-0.015 * static)


def test_the_two_methods_agree_on_a_rocking_frame():
    model, record = design().model(), strong_part(0, 0.6)
    analysis = replace(BRIEF, step=0.0005)
    assert isinstance(native.methods(model).cheaper(analysis), Explicit)
    explicit, implicit = (
        native.analyse(model, [record], analysis)[0],
        implicitly(model, record, analysis),
    )
    assert explicit.peaks["peak_uplift"] > 0.005
    for name in ("roof_drift", "storey_drift", "uplift", "pt_force", "member_ductility"):
        assert implicit.peaks[f"peak_{name}"] == pytest.approx(
            explicit.peaks[f"peak_{name}"], rel=0.02
        )


@pytest.mark.parametrize("rigid", [0, 2])
def test_a_rigid_storey_goes_to_the_implicit_method_and_moves_with_its_floor(rigid):
    def building(storeys, weights):
        laws = [
            Steel01(1e9, 1e18, 0.02) if i == storeys else Steel01(1.5e6, 3e7, 0.02)
            for i in range(len(weights))
        ]
        return replace(
            shear_model([3.5] * len(weights), weights, laws, False), damping=Rayleigh(0.3)
        )

    model, record = building(rigid, [3e6] * 4), strong_part(0, 0.6)
    assert isinstance(native.methods(model).cheaper(BRIEF), Implicit)
    merged = building(None, [3e6, 6e6, 3e6] if rigid else [3e6] * 3)
    ours, expected = (native.analyse(m, [record], BRIEF)[0].peaks for m in (model, merged))
    drifts = np.delete(ours["peak_storey_drift"], rigid)
    assert drifts == pytest.approx(expected["peak_storey_drift"], rel=5e-3)
    assert ours["peak_storey_drift"][rigid] < 1e-9


@pytest.mark.parametrize(
    "member", [b.hinged, b.integrated("forceBeamColumn", "Lobatto", b.FIBRES, 4)]
)
def test_a_case_does_not_depend_on_its_batch(member):
    model = b.portal(member, ("Corotational",))
    records = [strong_part(i, 0.3 + 0.1 * i, 1.0 + i % 3) for i in range(2 * DOUBLE_LANES + 3)]
    # Lanes that have held a collapse or an overflow are used again.
    records += [pulse(1.0, dt=0.001), steady(3 * G, 9.0), steady(1e300, 8.0)]
    together = native.analyse(model, records, BRIEF)
    assert {response.status for response in together} == {FINISHED, COLLAPSED, FAILED}
    backwards = native.analyse(model, records[::-1], BRIEF)[::-1]
    for record, first, second in zip(records, together, backwards, strict=True):
        alone = vars(native.analyse(model, [record], BRIEF)[0])
        np.testing.assert_equal(vars(first), alone)
        np.testing.assert_equal(vars(second), alone)


def test_a_failure_keeps_its_peaks_and_says_when():
    record = strong_part(0, 0.3, 2.0)
    spoilt = replace(record, acc=np.append(record.acc, [1e300] * 50))
    sound, failed = native.analyse(b.portal(b.hinged), [record, spoilt], BRIEF)
    assert (failed.status, failed.end_time) == (FAILED, pytest.approx(2.0, abs=0.02))
    assert failed.message.startswith("No convergence at 1.99")
    assert failed.peaks["peak_roof_drift"] == pytest.approx(sound.peaks["peak_roof_drift"])


def test_a_massless_floor_has_the_acceleration_of_the_mass_that_it_is_fixed_to():
    extra = [("node", 9, 0.2, 3.0), *b.elastic(section=(10.0, 3e7, 1.0))(9, 3, 9)]
    model, record = b.portal(b.hinged, extra=extra), strong_part(0, 0.6)
    massless = from_commands(model.commands, model.units, (1, 9))
    true, found = (native.analyse(m, [record], BRIEF)[0].peaks for m in (model, massless))
    assert found["peak_floor_acceleration"] == pytest.approx(
        true["peak_floor_acceleration"], rel=0.02
    )


def test_units_change_no_result():
    def stick(force, length):
        spring = "Steel01", 1, 2e5 / force, 4e6 * length / force, 0.05
        commands = [
            ("model", "basic", "-ndm", 1, "-ndf", 1),
            ("node", 1, 0.0),
            ("node", 2, 0.0, "-mass", 1e5 * length / force),
            ("fix", 1, 1),
            ("uniaxialMaterial", *spring),
            ("element", "zeroLength", 1, 1, 2, "-mat", 1, "-dir", 1),
            ("rayleigh", 0.5, 0.0, 0.0, 0.0),
        ]
        return from_commands(commands, Units(force, length), (1, 2), [3 / length])

    analysis, record = replace(BRIEF, elements=(1,)), strong_part(0, 0.8)
    si, us = (native.analyse(stick(*u), [record], analysis)[0] for u in [(1, 1), (4448.2, 0.0254)])
    assert si.peaks["peak_base_shear"] == pytest.approx(si.peaks["peak_element_force"][0])
    for name, value in si.peaks.items():
        assert us.peaks[name] == pytest.approx(value, rel=1e-6), name


def test_a_pushover_traces_the_backbone_and_stops_at_half_its_peak():
    backbone = (1e5, 0.01, 1.2e5, 0.05, 1e4, 0.16)
    law = Hysteretic(backbone, tuple(-value for value in backbone))
    curve = solving.pushover(shear_model([3.0], [1e6], [law], p_delta=False))
    expected = np.interp(3 * curve["roof_drift"], (0, *backbone[1::2]), (0, *backbone[::2]))
    assert curve["base_shear"] == pytest.approx(expected, abs=1.0)
    assert curve["base_shear"][-1] < 6e4 <= curve["base_shear"][-2]


def test_a_cantilever_bends_into_a_circle_under_an_end_moment():
    count, angle = 8, 1.2
    commands = [("model", "basic", "-ndm", 2, "-ndf", 3), ("geomTransf", "Corotational", 1)]
    commands += [("node", i, 0.0, i / count, "-mass", 1.0, 0.0, 0.0) for i in range(count + 1)]
    commands += [
        ("element", "elasticBeamColumn", i + 1, i, i + 1, 1e4, 1e4, 1.0, 1) for i in range(count)
    ]
    commands += [("fix", 0, 1, 1, 1), *b.gravity([("load", count, 0.0, 0.0, -1e4 * angle)])]
    method = native.methods(from_commands(commands, Units(), (0, count))).implicit
    tip = method.system.displacement[-3:]
    radius = 1 / count / 2 / math.sin(angle / count / 2)
    expected = radius * (1 - math.cos(angle)), radius * math.sin(angle) - 1, -angle
    assert tip == pytest.approx(expected, rel=1e-6)


def test_a_model_that_cannot_stand_is_refused():
    model = b.portal(b.hinged)
    commands = [(*c[:3], -3e5, 0.0) if c[0] == "load" else c for c in model.commands]
    with pytest.raises(InputError, match="its own weight"):
        solving.modes(from_commands(commands, model.units, model.floors))


@given(st.integers(0, 10**6), st.integers(2, 60))
def test_any_network_of_springs_has_the_dense_solution(seed, size):
    """Irregular patterns, for the ordering, the groups and the packing of sums."""
    random = np.random.default_rng(seed)
    pairs = [(int(random.integers(i)), i) for i in range(1, size + 1)]
    pairs += [tuple(random.choice(size + 1, 2, replace=False).tolist()) for _ in range(2 * size)]
    stiffness, loads = random.uniform(1, 1e3, len(pairs)), random.normal(size=size)
    commands = [("model", "basic", "-ndm", 1, "-ndf", 1)]
    commands += [*(("node", i, 0.0, "-mass", 1e-3) for i in range(size + 1)), ("fix", 0, 1)]
    for tag, (pair, k) in enumerate(zip(pairs, stiffness.tolist(), strict=True), 1):
        law = ("Elastic", tag, k) if tag % 2 else ("Steel01", tag, 1e9, k, 0.1)
        commands += [
            ("uniaxialMaterial", *law),
            ("element", "zeroLength", tag, *pair, "-mat", tag, "-dir", 1),
        ]
    commands += b.gravity([("load", i, load) for i, load in enumerate(loads.tolist(), 1)])
    system = native.methods(from_commands(commands, Units(), (0, 1), [1.0])).implicit.system
    rows = sparse.coo_array(
        ([-1, 1] * len(pairs), (np.arange(len(pairs)).repeat(2), np.ravel(pairs)))
    )
    rows = rows.toarray()[:, 1:]
    expected = np.linalg.solve(rows.T @ (rows * stiffness[:, None]), loads)
    assert system.displacement == pytest.approx(expected, abs=1e-7 * abs(expected).max())


@pytest.mark.parametrize("count", [40, 600])
def test_a_uniform_cantilever_has_the_closed_form_modes(count):
    commands = [("model", "basic", "-ndm", 2, "-ndf", 3), ("geomTransf", "Linear", 1)]
    commands += [*(("node", i, 0.0, 30 * i / count) for i in range(count + 1)), ("fix", 0, 1, 1, 1)]
    section = 50.0, 3e7, 2.0, 1, "-mass", 20.0
    commands += [("element", "elasticBeamColumn", i + 1, i, i + 1, *section) for i in range(count)]
    modes = solving.modes(from_commands(commands, Units(1e3, 1.0), (0, count)))
    omega = np.array([1.8751, 4.6941]) ** 2 * math.sqrt(3e7 * 2 / 20 / 30**4)
    assert modes.periods[:2] == pytest.approx(2 * np.pi / omega, rel=2e-3)
    assert modes.participation[:2, 0] == pytest.approx([0.613, 0.188], abs=0.01)
