import numpy as np
import pandas as pd
import pytest

from quakefit.base.errors import InputError
from quakefit.walls.curve import Curve, curve_error
from quakefit.walls.envelope import Envelope, envelope
from quakefit.walls.histories import read_history

BACKBONE = Curve(np.array([0, 2, 10, 40, 60.0]), np.array([0, 100, 250, 300, 180.0]))
AMPLITUDES = (2, 5, 10, 20, 30, 40, 50, 60)


def history(points=12, repeats=2, weaker=0.9):
    """Peak-oriented loops on BACKBONE. Repeats overshoot a little and are weaker; so is the
    negative direction, by `weaker`."""
    corners, reach = [(0, 0)], 0
    for amplitude in AMPLITUDES:
        for repeat in range(repeats):
            for sign in (1, -weaker):
                tip = np.sign(sign) * amplitude * (1 + 0.01 * repeat)
                force = sign * BACKBONE.at(amplitude) * (1 - 0.1 * repeat)
                if reach and not repeat:
                    corners.append((np.sign(sign) * reach, sign * 0.85 * BACKBONE.at(reach)))
                corners += [(tip, force), (tip - force / 50, 0)]
        reach = amplitude
    steps = np.arange((len(corners) - 1) * points + 1) / points
    return [np.interp(steps, np.arange(len(corners)), axis) for axis in np.array(corners, float).T]


def test_first_cycles_make_the_envelope_in_each_direction():
    positive, negative = envelope(*history())
    assert curve_error(positive, BACKBONE) < 1e-9
    assert curve_error(negative, Curve(BACKBONE.disp, 0.9 * BACKBONE.force)) < 1e-9
    assert positive.end == negative.end == 60


def test_thirty_thousand_noisy_points_with_spikes():
    (disp, force), random = history(points=390), np.random.default_rng(0)
    disp, force = (
        disp + 0.1 * random.normal(size=len(disp)),
        force + 4 * random.normal(size=len(disp)),
    )
    force[[5000, 20_000]], disp[12_345] = 900, 400
    found = envelope(disp, force).positive
    assert len(disp) > 30_000 > 60 > len(found.disp)
    assert curve_error(found, BACKBONE) < 0.02
    assert (found.peak, found.end) == pytest.approx((300, 60), rel=0.025)


@pytest.mark.parametrize("column", [0, 1])
def test_a_spike_in_a_short_history_is_left_out(column):
    points = history(points=4)
    points[column][61] = 4000
    assert curve_error(envelope(*points).positive, BACKBONE) < 0.01
    assert envelope(*points).negative.end == envelope(*points).positive.end == 60


def test_whole_numbers_are_two_columns(tmp_path):
    (tmp_path / "h.csv").write_text("disp_mm,force_kN\n0,0\n5,82\n")
    assert np.array(read_history(tmp_path / "h.csv")).tolist() == [[0, 5], [0, 82]]


def test_one_sided_mirrored_and_reversed_histories():
    disp, force = history()
    assert envelope(disp.clip(0), force).negative is None
    assert envelope(-BACKBONE.disp, -BACKBONE.force).positive is None
    np.testing.assert_array_equal(envelope(disp, -force).signed(), envelope(disp, force).signed())
    np.testing.assert_array_equal(
        envelope(BACKBONE.disp[1:], BACKBONE.force[1:]).positive, BACKBONE
    )


# The last one's noise gives out energy, as a history that runs backwards does.
@pytest.mark.parametrize("seed", [*range(30), 4168])
def test_any_envelope_rises_then_falls_within_its_history_and_is_its_own_envelope(seed):
    random = np.random.default_rng(seed)
    disp = np.sin(np.arange(90) * random.uniform(0.3, 1)) * random.uniform(0.5, 1, 90).cumsum()
    force = np.tanh(disp / 9) * random.uniform(0.7, 1, 90)
    found = envelope(disp, force)
    for curve in found.curves:
        top = curve.force.argmax()
        assert (np.diff(curve.disp) > 0).all()
        assert (np.diff(curve.force[: top + 1]) >= 0).all() and (
            np.diff(curve.force[top:]) <= 0
        ).all()
    assert set(zip(*found.signed(), strict=True)) <= {(0, 0), *zip(disp, force, strict=True)}
    assert found.positive.peak > 0.9 * force.max()
    again = envelope(*found.signed())
    assert max(map(curve_error, again, found)) < 0.004


def plastic(tips, hardening=0.0, points=40):
    """A bilinear spring with kinematic hardening, which yields at 10 mm and 200 kN."""
    disp = np.interp(np.arange(len(tips) * points + 1) / points, range(len(tips) + 1), [0, *tips])
    force = [0.0]
    for at, step in zip(disp[1:], np.diff(disp), strict=True):
        back, reach = 20 * hardening * at, 200 * (1 - hardening)
        force.append(np.clip(force[-1] + 20 * step, back - reach, back + reach))
    return disp, np.array(force)


GROWING = [5, -5, 10, -10, 20, -20, 40, -40, 0]
MISREADINGS = {
    "as it is": lambda d, f: (d, f),
    "displacement offset": lambda d, f: (d + 3.5, f),
    "a gauge's own reading": lambda d, f: (d - 512, f),
    "force offset": lambda d, f: (d, f + 45),
    "both offsets": lambda d, f: (d + 9, f + 35),
    "reaction": lambda d, f: (d, -f),
    "reaction and offset": lambda d, f: (d + 60, -f),
    "newest row first": lambda d, f: (d[::-1], f[::-1]),
    "all at once": lambda d, f: (d[::-1] - 7, 50 - f[::-1]),
}


