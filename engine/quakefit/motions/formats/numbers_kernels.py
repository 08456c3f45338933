"""Decimal text to floats, with the very values that `float` gives."""

import numpy as np
from numpy.typing import NDArray

from quakefit.base.compiled.jit import kernel
from quakefit.motions.record import Floats

# Whole numbers of 15 digits and these powers of ten are exact, so that one product or quotient of
# them is correctly rounded (Clinger, 1990).
_MOST_DIGITS = 15
_POWERS = np.array([float(10**power) for power in range(23)])
_SPACE, _NEWLINE, _TAB, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E, _LOWER_E = b" \n\t+-.09Ee"


@kernel(allocates=False)
def parse_decimals(text: NDArray[np.uint8], values: Floats) -> int:
    """Fill `values` and return their count, or -1 at anything but short, plain decimals that
    white space parts. `text` must end in a newline."""
    count, at, end = 0, np.uint64(0), np.uint64(len(text))
    one = np.uint64(1)  # unsigned indices are spared the test for counting from the end
    while at < end:
        mark = text[at]
        if mark == _SPACE or mark == _NEWLINE or mark == _TAB:  # noqa: SIM109
            at += one
            continue
        sign = -1.0 if mark == _MINUS else 1.0
        at += np.uint64((mark == _MINUS) | (mark == _PLUS))
        whole = digits = power = 0
        while _ZERO <= text[at] <= _NINE:
            whole, digits, at = 10 * whole + int(text[at]) - _ZERO, digits + 1, at + one
        if text[at] == _POINT:
            at += one
            while _ZERO <= text[at] <= _NINE:
                whole, digits, at = 10 * whole + int(text[at]) - _ZERO, digits + 1, at + one
                power -= 1
        if text[at] == _E or text[at] == _LOWER_E:
            mark = text[at + one]
            at += one + np.uint64((mark == _MINUS) | (mark == _PLUS))
            exponent, first = 0, at
            while _ZERO <= text[at] <= _NINE and exponent < 1000:
                exponent, at = 10 * exponent + int(text[at]) - _ZERO, at + one
            if at == first:
                return -1
            power += -exponent if mark == _MINUS else exponent
        ended = text[at] == _SPACE or text[at] == _NEWLINE or text[at] == _TAB
        if not (ended and 0 < digits <= _MOST_DIGITS and abs(power) < len(_POWERS)):
            return -1
        size = whole / _POWERS[-power] if power < 0 else whole * _POWERS[power]
        values[count] = sign * size
        count += 1
    return count
