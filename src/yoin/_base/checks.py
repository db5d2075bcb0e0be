"""Checks of settings and data, with messages that name the parameter, its value and a remedy."""

import inspect
import math
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from yoin._base import Floats
from yoin.errors import InputError, setting


def whole_number(name: str, value: Any, *, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{setting(name, value)} is not allowed: give a whole number {span}.")
    return int(value)


def real_number(name: str, value: Any, *, least: float = 0.0) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or value < least:
        span = "" if least == -math.inf else f" of at least {least:g}"
        raise InputError(f"{setting(name, value)} is not allowed: give a finite number{span}.")
    return float(value)


def positive_number(name: str, value: Any, *, most: float = math.inf) -> float:
    if not isinstance(value, Real) or not (0 < float(value) <= most and math.isfinite(value)):
        limit = "" if most == math.inf else f" and at most {most:g}"
        raise InputError(f"{setting(name, value)} is not allowed: give a number above 0{limit}.")
    return float(value)


def shaped(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    """A finite copy with the shape that a model needs. One column may be given as a vector."""
    try:
        array = np.array(values.toarray() if hasattr(values, "toarray") else values, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name}={values!r:.60} is not allowed: give numbers, in the shape {shape}.") from None
    if array.shape != shape and (*array.shape, 1) != shape:
        raise InputError(f"{name} has shape {array.shape}, but the model's sizes need {shape}.")
    return finite(name, array.reshape(shape))


def one_or_each(name: str, values: Any, count: int, each: str) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or array.shape not in ((), (count,)):
        raise InputError(f"{setting(name, values)} is not allowed: give a number, or one for each {each} ({count}).")
    return finite(name, np.full(count, array, dtype=np.float64))


def side_of(name: str, matrix: Any, most: int) -> int:
    """The number of rows in a square matrix, dense or sparse."""
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1] or not 0 < shape[0] <= most:
        given = f"{name} has shape {shape}" if shape else f"{name}={matrix!r:.60} is not allowed"
        raise InputError(f"{given}: give a square matrix of at most {most:,} rows.")
    return int(shape[0])


def one_of(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{setting(name, value)} is unknown: choose from {', '.join(map(repr, options))}.")
    return value


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise InputError(f"{setting(name, value)} is not allowed: give True or False.")
    return bool(value)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Point at the user's own line, however deep the call."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("yoin", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def finite(name: str, values: Floats, column_names: list[str] | None = None) -> Floats:
    if values.size and not (np.isfinite(values.min()) and np.isfinite(values.max())):
        good = np.isfinite(values)
        place = np.unravel_index(np.argmin(good), good.shape or (1,))
        what = "NaN" if np.isnan(np.atleast_1d(values)[place]) else "infinity"
        column = ""
        if values.ndim > 1 and values.shape[1] > 1:
            column = f", column {repr(column_names[place[1]]) if column_names else place[1]}"
        raise InputError(f"{name} has {what} at row {place[0]}{column}: fill it in or leave that part out.")
    return values


def is_finite_array(values: object) -> TypeGuard[Floats]:
    """Whether these are finite float64 numbers already, so that a short call can skip the full checks.

    False only means that the full checks must decide.
    """
    if type(values) is not np.ndarray or values.dtype != np.float64 or not values.size:
        return False
    flat = values.ravel("K")
    return math.isfinite(np.vdot(flat, flat))  # one pass, and no temporary


def class_members(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.bool_]:
    """(labels, classes): true where a label is that class. Every label must be one of them."""
    members = labels[:, None] == classes
    if not members.any(axis=1).all():
        stray = labels[members.any(axis=1).argmin()]
        raise InputError(f"The label {stray!s} is not among the classes: list them all as classes= in the first call.")
    return members


def as_list(value: Any) -> list[Any]:
    """A setting that may be None, one value or several."""
    if value is None:
        return []
    return list(value) if np.iterable(value) and not isinstance(value, str | bytes) else [value]
