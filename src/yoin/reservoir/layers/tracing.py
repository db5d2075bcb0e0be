"""Turn a cell, which is a small NumPy function, into a formula that kernels compile and files hold.

The function is called once with symbols in the place of arrays, and the symbols record what is done to them.
"""

import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from yoin._base import Floats
from yoin._simd import formulas
from yoin._simd.formulas import VARIABLES, Formula
from yoin.errors import InputError

MAX_TERMS = 500  # a formula that reuses its parts can double in length at each line
_MAX_WHOLE_POWER = 16  # higher ones would use up the terms


class _Operation(NamedTuple):
    value: Callable[..., Any]
    slopes: Callable[..., tuple[Any, ...]]  # the derivative by each operand


_OPERATIONS: dict[Any, _Operation] = {
    formulas.Add: _Operation(np.add, lambda a, b: (1.0, 1.0)),
    formulas.Subtract: _Operation(np.subtract, lambda a, b: (1.0, -1.0)),
    formulas.Multiply: _Operation(np.multiply, lambda a, b: (b, a)),
    formulas.Divide: _Operation(np.divide, lambda a, b: (1 / b, -a / b**2)),
    formulas.Absolute: _Operation(np.absolute, lambda x: (np.sign(x),)),
    formulas.Sqrt: _Operation(np.sqrt, lambda x: (0.5 / np.sqrt(x),)),
    formulas.Exp: _Operation(np.exp, lambda x: (np.exp(x),)),
    formulas.Log: _Operation(np.log, lambda x: (1 / x,)),
    formulas.Sin: _Operation(np.sin, lambda x: (np.cos(x),)),
    formulas.Cos: _Operation(np.cos, lambda x: (-np.sin(x),)),
    formulas.Tanh: _Operation(np.tanh, lambda x: (1 - np.tanh(x) ** 2,)),
    formulas.WhereLess: _Operation(
        lambda a, b, chosen, otherwise: np.where(a < b, chosen, otherwise),
        lambda a, b, chosen, otherwise: (0.0, 0.0, 1.0 * (a < b), 1.0 * (a >= b)),
    ),
}
_KINDS = {operation.value: kind for kind, operation in _OPERATIONS.items()}
_BY_NAME = {kind.__name__.lower(): kind for kind in (*VARIABLES, *_OPERATIONS)}


def _power(base: Any, exponent: Any) -> Any:
    """Small whole powers are products, which also take a negative base."""
    if isinstance(exponent, _Symbol) or abs(exponent) not in range(1, _MAX_WHOLE_POWER + 1):
        return np.exp(exponent * np.log(base))
    product = base
    for _ in range(int(abs(exponent)) - 1):
        product = product * base
    return product if exponent > 0 else 1 / product


def _where_less(*operands: Any) -> Any:
    return _Symbol.of(formulas.WhereLess, *operands)


# NumPy's and SciPy's further functions, by name, in terms of the operations above.
_DERIVED: dict[str, Callable[..., Any]] = {
    "less": lambda a, b: _where_less(a, b, 1.0, 0.0),
    "greater": lambda a, b: _where_less(b, a, 1.0, 0.0),
    "less_equal": lambda a, b: _where_less(b, a, 0.0, 1.0),
    "greater_equal": lambda a, b: _where_less(a, b, 0.0, 1.0),
    "where": lambda condition, chosen, otherwise: _where_less(0.0, abs(condition), chosen, otherwise),
    "negative": lambda x: -1.0 * x,
    "square": lambda x: x * x,
    "power": _power,
    "maximum": lambda a, b: _where_less(a, b, b, a),
    "minimum": lambda a, b: _where_less(b, a, b, a),
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "sign": lambda x: _where_less(x, 0.0, -1.0, x > 0),
    "log1p": lambda x: np.log(1 + x),
    "expit": lambda x: 1 / (1 + np.exp(-x)),
}


