"""An echo state network that labels whole sequences, or each of their steps."""

from collections.abc import Iterator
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
from yoin._base.scaling import scaling_of
from yoin._base.seeds import fixed_seed
from yoin._base.sequences import is_several
from yoin._base.threads import serial_blas
from yoin.errors import InputError, setting
from yoin.linear.dual import dual_ridge
from yoin.linear.ridge import StreamingRidge
from yoin.reservoir.classification import pooling
from yoin.reservoir.classification.calibration import by_discriminant, by_temperature, step_sharpness
from yoin.reservoir.classification.filter_bank import classifying_reservoir, with_differences
from yoin.reservoir.classification.labelled import Ragged, checked_labels, has_step_labels, ragged_sequences
from yoin.reservoir.classification.pooling import Pooling
from yoin.reservoir.estimator import EchoStateNetwork
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.layers.layer import Layer, Sequences
from yoin.reservoir.layers.reservoir import Seed
from yoin.reservoir.layers.stacking import Layers, fitted_layers, stack_of
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.strategy import search
from yoin.reservoir.search.task import Task

_BATCH = 2048  # sequences pooled at a time
# So many sequences' features are held, and solved for by their inner products. From then on they go into
# running sums, whose side grows with the thresholds, so fewer of those are used.
_MAX_HELD, _FEWER_THRESHOLDS = 2500, 2
_TRIAL_SEQUENCES = 400
_HANDICAPS = {
    "ppv": 1.0,
    "counts": 1.02,
    "last": 1.15,
}  # on their errors: "auto" leaves the first only for a clear gain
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
    scale : bool, default=True
        Whether to standardise the channels.
    random_state : int, Generator or None, default=0
        Seeds the thresholds, and the reservoir if none is given.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    reservoir_ : Reservoir, NVAR or list of those
    pooling_ : str
        The one in use, or "step".
    thresholds_ : ndarray of shape (units, thresholds)
    ridge_ : float
    coef_ : ndarray of shape (classes, pooled features)
    intercept_ : ndarray of shape (classes,)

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
    held_: Floats | None
    held_members_: Floats | None
    class_count_: Floats
    feature_scale_: Floats | None

    def __init__(
        self,
        reservoir: Layers | None = None,
        *,
        pooling: Pooling | Literal["auto"] = "auto",
        ridge: float | Literal["auto"] = "auto",
        scale: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.reservoir = reservoir
        self.pooling = pooling
        self.ridge = ridge
        self.scale = scale
        self.random_state = random_state

    @starts_afresh
    def fit(self, X: Sequences, y: Sequences) -> Self:
        """Learn from labelled sequences.

        Parameters
        ----------
        X : list of array-like of shape (time, channels)
        y : array-like of shape (sequences,), or list of array-like of shape (time,)

        Returns
        -------
        self
        """
        return self.partial_fit(X, y)

    @all_or_nothing
    def partial_fit(self, X: Sequences, y: Sequences, classes: ArrayLike | None = None) -> Self:
        """Learn from further sequences. The first call fixes the scaling, reservoir, pooling and thresholds.

        Parameters
        ----------
        X, y
            As for `fit`.
        classes : array-like, optional
            In the first call, all the classes that will come. By default, those in y.

        Returns
        -------
        self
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
        if first:
            self._begin(sequences, members, for_each_step)

        self.sums_, done = copy(self.sums_), 0
        for features in self._features(sequences, members):
            self._add(features, members[done : done + len(features)], len(members) - done)
            done += len(features)
        self.class_count_ = self.class_count_ + members.sum(axis=0)
        self._solve()
        return self

    @serial_blas()
    def predict_proba(self, X: Sequences) -> Floats | list[Floats]:
        """The probability of each class, in the order of `classes_`.

        Parameters
        ----------
        X : list of array-like of shape (time, channels)

        Returns
        -------
        ndarray of shape (sequences, classes)
            For labels at each step, a list with (time, classes) for each sequence.
        """
        check_is_fitted(self)
        sequences = self._sequences(X, reset=False)
        scores = np.concatenate([features @ self.coef_.T + self.intercept_ for features in self._features(sequences)])
        chances = softmax(scores if self.sums_ is None else self.sharpness_ * log_expit(scores), axis=1)
        return sequences._replace(rows=chances).split() if self.pooling_ == _STEP else chances

    def predict(self, X: Sequences) -> NDArray[Any] | list[NDArray[Any]]:
        """The likeliest class.

        Parameters
        ----------
        X : list of array-like of shape (time, channels)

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

        Returns
        -------
        float
        """
        found = self.predict(X)
        if not isinstance(found, list):
            return float(accuracy_score(y, found, sample_weight=sample_weight))
        lengths = np.array([len(labels) for labels in found])
        weights = None if sample_weight is None else np.repeat(sample_weight, lengths)
        return float(accuracy_score(checked_labels(y, lengths, True), np.concatenate(found), sample_weight=weights))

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
                layers, ridge = _searched(layers, task, ridge)
        self._keep_layers(fitted_layers(layers, inputs))

        stack, classes = self._stack(), len(self.classes_)
        self.sharpness_ = step_sharpness(stack, task, ridge) if for_each_step else 1.0
        self.class_count_, self.thresholds_ = np.zeros(classes), np.zeros((stack.size, 0))
        self.sums_ = self.held_ = self.held_members_ = self.feature_scale_ = None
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
                    self.pooling_ = _best_pooling(found, batch.lengths, members[:_BATCH])
                    self.thresholds_ = self.thresholds_[:, :0] if self.pooling_ == "last" else self.thresholds_
                yield pooling.features(self.pooling_, found, batch.lengths)

    def _add(self, features: Floats, members: Floats, coming: int) -> None:
        """`coming` counts these rows, and those still to come in this call."""
        if self.sums_ is None:
            if self.held_ is not None and self.held_members_ is not None:
                coming += len(self.held_)
                features, members = np.vstack([self.held_, features]), np.vstack([self.held_members_, members])
            if coming <= _MAX_HELD:
                self.held_, self.held_members_ = np.ascontiguousarray(features), members
                return
            self.held_ = self.held_members_ = None
            self.thresholds_ = self.thresholds_[:, :_FEWER_THRESHOLDS].copy()
            features = features[:, : len(self.thresholds_) * (2 + _FEWER_THRESHOLDS)]
            self.feature_scale_ = _deviations(features)
            self.sums_ = StreamingRidge(self.ridge, features.shape[1], members.shape[1], pooled=True)
        self.sums_.add(features if self.feature_scale_ is None else features / self.feature_scale_, members)

    def _solve(self) -> None:
        if self.sums_ is None:
            assert self.held_ is not None
            assert self.held_members_ is not None
            scale = _deviations(self.held_)
            fit = dual_ridge(self.held_ / scale, self.held_members_, None if is_auto(self.ridge) else float(self.ridge))
            readout = fit.readout
            weights, self.intercept_ = by_temperature(readout, fit.left_out, self.held_members_)
        else:
            scale = np.ones(1) if self.feature_scale_ is None else self.feature_scale_
            readout = self.sums_.solve()
            weights, self.intercept_ = by_discriminant(readout, self.class_count_)
        self.ridge_, self.coef_ = float(readout.ridge[0]), np.ascontiguousarray(weights.T / scale)


def _deviations(features: Floats) -> Floats:
    """Each column's standard deviation. One that varies only by rounding is left as it is."""
    deviations = features.std(axis=0, dtype=np.float64)
    return np.where(deviations > 1e-6 * np.abs(features[0]) + 1e-30, deviations, 1.0)


def _best_pooling(found: Floats, lengths: NDArray[np.int64], members: Floats) -> str:
    sample = np.random.default_rng(0).permutation(len(found))[:_TRIAL_SEQUENCES]
    found, lengths, members = found[sample], lengths[sample], members[sample]

    def error(name: str) -> float:
        features = pooling.features(name, found, lengths)
        return dual_ridge(features / _deviations(features), members, None).error * _HANDICAPS[name]

    return min(["ppv", "last", "counts"] if np.ptp(lengths) else ["ppv", "last"], key=error)


def _searched(layers: list[Layer], task: Task, ridge: float | str) -> tuple[list[Layer], float | str]:
    family = Family(layers, task.inputs)
    settings = search(family, task, {} if is_auto(ridge) else {"ridge": ridge})
    return (layers, ridge) if settings is None else (family.layers(settings), settings.ridge)