@pytest.mark.parametrize("misread", MISREADINGS)
@pytest.mark.parametrize("sign", [1, -1])
def test_offset_and_reversed_histories_give_the_plain_envelope(misread, sign):
    for disp, force in (history(), plastic(GROWING), plastic([20, 10, 30, 20, 40, 30])):
        plain = envelope(sign * disp, sign * force)
        found = envelope(*MISREADINGS[misread](sign * disp, sign * force))
        assert (found.positive is None) == (plain.positive is None)
        for one, other in zip(found.curves, plain.curves, strict=True):
            assert one.key_points()[::6] == pytest.approx(other.key_points()[::6], rel=1e-6)
            assert curve_error(one, other) < 1e-6


@pytest.mark.parametrize("misread", ["displacement offset", "a gauge's own reading", "reaction"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_offset_backbone(misread, order):
    both = Envelope(BACKBONE, BACKBONE).signed()
    for disp, force in (BACKBONE, both):
        found = envelope(*MISREADINGS[misread](disp[::order], force[::order]))
        np.testing.assert_allclose(found.signed(), (disp, force), atol=1e-9)


def test_a_record_that_starts_within_a_cycle_is_not_shifted():
    disp, force = plastic(GROWING)
    assert envelope(disp[25:], force[25:]).negative.key_points().ductility == pytest.approx(4)


@pytest.mark.parametrize("hardening", [0, 0.02, -0.02])
@pytest.mark.parametrize("tips", [GROWING, [40, -40, 40, -40], [-25, 25, -40, 40, -40]])
def test_fully_plastic_loops_have_the_springs_ductility(tips, hardening):
    """With hardening, the secant through 75% of the peak reaches the peak a little after yield."""
    disp, force = plastic(tips, hardening, points=200)
    noise = np.random.default_rng(0).normal(size=len(disp)) * 0.3
    for curve in envelope(disp, force + noise).curves:
        assert curve.key_points().ductility == pytest.approx(4 / max(1, 1 + 3 * hardening), 0.02)


@pytest.mark.parametrize("file", ["history-offset/offset.csv", "plastic-loop/loop.csv"])
def test_reported_histories(shared_data, file):
    found = envelope(*read_history(shared_data / "faults" / file))
    assert [side.key_points().ductility for side in found] == pytest.approx([4, 4], rel=0.01)


def test_key_points_by_hand():
    # 225 kN comes at 8.667 mm, and the force falls to 240 kN at 50 mm.
    expected = 104 / 9, 250 + 50 * (104 / 9 - 10) / 30, 40, 300, 50, 240, 50 / (104 / 9)
    assert BACKBONE.key_points() == pytest.approx(expected)


def test_a_curve_that_ends_early_keeps_its_last_force():
    flat, measured = Curve(np.array([0, 1.0]), np.array([0, 1.0])), Curve(*np.array([[0, 2.0]] * 2))
    assert curve_error(flat, measured) == pytest.approx(0.125, abs=1e-3)


@pytest.mark.parametrize("disp", [[], [0], [0, 0, 0]])
def test_an_empty_history_is_refused(disp):
    with pytest.raises(InputError, match="empty"):
        envelope(disp, disp)


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("disp_mm,force_kN\n0,0\n25.4,44.482216\n", ()),
        ("Test 7\n\nTime (s);Load [kip];Displacement (in)\n0;0;0\n1;10,0;1,0\n", ()),
        ("Drift\tShear\nm\tN\n0\t0\n0.0254\t44482.216\n", ()),
        ("0 0\n2.54 44.482216\n", ("cm", "kN")),
        ("force,disp\n0,0\n44.482216,25.4\n", ("mm", "kN")),
    ],
)
def test_histories_in_any_units(tmp_path, text, units):
    (tmp_path / "h.csv").write_text(text)
    np.testing.assert_allclose(read_history(tmp_path / "h.csv", units), [[0, 25.4], [0, 44.482216]])


def test_units_are_not_guessed(tmp_path):
    (tmp_path / "h.csv").write_text("disp,force_kN\n0,0\n25.4,44.5\n")
    with pytest.raises(InputError, match="no heading gives the unit of the displacement"):
        read_history(tmp_path / "h.csv")


def test_measured_histories_keep_their_peaks(shared_data):
    for row in pd.read_csv(shared_data / "walls" / "curves_index.csv").itertuples():
        found = envelope(*read_history(shared_data / "walls" / "curves" / row.file))
        assert found.positive.peak == pytest.approx(row.F_max_kN, rel=0.01), row.file
        assert (found.negative is None) == (row.kind == "one-sided")
        assert found.positive.key_points().ductility >= 1


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("Lateral displacement,Lateral force\n0,0\n3,18", ("mm", "kN")),
        ("Shear displacement,P\n0,0\n3,18", ("mm", "kN")),
        ("F,d\n0,0\n18,3", ("mm", "kN")),
        ("Slip disp (mm),Top (mm),Axial force (kN),V (kN)\n0,0,500,0\n1,3,501,18", ()),
    ],
)
def test_headings_tell_the_gauges_apart(tmp_path, text, units):
    (tmp_path / "h.csv").write_text(text)
    assert np.array(read_history(tmp_path / "h.csv", units)).tolist() == [[0, 3], [0, 18]]


@pytest.mark.parametrize(
    "header", ["Disp (mils),Force (stone)", "disp_mm,Force K N", "disp_mm,Left_kN,Axial_kN"]
)
def test_a_doubtful_heading_is_refused(tmp_path, header):
    rest = ",1" * header.count(",")
    (tmp_path / "h.csv").write_text(f"{header}\n0{rest}\n3{rest}\n")
    with pytest.raises(InputError, match="like disp_mm"):
        read_history(tmp_path / "h.csv", ("mm", "kN"))
