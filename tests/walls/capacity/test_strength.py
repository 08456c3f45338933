import numpy as np
import pandas as pd
import pytest

from quakefit.base.units import INCH, KIP, KSI
from quakefit.walls.capacity import strength
from quakefit.walls.capacity.trend import fit_factors, strengths
from support.walls import specimens


def section(*values):
    return strength.Section(*np.array(values, float)[:, None])


def mechanics(**given):
    return strength.mechanics(dict(pd.DataFrame(given, dtype=float)), strength.ORDINARY)


@pytest.mark.parametrize("flange", [200, 800])
def test_a_sections_moment_by_hand(flange):
    """With equal end steel that yields on both sides, the concrete carries just the axial load."""
    moment, depth = strength.moment_capacity(
        section(2000, 200, 100, flange, 30, 1000, 400, 0, 400, 3e6)
    )
    overhang = 0.85 * 30 * (flange - 200) * 100
    block = (3e6 - overhang) / (0.85 * 30 * 200)
    assert depth == pytest.approx(block / 0.8)
    concrete = overhang * 950 + (3e6 - overhang) * (2000 - block) / 2
    assert moment == pytest.approx(1000 * 400 * 1900 + concrete)


def test_gulec_and_whittaker_in_their_own_units():
    """(1.5 √f'c A + 0.25 F_vw + 0.2 F_be + 0.4 P) / √(h / l), in pounds and inches."""
    mm, mpa = 1e3 * INCH, KSI / 1e6
    steel = 7.2 * mm**2, 60 * mpa, 43.2 * mm**2, 60 * mpa
    wall = section(360 * mm, 24 * mm, 30 * mm, 24 * mm, 5 * mpa, *steel, 1000 * KIP)
    kips = (1.5 * 5000**0.5 * 8.64 + 0.25 * 2592 + 0.2 * 864 + 0.4 * 1000) / (2 / 3) ** 0.5
    found = strength.gulec_whittaker(strength.Member(wall, 0, 2 / 3, 240 * mm))
    assert found == pytest.approx(kips * KIP, rel=2e-3)


def test_the_other_shear_equations_by_hand():
    barbell = section(2000, 100, 200, 300, 25, 1200, 400, 800, 400, 560e3)
    member = strength.Member(barbell, np.array([2.0]), np.array([1.0]), np.array([2000.0]))
    # A rectangle of the same area is 140 mm wide, and its tension steel is 0.451%.
    stress = 0.068 * 0.451**0.23 * 43 / 1.12**0.5 + 0.85 * (2 / 1.4) ** 0.5 + 0.2
    assert strength.hirosawa(member) == pytest.approx(stress * 140 * 1662.5, rel=1e-3)
    parts = 0.8 / 2 * 560e3, 0.16 * 1.6 * 0.84 * 5 * 180e3, 2 * 160e3
    assert strength.eurocode_8(member, np.array([400.0])) == pytest.approx(sum(parts))


def test_shear_limits_a_squat_wall_and_not_a_slender_one():
    force = mechanics(tw_mm=150, lw_mm=2000, shear_span_ratio=[0.5, 1, 6, 12], rho_be_long_pct=5)[0]
    assert force[0] / force[1] < 1.5 < 1.8 < force[2] / force[3] < 2


def test_a_barbells_axial_load_ratio_is_on_its_gross_area():
    barbell = {
        "tw_mm": 100,
        "lw_mm": [2000],
        "fc_MPa": 30,
        "be_b_mm": 300,
        "be_d_mm": 300,
        "hw_mm": 4000,
    }
    by_load = mechanics(**barbell, axial_load_kN=0.1 * 30 * 320)
    assert by_load.force == pytest.approx(mechanics(**barbell, axial_load_ratio=0.1).force)
    assert by_load.numbers["axial_load_ratio"] == pytest.approx(0.1)


def test_zeros_for_no_boundary_element_let_the_webs_steel_run_to_the_edge():
    wall = {"tw_mm": 150, "lw_mm": [1400], "rho_web_v_pct": 1.2, "web_v_fy_MPa": 380}
    even = mechanics(**wall, be_d_mm=210, rho_be_long_pct=1.2)
    assert mechanics(**wall, be_d_mm=0, rho_be_long_pct=0).force == pytest.approx(even.force)


def test_factors_on_the_two_strengths_are_recovered_from_peaks():
    table = specimens(400).select_dtypes("number")
    walls = mechanics(**table.assign(hw_mm=table.lw_mm * np.geomspace(0.4, 4, 400)))
    peaks = strength.combined(1.2 * walls.flexure, 0.9 * walls.shear)
    flexure, shear = strengths(walls, fit_factors(walls, peaks, np.full(400, 50)))
    np.testing.assert_allclose([flexure / walls.flexure / 1.2, shear / walls.shear / 0.9], 1, 0.01)
