"""Watching the batch jobs of a run: replacing the lost, and stopping when that cannot help."""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from distributed import Client

from quakefit.base.errors import QuakefitError
from quakefit.cluster.batch_systems import queued_jobs
from quakefit.cluster.profiles import BatchProfile

_SOONEST, _LATEST = 2.0, 60.0  # seconds between questions to the batch system
_MOST_ROUNDS = 3  # of jobs that fail to start, or that finish no task


def job_of(worker: Any) -> str:
    """A worker is named after its job, as CLUSTER-JOB or CLUSTER-JOB-CORE."""
    return "-".join(str(worker.name).split("-")[:2])


class IdleRounds:
    """Counts how often every job has been replaced since a task last ended. A worker that retires
    drops its task, and Dask would hand that to the next for ever."""

    def __init__(self) -> None:
        self._tasks, self._jobs, self._count = frozenset[str](), set[str](), 0

    def after(self, present: set[str], tasks: Collection[str]) -> int:
        """The count, given the jobs and the tasks that the scheduler has now."""
        if self._tasks != (tasks := frozenset(tasks)) or not tasks:
            self._tasks, self._jobs, self._count = tasks, present, 0
        elif not self._jobs & present:
            self._jobs, self._count = present, self._count + bool(self._jobs)
        return self._count


class JobMonitor(threading.Thread):
    """Tells Dask of jobs that have left the queue, so that it asks for new ones. By itself it
    notices neither a job with several workers nor one that ends before a worker connects."""

    def __init__(self, profile: BatchProfile, client: Client) -> None:
        super().__init__(daemon=True)
        self._profile, self._client = profile, client
        self.stopped, self.fault = threading.Event(), ""

    def run(self) -> None:
        cluster, served, false_starts = self._client.cluster, set[str](), 0
        asked, since, absent = 0.0, time.monotonic(), dict[str, Any]()
        idle = IdleRounds()
        while not self.stopped.wait(0.5):
            present = set(map(job_of, list(cluster.scheduler.workers.values())))
            if idle.after(present, list(cluster.scheduler.tasks)) == _MOST_ROUNDS:
                return self._stop(
                    "Workers keep retiring before a task ends. Raise workers.walltime, and run "
                    "again: what is stored is kept."
                )
            served |= present
            before = absent.keys()
            absent = {
                name: job for name, job in dict(cluster.workers).items() if name not in present
            }
            now, false_starts = time.monotonic(), 0 if present else false_starts
            since = since if absent.keys() == before else now
            if not absent or now - asked < min(_LATEST, max(_SOONEST, (now - since) / 4)):
                continue
            with suppress(QuakefitError):  # a busy controller says nothing about the jobs
                asked, queued = now, queued_jobs(self._profile)
                if not (gone := [name for name in absent if absent[name].job_id not in queued]):
                    continue
                # While another job still waits its turn, a refusal may be only a quota.
                false_starts += len(gone) == len(absent) and not served.intersection(gone)
                if false_starts == _MOST_ROUNDS:
                    cause = absent[gone[0]].refusal or "Their jobs end at once."
                    return self._stop(f"No worker can start. {cause}")
                if any(absent[name].refusal for name in gone) and len(gone) < len(cluster.workers):
                    self.stopped.wait(_LATEST)
                cluster.sync(cluster.scale_down, gone)

    def _stop(self, fault: str) -> None:
        self.fault = fault
        self._client.close()
