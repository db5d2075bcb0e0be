"""Check what users pass as one sequence or several, and bring it to (time, features) float64 arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, validate_data

from yoin._base import Floats
from yoin._base.checks import finite
from yoin._base.names import column_names
from yoin.errors import InputError


def is_several(X: Any) -> bool:
    """Whether X is a collection of sequences. Equal lists of numbers are the rows of one sequence."""
    if getattr(X, "ndim", None) == 3:
        return True
    if getattr(X, "ndim", None) == 1 and X.dtype == object:
        X = list(X)
    if not isinstance(X, list | tuple) or not len(X) or np.ndim(X[0]) == 0:
        return False
    return hasattr(X[0], "shape") or np.ndim(X[0]) > 1 or len({np.size(row) for row in X}) > 1


def as_columns(name: str, values: Any) -> Floats:
    """One finite sequence, with a 1-D one as a single column."""
    return finite(name, as_floats(name, values), column_names(values))


def as_floats(name: str, values: Any) -> Floats:
    """The same, but it may hold NaN and infinity."""
    try:
        array = check_array(values, dtype=np.float64, ensure_2d=False, ensure_all_finite=False, input_name=name)
    except (TypeError, ValueError):
        _refuse_other_than_numbers(name, values)
        raise
    return array.reshape(len(array), -1)


def _refuse_other_than_numbers(name: str, table: Any) -> None:
    """Name the cell that is at fault in a table with named columns, such as a log's time or a logger's "ERR"."""
    if (names := column_names(table)) is None:
        return
    for (row, column), cell in np.ndenumerate(np.asarray(table, dtype=object)):
        try:
            float(cell)
        except (TypeError, ValueError):
            cause = f"{name} has {cell!r:.60} at row {row}, column {names[column]!r}"
            raise InputError(f"{cause}: give numbers, or leave that column out.") from None


def as_sequences(name: str, values: Any, several: bool) -> list[Floats]:
    if not several:
        return [as_columns(name, values)]
    if not len(values):
        raise InputError(f"{name} holds no sequence: give at least one.")
    sequences = [as_columns(f"{name}[{index}]", sequence) for index, sequence in enumerate(values)]
    for index, sequence in enumerate(sequences):
        if sequence.shape[1] != sequences[0].shape[1]:
            raise InputError(
                f"{name}[{index}] has {sequence.shape[1]} columns, but {name}[0] has "
                f"{sequences[0].shape[1]}: give each sequence as (time, features)."
            )
    return sequences


def input_sequences(estimator: Any, X: Any, *, reset: bool, name: str = "X") -> list[Floats]:
    """As `as_sequences`, also recording (with `reset`) or checking the features' number and names."""
    several = is_several(X)
    sequences = as_sequences(name, X, several)
    if not reset and not several and np.asarray(X).ndim == 1 and estimator.n_features_in_ > 1:
        raise InputError(
            f"{name} is 1-D, but the model has {estimator.n_features_in_} features. "
            "Reshape your data to (time, features)."
        )
    named = [table for table in (X if several else [X]) if hasattr(table, "columns")]
    for index, table in enumerate(named or sequences[:1]):
        validate_data(estimator, table, reset=reset and not index, skip_check_array=True)
    return sequences


def initial_states(state: Any, count: int, units: int) -> Floats:
    """A (count, units) copy of the user's state: zero, one for all sequences, or one for each."""
    given = np.zeros(units) if state is None else finite("state", np.asarray(state, dtype=np.float64))
    if given.shape not in ((units,), (count, units)):
        raise InputError(f"state has shape {given.shape}: give ({units},), as return_state=True returns it.")
    return np.array(np.broadcast_to(given, (count, units)), order="C")


def split_like(rows: NDArray[Any], sequences: list[Floats]) -> list[NDArray[Any]]:
    return np.split(rows, np.cumsum([len(sequence) for sequence in sequences[:-1]], dtype=np.int64))
