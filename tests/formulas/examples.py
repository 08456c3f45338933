"""Trees for the tests of `quakefit.formulas`: written out, and drawn by hypothesis."""

from hypothesis import strategies as st

from quakefit.formulas.expression.operators import SEARCHED
from quakefit.formulas.expression.trees import Call

NAMES = ["a", "b", "c", "d"]


def call(operator, *arguments):
    return Call(operator, arguments)


def trees(depth=4):
    leaves = st.sampled_from([*NAMES, *NAMES, -2.5, -1.0, 0.125, 1.0, 3.0])
    if depth == 1:
        return leaves
    below = trees(depth - 1)
    calls = st.sampled_from(list(SEARCHED)).flatmap(
        lambda name: st.builds(Call, st.just(name), st.tuples(*[below] * SEARCHED[name].arity))
    )
    return st.integers(0, 3).flatmap(lambda draw: calls if draw else leaves)
