"""Compiles a `Program` with Numba, and lets kernels call it."""

import hashlib
import json
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from quakefit.base.compiled.jit import cached
from quakefit.mechanics.lanes import Operation, Program

_WIDE = binding.get_host_cpu_features().get("avx512f", False)
# One vector register. More lanes would push a tall frame's state out of the fastest cache.
LANES = 16 if _WIDE else 8
# AVX-512 spreads a number across the lanes for free. Other processors read it ready spread.
_SPREAD = not _WIDE
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FLOATS = types.CPointer(types.float32)
_CACHE_LINE = 64
_intrinsic: Any = intrinsic  # callers leave out the typing context, which mypy cannot know


class Routine(NamedTuple):
    """A compiled program."""

    address: int
    numbers: np.ndarray


def compiled(program: Program) -> Routine:
    numbers = rows(len(program.numbers), LANES if _SPREAD else 1)
    numbers[:] = np.array(program.numbers)[:, None]
    return Routine(_function(tuple(program.operations)).address, numbers)


def rows(count: int, lanes: int = LANES) -> np.ndarray:
    """Zeroed storage [row, lane]. It starts on a cache line: a split row costs two accesses."""
    spare = np.zeros(count * lanes + _CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[start : start + count * lanes].reshape(count, lanes)


@_intrinsic
def call(_: Any, address: Any, numbers: Any, state: Any, inputs: Any) -> Any:
    """In a kernel, run the routine at `address` on three arrays [row, lane]."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = [
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[1:], arguments[1:], strict=True)
        ]
        pointers.append(pointers[1])
        kind = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), pointers)

    return types.none(address, numbers, state, inputs), build


@cache
def _function(operations: tuple[Operation, ...]) -> Any:
    listing = json.dumps(operations)

    # `written` is the state again. If LLVM knew, it would store each running peak through a mask,
    # which is several times slower on AMD processors.
    def routine(numbers: Any, state: Any, inputs: Any, written: Any) -> None:
        _unrolled(listing, (numbers, state, inputs, written))

    # Numba names cache files after the function. Under one name, two workers that compile
    # different programs at once could each be given the other's code.
    digest = hashlib.sha256(listing.encode()).hexdigest()[:24]
    routine.__qualname__ = f"routine_{LANES}_{digest}"
    function = cached(CFunc(routine, ((_FLOATS,) * 4, types.void), {}, {}), routine)
    function.compile()
    return function


@_intrinsic(prefer_literal=True)
def _unrolled(_: Any, listing: Any, pointers: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _emit(
            builder, json.loads(listing.literal_value), cgutils.unpack_tuple(builder, arguments[1])
        )

    return types.none(listing, pointers), build


def _emit(builder: Any, operations: list[Operation], pointers: list[Any]) -> None:
    numbers, state, inputs, written = pointers
    results: list[Any] = []
    fused = ("contract",)  # a product and a sum may become one instruction
    fabs = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.fabs.v{LANES}f32"
    )

    def row(array: Any, index: int) -> Any:
        return builder.gep(builder.bitcast(array, _VECTOR.as_pointer()), [cgutils.intp_t(index)])

    def number(index: int) -> Any:
        if _SPREAD:
            return builder.load(row(numbers, index), align=4)
        scalar = builder.load(builder.gep(numbers, [cgutils.intp_t(index)]))
        first = builder.insert_element(_VECTOR(None), scalar, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    memory: dict[str, Any] = {
        "number": number,
        "input": lambda index: builder.load(row(inputs, index), align=4),
        "load": lambda index: builder.load(row(state, index), align=4),
        "store": lambda index, place: builder.store(results[place], row(written, index), align=4),
    }
    arithmetic: dict[str, Any] = {
        "add": lambda a, b: builder.fadd(a, b, flags=fused),
        "subtract": lambda a, b: builder.fsub(a, b, flags=fused),
        "multiply": lambda a, b: builder.fmul(a, b, flags=fused),
        "divide": builder.fdiv,
        "choose": lambda a, b, c: builder.select(builder.fcmp_ordered("<", a, _VECTOR(None)), b, c),
        "negate": builder.fneg,
        "magnitude": lambda a: builder.call(fabs, [a]),
        "larger": lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
        "smaller": lambda a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b),
    }
    for name, *operands in operations:
        if name in memory:
            results.append(memory[name](*operands))
        else:
            results.append(arithmetic[name](*(results[place] for place in operands)))
