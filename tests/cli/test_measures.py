import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from quakefit.base.units import G
from quakefit.cli.main import main

CONSTANT = ["constant.txt", "--dt", "0.01", "--units", "g"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "constant.txt").write_text("0.5\n" * 401)
    (tmp_path / "pair.csv").write_text("t,NS (g),UP (g)\n0,0,0\n0.01,0.2,-0.1\n0.02,0,0\n")


def measures(*arguments):
    result = CliRunner().invoke(main, ["measures", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def test_each_channel_of_each_file_gets_a_row():
    table = measures("pair.csv", *CONSTANT)
    assert list(table.columns[:5]) == ["record", "dt", "npts", "pga_g", "pgv_m_s"]
    assert list(table.record) == ["pair:NS", "pair:UP", "constant"]
    assert list(table.npts) == [3, 3, 401]
    assert list(table.pga_g) == [0.2, 0.1, 0.5]
    assert list(table.vertical) == [0, 1, 0]
    assert table.pgv_m_s[2] == pytest.approx(0.5 * G * 4)
    assert not [name for name in table if name.startswith("s") or name.endswith("_scaled")]


def test_periods_add_spectral_columns_at_the_given_damping():
    row = measures(*CONSTANT, "--periods", "0,0.2,1", "--damping", "0").iloc[0]
    assert list(row[["sa_0_g", "sa_0.2_g", "sa_1_g"]]) == pytest.approx([0.5, 1, 1])


def test_a_period_and_a_height_add_all_the_scaled_measures():
    row = measures(*CONSTANT, "--period", "2", "--height", "50 ft", "--damping", "0").iloc[0]
    assert sum("_scaled" in name for name in row.index) == 17
    assert row.sd_m == pytest.approx(G / np.pi**2)
    assert row.pgv_scaled == pytest.approx(row.pgv_m_s * 2 / 15.24)


def test_a_pair_gets_rotd_on_both_rows_and_a_vertical_none(tmp_path):
    rows = "".join(f"{i / 100},0.3,0.4,0.1\n" for i in range(401))
    (tmp_path / "site.csv").write_text("time,NS (g),EW (g),UP (g)\n" + rows)
    table = measures("site.csv", "--rotd", "--periods", "1", "--damping", "0")
    assert list(table.rotd100_1_g[:2]) == pytest.approx([1, 1], rel=1e-4)
    assert list(table.rotd50_1_g[:2]) == pytest.approx([0.5**0.5] * 2, rel=1e-3)
    assert np.isnan(table.rotd50_1_g[2])


def test_each_channels_location_is_shown_and_columns_can_be_named(tmp_path):
    (tmp_path / "frame.txt").write_text("0,0,0\n0.01,0.2,-0.1\n0.02,0,0\n")
    table = measures("frame.txt", "--units", "g", "--columns", "time,base,roof")
    assert (list(table.location.fillna("")), list(table.ground)) == (["", "roof"], [1, 0])


def test_a_measure_may_be_asked_for_by_name():
    row = measures(*CONSTANT, "--damping", "0", "--measure", "AvgSa(0.5 s, 1.5 s)").iloc[0]
    assert row["avg_sa_0.5_1.5_g"] == pytest.approx(1, rel=1e-3)


def test_a_manifest_and_processing(tmp_path):
    (tmp_path / "list.csv").write_text("file,dt,units,scale\nconstant.txt,0.01,g,2\n")
    assert list(measures("list.csv").pga_g) == list(measures("--manifest", "list.csv").pga_g) == [1]
    assert measures("list.csv", "--baseline", "mean").pga_g[0] < 1e-12
    assert measures("list.csv", "--highpass", "0.1", "--lowpass", "25").pga_g[0] < 1e-12


def test_a_bundled_suite_needs_no_file():
    table = measures("--suite", "p695-far")
    assert (len(table), table.recording.nunique()) == (44, 22)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "No records"),
        (["pair.csv", "absent.AT2"], "absent.AT2: no such file"),
        (["constant.txt", "--dt", "0.01"], "constant.txt: the file gives no units"),
        (["pair.csv", "--periods", "1,x"], "--periods"),
        (["pair.csv", "--periods", "-1"], "--periods"),
        (["pair.csv", "--period", "0"], "--period must"),
        (["pair.csv", "--height", "9 m"], "Add --period"),
        (["pair.csv", "--period", "1", "--height", "9"], "--height: '9' is not a number with"),
        (["pair.csv", "--damping", "5"], "Write 5% as 0.05"),
        (["pair.csv", "--rotd"], "--rotd needs periods"),
        (["pair.csv", "--rotd", "--periods", "1"], "needs pairs"),
        (["pair.csv", "--highpass", "25", "--lowpass", "0.1"], "must be below lowpass"),
        (["pair.csv", "--highpass", "60"], "leaves nothing"),
        (["--suite", "sac"], "not a bundled suite"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_no_table(arguments, message):
    result = CliRunner().invoke(main, ["measures", *arguments])
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert message in line
