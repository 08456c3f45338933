"""Compiles a `Program` with Numba, and lets kernels call it.

A routine takes its numbers, its own state, the shared rows, the first shared row of each of its
blocks, and a count. It runs that many times, each on the next piece of its state and its values.
"""

import hashlib
import json
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from quakefit.base.compiled.jit import cached
from quakefit.base.compiled.lanes import Operation, Program

_WIDE = "+avx512f" in (
    binding.get_host_cpu_features().flatten()
    if config.CPU_FEATURES is None
    else config.CPU_FEATURES
)
# One vector register. More lanes would push a tall frame's state out of the fastest cache.
SINGLE_LANES = 16 if _WIDE else 8
DOUBLE_LANES = 8
_CACHE_LINE = 64
_intrinsic: Any = intrinsic  # callers leave out the typing context, which mypy cannot know


class Routine(NamedTuple):
    """A compiled program."""

    address: int
    numbers: np.ndarray


def _spread(double: bool) -> bool:
    """AVX-512 spreads a number across the lanes for free. Others read singles ready spread."""
    return not (_WIDE or double)


def compiled(program: Program, state_rows: int = 0, values: int = 0) -> Routine:
    """Each repetition moves on by `state_rows`, and by `values`, which follow the numbers."""
    numbers = np.array(program.numbers, np.float64 if program.double else np.float32)
    if _spread(program.double):
        numbers, single = rows(len(numbers)), numbers
        numbers[:] = single[:, None]
    shape = program.double, state_rows, values, len(program.numbers)
    return Routine(_function(shape, tuple(program.operations)).address, numbers.ravel())


def rows(count: int, double: bool = False) -> np.ndarray:
    """Zeroed storage [row, lane]. It starts on a cache line: a split row costs two accesses."""
    lanes, kind = (DOUBLE_LANES, np.float64) if double else (SINGLE_LANES, np.float32)
    spare = np.zeros(count * lanes + _CACHE_LINE, kind)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + count * lanes].reshape(count, lanes)


