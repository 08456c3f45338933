"""A lock between processes that does not outlive its holder, on any file system.

The system frees an `flock` when its holder dies. Some cluster file systems have none. There the
holder renews a lease, which a contender takes over once it has watched it stand still.
"""

import _thread
import errno
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

LEASE_SECONDS = 45.0
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def locked(path: Path, timeout: float) -> Iterator[None]:
    """Hold the lock at `path`. Raises TimeoutError if a live process still has it after `timeout`
    seconds, to which the wait for a lease to expire is added."""
    lock: filelock.BaseFileLock = filelock.FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(timeout)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        lock = filelock.SoftFileLease(
            _lease(path), lease_duration=LEASE_SECONDS, on_compromise=_stop
        )
        lock.acquire(timeout + 1.2 * LEASE_SECONDS, poll_interval=LEASE_SECONDS / 100)
    try:
        yield
    finally:
        lock.release()


def is_locked(path: Path) -> bool:
    """Whether a live process holds the lock. Another user's lock is taken to be held."""
    try:
        with filelock.FileLock(path, timeout=0, fallback_to_soft=False):
            return False
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            return True
    try:
        return time.time() - _lease(path).stat().st_mtime < LEASE_SECONDS
    except FileNotFoundError:
        return False


def _lease(path: Path) -> Path:
    return path.with_name(f"{path.name}.lease")


def _stop(loss: filelock.LeaseCompromise) -> None:
    """A holder that was suspended for too long must not write beside its successor."""
    logging.getLogger("quakefit").error("%s: another run may have taken over.", loss.lock_file)
    _thread.interrupt_main()
