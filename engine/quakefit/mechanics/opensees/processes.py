"""OpenSees runs in child processes, and each analysis in one of its own.

It keeps one model in global state, and answers some bad input by ending its process. Two analyses
on threads of one process give wrong results with no error.
"""

import importlib.util
import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NamedTuple, TypeVar

from quakefit.base.errors import InputError, QuakefitError
from quakefit.mechanics.opensees import child

Result = TypeVar("Result")
MISSING = (
    "OpenSeesPy is not installed. Run `pip install openseespy`: it has builds for x86-64 Linux "
    "and, on Python 3.12, for Windows and Apple silicon."
)
_MESSAGE_LENGTH = 600
_ATTEMPTS = 3
_STOPPED_FROM_OUTSIDE = (-1, -2, -9, -15)  # by SIGHUP, SIGINT, SIGKILL or SIGTERM
# Takes a file for the output, and gives the exit code (None at the time limit) and the result.
_Start = Callable[[IO[bytes] | None], tuple[int | None, bytes]]


class Watch(NamedTuple):
    seconds: float | None = None  # after which a child is stopped
    echo: bool = False  # its output goes to this process's standard error


UNWATCHED = Watch()


class OpenSeesError(QuakefitError):
    """A child process ended without a result. The message is the last that OpenSees wrote."""


def installed() -> bool:
    return importlib.util.find_spec("openseespy") is not None


def require() -> None:
    if not installed():
        raise InputError(MISSING)


def in_child(
    function: Callable[..., Result], *arguments: Any, watch: Watch = UNWATCHED
) -> tuple[Result, str]:
    """Call a module-level function in a new process. Gives its result and the end of its output.

    An `InputError` in the function is raised here. Any other ending is an `OpenSeesError`.
    """
    require()
    call = pickle.dumps((function, arguments))
    return _watched(lambda output: _spawn(call, output, watch.seconds), watch)


def isolated(
    function: Callable[..., Result], *arguments: Any, watch: Watch = UNWATCHED
) -> tuple[Result, str]:
    """`in_child`, for a child process to call: on Linux it forks, which takes no time."""
    if sys.platform != "linux":
        return in_child(function, *arguments, watch=watch)
    return _watched(lambda output: _fork(function, arguments, output, watch.seconds), watch)


def _watched(start: _Start, watch: Watch) -> tuple[Any, str]:
    for _ in range(_ATTEMPTS):
        with tempfile.TemporaryFile() as output:
            code, answer = start(None if watch.echo else output)
            output.seek(max(0, output.seek(0, os.SEEK_END) - 100 * _MESSAGE_LENGTH))
            log = " ".join(output.read().decode(errors="replace").split())[-_MESSAGE_LENGTH:]
        # A job's walltime or a cancel stops a child from outside, through no fault of its case.
        if code not in _STOPPED_FROM_OUTSIDE:
            break
        time.sleep(1)
    if code is None:
        raise OpenSeesError(f"Stopped at the time limit of {watch.seconds:g} s. {log}")
    # An exit code of 0 proves nothing: OpenSees leaves with it on some errors.
    if code or not answer:
        raise OpenSeesError(f"OpenSees gave no result (exit code {code}). {log}")
    if isinstance(result := pickle.loads(answer), QuakefitError):
        raise result
    return result, log


def _spawn(call: bytes, output: Any, seconds: float | None) -> tuple[int | None, bytes]:
    # MPI would wait for a launcher that these variables promise, as under srun.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PMI")}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    environment["OMP_NUM_THREADS"] = environment["OPENBLAS_NUM_THREADS"] = "1"
    environment["PYTHONHASHSEED"] = "0"  # a script may loop over a set of names
    process = subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", child.__name__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=output,
        env=environment,
        start_new_session=True,  # or Ctrl-C would make a failed case of it
    )
    # The child ends when this closes, so `communicate` must not get hold of it.
    lifeline, process.stdin = process.stdin, None
    assert lifeline
    with process, lifeline:
        try:
            with suppress(BrokenPipeError), open(lifeline.fileno(), "wb", closefd=False) as pipe:
                pipe.write(call)
            answer = process.communicate(timeout=seconds)[0]
            return process.returncode, answer
        except subprocess.TimeoutExpired:
            return None, b""
        finally:
            process.kill()


def _fork(
    function: Callable[..., Any], arguments: tuple[Any, ...], output: Any, seconds: float | None
) -> tuple[int | None, bytes]:
    reading, writing = os.pipe()
    if not (process := os.fork()):
        for stream in (1, 2) if output else ():
            os.dup2(output.fileno(), stream)
        child.answer(lambda: function(*arguments), writing)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        if not (in_time := bool(select.select([pipe], [], [], seconds)[0])):
            os.kill(process, signal.SIGKILL)
        answer = pipe.read() if in_time else b""
    code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    return code if in_time else None, answer
