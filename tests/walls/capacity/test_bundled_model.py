import io
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quakefit as qf
from quakefit.walls import database
from quakefit.walls.capacity.model import bundled_model

WALLS = pd.DataFrame(
    {
        "tw_mm": [200, 100, 100],
        "lw_mm": [2000, 1900, 1900],
        "hw_mm": [8000, 950, 950],
        "fc_MPa": [35, 28, 28],
        "axial_load_kN": [700, 0, 600],
        "be_b_mm": [200, 600, 300],
        "be_d_mm": [300, 100, 300],
        "rho_be_long_pct": [1.5, 4, 2],
        "be_fy_MPa": [500, 480, 420],
        "rho_web_v_pct": [0.3, 0.5, 0.5],
        "web_v_fy_MPa": [500, 520, 420],
        "rho_web_h_pct": [0.5, 0.5, 0.4],
        "rho_sh_pct": [1.0, 0, 0.5],
    }
)
PUBLISHED = dict(
    zip(
        WALLS,
        [
            "t_w (mm)",
            "L (mm)",
            "Height [mm]",
            "fck(MPa)",
            "P (kN)",
            "bf (mm)",
            "tf (mm)",
            "ρL (%)",
            "fyL (MPa)",
            "ρv (%)",
            "fyv(MPa)",
            "ρh (%)",
            "ρ_sh (%)",
        ],
        strict=True,
    )
)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def predict(quakefit, tmp_path):
    def predict(table, *options):
        table.to_csv(tmp_path / "walls.csv", index=False)
        return quakefit("curves", "predict", tmp_path / "walls.csv", *options)

    return predict


def test_the_command_and_the_call_give_curves_strengths_and_failure_modes(predict):
    curves = pd.read_csv(io.StringIO(predict(WALLS).stdout), dtype={"id": str})
    pd.testing.assert_frame_equal(curves, qf.predict_curves(WALLS), rtol=1e-5, check_dtype=False)
    assert curves.eval("0 <= lower_kN <= force_kN <= upper_kN").all()
    walls = curves.groupby("id").max()
    assert walls.failure_mode.tolist() == ["flexure", "shear", "shear"]
    assert walls.failure_probability.between(0.5, 1).all()
    least = walls[["flexural_strength_kN", "shear_strength_kN"]].min(axis=1)
    assert (walls.force_kN / least).between(0.88, 1.02).all()
    one = qf.predict_curves(WALLS.iloc[0].to_dict(), points=True)
    assert one.peak_force_kN.item() == pytest.approx(walls.force_kN.iloc[0], rel=1e-5)


def test_the_bundled_base_walls_have_their_measured_peaks():
    walls = pd.read_csv(Path(database.__file__).parent / "data/base_walls.csv", comment="#")
    points = qf.predict_curves(walls, points=True)
    np.testing.assert_allclose(points.peak_force_kN, walls.measured_peak_kN, rtol=0.15)
    assert not points.extrapolating.any()


def test_published_names_and_mapped_columns_give_the_same_walls(predict):
    expected = predict(WALLS).stdout
    result = predict(WALLS.rename(columns=PUBLISHED))
    assert result.stdout == expected and "fck(MPa) as fc_MPa" in result.stderr
    odd = WALLS.assign(axial_load_kN=1e3 * WALLS.axial_load_kN, rho_web_v_pct=[0.003, 0.005, 0.005])
    names = {"fc_MPa": "Beton (N/mm2)", "axial_load_kN": "Q", "rho_web_v_pct": "rouYw"}
    pairs = "fc_MPa=Beton (N/mm2)", "axial_load_N=Q", "rho_web_v_fraction=rouYw"
    assert predict(odd.rename(columns=names), *(f"--column={p}" for p in pairs)).stdout == expected
    wide = {"tw_mm": "tw（mm）", "lw_mm": "lw (mm) (mm)"}
    assert predict(WALLS.rename(columns=wide)).stdout == expected
    repeated = WALLS.assign(ID="SW1")
    assert predict(repeated).exit_code == 2
    assert predict(repeated, "--column", "id=").stdout == expected


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        (WALLS.rename(columns={"fc_MPa": "mix"}), (), "nothing gives fc_MPa, which"),
        (WALLS.rename(columns={"axial_load_kN": "P"}), (), "were not read: P. Rename"),
        (WALLS.drop(columns="axial_load_kN"), (), "nothing gives axial_load_kN"),
        (WALLS.drop(columns="hw_mm"), (), "nothing gives hw_mm"),
        (WALLS.rename(columns={"rho_be_long_pct": "ρl (%)"}), (), "gives rho_be_long_pct"),
        (WALLS.rename(columns={"rho_web_h_pct": "ρh"}), (), "nothing gives rho_web_h_pct"),
        (WALLS.drop(columns="be_b_mm").assign(shape="Barbell"), (), "nothing gives be_b_mm"),
        (WALLS.rename(columns={"fc_MPa": "fck (MPa)"}).assign(fcm_MPa=40), (), "Choose one"),
        (WALLS.rename(columns={"fc_MPa": "mix"}), ("--column", "fc=mix"), "has no unit"),
        (WALLS, ("--column", "fc_psi=fc_MPa"), "does not suit fc_psi"),
        (WALLS, ("--column", "fcc_MPa=fc_MPa"), "Did you mean fc_MPa"),
        (WALLS, ("--column", "fc_MPa=nothing"), "has no column named 'nothing'"),
        (WALLS, ("--column", "fc_MPa"), "as in fc_MPa=HEADING"),
    ],
)
def test_a_table_that_was_not_understood_is_refused(predict, table, options, said):
    result = predict(table, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr


def test_an_empty_cell_is_flagged_and_widens_the_band():
    table = pd.concat([WALLS[:1]] * 2).assign(
        fc_MPa=[bundled_model().method.typical["fc_MPa"], None]
    )
    curves = qf.predict_curves(table)
    known, unknown = (part.upper_kN.max() - part.force_kN.max() for _, part in curves.groupby("id"))
    assert unknown > 1.1 * known
    assert qf.predict_curves(table, points=True).because.tolist() == ["", "fc_MPa is missing"]


def test_the_model_has_its_credit_and_no_rows():
    content = bundled_model().to_dict()
    assert "Tahaei Yaghoubi" in content["sources"] and "Tan" in content["sources"]
    assert not any(content.get(key) for key in ("ids", "descriptors", "doubted", "forest"))


def test_predicting_needs_no_compiler_and_no_learner(tmp_path):
    WALLS.to_csv(tmp_path / "walls.csv", index=False)
    words = "-X", "importtime", "-m", "quakefit", "curves", "predict", tmp_path / "walls.csv"
    imports = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    assert "numba" not in imports.stderr and "sklearn" not in imports.stderr


def test_the_tool_rebuilds_it(shared_data):
    tool = runpy.run_path(str(Path(__file__).parents[3] / "tools/fit_wall_model.py"))
    rebuilt = tool["wall_model"](shared_data / "walls")
    pd.testing.assert_frame_equal(rebuilt.predict(WALLS), qf.predict_curves(WALLS), rtol=1e-3)
    assert rebuilt.held_out["peak_error"] < 0.125 and 0.92 < rebuilt.held_out["coverage"] < 0.98
