"""The leaves that a gene is built from: each input, and forms of it that cost no more.

A positive input also comes as its logarithm, which makes products and powers cheap. One whose
offset or scale float32 cannot hold also comes shifted and scaled.
"""

import math
from collections.abc import Mapping

import numpy as np

from quakefit.formulas.expression.trees import Call, Tree, complexity, depths
from quakefit.formulas.settings import SearchSettings

_NARROW = 1e-3  # an input's range over its size, below which its offset is taken off
_EXTREME = 9  # decades from 1, past which it is scaled


def terminals_of(columns: Mapping[str, np.ndarray], settings: SearchSettings) -> list[Tree]:
    """The inputs' names, in their order, and then their other forms. Each rises with its input."""
    terminals: list[Tree] = list(columns)
    logarithms = "ln_abs" in settings.operators
    for name, values in columns.items():
        if (form := conditioned(name, values)) != name:
            terminals.append(form)
        if logarithms and (logarithm := logarithm_of(name, values)):
            terminals.append(logarithm)
    return [
        terminal
        for terminal in terminals
        if max(depths(terminal)) <= settings.max_depth
        and complexity(terminal) <= settings.max_complexity
    ]


def logarithm_of(name: str, values: np.ndarray) -> Call | None:
    """ln x or, of an input that can be zero, such as an axial load, ln(x + about its mean)."""
    if np.isin(values, (values.min(), values.max())).all():
        return None  # every function of a two-valued input is a straight line
    if has_logarithm(values):
        return Call("ln_abs", (name,))
    if values.min() == 0:
        return Call("ln_abs", (Call("add", (name, float(f"{values.mean():.1g}"))),))
    return None


def has_logarithm(values: np.ndarray) -> bool:
    """Whether the values are positive, and vary enough for their logarithms to be of use."""
    return bool(values.min() > 0 and np.ptp(values) >= _NARROW * values.max())


def conditioned(name: str, values: np.ndarray) -> Tree:
    """The input, less a round offset and times a power of ten if it needs them."""
    low, high = float(values.min()), float(values.max())
    size, form = max(-low, high), name
    if low == high:
        return form
    if high - low < _NARROW * size:
        offset = round(low, -math.ceil(math.log10(high - low)))
        shifted = Call("sub" if offset > 0 else "add", (name, abs(offset)))
        return _scaled(shifted, max(offset - low, high - offset))
    return _scaled(form, size)


def _scaled(form: Tree, size: float) -> Tree:
    decades = max(math.floor(math.log10(size)), -308)
    return Call("mul", (float(f"1e{-decades}"), form)) if abs(decades) >= _EXTREME else form
