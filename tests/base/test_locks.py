import errno
import re
import socket
import subprocess
import sys

import pytest

from quakefit.base import locks

fcntl = pytest.importorskip("fcntl")
HOLDER = """
import fcntl, pathlib, sys
def flock(*_): raise OSError({code}, "no flock here")
if {code}: fcntl.flock = flock
from quakefit.base import locks
locks.LEASE_SECONDS = 1.0
with locks.locked(pathlib.Path(sys.argv[1]), 0):
    print("held", flush=True)
    input()
"""


@pytest.mark.parametrize("code", [0, errno.ENOSYS, errno.ENOLCK])
def test_a_lock_keeps_others_out_until_its_holder_is_killed(tmp_path, monkeypatch, code):
    def flock(*_):
        raise OSError(code, "no flock here")

    if code:
        monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1.0)
    command = [sys.executable, "-c", HOLDER.format(code=code), path := tmp_path / "lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        assert locks.is_locked(path)
        with pytest.raises(TimeoutError), locks.locked(path, 0):
            pass
        holder.kill()
    if code:  # as if the holder had been on another node, where its death cannot be seen
        lease = tmp_path / "lock.lease"
        text, count = re.subn(re.escape(socket.gethostname()), "elsewhere", lease.read_text())
        assert count and lease.write_text(text)
    with locks.locked(path, 1):
        assert locks.is_locked(path)
    assert not locks.is_locked(path)
