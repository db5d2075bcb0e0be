"""What Leabra and the kinase network share: they learn pairs of patterns, in one timed trial for each."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from yoin._base import Bools, Floats
from yoin._base.checks import is_auto, real_number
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
    n_iter_: int
    error_curve_: list[int]
    loss_curve_: list[float]

    @abstractmethod
    def _draw(self, X: Floats, Y: Floats, rng: np.random.Generator) -> None:
        """Check the settings, and make the untrained network."""

    @abstractmethod
    def _trials(self) -> TrialRunner: ...

    def _begin(self, inputs: Floats, Y: ArrayLike | None) -> Floats:
        """Draw the untrained network, and return the targets. With no Y they have no column."""
        targets = np.empty((len(inputs), 0)) if Y is None else target_patterns(Y, len(inputs))
        remember_names(self, Y)
        self.n_outputs_, self.flat_target_ = targets.shape[1], Y is not None and np.ndim(Y) == 1
        self.seed_, self.n_iter_, self.error_curve_, self.loss_curve_ = fixed_seed(self.random_state), 0, [], []
        self._draw(inputs, targets, np.random.default_rng(self.seed_))
        return targets

    def _learn(self, trials: TrialRunner, inputs: Floats, targets: Floats, epochs: int, shuffle: bool = True) -> None:
        """For that many epochs, or until no pattern is wrong."""
        tolerance, count = self._tolerance(targets), len(inputs)

        def learn(epoch: int) -> bool:
            order = epoch_rng(self.seed_, self.n_iter_).permutation(count) if shuffle else np.arange(count)
            progress, errors = progress_at(epoch, epochs, count), np.empty_like(targets)
            for part in pieces(count, WORK_AT_ONCE / (_WORK_A_WEIGHT * trials.weights)):
                rows = order[part]
                errors[rows] = trials.learn(inputs[rows], targets[rows], progress[part]) - targets[rows]
            self.n_iter_ += 1
            if not targets.size:
                return False
            self.loss_curve_.append(float((errors**2).sum(axis=1).mean()))
            self.error_curve_.append(int(_is_wrong(errors, tolerance).sum()))
            if self.error_curve_[-1] or epoch + 1 == epochs:
                return False
            # The weights went on changing through a faultless epoch, so they are tried once more as they now are.
            return not _is_wrong(for_each_row(trials.answer, inputs) - targets, tolerance).any()

        run_epochs(epochs, learn)

    def predict(self, X: ArrayLike) -> Floats:
        """Give the output layer's activity in the minus phase. Each row starts from rest.

        Parameters
        ----------
        X : array-like of shape (n_patterns, n_inputs)
            From 0 to 1.

        Returns
        -------
        ndarray of shape (n_patterns, n_outputs)
            From 0 to 1. A network that learned without Y has no output layer, and gives its last hidden layer.
        """
        check_is_fitted(self, "n_iter_")
        answers = for_each_row(self._trials().answer, input_patterns(self, X, reset=False))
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
            The activities in each phase, which `yoin.plot.settling` draws.
        """
        check_is_fitted(self, "n_iter_")
        inputs = input_patterns(self, X, reset=False)
        return self._trials().record(inputs, None if Y is None else self._targets(Y, len(inputs)))

    def _targets(self, Y: ArrayLike, count: int) -> Floats:
        if not self.n_outputs_:
            raise InputError("This network began to learn without Y, so it has no outputs: fit it again with Y.")
        targets = target_patterns(in_fitted_order(self, Y), count)
        if targets.shape[1] != self.n_outputs_:
            raise InputError(f"Y has {targets.shape[1]} column(s): give the model's {self.n_outputs_}.")
        return targets

    def _tolerance(self, targets: Floats) -> float:
        if is_auto(self.tol):
            return _BINARY_TOLERANCE if is_binary(targets) else _GRADED_TOLERANCE
        return real_number("tol", self.tol)


def for_each_row(run: Callable[[Floats], Floats], inputs: Floats) -> Floats:
    tasks = [inputs[part] for part in pieces(len(inputs), _ROWS_A_TASK)]
    return np.concatenate(map_on_threads(run, tasks))


def _is_wrong(errors: Floats, tolerance: float) -> Bools:
    return np.abs(errors).max(axis=1) >= tolerance
