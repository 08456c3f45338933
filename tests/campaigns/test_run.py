import json
import tomllib

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import get_task_stream

import quakefit as qf
from quakefit.campaigns.studies.loading import load_study
from quakefit.formulas.expression.formula import Formula
from quakefit.mechanics import native
from quakefit.store.folder import ResultFolder
from quakefit.store.table import case_tables, fitting_table
from support.jobs import FITS, PLAIN, snapshot, write_job, write_motion


@pytest.fixture
def run(client, tmp_path):
    """Runs a job's text. Gives the summary, and the stage of each task that ran."""

    def run(text=PLAIN, out="out", motions=6, **options):
        job = write_job(tmp_path, text, motions)
        with get_task_stream(client) as stream:
            summary = qf.run(
                job, tmp_path / out, client=client, progress=False, report=False, **options
            )
        return summary, [task["key"].split("-")[0] for task in stream.data]

    return run


def stored(folder):
    return qf.open_results(folder).load()


def test_each_case_is_stored_where_its_labels_say(run, tmp_path):
    run()
    study = load_study(tmp_path / "job.toml")
    results = xr.open_zarr(tmp_path / "out" / "responses.zarr").load()
    assert results["peak_roof_drift"].dims == ("structure", "record")
    assert all(variable.attrs["units"] for variable in results.variables.values())
    for structure, design in enumerate(study.structures.designs):
        for record in [motion.record() for motion in study.motions[::5]]:
            (response,) = native.analyse(
                study.structures.model(structure), [record], study.analysis
            )
            case = results.sel(structure=design.frame.name, record=record.name)
            assert case["status"] == "finished"
            assert case["pga"] == abs(record.acc).max()
            for name, value in response.peaks.items():
                np.testing.assert_array_equal(case[name].values.ravel()[: np.size(value)], value)
    assert results["peak_storey_drift"].sel(storey=3).isnull().all("record").values.tolist() == [
        *(True, True, False, False)
    ]


def test_the_formula_scores_as_reported_on_the_exported_test_recordings(run, tmp_path):
    summary, stages = run(PLAIN + FITS, motions=10)
    assert set(stages) == {"simulate", "rank", "formula"}
    saved = json.loads((tmp_path / "out" / "formula.json").read_text(encoding="utf-8"))
    assert summary == json.loads((tmp_path / "out" / "summary.json").read_text(encoding="utf-8"))
    assert len(saved["test_recordings"]) == 2
    assert not set(saved["test_recordings"]) & set(saved["train_recordings"])
    assert set(saved["features"]) == {*summary["rank"]["top"], "aspect", "height_m"}

    table = pd.concat(case_tables(stored(tmp_path / "out")))
    test = table[table["recording"].isin(saved["test_recordings"])]
    errors = Formula.from_dict(saved).predict(test) - np.log(test["peak_roof_drift"])
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(summary["formula"]["test"]["rmse"])
    assert summary["formula"]["train"]["r2"] > 0.7


def test_the_test_recordings_have_no_say_in_the_ranking_or_the_formula(run, tmp_path):
    first, _ = run(PLAIN + FITS)
    for seed, recording in enumerate(first["formula"]["test_recordings"], 99):
        write_motion(tmp_path / "motions" / f"{recording}.txt", seed)
    second, _ = run(PLAIN + FITS, "other", motions=0)
    assert second["rank"] == first["rank"]
    assert second["formula"]["text"] == first["formula"]["text"]
    assert second["formula"]["test"] != first["formula"]["test"]


def test_the_comparison_is_a_stage_of_its_own(run, quakefit, tmp_path):
    run(PLAIN + FITS)
    formula = (tmp_path / "out" / "formula.json").stat().st_mtime_ns
    run(PLAIN + FITS + "[comparison]\nseeds = 2")
    assert (tmp_path / "out" / "formula.json").stat().st_mtime_ns == formula
    assert len(pd.read_csv(tmp_path / "out" / "comparison.csv")) == 10
    assert "\nMOGP-X " in quakefit("status", tmp_path / "out").stdout


