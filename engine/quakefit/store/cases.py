"""From models and their responses to the store's variables and values."""

from collections.abc import Collection, Sequence

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import Analysis, Response
from quakefit.mechanics.model import Model
from quakefit.mechanics.recorders import Recorders
from quakefit.store.variables import CASE, HISTORIES, PEAKS, Variable


def response_variables(models: Sequence[Model], analysis: Analysis) -> dict[str, Variable]:
    """The peaks and histories that all of these models have."""
    if len({len(model.directions) for model in models}) > 1:
        raise InputError("some of these models are 2D and some 3D. Give each kind a job.")
    recorded = [set().union(*Recorders(model, analysis).names()) for model in models]
    common = set.intersection(*recorded)
    variables = {name: variable for name, variable in (PEAKS | HISTORIES).items() if name in common}
    return variables | {
        f"peak_{name}": Variable(CASE, unit, f"peak {name}")
        for name, unit in _named_responses(models).items()
    }


def _named_responses(models: Sequence[Model]) -> dict[str, str]:
    """The units of the responses that a user's Python function names."""
    named, *others = (dict(m.responses.units) if m.responses else {} for m in models)
    if any(other != named for other in others):
        raise InputError("the function must name the same responses for all of its parameters.")
    for name in named:
        # An export numbers the storeys' columns.
        taken = isinstance(name, str) and PEAKS.get(f"peak_{name}".rstrip("0123456789_"))
        of_floors = taken and (taken.dims != CASE or "drift" in name)
        if not (isinstance(name, str) and name.isidentifier()) or of_floors:
            raise InputError(f"a response cannot be named {name!r}. Use a plain word of your own.")
    return named


def channel_labels(models: Sequence[Model], analysis: Analysis) -> list[str]:
    """The tag and component of each recorded element force, as in "12 axial"."""
    labels, *others = (
        [f"{tag} {component.name}" for tag, component in Recorders(model, analysis).channels]
        for model in models
    )
    if any(other != labels for other in others):
        raise InputError("elements: these tags are not the same elements in every structure.")
    return labels


def columns_of(
    responses: Sequence[Response], names: Collection[str] | None = None
) -> dict[str, np.ndarray]:
    """Arrays [case, ...] of every response, or of those in `names`. NaN is what a case lacks."""
    columns = {
        name: np.array([getattr(response, name) for response in responses])
        for name in ("end_time", "message", "status")
    }
    numbers = [response.peaks | response.histories for response in responses]
    for name in set().union(*numbers):
        if names is not None and name not in names:
            continue
        values = {case: found[name] for case, found in enumerate(numbers) if name in found}
        shape = max(map(np.shape, values.values()))  # histories differ in length
        kind = "f4" if name in HISTORIES else "f8"
        columns[name] = np.full((len(responses), *shape), np.nan, kind)
        for case, value in values.items():
            columns[name][case, ...][tuple(map(slice, np.shape(value)))] = value
    return columns
