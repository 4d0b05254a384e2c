"""A vector of 16 floats for numba kernels.

Numba's auto-vectoriser gives up on sparse loops and on exp and log. With this type a kernel says itself what runs
side by side, and LLVM lowers it to whatever the processor has (AVX-512, AVX2, NEON).
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

from chmm.runtime import inlined

LANES = 16
Vector = Any  # exists only inside compiled code

intrinsic: Any = extending.intrinsic  # its own type hints count the typing context as an argument
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLOAT_BYTES, _MANTISSA_BITS, _EXPONENT_BIAS = 4, 23, 127  # of a float32


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Vector")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _widen(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    """The value as a vector. A scalar is copied to every lane."""
    if numba_type == _vector:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _lanewise(emit: Callable[..., Any], *operands: Any, result: Any = _vector) -> tuple[Any, Any]:
    """The signature and code of an operation whose scalar operands are copied to every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [_widen(context, builder, value, kind) for value, kind in zip(values, operands, strict=True)]
        return emit(builder, *vectors)

    return result(*operands), generate


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [row])


@intrinsic
def load(typing: Any, table: Any, row: Any) -> Vector:
    """One row of a contiguous float32 array of shape (rows, LANES)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, values), align=_FLOAT_BYTES)

    return _vector(table, row), generate


@intrinsic
def store(typing: Any, table: Any, row: Any, value: Vector) -> Any:
    """Write a vector, or a scalar in every lane, to one row of such an array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _row_pointer(context, builder, signature, values)
        builder.store(_widen(context, builder, values[2], value), pointer, align=_FLOAT_BYTES)

    return types.void(table, row, value), generate


@intrinsic
def splat(typing: Any, scalar: Any) -> Vector:
    """A vector with this value in every lane."""
    return _lanewise(lambda builder, x: x, scalar)


@intrinsic
def maximum(typing: Any, a: Vector, b: Vector) -> Vector:
    """The greater value in each lane."""
    return _lanewise(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), a, b)


@intrinsic
def any_above(typing: Any, a: Vector, limit: Any) -> Any:
    """Whether any lane exceeds the limit."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered(">", x, y), ir.IntType(LANES))
        return cgutils.is_not_null(builder, mask)

    return _lanewise(emit, a, limit, result=types.boolean)


@intrinsic
def _zero_unless_above(typing: Any, value: Vector, a: Vector, limit: Any) -> Vector:
    """`value` in the lanes where `a` exceeds the limit, and 0 in the others."""

    def emit(builder: Any, kept: Any, x: Any, y: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", x, y), kept, _FLOATS(None))

    return _lanewise(emit, value, a, limit)


@intrinsic
def _power_of_two(typing: Any, whole: Vector) -> Vector:
    """2 to the power of a whole number, made by writing it into the exponent of a float."""

    def emit(builder: Any, x: Any) -> Any:
        biased = builder.add(builder.fptosi(x, _INTEGERS), _INTEGERS(_EXPONENT_BIAS))
        return builder.bitcast(builder.shl(biased, _INTEGERS(_MANTISSA_BITS)), _FLOATS)

    return _lanewise(emit, whole)


@intrinsic
def _floor_log2(typing: Any, positive: Vector) -> Vector:
    """The exponent of a float, read from its bits."""

    def emit(builder: Any, x: Any) -> Any:
        biased = builder.lshr(builder.bitcast(x, _INTEGERS), _INTEGERS(_MANTISSA_BITS))
        return builder.sitofp(builder.sub(biased, _INTEGERS(_EXPONENT_BIAS)), _FLOATS)

    return _lanewise(emit, positive)


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    """Make a Python operator stand for an LLVM instruction wherever either operand is a vector."""

    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Vector:
        return _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=["contract"]), a, b)

    def implementation(a: Any, b: Any) -> Vector:
        return apply(a, b)

    @overload(function)
    def choose_by_type(a: Any, b: Any) -> Any:
        return implementation if _vector in (a, b) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

_LN2 = float(np.log(2))
_ROUNDER = 1.5 * 2**_MANTISSA_BITS  # adding it pushes the fraction out of a float32
_SMALLEST_EXPONENT = -40.0


@inlined
def exp(x: Vector) -> Vector:
    """Good to float32 rounding for x up to 80. Below -40 it is 0, so that products of two stay normal floats."""
    # exp(x) = 2 ** whole * exp(r), with r small enough for seven terms of Taylor's series.
    clipped = maximum(x, _SMALLEST_EXPONENT)
    whole = clipped * (1 / _LN2) + _ROUNDER - _ROUNDER
    r = clipped - whole * _LN2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return _zero_unless_above(series * _power_of_two(whole), x, _SMALLEST_EXPONENT)


@inlined
def log(x: Vector) -> Vector:
    """For positive normal floats."""
    # x = 2 ** whole * mantissa, with the mantissa near 1. Its logarithm is the series of 2 * artanh(r).
    whole = _floor_log2(x * 2**0.5)
    mantissa = x * _power_of_two(0 - whole)
    r = (mantissa - 1) / (mantissa + 1)
    r2 = r * r
    return whole * _LN2 + r * (2 + r2 * (2 / 3 + r2 * (2 / 5 + r2 * (2 / 7))))


def lane_table(*shape: int) -> np.ndarray:
    """Zeros of shape (*shape, LANES), placed so that no row straddles two cache lines."""
    size = math.prod(shape) * LANES
    memory = np.zeros(size + LANES, np.float32)
    skip = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[skip : skip + size].reshape(*shape, LANES)
