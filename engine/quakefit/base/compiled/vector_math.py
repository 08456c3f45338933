"""Float32 functions in forms that vectorise, which calls to the C library's do not.

No operation may be regrouped or fused, so a value does not depend on the width of the processor's
vectors, nor on whether a kernel was compiled just now or loaded from the cache.
"""

import math
from typing import Any

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vectors import load, total, widened, zeros

LANES = 16

f32, i32 = np.float32, np.int32

_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_BITS_OF_ROOT_HALF = int(f32(math.sqrt(0.5)).view(i32))
_LN2_HEAD = 355 / 512  # short enough for its multiples to be exact
_LN2_TAIL = math.log(2) - _LN2_HEAD


@kernel(inline=True, allocates=False)
def ln_abs(x: Any) -> Any:
    """ln|x| for a normal, non-zero x = m·2ⁿ, from ln m = 2·artanh((m − 1)/(m + 1))."""
    bits = f32(abs(x)).view(i32)
    n = i32(i32(bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS)
    m = i32(bits - (n << _MANTISSA_BITS)).view(f32)
    s = (m - f32(1)) / (m + f32(1))
    q = s * s
    return f32(n) * f32(math.log(2)) + s * (
        f32(2) + q * (f32(2 / 3) + q * (f32(2 / 5) + q * f32(2 / 7)))
    )


@kernel(inline=True, allocates=False)
def exp(x: Any) -> Any:
    """eˣ = 2ⁿ·eʳ, with eʳ from its series. It levels off where float32 runs out."""
    x = x if x > f32(-87) else f32(-87)
    x = x if x < f32(87) else f32(87)
    n = np.rint(x * f32(1 / math.log(2)))
    r = x - n * f32(_LN2_HEAD) - n * f32(_LN2_TAIL)
    tail = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    power = i32((i32(n) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(f32)
    return (f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * tail))) * power


@kernel(inline=True, allocates=False)
def tanh(x: Any) -> Any:
    """tanh x, from its series near 0, where the exponential form would cancel."""
    q = x * x
    near = x * (f32(1) + q * (f32(-1 / 3) + q * (f32(2 / 15) + q * f32(-17 / 315))))
    far = f32(1) - f32(2) / (exp(x + x) + f32(1))
    return near if q < f32(0.06) else far


@kernel(inline=True, allocates=False)
def dot(left: np.ndarray, right: np.ndarray, start: int, stop: int) -> float:
    """Σ left[i]·right[i] from `start` to `stop`, a multiple of LANES, in a fixed order.

    Sums of four products stay in float32, which costs no more digits than the products do.
    """
    sums, whole = zeros(16), stop - (stop - start) % (4 * LANES)
    for row in range(start, whole, 4 * LANES):
        a = load(left, row, 16) * load(right, row, 16)
        b = load(left, row + 16, 16) * load(right, row + 16, 16)
        c = load(left, row + 32, 16) * load(right, row + 32, 16)
        d = load(left, row + 48, 16) * load(right, row + 48, 16)
        sums = sums + widened((a + b) + (c + d))
    for row in range(whole, stop, LANES):
        sums = sums + widened(load(left, row, 16) * load(right, row, 16))
    return total(sums)
