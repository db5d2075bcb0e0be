"""An echo state network that labels whole sequences, or each of their steps."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import class_members, is_auto, one_of, real_number, shaped
from yoin._base.fitting import all_or_nothing, starts_afresh
from yoin._base.ragged import joined
from yoin._base.scaling import scaling_of
from yoin._base.seeds import fixed_seed
from yoin._base.sequences import is_several
from yoin._base.threads import serial_blas
from yoin.errors import InputError, setting
from yoin.linear.dual import dual_ridge
from yoin.linear.ridge import StreamingRidge
from yoin.reservoir.classification import pooling
from yoin.reservoir.classification.calibration import PooledExamples, by_discriminant, by_platt_scaling, step_sharpness
from yoin.reservoir.classification.filter_bank import classifying_reservoir, with_differences
from yoin.reservoir.classification.labelled import Ragged, checked_labels, has_step_labels, ragged_sequences
from yoin.reservoir.classification.pooling import Pooling
from yoin.reservoir.classification.selection import best_pooling, feature_scales, searched_layers
from yoin.reservoir.classification.weights import log_class_weights, sequence_weights
from yoin.reservoir.estimator import EchoStateNetwork
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.layers.layer import Sequences
from yoin.reservoir.layers.reservoir import Seed
from yoin.reservoir.layers.stacking import Layers, fitted_layers, stack_of
from yoin.reservoir.search.task import Task

_BATCH = 2048  # sequences pooled at a time
# So many sequences' features are held, and solved for by their inner products. From then on they go into
# running sums, whose side grows with the thresholds, so fewer of those are used.
_MAX_HELD, _FEWER_THRESHOLDS = 2500, 2
_STEP = "step"  # the pooling of a model that labels each step


class ESNClassifier(ClassifierMixin, EchoStateNetwork):
    r"""Label sequences by ridge regression on statistics of their reservoir states.

    The main statistic is the proportion of positive values (PPV), as in MiniRocket. For unit $i$ and each of six
    thresholds $\theta$, which are random quantiles of its own states in training, it is

    $$\frac{1}{T} \sum_t [r_{t,i} > \theta].$$

    X is a list of (time, channels) or 1-D arrays of any lengths, a 3-D array, or a 2-D table with one
    single-channel sequence in each row. y has a label for each sequence, or a sequence of labels, one for each step.

    Parameters
    ----------
    reservoir : Reservoir, NVAR or list of those, optional
        It is copied. By default, one is built for the sequences' length, with band-pass filters beside ordinary
        units. For labels at each step, the default's settings are searched.
    pooling : {"auto", "ppv", "counts", "last", "mean_last"}, default="auto"
        What the readout sees of each unit. "ppv" is those proportions, with the highest and lowest state. "counts"
        does not divide by $T$, so that duration matters. "last" is the last state, and "mean_last" the mean too.
        "auto" picks among the first three by leave-one-out error.
    ridge : float or "auto", default="auto"
        The penalty on squared weights. "auto" picks it by cross-validation.
    class_weight : dict or "balanced", optional
        The probabilities and labels are those that would hold if each class were so many times as common. "balanced"
        makes them all equally common, so that a rare class is found as often as the others.
    scale : bool, default=True
        Whether to standardise the channels.
    random_state : int, Generator or None, default=0
        Seeds the thresholds, and the reservoir if none is given.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in sorted order.
    reservoir_ : Reservoir, NVAR or list of those
        The fitted copy.
    pooling_ : str
        The one in use, or "step".
    thresholds_ : ndarray of shape (units, thresholds)
        Each unit's thresholds $\theta$.
    ridge_ : float
        The penalty that was used.
    coef_ : ndarray of shape (classes, pooled features)
        The readout's weights.
    intercept_ : ndarray of shape (classes,)
        The readout's constants.

    References
    ----------
    Dempster, Schmidt and Webb (2021). MiniRocket: a very fast (almost) deterministic transform for time series
    classification. Proceedings of KDD, 248-257.

    Examples
    --------
    >>> import numpy as np, yoin
    >>> waves = [np.sin(np.arange(40 + n) / (2 + n % 2) + n) for n in range(24)]
    >>> model = yoin.ESNClassifier().fit(waves[:20], ["fast", "slow"] * 10)
    >>> model.predict(waves[20:]).tolist()
    ['fast', 'slow', 'fast', 'slow']
    """

    sums_: StreamingRidge | None
    held_: PooledExamples | None  # all of them, until there are running sums, and then a sample for the calibration
    sharpness_: float | None  # only where the scores are each class's log-odds against the rest
    class_count_: Floats
    feature_scale_: Floats | None

    def __init__(
        self,
        reservoir: Layers | None = None,
        *,
        pooling: Pooling | Literal["auto"] = "auto",
        ridge: float | Literal["auto"] = "auto",
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        scale: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.reservoir = reservoir
        self.pooling = pooling
        self.ridge = ridge
        self.class_weight = class_weight
        self.scale = scale
        self.random_state = random_state

    @starts_afresh
    def fit(self, X: Sequences, y: Sequences, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from labelled sequences.

        Parameters
        ----------
        X : list of array-like of shape (time, channels)
            One array for each sequence. Their lengths may differ.
        y : array-like of shape (sequences,), or list of array-like of shape (time,)
            A label for each sequence, or one for each of its steps.
        sample_weight : array-like of shape (sequences,), optional
            How many times each sequence's errors count. One with a weight of 0 is left out.

        Returns
        -------
        self
            The fitted model.
        """
        return self.partial_fit(X, y, sample_weight=sample_weight)

    @all_or_nothing
    def partial_fit(
        self, X: Sequences, y: Sequences, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from further sequences. The first call fixes the scaling, reservoir, pooling and thresholds.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        classes : array-like, optional
            In the first call, all the classes that will come. By default, those in y.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        first = not self.__sklearn_is_fitted__()
        sequences = self._sequences(X, reset=first)
        for_each_step = has_step_labels(y) if first else self.pooling_ == _STEP
        labels = checked_labels(y, sequences.lengths, for_each_step)
        if first:
            self.classes_ = np.unique(labels if classes is None else classes)
            if len(self.classes_) < 2:
                raise InputError("y has only one class: give at least two, or list them as classes= to partial_fit.")
        members = class_members(labels, self.classes_).astype(np.float64)
        weights = sequence_weights(sample_weight, len(sequences.lengths))
        row_weights = np.repeat(weights, sequences.lengths) if for_each_step else weights
        if not weights.all():
            sequences, members, row_weights = (
                sequences.only(weights > 0),
                members[row_weights > 0],
                row_weights[row_weights > 0],
            )
        if first:
            log_class_weights(self.class_weight, self.classes_, members.sum(axis=0))  # refuse before the work
            self._begin(sequences, members, for_each_step)

        self.sums_, done = copy(self.sums_), 0
        for features in self._features(sequences, members):
            rows = slice(done, done + len(features))
            self._add(PooledExamples(features, members[rows], row_weights[rows]), len(members) - done)
            done += len(features)
        self.class_count_ = self.class_count_ + row_weights @ members
        self._solve()
        return self

    def decision_function(self, X: Sequences) -> Floats | list[Floats]:
        """Each class's log-probability, up to a constant. For two classes, the log-odds of the second.

        Parameters
        ----------
        X : list of array-like of shape (time, channels)
            One array for each sequence. Their lengths may differ.

        Returns
        -------
        ndarray of shape (sequences, classes) or (sequences,)
            For labels at each step, a list with an array for each sequence.
        """
        sequences, logits = self._logits(X)
        scores = logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits
        return sequences._replace(rows=scores).split() if self.pooling_ == _STEP else scores

    def predict_proba(self, X: Sequences) -> Floats | list[Floats]:
        """The probability of each class, in the order of `classes_`.

        Parameters
        ----------
        X : list of array-like of shape (time, channels)
            One array for each sequence. Their lengths may differ.

        Returns
        -------
        ndarray of shape (sequences, classes)
            For labels at each step, a list with (time, classes) for each sequence.
        """
        sequences, logits = self._logits(X)
        chances = softmax(logits, axis=1)
        return sequences._replace(rows=chances).split() if self.pooling_ == _STEP else chances

    def predict(self, X: Sequences) -> NDArray[Any] | list[NDArray[Any]]:
        """The likeliest class.

        Parameters
        ----------
        X : list of array-like of shape (time, channels)
            One array for each sequence. Their lengths may differ.

        Returns
        -------
        ndarray of shape (sequences,)
            For labels at each step, a list with (time,) for each sequence.
        """
        chances = self.predict_proba(X)
        if isinstance(chances, list):
            return [self.classes_[rows.argmax(axis=1)] for rows in chances]
        return self.classes_[chances.argmax(axis=1)]

    def score(self, X: Sequences, y: Sequences, sample_weight: ArrayLike | None = None) -> float:
        """The share of labels that are right.

        Parameters
        ----------
        X, y
            As for `fit`.
        sample_weight : array-like of shape (sequences,), optional
            How much each sequence counts.

        Returns
        -------
        float
            The accuracy, from 0 to 1.
        """
        found = self.predict(X)
        if not isinstance(found, list):
            return float(accuracy_score(y, found, sample_weight=sample_weight))
        lengths = np.array([len(labels) for labels in found])
        weights = None if sample_weight is None else np.repeat(sample_weight, lengths)
        return float(accuracy_score(checked_labels(y, lengths, True), np.concatenate(found), sample_weight=weights))

    @serial_blas()
    def _logits(self, X: Any) -> tuple[Ragged, Floats]:
        check_is_fitted(self)
        sequences = self._sequences(X, reset=False)
        scores = np.concatenate([features @ self.coef_.T + self.intercept_ for features in self._features(sequences)])
        logits = scores if self.sharpness_ is None else self.sharpness_ * log_expit(scores)
        return sequences, logits + log_class_weights(self.class_weight, self.classes_, self.class_count_)

    def _sequences(self, X: Any, reset: bool) -> Ragged:
        sequences = ragged_sequences(self, X, reset)
        channels = sequences.rows.shape[1]
        if not reset and channels != (fitted := len(self.centre_) // (1 + self.takes_differences_)):
            raise InputError(
                f"X's sequences have {channels} channels, but the model has {fitted}: "
                "give a list of (time, channels) arrays, even for one sequence."
            )
        # Channels given by name must keep the order they were trained in.
        names = {tuple(map(str, item.columns)) for item in X if hasattr(item, "columns")} if is_several(X) else set()
        if reset:
            self.channel_names_ = min(names, default=None)
        if self.channel_names_ and names - {self.channel_names_}:
            raise InputError(f"X's sequences must all have the columns {list(self.channel_names_)}, in that order.")
        return sequences

    def _begin(self, sequences: Ragged, members: Floats, for_each_step: bool) -> None:
        self.pooling_ = one_of("pooling", self.pooling, ("auto", *get_args(Pooling)))
        if for_each_step:
            if not is_auto(self.pooling):
                raise InputError(f"{setting('pooling', self.pooling)} needs one label for each sequence: leave it out.")
            self.pooling_ = _STEP
        ridge: float | str = "auto" if is_auto(self.ridge) else real_number("ridge", self.ridge)
        layers, seed = self._given_layers(), fixed_seed(self.random_state)
        is_streamed = self.pooling_ in (_STEP, "mean_last")
        self.takes_differences_ = self.reservoir is None and not is_streamed
        if self.takes_differences_:
            layers = [classifying_reservoir(sequences.rows.shape[1], sequences.lengths.mean(), seed)]
        self.centre_, self.scale_ = scaling_of(self._unscaled(sequences), self.scale)
        scaled = self._scaled(sequences)
        inputs = scaled.split()
        if for_each_step:
            # With no washout: the model will meet such first steps again.
            task = Task(inputs, scaled._replace(rows=members).split(), np.full(len(self.centre_), -1), seed, washout=0)
            if self.reservoir is None:
                layers, ridge = searched_layers(layers, task, ridge)
        self._keep_layers(fitted_layers(layers, inputs))

        stack, classes = self._stack(), len(self.classes_)
        self.sharpness_ = step_sharpness(stack, task, ridge) if for_each_step else None
        self.class_count_, self.thresholds_ = np.zeros(classes), np.zeros((stack.size, 0))
        self.sums_ = self.held_ = self.feature_scale_ = None
        if is_streamed:
            self.sums_ = StreamingRidge(ridge, stack.size * (1 if for_each_step else 2), classes, pooled=True)
        elif self.pooling_ != "last":
            self.thresholds_ = pooling.draw_thresholds(stack, *scaled, np.random.default_rng(seed))

    def _stack(self) -> Stack:
        stack = stack_of(self.reservoir_)
        stack.check(len(self.centre_))
        return stack

    def _unscaled(self, sequences: Ragged) -> Floats:
        return with_differences(sequences.rows, sequences.offsets[:-1]) if self.takes_differences_ else sequences.rows

    def _scaled(self, sequences: Ragged) -> Ragged:
        return sequences._replace(rows=(self._unscaled(sequences) - self.centre_) / self.scale_)

    def _features(self, sequences: Ragged, members: Floats | None = None) -> Iterator[Floats]:
        """A batch at a time: a row for each sequence, or for each step. With `members`, an "auto" pooling is chosen."""
        stack = self._stack()
        for first in range(0, len(sequences.lengths), _BATCH):
            batch = self._scaled(sequences.part(first, first + _BATCH))
            if self.pooling_ == _STEP:
                yield from (block for _, block in stack.blocks(batch.split()))
            elif self.pooling_ == "mean_last":
                yield pooling.mean_and_last(stack, batch.split())
            else:
                thresholds = shaped("thresholds_", self.thresholds_, (stack.size, self.thresholds_.shape[1]))
                found = pooling.statistics(stack, batch.rows, batch.offsets[:-1], batch.offsets[1:], thresholds)
                if self.pooling_ == "auto" and members is not None:
                    self.pooling_ = best_pooling(found, batch.lengths, members[:_BATCH])
                    self.thresholds_ = self.thresholds_[:, :0] if self.pooling_ == "last" else self.thresholds_
                yield pooling.features(self.pooling_, found, batch.lengths)

    def _add(self, new: PooledExamples, coming: int) -> None:
        """`coming` counts these rows, and those still to come in this call."""
        if self.sums_ is None:
            if self.held_ is not None:
                new, coming = joined([self.held_, new]), coming + len(self.held_.members)
            if coming <= _MAX_HELD:
                self.held_ = PooledExamples(*map(np.ascontiguousarray, new))
                return
            self.held_, self.thresholds_ = None, self.thresholds_[:, :_FEWER_THRESHOLDS].copy()
            new = new._replace(features=new.features[:, : len(self.thresholds_) * (2 + _FEWER_THRESHOLDS)])
            self.feature_scale_ = feature_scales(new.features)
            self.sums_ = StreamingRidge(self.ridge, new.features.shape[1], new.members.shape[1], pooled=True)
        features = new.features if self.feature_scale_ is None else new.features / self.feature_scale_
        self.sums_.add(features, new.members, None if (new.weights == 1).all() else new.weights)
        if self.sharpness_ is None:
            self.held_ = (new if self.held_ is None else joined([self.held_, new])).latest_of_each_class()

    def _solve(self) -> None:
        held = self.held_
        if self.sums_ is None:
            assert held is not None
            scale, ridge = feature_scales(held.features), None if is_auto(self.ridge) else float(self.ridge)
            readout, left_out, _ = dual_ridge(held.features / scale, held.members, ridge, held.weights)
        else:
            scale = np.ones(1) if self.feature_scale_ is None else self.feature_scale_
            readout = self.sums_.solve()
            if held is not None:
                left_out = self.sums_.left_out(readout, held.features / scale, held.members, held.weights)
        if held is None:
            weights, self.intercept_ = by_discriminant(readout, self.class_count_)
        else:
            weights, self.intercept_ = by_platt_scaling(readout, left_out, held, self.class_count_)
        self.ridge_, self.coef_ = float(readout.ridge[0]), np.ascontiguousarray(weights.T / scale)
