import numpy as np
import pytest

import quakefit as qf
from quakefit.base.units import G
from quakefit.campaigns.config.templates import template_path
from quakefit.campaigns.stages.fitting import held_out_recordings
from quakefit.campaigns.stages.rank import middle_structures
from quakefit.campaigns.studies.loading import load_study
from quakefit.mechanics.elements import LeaningColumn
from support.jobs import ANALYSIS, FITS, PLAIN, RECORDS, STRUCTURES, write_job, write_motion


def leaning_columns(study):
    return [e for e in study.structures.model(0).elements.values() if isinstance(e, LeaningColumn)]


def test_the_papers_job_has_75_frames_and_170_motions_from_50_recordings():
    study = load_study(template_path("frames"))
    assert study.shape == (75, 170)
    assert len(set(study.labels["recording"])) == 50
    assert len(held_out_recordings(study)) == 10
    assert middle_structures(study) == [f"{n}st-30ft-50ksi-mu0.45" for n in (4, 6, 8)]
    assert not leaning_columns(study)


def test_p_delta_is_on_by_default(tmp_path):
    assert len(leaning_columns(load_study(write_job(tmp_path)))) == 2


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"15 ft"', "15", r"structures.bay\[1\]: 15 is not a number with a unit"),
        ('"15 ft"', '"15 kg"', "not a known length"),
        ('"15 ft"', '"15 mm"', "not between 1 m and 100 m"),
        ('"15 ft"', '"6.096 m"', "listed twice"),
        ('"15 ft"', "15 ft", "not valid TOML.*line 6"),
        ('"15 ft"', '"90 ft"', "2st-90ft-50ksi-mu0.3 cannot be designed"),
        ("storeys", "stories", "structures.stories: unknown key. Did you mean storeys"),
        ("[2, 3]", "[]", "structures.storeys"),
        ("[2, 3]", "true", "not true or false"),
        ("friction = 0.3", "", "structures.friction: this is missing"),
        ("friction = 0.3", "friction = nan", "structures.friction"),
        ("friction = 0.3", "friction = 0.3\nexclude = [{storeys = 9}]", "matches no frame"),
        ("friction = 0.3", "friction = 0.3\nexclude = [{}]", "every frame is excluded"),
        ("audit = 0", 'solver = "abaqus"', "analysis.solver.*'native' or 'opensees'"),
        ("audit = 0", "seed = 1", "belongs in another table"),
        ("audit = 0", "collapse_drift = 10", "analysis.collapse_drift"),
        ('units = "g"', "", r"records\[1\].*m00.txt.*units"),
        ("dt = 0.01", "", r"records\[1\].*m00.txt.*dt"),
        ("*.txt", "*.AT2", "no file matches"),
        ("dt = 0.01", 'suite = "p695-far"', "either suite"),
        ("dt = 0.01", "dt = 0.01\nlast = 7", "than the 6 records"),
        ("dt = 0.01", "dt = 0.01\nlast = 3", "3 recordings are too few"),
        ("[1, 2]", "-1", r"records\[1\].scale"),
        ("[1, 2]", "{sds = 1.0, sd1 = 0.6}", r"records\[1\].scale.sds: 1.0 is not a number with"),
        (RECORDS, RECORDS * 2, "m00 is in the job twice"),
        (RECORDS, "", "there are no records"),
        ("islands = 3", 'features = ["pgvv"]', "formula.features: 'pgvv' is not known"),
        ("islands = 3", "islands = 0", "formula.islands"),
        ("[rank]", "[fit]\ntest_fold = 6\n[rank]", "test_fold must be from 1 to 5"),
    ],
)
def test_a_bad_job_is_reported_before_anything_is_written(tmp_path, old, new, said):
    assert old in PLAIN + FITS
    job = write_job(tmp_path, (PLAIN + FITS).replace(old, new))
    with pytest.raises(qf.InputError, match=said) as caught:
        qf.run(job, tmp_path / "out")
    assert str(caught.value).startswith(str(job))
    assert not (tmp_path / "out").exists()


