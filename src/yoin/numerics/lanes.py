"""Sixteen float64 values that kernels treat as one number.

A `Lanes` value is an LLVM vector, which becomes two AVX-512 registers, four AVX2 ones or eight of
SSE2 or NEON. It takes `+ - * /` with another or with a scalar. It exists in compiled code only.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16

Lanes = Any  # for annotations: Python never holds one

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _constant(value: float) -> Any:
    return ir.Constant(_FLOATS, [value] * LANES)


def _llvm(builder: Any, name: str, *operands: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
    function = get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, operands)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Turn `emit(builder, *vectors)` into a Numba code generator that spreads scalars over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widen(value: Any, kind: Any) -> Any:
            if kind == _lanes:
                return value
            scalar = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_constant(0.0), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        return emit(builder, *map(widen, values, signature.args))

    return generate


def _define_operator(operations: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    for operation in operations:
        type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
        for operands in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
            lower_builtin(operation, *operands)(_lanewise(emit))


_define_operator((operator.add, operator.iadd), ir.IRBuilder.fadd)
_define_operator((operator.sub, operator.isub), ir.IRBuilder.fsub)
_define_operator((operator.mul, operator.imul), ir.IRBuilder.fmul)
_define_operator((operator.truediv,), ir.IRBuilder.fdiv)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    vector = ir.VectorType(context.get_value_type(signature.args[0].dtype), LANES)
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


def _is_packed(array: Any, *others: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype in (types.float64, *others) and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """The `row`-th run of LANES values in a contiguous float64 or float32 array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(_address(context, builder, signature, values), align=4)
        return vector if array.dtype == types.float64 else builder.fpext(vector, _FLOATS)

    return (_lanes(array, row), generate) if _is_packed(array, types.float32) else None


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.none(array, row, _lanes), generate) if _is_packed(array) else None


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One scalar in every lane."""
    return _lanes(value), _lanewise(lambda builder, vector: vector)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _lanes(a, b, c), _lanewise(lambda builder, *operands: _llvm(builder, "fmuladd", *operands))


@intrinsic
def total(_: Any, x: Any) -> Any:
    """The sum over the lanes, always in the same order."""

    def emit(builder: Any, vector: Any) -> Any:
        for shift in (8, 4, 2, 1):
            turned = ir.VectorType(ir.IntType(32), LANES)([(lane + shift) % LANES for lane in range(LANES)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, turned))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(x), _lanewise(emit)


@intrinsic
def sign(_: Any, x: Any) -> Any:
    """1 or -1, never 0."""
    return _lanes(x), _lanewise(lambda builder, vector: _llvm(builder, "copysign", _constant(1.0), vector))


def _clip(builder: Any, x: Any, low: Any, high: Any) -> Any:
    x = builder.select(builder.fcmp_ordered(">", low, x), low, x)
    return builder.select(builder.fcmp_ordered("<", high, x), high, x)


@intrinsic
def clip(_: Any, x: Any, low: Any, high: Any) -> Any:
    """As `numpy.clip`: NaN stays NaN."""
    return _lanes(x, low, high), _lanewise(_clip)


def _split_exp(builder: Any, x: Any) -> tuple[Any, Any]:
    """Return 2^n and expm1(r), where x = n ln 2 + r and |r| <= ln(2) / 2. Needs |x| < 708."""

    def fused(a: Any, b: Any, c: Any) -> Any:
        return _llvm(builder, "fmuladd", a, b, c)

    rounded = fused(x, _constant(1 / math.log(2)), _constant(_ROUNDER))
    n = builder.fsub(rounded, _constant(_ROUNDER))
    r = fused(n, _constant(-_LN2_LOW), fused(n, _constant(-_LN2_HIGH), x))
    square = builder.fmul(r, r)
    # Taylor's series to r^13, with even and odd terms in two chains that run side by side.
    even, odd = (_constant(1 / math.factorial(power)) for power in (12, 13))
    for power in range(10, 0, -2):
        even = fused(even, square, _constant(1 / math.factorial(power)))
        odd = fused(odd, square, _constant(1 / math.factorial(power + 1)))
    exponent = builder.add(builder.bitcast(rounded, _INTEGERS), _INTEGERS([1023] * LANES))
    scale = builder.bitcast(builder.shl(exponent, _INTEGERS([52] * LANES)), _FLOATS)
    return scale, fused(fused(odd, r, even), square, r)


@intrinsic
def exp(_: Any, x: Any) -> Any:
    """e^x, with x held within +-700."""

    def emit(builder: Any, x: Any) -> Any:
        scale, rest = _split_exp(builder, _clip(builder, x, _constant(-700.0), _constant(700.0)))
        return _llvm(builder, "fmuladd", scale, rest, scale)

    return _lanes(x), _lanewise(emit)


@intrinsic
def tanh(_: Any, x: Any) -> Any:
    """tanh x = expm1(2x) / (expm1(2x) + 2), without a branch and to a few units in the last place."""

    def emit(builder: Any, x: Any) -> Any:
        size = _llvm(builder, "fabs", x)
        size = builder.select(builder.fcmp_ordered("<", _constant(20.0), size), _constant(20.0), size)
        scale, rest = _split_exp(builder, builder.fadd(size, size))
        expm1 = _llvm(builder, "fmuladd", scale, rest, builder.fsub(scale, _constant(1.0)))
        return _llvm(builder, "copysign", builder.fdiv(expm1, builder.fadd(expm1, _constant(2.0))), x)

    return _lanes(x), _lanewise(emit)
