"""Analyses of any model, in whichever solver can run it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import (
    Analysis,
    Modes,
    Motion,
    Response,
    check_pushover,
)
from quakefit.mechanics.floors import floor_masses
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import solver as opensees


class Choice(NamedTuple):
    solver: str  # "native" or "opensees"
    reason: str


def choose_solver(model: Model, analysis: Analysis | None = None) -> Choice:
    """The native solver, unless OpenSees is asked for or the model needs it."""
    asked = analysis.solver if analysis else "auto"
    if asked == "opensees":
        return Choice("opensees", "asked for")
    if not model.unsupported:
        return Choice("native", "all of the model is supported")
    causes = "; ".join(model.unsupported[:3])
    causes += f"; and {len(model.unsupported) - 3} more" if len(model.unsupported) > 3 else ""
    if asked == "native":
        raise InputError(f'the native solver lacks {causes}. Set solver = "auto" or "opensees".')
    return Choice("opensees", f"the native solver lacks {causes}")


def analyse(model: Model, motions: Sequence[Motion], analysis: Analysis) -> list[Response]:
    """The response to each motion: a record, or a pair of them for a 3D model."""
    if choose_solver(model, analysis).solver == "native":
        from quakefit.mechanics import native  # which loads Numba

        return native.analyse(model, motions, analysis)
    return opensees.analyse_all(model, motions, analysis)


def modes(model: Model, solver: str = "auto") -> Modes:
    """A script's modes are those after gravity. Other models' leave out P-Δ."""
    if choose_solver(model, Analysis(solver=solver)).solver == "opensees":
        return opensees.modes(model)
    if model.scripted:
        from quakefit.mechanics import native

        return native.methods(model).implicit.modes
    from quakefit.mechanics.assembly import Assembly

    assembly = Assembly(model)
    return assembly.modes(*assembly.linearised)


def pushover(
    model: Model,
    drifts: Sequence[float] | None = None,
    pattern: Sequence[float] | None = None,
    increment: float | None = None,
    solver: str = "auto",
) -> dict[str, np.ndarray]:
    """A static pushover along the model's first direction.

    Parameters
    ----------
    drifts
        The roof goes to each in turn. By default it goes to 10%, or until the base shear has
        fallen to half of its peak.
    pattern
        The floors' forces are in proportion to it. By default it is mass times the first mode.
    increment
        The step in roof drift, 1e-4 by default.

    Returns
    -------
    dict
        At each step, `roof_drift`, `base_shear` (N), `overturning_moment` (N·m) and `storey_drift`
        [step, storey]; and `uplift` (m) and `pt_force` (N) if the model has them. Where no
        equilibrium is found, the curve ends there.
    """
    if pattern is None:
        found = modes(model, solver)
        pattern = (floor_masses(model) * found.shapes[found.fundamental, 0]).tolist()
        pattern = pattern if sum(pattern) > 0 else [-force for force in pattern]
    increment = 1e-4 if increment is None else increment
    check_pushover(model, pattern, drifts, increment)
    if choose_solver(model, Analysis(solver=solver)).solver == "opensees":
        return opensees.pushover(model, pattern, drifts, increment)
    from quakefit.mechanics import native

    return native.pushover(model, pattern, drifts, increment)
