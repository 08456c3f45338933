"""What release 0.1.0 stored still opens whole. write_0_1_0.py made the archive."""

import io
import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import quakefit as qf
from mechanics.cases import needs_opensees
from support.jobs import snapshot

SHAKEN = ["sccbf", "sdof", "shear", "model", "python", "stopped"]


@pytest.fixture
def released(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def assert_has_all_of(printed, file):
    """Later releases may add columns."""
    assert printed.exit_code == 0, printed.stderr
    now, then = pd.read_csv(io.StringIO(printed.stdout)), pd.read_csv(file)
    assert len(then)
    if "lower_kN" in then:  # the paper's quartics no longer swing through zero
        opposed = then[["force_kN", "lower_kN", "upper_kN"]].mul(then.disp_mm, axis=0) < 0
        edges = ["lower_kN", "upper_kN"] if opposed.any(axis=None) else []
        now, then = now[~opposed.force_kN], then[~opposed.force_kN].drop(columns=edges)
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-9)


@pytest.mark.parametrize("kind", [*SHAKEN, "wall"])
def test_a_result_folder_opens_exports_and_reports(released, quakefit, kind):
    before = snapshot(released / kind / "responses.zarr")
    plain = xr.open_zarr(f"{kind}/responses.zarr", chunks=None)
    results = qf.open_results(kind)
    assert set(results.variables) == set(plain.variables)
    assert all(results[name].equals(plain[name]) for name in plain.data_vars)
    assert_has_all_of(quakefit("export", kind), f"{kind}.csv")
    assert " finished, " in quakefit("status", kind).stdout
    if kind != "stopped":
        summary = json.loads(Path(kind, "summary.json").read_bytes())
        assert summary.items() <= json.loads(quakefit("status", kind, "--json").stdout).items()
    assert quakefit("report", kind).exit_code == 0
    assert "The answer" in Path(kind, "report.html").read_text("utf-8")
    assert snapshot(released / kind / "responses.zarr") == before


@pytest.mark.parametrize(
    ("command", "model", "table", "printed"),
    [
        *(
            (command, f"models/{name}.json", "new.csv", f"models/{name}.csv")
            for command, names in (
                (["predict"], ("formula", "tree", "forest", "rules")),
                (["curves", "predict"], ("curves", "paper")),
            )
            for name in names
        ),
        (["predict"], "sccbf/formula.json", "sccbf.csv", "sccbf-formula.csv"),
        (["curves", "predict"], "wall/curves.json", "wall/database.csv", "wall-curves.csv"),
    ],
)
def test_a_saved_model_predicts_as_it_did(released, quakefit, command, model, table, printed):
    assert qf.load_model(model).text()
    assert_has_all_of(quakefit(*command, model, table), printed)


@needs_opensees
@pytest.mark.parametrize("kind", SHAKEN)
def test_old_analyses_are_neither_mixed_with_new_ones_nor_deleted(released, quakefit, kind):
    before = snapshot(released / kind)
    refused = quakefit("run", f"{kind}.toml", "-o", kind)
    assert refused.exit_code == 2
    assert "another release of quakefit analysed them" in refused.stderr
    assert snapshot(released / kind) == before


def test_discard_replaces_them_and_the_files_that_came_from_them(released, client):
    old = qf.open_results("sdof").load()
    Path("sdof/figures/mine.svg").write_text("mine")
    qf.run("sdof.toml", "sdof", client=client, discard=True, report=False, progress=False)
    assert [path.name for path in Path("sdof/figures").iterdir()] == ["mine.svg"]
    new, finished = qf.open_results("sdof"), old["status"] == "finished"
    xr.testing.assert_equal(
        new["pga"].drop_vars("structure_hash"), old["pga"].drop_vars("structure_hash")
    )
    assert (new["status"].values == old["status"].values).all()
    drifts = [results["peak_roof_drift"].values[finished] for results in (new, old)]
    assert drifts[0] == pytest.approx(drifts[1], rel=0.02)


@needs_opensees
def test_a_wall_campaign_is_left_as_it_is(released, quakefit):
    before = snapshot(released / "wall")
    planned = quakefit("run", "wall.toml", "-o", "wall", "--dry-run")
    assert "another release" in planned.stderr
    assert snapshot(released / "wall") == before
