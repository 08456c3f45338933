import io
import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import get_task_stream

import quakefit as qf
from quakefit.campaigns.config.templates import template_path
from quakefit.campaigns.stages.experiments import on_one_protocol, with_wrong_values
from quakefit.campaigns.studies.loading import load_study
from quakefit.walls.database import base_walls
from quakefit.walls.simulation import Protocol, cycle_wall
from quakefit.walls.specimens import read_specimens

BASES = """
id;lw_in;tw_in;hw_in;fc_ksi;axial_load_kip;be_bar_count;be_bar_dia_mm;be_fy_ksi;rho_web_v_pct
mine;48;6;120;5;90;6;12;60;0,3
"""
WALLS = """seed = 2
[structures]
kind = "wall"
bases = "bases.csv"
[[structures.families]]
base = "mine"
count = 8
fc_ksi = [4, 7]
axial_load_ratio = [0, 0.2]
[[structures.families]]
base = "WSH3"
name = "far"
count = 4
be_bar_dia_mm = [10, 14]
[analysis]
drifts = [0.002, 0.006, 0.012]
"""
PAPER = """[curves]
method = "paper"
hold_out = "walls"
trees = 10
refits = 10
"""
EXPERIMENTS = """[experiments]
protocol = true
trees = true
scalings = true
extension = "far"
wrong_values = 0.05
repeats = 2
"""


@pytest.fixture
def run(client, tmp_path):
    (tmp_path / "bases.csv").write_text(BASES)

    def run(text, out="out"):
        (tmp_path / "job.toml").write_text(text)
        with get_task_stream(client) as stream:
            summary = qf.run(
                tmp_path / "job.toml", tmp_path / out, client=client, progress=False, report=False
            )
        return summary, [task["key"].split("-")[0] for task in stream.data]

    return run


def test_the_papers_job_has_182_walls_and_the_extension():
    study = load_study(template_path("walls"))
    assert (len(study.walls) - study.families.count("SW"), study.families.count("SW")) == (182, 34)
    assert len(load_study(template_path("own-walls")).walls) == 40


def test_walls_are_stored_exported_fitted_and_experimented_on(run, quakefit, tmp_path):
    summary, stages = run(WALLS + PAPER + EXPERIMENTS)
    assert summary["finished"] == stages.count("simulate") == 12
    assert {"curves", "experiments"} < set(stages)
    study, out = load_study(tmp_path / "job.toml"), tmp_path / "out"
    results, history = (
        xr.open_zarr(out / "responses.zarr"),
        cycle_wall(study.walls[3], study.protocol),
    )
    wall = results.isel(structure=3, record=0)
    np.testing.assert_array_equal(wall["force"].dropna("step"), history.force)
    assert wall["lw_mm"] == pytest.approx(48 * 25.4)
    assert all("units" in variable.attrs for variable in results.variables.values())

    row = pd.read_csv(io.StringIO(quakefit("export", out).stdout)).iloc[3]
    assert (row.structure, row.family) == ("mine-04", "mine")
    assert row.peak_force_kN == pytest.approx(abs(history.force).max() / 1e3, rel=0.02)
    assert 0.006 <= row.ultimate_disp_mm / (120 * 25.4) <= 0.012

    assert (summary["curves"]["walls"], summary["curves"]["test_walls"]) == (8, 2)
    predicted = quakefit("curves", "predict", out / "curves.json", out / "database.csv")
    assert pd.read_csv(io.StringIO(predicted.stdout)).disp_mm.min() < 0
    assert all((out / name).stat().st_size for name in ("exhibits.json", "database_curves.csv"))
    medians = pd.DataFrame(summary["experiments"]["medians"]).set_index("variant")
    assert medians.curve_error["extended"] != medians.curve_error["original"]
    assert medians.curve_error["standard"] == pytest.approx(medians.curve_error["minmax"])
    assert medians.mae_avg["standard"] != medians.mae_avg["minmax"]
    assert "wrong_values  wrong" in quakefit("status", out).stdout
    assert run(WALLS + PAPER + EXPERIMENTS) == (summary, [])


def test_a_job_grows_and_changes_its_method_without_repeating_a_test(run, quakefit, tmp_path):
    run(WALLS.replace("count = 8", "count = 5") + PAPER)
    summary, stages = run(WALLS + PAPER.replace('method = "paper"', "compare = true"))
    assert stages.count("simulate") == 3
    assert summary["curves"]["held_out"]["curve_error"] < summary["curves"]["paper"]["curve_error"]
    assert quakefit("report", tmp_path / "out").exit_code == 0
    figure = (tmp_path / "out" / "figures" / "predictions.svg").read_text()
    assert "Simulated envelope" in figure and "s method" in figure and "the test" not in figure
    summary, stages = run(WALLS + "[curves]")
    assert "simulate" not in stages and not (tmp_path / "out" / "curves-paper.json").exists()
    assert (
        json.loads((tmp_path / "out" / "curves.json").read_text())["settings"]["method"]
        == "mechanics"
    )
    assert not (tmp_path / "out" / "test_walls.csv").exists()
    assert run(WALLS + "[curves]", "whole")[0] == summary
    with pytest.raises(qf.InputError, match="12 stored cases are not in this job"):
        run(WALLS + "cycles = 2")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"mine"', '"mien"', "families[1]: there is no base wall mien"),
        ("fc_ksi = ", "fc = ", "fc is not a wall column with its unit. Did you mean fc_MPa?"),
        ("[4, 7]", '"4 ksi"', "fc_ksi must be a number, or a range"),
        ("[4, 7]", "[7, 4]", "from low to high"),
        ('"far"', '"mine"', "two families would both have mine-01"),
        ('"wall"', '"walls"', "python, wall, not 'walls'"),
        ("bases.csv", "none.csv", "structures.bases"),
        ("drifts", "drift", "Did you mean drifts?"),
        ("[analysis]", "[experiments]\ntrees = true\n[analysis]", "needs [curves]"),
    ],
)
def test_a_bad_job_is_refused_before_any_test(run, tmp_path, old, new, said):
    with pytest.raises(qf.InputError) as caught:
        run(WALLS.replace(old, new))
    assert said in str(caught.value)
    assert not (tmp_path / "out").exists()


def test_a_cut_test_is_the_test_that_stopped_there():
    wall = base_walls()["WSH3"]
    tests = [cycle_wall(wall, Protocol((0.002, 0.005, 0.01)[:count])) for count in (3, 2)]
    envelopes = [qf.envelope(1e3 * test.disp, test.force) for test in tests]
    cut, short = on_one_protocol(read_specimens({"hw_mm": [4560] * 2}), envelopes, np.zeros(2))
    disp = np.linspace(0, short.negative.end, 20)
    assert cut.negative.end == short.negative.end
    np.testing.assert_allclose(cut.negative.at(disp), short.negative.at(disp), atol=4e3)


def test_the_share_of_wrong_values():
    x = np.ones((100, 30))
    assert (with_wrong_values(x, 0.023, np.random.default_rng(0)) != x).sum() == 69
