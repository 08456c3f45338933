"""Analyses of any model, in whichever solver can run it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import Analysis, Modes, Motion, Response, check_motions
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
    check_motions(model, motions)
    watch = opensees.Watch(analysis.time_limit, analysis.echo)
    return [opensees.analyse(model, motion, analysis, watch) for motion in motions]


def modes(model: Model, solver: str = "auto") -> Modes:
    """A script's modes are those after gravity. Other models' leave out P-Δ."""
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
    """Push the roof to each of `drifts` in turn, under floor forces in proportion to `pattern`."""
    from quakefit.mechanics.assembly import Assembly

    if pattern is None:
        found = modes(model)
        pattern = (Assembly(model).floor_masses() * found.shapes[found.fundamental, 0]).tolist()
    return opensees.pushover(model, pattern, drifts or [0.03], increment or 1e-4)
