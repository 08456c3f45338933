"""A material's trial step as vector code, driven along a history in each lane."""

import ctypes

import numpy as np

from quakefit.base.compiled.lanes import Program
from quakefit.base.compiled.lanes_compiler import compiled, rows
from quakefit.base.compiled.tracing import leaves, refilled, traced
from support.uniaxial import DT


def program_of(material, double=True):
    """Its shared rows are the strain, step and rate. The stress and tangent follow the state."""
    program, start = Program(double), material.start()
    count = len(leaves(start))
    state = refilled(start, iter([program[row] for row in range(count)]).__next__)
    result = traced(program, material.trial, state, *map(program.shared, range(3)))
    for row, value in enumerate([*leaves(state), *result[:2]]):
        program[row] = value
    return program, count


def in_lanes(material, histories, double=True):
    """The stresses and tangents, as [history, 2, point]."""
    program, count = program_of(material, double)
    routine, state, shared = compiled(program), rows(count + 2, double), rows(3, double)
    state[:count] = np.reshape(leaves(material.start()), (-1, 1))
    arrays = routine.numbers, state, shared, shared, state
    call = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5, ctypes.c_ssize_t)(routine.address)
    addresses, used, results = [array.ctypes.data for array in arrays], len(histories), []
    steps = np.diff(histories, prepend=0)
    for point in np.transpose([histories, steps, steps / DT], (2, 0, 1)):
        shared[:, :used] = point
        call(*addresses, 1)
        results.append(state[count:, :used].copy())
    return np.transpose(results)
