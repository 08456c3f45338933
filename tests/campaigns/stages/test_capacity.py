"""Measures from the pushovers, the three formulas, and the questions of a design study."""

import json

import numpy as np
import pandas as pd
import pytest

import quakefit as qf
from quakefit.campaigns.studies.loading import load_study
from quakefit.store.table import fitting_table
from support.jobs import FITS, PLAIN, write_job, write_motion

JOB = (
    PLAIN.replace("[1, 2]", "[1, 3, 6]")
    + FITS.replace("[rank]", '[rank]\nmeasures = "paper"')
    + 'require = ["HEIGHT_M"]\n[capacity]\n[designs]\nlimit = 0.002\n'
    + '[fragility]\nmeasure = "sd_oscillator"\nlimits = { slight = 0.002 }\nresamples = 40\n'
)


@pytest.fixture(scope="module")
def out(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("capacity")
    qf.run(write_job(folder, JOB, motions=12), folder / "out", client=client, progress=False)
    return folder / "out"


def test_the_measures_are_stored_ranked_and_serve_a_fragility(out, quakefit):
    results = qf.open_results(out)
    assert np.log(results.sd_oscillator_scaled / results.peak_roof_drift).std() < 0.2
    assert (results.band_sa / results.band_sa_scaled).to_numpy() == pytest.approx(9.80665)
    ranking = pd.read_csv(out / "ranking.csv")
    assert len(ranking) == 17 and ranking.feature[0] == "sd_oscillator_scaled"
    assert set(pd.read_csv(out / "fragility.csv").measure) == {"sd_oscillator"}
    assert "sd_capacity_m," in quakefit("export", out).stdout


def test_three_formulas_stand_side_by_side(out):
    lead, paper, oscillator = (
        qf.load_model(out / f"formula{kind}.json") for kind in ("", "-paper", "-oscillator")
    )
    assert "sd_oscillator_scaled" in oscillator.inputs and len(oscillator.genes) <= 4
    assert "height_m" in lead.inputs and "sd_oscillator_scaled" not in lead.evidence["features"]
    assert not {"sd_capacity_scaled", "band_sa_scaled"} & set(paper.evidence["features"])
    page = (out / "report.html").read_text("utf-8")
    assert page.count('<div class="equation">') == 3
    assert "<td><math><msub><mi>θ</mi><mrow><mi>osc</mi>" in page


@pytest.mark.parametrize("kind", ["", "-paper", "-oscillator"])
def test_drift_rises_from_zero_with_the_record(out, kind):
    formula = qf.load_model(out / f"formula{kind}.json")
    powers = formula.evidence["search"]["settings"]["intensities"]
    table = fitting_table(qf.open_results(out))
    curves = [
        formula.predict({n: table[n] * factor ** powers.get(n, 0) for n in formula.inputs})
        for factor in np.geomspace(1e-4, 3, 30)
    ]
    assert (np.diff(curves, axis=0) > 0).all() and (curves[0] < curves[-1] - 4).all()


def test_each_design_has_its_median_and_its_share_above_the_limit(out):
    results = qf.open_results(out)
    drifts = results.peak_roof_drift.where(results.status == "finished", np.inf).to_numpy()
    table = pd.read_csv(out / "designs.csv").query("records == 'all'")
    assert table["median"].to_numpy() == pytest.approx(np.median(drifts, axis=1), rel=1e-5)
    assert table.p_exceed.to_numpy() == pytest.approx((drifts > 0.002).mean(axis=1), rel=1e-5)
    indices = json.loads((out / "summary.json").read_text("utf-8"))["designs"]["sobol"]
    assert {row["parameter"] for row in indices} == {"storeys", "bay"}


def test_the_held_out_recordings_teach_the_measures_nothing(out, client, tmp_path):
    first = json.loads((out / "summary.json").read_text("utf-8"))
    job = write_job(tmp_path, JOB, motions=12)
    for seed, recording in enumerate(first["formula"]["test_recordings"], 99):
        write_motion(tmp_path / "motions" / f"{recording}.txt", seed)
    second = qf.run(job, tmp_path / "out", client=client, progress=False, report=False)
    assert second["capacity"] == first["capacity"]
    assert second["formula"]["text"] == first["formula"]["text"]


def test_settings_that_are_given_reproduce_the_measures(out, client, tmp_path):
    learned = json.loads((out / "summary.json").read_text("utf-8"))["capacity"]
    keys = "".join(f"{key} = {learned[key]}\n" for key in learned.pop("learned"))
    job = write_job(tmp_path, PLAIN.replace("[1, 2]", "3") + "[capacity]\n" + keys, motions=2)
    qf.run(job, tmp_path / "out", client=client, progress=False, report=False)
    again = qf.open_results(tmp_path / "out")
    for name in ("band_sa", "sd_capacity", "sd_oscillator"):
        before = qf.open_results(out)[name].sel(record=again.record)
        assert again[name].to_numpy() == pytest.approx(before.to_numpy(), rel=1e-9)


def frames(tmp_path, keys):
    text = PLAIN.replace('storeys = [2, 3]\nbay = ["15 ft", "20 ft"]', "storeys = 4")
    return load_study(write_job(tmp_path, text.replace('fy = "50 ksi"\nfriction = 0.3', keys)))


def test_friction_can_vary_at_one_prestress(tmp_path):
    keys = 'bay = "30 ft"\nfy = "50 ksi"\nfriction = [0.2, 0.4]\n'
    designed = frames(tmp_path, keys)
    low, high = (design.pt.prestress for design in designed.structures.designs)
    assert high < low and "less prestress" in designed.remarks[0]
    held = frames(tmp_path, keys + 'prestress = "2 MN"\npt_area = "9 in2"\n')
    assert {(d.pt.prestress, d.pt.area) for d in held.structures.designs} == {(2e6, 0.00580644)}
    assert held.structures.names[0] == "4st-30ft-50ksi-mu0.2-A9in2-P2MN" and not held.remarks
    assert {"prestress", "pt_area"} <= set(held.structures.features)


def test_r_is_listed_and_sampled_in_the_jobs_own_units(tmp_path):
    keys = 'bay = "9 m"\nfy = "345 MPa"\nfriction = 0.3\nresponse_modification = [6, 8]\n'
    keys += 'pt_area = { from = "8000 mm2", to = "11000 mm2" }\nsample = { count = 3 }\n'
    study = frames(tmp_path, keys)
    assert study.structures.names[:2] == [f"sample1-4st-9m-345MPa-mu0.3-R{r}" for r in (6, 8)]
    stiff, usual = study.structures.designs[:2]
    assert stiff.lateral.coefficient / usual.lateral.coefficient == pytest.approx(8 / 6, rel=0.1)
    assert sorted(int(1000 * area) for area in set(study.labels["pt_area"])) == [8, 9, 10]
    text = study.input_files()["designs.txt"]
    assert "b = 9 m, Fy = 345 MPa" in text and "kN·m" in text and "kip" not in text


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('pt_area = "1 in2"', "of the PT's yield force"),
        ("prestress = 0.4", "not a number with a unit"),
        ('prestress = { from = "1 MN", to = "2 MN" }', "go together"),
        ('prestress = { from = "1 MN", to = "2 m" }\nsample = { count = 2 }', "not a known force"),
        ("response_modification = 6\nbuilding = { response_modification = 7 }", "under building"),
    ],
)
def test_a_design_that_cannot_be_meant_is_refused(tmp_path, keys, message):
    with pytest.raises(qf.InputError, match=message):
        frames(tmp_path, f'bay = "30 ft"\nfy = "50 ksi"\nfriction = 0.3\n{keys}\n')
