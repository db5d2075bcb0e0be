"""Checks of settings and data, with messages that name the parameter, its value and a remedy."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from yoin.numerics import Floats


def whole_number(name: str, value: Any, *, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name}={value!r} is not allowed: give a whole number {span}.")
    return int(value)


def real_number(name: str, value: Any, *, least: float = 0.0) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or value < least:
        span = "" if least == -math.inf else f" of at least {least:g}"
        raise ValueError(f"{name}={value!r} is not allowed: give a finite number{span}.")
    return float(value)


def one_of(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name}={value!r} is unknown: choose from {', '.join(map(repr, options))}.")
    return value


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def finite(name: str, values: Floats) -> Floats:
    good = np.isfinite(values)
    if not good.all():
        place = np.unravel_index(np.argmin(good), good.shape or (1,))
        what = "NaN" if np.isnan(np.atleast_1d(values)[place]) else "infinity"
        column = f", column {place[1]}" if values.ndim > 1 and values.shape[1] > 1 else ""
        raise ValueError(f"{name} has {what} at row {place[0]}{column}: fill it in or leave that part out.")
    return values
