"""Random draws by the generator that Java documents for `java.util.Random`.

Clus uses it, so a forest that takes its draws in Clus's order is Clus's forest.
"""

import numpy as np

from quakefit.base.compiled.jit import kernel

_MULTIPLIER, _INCREMENT, _MASK = 0x5DEECE66D, 11, 2**48 - 1


def initial_state(seed: int) -> int:
    return (seed ^ _MULTIPLIER) & _MASK


@kernel(inline=True, allocates=False)
def below(state: int, count: int) -> tuple[int, int]:
    """The next state, and an integer from 0 to `count` − 1."""
    while True:
        state = (state * _MULTIPLIER + _INCREMENT) & _MASK
        bits = state >> 17
        if count & (count - 1) == 0:
            return state, (bits * count) >> 31
        value = int(np.int64(np.uint32(bits) % np.uint32(count)))
        if bits - value + count <= 2**31:  # the last, short run of remainders would bias the draw
            return state, value


@kernel(allocates=False)
def draw_bag(state: int, pool: np.ndarray, size: int, counts: np.ndarray) -> int:
    """Count how often each row comes up in `size` draws from `pool`; for 0, is in `pool`."""
    for row in range(len(counts)):
        counts[row] = 0
    for draw in range(size if size else len(pool)):
        place = draw
        if size:
            state, place = below(state, len(pool))
        counts[pool[place]] += 1
    return state


@kernel(inline=True, allocates=False)
def draw_columns(state: int, total: int, taken: np.ndarray, columns: np.ndarray) -> int:
    """Fill `columns` with distinct numbers below `total`, in order. `taken` stays all False."""
    found = 0
    while found < len(columns):
        state, column = below(state, total)
        found += not taken[column]
        taken[column] = True
    found = column = 0
    while found < len(columns):
        columns[found] = column
        found += taken[column]
        taken[column] = False
        column += 1
    return state