def test_only_what_is_missing_runs_again(run, tmp_path):
    first, _ = run(PLAIN + FITS)
    assert run(PLAIN + FITS) == (first, [])
    assert set(run(PLAIN + FITS.replace("= 12", "= 8"))[1]) == {"formula"}
    assert set(run(PLAIN + FITS, seed=4)[1]) == {"rank", "formula"}
    (tmp_path / "out" / "ranking.csv").unlink()
    assert set(run(PLAIN + FITS, seed=4)[1]) == {"rank"}


def test_a_job_that_grows_computes_only_its_new_cases(run, tmp_path):
    run(PLAIN + FITS)
    grown = PLAIN.replace("[2, 3]", "[4, 3, 2]")
    _, stages = run(grown)
    assert stages == ["simulate"] * 2
    assert not (tmp_path / "out" / "formula.json").exists()
    run(grown, motions=7)
    run(grown, "fresh", motions=7)
    xr.testing.assert_identical(stored(tmp_path / "out"), stored(tmp_path / "fresh"))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("audit = 0", "audit = 0\np_delta = false", "48 stored cases.*analysis"),
        ("[2, 3]", "[2]", "24 stored cases.*structure 3st-15ft"),
        ('units = "g"', 'units = "m/s2"', "48 stored cases.*record m00"),
    ],
)
def test_changed_inputs_never_mix_with_old_results(run, tmp_path, old, new, said):
    run()
    before = snapshot(tmp_path / "out")
    with pytest.raises(qf.InputError, match=said):
        run(PLAIN.replace(old, new))
    assert snapshot(tmp_path / "out") == before
    run(PLAIN.replace(old, new), discard=True)
    run(PLAIN.replace(old, new), "fresh")
    xr.testing.assert_identical(stored(tmp_path / "out"), stored(tmp_path / "fresh"))


def test_an_edited_record_file_is_noticed(run, tmp_path):
    run()
    write_motion(tmp_path / "motions" / "m03.txt", 99)
    with pytest.raises(qf.InputError, match=r"8 stored cases.*m03"):
        run(motions=0)


def test_collapses_are_counted_and_never_fitted(run, tmp_path):
    run(out="free")
    drift = stored(tmp_path / "free")["peak_storey_drift"].max("storey")
    limit = float(drift.quantile(0.8))
    summary, _ = run(PLAIN + f"collapse_drift = {limit}\n" + FITS)
    results = stored(tmp_path / "out")
    collapsed = results["status"] == "collapsed"
    np.testing.assert_array_equal(collapsed, drift > limit)
    np.testing.assert_array_equal(collapsed, results["residual_roof_drift"].isnull())
    np.testing.assert_array_equal(collapsed, results["peak_storey_drift"].max("storey") > limit)
    assert summary["collapsed"] == collapsed.sum() == 10
    assert sum(summary["formula"][part]["rows"] for part in ("train", "test")) == 38
    assert len(fitting_table(results)) == 38


def test_a_campaign_that_collapses_throughout_keeps_its_cases_and_says_why_it_stops(run, tmp_path):
    with pytest.raises(qf.QuakefitError, match="Too few cases finished for a fit: 0 of 48"):
        run(PLAIN + "collapse_drift = 1e-7\n" + FITS)
    assert (stored(tmp_path / "out")["status"] == "collapsed").all()


def test_histories_are_stored_on_request(run, tmp_path):
    run(PLAIN + "histories = true\n")
    results = stored(tmp_path / "out")
    assert results["storey_drift"].dims == ("structure", "record", "time", "storey")
    for history in ("roof_drift", "storey_drift", "pt_force"):
        peak = abs(results[history]).max("time")
        np.testing.assert_allclose(peak, results[f"peak_{history}"], rtol=0.03)
    last = results["time"].where(results["roof_drift"].notnull()).max("time")
    np.testing.assert_allclose(last.transpose("structure", "record"), results["end_time"])


