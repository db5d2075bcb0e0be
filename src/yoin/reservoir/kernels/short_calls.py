"""A quick way for a call that continues a state with a few plain rows.

The usual checks take a hundred times as long as such a step. Whatever is not plainly right goes the usual
way, which also words the errors.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from yoin._base import Floats
from yoin.reservoir.kernels.serial import Stepper

FEW_ROWS = 128  # from here on, the lanes are quicker than rows one after another
_FLOAT = np.dtype(np.float64)
_STEPPERS: WeakKeyDictionary[Any, tuple[Any, Stepper]] = WeakKeyDictionary()  # a prediction must not change its model


def plain_rows(model: Any, X: Any, state: Any) -> Floats | None:
    """X as contiguous (time, features), if it and the state are plain arrays, and the model has no column names."""
    fitted = vars(model)
    if type(state) is not np.ndarray or state.dtype != _FLOAT or "feature_names_in_" in fitted:
        return None
    if type(X) is not np.ndarray or X.dtype.kind not in "fiu" or X.ndim not in (1, 2) or not 0 < len(X) <= FEW_ROWS:
        return None
    rows = np.ascontiguousarray(X, _FLOAT).reshape(len(X), -1)
    return rows if rows.shape[1] == fitted.get("n_features_in_") else None


def cached_stepper(model: Any, snapshot: Any, build: Callable[[], Stepper]) -> Stepper:
    """The model's stepper, which is built again whenever its `snapshot` has changed."""
    cached = _STEPPERS.get(model)
    if cached is None or cached[0] != snapshot:
        cached = _STEPPERS[model] = snapshot, build()
    return cached[1]


def quick_outputs(
    stepper: Stepper, weights: Any, intercept: Any, rows: Floats, state: Floats
) -> tuple[Floats, Floats] | None:
    """A readout's output after each row, and the last state."""
    weights, intercept = np.array(weights, np.float64, order="C", ndmin=2), np.array(intercept, np.float64, ndmin=1)
    fed_back = stepper.limits.shape[1]
    if state.shape != (stepper.size + fed_back,) or weights.shape != (len(intercept), stepper.size):
        return None
    if fed_back > len(intercept) or (state[0] == 0 and not state.any()):  # zeros stand for the model's own start
        return None
    last, out = np.array(state, ndmin=2), np.empty((1 + len(rows), len(intercept)))
    return (out[1:], last[0]) if stepper.respond(weights, intercept, rows, last, out, stepper.new_work()) else None