class _Symbol(NDArrayOperatorsMixin):
    def __init__(self, formula: Formula, terms: int = 1) -> None:
        self.formula, self.terms = formula, terms

    @classmethod
    def of(cls, kind: Any, *operands: Any) -> "_Symbol":
        if not all(isinstance(operand, _Symbol | Real) for operand in operands):
            raise TypeError("it computes with something other than its arguments and single numbers")
        symbols = [operand if isinstance(operand, _Symbol) else cls(float(operand)) for operand in operands]
        terms = 1 + sum(symbol.terms for symbol in symbols)
        if terms > MAX_TERMS:
            raise TypeError(f"written out, it has over {MAX_TERMS} terms")
        return cls(kind(*(symbol.formula for symbol in symbols)), terms)

    def __array_ufunc__(self, function: Any, method: str, *operands: Any, **settings: Any) -> Any:
        if method != "__call__":
            raise TypeError("it mixes the values of several units")
        if function in _KINDS:
            return self.of(_KINDS[function], *operands)
        return self.__array_function__(function, (), operands, {})

    def __array_function__(self, function: Any, _: Any, operands: Any, settings: Any) -> Any:
        if function.__name__ not in _DERIVED:
            raise TypeError(f"it uses {function.__name__}")
        return _DERIVED[function.__name__](*operands, **settings)

    def __bool__(self) -> NoReturn:
        raise TypeError("it branches on a value, for which there is numpy.where")


def trace(cell: Callable[..., Any]) -> Formula:
    """The formula of `cell(recurrent + drive)`, `cell(recurrent, drive)` or `cell(recurrent, drive, state)`."""
    recurrent, drive, state = (_Symbol(variable()) for variable in VARIABLES)
    try:
        result = _called(cell, recurrent, drive, state)
        if not isinstance(result, _Symbol):
            raise TypeError("its result is not a number that depends on its arguments")
    except (TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"The cell {getattr(cell, '__name__', cell)} cannot be compiled ({error}): write it as "
            "cell(recurrent, drive), with arithmetic and NumPy's tanh, exp, log, sqrt, sin, cos, abs, sign, "
            "maximum, minimum, clip and where."
        ) from error
    return result.formula


def _called(cell: Callable[..., Any], recurrent: _Symbol, drive: _Symbol, state: _Symbol) -> Any:
    """A parameter with a default keeps it, as a gain would, unless it has the name of one of the three."""
    if isinstance(cell, np.ufunc):
        count, named = cell.nin, {}
    else:
        parameters = inspect.signature(cell).parameters.values()
        required = [each for each in parameters if each.default is each.empty and each.kind != each.KEYWORD_ONLY]
        others, count = {each.name for each in parameters if each not in required}, len(required)
        named = {
            name: value
            for name, value in (("recurrent", recurrent), ("drive", drive), ("state", state))
            if name in others
        }
    if count == 1 and "drive" not in named:
        return cell(recurrent + drive, **named)
    return cell(*(recurrent, drive, state)[:count], **named)


def value_of(formula: Formula, *variables: Any) -> Any:
    """The formula's value for arrays of the recurrent input, the drive and the state."""
    if isinstance(formula, float):
        return formula
    if type(formula) in VARIABLES:
        return variables[VARIABLES.index(type(formula))]
    return _OPERATIONS[type(formula)].value(*(value_of(operand, *variables) for operand in formula))


def slopes_of(formula: Formula, variables: Floats) -> Floats:
    """Its derivative by each of those three, by the chain rule. They are stacked on the first axis."""
    slopes = np.zeros_like(variables)
    if type(formula) in VARIABLES:
        slopes[VARIABLES.index(type(formula))] = 1.0
    elif not isinstance(formula, float):
        outer = _OPERATIONS[type(formula)].slopes(*(value_of(operand, *variables) for operand in formula))
        for factor, operand in zip(outer, formula, strict=True):
            slopes += np.where(factor == 0, 0.0, factor * slopes_of(operand, variables))
    return slopes


def as_lists(formula: Formula) -> Any:
    """The formula as a file holds it, such as `["tanh", ["add", ["recurrent"], ["drive"]]]`."""
    return formula if isinstance(formula, float) else [type(formula).__name__.lower(), *map(as_lists, formula)]


def from_lists(lists: Any) -> Formula:
    return _BY_NAME[lists[0]](*map(from_lists, lists[1:])) if isinstance(lists, list) else float(lists)
