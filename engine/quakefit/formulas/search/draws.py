"""Random draws and hashing for kernels, by SplitMix64 (Steele, Lea and Flood).

A stream is one uint64 in an array. It belongs to its task, where Numba's own belongs to a thread.
"""

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.seeds import derive_seed


def new_stream(seed: int, *identity: int | str) -> np.ndarray:
    return np.array([derive_seed(seed, *identity)], dtype=np.uint64)


@kernel(allocates=False)
def scramble(bits: np.uint64) -> np.uint64:
    """A one-to-one map under which neighbouring numbers look unrelated."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel(allocates=False)
def uniform(stream: np.ndarray) -> float:
    """A number in [0, 1)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(scramble(stream[0]) >> np.uint64(11)) * 2.0**-53


@kernel(allocates=False)
def below(stream: np.ndarray, count: int) -> int:
    """An integer from 0 to `count` − 1."""
    return int(uniform(stream) * count)
