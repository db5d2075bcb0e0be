"""What Leabra and the kinase network share: they learn pairs of patterns, in one timed trial for each."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from yoin._base import Bools, Floats
from yoin._base.checks import is_auto, real_number, whole_number
from yoin._base.fitting import starts_afresh
from yoin._base.seeds import fixed_seed
from yoin._base.threads import map_on_threads
from yoin.errors import InputError
from yoin.generec import Auto, RandomState
from yoin.generec.patterns import input_patterns, is_binary, target_patterns
from yoin.generec.records import Settling
from yoin.generec.targets import in_fitted_order, remember_names
from yoin.generec.training import WORK_AT_ONCE, epoch_rng, pieces, progress_at, run_epochs

_BINARY_TOLERANCE = 0.5  # an output is right if it rounds to its target
_GRADED_TOLERANCE = 0.1  # a tenth of the activities' range
_ROWS_A_TASK = 32  # enough to outweigh handing a task to a thread
_WORK_A_WEIGHT = 100  # multiplications in a trial: about one in each of its cycles


class TrialRunner(ABC):
    """A network that is ready to run."""

    weights: int  # their number

    @abstractmethod
    def learn(self, X: Floats, Y: Floats, progress: Floats) -> Floats:
        """A trial for each row in turn, at which `progress` of all the epochs is done. Return the answers."""

    @abstractmethod
    def answer(self, X: Floats) -> Floats:
        """The minus phase's output, from rest for each row. It changes nothing."""

    @abstractmethod
    def record(self, X: Floats, Y: Floats | None) -> Settling:
        """A trial from rest for each row, without learning. It changes nothing."""


class Associator(BaseEstimator, ABC):
    max_iter: int
    tol: float | Auto
    random_state: RandomState
    error_curve_: list[int]
    loss_curve_: list[float]

    @abstractmethod
    def _draw(self, X: Floats, Y: Floats, rng: np.random.Generator) -> None:
        """Check the settings, and make the untrained network."""

    @abstractmethod
    def _trials(self) -> TrialRunner: ...

    @starts_afresh
    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from the start, until no pattern is wrong or for ``max_iter`` epochs.

        Parameters
        ----------
        X : array-like of shape (n_patterns, n_inputs)
            The input units' activities, from 0 to 1.
        Y : array-like of shape (n_patterns, n_outputs)
            The output units' wanted activities, from 0 to 1.

        Returns
        -------
        self
        """
        inputs = input_patterns(self, X, reset=True)
        targets, epochs = target_patterns(Y, len(inputs)), whole_number("max_iter", self.max_iter)
        remember_names(self, Y)
        self.n_outputs_, self.flat_target_ = targets.shape[1], np.ndim(Y) == 1
        tolerance, seed = self._tolerance(targets), fixed_seed(self.random_state)
        self._draw(inputs, targets, np.random.default_rng(seed))
        trials, self.error_curve_, self.loss_curve_ = self._trials(), [], []

        def learn(epoch: int) -> bool:
            order, errors = epoch_rng(seed, epoch).permutation(len(inputs)), np.empty_like(targets)
            progress = progress_at(epoch, epochs, len(order))
            for part in pieces(len(order), WORK_AT_ONCE / (_WORK_A_WEIGHT * trials.weights)):
                rows = order[part]
                errors[rows] = trials.learn(inputs[rows], targets[rows], progress[part]) - targets[rows]
            self.loss_curve_.append(float((errors**2).sum(axis=1).mean()))
            self.error_curve_.append(int(_is_wrong(errors, tolerance).sum()))
            # The weights went on changing through a faultless epoch, so they are tried once more as they now are.
            return not self.error_curve_[-1] and not _is_wrong(_answers(trials, inputs) - targets, tolerance).any()

        run_epochs(epochs, learn)
        self.n_iter_ = len(self.error_curve_)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Give the output layer's activity in the minus phase. Each row starts from rest.

        Parameters
        ----------
        X : array-like of shape (n_patterns, n_inputs)
            From 0 to 1.

        Returns
        -------
        ndarray of shape (n_patterns, n_outputs)
            From 0 to 1.
        """
        check_is_fitted(self, "n_iter_")
        answers = _answers(self._trials(), input_patterns(self, X, reset=False))
        return answers[:, 0] if self.flat_target_ else answers

    def score(self, X: ArrayLike, Y: ArrayLike) -> float:
        """Give the share of patterns in which every output is within ``tol`` of its target."""
        answers = self.predict(X)
        targets = self._targets(Y, len(answers))
        return 1 - float(_is_wrong(answers.reshape(targets.shape) - targets, self._tolerance(targets)).mean())

    def settle(self, X: ArrayLike, Y: ArrayLike | None = None) -> Settling:
        """Record each layer's activity through a trial, without learning.

        Parameters
        ----------
        X : array-like of shape (n_patterns, n_inputs)
            From 0 to 1. Each row starts from rest.
        Y : array-like of shape (n_patterns, n_outputs), optional
            The outcomes. With them, the plus phase follows the minus phase.

        Returns
        -------
        Settling
        """
        check_is_fitted(self, "n_iter_")
        inputs = input_patterns(self, X, reset=False)
        return self._trials().record(inputs, None if Y is None else self._targets(Y, len(inputs)))

    def _targets(self, Y: ArrayLike, count: int) -> Floats:
        targets = target_patterns(in_fitted_order(self, Y), count)
        if targets.shape[1] != self.n_outputs_:
            raise InputError(f"Y has {targets.shape[1]} column(s): give the model's {self.n_outputs_}.")
        return targets

    def _tolerance(self, targets: Floats) -> float:
        if is_auto(self.tol):
            return _BINARY_TOLERANCE if is_binary(targets) else _GRADED_TOLERANCE
        return real_number("tol", self.tol)


def _answers(trials: TrialRunner, inputs: Floats) -> Floats:
    tasks = [inputs[part] for part in pieces(len(inputs), _ROWS_A_TASK)]
    return np.concatenate(map_on_threads(trials.answer, tasks))


def _is_wrong(errors: Floats, tolerance: float) -> Bools:
    return np.abs(errors).max(axis=1) >= tolerance
