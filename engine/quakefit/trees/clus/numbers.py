"""Numbers as Clus prints them."""

import math
from collections.abc import Iterable

import numpy as np


def rounded(value: float, decimals: int = 6) -> str:
    if math.isnan(value):
        return "NaN"
    return f"{value:.{decimals}f}".rstrip("0").removesuffix(".")


def vector(values: Iterable[float], decimals: int = 6) -> str:
    return f"[{','.join(rounded(value, decimals) for value in values)}]"


def in_full(value: float) -> str:
    """The shortest text that reads back as the same number, with an exponent where Java has one."""
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, exponent = np.format_float_scientific(value, trim="0").split("e")
    return f"{digits}E{int(exponent)}"
