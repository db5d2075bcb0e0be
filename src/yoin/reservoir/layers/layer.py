"""What `Reservoir` and `NVAR` share: turning sequences into states, all at once or row by row."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from yoin._base import Floats
from yoin._base.fitting import starts_afresh
from yoin._base.sequences import initial_states, input_sequences, is_several, split_like
from yoin.reservoir.kernels.monomials import Monomials
from yoin.reservoir.kernels.short_calls import cached_stepper, plain_rows
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.live import StateStream
from yoin.reservoir.network import FittedNetwork

Sequences = ArrayLike | Sequence[ArrayLike]  # one sequence, as (time, features) or (time,), or a list of those
PerSequence = Floats | list[Floats]


class Layer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    n_features_in_: int

    @starts_afresh
    def fit(self, X: Sequences, y: object = None) -> Self:
        """Set up the layer for X's features. Their values matter only to intrinsic plasticity.

        Parameters
        ----------
        X : array-like of shape (time, features), or a list of those
            The inputs. A list holds separate sequences.
        y : ignored
            It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted model.
        """
        self._set_up(input_sequences(self, X, reset=True))
        return self

    def fitted_copy(self, sequences: list[Floats], **changes: Any) -> Self:
        """A clone with these changes, fitted to checked sequences. `clone` and `fit` would take twice as long."""
        settings = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        copy = object.__new__(type(self))
        copy.__dict__.update(deepcopy(settings) | changes, n_features_in_=sequences[0].shape[1])
        copy._set_up(sequences)
        return copy

    def network(self) -> Network | Monomials:
        """The fitted layer in the form that the kernels take."""
        raise NotImplementedError

    def snapshot(self) -> tuple[Any, ...]:
        """A value that changes whenever `network()` would, and is much quicker to make."""
        raise NotImplementedError

    @overload
    def transform(
        self, X: Sequences, state: ArrayLike | None = ..., return_state: Literal[False] = ...
    ) -> PerSequence: ...

    @overload
    def transform(
        self, X: Sequences, state: ArrayLike | None = ..., *, return_state: Literal[True]
    ) -> tuple[PerSequence, Floats]: ...

    def transform(self, X: Sequences, state: ArrayLike | None = None, return_state: bool = False) -> Any:
        """The state after each row of X.

        Parameters
        ----------
        X : array-like of shape (time, features), or a list of those
            It is not scaled. One feature may be given as a 1-D array.
        state : array-like of shape (units,) or (sequences, units), optional
            The state before the first row. By default it is zero.
        return_state : bool, default=False
            Whether to return the last state too.

        Returns
        -------
        states : ndarray of shape (time, units), or a list of those
            One row for each row of X.
        state : ndarray
            With `return_state`, what to pass as `state` to continue.
        """
        result = self._transform_few(X, state)
        if result is None:
            stack = Stack([self.network()])
            sequences = input_sequences(self, X, reset=False)
            last = initial_states(state, len(sequences), stack.size)
            states = stack.states(sequences, last)
            result = (split_like(states, sequences), last) if is_several(X) else (states, last[0])
        return result if return_state else result[0]

    def stream(self, state: ArrayLike | None = None, *, batch: int | None = None) -> StateStream:
        """Run row by row, as the input arrives.

        Parameters
        ----------
        state : array-like of shape (units,) or (batch, units), optional
            The state before the first row. By default it is zero.
        batch : int, optional
            The number of independent streams to run together. Each step then takes one row for each.

        Returns
        -------
        StateStream
            Its `step(row)` returns the next state.

        Examples
        --------
        >>> import yoin
        >>> live = yoin.Reservoir(units=50).fit([[0.0, 0.0]]).stream()
        >>> live.step([0.3, -0.1]).shape
        (50,)
        """
        return StateStream(self._without_readout(), vars(self).get("feature_names_in_"), state, batch)

    def _set_up(self, sequences: list[Floats]) -> None:
        raise NotImplementedError

    def _without_readout(self) -> FittedNetwork:
        return FittedNetwork.without_readout(Stack([self.network()]), self.n_features_in_)

    def _transform_few(self, X: Any, state: Any) -> tuple[Any, Floats] | None:
        rows = plain_rows(self, X, state)
        if rows is None or getattr(self, "dtype", "float64") != "float64":
            return None
        stepper = cached_stepper(self, self.snapshot(), lambda: self._without_readout().stepper())
        last, seen = np.array(state, ndmin=2), np.empty((len(rows), stepper.size))
        if state.shape == (stepper.size,) and stepper.record(rows, last, seen, stepper.new_work()):
            return seen, last[0]
        return None

    @property
    def _n_features_out(self) -> int:
        return self.network().size
