"""Analyses that hang or are killed, and workers with several threads."""

import json
import shlex
import subprocess
import sys
import threading
import time

import psutil
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import quakefit as qf
from support.jobs import PLAIN, SLOW, write_job

OPENSEES = PLAIN.replace("[2, 3]", "2").replace("[1, 2]", "1") + 'solver = "opensees"\n'


def test_a_case_past_its_time_limit_fails_alone_and_can_be_retried(quakefit, client, tmp_path):
    text, out = OPENSEES.replace('["15 ft", "20 ft"]', '"15 ft"'), tmp_path / "out"
    write_job(tmp_path, motions=2, seconds=400)
    job = write_job(tmp_path, text + 'time_limit = "2 s"', motions=1, seconds=0.5)
    summary = qf.run(job, out, client=client, progress=False, report=False)
    assert (summary["finished"], summary["failed"]) == (1, 1)
    said = quakefit("status", out).stdout
    assert "under m01: Stopped at the time limit of 2 s" in said
    command = shlex.split(said.partition("To see one alone: quakefit")[2].splitlines()[0])
    assert "status: failed" in quakefit(*command).stdout
    drift = qf.open_results(out).peak_roof_drift[0, 0].item()
    assert f"peak_roof_drift: {drift}\n" in quakefit(*command[:-1], "m00").stdout

    job.write_text(text)
    assert qf.run(job, out, client=client, progress=False, report=False)["failed"] == 1
    assert (
        qf.run(job, out, client=client, progress=False, report=False, retry_failed=True)["finished"]
        == 2
    )


@pytest.mark.parametrize("processes", [True, False])
@pytest.mark.parametrize("text", [OPENSEES, PLAIN], ids=["opensees", "native"])
def test_workers_with_threads_give_the_serial_results(client, tmp_path, text, processes):
    job = write_job(tmp_path, text, motions=4)
    qf.run(job, tmp_path / "serial", client=client, progress=False, report=False)
    options = {"n_workers": 1, "threads_per_worker": 4, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(processes=processes, protocol="tcp", host="127.0.0.1", **options) as cluster,
        Client(cluster, set_as_default=False) as threaded,
    ):
        where = {"scheduler": cluster.scheduler_address} if processes else {"client": threaded}
        qf.run(job, tmp_path / "threaded", progress=False, report=False, **where)
    results = (qf.open_results(tmp_path / name).load() for name in ("serial", "threaded"))
    xr.testing.assert_identical(*results)


def test_an_analysis_that_is_stopped_from_outside_runs_again(client, tmp_path):
    def stop_one():
        while not killed:
            for child in psutil.Process().children(recursive=True):
                if child.is_running() and "opensees.child" in " ".join(child.cmdline()):
                    return killed.append(child.terminate())

    killed, job = [], write_job(tmp_path, OPENSEES, motions=1)
    threading.Thread(target=stop_one, daemon=True).start()
    assert (
        qf.run(job, tmp_path / "out", client=client, progress=False, report=False)["finished"] == 2
    )
    assert killed


def test_status_follows_a_run_and_knows_a_dead_one(quakefit, tmp_path):
    job, out = (
        write_job(
            tmp_path, SLOW.replace("audit = 0", 'solver = "opensees"').replace("200 s", "5 s")
        ),
        tmp_path / "out",
    )
    driver = subprocess.Popen([sys.executable, "-m", "quakefit", "run", job, "-o", out, "-q"])
    while "a minute, with" not in (said := quakefit("status", out).stdout):
        assert driver.poll() is None
        time.sleep(0.2)
    assert "Running simulate: " in said and "Dashboard: http://127.0.0.1:" in said
    assert json.loads(quakefit("status", out, "--json").stdout)["running"]["seconds_left"] > 0
    driver.kill()
    driver.wait()
    assert "No driver is running" in quakefit("status", out).stdout


def test_a_damaged_kernel_cache_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = "from quakefit.formulas.search.variation import shortened; print(shortened(1.23456))"
    for _ in range(2):
        assert subprocess.check_output([sys.executable, "-c", script]).startswith(b"1.235")
        (index,) = tmp_path.rglob("*shortened*.nbi")
        index.write_bytes(index.read_bytes()[:40])


def test_without_opensees_the_native_solver_works_and_the_rest_is_explained(
    quakefit, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "openseespy", None)
    ran = quakefit("run", write_job(tmp_path, PLAIN.replace("audit = 0", ""), 1), "--workers", 1)
    assert ran.exit_code == 0 and "8 finished" in ran.stdout and "Still to run: audit" in ran.stdout
    assert (
        "pip install openseespy" in ran.stderr and (tmp_path / "job-results/report.html").exists()
    )
    for refused in (quakefit("run", write_job(tmp_path, OPENSEES)), quakefit("demo", "walls")):
        assert refused.exit_code == 2 and "pip install openseespy" in refused.stderr
    assert "warning OpenSeesPy is not installed" in quakefit("doctor").stdout