def test_a_grid_past_the_limit_is_refused_before_it_is_designed():
    many = np.linspace(5, 9, 400)
    structures = {"kind": "sccbf", "storeys": 4, "fy": "50 ksi", "friction": many / 20}
    structures["bay"] = [f"{bay} m" for bay in many]
    with pytest.raises(qf.InputError, match="160,000 are past the limit"):
        load_study({"structures": structures, "records": {"suite": "p695-far"}})


def test_other_units_and_a_windows_editor_give_the_same_study(tmp_path):
    job = write_job(tmp_path)
    expected = load_study(job).labels
    text = PLAIN.replace('"15 ft"', '"4572 mm"').replace("dt = 0.01", 'dt = "10 ms"')
    job.write_text(text, encoding="utf-8-sig", newline="\r\n")
    labels = load_study(job).labels
    assert labels["structure"][0] == "2st-4572mm-50ksi-mu0.3"
    assert labels | {"structure": None} == expected | {"structure": None}


def test_records_are_scaled_to_the_spectrum_and_keep_their_recording(tmp_path):
    target = '{sds = "1 g", sd1 = "0.6 g", periods = ["1 s", "1 s"], level = [1, 1.5]}'
    study = load_study(write_job(tmp_path, PLAIN.replace("[1, 2]", target)))
    records = [motion.record() for motion in study.motions]
    at_one_second = [qf.response_spectrum(r.acc, r.dt, [1.0])[0] / G for r in records]
    assert at_one_second == pytest.approx([0.6, 0.9] * 6, rel=1e-3)
    assert [record.recording for record in records[:4]] == ["m00", "m00", "m01", "m01"]


def test_one_history_under_two_names_is_one_recording(tmp_path):
    job = write_job(tmp_path, motions=2)
    write_motion(tmp_path / "motions" / "twin.txt", 0)
    assert load_study(job).labels["recording"] == ["m00", "m00", "m01", "m01", "m00", "m00"]


def test_components_share_a_recording_by_their_names_or_by_the_key(tmp_path):
    job = write_job(tmp_path, PLAIN.replace("scale = [1, 2]", "components = 2"), 4)
    assert load_study(job).labels["recording"] == ["m00", "m00", "m02", "m02"]
    job = write_job(tmp_path / "named", PLAIN.replace("[1, 2]", "1"), 0)
    for seed, name in enumerate(["a_EW", "a_NS", "b-x", "b-y", "c_1"]):
        write_motion(job.with_name("motions") / f"{name}.txt", seed)
    assert load_study(job).labels["recording"] == ["a", "a", "b", "b", "c_1"]


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    job = write_job(tmp_path, PLAIN.replace("motions/*", "*/acc").replace("[1, 2]", "1"), 0)
    for seed, event in enumerate(["a", "b"]):
        write_motion(tmp_path / event / "acc.txt", seed)
    labels = load_study(job).labels
    assert labels["record"] == ["a/acc.txt", "b/acc.txt"]
    assert labels["recording"] == ["a/acc", "b/acc"]


def test_vertical_channels_are_left_out(tmp_path):
    job = write_job(tmp_path, STRUCTURES + '[[records]]\nfiles = "*.csv"\n' + ANALYSIS, 0)
    rows = "".join(f"{i / 100},{np.sin(i):.3f},{np.cos(i):.3f}\n" for i in range(50))
    (tmp_path / "site.csv").write_text("time (s),NS (g),UD (g)\n" + rows)
    study = load_study(job)
    assert study.labels["record"] == ["site:NS"] and "such as site:UD" in study.remarks[0]


@pytest.mark.parametrize("units", ["kN-m", ["kN", "m", "s"]])
def test_a_scripts_units_are_asked_for_by_example(units):
    with pytest.raises(
        qf.InputError, match=r"structures.units: give the force and the length, as in"
    ):
        load_study({"structures": {"kind": "opensees", "script": "frame.tcl", "units": units}})


def test_a_script_in_place_of_a_job_is_told_apart():
    with pytest.raises(qf.InputError, match=r'(?s)is a script.*script = "Frame.TCL"'):
        load_study("Frame.TCL")
