"""What differs between SLURM and PBS, and the scripts of workers and drivers."""

import getpass
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from quakefit.base.errors import InputError, QuakefitError
from quakefit.cluster import dashboard
from quakefit.cluster.clients import QUIET, interrupts_held
from quakefit.cluster.profiles import BatchProfile, DriverJob, WorkerJobs

with interrupts_held():  # the import would make Ctrl-C a silent exit with code 0
    import dask_jobqueue

# In the folder of keys, by the option that names each to a worker.
KEY_FILES = {"--tls-ca-file": "cert.pem", "--tls-cert": "cert.pem", "--tls-key": "key.pem"}


class BatchSystem(NamedTuple):
    """The commands of SLURM or PBS."""

    job: Any  # dask-jobqueue's class
    submitting: Callable[[Path], list[str]]  # with output to a folder
    listing: tuple[str, ...]  # prints the id of each job of the user named after it
    job_id: str  # finds it in the answer to a submission, among any notices of the site's


SYSTEMS = {
    "slurm": BatchSystem(
        dask_jobqueue.slurm.SLURMJob,
        lambda logs: ["sbatch", "--chdir", str(logs)],
        ("squeue", "-h", "-o", "%i", "-u"),
        r"Submitted batch job (\d+)|^(\d+)(?:;\S+)?$",  # the second is --parsable's
    ),
    "pbs": BatchSystem(
        dask_jobqueue.pbs.PBSJob,
        lambda logs: ["qsub", "-j", "oe", "-o", f"{logs}/"],
        ("qselect", "-u"),
        r"^(\d+(?:\.\S+)?)\s*$",
    ),
}


def check_commands(profile: BatchProfile) -> None:
    """Refuse to go on where the batch system's commands are absent."""
    system = SYSTEMS[profile.kind]
    for command in (system.job.submit_command, system.job.cancel_command, system.listing[0]):
        if not shutil.which(command):
            raise InputError(f"There is no `{command}` here. Run this on the cluster's login node.")


def cluster_options(profile: BatchProfile) -> list[str]:
    """If SLURM jobs go to another cluster, `squeue` and `scancel` must be told so too."""
    named = re.search(r"(?:^|\s)(?:-M\s*|--clusters?[=\s]+)(\S+)", " ".join(profile.directives))
    return ["-M", named[1].strip("'\"")] if named and profile.kind == "slurm" else []


def queued_jobs(profile: BatchProfile) -> set[str]:
    """The ids of the user's jobs that wait or run."""
    command = [*SYSTEMS[profile.kind].listing, getpass.getuser(), *cluster_options(profile)]
    return set(re.findall(r"(?m)^\s*(\d+)", _call(command)))


def queue_script(profile: BatchProfile, script: Path, logs: Path | None = None) -> str:
    """Submit a job, whose log goes to `logs` or else beside the script. Gives its id."""
    system = SYSTEMS[profile.kind]
    answer = _call(command := [*system.submitting(logs or script.parent), str(script)])
    if not (found := list(re.finditer(system.job_id, answer, re.MULTILINE))):
        raise QuakefitError(
            f"`{command[0]}` gave no job id, only {answer.strip()[:200]!r}. See whether the job is "
            "queued before you try again."
        )
    return found[-1][found[-1].lastindex or 1]


def _call(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    except subprocess.TimeoutExpired:
        raise QuakefitError(f"`{command[0]}` does not answer. Try again later.") from None
    if done.returncode:
        raise QuakefitError(f"`{command[0]}` failed: {' '.join(done.stderr.split())}")
    return done.stdout


def worker_options(profile: BatchProfile, keys: Path) -> dict[str, Any]:
    """For dask-jobqueue's job class, which joins the words of a command without quoting them."""
    walltime, margin = profile.workers.walltime, _margin(profile.workers.walltime)
    words = [
        *("--lifetime", f"{walltime - margin:.0f}s", "--lifetime-stagger", f"{margin / 4:.0f}s"),
        *("--dashboard-address", f"{dashboard.LOOPBACK}:0", "--no-dashboard"),
        *("--preload", dashboard.__name__),
        *(word for option, name in KEY_FILES.items() for word in (option, str(keys / name))),
    ]
    exports = [f"export DASK_{key.upper().replace('.', '__')}={QUIET[key]}" for key in QUIET]
    return _options(profile, profile.workers, "worker") | {
        "processes": profile.workers.cores,
        "python": shlex.quote(sys.executable),
        "worker_extra_args": list(map(shlex.quote, words)),
        "job_script_prologue": [*profile.prologue, *(line.replace("-", "_") for line in exports)],
        "interface": profile.interface,
        "protocol": "tls://",
        "death_timeout": 60,
    }


def worker_script(profile: BatchProfile, keys: Path) -> str:
    """The batch script of a job of workers, for show."""
    job = SYSTEMS[profile.kind].job("tls://DRIVER:PORT", "NAME", **worker_options(profile, keys))
    return str(job.job_script())


def driver_script(profile: BatchProfile, arguments: Sequence[str], script: Path) -> str:
    """It stops the run before its own walltime, and then queues itself again."""
    system, driver = SYSTEMS[profile.kind], profile.driver
    header = system.job("", "", processes=1, **_options(profile, driver, "driver")).job_header
    seconds, rounds = driver.walltime - _margin(driver.walltime), script.with_suffix(".rounds")
    run = ["timeout", "-k", "30", f"{seconds:.0f}", sys.executable, "-m", "quakefit", *arguments]
    again = shlex.join([*system.submitting(script.parent), str(script)])
    return "\n".join(
        [
            *("#!/usr/bin/env bash", "", header, "", *profile.prologue),
            f"echo started >> {(counter := shlex.quote(str(rounds)))}",
            f"code=0; {shlex.join(run)} || code=$?",
            "# 124 is out of time, and 137 is killed.",
            f"if (( (code == 124 || code == 137) && $(wc -l < {counter}) <= {driver.restarts} ))",
            f"then exec {again}; fi",
            "exit $code\n",
        ]
    )


def _options(profile: BatchProfile, size: WorkerJobs | DriverJob, role: str) -> dict[str, Any]:
    minutes, seconds = divmod(round(size.walltime), 60)
    return {
        "job_name": f"quakefit-{role}",
        "queue": profile.queue,
        "account": profile.account,
        "cores": size.cores,
        "memory": size.memory,
        "walltime": f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}",
        "job_extra_directives": list(profile.directives),
    }


def _margin(walltime: float) -> float:
    """Time to start up, and to hand work over before the end."""
    return min(300, max(30, walltime / 10))
