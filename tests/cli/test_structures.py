"""`check` and `pushover`, against closed forms."""

import io

import numpy as np
import pandas as pd
import pytest

from quakefit.campaigns.config.templates import template_path

SDOF = """[structures]
kind = "sdof"
period = ["0.5 s", "1 s"]
strength = 0.3
hardening = 0
height = "6 m"
damping = 0.03
"""


@pytest.fixture
def printed(quakefit, tmp_path):
    def printed(command, text, *options):
        (tmp_path / "job.toml").write_text(text, "utf-8")
        result = quakefit(command, tmp_path / "job.toml", *options)
        assert result.exit_code == 0, result.stderr
        return pd.read_csv(io.StringIO(result.stdout))

    return printed


def test_check_needs_no_records_and_gives_a_row_for_each_structure(printed):
    table = printed("check", SDOF)
    assert table.structure.tolist() == ["period=0.5s", "period=1s"]
    expected = {"period_s": 1, "mass_participation": 1, "height_m": 6, "weight_kN": 1000}
    assert table.iloc[1][list(expected)].to_dict() == pytest.approx(expected)
    assert (table.damping.tolist(), set(table.solver)) == ([0.03, 0.03], {"native"})


@pytest.mark.parametrize(
    ("template", "damping"), [("quick", 0.02), ("stripes", 0.05), ("ida", 0.03)]
)
def test_every_kind_is_checked_and_pushed(printed, template, damping):
    text = template_path(template).read_text("utf-8")
    first = printed("check", text).iloc[0]
    assert first.damping == pytest.approx(damping, rel=1e-3)
    curve = printed("pushover", text, "--to", "0.0002", "--structure", first.structure)
    # While it is elastic, the first mode's forces give about its stiffness.
    mass = first.mass_participation * first.weight_kN / 9.80665
    modal = mass * (2 * np.pi / first.period_s) ** 2 * 0.0002 * first.height_m
    assert 0.4 * modal < curve.base_shear_kN.iloc[-1] <= 1.001 * modal


def test_a_cyclic_pushover_of_a_plastic_spring_takes_the_parallelograms_energy(printed):
    options = "--to", "0.01,0.02", "--cyclic", "--structure", "period=0.5s"
    curve = printed("pushover", SDOF + "[analysis]\np_delta = false", *options)
    assert list(curve) == ["structure", "roof_drift", "base_shear_kN"]
    assert curve.base_shear_kN.agg(["min", "max"]).tolist() == pytest.approx([-300, 300])
    half = curve[curve.roof_drift.idxmax() : curve.roof_drift.idxmin() + 1]
    yielding = 0.3 * 9.80665 * (0.5 / 2 / np.pi) ** 2 / 6
    work = np.trapezoid(half.base_shear_kN, half.roof_drift)
    assert work == pytest.approx(300 * 2 * (0.02 - yielding), rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "2"], "write 2% as 0.02"),
        (["--to", "2%"], "give numbers"),
        (["--pattern", "1,2"], "one for each floor"),
        (["--structure", "tall"], "such as period=0.5s"),
    ],
)
def test_bad_options_are_refused(quakefit, tmp_path, options, message):
    (tmp_path / "job.toml").write_text(SDOF)
    result = quakefit("pushover", tmp_path / "job.toml", *options)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
