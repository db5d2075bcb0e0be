"""Temperature scaling (Guo et al., 2017), towards the classes' base rates rather than towards equal shares."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from yoin._base import Floats
from yoin.generec import Array

# The least gain still keeps the network's choice among classes that are equally common.
_GAINS = np.array([1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02])


class OutputCalibration(NamedTuple):
    """The output layer's net input z becomes gain z + (1 - gain) base."""

    gain: float
    base: Floats  # the net input that would give the base rates

    def applied(self, net: Array) -> Array:
        return self.gain * net + (1 - self.gain) * self.base


def base_net_input(output: str, targets: Array, row_weights: Floats) -> Floats:
    """Half a row is added to each count, so that a class that is never seen stays finite."""
    totals = np.einsum("r,rc->c", row_weights, targets)
    if output == "identity":
        return totals / len(targets)
    rates = (totals + 0.5) / (len(targets) + 1)
    return np.log(rates) if output == "softmax" else logit(rates)


def row_losses(output: str, net: Array, targets: Array) -> Floats:
    """Cross-entropy, or half the squared error, from the output layer's net input."""
    if output == "identity":
        return ((net - targets) ** 2).sum(axis=-1) / 2
    if output == "logistic":
        return np.logaddexp(0, np.where(targets, -net, net)).sum(axis=-1)
    net, targets = np.ascontiguousarray(net.T), targets.T  # NumPy is slow to reduce short rows
    net = net - net.max(axis=0)
    return np.log(np.exp(net).sum(axis=0)) - (net * targets).sum(axis=0)


def best_calibration(
    output: str, net: Array, targets: Array, row_weights: Floats, base: Floats
) -> tuple[OutputCalibration, Floats]:
    """The one of least loss on these rows, and each row's weighted loss under it."""
    best, least = OutputCalibration(1.0, base), np.full(len(net), np.inf)
    for gain in _GAINS.tolist():
        losses = row_weights * row_losses(output, OutputCalibration(gain, base).applied(net), targets)
        if losses.sum() >= least.sum():  # the loss is convex in the gain
            break
        best, least = OutputCalibration(gain, base), losses
    return best, least
