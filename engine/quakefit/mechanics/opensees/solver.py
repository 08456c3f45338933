"""Analyses of any model in OpenSees, each in a process of its own."""

import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from quakefit.base.errors import InputError, QuakefitError
from quakefit.mechanics.analysis import (
    FAILED,
    Analysis,
    Modes,
    Motion,
    Response,
    check_motions,
    check_pushover,
    pushover_path,
)
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import library, shaking, statics
from quakefit.mechanics.opensees import modes as vibration
from quakefit.mechanics.opensees.processes import (
    MISSING,
    UNWATCHED,
    OpenSeesError,
    Watch,
    in_child,
    installed,
    isolated,
    require,
)
from quakefit.mechanics.opensees.shaking import Setup
from quakefit.mechanics.opensees.systems import fastest_system
from quakefit.mechanics.recorders import Recorders

__all__ = [
    "MISSING",
    "UNWATCHED",
    "OpenSeesError",
    "Watch",
    "analyse",
    "analyse_all",
    "cases_in_call",
    "in_child",
    "installed",
    "modes",
    "periods",
    "pushover",
    "require",
    "version",
]

_FEW_ELEMENTS = 100
_GRACE = 1.1  # a case ends itself at its time limit, with its peaks. One that hangs is killed.
_TRIAL_LIMIT = 3600.0  # s. It is long, so that a busy machine makes the same choice.
_SETUPS: dict[str, Setup] = {}  # by the model's digest


def version() -> str:
    """The release of OpenSees that runs here, as it names itself."""
    return in_child(library.version)[0]


def analyse(model: Model, motion: Motion, analysis: Analysis) -> Response:
    """The model's response to a record, or a 3D model's to a pair of them, in SI."""
    return analyse_all(model, [motion], analysis)[0]


def analyse_all(model: Model, motions: Sequence[Motion], analysis: Analysis) -> list[Response]:
    """`analyse` for each motion, with one start of OpenSees. A crash fails only its own case."""
    check_motions(model, motions)
    Recorders(model, analysis)  # which refuses an unknown element
    scratch = (
        tempfile.TemporaryDirectory(prefix="quakefit-") if model.responses else nullcontext("")
    )
    with scratch as folder:
        if model.responses:
            model.responses.unpack(folder)  # here, where a full disk fails no case
        known, watch = _SETUPS.get(model.digest), Watch(echo=analysis.echo)
        try:
            answer, _ = in_child(_cases, model, motions, analysis, known, folder, watch=watch)
        except OpenSeesError as error:
            return [_failed(error)] * len(motions)
    responses, _SETUPS[model.digest] = answer
    return responses


def cases_in_call(model: Model) -> int:
    """How many suit one `analyse_all`. Starting OpenSees takes as long as a small case."""
    sections = any(command[0] == "beamIntegration" for command in model.commands)
    return 16 if model.scripted and len(model.elements) <= _FEW_ELEMENTS and not sections else 1


def modes(model: Model) -> Modes:
    """The first few modes, which include the one with the most mass."""
    return in_child(vibration.modes, model)[0]


def periods(model: Model) -> np.ndarray:
    """Those of `modes`, in seconds, longest first."""
    return modes(model).periods


def pushover(
    model: Model, pattern: Sequence[float], drifts: Sequence[float] | None, increment: float = 5e-5
) -> dict[str, np.ndarray]:
    """A static pushover: the roof goes to each of `drifts` in steps of `increment`.

    Floor forces keep the proportions of `pattern`. With `drifts` of None the roof goes to 10%, or
    until half the strength is lost. Gives `roof_drift`, `storey_drift`, `base_shear` (N) and
    `overturning_moment` (N·m) at each step, and a rocking frame's `uplift` (m) and `pt_force` (N).
    Where no equilibrium is found, the curve ends.
    """
    check_pushover(model, pattern, drifts, increment)
    return in_child(statics.push, model, list(pattern), *pushover_path(drifts, increment))[0]


def _cases(
    model: Model, motions: Sequence[Motion], analysis: Analysis, setup: Setup | None, folder: str
) -> tuple[list[Response], Setup]:
    library.opensees()
    watch = Watch(analysis.time_limit and analysis.time_limit * _GRACE + 1, analysis.echo)
    if setup is None:
        try:
            period = model.stated_period or isolated(vibration.modes, model)[0].period
            setup = Setup(fastest_system(model, Watch(_TRIAL_LIMIT)), period)
        except InputError as error:
            raise OpenSeesError(str(error)) from None
    responses = []
    for motion in motions:
        case = model, motion, analysis, setup, folder
        try:
            response, log = isolated(shaking.shake, *case, watch=watch)
        except QuakefitError as error:
            response, log = _failed(error), ""
        if response.status == FAILED:
            response = replace(response, message=f"{response.message} {log}".strip())
        responses.append(response)
    return responses, setup


def _failed(error: QuakefitError) -> Response:
    return Response(FAILED, float("nan"), message=str(error))
