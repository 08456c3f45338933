import io
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from quakefit.mechanics.opensees.solver import in_child
from support.materials import pushed
from support.walls import backbones, specimens

WALLS = specimens(24)
CURVES = backbones(WALLS)
ODD = "$x_{ [exit] \\'=1"


@pytest.fixture
def fit(quakefit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def fit(walls=WALLS, curves=CURVES, *options, source="curves.csv", **layout):
        walls.to_csv("walls.csv", index=False, **layout)
        curves.to_csv("curves.csv", index=False, **layout)
        return quakefit("curves", "fit", "walls.csv", source, "-o", "m.json", *options)

    return fit


def table(result):
    return pd.read_csv(io.StringIO(result.stdout))


def test_fit_predict_score_and_draw(fit, quakefit):
    assert "24 specimens in 6 groups" in fit().stdout
    new = specimens(3, seed=1).assign(id=["a", "b", ODD], fc_MPa=[30, 35, 95])
    new.to_csv("new.csv")
    backbones(new).to_csv("tests.csv")
    options = "--measured", "tests.csv", "--plot", "p.svg", "--radar", "r.png"
    result = quakefit("curves", "predict", "m.json", "new.csv", *options)
    assert result.stdout.startswith("id,disp_mm,force_kN,lower_kN,upper_kN,extrapolating\n")
    assert table(result).extrapolating.iloc[-1]
    assert f"Specimen {ODD} is extrapolating: fc_MPa 95 (trained on" in result.stderr
    assert "curve error, median" in result.stderr
    assert "Envelope of the test" in Path("p.svg").read_text()
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    points = table(quakefit("curves", "predict", "m.json", "new.csv", "--points", "--id", "b"))
    assert points.peak_force_kN.item() == table(result).query("id == 'b'").force_kN.max()
    assert "wall mechanics" in quakefit("show", "m.json").stdout


def test_a_folder_and_decimal_commas_give_the_same_model(fit):
    fit()
    expected = Path("m.json").read_bytes()
    Path("tests").mkdir()
    for wall, history in CURVES.groupby("id"):
        history.drop(columns="id").to_csv(f"tests/{wall}.csv", index=False)
    for options in ({"source": "tests"}, {"sep": ";", "decimal": ","}):
        Path("m.json").unlink()
        fit(**options)
        assert Path("m.json").read_bytes() == expected


def spoilt(frame, row, column, value):
    frame = frame.astype({column: object})
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("walls", "curves", "said"),
    [
        (WALLS, CURVES[5:], "no history for specimen w0-0"),
        (WALLS[1:], CURVES, "a history for w0-0, which is not among"),
        (spoilt(WALLS, 3, "id", "w0-1"), CURVES, "specimen w0-1 is also on line 3"),
        (
            spoilt(WALLS, 2, "fc_MPa", "about 30"),
            CURVES,
            "line 4, specimen w0-2, fc_MPa: 'about 30'",
        ),
        (
            spoilt(WALLS, 2, "fc_MPa", 4000),
            CURVES,
            "specimen w0-2: fc_MPa is 4000, which no wall has",
        ),
        (spoilt(WALLS, 2, "programme", ""), CURVES, "specimen w0-2: has no programme"),
        (
            WALLS.rename(columns={"fc_MPa": "fc"}),
            CURVES,
            "specimen w0-0 and the rest: the heading 'fc'",
        ),
        (
            WALLS,
            CURVES.rename(columns={"force_kN": "force"}),
            "specimen w0-0 and the rest, no heading",
        ),
        (WALLS, spoilt(CURVES, 6, "force_kN", "x"), "line 8, specimen w0-1, force_kN: 'x'"),
        (WALLS, spoilt(CURVES, 6, "disp_mm", ""), "line 8, specimen w0-1: disp_mm is missing"),
        (WALLS, CURVES.drop(range(6, 10)), "specimen w0-1: the history is empty"),
        (WALLS[:4], CURVES[:20], "at least 5 specimens"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_specimen(fit, walls, curves, said):
    result = fit(walls, curves)
    assert (result.exit_code, Path("m.json").exists()) == (2, False)
    assert said in result.stderr


def test_unmatched_specimens_are_left_out_only_on_request(fit):
    result = fit(WALLS, CURVES[5:].drop(range(6, 10)), "--skip-unmatched")
    assert "22 specimens" in result.stdout
    assert "Left out, with no history: specimen w0-0, w0-1." in result.stderr
    assert "belongs to the paper's method" in fit(WALLS, CURVES, "--tree", "trial").stderr


def test_an_envelope_its_points_and_its_figure(quakefit, tmp_path):
    (tmp_path / "h.csv").write_text("d_mm,f_kN\n0,0\n1,8\n0,0\n-1,-8\n0,0\n4,10\n3,0\n-5,-9\n")
    result = quakefit("curves", "envelope", tmp_path / "h.csv", "--plot", tmp_path / "h.pdf")
    assert table(result).values.tolist() == [[-5, -9], [-1, -8], [0, 0], [1, 8], [4, 10]]
    assert "Positive: yield 1.25 mm" in result.stderr
    assert (tmp_path / "h.pdf").read_bytes().startswith(b"%PDF")
    points = table(quakefit("curves", "envelope", tmp_path / "h.csv", "--points"))
    assert points.ductility.tolist() == pytest.approx([4 / 1.25, 5 / 1.125])


def test_a_material_follows_its_curve_in_opensees(fit, quakefit):
    fit()
    WALLS[:1].assign(id=ODD).to_csv("new.csv")
    curve = table(quakefit("curves", "predict", "m.json", "new.csv"))
    Path("wall.py").write_text(quakefit("curves", "material", "m.json", "new.csv").stdout)
    path = [*curve.disp_mm[1:], *np.linspace(curve.disp_mm.max(), -curve.disp_mm.max(), 40)[1:]]
    forces, _ = in_child(pushed, str(Path("wall.py").absolute()), ODD, path)
    expected = [*curve.force_kN[1:], -curve.force_kN.iloc[-1]]
    np.testing.assert_allclose(
        forces[: len(curve) - 1] + forces[-1:], expected, atol=0.03 * max(expected)
    )

    _, comment, command = quakefit(
        "curves", "material", "m.json", "new.csv", "--as", "tcl"
    ).stdout.splitlines()
    assert not set(comment) & set("$[]{}\\")
    assert command.split()[3:] == list(map(str, runpy.run_path("wall.py")["MATERIALS"][ODD]))
