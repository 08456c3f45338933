import math
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mechanics.cases import design
from quakefit.base.errors import InputError
from quakefit.base.units import FOOT, INCH, KIP, KSI, G
from quakefit.frames.design import design_frame, lateral_forces
from quakefit.frames.frame import Building, Frame
from quakefit.frames.shapes import lightest_shape, shapes
from quakefit.frames.summary import design_summary
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.native.explicit_equations import at_rest

FRAME = Frame(4, 30 * FOOT, 50 * KSI, 0.45)


def test_lateral_forces_on_the_plateau():
    # Cs = 1.0/8 and k = 1. V = 0.125·3060, and Σw·h = 830·82.5 + 570·52.5 = 98,400.
    lateral = lateral_forces(FRAME, 0.4)
    expected = 382.5 * np.array([12_450, 22_825, 33_200, 29_925]) / 98_400
    assert lateral.forces / KIP == pytest.approx(expected)
    assert lateral.lever / FOOT == pytest.approx(3_713_500 / 98_400, abs=1e-3)


def test_a_long_period_is_capped():
    # Cu·Ta = 1.4·0.02·102.5^0.75 = 0.902 s, so Cs = 0.6/(8·0.902) and k = 1.201.
    lateral = lateral_forces(replace(FRAME, storeys=8), 1.5)
    assert (lateral.period, lateral.coefficient) == pytest.approx((0.902, 0.08315), rel=1e-3)
    assert lateral.forces[1] / lateral.forces[0] == pytest.approx((27.5 / 15) ** 1.201, rel=1e-3)


@pytest.mark.parametrize(
    ("feet", "kips"),
    [
        # W14X90, A = 26.5 in², ry = 3.70 in. L/r = 48.6, Fe = 120.9 ksi, Fcr = 42.05 ksi.
        (15, 1003),
        # L/r = 129.7, Fe = 17.01 ksi: elastic buckling, Fcr = 14.92 ksi.
        (40, 355.7),
        (62, 0),  # L/r is past 200
    ],
)
def test_compression_strength(feet, kips):
    assert shapes()["W14X90"].strength(50 * KSI, feet * FOOT) / KIP == pytest.approx(kips, rel=1e-3)


@given(st.floats(1, 8000), st.floats(8, 30))
def test_no_lighter_shape_carries_the_force(kips, feet):
    chosen = lightest_shape(kips * KIP, 50 * KSI, feet * FOOT, 0.0)
    enough = [s for s in shapes().values() if s.strength(50 * KSI, feet * FOOT) >= kips * KIP]
    assert chosen in enough
    assert chosen.weight == min(shape.weight for shape in enough)


def test_a_single_storey_by_hand():
    # V = 570/8 = 71.25 kip at h* = 15 ft, and η = 0.2·20/15.
    designed = design(1, 20, 50, 0.2)
    assert designed.eta == pytest.approx(4 / 15)
    clamping = 1.1 * 71.25 * 15 * (1 - 4 / 15) / 10
    assert (designed.pt.prestress + designed.weight) / KIP == pytest.approx(clamping)
    # At PT yield the windward half of the beam carries the whole shear.
    parts = {group.part: i for i, group in enumerate(designed.frame.groups)}
    shear = designed.pt_yield_moment / (15 * FOOT)
    assert designed.demands[parts["beam"]] == pytest.approx(1.15 * shear)


@given(st.integers(3, 8), st.floats(22, 40), st.sampled_from([36, 50, 60]), st.floats(0.1, 0.45))
def test_any_design_meets_its_own_rules(storeys, bay, fy, friction):
    designed = design(storeys, bay, fy, friction)
    frame, pt = designed.frame, designed.pt
    assert designed.decompression_moment == pytest.approx(1.1 * designed.lateral.overturning)
    assert 0.25 < pt.prestress / pt.yield_force <= 0.4
    steel = 7850 * G * pt.area * frame.height / 2
    for group, shape, demand in zip(frame.groups, designed.sections, designed.demands, strict=True):
        assert demand <= shape.strength(frame.fy, group.length)
        steel += shape.weight * group.length * len(group.ends)
    assert designed.weight == pytest.approx(steel)

    assembly = Assembly(designed.model())
    assert assembly.modes(*assembly.linearised).periods[:storeys] == pytest.approx(designed.periods)
    bases = [tag for tag, part in assembly.model.elements.items() if part.recorded == "uplift"]
    rows = [assembly.start[assembly.channels[tag][0].resistance] for tag in bases]
    reactions = -at_rest(assembly).force[rows]
    assert reactions == pytest.approx([(pt.prestress + steel) / 2] * 2)


def test_stronger_steel_gives_a_lighter_and_softer_frame():
    mild, strong = design(6, 30, 36), design(6, 30, 60)
    assert strong.weight < mild.weight
    assert strong.periods[0] > mild.periods[0]


def test_damping_is_two_per_cent_in_the_first_and_third_modes():
    damping, omega = design().model().damping, 2 * math.pi / design().periods[[0, 2]]
    assert damping.mass / (2 * omega) + damping.initial * omega / 2 == pytest.approx([0.02] * 2)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"storeys": 2, "bay": 40 * FOOT, "friction": 0.6}, "friction would all but lock it"),
        ({"building": Building(floor_weight=KIP, roof_weight=KIP)}, "needs no PT"),
        ({"storeys": 12, "bay": 6 * FOOT}, "in² of PT"),
        ({"bay": 90 * FOOT, "friction": 0.1}, "no W shape"),
        ({"storeys": 0}, "whole number"),
        ({"storeys": 2.5}, "whole number"),
        ({"bay": "30 ft"}, "bay must be positive"),
        ({"bay": math.nan}, "bay must be positive"),
        ({"friction": -0.1}, "friction must be zero or more"),
        ({"fy": 50}, "pascals"),
        ({"building": Building(sd1=0.0)}, "sd1 must be positive"),
    ],
)
def test_a_refusal_gives_its_reason(changes, reason):
    with pytest.raises(InputError, match=reason):
        design_frame(replace(FRAME, **changes))


def test_the_summary_can_be_checked_from_its_own_numbers():
    text = design_summary(design())

    def number(label):
        return float(re.search(rf"{re.escape(label)} = ([\d,.]*\d)", text)[1].replace(",", ""))

    assert number("μ·b/h*") == pytest.approx(0.45 * 30 / number("OM/V"), abs=1e-3)
    for force in ("PT0", "PTy"):
        by_hand = (number(force) + number("W")) * 15 / (1 - number("μ·b/h*"))
        assert number(f"({force} + W)·(b/2)/(1 - η)") == pytest.approx(by_hand, rel=2e-3)
    assert number("PTy") == pytest.approx(120 * design().pt.area / INCH**2, abs=0.1)
    members = [line.replace(",", "").split() for line in text.splitlines()[-13:]]
    assert [row[2] for row in members] == [shape.name for shape in design().sections]
    for *_, demand, strength, ratio in members:
        assert float(demand) / float(strength) == pytest.approx(float(ratio), abs=0.01)


def test_the_summary_remarks_on_a_high_eta():
    assert "Remark" not in design_summary(design())
    assert "Remark: η is above 0.5" in design_summary(design(4, 40, 50, 0.6))
