"""From least-squares scores for each class to probabilities."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_expit, log_softmax

from yoin._base import Floats
from yoin.linear.ridge import Readout, StreamingRidge
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.search.task import Task

_SLOPES = (0.1, 100.0)  # never 0, so that the scores still rank the classes
_SHARPNESS = (0.02, 3.0)


def by_temperature(readout: Readout, left_out: Floats, members: Floats) -> tuple[Floats, Floats]:
    """Weights and intercepts whose softmax best fits the scores of left-out rows (temperature scaling).

    A second factor, on the logarithms of the classes' shares, lets them decide when the scores say little.
    """
    rows, classes = members.shape
    log_prior = np.log((members.sum(axis=0) + 0.5) / (rows + 0.5 * classes))
    wanted, terms = _softened(members), np.array(np.broadcast_arrays(left_out, log_prior))

    def cost(factors: Floats) -> tuple[float, Floats]:
        logs = log_softmax(np.tensordot(factors, terms, 1), axis=1)
        return -np.sum(wanted * logs), np.tensordot(terms, np.exp(logs) - wanted)

    slope, share = minimize(cost, [5.0, 0.0], jac=True, method="L-BFGS-B", bounds=[_SLOPES, (-1.0, 1.0)], tol=1e-12).x
    return slope * readout.weights, slope * readout.intercept + share * log_prior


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
    logs, wanted = log_expit(states[held_out] @ weights + intercept), _softened(members[held_out])
    return float(minimize_scalar(lambda x: -np.sum(wanted * log_softmax(x * logs, axis=1)), bounds=_SHARPNESS).x)


def _softened(members: Floats) -> Floats:
    """As in Platt's scaling. Otherwise, scores without a mistake would give certainty."""
    rows, classes = members.shape
    return (rows * members + 1 / classes) / (rows + 1)
