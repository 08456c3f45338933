"""OpenSees, one fresh process for each analysis.

OpenSees keeps one model in global state, and answers some bad input by ending its process. Two
analyses on threads of one process give wrong results with no error.
"""

import importlib.util
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from quakefit.base.errors import InputError, QuakefitError
from quakefit.mechanics.analysis import FAILED, Analysis, Response
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import library, scripted, shaking, statics
from quakefit.mechanics.opensees.scripts import Script

Result = TypeVar("Result")
MISSING = (
    "OpenSeesPy is not installed. Run `pip install openseespy`: it has builds for x86-64 Linux "
    "and, on Python 3.12, for Windows and Apple silicon."
)
_MESSAGE_LENGTH = 600
_ATTEMPTS = 3
_STOPPED_FROM_OUTSIDE = (-1, -2, -9, -15)  # by SIGHUP, SIGINT, SIGKILL or SIGTERM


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


def version() -> str:
    """The release of OpenSees that runs here, as it names itself."""
    return in_child(library.version)[0]


def analyse(
    model: Model | scripted.Scripted,
    record: Any,
    analysis: Analysis,
    watch: Watch = UNWATCHED,
    script: Script | None = None,
) -> Response:
    """The model's response to a record. A crash is a failed case, like any other."""
    try:
        if script is None:
            response, log = in_child(shaking.shake, model, record, analysis, watch=watch)
        else:
            response, log = _in_folder(scripted.shake, script, model, record, analysis, watch=watch)
    except OpenSeesError as error:
        return Response(FAILED, float("nan"), message=str(error))
    if response.status == FAILED:
        return replace(response, message=f"{response.message} {log}")
    return response


def outlines(
    script: Script, models: dict[str, scripted.Scripted], seconds: float
) -> list[scripted.Outline]:
    """Build each of a user's models once. One that cannot be built is bad input."""
    try:
        return _in_folder(scripted.outlines, script, models, watch=Watch(seconds))[0]
    except OpenSeesError as error:
        cause, found, last = str(error).rpartition("Building ")
        ending = cause.partition(". ")[0] + ". " if found and "Error: " not in last else ""
        raise InputError(f"{ending}{found}{last}") from None


def _in_folder(
    function: Callable[..., Result], script: Script, *arguments: Any, watch: Watch
) -> tuple[Result, str]:
    with tempfile.TemporaryDirectory(prefix="quakefit-") as folder:
        for name, content in script.files.items():  # here, where a full disk fails no case
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        return in_child(function, script._replace(files={}), folder, *arguments, watch=watch)


def periods(model: Model) -> np.ndarray:
    """One period for each floor, in seconds, longest first."""
    return in_child(statics.periods, model)[0]


def pushover(
    model: Model, pattern: Sequence[float], drifts: Sequence[float], increment: float = 5e-5
) -> dict[str, np.ndarray]:
    """A static cyclic pushover: the roof goes to each of `drifts` in steps of `increment`.

    Floor forces keep the proportions of `pattern`. Gives `roof_drift`, `base_shear` (N),
    `overturning_moment` (N·m), `uplift` (m) and `pt_force` (N) at each step.
    """
    if len(pattern) != len(model.floors) - 1 or not 0 < sum(pattern) < np.inf:
        raise InputError(
            f"pattern needs {len(model.floors) - 1} forces, one for each floor, and a positive sum."
        )
    if not all(abs(drift) < 1 for drift in drifts):
        raise InputError(f"drifts are ratios, such as 0.02 for 2%, not {list(drifts)}.")
    if not 0 < increment < 1:
        raise InputError(f"increment must be a positive drift, such as 5e-5, not {increment!r}.")
    return in_child(statics.push, model, list(pattern), list(drifts), increment)[0]


def in_child(
    function: Callable[..., Result], *arguments: Any, watch: Watch = UNWATCHED
) -> tuple[Result, str]:
    """Call a module-level function in a new process. Gives its result and the end of its output."""
    require()
    call = pickle.dumps((function, arguments))
    for _ in range(_ATTEMPTS):
        with tempfile.TemporaryFile() as output:
            code, result = _run(call, None if watch.echo else output, watch.seconds)
            output.seek(max(0, output.seek(0, os.SEEK_END) - 100 * _MESSAGE_LENGTH))
            log = " ".join(output.read().decode(errors="replace").split())[-_MESSAGE_LENGTH:]
        # A job's walltime or a cancel stops a child from outside, through no fault of its case.
        if code not in _STOPPED_FROM_OUTSIDE:
            break
        time.sleep(1)
    if code is None:
        raise OpenSeesError(f"Stopped at the time limit of {watch.seconds:g} s. {log}")
    # An exit code of 0 proves nothing: OpenSees leaves with it on some errors.
    if code or not result:
        raise OpenSeesError(f"OpenSees gave no result (exit code {code}). {log}")
    return pickle.loads(result), log


def _run(call: bytes, output: Any, seconds: float | None) -> tuple[int | None, bytes]:
    """The child's exit code, or None if it ran out of time, and what it gave back."""
    # MPI would wait for a launcher that these variables promise, as under srun.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PMI")}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    environment["OMP_NUM_THREADS"] = environment["OPENBLAS_NUM_THREADS"] = "1"
    child = subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", "quakefit.mechanics.opensees.child"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=output,
        env=environment,
        start_new_session=True,  # or Ctrl-C would make a failed case of it
    )
    # The child ends when this closes, so `communicate` must not get hold of it.
    lifeline, child.stdin = child.stdin, None
    assert lifeline
    with child, lifeline:
        try:
            with suppress(BrokenPipeError):
                lifeline.write(call)
            result = child.communicate(timeout=seconds)[0]
            return child.returncode, result
        except subprocess.TimeoutExpired:
            return None, b""
        finally:
            child.kill()
