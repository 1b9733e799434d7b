"""Vectors of 32 numbers for numba kernels.

They are LLVM's portable vectors, which it splits to fit any processor. Kernels need them because
the auto-vectoriser cannot turn a comparison into a bit mask, nor keep a tile in registers.
Integer arithmetic wraps and never widens. Arrays must be one-dimensional and contiguous.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 32


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.is_float = isinstance(dtype, types.Float)
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, LANES))


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _call(builder: Any, name: str, returns: Any, vector: Vector, operand: Any) -> Any:
    suffix = f"v{LANES}{'f' if vector.is_float else 'i'}{vector.dtype.bitwidth}"
    signature = ir.FunctionType(returns, [operand.type])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, [operand])


def _compare(builder: Any, vector: Vector, relation: str, a: Any, b: Any) -> Any:
    if vector.is_float:
        return builder.fcmp_ordered(relation, a, b)
    return (builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned)(relation, a, b)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """array[start : start + LANES]."""

    def code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *args), align=1)

    return Vector(array.dtype)(array, types.intp), code


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _pointer(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), code


@intrinsic
def splat(_: Any, value: Any, like: Any) -> Any:
    """`value` in every lane, in the element type of the array `like`."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        lane = context.cast(builder, args[0], value, like.dtype)
        first = builder.insert_element(empty, lane, ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))

    return Vector(like.dtype)(value, like), code


@intrinsic
def widen(_: Any, vector: Any, like: Any) -> Any:
    """Integers in the element type of the array `like`, which is at least as wide."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        extend = builder.sext if vector.dtype.signed else builder.zext
        return extend(args[0], context.get_value_type(signature.return_type))

    return Vector(like.dtype)(vector, like), code


@intrinsic
def at_least(_: Any, a: Any, b: Any) -> Any:
    """An integer whose bit k says whether a[k] >= b[k]."""

    def code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        bits = builder.bitcast(_compare(builder, a, ">=", *args), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, a), code


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest set bit of a non-zero mask."""

    def code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), code


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """How many bits of a 64-bit word are set."""

    def code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(word), code


def _choice(relation: str) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        def code(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return builder.select(_compare(builder, a, relation, *args), *args)

        return a(a, a), code

    return intrinsic(typed)


def _unary(name: str, reduces: bool = False) -> Any:
    def typed(_: Any, vector: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return _call(
                builder, name, context.get_value_type(signature.return_type), vector, *args
            )

        return (vector.dtype if reduces else vector)(vector), code

    return intrinsic(typed)


def _define(operation: Callable, on_integers: str | None, on_floats: str | None) -> None:
    @intrinsic
    def typed(_: Any, a: Any, b: Any) -> Any:
        def code(context: Any, builder: Any, _: Any, args: Any) -> Any:
            if a.is_float:
                return getattr(builder, str(on_floats))(*args, flags=["contract"])
            return getattr(builder, str(on_integers))(*args)

        return a(a, a), code

    # numba requires the two signatures to be alike, annotations included.
    overload(operation)(lambda a, b: (lambda a, b: typed(a, b)) if isinstance(a, Vector) else None)


maximum, minimum = _choice(">"), _choice("<")
largest, smallest = _unary("vector.reduce.smax", True), _unary("vector.reduce.smin", True)
absolute, sqrt = _unary("fabs"), _unary("sqrt")
_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, None, "fdiv")
_define(operator.xor, "xor", None)
