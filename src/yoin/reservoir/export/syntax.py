"""Pieces of C: names, numbers, tables, quoted text, and a cell's formula."""

import json
import re
import textwrap
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from yoin._simd import formulas
from yoin._simd.formulas import VARIABLES, Formula
from yoin.errors import InputError, setting

_MAX_NAME = 31  # C99 tells 63 characters apart, and the header's own endings need some of them
_MAX_QUOTED, _WIDTH, _INDENT = 60, 100, "    "  # characters

_CONDITIONAL, _SUM, _PRODUCT, _ATOM = range(4)  # how tightly an expression binds
_OPERATORS = {
    formulas.Add: ("+", _SUM),
    formulas.Subtract: ("-", _SUM),
    formulas.Multiply: ("*", _PRODUCT),
    formulas.Divide: ("/", _PRODUCT),
}
_CALLS = {
    formulas.Absolute: "fabsf({})",
    formulas.Sqrt: "sqrtf({})",
    formulas.Exp: "expf(fminf({}, 80.0f))",  # as in the kernels, so that it cannot overflow
    formulas.Log: "logf({})",
    formulas.Sin: "sinf({})",
    formulas.Cos: "cosf({})",
    formulas.Tanh: "tanhf({})",
}


def checked_name(name: Any) -> str:
    """It only ever begins an identifier. C reserves a leading underscore, and C++ two in a row."""
    if not (isinstance(name, str) and len(name) <= _MAX_NAME and re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name)):
        raise InputError(
            f"{setting('name', name)} cannot begin a name in C: give up to {_MAX_NAME} letters from A to Z and digits, "
            "starting with a letter, with single underscores between them if you wish."
        )
    return name


def quoted(text: str) -> str:
    """For a comment: one line of ASCII, with no star that could end the comment, and no ? to make a trigraph."""
    return json.dumps(text[:_MAX_QUOTED]).replace("*", r"\u002a").replace("?", r"\u003f")


def number(value: Any) -> str:
    """The shortest text that C reads as the same float32."""
    with np.errstate(over="ignore"):
        value = np.float32(value)
    if not np.isfinite(value):
        return "NAN" if np.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
    forms = np.format_float_positional(value, trim="0"), np.format_float_scientific(value, trim="-")
    return min(forms, key=len) + "f"


def table(name: str, values: ArrayLike) -> str:
    """A constant array, of floats or of the smallest type that holds its whole numbers. C has no empty one."""
    array = np.asarray(values)
    array = array if array.size else np.zeros(1, array.dtype)
    if array.dtype.kind == "f":
        kind = "float"
    elif array.min() >= 0 and array.max() < 2**8:
        kind = "unsigned char"
    else:
        kind = "short" if array.max() < 2**15 else "long"
    shape = "".join(f"[{length}]" for length in array.shape)
    declaration = f"static const {kind} {name}{shape} ="
    if len(line := f"{declaration} {_braced(array)};") <= _WIDTH:
        return line
    return f"{declaration} {{\n{_wrapped(_braced(array)[1:-1], _INDENT)}\n}};"


def function_body(formula: Formula) -> str:
    """Statements that return the formula's value. What it has more than once is computed once."""
    uses: Counter[str] = Counter()
    terms: dict[str, str] = {}  # from each repeated part to its variable
    statements: list[str] = []

    # A part is known by its repr, since as tuples a sum and a product of the same operands are equal.
    def count(part: Formula) -> None:
        uses[repr(part)] += 1
        if isinstance(part, tuple) and uses[repr(part)] == 1:
            for operand in part:
                count(operand)

    def written(part: Formula, binding: int = _CONDITIONAL) -> str:
        if isinstance(part, float):
            return number(part)
        kind = type(part)
        if kind in VARIABLES:
            return kind.__name__.lower()
        if repr(part) in terms:
            return terms[repr(part)]
        if kind is formulas.Multiply and part.left == 1.0:
            return written(part.right, binding)
        if kind in _OPERATORS:
            sign, own = _OPERATORS[kind]
            text = f"{written(part.left, own)} {sign} {written(part.right, own + 1)}"
        elif kind in _CALLS:
            text, own = _CALLS[kind].format(written(part.operand)), _ATOM
        else:
            text, own = "{} < {} ? {} : {}".format(*(written(operand, _SUM) for operand in part)), _CONDITIONAL
        if uses[repr(part)] == 1:
            return text if own >= binding else f"({text})"
        terms[repr(part)] = f"term{len(terms) + 1}"
        statements.append(f"const float {terms[repr(part)]} = {text};")
        return terms[repr(part)]

    count(formula)
    statements += [f"(void){kind.__name__.lower()};" for kind in VARIABLES if repr(kind()) not in uses]
    statements.append(f"return {written(formula)};")
    return "\n".join(_wrapped(statement, 2 * _INDENT) for statement in statements)


def _braced(array: Any) -> str:
    if array.ndim > 1:
        return "{" + ", ".join(map(_braced, array)) + "}"
    return "{" + ", ".join(map(number if array.dtype.kind == "f" else str, array.tolist())) + "}"


def _wrapped(text: str, later_indent: str) -> str:
    indents = {"initial_indent": _INDENT, "subsequent_indent": later_indent}
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
