"""Sixteen floats that kernels treat as one number.

A `Lanes` value is an LLVM vector. In float64 it becomes two AVX-512 registers, four AVX2 ones or eight of
SSE2 or NEON, and in float32 half as many. It takes `+ - * /` with another or with a scalar. A scalar takes
the lanes' precision, and float32 lanes are widened beside float64 ones. It exists in compiled code only.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16  # two of the widest registers in float64, and one in float32

Lanes = Any  # for annotations: Python never holds one

_INDEX = ir.IntType(32)


class _Precision(NamedTuple):
    fraction_bits: int
    exponent_bias: int
    ln2: tuple[float, float]  # the first part has so few bits that its multiples are exact
    terms: int  # of Taylor's series, for the last place


_PRECISIONS = {
    "double": _Precision(52, 1023, (6.93147180369123816490e-01, 1.90821492927058770002e-10), 13),
    "float": _Precision(23, 127, (0.693359375, math.log(2) - 0.693359375), 7),
}


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _widest(*kinds: Any) -> Any:
    return max((kind for kind in kinds if isinstance(kind, _LanesType)), key=lambda k: k.dtype.bitwidth, default=None)


def _filled(like: Any, value: float) -> Any:
    return like.type([value] * LANES)


def llvm(builder: Any, name: str, *operands: Any) -> Any:
    """Call one of LLVM's own functions on vectors of one type."""
    vector = operands[0].type
    signature = ir.FunctionType(vector, [vector] * len(operands))
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(get_or_insert_function(builder.module, signature, full_name), operands)


def splat(builder: Any, scalar: Any, count: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, count)(None), scalar, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, count)(None))


def _converted(context: Any, builder: Any, value: Any, kind: Any, dtype: Any) -> Any:
    if not isinstance(kind, _LanesType):
        return splat(builder, context.cast(builder, value, kind, dtype))
    convert = builder.fpext if kind.dtype.bitwidth < dtype.bitwidth else builder.fptrunc
    return convert(value, context.get_value_type(_LanesType(dtype)))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Turn `emit(builder, *vectors)` into a Numba code generator that brings the operands to one type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        dtype = _widest(signature.return_type, *signature.args).dtype
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_converted(context, builder, value, kind, dtype) for value, kind in pairs))

    return generate


