"""Short vectors for kernels. Numba vectorises long loops alone, and a node's loops are short.

Arrays must be contiguous, and places in them count elements from the start, whatever the shape.
The compiler splits a vector that is wider than the processor's, with the same results.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_intrinsic: Any = intrinsic  # callers leave out the typing context, which mypy cannot know


class _Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the place that the second argument names in the first."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    place = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(array.data, [place])


def _shuffled(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(cgutils.int32_t, len(lanes))(list(lanes)))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, wanted: _Vector) -> Any:
    if kind == wanted:
        return value
    value, empty = context.cast(builder, value, kind, wanted.dtype), context.get_value_type(wanted)
    first = builder.insert_element(empty(None), value, cgutils.int32_t(0))
    return _shuffled(builder, first, first, [0] * wanted.lanes)


@_intrinsic(prefer_literal=True)
def load(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    kind = _Vector(array.dtype, lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(
            builder.bitcast(address, context.get_value_type(kind).as_pointer()), align=4
        )

    return kind(array, place, lanes), build


@_intrinsic
def store(_: Any, array: Any, place: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(
            arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), align=4
        )

    return types.none(array, place, vector), build


@_intrinsic
def address(_: Any, array: Any, place: Any) -> Any:
    """A pointer to a place, which costs less than a slice."""
    return types.CPointer(array.dtype)(array, place), _address


@_intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start to fetch a place into the cache. It may lie past the end of the array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # data, to read, soon

    return types.none(array, place), build


@_intrinsic
def gather(_: Any, array: Any, place: Any, offsets: Any) -> Any:
    """The elements at each of a vector of offsets from a place."""
    kind = _Vector(array.dtype, offsets.lanes)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = _address(context, builder, signature, arguments)
        result = context.get_value_type(kind)(None)
        for lane in map(cgutils.int32_t, range(kind.lanes)):
            offset = builder.zext(builder.extract_element(arguments[2], lane), cgutils.intp_t)
            result = builder.insert_element(
                result, builder.load(builder.gep(start, [offset])), lane
            )
        return result

    return kind(array, place, offsets), build


@_intrinsic(prefer_literal=True)
def zeros(_: Any, lanes: Any) -> Any:
    kind = _Vector(types.float64, lanes.literal_value)
    return kind(lanes), lambda context, *_: context.get_value_type(kind)(None)


@_intrinsic
def joined(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _shuffled(builder, arguments[0], arguments[1], range(2 * a.lanes))

    return _Vector(a.dtype, 2 * a.lanes)(a, b), build


@_intrinsic
def pair_sums(_: Any, a: Any, b: Any) -> Any:
    """a₀ + a₁, a₂ + a₃, …, b₀ + b₁, …"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves = (range(first, 2 * a.lanes, 2) for first in (0, 1))
        return builder.fadd(*(_shuffled(builder, arguments[0], arguments[1], h) for h in halves))

    return a(a, b), build


@_intrinsic
def widened(_: Any, singles: Any) -> Any:
    kind = _Vector(types.float64, singles.lanes)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(arguments[0], context.get_value_type(kind))

    return kind(singles), build


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, by halves."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, lanes = arguments[0], vector.lanes
        while lanes := lanes // 2:
            halves = (range(first, first + lanes) for first in (0, lanes))
            sums = builder.fadd(*[_shuffled(builder, sums, sums, half) for half in halves])
        return builder.extract_element(sums, cgutils.int32_t(0))

    return vector.dtype(vector), build


@_intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane. `b` and `otherwise` may be single numbers."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bound = _as_vector(context, builder, arguments[1], b, a)
        compare = builder.fcmp_ordered if a.dtype == types.float64 else builder.icmp_unsigned
        other = _as_vector(context, builder, arguments[3], otherwise, then)
        return builder.select(compare("<", arguments[0], bound), arguments[2], other)

    return then(a, b, then, otherwise), build


@_intrinsic
def magnitude(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
        name = f"llvm.fabs.v{vector.lanes}f{vector.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return vector(vector), build


@_intrinsic
def all_at_most(_: Any, a: Any, b: Any) -> Any:
    """Whether a ≤ b in every lane, which it is not where either is NaN."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        packed = builder.bitcast(builder.fcmp_ordered("<=", *arguments), ir.IntType(a.lanes))
        return builder.icmp_unsigned("==", packed, packed.type(-1))

    return types.boolean(a, b), build


def _define(operation: Any, instruction: str) -> None:
    """An operator between two vectors, or a vector and a number."""

    @type_callable(operation)
    def _(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, _Vector) else b if isinstance(b, _Vector) else None

    @lower_builtin(operation, _Vector, _Vector)
    @lower_builtin(operation, _Vector, types.Number)
    @lower_builtin(operation, types.Number, _Vector)
    def _(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, pairs = signature.return_type, zip(arguments, signature.args, strict=True)
        operands = (_as_vector(context, builder, value, given, kind) for value, given in pairs)
        return getattr(builder, instruction)(*operands)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
