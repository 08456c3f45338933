"""What `test_sandboxed.py` runs inside `sandbox.sh`, in a folder with job.toml and its results
from a local run, in `local`."""

import json
import re
import shutil
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import xarray as xr
from distributed import Client, Security

import quakefit as qf

QUAKEFIT = [sys.executable, "-m", "quakefit"]
OUT = "it's $(here)"  # stays text in the scripts
SLURM = """kind = "slurm"
interface = "lo"
{extra}
[workers]
cores = {cores}
memory = "2 GB"
walltime = "{walltime}"
max_jobs = 2
"""


def said(*command, code=0):
    done = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def until(condition, seconds=150):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, [log.read_text() for log in Path().glob("*/logs/*.out")]
        time.sleep(0.2)
    return value


def stored(folder=OUT):
    with suppress(qf.InputError):
        return int((qf.open_results(folder).status != "pending").sum())
    return 0


def jobs(role, states="all"):
    listed = said("squeue", "-h", "-o", "%i %T", "-n", f"quakefit-{role}").splitlines()
    return [line.split()[0] for line in listed if states == "all" or states in line]


def check_equal():
    xr.testing.assert_identical(qf.open_results(OUT).load(), qf.open_results("local").load())
    for file in Path("local").glob("*.*"):
        if file.is_file() and file.name != "provenance.json" and file.suffix != ".svg":
            assert file.read_bytes() == Path(OUT, file.name).read_bytes(), file


def write_profile(extra="", cores=2, walltime="10 min"):
    Path("slurm.toml").write_text(SLURM.format(extra=extra, cores=cores, walltime=walltime))


def submitted():
    """A job of workers is cancelled, and then the driver is killed."""
    write_profile()
    submit = *QUAKEFIT, "submit", "job.toml", "--cluster", "slurm.toml", "-o", OUT
    assert "Queued job 1." in said(*submit)
    assert "already" in (again := said(*submit, code=2)) or "another run" in again
    until(stored)
    said("scancel", cancelled := jobs("worker", "RUNNING")[0])
    status = said(*QUAKEFIT, "status", OUT)
    assert "ssh -L" in status
    token = re.search(r"/(\w{32})/status", status)[1]
    assert not any(token in log.read_text() for log in Path(OUT, "logs").glob("*.out"))
    listening = [each.laddr for each in psutil.net_connections() if each.status == "LISTEN"]
    assert {address.ip for address in listening} == {"127.0.0.1"}
    until(lambda: int(max(jobs("worker") or [0], key=int)) > int(cancelled) + 1)
    for process in psutil.process_iter(["cmdline"]):
        if process.info["cmdline"][:4] == [*QUAKEFIT, "run"]:
            process.kill()
    until(lambda: Path(OUT, "summary.json").exists())
    until(lambda: not jobs("driver"))
    assert Path(OUT, "logs", "driver.rounds").read_text().count("started") == 2
    assert not list(Path(OUT, "logs").glob(".keys-*"))
    check_equal()


def queued():
    write_profile(cores=1)
    said(*QUAKEFIT, "run", "job.toml", "--cluster", "slurm.toml", "-o", OUT)
    check_equal()
    until(lambda: not jobs("worker"), 30)


def interrupted():
    """And before that, profiles under which no worker can start."""
    run = *QUAKEFIT, "run", "job.toml", "--cluster", "slurm.toml", "-o", OUT
    Path("slurm.toml").write_text(
        SLURM.format(extra="", cores=1, walltime="1 h").replace('"lo"', '"ib9"')
    )
    assert "no interface ib9" in said(*run, code=2)
    write_profile('queue = "nowhere"')
    assert "invalid partition" in said(*run, code=1)
    write_profile('prologue = ["exit 1"]')
    assert "Their jobs end at once" in said(*run, code=1)
    write_profile('directives = ["--begin=now+1hour"]')
    driver = subprocess.Popen(run)
    until(lambda: len(jobs("worker")) == 2)
    driver.send_signal(2)
    assert driver.wait(20) == 130 and not jobs("worker")


def hosts():
    made = Security.temporary()
    Path("cert.pem").write_text(made.tls_client_cert)
    Path("key.pem").write_text(made.tls_client_key)
    address = "tls://10.99.0.1:8786"
    profile = f'kind = "scheduler"\naddress = "{address}"\nca_file = "cert.pem"\n'
    Path("profile.toml").write_text(profile + 'certificate = "cert.pem"\nkey = "key.pem"')
    tls = "--tls-ca-file", "cert.pem", "--tls-cert", "cert.pem", "--tls-key", "key.pem"
    dask = sys.executable, "-m", "dask"
    subprocess.Popen([*dask, "scheduler", "--host", address, *tls])
    for host in ("host2", "host3"):
        worker = *dask, "worker", address, "--nthreads", "1", "--interface", "wire", *tls
        subprocess.Popen(["ip", "netns", "exec", host, *worker])
    with Client(address, security=made, timeout=100) as client:
        client.wait_for_workers(2, 100)
        said(*QUAKEFIT, "run", "job.toml", "--cluster", "profile.toml", "-o", OUT)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert {name.split(":")[1] for name in done if done[name]} == {"//10.99.0.2", "//10.99.0.3"}
    check_equal()
    check_refused(("10.99.0.1", 8786))
    assert "refuses" in said(*QUAKEFIT, "run", "job.toml", "--scheduler", address, code=2)


def check_refused(address):
    """A client that would trust the scheduler, and has no certificate of its own."""
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with (
        pytest.raises(OSError) as refusal,
        context.wrap_socket(socket.create_connection(address, 10)) as connection,
    ):
        if not connection.recv(1):  # Dask greets a client that it accepts
            raise ConnectionResetError
    assert not isinstance(refusal.value, TimeoutError | ConnectionRefusedError)


def full_disk():
    Path(OUT).mkdir()
    said("mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", OUT)
    run = *QUAKEFIT, "run", "job.toml", "-o", OUT, "--workers", "1"
    driver = subprocess.Popen(run, stderr=subprocess.PIPE, text=True)
    before = until(stored)
    with suppress(OSError), Path(OUT, "ballast").open("wb", buffering=0) as ballast:
        while driver.poll() is None:
            with suppress(OSError):
                ballast.write(bytes(4096 if shutil.disk_usage(OUT).free < 2e6 else 10**6))
    assert "the disk or your quota is full" in (error := driver.communicate()[1]), error
    assert "Traceback" not in error and stored() >= before
    assert "full" in said(*run, code=1)
    Path(OUT, "ballast").unlink()
    said(*run)
    check_equal()


def read_only():
    """The install, the home folder, and the place of any kernel cache."""
    for folder in {Path(qf.__file__).parent, Path.home()}:
        said("mount", "--bind", "-o", "ro", folder, folder)
    assert "Set NUMBA_CACHE_DIR" in said(*QUAKEFIT, "doctor")
    said(*QUAKEFIT, "run", "job.toml", "-o", OUT, "--workers", "1")
    assert json.loads(said(*QUAKEFIT, "status", OUT, "--json"))["pending"] == 0
    check_equal()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
