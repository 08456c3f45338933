"""Each intrinsic against NumPy, so that a new Numba or llvmlite that breaks one shows here."""

import numpy as np

from quakefit.base.compiled import vector_math, vectors
from quakefit.base.compiled.jit import kernel


@kernel
def every_operation(x, singles, offsets, out):
    a, b = vectors.load(x, 0, 4), vectors.load(x, 4, 4)
    vectors.prefetch(x, 100)
    vectors.store(out, 0, (a + b) * 2.0 - a / b + vectors.zeros(4))
    vectors.store(out, 4, vectors.pair_sums(a, b))
    vectors.store(out, 8, vectors.if_less(a, b, a, 0.0))
    vectors.store(out, 12, vectors.gather(x, 1, (vectors.load(offsets, 0, 4) & 3) << 1))
    vectors.store(out, 16, vectors.widened(vectors.load(singles, 0, 4)))
    vectors.store(out, 20, vectors.joined(b, a))
    return vectors.total(a)


@kernel
def functions(x):
    return vector_math.ln_abs(x), vector_math.exp(x), vector_math.tanh(x)


def test_the_intrinsics_do_what_numpy_does():
    x, out = np.random.default_rng(0).normal(size=8), np.empty(28)
    a, b, singles = x[:4], x[4:], x.astype(np.float32)
    total = every_operation(x, singles, np.array([7, 0, 2, 5], np.uint32), out)
    parts = (a + b) * 2 - a / b, x[::2] + x[1::2], np.where(a < b, a, 0), x[[7, 1, 5, 3]]
    np.testing.assert_array_equal(out, np.concatenate([*parts, singles[:4], b, a]))
    assert total == (a[0] + a[2]) + (a[1] + a[3])


def test_the_functions_are_right_to_single_precision():
    x = np.random.default_rng(0).normal(0, 4, 160).astype(np.float32)
    exact = x.astype(float)
    expected = np.stack([np.log(abs(exact)), np.exp(exact), np.tanh(exact)], 1)
    np.testing.assert_allclose(list(map(functions, x)), expected, rtol=2e-6, atol=2e-7)
    np.testing.assert_allclose(vector_math.dot(x, x, 16, 160), exact[16:] @ exact[16:], rtol=1e-6)
