"""A regressor's outputs row by row, with a readout that can go on learning."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yoin._base import Floats
from yoin._base.checks import finite, positive_number
from yoin.errors import InputError
from yoin.linear.handover import as_recursive
from yoin.linear.ridge import Readout, StreamingRidge
from yoin.linear.rls import RecursiveRidge
from yoin.reservoir.live import StateStream, as_numbers, as_rows, row_shapes
from yoin.reservoir.network import FittedNetwork, feedback_limits
from yoin.reservoir.regression.columns import ColumnRoles
from yoin.reservoir.regression.predictor import Predictor
from yoin.reservoir.regression.start_up import ages_of, with_ages
from yoin.reservoir.regression.training import Sums


class Learned(NamedTuple):
    """What a stream has added to its model."""

    network: FittedNetwork  # for the range of all its targets
    sums: RecursiveRidge
    state: Floats
    last_target: Floats


class Training(NamedTuple):
    """How a model was trained, so that its stream can go on."""

    sums: Sums
    ridge: Floats
    washout: int
    forgetting: float
    model_with: Callable[[Learned | None], Any]  # a new copy of the model


class Stream(StateStream):
    """An `ESNRegressor` that keeps its own state between steps, and can learn. `stream()` makes one.

    It works on its own copy of the model, which `model()` returns. Give each thread its own stream.
    """

    def __init__(
        self,
        predictor: Predictor,
        columns: ColumnRoles,
        names: Any,
        training: Training,
        state: ArrayLike | None,
        batch: int | None,
    ) -> None:
        network = predictor.network
        super().__init__(network, names, state, batch)
        self._predictor, self._columns, self._training = predictor, columns, training
        self._forgetting = positive_number("forgetting", training.forgetting, most=1)
        self._weights, self._intercept = network.weights, network.intercept
        self._lowest, self._highest, self._last_target = network.lowest, network.highest, network.intercept
        self._out = np.zeros((2, columns.outputs))
        self._ages = ages_of(state, len(self._states), max(predictor.reach, training.washout))
        self._steps = 0
        self._young_steps = predictor.start_up().length - self._ages.min() if predictor.is_young(self._ages) else 0
        self._seen: Floats | None = None  # the last step's states, until they have been learned from
        self._block: tuple[Floats, Floats] | None = None  # with feedback: its rows, and the states before them
        self._online: RecursiveRidge | None = None

    @property
    def state(self) -> Floats:
        """A copy of the present state, from which `stream`, `predict` or `generate` can go on."""
        ages = self._ages + self._steps if self._steps < self._young_steps else None
        return with_ages(super().state, ages)

    def step(self, row: ArrayLike, inputs: ArrayLike | None = None) -> Any:
        """Take the next input, and return the output after it.

        Parameters
        ----------
        row : array-like of shape (features,) or (rows, features)
            One row, or several consecutive ones; with `batch`, one for each stream. For one feature, that axis
            may be left out.
        inputs : array-like, optional
            If `fit` had known inputs, their values at the time of the output.

        Returns
        -------
        float or ndarray
            For each row, as a row of y was in `fit`.
        """
        values = row if type(row) is np.ndarray else as_numbers("row", row, self._names)
        if inputs is not None or self._columns.known:
            values = self._joined(values, inputs)
        is_one_row = values.shape in self._one_row_shapes
        if is_one_row and self._steps >= self._young_steps:
            self._row[0] = values
            if not self._stepper.respond(
                self._weights, self._intercept, self._row, self._states, self._out, self._work
            ):
                self._fail(self._row)
            self._seen, self._block = self._states, None
            self._steps += 1
            return self._out[1, 0] if self._columns.flat_target else self._out[1].copy()
        rows = self._rows(values)
        if self._network.fed_back:
            before = self._states.copy()
            self._seen = self._with_feedback(rows, np.zeros((0, 0)))
            self._block = rows.copy(), before
        else:
            self._seen = self._advance(rows)
        self._steps += 1 if self._batch else len(rows)
        if not len(rows):
            return self._columns.shaped(self._out[:0])
        predictor = self._predictor._replace(network=self._present_network())
        outputs = predictor.read_out(self._seen, self._seen_ages(len(rows)))
        return self._columns.shaped(outputs[0] if is_one_row else outputs)

    def learn(self, target: ArrayLike) -> None:
        """Update the readout, by recursive least squares, with what the last step should have returned.

        It goes on from the rows of `fit`. As there, it skips the washout, and rows whose target has a NaN. A model
        with feedback then feeds back the target, in the place of its own output.

        Parameters
        ----------
        target : float or array-like
            In the shape of the last step's output.
        """
        if self._seen is None:
            raise InputError("There is no new step to learn from: call step, and then learn once.")
        states = self._seen
        targets = as_rows("target", as_numbers("target", target, self._columns.target_names), len(self._intercept))
        if len(targets) != len(states):
            raise InputError(f"target has {len(targets)} rows, but the last step had {len(states)}: give one for each.")
        is_whole = np.isfinite(targets).all()
        if not is_whole:
            finite("target", np.where(np.isnan(targets), 0.0, targets))
        if self._network.fed_back:
            states = self._teacher_forced(targets)[:, : self._network.stack.size]
        if self._steps - len(states) < self._training.washout or not is_whole:
            usable = ~np.isnan(targets).any(axis=1) & (self._seen_ages(len(states)) >= self._training.washout)
            states, targets = states[usable], targets[usable]
        self._seen = None
        if len(targets):
            self._update(states, targets)

    def model(self) -> Any:
        """The model with all that the stream has learned, to save or to go on with.

        Returns
        -------
        ESNRegressor
            A new one. If the stream has learned, it has `readout="rls"` and the stream's state as its `state_`.
        """
        if self._online is None:
            return self._training.model_with(None)
        state = self._states[-1].copy()
        return self._training.model_with(
            Learned(self._present_network(), deepcopy(self._online), state, self._last_target)
        )

    def _present_network(self) -> FittedNetwork:
        return self._network._replace(
            weights=self._weights, intercept=self._intercept, lowest=self._lowest, highest=self._highest
        )

    def _with_feedback(self, rows: Floats, measured: Floats) -> Floats:
        """The state after each row."""
        seen, out = np.empty((len(rows), self._network.state_size)), np.empty((1 + len(rows), self._columns.outputs))
        if not self._stepper.run(self._weights, self._intercept, rows, measured, self._states, seen, out, self._work):
            self._fail(rows)
        return seen

    def _teacher_forced(self, targets: Floats) -> Floats:
        """The last step's states, had the targets been fed back. The stream goes on from those."""
        if self._block is None:
            np.copyto(self._states[:, self._network.stack.size :], targets, where=~np.isnan(targets))
            return self._states
        rows, self._states[:] = self._block
        return self._with_feedback(rows, targets)

    def _seen_ages(self, rows: int) -> Any:
        return self._ages + self._steps + (-1 if self._batch else np.arange(-rows, 0))

    def _joined(self, values: Floats, inputs: ArrayLike | None) -> Floats:
        features, count = self._columns.features, self._columns.known
        if inputs is None or not count:
            raise InputError(f"The model was fitted with {count} known inputs: give as many to each step, as inputs=.")
        rows = as_rows("row", values, features)
        known = as_rows("inputs", as_numbers("inputs", inputs, self._columns.known_names), count)
        if len(known) not in (1, len(rows)):
            raise InputError(f"inputs has {len(known)} rows, but the step has {len(rows)}: give one for each.")
        joined = np.empty((len(rows), features + count))
        joined[:, :features], joined[:, features:] = rows, known
        return joined[0] if values.shape in row_shapes(features) else joined

    def _update(self, states: Floats, targets: Floats) -> None:
        if self._online is None:
            self._online = self._recursive_sums()
        self._online.add(states, targets)
        readout = self._online.solve()
        self._weights, self._intercept = np.ascontiguousarray(readout.weights.T), readout.intercept
        self._lowest = np.minimum(self._lowest, targets.min(axis=0))
        self._highest = np.maximum(self._highest, targets.max(axis=0))
        self._last_target = targets[-1].copy()
        if self._network.fed_back:
            self._stepper.limits[:] = feedback_limits(self._lowest, self._highest)

    def _recursive_sums(self) -> RecursiveRidge:
        sums = self._training.sums
        if isinstance(sums, StreamingRidge):
            readout = Readout(self._weights.T, self._intercept, self._training.ridge)
            return as_recursive(sums, readout, self._forgetting)
        online = deepcopy(sums)
        online.forgetting = self._forgetting
        return online
