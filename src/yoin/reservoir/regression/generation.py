"""A regressor's closed loop: where it starts, what is fed back, and the known inputs for each step."""

from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats
from yoin.errors import InputError
from yoin.reservoir.regression.closed_loop import ClosedLoop, DivergenceError, Start
from yoin.reservoir.regression.columns import ColumnRoles, known_rows
from yoin.reservoir.regression.predictor import Predictor
from yoin.reservoir.regression.start_up import ages_of


class Generation(NamedTuple):
    """A request for so many steps."""

    predictor: Predictor
    columns: ColumnRoles
    feature_names: Any  # X's, or None
    ridge: float  # the readout's least, for the advice after a divergence
    steps: int
    inputs: Any  # as the user gave them

    def after_training(self, state: Floats, last_target: Floats) -> ClosedLoop:
        own_output = self.predictor.network.read_out(state[None])[0]
        output = np.where(np.isnan(last_target), own_output, last_target)
        start = Start(state, self.predictor.reach, output, is_generated=False)
        return ClosedLoop(self.predictor, self.columns.sources, self._known(self.steps), start)

    def after_history(self, state: Any, history: list[Floats] | None, history_inputs: Any) -> ClosedLoop:
        """`history` holds one sequence of rows like X's."""
        predictor, columns = self.predictor, self.columns
        # The output after the history is the first step. It takes a known row only if those go with outputs.
        ahead = int(columns.learns_next_row and columns.known > 0)
        known, declared = self._known(self.steps - 1 + ahead), slice(columns.features, None)
        last, ages = predictor.network.first_states(state, 1), ages_of(state, 1, predictor.reach)
        if history is not None:
            if history_inputs is None and columns.known:
                if np.ptp(known, axis=0).any():
                    raise InputError("The known inputs during the history are missing: give them as history_inputs=.")
                history_inputs = known[:1, declared]
            [rows] = columns.input_rows(history, history_inputs, several=False)
            if ahead:
                rows[-1, declared] = known[0, declared]
            predictor.network.run_on(rows, last)
            ages += len(rows)
        output = predictor.read_out(last, np.maximum(ages - 1, 0))[0]
        start = Start(last[0], int(ages[0]), output, is_generated=True)
        return ClosedLoop(predictor, columns.sources, known[ahead:], start)

    def outputs(self, loop: ClosedLoop) -> Floats:
        outputs = loop.outputs(self.steps)
        if len(outputs) < self.steps:
            raise DivergenceError(
                f"The closed loop diverged at step {len(outputs) + 1}, far outside the training data: "
                f"try some noise, a ridge above {self.ridge:g}, a smaller spectral_radius, or more data.",
                self.columns.shaped(outputs),
            )
        return outputs

    def _known(self, rows: int) -> Floats:
        """At least so many rows at the input's whole width, with the columns that are not fed back filled in."""
        columns, is_known = self.columns, self.columns.sources < 0
        count = int(is_known.sum())
        if columns.known and count > columns.known:
            raise InputError(
                "With inputs= in fit, all of X's columns must be fed back: move the known ones to inputs=."
            )
        if self.inputs is None:
            if columns.known:
                raise InputError(f"The model was fitted with {count} known inputs: give their future as inputs=.")
            if count:
                raise InputError(
                    f"Input columns {np.flatnonzero(is_known).tolist()} are not fed back from the output: pass their "
                    "future rows as inputs=, or train with fit(x)."
                )
            return np.broadcast_to(0.0, (self.steps, len(is_known)))
        if not count or (count == columns.features and not columns.known and _width(self.inputs) < count):
            raise InputError(
                "inputs holds columns that were not declared as known: train with fit(x, inputs=u), where x has the "
                "columns to feed back, and u the known ones."
            )
        names = columns.known_names
        if not columns.known and self.feature_names is not None:
            names = list(self.feature_names[is_known])
        values = known_rows("inputs", self.inputs, rows, count, names)
        wide = np.zeros((len(values), len(is_known)))
        wide[:, is_known] = values
        return wide


def _width(inputs: Any) -> int:
    return np.shape(inputs)[1] if np.ndim(inputs) > 1 else 1