def test_one_line_moves_a_job_to_opensees_and_the_audit_agrees_with_it(run, tmp_path):
    small = PLAIN.replace("[2, 3]", "2").replace("[1, 2]", "2").replace("audit = 0", "audit = 3")
    summary, stages = run(small, motions=2)
    assert stages.count("audit") == summary["audit"]["cases"] == 3
    assert 0 < summary["audit"]["differences"]["peak_roof_drift"]["worst"] < 0.03

    summary, stages = run(small + 'solver = "opensees"\n', "reference", motions=2)
    assert stages == ["simulate"] * 4
    assert "audit" not in summary
    for row in pd.read_csv(tmp_path / "out" / "audit.csv").itertuples():
        own, other = (
            float(stored(tmp_path / out)["peak_roof_drift"].loc[row.structure, row.record])
            for out in ("out", "reference")
        )
        assert row.peak_roof_drift_difference == pytest.approx(own / other - 1)


def test_a_job_built_in_python_is_the_same_job(run, client, tmp_path):
    run()
    job = tomllib.loads(PLAIN)
    job["records"][0] |= {"files": tmp_path / "motions" / "*.txt", "scale": np.array([1.0, 2.0])}
    job["structures"]["storeys"] = range(2, 4)
    qf.run(job, tmp_path / "built", client=client, progress=False, report=False)
    xr.testing.assert_identical(stored(tmp_path / "out"), stored(tmp_path / "built"))
    provenance = ResultFolder(tmp_path / "built").provenance()
    assert provenance["job"]["structures"]["storeys"] == [2, 3]
    assert provenance["runs"][0]["versions"]["numpy"] == np.__version__
    assert len(provenance["record_hashes"]) == 6


def test_a_folder_has_one_driver(run, tmp_path):
    with ResultFolder(tmp_path / "out").held(), pytest.raises(qf.InputError, match="another run"):
        run()


def test_somebody_elses_files_are_not_overwritten(run, tmp_path):
    (tmp_path / "formula.json").write_text("mine")
    with pytest.raises(qf.InputError, match="would overwrite"):
        run(PLAIN + FITS, out=".", motions=10)
    assert (tmp_path / "formula.json").read_text() == "mine"


@pytest.mark.parametrize(
    "name", ["peak_roof_drift", "peak_storey_drift", "status", "pgv", "record"]
)
@pytest.mark.parametrize("content", [None, b"junk", b""])
def test_a_damaged_store_is_not_exported_and_a_run_mends_it(run, quakefit, tmp_path, name, content):
    run(PLAIN, motions=2)
    whole = quakefit("export", tmp_path / "out").stdout
    chunk = next((tmp_path / "out" / "responses.zarr" / name).glob("c.*"))
    chunk.unlink() if content is None else chunk.write_bytes(content)
    if (name, content) != ("status", None):  # those cases are simply pending
        assert "Run the same job again" in quakefit("export", tmp_path / "out").stderr
    run(PLAIN, motions=2)
    assert quakefit("export", tmp_path / "out").stdout == whole


def test_a_formula_does_not_outlive_its_target_or_its_file(run, quakefit, tmp_path):
    run(PLAIN + FITS, motions=10)
    assert "formula" in run(PLAIN, motions=10)[0]
    (tmp_path / "out" / "ranking.csv").unlink()
    assert "Measures ranked" not in quakefit("status", tmp_path / "out").stdout
    assert "formula" not in run(PLAIN + '[fit]\ntarget = "peak_pt_force"', motions=10)[0]
    assert not (tmp_path / "out" / "formula.json").exists()


def test_a_record_in_the_wrong_units_is_refused(run, tmp_path):
    (tmp_path / "gal.txt").write_text("0\n310.5\n-200.25\n0\n")
    with pytest.raises(qf.InputError, match=r"peaks at 310 g.*units"):
        run(PLAIN.replace("motions/*.txt", "gal.txt"))
