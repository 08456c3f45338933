"""Getting a Dask client."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from multiprocessing import resource_tracker

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security

from quakefit.base.errors import InputError, QuakefitError
from quakefit.cluster import dashboard
from quakefit.cluster.profiles import SchedulerProfile

_STARTS = 5
# Dask's own watch on its processes takes a few percent of a core from each.
QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.worker.memory.monitor-interval": "1s",
}
# By default, two crashes close together shrink a cluster for good.
SETTINGS = QUIET | {"distributed.deploy.lost-worker-timeout": "24h"}


@contextmanager
def local_client(workers: int | None) -> Iterator[Client]:
    """Worker processes on this machine, with nothing that other machines can reach."""
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(SETTINGS))
        stack.enter_context(_script_not_repeated())
        with interrupts_held():
            cluster = stack.enter_context(_local_cluster(workers or CPU_COUNT))
            client = stack.enter_context(Client(cluster, set_as_default=False))
        yield client


def _local_cluster(workers: int) -> LocalCluster:
    """Dask replaces a worker that dies at any time but while it starts."""
    for _ in range(_STARTS):
        try:
            return LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host=dashboard.LOOPBACK,
                scheduler_kwargs=dashboard.scheduler_options(),
                preload=[dashboard.__name__],
                security=True,  # or any other user of the machine could run code as this one
                silence_logs=logging.CRITICAL,
            )
        except RuntimeError as error:
            cause = error.__cause__ or error
    raise QuakefitError(f"The workers do not start ({cause}). Check the memory, or try fewer.")


@contextmanager
def scheduler_client(profile: SchedulerProfile) -> Iterator[Client]:
    """A client of a scheduler that already runs."""
    files = {
        "ca_file": profile.ca_file,
        "client_cert": profile.certificate,
        "client_key": profile.key,
    }
    try:
        security = Security(**{f"tls_{name}": str(file) for name, file in files.items() if file})
        client = Client(profile.address, security=security, set_as_default=False, timeout=10)
    except (OSError, ValueError, TypeError, RuntimeError):
        raise InputError(
            f"No Dask scheduler answers at {profile.address}, or it refuses this client. Check "
            "that it runs. One with TLS needs its certificates: see `quakefit init scheduler`."
        ) from None
    with client:
        yield client


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Put Ctrl-C off to the end of the block, and keep it from the processes started there.

    A terminal sends it to every worker too, and an interrupted analysis would pass for a failure.
    """
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # it would undo the mask as it starts
    caught: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if caught:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def _script_not_repeated() -> Iterator[None]:
    """Spare a caller's script the `if __name__ == "__main__"` guard.

    A spawned worker runs the main module again, unless that module's spec is named "__main__".
    """
    main = sys.modules["__main__"]
    spec = getattr(main, "__spec__", None)
    main.__spec__ = ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = spec
