import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import quakefit as qf
from support.jobs import FITS, PLAIN, write_job, write_motion


def test_run_status_and_export(quakefit, tmp_path):
    job, out = write_job(tmp_path, PLAIN + FITS), tmp_path / "job-results"
    write_motion(tmp_path / "motions" / "=1+1.txt", 50)
    assert "Stages to run: simulate, rank, formula." in quakefit("run", job, "--dry-run").stdout
    assert not out.exists()

    ran = quakefit("run", job, "--workers", 1)
    assert ran.exit_code == 0
    assert "56 finished" in ran.stdout
    assert "ln_peak_roof_drift = " in ran.stdout
    assert "Held out: R²" in ran.stdout
    assert "56/56" in ran.stderr
    assert "Stages to run: none." in quakefit("run", job, "--dry-run").stdout
    assert quakefit("status", out).stdout == ran.stdout
    assert json.loads(quakefit("status", out, "--json").stdout)["finished"] == 56

    table, results = pd.read_csv(io.StringIO(quakefit("export", out).stdout)), qf.open_results(out)
    assert table["record"][0] == "'=1+1"
    for column, expected in {
        "peak_roof_drift": results["peak_roof_drift"],
        "peak_storey_drift": results["peak_storey_drift"].max("storey"),
        "peak_floor_acceleration_2_g": results["peak_floor_acceleration"].sel(storey=2) / 9.80665,
        "peak_pt_force_kN": results["peak_pt_force"] / 1000,
    }.items():
        np.testing.assert_allclose(table[column], expected.values.ravel())
    assert table["fy_MPa"][0] == pytest.approx(344.738, abs=1e-3)


@pytest.mark.parametrize(("template", "cases"), [("frames", "12,750"), ("quick", "176")])
def test_init_writes_a_job_that_checks_out(quakefit, tmp_path, monkeypatch, template, cases):
    monkeypatch.chdir(tmp_path)
    assert quakefit("init", template).exit_code == 0
    assert f"= {cases} cases" in quakefit("run", f"{template}.toml", "--dry-run").stdout


def test_init_overwrites_nothing(quakefit, tmp_path):
    (tmp_path / "mine.toml").write_text("mine")
    assert quakefit("init", "quick", "-o", tmp_path / "mine.toml").exit_code == 2
    assert (tmp_path / "mine.toml").read_text() == "mine"


def test_the_script_runs_with_its_own_client(quakefit, tmp_path):
    script = tmp_path / "script.py"
    quakefit("init", "script", "-o", script)
    script.write_text(script.read_text().replace('"audit": 2', '"audit": 0'))
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    drifts = [float(line.split()[1]) for line in done.stdout.splitlines()[-3:]]
    assert all(0.003 < drift < 0.03 for drift in drifts)


def test_design_prints_each_frame(quakefit, tmp_path):
    assert quakefit("design", write_job(tmp_path)).stdout.count("OM_D = (PT0") == 4


@pytest.mark.parametrize("command", ["run", "design", "status", "export"])
def test_a_wrong_path_exits_2_with_one_line(quakefit, tmp_path, command):
    result = quakefit(command, tmp_path / "nowhere")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "nowhere" in result.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, quakefit.cli.main; print({'numpy', 'dask', 'pint'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