def _define_operator(operations: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    for operation in operations:
        type_callable(operation)(lambda _: lambda a, b: _widest(a, b))
        for operands in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(operation, *operands)(_lanewise(emit))


_define_operator((operator.add, operator.iadd), ir.IRBuilder.fadd)
_define_operator((operator.sub, operator.isub), ir.IRBuilder.fsub)
_define_operator((operator.mul, operator.imul), ir.IRBuilder.fmul)
_define_operator((operator.truediv,), ir.IRBuilder.fdiv)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    vector = context.get_value_type(_LanesType(signature.args[0].dtype))
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


def _is_packed(array: Any) -> bool:
    return isinstance(array, types.Array) and isinstance(array.dtype, types.Float) and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """The `row`-th run of LANES values in a contiguous array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_LanesType(array.dtype)(array, row), generate) if _is_packed(array) else None


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _converted(context, builder, values[2], value, array.dtype)
        builder.store(vector, _address(context, builder, signature, values), align=4)

    return (types.none(array, row, value), generate) if _is_packed(array) else None


@intrinsic
def broadcast(_: Any, value: Any) -> Any:
    """One scalar in every lane: float32 lanes if it is float32."""
    return _LanesType(value if value == types.float32 else types.float64)(value), _lanewise(lambda _, vector: vector)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _widest(a, b, c)(a, b, c), _lanewise(lambda builder, *operands: llvm(builder, "fmuladd", *operands))


@intrinsic
def total(_: Any, x: Any) -> Any:
    """The sum over the lanes, always in the same order."""

    def emit(builder: Any, vector: Any) -> Any:
        for shift in (8, 4, 2, 1):
            turned = ir.VectorType(_INDEX, LANES)([(lane + shift) % LANES for lane in range(LANES)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, turned))
        return builder.extract_element(vector, _INDEX(0))

    return x.dtype(x), _lanewise(emit)


@intrinsic
def sign(_: Any, x: Any) -> Any:
    """1 or -1, never 0."""
    return x(x), _lanewise(lambda builder, vector: llvm(builder, "copysign", _filled(vector, 1.0), vector))


@intrinsic
def absolute(_: Any, x: Any) -> Any:
    return x(x), _lanewise(lambda builder, vector: llvm(builder, "fabs", vector))


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    return x(x), _lanewise(lambda builder, vector: llvm(builder, "sqrt", vector))


@intrinsic
def where_less(_: Any, a: Any, b: Any, chosen: Any, otherwise: Any) -> Any:
    """As `numpy.where(a < b, chosen, otherwise)`."""

    def emit(builder: Any, a: Any, b: Any, chosen: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), chosen, otherwise)

    return _widest(a, b, chosen, otherwise)(a, b, chosen, otherwise), _lanewise(emit)


def _clip(builder: Any, x: Any, low: Any, high: Any) -> Any:
    x = builder.select(builder.fcmp_ordered(">", low, x), low, x)
    return builder.select(builder.fcmp_ordered("<", high, x), high, x)


@intrinsic
def clip(_: Any, x: Any, low: Any, high: Any) -> Any:
    """As `numpy.clip`: NaN stays NaN."""
    return _widest(x, low, high)(x, low, high), _lanewise(_clip)


def _split_exp(builder: Any, x: Any) -> tuple[Any, Any]:
    """Return 2^n and expm1(r), where x = n ln 2 + r and |r| <= ln(2) / 2. 2^n must be a normal number."""

    def fused(*operands: Any) -> Any:
        return llvm(builder, "fmuladd", *(_filled(x, part) if isinstance(part, float) else part for part in operands))

    bits, bias, (ln2_high, ln2_low), terms = _PRECISIONS[str(x.type.element)]
    rounder = 1.5 * 2.0**bits  # adding it leaves the nearest integer in the low bits
    rounded = fused(x, 1 / math.log(2), rounder)
    n = builder.fsub(rounded, _filled(x, rounder))
    r = fused(n, -ln2_low, fused(n, -ln2_high, x))
    square = builder.fmul(r, r)
    # Even and odd terms are two chains that run side by side.
    even, odd = (1 / math.factorial(power) for power in (terms - 1, terms))
    for power in range(terms - 3, 0, -2):
        even = fused(even, square, 1 / math.factorial(power))
        odd = fused(odd, square, 1 / math.factorial(power + 1))
    whole = builder.bitcast(rounded, ir.VectorType(ir.IntType(bits + bias.bit_length() + 2), LANES))
    scale = builder.bitcast(builder.shl(builder.add(whole, _filled(whole, bias)), _filled(whole, bits)), x.type)
    return scale, fused(fused(odd, r, even), square, r)


@intrinsic
def exp(_: Any, x: Any) -> Any:
    """e^x, with x held within +-700, or +-80 in float32."""
    reach = 700.0 if x.dtype == types.float64 else 80.0

    def emit(builder: Any, x: Any) -> Any:
        scale, rest = _split_exp(builder, _clip(builder, x, _filled(x, -reach), _filled(x, reach)))
        return llvm(builder, "fmuladd", scale, rest, scale)

    return x(x), _lanewise(emit)


@intrinsic
def tanh(_: Any, x: Any) -> Any:
    """tanh x = expm1(2x) / (expm1(2x) + 2), without a branch and to a few units in the last place."""

    def emit(builder: Any, x: Any) -> Any:
        size, largest = llvm(builder, "fabs", x), _filled(x, 20.0)
        size = builder.select(builder.fcmp_ordered("<", largest, size), largest, size)
        scale, rest = _split_exp(builder, builder.fadd(size, size))
        expm1 = llvm(builder, "fmuladd", scale, rest, builder.fsub(scale, _filled(x, 1.0)))
        return llvm(builder, "copysign", builder.fdiv(expm1, builder.fadd(expm1, _filled(x, 2.0))), x)

    return x(x), _lanewise(emit)
