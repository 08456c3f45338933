"""Newton's method on the likelihood of intervals. In z = a + b·x, it is concave."""

import math

import numpy as np

from quakefit.base.compiled.jit import kernel

_STEPS = 60
_SURE = 8.5  # deviations, past which a probability is 1 in float64
_LN_ROOT_TWO_PI = math.log(2 * math.pi) / 2


@kernel(allocates=False)
def likeliest_lines(ends: np.ndarray, weights: np.ndarray, lines: np.ndarray) -> None:
    """Fills `lines` (2, fits) with a and b, for `ends` (observations, 2) and `weights` (fits,
    observations). The later fits are resamples of the first, and so start from it."""
    for fit in range(len(weights)):
        a, b = (lines[0, 0], lines[1, 0]) if fit else (0.0, 1.0)
        reached, step_a, step_b = -math.inf, 0.0, 0.0
        for _ in range(_STEPS):
            value, next_a, next_b = _likelihood(a + step_a, b + step_b, ends, weights[fit])
            if value >= reached:
                a, b, reached, step_a, step_b = a + step_a, b + step_b, value, next_a, next_b
            else:
                step_a, step_b = step_a / 2, step_b / 2
            if not 1e-7 < abs(step_a) + abs(step_b) < math.inf:
                break
        lines[0, fit], lines[1, fit] = a, b


@kernel(allocates=False)
def _likelihood(
    a: float, b: float, ends: np.ndarray, weights: np.ndarray
) -> tuple[float, float, float]:
    """Its logarithm, and the Newton step in a and b."""
    value = ga = gb = aa = ab = bb = 0.0
    for row in range(len(ends)):
        x, y, weight = ends[row, 0], ends[row, 1], weights[row]
        u, v = (a + b * x if x > -math.inf else x), (a + b * y if y < math.inf else y)
        if not weight or (u < -_SURE and v > _SURE):
            continue
        # From whichever tail is nearer, so that the difference does not cancel.
        less, more = (-v, -u) if u + v > 0 else (u, v)
        ln_p = _ln_normal(more)
        if less > -math.inf:
            ln_p += math.log1p(-math.exp(_ln_normal(less) - ln_p))
        (x, u, p), (y, v, q) = _end(x, u, ln_p), _end(y, v, ln_p)
        by_a, by_b = q - p, q * y - p * x
        value, ga, gb = value + weight * ln_p, ga + weight * by_a, gb + weight * by_b
        aa += weight * (u * p - v * q - by_a * by_a)
        ab += weight * (u * p * x - v * q * y - by_a * by_b)
        bb += weight * (u * p * x * x - v * q * y * y - by_b * by_b)
    determinant = aa * bb - ab * ab
    return value, (ab * gb - bb * ga) / determinant, (ab * ga - aa * gb) / determinant


@kernel(inline=True, allocates=False)
def _end(x: float, z: float, ln_p: float) -> tuple[float, float, float]:
    """With the density there, over the interval's probability. An open end adds nothing."""
    if math.isinf(x):
        return 0.0, 0.0, 0.0
    return x, z, math.exp(-z * z / 2 - ln_p - _LN_ROOT_TWO_PI)


@kernel(inline=True, allocates=False)
def _ln_normal(z: float) -> float:
    """ln Φ(z), by its asymptotic series where Φ would underflow."""
    if z > -35:
        return math.log(math.erfc(-z / math.sqrt(2)) / 2)
    return -z * z / 2 - math.log(-z) - _LN_ROOT_TWO_PI + math.log1p(3 / z**4 - 1 / z**2)
