"""GeneRec networks in the place of scikit-learn's MLP."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import column_or_1d

from yoin._base import Floats, Ints
from yoin._base.checks import class_members, finite, one_of
from yoin.errors import InputError
from yoin.generec import Array
from yoin.generec.layered.base import GeneRecModel, Rows
from yoin.generec.layered.inputs import Matrix
from yoin.generec.layered.moments import Moments, moments_of
from yoin.generec.layered.plan import Defaults
from yoin.generec.targets import in_fitted_order


class GeneRecClassifier(ClassifierMixin, GeneRecModel):
    r"""Labels rows, with one class each or with several as columns of 0 and 1.

    A network with connections both ways settles on the input alone (the minus phase), and then with the label too
    (the plus phase). With $u$ a layer's activity less its resting value, a hidden layer settles to

    $$a_l = \sigma(u_{l-1} W_l + b_l + \gamma\, u_{l+1} W_{l+1}^\top),$$

    and by default the weight from a unit $x$ to a unit $y$ follows the symmetric GeneRec rule,

    $$\Delta w \propto x^- (y^+ - y^-) + y^- (x^+ - x^-).$$

    Arithmetic is in float32 if X is, and otherwise in float64.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(100,)
        The units in each hidden layer.
    rule : {"symmetric", "generec", "midpoint", "chl", "ep", "ep_centred"}, default="symmetric"
        The learning rule. "ep" is equilibrium propagation. Under a full clamp, "chl" and "midpoint" are biased
        where outcomes are random.
    max_iter : int, default=200
        The most epochs.
    batch_size : int or "auto", default="auto"
        "auto" is a 25th of the rows, from 128 to 200, or from 8 in ``partial_fit``.
    solver : {"adam", "sgd"}, default="adam"
        How updates are applied.
    learning_rate_init : float or "auto", default="auto"
        "auto" is 0.003. If the rate falls and there are few steps, it starts up to ten times higher.
    learning_rate : {"linear", "constant"}, default="linear"
        "linear" falls to zero over ``max_iter`` epochs. ``partial_fit`` keeps the rate constant.
    alpha : float or "auto", default="auto"
        The penalty on squared weights, as in scikit-learn's MLP. "auto" follows the training loss, so that noisy
        data is fitted smoothly and clean data closely.
    shuffle : bool, default=True
        Whether each epoch takes the rows in a new order.
    calibrate : bool or "auto", default="auto"
        Whether ``fit`` holds out a fifth of the rows, at most 2000, for three quarters of its epochs. They choose
        the epoch to go on from, and how far probabilities are drawn towards the base rates. Then they are learned
        too. It takes 50 rows. "auto" is True.
    early_stopping : bool, default=False
        Whether to hold out rows for good, evenly from each class, and keep the epoch of the best score on them.
    validation_fraction : float, default=0.1
        The share of the rows that early stopping holds out.
    n_iter_no_change : int, default=10
        The epochs to wait for an improvement before stopping.
    tol : float, default=1e-4
        The least improvement that counts.
    clamp : float or "auto", default="auto"
        How far the plus phase pulls the output to the target, up to 1. "auto" is 1, or 0.2 for the "ep" rules.
    top_down : float, default=0.1
        $\gamma$, the strength of top-down input beside bottom-up. 1 is the classic network.
    backward : {"tied", "equal", "random"}, default="tied"
        Whether backward weights are the forward ones, or separate ones that start equal to them or at random.
    backward_density : float, default=1.0
        The share of separate backward weights that exist.
    inhibition : float, optional
        The mean activity at which pooled inhibition holds each hidden layer.
    settle_tol : float, optional
        Settle until no activity changes by more than this. By default a phase takes four or five sweeps.
    max_sweeps : int, default=200
        The most sweeps for reaching ``settle_tol``. There is a warning if they are not enough.
    centre : bool, default=True
        Whether units send their activity less its resting value.
    output : {"auto", "logistic"}, default="auto"
        "auto" is a softmax, or logistic units for several labels.
    init_scale : float, default=2.0
        The size of the first weights, as a multiple of Glorot's uniform range. The output's are half that, and a
        classifier's from the input do not shrink with the size of the layer that they reach. Those from the
        input are larger where many standardised rows have few columns, so that fine detail can be learned.
    scale : bool, default=True
        Whether to standardise the inputs.
    random_state : int, Generator or None, default=0
        Seeds the first weights, the order of the rows, and the choice of those held out.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of ``predict_proba``'s columns.
    coefs_ : list of ndarray
        Each layer's weights, from standardised inputs upwards.
    intercepts_ : list of ndarray
        Each layer's biases.
    loss_curve_ : list of float
        The training loss in each epoch. ``loss_`` is the last, and ``n_iter_`` their number.
    validation_scores_ : list of float
        With early stopping, the accuracy on the held-out rows after each epoch.

    References
    ----------
    O'Reilly (1996). Biologically plausible error-driven learning using local activation differences: the
    generalized recirculation algorithm. Neural Computation 8, 895-938.

    Scellier and Bengio (2017). Equilibrium propagation: bridging the gap between energy-based models and
    backpropagation. Frontiers in Computational Neuroscience 11, 24.

    Examples
    --------
    >>> import yoin
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> yoin.GeneRecClassifier().fit(X, ["same", "odd", "odd", "same"]).predict(X).tolist()
    ['same', 'odd', 'odd', 'same']
    """

    _defaults = Defaults(rate=0.003, ample_batches=100, prior=1.0, calibrates=True)

    def partial_fit(
        self, X: Rows, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn for one epoch on these rows. Unless ``fit`` has fixed the scaling, it follows all rows so far.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Raw inputs. One row will do.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            The labels. Named columns are matched by name.
        classes : array-like, optional
            All the classes, in the first call. By default they are those in its y.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts beside the others in this call.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        return self._continue(X, y, sample_weight, classes)

    def predict_proba(self, X: Rows) -> Array:
        """Give each class's probability.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Raw inputs.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A row sums to 1, unless y had several labels.
        """
        output = self._outputs(X)
        if self.multilabel_ or self.network_.output == "softmax":
            return output
        return output / output.sum(axis=1, keepdims=True)

    def predict_log_proba(self, X: Rows) -> Array:
        """Give the logarithm of ``predict_proba``."""
        return np.log(self.predict_proba(X))

    def predict(self, X: Rows) -> NDArray[Any]:
        """Give each row's likeliest class, or 0 or 1 for each of several labels."""
        shares = self.predict_proba(X)
        return (shares > 0.5).astype(np.int64) if self.multilabel_ else self.classes_[shares.argmax(axis=1)]

    def score(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the accuracy. Named columns of y are matched by name."""
        return super().score(X, in_fitted_order(self, y), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _learn_coding(self, y: Array, classes: ArrayLike | None) -> str:
        check_classification_targets(y)
        self.multilabel_ = type_of_target(y) == "multilabel-indicator"
        self.classes_ = np.arange(y.shape[1]) if self.multilabel_ else np.unique(y if classes is None else classes)
        logistic = one_of("output", self.output, ("auto", "logistic")) == "logistic" or self.multilabel_
        return "logistic" if logistic else "softmax"

    def _targets(self, y: Array) -> Array:
        if not self.multilabel_:
            return class_members(column_or_1d(y, warn=True), self.classes_)
        if y.shape[1:] != self.classes_.shape:
            raise InputError(f"y has shape {y.shape}: give a column for each of the {len(self.classes_)} labels.")
        return y > 0

    def _strata(self, targets: Array) -> Ints:
        return super()._strata(targets) if self.multilabel_ else targets.argmax(axis=1)

    def _merit(self, net: Array, targets: Array, row_weights: Floats) -> float:
        if self.multilabel_:
            return float(np.average(((net > 0) == targets).mean(axis=1), weights=row_weights))
        return float(np.average(net.argmax(axis=1) == targets.argmax(axis=1), weights=row_weights))


class GeneRecRegressor(MultiOutputMixin, RegressorMixin, GeneRecModel):
    """Predicts one or several real values, through a linear output layer.

    The network, its rules and its attributes are those of ``GeneRecClassifier``.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(100,)
        The units in each hidden layer.
    learning_rate_init : float or "auto", default="auto"
        "auto" is 0.015. If the rate falls and there are few steps, it starts up to six times higher.
    calibrate : bool or "auto", default="auto"
        As for the classifier, with predictions drawn towards the mean. "auto" is False.
    output : {"auto"}, default="auto"
        The output layer is linear.
    scale : bool, default=True
        Whether to standardise the inputs and the targets.
    rule, max_iter, batch_size, solver, learning_rate, alpha, shuffle, random_state
        As for ``GeneRecClassifier``.
    early_stopping, validation_fraction, n_iter_no_change, tol
        As for ``GeneRecClassifier``, with R² as the score.
    clamp, top_down, backward, backward_density, inhibition, settle_tol, max_sweeps, centre, init_scale
        As for ``GeneRecClassifier``.

    Examples
    --------
    >>> import numpy as np, yoin
    >>> X = np.linspace(-1, 1, 50)[:, None]
    >>> yoin.GeneRecRegressor().fit(X, X[:, 0] ** 2).score(X, X[:, 0] ** 2) > 0.95
    True
    """

    _defaults = Defaults(rate=0.015, ample_batches=40, prior=8.0, calibrates=False)

    def partial_fit(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn for one epoch on these rows. Unless ``fit`` has fixed the scaling, it follows all rows so far.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Raw inputs. One row will do.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The values. Named columns are matched by name.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts beside the others in this call.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        return self._continue(X, y, sample_weight, None)

    def predict(self, X: Rows) -> Floats:
        """Give the values in y's units.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Raw inputs.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            Shaped as y was.
        """
        values = self._outputs(X) * self.target_scale_ + self.target_centre_
        return values[:, 0] if self.flat_target_ else values

    def score(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give R². Named columns of y are matched by name."""
        return super().score(X, in_fitted_order(self, y), sample_weight)

    def _learn_coding(self, y: Array, classes: ArrayLike | None) -> str:
        one_of("output", self.output, ("auto",))
        self.flat_target_ = y.ndim == 1
        return "identity"

    def _moments(self, X: Matrix, y: Array, row_weights: Floats) -> list[Moments]:
        of_inputs, columns = super()._moments(X, y, row_weights), _columns(y)
        return [*of_inputs, moments_of(columns, row_weights) if self.scale else Moments.neutral(columns.shape[1])]

    def _set_scaling(self, moments: list[Moments], dtype: np.dtype[Any]) -> None:
        super()._set_scaling(moments, dtype)
        self.target_centre_, self.target_scale_ = moments[1].mean, moments[1].scale

    def _targets(self, y: Array) -> Array:
        if (columns := _columns(y)).shape[1] != len(self.target_centre_):
            raise InputError(f"y has {columns.shape[1]} column(s): give the model's {len(self.target_centre_)}.")
        return (columns - self.target_centre_) / self.target_scale_

    def _merit(self, net: Array, targets: Array, row_weights: Floats) -> float:
        return float(r2_score(targets, net, sample_weight=row_weights))


def _columns(y: Array) -> Floats:
    return finite("y", y.astype(np.float64).reshape(len(y), -1))
