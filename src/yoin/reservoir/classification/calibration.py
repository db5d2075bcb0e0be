"""From least-squares scores for each class to probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_expit, log_softmax

from yoin._base import Floats
from yoin.linear.ridge import Readout, StreamingRidge
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.search.task import Task

_FACTOR_SPREAD = 30.0  # of the Gaussian prior on each factor: it only settles those that the rows leave open
_LEAST_SLOPE = 1e-3  # never 0, so that the scores still rank the sequences
_TINY = 1e-100
_SHARPNESS = (0.02, 3.0)  # from nearly no trust in the discriminant's odds to a little more than it claims
_SAMPLE_ROWS, _LEAST_FOR_A_CLASS = 1000, 10  # plenty for four factors


class PooledExamples(NamedTuple):
    """A row for each labelled sequence."""

    features: Floats
    members: Floats  # (rows, classes): 1 for its class, and else 0
    weights: Floats

    def latest_of_each_class(self) -> "PooledExamples":
        """A bounded sample in which a rare class has as many rows as a common one, however the rows came in pieces."""
        most = max(_LEAST_FOR_A_CLASS, _SAMPLE_ROWS // self.members.shape[1])
        from_end = np.cumsum(self.members[::-1], axis=0)[::-1]
        kept = (from_end * self.members).sum(axis=1) <= most
        return PooledExamples(*(part[kept] for part in self))


def by_platt_scaling(
    readout: Readout, left_out: Floats, examples: PooledExamples, counts: Floats
) -> tuple[Floats, Floats]:
    """Weights and intercepts whose softmax best fits the scores s that the examples get when they are left out.

    For K classes with the shares p, which `counts` gives, the logit of class k is

        (a + b / (K p_k)) (s_k - p_k) + c p_k + (1 + d) log p_k.

    For two classes that is Platt's scaling, and for equal shares temperature scaling. A least-squares score varies in
    proportion to p_k where the signal is weak, and not where it is strong: hence b beside a, and d beside c.
    """
    members, classes = examples.members, len(counts)
    sampled = examples.weights @ members
    weights = examples.weights * (members @ (counts / np.where(sampled > 0, sampled, 1.0)))  # to stand for all rows
    shares, mean_weight = counts / counts.sum(), weights.mean()
    prior = (counts / mean_weight + 0.5) / (counts.sum() / mean_weight + 0.5 * classes)
    # To leave a row out lowers its class's share. As far as the scores are only the shares, that would pass for
    # evidence against the class.
    unexplained = np.sum(weights @ (left_out - members) ** 2) / max(np.sum(weights @ (shares - members) ** 2), _TINY)
    own = examples.weights[:, None]
    others_shares = (counts - own * members) / np.maximum(counts.sum() - own, _TINY)
    centred = left_out - shares - min(unexplained, 1.0) * (others_shares - shares)
    spread, rarity = max(np.sqrt(np.average(centred**2, axis=0, weights=weights).mean()), 1e-9), 1 / (classes * prior)
    terms = np.array(np.broadcast_arrays(centred / spread, rarity * centred / spread, prior, np.log(prior)))
    a, b, c, d = _softmax_factors(terms, np.log(prior), _softened(members, prior), weights / mean_weight)
    slopes = np.maximum(a + b * rarity, _LEAST_SLOPE) / spread
    return slopes * readout.weights, slopes * (readout.intercept - shares) + c * prior + (1 + d) * np.log(prior)


def _softmax_factors(terms: Floats, offsets: Floats, wanted: Floats, weights: Floats) -> Floats:
    """The factors on `terms` (factors, rows, classes) with the least penalised cross-entropy, by Newton's method."""
    precision = _FACTOR_SPREAD**-2

    def log_chances(factors: Floats) -> Floats:
        return log_softmax(np.tensordot(factors, terms, 1) + offsets, axis=1)

    def cost(factors: Floats) -> tuple[float, Floats]:
        logs = log_chances(factors)
        gradient = np.tensordot(terms, weights[:, None] * (np.exp(logs) - wanted))
        penalty = precision * float(factors @ factors) / 2
        return penalty - float(np.sum(weights @ (wanted * logs))), gradient + precision * factors

    def curvature(factors: Floats) -> Floats:
        chances = np.exp(log_chances(factors))
        departures = terms - np.sum(terms * chances, axis=2, keepdims=True)
        weighted = (departures * np.sqrt(weights[:, None] * chances)).reshape(len(terms), -1)
        return weighted @ weighted.T + precision * np.eye(len(terms))

    factors = minimize(cost, np.zeros(len(terms)), jac=True, hess=curvature, method="trust-exact").x
    return factors - np.linalg.solve(curvature(factors), cost(factors)[1])  # one more step reaches the last digits


def by_discriminant(readout: Readout, counts: Floats) -> tuple[Floats, Floats]:
    """Those of each class's log-odds against the rest, as in linear discriminant analysis.

    It needs no rows, but only the share of each score's variance that cross-validation leaves unexplained.
    """
    assert readout.unexplained is not None
    prior = np.clip(counts / counts.sum(), 1e-9, 1 - 1e-9)
    unexplained = np.maximum(readout.unexplained, 1e-6)
    # A least-squares score averages prior * unexplained outside its class, and 1 - unexplained more inside.
    midpoint = prior * unexplained + (1 - unexplained) / 2
    slope = 1 / (unexplained * prior * (1 - prior))
    return slope * readout.weights, slope * (readout.intercept - midpoint) + np.log(prior / (1 - prior))


def step_sharpness(stack: Stack, task: Task, ridge: float | str) -> float:
    """A factor for the log-probabilities of steps, from held-out rows. The task's targets are class members.

    Neighbouring steps are alike, so cross-validation over single steps would be too sure.
    """
    task = task.sample()
    states, members, held_out = stack.states(task.inputs), np.concatenate(task.targets), task.held_out()
    if held_out.all() or not held_out.any():
        return 1.0
    sums = StreamingRidge(ridge, stack.size, members.shape[1], pooled=True)
    sums.add(states[~held_out], members[~held_out])
    weights, intercept = by_discriminant(sums.solve(), members[~held_out].sum(axis=0))
    logs, wanted = log_expit(states[held_out] @ weights + intercept), _softened(members[held_out], 1 / members.shape[1])
    return float(minimize_scalar(lambda x: -np.sum(wanted * log_softmax(x * logs, axis=1)), bounds=_SHARPNESS).x)


def _softened(members: Floats, prior: Floats | float) -> Floats:
    """As in Platt's scaling. Otherwise, scores without a mistake would give certainty."""
    return (len(members) * members + prior) / (len(members) + 1)
