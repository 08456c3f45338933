"""What the models that quakefit builds from keys have in common: damping and P-Δ."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from quakefit.base.errors import InputError
from quakefit.base.toml_files import Number
from quakefit.mechanics.elements import LeaningColumn
from quakefit.mechanics.hysteresis import Hysteresis
from quakefit.mechanics.model import Model, Rayleigh

Damping = Annotated[Number, Field(ge=0, le=0.5)]
_LONGEST_PERIOD = 100  # s


class Built(NamedTuple):
    model: Model
    period: float  # the first, without P-Δ
    keys: Any  # in SI and with their defaults: unlike the model, the same on every processor
    springs: Sequence[Hysteresis]


def damped(model: Model, ratio: float, squares: np.ndarray | None = None) -> tuple[Model, float]:
    """With Rayleigh damping of that ratio in the first and third modes, and the first period.

    With one floor, the damping goes with the mass alone, so that it does not resist yielding.
    `squares` are each mode's ω², if they are known.
    """
    if squares is None:
        from quakefit.mechanics.assembly import Assembly

        squares = Assembly(model).linearised[0]
    if not (squares > (2 * math.pi / _LONGEST_PERIOD) ** 2).all():
        raise InputError("the model is a mechanism. Look for a node that nothing holds.")
    storeys = len(model.storey_heights)
    frequencies = np.sqrt(squares[[0, min(storeys, 3, len(squares)) - 1]]).tolist()
    first, other = (float(f"{frequency:.12g}") for frequency in frequencies)
    damping = Rayleigh(2 * ratio * first)
    if storeys > 1:
        share = 2 * ratio / (first + other)
        damping = Rayleigh(share * first * other, share)
    return replace(model, damping=damping), float(f"{2 * math.pi / first:.10g}")


def with_p_delta(model: Model, p_delta: bool) -> Model:
    """The model as it is, or else without its leaning columns."""
    if p_delta:
        return model
    if model.scripted:
        raise InputError(
            "p_delta: a script's own transformations and leaning columns decide it. Remove the key."
        )
    kept = {tag: e for tag, e in model.elements.items() if not isinstance(e, LeaningColumn)}
    return replace(model, elements=kept)
