"""The one table of operators, which feeds the search, prediction, printing and the model file.

Nothing is patched over: a division by zero is infinite and ln|0| is minus infinity. The search
keeps such points out of the data's range instead (see `search.intervals`).
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Binding(IntEnum):
    """How tightly printed text holds together. Looser text in a tighter place gets brackets."""

    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class Operator(NamedTuple):
    function: Callable[..., np.ndarray]
    template: str  # as text. Other languages follow from it: see `exports`
    binding: Binding
    places: tuple[Binding, ...]  # what each argument's place in the template needs

    @property
    def arity(self) -> int:
        return len(self.places)


_SUM, _PRODUCT, _POWER, _ATOM = Binding

# Saved formulas hold these names: never rename one or change what it computes.
SEARCHED = {
    "add": Operator(np.add, "{} + {}", _SUM, (_SUM, _PRODUCT)),
    "sub": Operator(np.subtract, "{} - {}", _SUM, (_SUM, _PRODUCT)),
    "mul": Operator(np.multiply, "{}*{}", _PRODUCT, (_PRODUCT, _POWER)),
    "div": Operator(np.divide, "{}/{}", _PRODUCT, (_PRODUCT, _POWER)),
    "add3": Operator(lambda a, b, c: a + b + c, "{} + {} + {}", _SUM, (_SUM, _PRODUCT, _PRODUCT)),
    "mul3": Operator(lambda a, b, c: a * b * c, "{}*{}*{}", _PRODUCT, (_PRODUCT, _POWER, _POWER)),
    "square": Operator(np.square, "{}^2", _POWER, (_ATOM,)),
    "sqrt_abs": Operator(lambda a: np.sqrt(np.abs(a)), "sqrt(abs({}))", _ATOM, (_SUM,)),
    "ln_abs": Operator(lambda a: np.log(np.abs(a)), "ln(abs({}))", _ATOM, (_SUM,)),
    "exp": Operator(np.exp, "exp({})", _ATOM, (_SUM,)),
    "tanh": Operator(np.tanh, "tanh({})", _ATOM, (_SUM,)),
}
# A finished formula has the first two in place of the forms with abs, where the sign is known. The
# others come only from a formula that a user types.
OPERATORS = SEARCHED | {
    "sqrt": Operator(np.sqrt, "sqrt({})", _ATOM, (_SUM,)),
    "ln": Operator(np.log, "ln({})", _ATOM, (_SUM,)),
    "abs": Operator(np.abs, "abs({})", _ATOM, (_SUM,)),
    "log10": Operator(np.log10, "log10({})", _ATOM, (_SUM,)),
    "power": Operator(np.power, "{}^{}", _POWER, (_ATOM, _ATOM)),
    "min": Operator(np.minimum, "min({}, {})", _ATOM, (_SUM, _SUM)),
    "max": Operator(np.maximum, "max({}, {})", _ATOM, (_SUM, _SUM)),
}
MAX_ARITY = max(operator.arity for operator in OPERATORS.values())
