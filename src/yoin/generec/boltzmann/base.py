"""What both Boltzmann machines do once they have learned: sample, complete patterns, and give likelihoods."""

import math
from abc import ABC, abstractmethod
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import logit, logsumexp
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from yoin._base import Bools, Floats
from yoin._base.checks import is_auto, one_of, warn, whole_number
from yoin._base.progress import progress
from yoin._base.seeds import random_streams
from yoin._base.threads import map_on_threads, serial_blas
from yoin._simd.lanes import LANES
from yoin._simd.products import multiply
from yoin._simd.vectors import padded
from yoin.errors import InputError
from yoin.generec import Auto, RandomState
from yoin.generec.activations import LOGISTIC, activate
from yoin.generec.boltzmann.partition import Chains, Energy, Enumeration, annealed
from yoin.generec.graphs import Graph
from yoin.generec.patterns import activities, input_patterns, input_rows, is_binary
from yoin.generec.training import pieces

Method = Literal["auto", "exact", "ais"]

_MIN_EPOCHS, _USUAL_STEPS = 10, 3000  # for max_iter="auto": learning takes a number of steps, however few the rows
_MAX_BATCH = 10_000  # each row of a batch has a chain of its own
_QUICK_WORK = 2**28  # terms of an exact sum that take a few seconds, up to which "auto" chooses it
_MAX_WORK = 2**36  # and that take a quarter of an hour, beyond which it is refused
_QUICK_ROW_WORK = 2**16  # as _QUICK_WORK, for one row's sum over the hidden units
# Annealed importance sampling of log Z adds sets of LANES chains, a few at a time, until its standard error is good.
_AIS_SETS, _MAX_AIS_SETS, _AIS_STEPS = 4, 32, 5000
_GOOD_ERROR, _POOR_ERROR = 0.1, 0.3  # nats: a tenth of Z, and the error at which a few chains carry all the weight
_SAMPLE_STEPS = 1000  # a sample need only reach the distribution, so it is annealed faster than for log Z
_CLAMPED_STEPS, _CLAMPED_HELD = 100, 100  # clamped chains mix faster still; they are averaged over the held sweeps
_UNITS_AT_ONCE = 2**16  # in all the rows whose chains are held together, which then take a few megabytes
_ROWS_AT_ONCE = 240  # in one product, so that they stay in the cache
_MAX_SAMPLED = 200_000_000  # values: 1.6 GB


class BoltzmannModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    batch_size: int
    max_iter: int | Auto
    components_: Floats
    mean_: Floats  # of the data
    seed_: int
    intercept_visible_: Floats
    intercept_hidden_: Floats

    @abstractmethod
    def _weights(self) -> sparse.csr_array:
        """Between all the units, as a symmetric CSR matrix with the visible ones first."""

    @serial_blas()
    def transform(self, X: ArrayLike) -> Floats:
        """Give the probability that each hidden unit is on, with the visible units clamped.

        It is exact unless hidden units are connected to one another, and is then an average over Gibbs chains.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            From 0 to 1.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            The probabilities, with a column for each hidden unit.
        """
        check_is_fitted(self, "mean_")
        return self._hidden_means(input_patterns(self, X, reset=False))

    @serial_blas()
    def sample(self, n_samples: int = 1, *, random_state: RandomState = 0) -> Floats:
        """Draw new patterns: exactly from a small machine, and otherwise each from its own annealed Gibbs chain.

        Parameters
        ----------
        n_samples : int, default=1
            How many to draw.
        random_state : int, Generator or None, default=0
            Seeds the draws.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Of 0 and 1.
        """
        energy = self._energy()
        count, visible = whole_number("n_samples", n_samples, most=_MAX_SAMPLED // len(energy.biases)), len(self.mean_)
        if (enumeration := Enumeration(energy.weights)).work <= _QUICK_WORK // 16:
            return enumeration.sample(energy.biases, count, random_streams(random_state, 1)[0])[:, :visible]
        sets = _free_chains(energy, random_streams(random_state, math.ceil(count / LANES)), _SAMPLE_STEPS)
        return np.concatenate([chains.states[0, :visible].T for chains in sets], dtype=np.float64)[:count]

    @serial_blas()
    def complete_proba(self, X: ArrayLike, known: ArrayLike | None = None) -> Floats:
        """Give the probability that each unknown unit is on, given the known ones.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Partial patterns. A NaN is unknown.
        known : array-like of bool, optional
            Which units are known, for all the rows or for each. The values of the others are ignored.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The known values as they were, and averages over annealed Gibbs chains for the others.
        """
        check_is_fitted(self, "mean_")
        rows = input_rows(self, X, reset=False)
        is_known = ~np.isnan(rows) & _known_mask(known, rows.shape)
        activities("X", np.where(is_known, rows, 0))
        means = self._conditional_means(np.where(is_known, rows, np.nan))
        return np.where(is_known, rows, means[:, : rows.shape[1]])

    def complete(self, X: ArrayLike, known: ArrayLike | None = None) -> Floats:
        """Set each unknown unit to its likelier value, given the known ones.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Partial patterns. A NaN is unknown.
        known : array-like of bool, optional
            Which units are known, for all the rows or for each. The values of the others are ignored.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            ``complete_proba``, rounded to 0 or 1.
        """
        return np.round(self.complete_proba(X, known))

    @serial_blas()
    def log_partition(self, method: Method = "auto") -> float:
        """Give log Z, the logarithm of the sum that turns exp(-energy) into a probability.

        Parameters
        ----------
        method : {"auto", "exact", "ais"}, default="auto"
            "exact" lists the states of some units and sums over the others in closed form. "ais" is annealed
            importance sampling, with chains of 5000 sweeps: from 64 to 512 of them, until the standard error is under
            0.1. There is a warning if it stays over 0.3. "auto" is exact where that takes a few seconds at most.

        Returns
        -------
        float
            In nats.
        """
        energy, chosen = self._energy(), one_of("method", method, ("auto", "exact", "ais"))
        enumeration = Enumeration(energy.weights)
        if chosen == "exact" and enumeration.work > _MAX_WORK:
            raise InputError(f"method='exact' would list 2^{len(enumeration.listed)} states: use method='ais'.")
        if chosen == "exact" or (chosen == "auto" and enumeration.work <= _QUICK_WORK):
            return float(enumeration.log_sums(energy.biases[None])[0])
        return _estimated_log_partition(energy, self.seed_)

    @serial_blas()
    def score_samples(self, X: ArrayLike, method: Method = "auto") -> Floats:
        """Give each pattern's log-likelihood. It is the true one, not a pseudo-likelihood.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Of 0 and 1.
        method : {"auto", "exact", "ais"}, default="auto"
            How ``log_partition`` is found. Each call finds it anew, so score many rows at once.

        Returns
        -------
        ndarray of shape (n_samples,)
            In nats.
        """
        energy, rows = self._energy(), input_patterns(self, X, reset=False)
        if not is_binary(rows):
            raise InputError("X has values between 0 and 1, which have no likelihood: round it, as with X > 0.5.")
        log_partition, visible = self.log_partition(method), rows.shape[1]
        hidden = Enumeration(energy.weights[visible:, visible:])
        if len(hidden.listed) and hidden.work > _QUICK_ROW_WORK and method != "exact":
            return self._clamped(rows, _SAMPLE_STEPS, 0)[1] - log_partition
        own = rows @ self.intercept_visible_ + (rows @ energy.weights[:visible, :visible] * rows).sum(axis=1) / 2
        return own + hidden.log_sums(self._hidden_input(rows)) - log_partition

    def score(self, X: ArrayLike, y: None = None) -> float:
        """Give the mean of ``score_samples``."""
        return float(self.score_samples(X).mean())

    @property
    def graph_(self) -> Graph:
        weights, visible = self._weights(), len(self.mean_)
        places = {"visible": slice(visible), "hidden": slice(visible, None)}
        paths = [(a, b, 1.0) for a, b in product(places, repeat=2) if weights[places[a], places[b]].nnz]
        hidden = len(self.intercept_hidden_)
        return Graph({"visible": visible}, {"hidden": hidden} if hidden else {}, {}, paths)

    @property
    def _n_features_out(self) -> int:
        return len(self.intercept_hidden_)

    def _batch_size(self) -> int:
        return whole_number("batch_size", self.batch_size, most=_MAX_BATCH)

    def _epochs(self, batches: int) -> int:
        """Little data needs as many steps as a fair amount does."""
        if is_auto(self.max_iter):
            return max(_MIN_EPOCHS, math.ceil(_USUAL_STEPS / batches))
        return whole_number("max_iter", self.max_iter)

    def _hidden_input(self, rows: Floats) -> Floats:
        net, weights = np.empty((len(rows), len(self.components_))), np.ascontiguousarray(self.components_.T)
        for part in pieces(len(rows), _ROWS_AT_ONCE):
            multiply(net[part], rows[part], weights)
        net += self.intercept_hidden_
        return net

    def _hidden_means(self, rows: Floats) -> Floats:
        net = self._hidden_input(rows)
        means = padded(net.reshape(1, -1))[0]
        activate(LOGISTIC, 0.0, net.size, len(means), means)
        return means[: net.size].reshape(net.shape)

    def _energy(self) -> Energy:
        check_is_fitted(self, "mean_")
        base = np.concatenate([independent_biases(self.mean_), np.zeros(len(self.intercept_hidden_))])
        return Energy(self._weights(), np.concatenate([self.intercept_visible_, self.intercept_hidden_]), base)

    def _conditional_means(self, rows: Floats) -> Floats:
        return self._clamped(rows, _CLAMPED_STEPS, _CLAMPED_HELD)[0]

    def _clamped(self, rows: Floats, steps: int, held: int) -> tuple[Floats, Floats]:
        """Each unit's mean given each row's values that are not NaN, and the log of the sum over the other units."""
        machine, results = self._energy().compiled(), []
        given = np.pad(rows, [(0, 0), (0, len(self.intercept_hidden_))], constant_values=np.nan)
        with progress("Sampling", len(rows)) as advance:
            for part in pieces(len(rows), _UNITS_AT_ONCE / given.shape[1]):
                chains = annealed(machine, given[part], steps, held, np.random.default_rng(self.seed_))
                results.append((chains.expected(), chains.log_sums()))
                advance(part.stop - part.start)
        means, log_sums = zip(*results, strict=True)
        return np.concatenate(means), np.concatenate(log_sums)


def independent_biases(mean: Floats) -> Floats:
    """Those of unconnected units that are on as often as the data's."""
    return logit(np.clip(mean, 0.001, 0.999))


def first_weights(hidden: int, visible: int, rng: np.random.Generator) -> Floats:
    """With few visible units, small weights would stay at the saddle where the units are independent."""
    return rng.normal(0, 4 / visible * min(1, (16 / max(hidden, 1)) ** 0.25), (hidden, visible))


def _free_chains(energy: Energy, streams: list[np.random.Generator], steps: int) -> list[Chains]:
    machine, nothing_given, sets = energy.compiled(), np.full((1, len(energy.biases)), np.nan), []
    with progress("Sampling", len(streams)) as advance:
        for part in pieces(len(streams), _AIS_SETS):
            sets += map_on_threads(lambda rng: annealed(machine, nothing_given, steps, 0, rng), streams[part])
            advance(part.stop - part.start)
    return sets


def _estimated_log_partition(energy: Energy, seed: int) -> float:
    """log Z = log mean(exp(w)), over the log weights w of annealed chains (Neal, 2001)."""
    streams, log_weights = random_streams(seed, _MAX_AIS_SETS), np.empty(0)
    for part in pieces(len(streams), _AIS_SETS):
        more = [chains.log_weights[0] for chains in _free_chains(energy, streams[part], _AIS_STEPS)]
        log_weights = np.concatenate([log_weights, *more])
        estimate = float(logsumexp(log_weights) - np.log(len(log_weights)))
        error = np.exp(log_weights - estimate).std() / np.sqrt(len(log_weights))
        if error < _GOOD_ERROR:
            break
    if error > _POOR_ERROR:
        cause = "A few annealed chains carry nearly all the weight, so log Z may be too low by a nat or more"
        warn(f"{cause}: take small differences of likelihood as ties.", ConvergenceWarning)
    return estimate


def _known_mask(known: ArrayLike | None, shape: tuple[int, ...]) -> Bools:
    mask = np.ones(shape[1], bool) if known is None else np.asarray(known)
    if mask.shape not in (shape[1:], shape) or not np.isin(mask, (0, 1)).all():
        raise InputError(f"known is not a mask of X: give True or False for each unit, shaped {shape[1:]} or {shape}.")
    return mask.astype(bool)
