"""Analyses of one model, in the calling process."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from quakefit.api.models import with_units
from quakefit.base.errors import InputError
from quakefit.base.toml_files import validated
from quakefit.campaigns.config.analysis import AnalysisTable
from quakefit.mechanics import solving
from quakefit.mechanics.analysis import HISTORY_STEP, Motion, components
from quakefit.mechanics.built import with_p_delta
from quakefit.mechanics.model import Model
from quakefit.motions.record import Record, checked_numbers
from quakefit.store.cases import channel_labels, columns_of, response_variables
from quakefit.store.variables import COORDINATES, ENDING

_DIRECTIONS = ("x", "y")
_PUSHOVER_UNITS = {"base_shear": "N", "overturning_moment": "N*m", "uplift": "m", "pt_force": "N"}


def analyse(
    model: Model, records: Record | Sequence[Motion], scale: ArrayLike = 1.0, **analysis: Any
) -> xr.Dataset:
    """Run a nonlinear response-history analysis of a model under each record.

    Parameters
    ----------
    model : Model
        From `read_model`, `sdof`, `shear_building` or `sccbf`.
    records : Record or sequence of Record
        From `load_suite` or `read_records`. Channels that are not horizontal ground motion
        are left out. A 3D model takes
        both horizontal components of each recording, or the pairs that you give it.
    scale : float or sequence of float
        A factor on every record. With several, each record is run at each.
    **analysis
        The keys of a job's `[analysis]`, such as `histories`, `elements`, `solver`, `p_delta`
        and `collapse_drift`. Times are in s.

    Returns
    -------
    xarray.Dataset
        By `record`, with the variables of a campaign's store, in SI: `status`, `end_time`,
        `peak_roof_drift`, `peak_base_shear` and the other peaks. `histories=True` adds
        `roof_drift`, `base_shear` and the others by `time`. `elements=[tags]` adds those
        elements' forces and deformations.

    Examples
    --------
    >>> import quakefit as qf
    >>> model = qf.sdof(period=0.5, strength=0.3, height=6)
    >>> result = analyse(model, qf.load_suite("p695-far")[:4], scale=1.5, histories=True)
    >>> result.base_shear.dims
    ('record', 'time')
    """
    table = validated(AnalysisTable, with_units(analysis), "analyse", "quick")
    if table.audit:
        raise InputError('audit is for campaigns. To compare, run again with solver="opensees".')
    model, settings = with_p_delta(_model(model), table.p_delta), table.settings
    variables = ENDING | response_variables([model], settings)
    factors = checked_numbers(np.ravel(scale), "scale").tolist()
    if not factors or min(factors) <= 0:
        raise InputError(f"scale must be one or more positive factors, not {scale!r}.")
    motions = _motions(records, table.component_count(model))
    cases = [(motion, factor) for motion in motions for factor in factors]
    scaled = [[replace(r, acc=r.acc * factor) for r in motion] for motion, factor in cases]
    singles = [parts[0] if len(parts) == 1 else parts for parts in scaled]
    columns = columns_of(solving.analyse(model, singles, settings), variables)

    names = (m[0].name if len(m) == 1 else m[0].recording for m, _ in cases)
    labels: dict[str, Any] = {
        "record": [n if f == 1 else f"{n}@{f:g}" for n, (_, f) in zip(names, cases, strict=True)],
        "recording": [motion[0].recording for motion, _ in cases],
        "scale_factor": [factor for _, factor in cases],
        "storey": np.arange(1, len(model.storey_heights) + 1),
    }
    if settings.histories:
        samples = max(map(settings.history_samples, motions))
        labels["time"] = (np.arange(samples) * HISTORY_STEP).round(6)
    if settings.elements:
        labels["element"] = channel_labels([model], settings)
    result = xr.Dataset(
        coords={n: (COORDINATES[n].dims, v, COORDINATES[n].attrs) for n, v in labels.items()},
        attrs={"solver": solving.choose_solver(model, settings).solver},
    )
    for name, variable in variables.items():
        if set(dims := variable.dims[1:]) <= set(result.sizes):
            result[name] = (
                dims,
                _filled(columns.get(name), [result.sizes[d] for d in dims]),
                variable.attrs,
            )
    return result


def modes(model: Model, solver: str = "auto") -> xr.Dataset:
    """Find a model's modes of vibration.

    Parameters
    ----------
    model : Model
        A script's modes are those after gravity. Those of the models that quakefit builds leave
        out P-Δ.
    solver : {"auto", "native", "opensees"}

    Returns
    -------
    xarray.Dataset
        By `mode`, from the longest period down: `period` in s, `mass_participation` as a share,
        `participation_factor`, and `shape` by `storey`. A 3D model's have a `direction` too. The
        attribute `fundamental_period` is T₁, that of the mode with the most mass along x.

    Examples
    --------
    >>> import quakefit as qf
    >>> round(modes(qf.sdof(period=0.5, strength=0.3, height=6)).fundamental_period, 6)
    0.5
    """
    found = solving.modes(_model(model), solver)
    count, directions, storeys = found.shapes.shape
    by_direction = ("mode", "direction")
    result = xr.Dataset(
        {
            "period": ("mode", found.periods, {"units": "s"}),
            "mass_participation": (by_direction, found.participation),
            "participation_factor": (by_direction, found.factors),
            "shape": ((*by_direction, "storey"), found.shapes),
        },
        {
            "mode": np.arange(1, count + 1),
            "direction": list(_DIRECTIONS[:directions]),
            "storey": np.arange(1, storeys + 1),
        },
        {"fundamental_period": found.period},
    )
    return result if directions > 1 else result.squeeze("direction", drop=True)


def pushover(
    model: Model,
    drifts: ArrayLike | None = None,
    pattern: ArrayLike | None = None,
    *,
    increment: float | None = None,
    p_delta: bool = True,
    solver: str = "auto",
) -> xr.Dataset:
    """Run a static pushover along x, monotonic or cyclic.

    Parameters
    ----------
    model : Model
    drifts : float or sequence of float, optional
        The roof goes to each of these drift ratios in turn, as in `[0.02, -0.02, 0]`. By default
        it goes to 10%, or until the base shear has fallen to half of its peak. The curve ends
        early where no equilibrium is found.
    pattern : sequence of float, optional
        The floors' forces, in proportion. By default, their masses times the fundamental mode.
    increment : float, optional
        The step in roof drift, 1e-4 by default.
    p_delta : bool
    solver : {"auto", "native", "opensees"}

    Returns
    -------
    xarray.Dataset
        By `step`: `roof_drift`, `base_shear` in N, `overturning_moment` in N·m, and
        `storey_drift` by `storey`.

    Examples
    --------
    >>> import quakefit as qf
    >>> model = qf.sdof(period=0.5, strength=0.3, height=6, hardening=0, weight="100 kN")
    >>> round(float(pushover(model, 0.02, p_delta=False).base_shear.max()))
    30000
    """
    targets, forces = (
        None if values is None else checked_numbers(np.ravel(values), name).tolist()
        for name, values in (("drifts", drifts), ("pattern", pattern))
    )
    curve = solving.pushover(
        with_p_delta(_model(model), p_delta), targets, forces, increment, solver
    )
    return xr.Dataset(
        {
            name: (
                ("step", "storey")[: np.ndim(values)],
                values,
                {"units": _PUSHOVER_UNITS.get(name, "1")},
            )
            for name, values in curve.items()
        },
        {"storey": np.arange(1, len(model.storey_heights) + 1)},
    )


def _model(model: Any) -> Model:
    if not isinstance(model, Model):
        raise InputError(f"give a model, as from qf.read_model or qf.sdof, not {model!r:.60}.")
    return model


def _motions(records: Any, count: int) -> list[tuple[Record, ...]]:
    """Of `count` components each, unless they come as pairs."""
    from quakefit.motions.recordings import ground_motions, paired

    listed = list(records) if isinstance(records, list | tuple) else [records]
    parts = [
        part for each in listed for part in (each if isinstance(each, list | tuple) else [each])
    ]
    if not all(isinstance(part, Record) for part in parts):
        raise InputError("give records, as from qf.load_suite, qf.read_records or qf.Record.")
    if not (horizontal := parts and ground_motions(parts)):
        raise InputError("there is no record of horizontal motion.")
    if not all(isinstance(each, Record) for each in listed):
        if len(horizontal) < len(parts):
            raise InputError("both of a pair must be horizontal ground motions.")
        return list(map(components, listed))
    return list(paired(horizontal)) if count == 2 else [(record,) for record in horizontal]


def _filled(values: np.ndarray | None, shape: list[int]) -> np.ndarray:
    """With NaN where cases ended early."""
    if values is None:
        return np.full(shape, np.nan)
    if values.dtype.kind != "f":
        return values.astype(object)
    lacking = [(0, full - size) for full, size in zip(shape, values.shape, strict=True)]
    return (
        np.pad(values, lacking, constant_values=np.nan) if list(values.shape) != shape else values
    )
