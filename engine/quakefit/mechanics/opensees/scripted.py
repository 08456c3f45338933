"""Building and shaking a user's own OpenSeesPy model. For child processes only."""

import math
import os
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any, NamedTuple

import numpy as np

from quakefit.mechanics.analysis import (
    BLOCK,
    COLLAPSED,
    FAILED,
    FINISHED,
    NO_CONVERGENCE,
    Analysis,
    Response,
)
from quakefit.mechanics.opensees.library import opensees
from quakefit.mechanics.opensees.scripts import Script
from quakefit.mechanics.opensees.stepping import ALGORITHMS, advance
from quakefit.motions.record import Record

_TAG = 1_987_654_321  # far from any of the user's
_KEYS = ("floors", "heights", "period", "responses", "analysis")


class Scripted(NamedTuple):
    parameters: dict[str, Any]
    metre: float  # in the model's unit of length


class Outline(NamedTuple):
    """What a campaign must know of a model before any analysis."""

    period: float
    heights: list[float]  # of the storeys, in m
    responses: dict[str, str]  # the unit of each that the user named


class _Built(NamedTuple):
    floors: list[int]  # from the base up
    heights: np.ndarray
    responses: dict[str, tuple[Callable[[], Any], str]]
    given: Mapping[str, Any]


def outlines(script: Script, folder: str, models: dict[str, Scripted]) -> list[Outline]:
    function, found = _unpacked(script, folder), []
    for name, model in models.items():
        print(f"Building {name}:", file=sys.stderr)
        built = _build(function, model)
        for reading, _ in built.responses.values():
            _size(reading)
        period = built.given.get("period") or _first_period()
        units = {key: unit for key, (_, unit) in built.responses.items()}
        found.append(Outline(float(f"{period:.6g}"), (built.heights / model.metre).tolist(), units))
    return found


def shake(
    script: Script, folder: str, model: Scripted, record: Record, analysis: Analysis
) -> Response:
    built, ops = _build(_unpacked(script, folder), model), opensees()
    ops.timeSeries(
        "Path", _TAG, "-dt", record.dt, "-values", *(record.acc * model.metre).tolist(), 0.0
    )
    ops.pattern("UniformExcitation", _TAG, 1, "-accel", _TAG)
    _equations()
    ops.test("NormDispIncr", 1e-8 * model.metre, 25)
    ops.algorithm(*ALGORITHMS[0])
    ops.integrator("Newmark", 0.5, 0.25)
    built.given.get("analysis", lambda: None)()
    ops.analysis("Transient")

    steps = math.ceil(BLOCK / min(analysis.opensees_step or 0.005, record.dt) - 1e-9)
    times = np.arange(1, steps + 1) * (size := BLOCK / steps)
    ground = np.arange(record.npts + 1) * record.dt, np.append(record.acc, 0.0)
    rest = np.array([ops.nodeDisp(node, 1) for node in built.floors])
    peaks: dict[str, Any] = {}
    roofs = []
    for block in range(analysis.blocks(record)):
        rows = []
        for _ in range(steps):
            if not advance(lambda step: ops.analyze(1, step), size):
                time = float(ops.getTime())
                return Response(FAILED, time, message=f"{NO_CONVERGENCE} at {time:.4f} s.")
            moving = [
                read(node, 1) for read in (ops.nodeDisp, ops.nodeAccel) for node in built.floors
            ]
            rows.append([*moving, *(_size(reading) for reading, _ in built.responses.values())])
        if not np.isfinite(rows).all():
            return Response(FAILED, block * BLOCK, message="A response is not a finite number.")
        moved, relative, own = np.split(np.array(rows), [len(rest), 2 * len(rest)], axis=1)
        moved, below = moved - rest, np.interp(block * BLOCK + times, *ground)
        roofs.append((roof := (moved[:, -1] - moved[:, 0]) / built.heights.sum()).mean())
        readings = {
            "peak_roof_drift": roof,
            "peak_storey_drift": np.diff(moved) / built.heights,
            "peak_floor_acceleration": relative[:, 1:] / model.metre + below[:, None],
            **{f"peak_{name}": values for name, values in zip(built.responses, own.T, strict=True)},
        }
        peaks = {n: np.maximum(abs(v).max(axis=0), peaks.get(n, 0.0)) for n, v in readings.items()}
        if peaks["peak_storey_drift"].max() > analysis.collapse_drift:
            return Response(COLLAPSED, round((block + 1) * BLOCK, 6))
    weights = np.hanning(analysis.tail_blocks + 2)[1:-1]
    residual = abs(weights @ roofs[-analysis.tail_blocks :] / weights.sum())
    return Response(
        FINISHED, round(len(roofs) * BLOCK, 6), peaks | {"residual_roof_drift": residual}
    )


def _unpacked(script: Script, folder: str) -> Callable[..., Any]:
    """The folder is this process's alone, so recorders' files collide with no other case's."""
    opensees()  # so that the user's own import finds it loaded, with its port closed
    os.chdir(folder)
    sys.path.insert(0, folder)
    if isinstance(script.entry, bytes):
        return pickle.loads(script.entry)
    # By its path, since its name may be taken.
    spec: Any = spec_from_file_location("quakefit_model", script.entry[0])
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, script.entry[1])


def _build(function: Callable[..., Any], model: Scripted) -> _Built:
    (ops := opensees()).wipe()
    given = function(**model.parameters)
    if not isinstance(given, Mapping) or "floors" not in given or set(given) - set(_KEYS):
        raise ValueError(
            f'it must return a dict with "floors", and no keys but {", ".join(_KEYS)}.'
        )
    ops.loadConst("-time", 0.0)
    ops.wipeAnalysis()
    floors = [int(node) for node in given["floors"]]
    if len(floors) < 2 or set(floors) - set(ops.getNodeTags()):
        raise ValueError('"floors" must list a node of the base, and then one of each floor.')
    heights = np.array(given["heights"] if "heights" in given else _heights(floors), float)
    if heights.shape != (len(floors) - 1,) or not (heights > 0).all():
        raise ValueError('each floor must be above the last. Or return the storeys\' "heights".')
    named = given.get("responses", {}).items()
    responses = {
        name: own if isinstance(own, tuple) else (own, "as modelled") for name, own in named
    }
    for name in (name for name, (reading, _) in responses.items() if not callable(reading)):
        raise ValueError(f"the response {name} must be a function. Put `lambda:` before it.")
    return _Built(floors, heights, responses, given)


def _heights(floors: Sequence[int]) -> Any:
    """Along whichever axis, other than x, they rise the most."""
    rises = np.diff([[*opensees().nodeCoord(node)[1:], 0.0] for node in floors], axis=0)
    return rises[:, rises.sum(axis=0).argmax()]


def _size(reading: Callable[[], Any]) -> float:
    """The largest magnitude of a number, or of a list of them."""
    return abs(value) if isinstance(value := reading(), float) else float(np.abs(value).max())


def _equations() -> None:
    ops = opensees()
    ops.constraints("Transformation")
    ops.numberer("RCM")
    ops.system("BandGeneral" if len(ops.getNodeTags()) < 1000 else "UmfPack")


def _first_period() -> float:
    ops = opensees()
    _equations()
    try:
        (square,) = ops.eigen(1)
    except ops.OpenSeesError:  # ARPACK needs more degrees of freedom than modes
        (square,) = ops.eigen("-fullGenLapack", 1)
    if not 0 < square < 1e12:
        raise ValueError(
            'it has no first period. Check its masses and supports, or return "period".'
        )
    return 2 * math.pi / math.sqrt(square)
