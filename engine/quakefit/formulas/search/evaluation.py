"""A gene's values on every row, in float32, a block of rows at a time."""

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vector_math import exp, ln_abs, tanh
from quakefit.formulas.search import genome as g

BLOCK = 1024  # long enough to repay the choice of operator, short enough to stay in the L1 cache


@kernel(allocates=False)
def evaluate_gene(gene: np.ndarray, inputs: np.ndarray, stack: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (rows,) from `inputs` (inputs, rows). `stack` is room of shape (nodes, BLOCK).

    The gene must have passed `intervals.is_bounded` for a box that holds these rows.
    """
    length = g.gene_length(gene)
    for start in range(0, len(out), BLOCK):
        rows = min(BLOCK, len(out) - start)
        top = -1
        for at in range(length - 1, -1, -1):
            code = gene[at].code
            if code >= g.FIRST_INPUT:
                top += 1
                source = inputs[code - g.FIRST_INPUT, start:]
                for row in range(rows):
                    stack[top, row] = source[row]
            elif code == g.CONSTANT:
                top += 1
                value = gene[at].value
                for row in range(rows):
                    stack[top, row] = value
            elif g.ARITY[code] == 1:
                _apply(code, stack[top], rows)
            else:
                for _ in range(g.ARITY[code] - 1):
                    _combine(code, stack[top], stack[top - 1], rows)
                    top -= 1
        block = out[start:]
        for row in range(rows):
            block[row] = stack[0, row]


@kernel(allocates=False)
def _apply(code: int, values: np.ndarray, rows: int) -> None:
    if code == g.SQUARE:
        for row in range(rows):
            values[row] *= values[row]
    elif code == g.SQRT_ABS:
        for row in range(rows):
            values[row] = np.sqrt(abs(values[row]))
    elif code == g.LN_ABS:
        for row in range(rows):
            values[row] = ln_abs(values[row])
    elif code == g.EXP:
        for row in range(rows):
            values[row] = exp(values[row])
    elif code == g.TANH:
        for row in range(rows):
            values[row] = tanh(values[row])


@kernel(allocates=False)
def _combine(code: int, left: np.ndarray, right: np.ndarray, rows: int) -> None:
    """The result takes the place of `right`. Three arguments are combined in two calls."""
    if code in (g.ADD, g.ADD3):
        for row in range(rows):
            right[row] = left[row] + right[row]
    elif code in (g.MUL, g.MUL3):
        for row in range(rows):
            right[row] = left[row] * right[row]
    elif code == g.SUB:
        for row in range(rows):
            right[row] = left[row] - right[row]
    elif code == g.DIV:
        for row in range(rows):
            right[row] = left[row] / right[row]
