"""Values worked out from each law's published rules, refusals, and the manual's table."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

from quakefit.base.errors import InputError
from quakefit.mechanics import materials as m
from quakefit.mechanics.materials.backbone import Point
from quakefit.mechanics.materials.hinges.pinched_path import reconciled
from quakefit.mechanics.materials.steel.steel4 import Kinematic
from quakefit.mechanics.unsupported import Unsupported
from support.uniaxial import built


def through(*turns, steps=200):
    """Fine steps from rest. Every `steps`-th strain is a turn."""
    return np.interp(
        np.arange(1, len(turns) * steps + 1) / steps, range(len(turns) + 1), (0, *turns)
    )


def at_turns(material, *turns):
    return material.response(through(*turns))[199::200].tolist()


def test_an_elastic_material_is_linear_unless_its_moduli_differ():
    assert m.Elastic(5.0, 2.0).linear and not m.Elastic(5.0, 0.0, 1.0).linear
    assert m.Elastic(5.0, 2.0, 1.0).response([1, -1], dt=0.5).tolist() == [5 + 4, -1 - 8]
    both = m.Parallel((m.Elastic(5.0), m.Viscous(3.0, 1.0)), (2.0, 4.0))
    assert (both.linear, both.initial_tangent, both.viscosity) == (True, 10, 12)
    assert both.trial(both.start(), 1.0, 1.0, 0.5) == (16, 10, 12)


def test_a_dashpot_gives_its_derivative_by_the_rate():
    assert m.Viscous(3.0, 0.5).trial(m.State(), 0.0, 0.0, -4.0) == (-6, 0, 0.75)
    assert math.isfinite(m.Viscous(3.0, 0.5).trial(m.State(), 0.0, 0.0, 0.0)[2])


@pytest.mark.parametrize("ideal", [False, True])
def test_a_flag_recentres(ideal):
    flag = m.SelfCentering(10.0, 1.0, 10.0, 0.4, ideal)
    assert at_turns(flag, 3, 2.8, 2, 0, -3) == pytest.approx([12, 10, 7.4, 0, -12])


def test_the_ideal_flag_does_not_depend_on_the_step():
    path = [3, 0.1, 0.9]
    assert m.SelfCentering(10.0, 1.0, 10.0, 0.4, ideal=True).response(path)[-1] == pytest.approx(9)
    assert m.SelfCentering(10.0, 1.0, 10.0, 0.4).response(path)[-1] == pytest.approx(6.3)


def test_a_prestressed_tendon_loses_what_it_yields():
    tendon = m.InitStrainMaterial(m.ElasticPPGap(10.0, 10.0, 0.0, damage=True), 0.5)
    assert at_turns(tendon, 0, 0.8, 0, -1, 0) == pytest.approx([5, 10, 2, 0, 2])


def test_menegotto_pinto_passes_under_its_corner():
    assert m.Steel02(1.0, 1.0, 0.0, 10.0).response([1.0]) == pytest.approx([2**-0.1])


def test_voce_chaboche_follows_its_closed_form():
    steel = m.UVCuniaxial(2e5, 350.0, 100.0, 10.0, 60.0, 200.0, ((2e4, 150.0),))
    plastic = np.array([0.001, 0.005, 0.02, 0.1])
    gain, drop, back = (1 - np.exp(-rate * plastic) for rate in (10, 200, 150))
    stress = 350 + 100 * gain - 60 * drop + 2e4 / 150 * back
    assert steel.response(plastic + stress / 2e5) == pytest.approx(stress, rel=1e-6)


def test_bouc_wen_approaches_its_closed_form():
    spring = m.BoucWen(0.0, 1.0, 2.0, 0.5, 0.5, 1.0, 0.0, 0.0, 0.0)
    assert at_turns(spring, 1.0) == pytest.approx([math.tanh(1)], rel=3e-3)


def test_concrete_unloads_to_the_plastic_strain_of_karsan_and_jirsa():
    concrete, plastic = m.Concrete01(-30.0, -0.002, -6.0, -0.006), -0.002 * (0.145 + 0.13)
    found = at_turns(concrete, -0.001, -0.002, (plastic - 0.002) / 2, 0.001, -0.004, -0.01)
    assert found == pytest.approx([-22.5, -30, -15, 0, -18, -6])


def test_an_excursion_takes_its_share_of_the_strength_on_the_other_side():
    side = 10.0, 20.0, 50.0, 1.0, 1.0, 0.2
    hinge = m.IMKBilin(1.0, *side, *side, 22.0, 1e9, 1e9, 1.0, 1.0, 1.0, 1.0, 1.0)
    # The first excursion dissipates 2, and leaves 20 of the capacity.
    assert at_turns(hinge, 3, -3) == pytest.approx([1, -(1 - 2 / 20)], rel=1e-3)


def test_fatigue_fractures_after_the_cycles_of_coffin_and_manson():
    bar = m.Fatigue(m.Elastic(1.0), ductility=0.2, slope=-0.5)
    peaks = np.array(at_turns(bar, *[0.02, -0.02] * 30))
    assert np.count_nonzero(peaks) / 2 == pytest.approx((0.2 / 0.04) ** 2, abs=1)
    assert not peaks[-4:].any()


def test_fatigue_counts_a_small_cycle_inside_a_large_one():
    bar = m.Fatigue(m.Elastic(1.0), ductility=100.0, slope=-1.0)
    state, strains = bar.start(), [0.0, 1.0, 10.0, 4.0, 7.0, -5.0, 0.0]
    for strain, step in zip(strains[1:], np.diff(strains), strict=True):
        bar.trial(state, strain, step, 0.0)
    # A whole cycle between 4 and 7, and half of one from 1 to 10. From 10 to -5 is still open.
    assert state.damage == pytest.approx((3 + 9 / 2) / 100)


def test_steel4_returns_to_the_hardening_line_of_each_side():
    sides = Kinematic(0.1, 50.0, 0.0), Kinematic(0.2, 50.0, 0.0)
    found = at_turns(m.Steel4(1.0, 1.0, sides), 6, -6, 11)
    assert found == pytest.approx([1 + 0.1 * 5, -1 - 0.2 * 5, 1 + 0.1 * 10], rel=1e-6)


@pytest.mark.parametrize(
    ("placed", "taken"),
    [
        ([(-2, 0), (2, 1)], [(-2, 0), (2, 1)]),
        ([(-5, -5), (2, 1)], [(2, 1), (2, 1)]),
        ([(1, 2), (2, 1)], [(2, 1), (2, 1)]),
        ([(-1, 2), (-2, 1)], [(-1, 2), (-1, 2)]),
        ([(-1, 2), (2, 0)], [(-1.505, 0.99), (2.505, 1.01)]),
    ],
)
def test_the_knees_of_a_pinched_path_are_put_in_order(placed, taken):
    knees = reconciled(Point(-4, -4), tuple(Point(*knee) for knee in placed), Point(4, 4))
    assert np.array(knees) == pytest.approx(np.array(taken))


def test_pinching4_with_an_energy_exponent_of_zero_is_damaged_from_the_second_reversal():
    backbone, damage = (1, 1, 2, 5, 3, 10, 1, 20), (0, 0.5, 0, 0, 0.5)
    words = *backbone, 0.5, 0.25, 0.05, *[0] * 5, *damage, *[0] * 5, 10, "energy"
    # The second reversal heads straight for the backbone at 1.5 times the yield strain.
    expected = [0.6, 0.2, 0.2 + 0.3 * (1.125 - 0.2) / (1.5 - 0.2)]
    assert at_turns(built([("Pinching4", *words)]), 0.6, 0.2, 0.5) == pytest.approx(expected)


def test_failure_at_a_limit_is_for_good():
    bar = m.MinMax(m.Elastic(2.0, 1.0), most=1.0)
    assert bar.response([-5, 0.5, 1, 0.5, -1]).tolist() == [-10, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (("SelfCentering", 10, 1, 10, 0.5, 2.0), "slip"),
        (("SelfCentering", 10, 1, 10, 1.5), "dissipation"),
        (("Hardening", 10, 1, 0, 1, 0.1), "viscosity"),
        (("ENT", 10, 0.1, 1), "3 values"),
        (("ElasticPPGap", 10, 1, 0, -0.1), "hardening"),
        (("MinMax", 9, "-max", 1), "material 9"),
        (("MinMax", 1, "-max"), "0 values"),
        (("Parallel", 1, 1, "-factors", 2), "needs a factor"),
        (("Hysteretic", 1, 1, -1, 2, -1, -1, -1, -2, 1, 1, 0, 0), "sign"),
        (("Steel4", 1, 100, "-kin", 0.01, 20), "2 values"),
    ],
)
def test_what_would_not_be_followed_is_refused_with_its_reason(command, reason):
    with pytest.raises(Unsupported, match=reason):
        built([("Elastic", 1), command])


def test_a_bad_parameter_is_named():
    with pytest.raises(InputError, match="Steel01: modulus must be positive, not -1"):
        m.Steel01(1.0, -1.0, 0.0)


def test_the_manual_lists_every_material_as_it_describes_itself():
    page = (Path(__file__).parents[3] / "docs" / "materials.md").read_text("utf-8")
    rows = [f"| `{law.name}` | {law.__doc__.splitlines()[0]} | {law.limits} |" for law in m.LAWS]
    assert re.findall(r"(?m)^\| `.*$", page.partition("\n## ")[0]) == rows
