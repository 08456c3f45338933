"""The values that an estimator's parameters may take, and the check of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.errors import InputError


class Allowed(NamedTuple):
    """Some values, as a message says them and as a test."""

    text: str
    holds: Callable[[Any], bool]


NONE = Allowed("None", lambda value: value is None)
BOOLEAN = Allowed("True or False", lambda value: isinstance(value, bool | np.bool_))
LIST = Allowed("a list", lambda value: hasattr(value, "__len__") and not isinstance(value, str))
GENERATOR = Allowed("a RandomState", lambda value: isinstance(value, np.random.RandomState))
SHARE = Allowed(
    "a share above 0 and up to 1", lambda value: isinstance(value, Real) and 0 < float(value) <= 1
)


def whole(least: int, most: float = math.inf) -> Allowed:
    """Whole numbers, with both ends included."""
    return _between("a whole number", Integral, least, most)


def number(least: float, most: float = math.inf) -> Allowed:
    """Finite numbers, with both ends included."""
    return _between("a number", Real, least, most)


def one_of(*words: str) -> Allowed:
    """These very words."""
    return Allowed(", ".join(map(repr, words)), lambda v: isinstance(v, str) and v in words)


def check_parameters(estimator: Any, allowed: Mapping[str, Sequence[Allowed]]) -> None:
    """Raise an InputError for the first parameter that has none of its allowed values."""
    for name, value in estimator.get_params(deep=False).items():
        if name in allowed and not any(choice.holds(value) for choice in allowed[name]):
            wanted = " or ".join(choice.text for choice in allowed[name])
            raise InputError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {wanted}, not "
                f"{value!r}."
            )


def _between(noun: str, kind: Any, least: float, most: float) -> Allowed:
    ends = f"of {least:,} or more" if most == math.inf else f"from {least:,} to {most:,}"
    return Allowed(
        f"{noun} {ends}", lambda v: isinstance(v, kind) and least <= v <= most and v < math.inf
    )
