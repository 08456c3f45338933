"""A compiled function does in each lane what Python does with that lane's numbers."""

import math
from types import SimpleNamespace
from typing import NamedTuple

import numba
import numpy as np
import pytest

from quakefit.base.compiled.lanes import Program
from quakefit.base.compiled.lanes_compiler import call, compiled, rows
from quakefit.base.compiled.tracing import traced


class Pair(NamedTuple):
    low: float
    high: float


@numba.njit
def run(routine, state):
    call(routine.address, routine.numbers, state, state, np.zeros(1, np.uint32), 1)


def functions(state, x, y):
    state.kept = math.copysign(math.sqrt(abs(x)), y) - 1 / (2 + y**2)
    return math.exp(3 * x) + math.log(abs(y) * 1e5) + abs(x) ** y + 2**x


def ordered(x, y):
    if x < y:
        return Pair(x, y)
    return Pair(y, x)


def branches(state, x, y):
    low, high = ordered(x, y)
    total = 0.0
    for limit in (-1.0, 0.0, 0.5):
        if low < limit <= high and not x > 1:
            total += math.exp(low) * limit  # long enough to be skipped
            if y > 0.8:
                return total
        elif high < limit or state.kept > 1:
            state.kept = max(state.kept, low, -0.7) if x else 0.0
    state.kept += x > y
    return min(total, high)


@pytest.mark.parametrize(("double", "tolerance"), [(True, 1e-9), (False, 2e-5)])
@pytest.mark.parametrize("function", [functions, branches])
def test_a_function_gives_its_own_numbers_in_every_lane(function, double, tolerance):
    program, state = Program(double), rows(4, double)
    memory = SimpleNamespace(kept=program[2])
    program[3] = traced(program, function, memory, program[0], program[1])
    program[2] = memory.kept
    routine, random = compiled(program), np.random.default_rng(0)
    for spread in np.geomspace(0.01, 1.5, 200):  # with little, all lanes take one arm
        state[:3] = random.normal(random.normal(size=(3, 1)), spread, state[:3].shape)
        expected = []
        for x, y, kept in state[:3].T.tolist():
            result = function(memory := SimpleNamespace(kept=kept), x, y)
            expected.append((memory.kept, result))
        run(routine, state)
        assert pytest.approx(np.array(expected), rel=tolerance, abs=tolerance) == state[2:].T


def test_a_statement_with_no_vector_form_is_named():
    def endless(x):
        while x > 0:
            x -= 1

    with pytest.raises(TypeError, match="while x > 0"):
        traced(program := Program(), endless, program[0])
