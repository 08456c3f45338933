"""What a run keeps, replaces and leaves alone in a folder."""

import tomllib

import pandas as pd
import pytest

import quakefit as qf
from support.jobs import ANALYSIS, RECORDS, write_job

SDOF = '[structures]\nkind = "sdof"\nperiod = ["0.3 s", "0.6 s"]\nstrength = 0.2\nheight = "4 m"\n'
JOB = SDOF + RECORDS + ANALYSIS


@pytest.fixture
def run(client, tmp_path):
    def run(text=JOB, report=False):
        job = write_job(tmp_path, text, motions=8)
        return qf.run(job, tmp_path, client=client, progress=False, report=report)

    return run


def test_corrected_magnitudes_and_distances_rank_again(run, tmp_path):
    listed = pd.DataFrame({"file": [f"motions/m{i:02}.txt" for i in range(8)]})
    text = JOB.replace('files = "motions/*.txt"', 'manifest = "list.csv"') + "[rank]\n"
    assert "manifest" in tomllib.loads(text)["records"][0]
    seen = []
    for magnitudes, distances in (
        ("56575866", "12345678"),
        ("85566757", "12345678"),
        ("85566757", "81726354"),
    ):
        columns = {"magnitude": list(magnitudes), "distance_km": list(distances)}
        listed.assign(**columns).to_csv(tmp_path / "list.csv", index=False)
        run(text)
        seen.append(pd.read_csv(tmp_path / "ranking.csv")[["p_magnitude", "p_distance"]])
    assert (seen[0] != seen[1]).any().tolist() == [True, False]
    assert (seen[1] != seen[2]).any().tolist() == [False, True]


def test_a_run_among_a_users_files_harms_none(run, quakefit, tmp_path):
    names = [".notes.partial", f".draft.txt.{'a' * 32}.partial", "figures/plan.svg", "ranking.csv"]
    (tmp_path / "figures").mkdir()
    for name in names:
        (tmp_path / name).write_text("mine")
    run()
    (tmp_path / "report.html").write_text("mine")
    run(JOB.replace("[1, 2]", "[1, 2, 3]"))
    with pytest.raises(qf.InputError, match=r"overwrite ranking\.csv, report\.html"):
        run(JOB.replace("[1, 2]", "[1, 2, 3]") + "[rank]\n", report=True)
    assert quakefit("report", tmp_path).exit_code == 2
    assert {(tmp_path / name).read_text() for name in [*names, "report.html"]} == {"mine"}


def test_a_file_that_the_user_edited_is_the_users(run, tmp_path):
    fragility = "[fragility]\nresamples = 40\nlimits = { slight = 0.002 }\n"
    run(JOB + fragility)
    (tmp_path / "fragility.csv").write_text("with my notes")
    with pytest.raises(qf.InputError, match=r"fragility\.csv.*changed since"):
        run(JOB + fragility.replace("0.002", "0.003"))
    run(JOB.replace("[1, 2]", "[1, 2, 3]"))
    assert (tmp_path / "fragility.csv").read_text() == "with my notes"


def test_what_a_kill_left_half_written_is_cleared_up(run, tmp_path):
    run()
    (torn := tmp_path / f".summary.json.{'0' * 32}.partial").write_text("{")
    run()
    assert not torn.exists()
