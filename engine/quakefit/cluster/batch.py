"""Workers in batch jobs, which come and go with the work and are replaced when they are lost."""

import asyncio
import logging
import shlex
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dask
import psutil
from distributed import Adaptive, Client, Security
from distributed.deploy import ProcessInterface

from quakefit.base.errors import InputError, QuakefitError
from quakefit.cluster import dashboard
from quakefit.cluster.batch_systems import (
    KEY_FILES,
    SYSTEMS,
    check_commands,
    cluster_options,
    dask_jobqueue,
    queue_script,
    worker_options,
)
from quakefit.cluster.clients import SETTINGS, interrupts_held
from quakefit.cluster.job_monitor import JobMonitor, job_of
from quakefit.cluster.profiles import BatchProfile


@contextmanager
def batch_client(profile: BatchProfile, logs: Path, say: Callable[[str], None]) -> Iterator[Client]:
    """`logs` is a folder that every node sees. It holds the run's keys too, while it lasts."""
    check_commands(profile)
    if profile.interface and profile.interface not in (names := psutil.net_if_addrs()):
        raise InputError(
            f"This node has no interface {profile.interface}, only {', '.join(names)}. Change the "
            "profile's `interface`."
        )
    (logs := logs.absolute()).mkdir(exist_ok=True)
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(SETTINGS))
        keys = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".keys-", dir=logs)))
        with interrupts_held():
            cluster = dask_jobqueue.JobQueueCluster(
                job_cls=_job_class(profile, logs),
                security=_security(keys),
                scheduler_options=dashboard.scheduler_options(),
                silence_logs=logging.CRITICAL,
                **worker_options(profile, keys),
            )
            stack.enter_context(cluster)
            client = stack.enter_context(Client(cluster, set_as_default=False))
        # A job that is given up between two stages would have to queue again, so wait a minute.
        limits = {
            "minimum_jobs": profile.workers.min_jobs,
            "maximum_jobs": profile.workers.max_jobs,
        }
        cluster.adapt(Adaptive=_ByTasks, **limits, interval="2s", wait_count=30, worker_key=job_of)
        say(f"Asking {profile.kind.upper()} for workers. Their logs are in {logs}.")
        monitor = JobMonitor(profile, client)
        stack.callback(monitor.stopped.set)
        monitor.start()
        try:
            yield client
        except Exception:
            if monitor.fault:
                raise QuakefitError(f"{monitor.fault} See the logs in {logs}.") from None
            raise


def _security(folder: Path) -> Security:
    """A throwaway certificate, which the scheduler, the workers and the client must all show."""
    made, (_, certificate, key) = Security.temporary(), (folder / n for n in KEY_FILES.values())
    for file, text in ((certificate, made.tls_worker_cert), (key, made.tls_worker_key)):
        file.touch(0o600)
        file.write_text(text)
    files = {
        f"tls_{role}_{part}": str(file)
        for role in ("client", "scheduler", "worker")
        for part, file in (("cert", certificate), ("key", key))
    }
    return Security(require_encryption=True, tls_ca_file=str(certificate), **files)


def _job_class(profile: BatchProfile, logs: Path) -> Any:
    system = SYSTEMS[profile.kind]

    class Job(system.job):  # type: ignore[name-defined]
        cancel_command = shlex.join([system.job.cancel_command, *cluster_options(profile)])
        refusal = ""

        def __init__(self, *arguments: Any, security: Any = None, **options: Any) -> None:
            super().__init__(*arguments, **options)  # the options name the keys, with quotes

        async def start(self) -> None:
            # Dask would only log a refusal, and wait for ever. No job has the id 0.
            try:
                with self.job_file() as script:
                    job = await asyncio.to_thread(queue_script, profile, Path(script), logs)
                self.job_id = job.partition(".")[0]
            except QuakefitError as error:
                self.job_id, self.refusal = "0", str(error)
            await ProcessInterface.start(self)

    return Job


class _ByTasks(Adaptive):
    """A worker for each task in hand. Dask goes by how long tasks took, and so would ask for a
    single job until the first analysis had ended."""

    async def target(self) -> int:
        cluster: Any = self.cluster
        return len(cluster.scheduler.tasks)
