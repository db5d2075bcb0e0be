"""Check rows of activities, which lie from 0 to 1."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from yoin._base import Floats
from yoin._base.checks import finite
from yoin.errors import InputError

_MAX_VALUES = 500_000_000  # 4 GB once the matrix is dense
_OPTIONS = {"dtype": np.float64, "order": "C", "accept_sparse": "csr", "ensure_all_finite": False}


def input_rows(model: Any, X: ArrayLike, *, reset: bool) -> Floats:
    """X as a dense array, recording (with `reset`) or checking its columns' number and names."""
    return _dense(validate_data(model, X, reset=reset, **_OPTIONS))


def input_patterns(model: Any, X: ArrayLike, *, reset: bool) -> Floats:
    return activities("X", input_rows(model, X, reset=reset))


def target_patterns(Y: ArrayLike, count: int) -> Floats:
    """Y may be a vector, for a single output unit."""
    rows = _dense(check_array(Y, ensure_2d=False, input_name="Y", **_OPTIONS))
    if len(rows) != count:
        raise InputError(f"Y has {len(rows)} rows, but X has {count}: give one output pattern for each input.")
    return activities("Y", rows.reshape(count, -1))


def activities(name: str, rows: Floats) -> Floats:
    if not (rows.min() >= 0 and rows.max() <= 1):
        row, column = np.argwhere((finite(name, rows) < 0) | (rows > 1))[0]
        raise InputError(
            f"{name} has {rows[row, column]:g} at row {row}, column {column}, but activities lie from 0 to 1: "
            "rescale it, or give each class or range a unit of its own."
        )
    return rows


def is_binary(rows: Floats) -> bool:
    return bool(((rows == 0) | (rows == 1)).all())


def _dense(rows: Any) -> Floats:
    if not sparse.issparse(rows):
        return rows
    if rows.shape[0] * rows.shape[1] > _MAX_VALUES:
        raise InputError(f"The sparse matrix stands for over {_MAX_VALUES:,} activities: use fewer rows or columns.")
    return rows.toarray()