@_intrinsic
def call(_: Any, address: Any, numbers: Any, state: Any, shared: Any, blocks: Any, n: Any) -> Any:
    """In a kernel, run the routine at `address`, on arrays or on pointers into them."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = [
            context.make_array(kind)(context, builder, array).data
            if isinstance(kind, types.Array)
            else array
            for kind, array in zip(signature.args[1:5], arguments[1:5], strict=True)
        ]
        count = context.cast(builder, arguments[5], signature.args[5], types.intp)
        operands = [*pointers, pointers[1], count]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), operands)

    return types.none(address, numbers, state, shared, blocks, n), build


@cache
def _function(shape: tuple[bool, int, int, int], operations: tuple[Operation, ...]) -> Any:
    listing = json.dumps([shape, operations])

    # `written` is the state again. If LLVM knew, it would store each running peak through a mask,
    # which is several times slower on AMD processors.
    def routine(numbers: Any, state: Any, shared: Any, blocks: Any, written: Any, n: Any) -> None:
        _unrolled(listing, (numbers, state, shared, blocks, written, n))

    # Numba names cache files after the function. Under one name, two workers that compile
    # different programs at once could each be given the other's code.
    digest = hashlib.sha256(listing.encode()).hexdigest()[:24]
    routine.__qualname__ = f"routine_{SINGLE_LANES}_{digest}"
    floats = types.CPointer(types.float64 if shape[0] else types.float32)
    signature = floats, floats, floats, types.CPointer(types.uint32), floats, types.intp
    function = cached(CFunc(routine, (signature, types.void), {}, {}), routine)
    function.compile()
    return function


@_intrinsic(prefer_literal=True)
def _unrolled(_: Any, listing: Any, operands: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        (double, state_rows, values, numbers), operations = json.loads(listing.literal_value)
        *pointers, count = cgutils.unpack_tuple(builder, arguments[1])
        if not values:
            _Emitter(builder, double, *pointers).emit(operations)
            return
        with cgutils.for_range(builder, count) as loop:
            emitter = _Emitter(builder, double, *pointers)
            emitter.move_on(loop.index, state_rows, values, numbers)
            emitter.emit(operations)

    return types.none(listing, operands), build


class _Emitter:
    def __init__(self, builder: Any, double: bool, *pointers: Any) -> None:
        self.builder, self.double = builder, double
        self.numbers, self.state, self.shared, self.blocks, self.written = pointers
        self.values = self.numbers
        self.lanes, self.bits = (DOUBLE_LANES, 64) if double else (SINGLE_LANES, 32)
        self.vector = ir.VectorType(ir.DoubleType() if double else ir.FloatType(), self.lanes)
        self.whole = ir.VectorType(ir.IntType(self.bits), self.lanes)
        self.fraction_bits, self.bias = (52, 1023) if double else (23, 127)

    def move_on(self, index: Any, state_rows: int, values: int, numbers: int) -> None:
        def moved(pointer: Any, stride: int, start: int = 0) -> Any:
            offset = self.builder.mul(index, cgutils.intp_t(stride))
            return self.builder.gep(pointer, [self.builder.add(offset, cgutils.intp_t(start))])

        self.state = moved(self.state, state_rows * self.lanes)
        self.written = moved(self.written, state_rows * self.lanes)
        self.values = moved(self.numbers, values, numbers)

    def emit(self, operations: list[Operation]) -> None:
        builder, results = self.builder, list[Any]()
        arithmetic, forks, edges = self._arithmetic(), list[Any](), list[Any]()

        def branch(mask: int) -> None:
            packed = builder.bitcast(results[mask], ir.IntType(self.lanes))
            arm, after = builder.append_basic_block(), builder.append_basic_block()
            forks.append((builder.block, after))
            builder.cbranch(builder.icmp_unsigned("!=", packed, packed.type(0)), arm, after)
            builder.position_at_end(arm)

        def join() -> None:
            before, after = forks.pop()
            edges[:] = builder.block, before
            builder.branch(after)
            builder.position_at_end(after)

        def carried(place: int) -> Any:
            phi = builder.phi(results[place].type)
            phi.add_incoming(results[place], edges[0])
            phi.add_incoming(results[place].type(None), edges[1])
            return phi

        def load(address: Any) -> Any:
            return builder.load(address, align=4)

        def store(place: int, address: Any) -> None:
            builder.store(results[place], address, align=4)

        others: dict[str, Any] = {
            "number": lambda index: self._number(self.numbers, index),
            "value": lambda index: self._number(self.values, index),
            "load": lambda row: load(self._row(self.state, row)),
            "store": lambda row, place: store(place, self._row(self.written, row)),
            "shared": lambda row: load(self._row(self.shared, row)),
            "read": lambda block, row: load(self._in_block(block, row)),
            "write": lambda block, row, place: store(place, self._in_block(block, row)),
            "nothing": lambda: None,
            "branch": branch,
            "join": join,
            "carried": carried,
        }
        for name, *operands in operations:
            if name in others:
                results.append(others[name](*operands))
            else:
                results.append(arithmetic[name](*(results[place] for place in operands)))

    def _row(self, array: Any, index: int) -> Any:
        rows = self.builder.bitcast(array, self.vector.as_pointer())
        return self.builder.gep(rows, [cgutils.intp_t(index)])

    def _in_block(self, block: int, row: int) -> Any:
        builder = self.builder
        first = builder.load(builder.gep(self.blocks, [cgutils.intp_t(block)]))
        first.set_metadata("invariant.load", builder.module.add_metadata([]))
        return builder.gep(self._row(self.shared, row), [builder.zext(first, cgutils.intp_t)])

    def _number(self, array: Any, index: int) -> Any:
        builder = self.builder
        if _spread(self.double):
            return builder.load(self._row(array, index), align=4)
        scalar = builder.load(builder.gep(array, [cgutils.intp_t(index)]))
        first = builder.insert_element(self.vector(None), scalar, cgutils.int32_t(0))
        everywhere = ir.VectorType(cgutils.int32_t, self.lanes)(None)
        return builder.shuffle_vector(first, first, everywhere)

    def _arithmetic(self) -> dict[str, Any]:
        builder, vector, whole = self.builder, self.vector, self.whole
        fused = ("contract",)  # a product and a sum may become one instruction

        def library(name: str, operands: int = 1) -> Any:
            kind = ir.FunctionType(vector, [vector] * operands)
            symbol = f"llvm.{name}.v{self.lanes}f{self.bits}"
            function = cgutils.get_or_insert_function(builder.module, kind, symbol)
            return lambda *values: builder.call(function, values)

        # Added to this, a small whole number lands in the low bits: AVX2 has no such conversion.
        anchor = 2.0**self.fraction_bits
        offset, shift = vector(anchor + self.bias), whole(self.fraction_bits)

        def exponent(a: Any) -> Any:
            field = builder.lshr(builder.bitcast(a, whole), shift)
            anchored = builder.or_(field, builder.bitcast(vector(anchor), whole))
            return builder.fsub(builder.bitcast(anchored, vector), offset)

        def power_of_two(a: Any) -> Any:
            field = builder.bitcast(builder.fadd(a, offset), whole)
            return builder.bitcast(builder.shl(field, shift), vector)

        return {
            "add": lambda a, b: builder.fadd(a, b, flags=fused),
            "subtract": lambda a, b: builder.fsub(a, b, flags=fused),
            "multiply": lambda a, b: builder.fmul(a, b, flags=fused),
            "divide": builder.fdiv,
            "negate": builder.fneg,
            "magnitude": library("fabs"),
            "root": library("sqrt"),
            "rounded": library("rint"),
            "with_sign": library("copysign", 2),
            "exponent": exponent,
            "power_of_two": power_of_two,
            "larger": lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
            "smaller": lambda a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b),
            "less": lambda a, b: builder.fcmp_ordered("<", a, b),
            "at_most": lambda a, b: builder.fcmp_ordered("<=", a, b),
            "equal": lambda a, b: builder.fcmp_ordered("==", a, b),
            "unequal": lambda a, b: builder.fcmp_unordered("!=", a, b),
            "both": builder.and_,
            "either": builder.or_,
            "not": builder.not_,
            "choose": builder.select,
        }
