"""Interval arithmetic, which proves that a gene has no pole anywhere in a box of inputs.

The proof errs on the safe side: it may turn down a gene in which an input occurs twice.
"""

import math
from typing import Any

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.formulas.search import genome as g

# Values within these sizes, and divisors outside them, leave float32 room to spare.
LARGEST = 1e30
_SMALLEST = 1e-30
UNBOUNDED, _PARTLY_CONSTANT, _TAME = range(3)


def widened(values: np.ndarray, margin: float) -> tuple[float, float]:
    """The range of `values`, longer by `margin` at each end, but never across zero.

    An input that was always positive, such as a peak velocity, is taken to stay so.
    """
    low, high = float(values.min()), float(values.max())
    reach = margin * (high - low)
    return (
        max(low - reach, low / (1 + margin)) if low >= 0 else low - reach,
        min(high + reach, high / (1 + margin)) if high <= 0 else high + reach,
    )


@kernel(allocates=False)
def is_bounded(gene: np.ndarray, box: np.ndarray, stack: np.ndarray) -> bool:
    """Whether every node stays finite for inputs within `box`, of shape (inputs, 2).

    A branch that cannot vary, such as 3^2 or 0*x, fails too: one constant says the same.
    `stack` is room for the intervals, of shape (nodes, 2).
    """
    return bound(gene, np.int64(0), box, stack) == _TAME


@kernel(allocates=False)
def bound(gene: np.ndarray, root: Any, box: np.ndarray, stack: np.ndarray) -> int:
    """The interval of the subtree at `root` is left in `stack[0]`, unless this is UNBOUNDED."""
    top, verdict = -1, _TAME
    for at in range(g.subtree_end(gene, root) - 1, root - 1, -1):
        code = gene[at].code
        if code >= g.FIRST_INPUT:
            low, high = box[code - g.FIRST_INPUT, 0], box[code - g.FIRST_INPUT, 1]
        elif code == g.CONSTANT:
            low = high = np.float64(gene[at].value)
        else:
            low, high = stack[top, 0], stack[top, 1]
            if g.ARITY[code] == 1:
                low, high = _of_one(code, low, high)
            for other in range(top - 1, top - g.ARITY[code], -1):
                low, high = _of_two(code, low, high, stack[other, 0], stack[other, 1])
            if low == high:
                verdict = _PARTLY_CONSTANT
            top -= g.ARITY[code]
        if not (low >= -LARGEST and high <= LARGEST):
            return UNBOUNDED
        top += 1
        stack[top, 0], stack[top, 1] = low, high
    return verdict


@kernel(allocates=False)
def _of_one(code: int, low: float, high: float) -> tuple[float, float]:
    if code == g.EXP:
        return math.exp(low), math.exp(high)
    if code == g.TANH:
        return math.tanh(low), math.tanh(high)
    least, most = max(0.0, max(low, -high)), max(-low, high)
    if code == g.SQUARE:
        return least * least, most * most
    if code == g.SQRT_ABS:
        return math.sqrt(least), math.sqrt(most)
    if code == g.LN_ABS and least >= _SMALLEST:
        return math.log(least), math.log(most)
    return -math.inf, math.inf


@kernel(allocates=False)
def _of_two(code: int, a: float, b: float, c: float, d: float) -> tuple[float, float]:
    """The interval of [a, b] combined with [c, d]."""
    if code in (g.ADD, g.ADD3):
        return a + c, b + d
    if code == g.SUB:
        return a - d, b - c
    if code == g.DIV:
        if max(c, -d) < _SMALLEST:
            return -math.inf, math.inf
        c, d = 1.0 / d, 1.0 / c
    return min(min(a * c, a * d), min(b * c, b * d)), max(max(a * c, a * d), max(b * c, b * d))
