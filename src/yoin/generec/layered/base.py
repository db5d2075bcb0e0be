"""The settings and the verbs that the GeneRec classifier and regressor share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from yoin._base import Floats, Ints
from yoin._base.checks import finite, one_of, shaped, true_or_false, warn
from yoin._base.fitting import all_or_nothing, starts_afresh
from yoin._base.seeds import fixed_seed
from yoin._base.threads import serial_blas
from yoin.errors import InputError
from yoin.generec import Array, Auto, RandomState
from yoin.generec.graphs import Graph, stacked_graph
from yoin.generec.layered.calibration import OutputCalibration
from yoin.generec.layered.descent import Descent, Learner, TrainingSet
from yoin.generec.layered.fitting import Trainer
from yoin.generec.layered.initialisation import drawn_network
from yoin.generec.layered.inputs import Matrix, StandardisedInputs, finite_matrix
from yoin.generec.layered.inspection import angles, rule_update, settling, true_descent
from yoin.generec.layered.moments import Moments, moments_of
from yoin.generec.layered.network import LayeredNetwork
from yoin.generec.layered.phases import output_activity, output_net_input
from yoin.generec.layered.plan import Defaults, checked_plan
from yoin.generec.layered.rules import RuleName
from yoin.generec.records import Settling
from yoin.generec.targets import in_fitted_order, remember_names

Rows: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix


class GeneRecModel(BaseEstimator, ABC):
    """A bidirectional network that learns from the difference between a free and a clamped phase."""

    learner_: Learner
    calibration_: OutputCalibration | None
    running_: list[Moments] | None  # of X and of any real targets, in a model that `partial_fit` began
    loss_curve_: list[float]
    rows_seen_: float
    _defaults: Defaults

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        *,
        rule: RuleName = "symmetric",
        max_iter: int = 200,
        batch_size: int | Auto = "auto",
        solver: Literal["adam", "sgd"] = "adam",
        learning_rate_init: float | Auto = "auto",
        learning_rate: Literal["linear", "constant"] = "linear",
        alpha: float | Auto = "auto",
        shuffle: bool = True,
        calibrate: bool | Auto = "auto",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-4,
        clamp: float | Auto = "auto",
        top_down: float = 0.1,
        backward: Literal["tied", "equal", "random"] = "tied",
        backward_density: float = 1.0,
        inhibition: float | None = None,
        settle_tol: float | None = None,
        max_sweeps: int = 200,
        centre: bool = True,
        output: Literal["auto", "logistic"] = "auto",
        init_scale: float = 2.0,
        scale: bool = True,
        random_state: RandomState = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.rule = rule
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.solver = solver
        self.learning_rate_init = learning_rate_init
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.shuffle = shuffle
        self.calibrate = calibrate
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.clamp = clamp
        self.top_down = top_down
        self.backward = backward
        self.backward_density = backward_density
        self.inhibition = inhibition
        self.settle_tol = settle_tol
        self.max_sweeps = max_sweeps
        self.centre = centre
        self.output = output
        self.init_scale = init_scale
        self.scale = scale
        self.random_state = random_state

    @abstractmethod
    def _learn_coding(self, y: Array, classes: ArrayLike | None) -> str:
        """Fix how y is coded, and return the kind of output layer."""

    @abstractmethod
    def _targets(self, y: Array) -> Array:
        """y as the output layer's wanted activity."""

    @abstractmethod
    def _merit(self, net: Array, targets: Array, row_weights: Floats) -> float:
        """The score that early stopping follows, from the output layer's net input."""

    def _strata(self, targets: Array) -> Ints:
        """Rows are held out evenly from each of these groups."""
        return np.zeros(len(targets), np.int64)

    def _moments(self, X: Matrix, y: Array, row_weights: Floats) -> list[Moments]:
        """Of each table that is standardised."""
        if true_or_false("scale", self.scale):
            return [moments_of(X, row_weights)]
        return [Moments.neutral(X.shape[1])]

    def _set_scaling(self, moments: list[Moments], dtype: np.dtype[Any]) -> None:
        self.centre_, self.scale_ = moments[0].mean.astype(dtype), moments[0].scale.astype(dtype)

    @starts_afresh
    def fit(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the start, for at most ``max_iter`` epochs.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Raw inputs.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The labels or the values to predict.
        sample_weight : array-like of shape (n_samples,), optional
            How many times each row counts.

        Returns
        -------
        self
            The fitted model.
        """
        examples = self._begin(X, y, sample_weight, None)
        descent = self._descent(examples, is_one_pass=False)
        fit = Trainer(descent, self._strata(examples.targets))
        fit.run(self._merit)
        self._report(descent.phases.unsettled)
        self.loss_curve_, self.calibration_, self.running_ = fit.losses, fit.calibration, None
        if fit.merits:
            self.validation_scores_ = fit.merits
        return self

    @property
    def network_(self) -> LayeredNetwork:
        return self.learner_.network

    @property
    def coefs_(self) -> list[Array]:
        return self.network_.weights

    @property
    def intercepts_(self) -> list[Array]:
        return self.network_.biases

    @property
    def graph_(self) -> Graph:
        return stacked_graph(self.network_.sizes, self.network_.top_down)

    @property
    def loss_(self) -> float:
        return self.loss_curve_[-1]

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_)

    @serial_blas()
    def settle(self, X: Rows, y: ArrayLike | None = None) -> Settling:
        """Record each layer's activity, and the energy, at every sweep until the network is at rest.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to settle on.
        y : array-like, optional
            Their outcomes. With them, the plus phase follows the minus phase.

        Returns
        -------
        Settling
            The network's own activities, which calibration does not touch.
        """
        inputs, targets = self._dense_examples(X, y, needs_y=False)
        return settling(self.network_, inputs, targets, checked_plan(self, self._defaults).clamp)

    @serial_blas()
    def gradient_angles(self, X: Rows, y: ArrayLike) -> Floats:
        """Compare the rule's update on some rows with the true gradient of the loss.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like
            Their outcomes.

        Returns
        -------
        ndarray of shape (n_layers,)
            For each layer of weights, the degrees between the update and the Almeida-Pineda gradient's descent.
        """
        standardised, targets = self._dense_examples(X, y, needs_y=True)
        inputs, plan = standardised.astype(np.float64), checked_plan(self, self._defaults)
        update = rule_update(self.network_, plan.rule, plan.clamp, inputs, targets)
        return angles(update, true_descent(self.network_, inputs, targets))

    def weight_angles(self) -> Floats:
        """Measure how far the backward weights are from the forward ones.

        Returns
        -------
        ndarray of shape (n_layers - 1,)
            The degrees between them, for each layer after the first. 0 is symmetry.
        """
        check_is_fitted(self, "learner_")
        return angles(self.network_.weights[1:], self.network_.backward)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @all_or_nothing
    def _continue(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None, classes: ArrayLike | None) -> Self:
        if hasattr(self, "learner_"):
            examples = self._resume(X, y, sample_weight)
        else:
            examples = self._begin(X, y, sample_weight, classes)
        descent, rows = self._descent(examples, is_one_pass=True), np.arange(len(examples.inputs))
        loss = descent.epoch(len(self.loss_curve_), rows, np.ones(descent.batches(rows)))
        self._report(descent.phases.unsettled)
        self.loss_curve_.append(loss)  # in place, so it must come last
        return self

    def _begin(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None, classes: ArrayLike | None) -> TrainingSet:
        remember_names(self, y)
        rows, outcomes, weights = _weighted(*self._checked(X, y, needs_y=True, reset=True), sample_weight)
        output = self._learn_coding(outcomes, classes)
        self.running_ = self._moments(rows, outcomes, weights)
        self._set_scaling(self.running_, rows.dtype)
        examples, self.seed_ = self._examples(rows, outcomes, weights), fixed_seed(self.random_state)
        self.loss_curve_, self.rows_seen_, self.calibration_ = [], _count(weights), None
        network = drawn_network(self, rows.shape[1], examples.targets.shape[1], output, rows.dtype)
        is_adam = one_of("solver", self.solver, ("adam", "sgd")) == "adam"
        self.learner_ = Learner(
            network, np.zeros((2, len(network.parameters)), rows.dtype) if is_adam else None, 0, 0.0
        )
        return examples

    def _resume(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None) -> TrainingSet:
        rows, outcomes, weights = _weighted(*self._checked(X, y, needs_y=True, reset=False), sample_weight)
        if self.running_ is not None:
            self._targets(outcomes)  # refuses a y of another shape
            pairs = zip(self.running_, self._moments(rows, outcomes, weights), strict=True)
            self.running_ = [earlier.merged(later) for earlier, later in pairs]
            self._set_scaling(self.running_, self.centre_.dtype)
        earlier_share = self.rows_seen_ / (self.rows_seen_ + _count(weights))
        if self.calibration_ is not None:  # it was measured on the earlier rows, so it fades with their share
            self.calibration_ = self.calibration_._replace(gain=1 - (1 - self.calibration_.gain) * earlier_share)
        self.learner_, self.rows_seen_ = deepcopy(self.learner_), self.rows_seen_ + _count(weights)
        return self._examples(rows, outcomes, weights)

    def _descent(self, examples: TrainingSet, is_one_pass: bool) -> Descent:
        plan = checked_plan(self, self._defaults)
        return Descent(plan, self.learner_, examples, self.rows_seen_, self.seed_, is_one_pass)

    def _checked(self, X: Rows, y: Any, needs_y: bool, reset: bool) -> tuple[Matrix, Any]:
        options = {"dtype": [np.float64, np.float32], "accept_sparse": "csr", "ensure_all_finite": False}
        if y is None and not needs_y:
            return finite_matrix(validate_data(self, X, reset=reset, **options)), None
        y = y.toarray() if sparse.issparse(y) else in_fitted_order(self, y)
        if y is not None and (given := np.asarray(y)).dtype.kind == "f":
            finite("y", given)
        rows, outcomes = validate_data(self, X, y, multi_output=True, reset=reset, **options)
        return finite_matrix(rows), outcomes

    def _examples(self, X: Matrix, y: Array, weights: Floats) -> TrainingSet:
        return TrainingSet(StandardisedInputs(X, self.centre_, self.scale_), self._targets(y), weights / weights.mean())

    def _dense_examples(self, X: Rows, y: ArrayLike | None, needs_y: bool) -> tuple[Array, Any]:
        check_is_fitted(self, "learner_")
        rows, outcomes = self._checked(X, y, needs_y, reset=False)
        inputs = StandardisedInputs(rows, self.centre_, self.scale_).dense(np.arange(rows.shape[0]))
        return inputs, None if outcomes is None else self._targets(outcomes)

    def _outputs(self, X: Rows) -> Array:
        check_is_fitted(self, "learner_")
        inputs = StandardisedInputs(self._checked(X, None, needs_y=False, reset=False)[0], self.centre_, self.scale_)
        net, unsettled = output_net_input(self.network_, inputs, np.arange(len(inputs)))
        self._report(unsettled)
        if self.calibration_ is not None and self.calibration_.gain < 1:
            net = self.calibration_.applied(net)
        return output_activity(self.network_, net)

    def _report(self, unsettled: int) -> None:
        if unsettled:
            cause = f"{unsettled} phase(s) did not settle in max_sweeps={self.max_sweeps}"
            warn(f"{cause}: raise it, or lower top_down.", ConvergenceWarning)


def _weighted(X: Matrix, y: Array, sample_weight: ArrayLike | None) -> tuple[Matrix, Array, Floats]:
    """Rows of no weight are left out."""
    if sample_weight is None:
        return X, y, np.ones(len(y))
    given = np.full(len(y), sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = shaped("sample_weight", np.asarray(given), (len(y),))
    if weights.min() < 0:
        raise InputError(f"sample_weight is negative at row {weights.argmin()}: give weights of 0 or more.")
    if not weights.any():
        raise InputError("Every sample_weight is zero: give some row a weight above 0.")
    kept = weights > 0
    return (X, y, weights) if kept.all() else (X[kept], y[kept], weights[kept])


def _count(weights: Floats) -> float:
    """The rows that these weights stand for. Weights that are shares of a whole stand for one each."""
    return max(float(weights.sum()), float(len(weights)))
