"""Profiles and their scripts, with no batch system."""

import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from quakefit.cluster.batch_systems import queue_script, queued_jobs
from quakefit.cluster.job_monitor import IdleRounds
from quakefit.cluster.profiles import load_profile
from support.jobs import write_job


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(write_job(tmp_path).parent)


def edited(quakefit, kind, old="", new=""):
    quakefit("init", kind)
    (file := Path(f"{kind}.toml")).write_text(file.read_text().replace(old, new))
    return file


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("slurm", ["#SBATCH -A my-project", "#SBATCH --cpus-per-task=4", "#SBATCH -t 02:00:00"]),
        ("pbs", ["#PBS -A my-project", "#PBS -l select=1:ncpus=4:mem=", "walltime=02:00:00"]),
    ],
)
def test_a_dry_run_prints_sound_scripts(quakefit, kind, lines):
    profile, out = edited(quakefit, kind, "# account", "account"), Path("a b; $(c)").absolute()
    text = quakefit("submit", "job.toml", "--cluster", profile, "-o", out, "--dry-run").stdout
    driver, worker = text.split("# Each job of workers")
    assert all(line in worker for line in lines) and lines[0] in driver and "24:00:00" in driver
    subprocess.run(["bash", "-n"], input=text, text=True, check=True)
    assert str(out) in shlex.split(driver, comments=True) and not out.exists()
    words = shlex.split(worker, comments=True)
    options = dict(pairwise(words))
    assert options["--tls-key"].startswith(str(out)) and options["--nthreads"] == "1"
    assert options["--dashboard-address"] == "127.0.0.1:0"
    assert sum(int(options[f"--lifetime{end}"][:-1]) for end in ("", "-stagger")) < 7200


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("slurm", '"2 h"', "2", "workers.walltime: 2 is not a number with a unit"),
        ("slurm", '"8 GB"', '"8"', "not an amount of memory"),
        ("slurm", '"8 GB"', '"1 GB"', "400 MB for each core"),
        ("slurm", '# queue = "normal"', 'queue = "a\\nrm"', "queue: String should match"),
        ("pbs", "max_jobs", "maxjobs", "Did you mean max_jobs?"),
        ("scheduler", "", "", "there is no file ca.pem"),
        ("scheduler", "tls://", "tcp://", "go together"),
    ],
)
def test_a_bad_profile_is_refused_before_anything_is_written(quakefit, kind, old, new, message):
    result = quakefit("run", "job.toml", "--cluster", edited(quakefit, kind, old, new))
    assert result.exit_code == 2 and message in result.stderr and not Path("job-results").exists()


def test_the_doctor_finds_a_missing_batch_system(quakefit, monkeypatch):
    healthy = quakefit("doctor")
    assert healthy.exit_code == 0 and "ok      OpenSees 3." in healthy.stdout
    monkeypatch.setenv("PATH", "")
    result = quakefit("doctor", "--cluster", edited(quakefit, "pbs"))
    assert result.exit_code == 1 and "fault   There is no `qsub` here" in result.stdout


def test_a_walltime_may_be_written_as_the_batch_system_does(quakefit):
    profile = edited(quakefit, "slurm", '"2 h"', '"1-02:30:00"')
    assert load_profile(profile).workers.walltime == 26.5 * 3600


def test_rounds_of_jobs_that_finish_nothing_are_counted():
    def counts(*moments):
        rounds = IdleRounds()
        return [rounds.after(set(jobs), tasks) for jobs, tasks in moments]

    # Jobs and tasks are letters. Two that run side by side are one round.
    stuck = [(jobs, "xy") for jobs in ("", "AB", "B", "C", "CD", "", "E", "")]
    assert counts(*stuck) == [0, 0, 0, 1, 1, 2, 2, 3]
    assert counts(*stuck[:5], ("CD", "x"))[-1] == 0
    assert counts(*((jobs, "x") for jobs in ("A", "AB", "A", "AC", "A", "AD", "A")))[-1] == 0
    assert counts(("A", ""), ("", ""), ("B", ""), ("", "")) == [0] * 4


def fake_command(name, script, monkeypatch):
    Path(name).write_text(f"#!/bin/sh\n{script}\n")
    Path(name).chmod(0o700)
    monkeypatch.setenv("PATH", str(Path.cwd()))


@pytest.mark.parametrize(
    ("kind", "answer", "job"),
    [
        ("slurm", "Submitted batch job 39 on cluster x", "39"),
        ("slurm", "You have 1200 core hours left\nSubmitted batch job 39\nSee you in 2 h", "39"),
        ("slurm", "39;x", "39"),
        ("pbs", "2 jobs are queued\n39.server-1.site\n", "39.server-1.site"),
    ],
)
def test_a_job_id_is_found_among_notices(quakefit, monkeypatch, kind, answer, job):
    fake_command("sbatch" if kind == "slurm" else "qsub", f"echo '{answer}'", monkeypatch)
    assert queue_script(load_profile(edited(quakefit, kind)), Path("job.sh")) == job


def test_jobs_on_another_cluster_are_looked_for_there(quakefit, monkeypatch):
    profile = edited(quakefit, "slurm", '# directives = ["--qos=long"]', 'directives = ["-M x"]')
    fake_command("squeue", 'case "$*" in *"-M x") echo "CLUSTER: x"; echo 39;; esac', monkeypatch)
    assert queued_jobs(load_profile(profile)) == {"39"}
