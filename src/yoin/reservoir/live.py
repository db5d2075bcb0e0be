"""States row by row, as the input arrives."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from yoin._base import Floats
from yoin._base.checks import finite, whole_number
from yoin.errors import InputError, RunError
from yoin.reservoir.kernels.blocks import OVERFLOW
from yoin.reservoir.kernels.short_calls import FEW_ROWS
from yoin.reservoir.network import FittedNetwork

MAX_STREAMS = 1_000_000  # at the default size, their states take 2.4 GB


class StateStream:
    """A reservoir that keeps its own state between steps. `stream()` makes one.

    It has its own copy of the weights, so later changes to its model do not reach it. Give each thread its own.
    """

    def __init__(self, network: FittedNetwork, names: Any, state: ArrayLike | None, batch: int | None) -> None:
        self._network, self._names = network, names
        self._batch = None if batch is None else whole_number("batch", batch, most=MAX_STREAMS)
        self._states = network.first_states(state, self._batch or 1)
        self._stepper = network.stepper()
        self._work, self._row = self._stepper.new_work(), np.zeros((1, network.features))
        self._one_row_shapes = set() if batch else row_shapes(network.features)

    @property
    def state(self) -> Floats:
        """A copy of the present state, from which `stream`, `transform` or `predict` can go on."""
        return self._states.copy() if self._batch else self._states[0].copy()

    def step(self, row: ArrayLike) -> Floats:
        """Take the next input, and return the state after it.

        Parameters
        ----------
        row : array-like of shape (features,) or (rows, features)
            One row, or several consecutive ones; with `batch`, one for each stream. For one feature, that axis
            may be left out.

        Returns
        -------
        ndarray of shape (units,) or (rows, units)
            The state after each row.
        """
        values = row if type(row) is np.ndarray else as_numbers("row", row, self._names)
        if values.shape not in self._one_row_shapes:
            return self._advance(self._rows(values))
        self._row[0] = values
        seen = np.empty(self._states.shape)
        if not self._stepper.record(self._row, self._states, seen, self._work):
            self._fail(self._row)
        return seen[0]

    def _rows(self, values: Floats) -> Floats:
        rows = as_rows("row", values, self._network.features)
        if self._batch and len(rows) != self._batch:
            raise InputError(f"row has shape {values.shape}: give one row for each of the {self._batch} streams.")
        return rows

    def _advance(self, rows: Floats) -> Floats:
        """The state after each row."""
        if len(rows) > FEW_ROWS and not self._batch:
            scaled = (finite("row", rows) - self._network.centre) / self._network.scale
            return self._network.stack.states([scaled], self._states).astype(np.float64, copy=False)
        seen = np.empty((len(rows), self._network.stack.size))
        if not self._stepper.record(rows, self._states, seen, self._work):
            self._fail(rows)
        return seen

    def _fail(self, rows: Floats) -> None:
        finite("row", rows)
        raise RunError(OVERFLOW)


def row_shapes(columns: int) -> set[tuple[int, ...]]:
    """The shapes that mean one row."""
    return {(columns,), ()} if columns == 1 else {(columns,)}


def as_numbers(name: str, values: Any, names: Any) -> Floats:
    """Named values, as in a dictionary, a DataFrame or one of its rows, are put in the order of `names`."""
    if names is not None and hasattr(values, "keys"):
        keys = {str(key): key for key in values.keys()}  # noqa: SIM118 (a Series iterates over its values)
        if missing := [column for column in names if column not in keys]:
            if len(names) > 1 or np.ndim(values) != 1:  # else a Series of the one column
                raise InputError(f"{name} lacks {missing[0]!r}: give all of {list(names)}.")
        else:
            values = np.transpose([values[keys[column]] for column in names])
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name}={values!r:.60} is not allowed: give numbers.") from None


def as_rows(name: str, values: Floats, columns: int) -> Floats:
    """As contiguous (rows, columns). Where either is 1, its axis may be missing."""
    if (values.shape[-1:] == (columns,) and values.ndim <= 2) or (columns == 1 and values.ndim <= 1):
        return np.ascontiguousarray(values.reshape(-1, columns), np.float64)
    raise InputError(f"{name} has shape {values.shape}: give ({columns},) for one row, or (rows, {columns}).")
