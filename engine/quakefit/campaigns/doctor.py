"""Checks of an install, and of a cluster profile."""

import platform
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from quakefit.base.compiled.jit import cache_folder
from quakefit.base.errors import QuakefitError
from quakefit.campaigns.progress import Progress
from quakefit.campaigns.workers import Workers
from quakefit.cluster import batch_systems
from quakefit.cluster.executor import DaskExecutor
from quakefit.cluster.profiles import BatchProfile, load_profile
from quakefit.mechanics.opensees import solver
from quakefit.motions.spectra import response_spectrum


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "fault"]
    text: str


def findings(cluster: Path | None, start: bool) -> Iterator[Finding]:
    profile = load_profile(cluster) if cluster else None
    yield from examined()
    try:
        if isinstance(profile, BatchProfile):
            batch_systems.check_commands(profile)
            batch_systems.queued_jobs(profile)
            yield Finding("ok", f"{cluster} is sound, and {profile.kind.upper()} answers")
        if start or not (profile is None or isinstance(profile, BatchProfile)):
            with Workers(Progress(True), cluster=cluster) as pool:
                with DaskExecutor(pool.client, "doctor") as executor:
                    (remote,) = executor.map(examined, None, [None])
                yield from (Finding(verdict, f"On a worker: {text}") for verdict, text in remote)
    except QuakefitError as error:
        yield Finding("fault", str(error))


def examined(*_: None) -> list[Finding]:
    versions = f"quakefit {metadata.version('quakefit')} on Python {platform.python_version()}"
    return [Finding("ok", versions), _scratch(), _opensees(), _kernels()]


def _scratch() -> Finding:
    try:
        return Finding("ok", f"Temporary files go to {tempfile.gettempdir()}")
    except OSError:
        return Finding("fault", "No temporary folder can be written. Set TMPDIR to one.")


def _opensees() -> Finding:
    try:
        return Finding("ok", f"OpenSees {solver.version()} runs in a child process")
    except (QuakefitError, OSError) as error:
        return Finding("warning" if not solver.installed() else "fault", str(error))


def _kernels() -> Finding:
    # An undamped oscillator under a step overshoots to twice the step.
    if abs(response_spectrum([1.0] * 400, 0.005, [0.5], damping=0.0)[0] - 2) > 0.01:
        return Finding(
            "fault", "A kernel gives a wrong answer. Set NUMBA_CACHE_DIR to a new folder."
        )
    if folder := cache_folder():
        return Finding("ok", f"Kernels compile, and are kept in {folder}")
    advice = "so every process compiles them again. Set NUMBA_CACHE_DIR to a folder of your own."
    return Finding("warning", f"Kernels cannot be kept in the install or at home, {advice}")
