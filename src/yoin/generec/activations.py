"""What a layer does with its net input. Arrays are (..., samples, units)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

Array = NDArray[Any]  # float32 or float64, as the data came


def logistic(net: Array) -> Array:
    activity = 0.5 * net
    np.tanh(activity, out=activity)
    activity *= 0.5
    activity += 0.5
    return activity


def softmax(net: Array) -> Array:
    # The floor keeps float32 clear of subnormal numbers, which are slow.
    shares = np.exp(np.maximum(net - net.max(axis=-1, keepdims=True), -40))
    return shares / shares.sum(axis=-1, keepdims=True)


def inhibited(net: Array, mean: float) -> Array:
    """The logistic of `net` less one number for each sample, chosen so that the mean activity is `mean`."""
    offsets = net - float(np.log(mean / (1 - mean)))
    low, high, inhibition = (reduce(offsets, axis=-1, keepdims=True) for reduce in (np.min, np.max, np.mean))
    for _ in range(100):
        activity = logistic(net - inhibition)
        excess = activity.mean(axis=-1, keepdims=True) - mean
        unsettled = np.abs(excess) > 10 * np.finfo(net.dtype).eps
        if not unsettled.any():
            break
        low, high = np.where(excess > 0, inhibition, low), np.where(excess > 0, high, inhibition)
        # Newton's step, or bisection where that would leave the bracket.
        guess = inhibition + excess / ((activity * (1 - activity)).mean(axis=-1, keepdims=True) + 1e-20)
        inhibition = np.where(unsettled, np.where((guess > low) & (guess < high), guess, (low + high) / 2), inhibition)
    return activity


def slope_times(kind: str, activity: Array, vector: Array) -> Array:
    """The activation's Jacobian, which is symmetric, times a vector."""
    if kind == "identity":
        return vector
    slope = activity if kind == "softmax" else activity * (1 - activity)
    if kind == "logistic":
        return slope * vector
    return slope * (vector - (slope * vector).sum(axis=-1, keepdims=True) / (slope.sum(axis=-1, keepdims=True) + 1e-30))


def potential(kind: str, activity: Array) -> Array:
    """A layer's own share of the energy, whose minimum given the net input is the activation."""
    if kind == "identity":
        return (activity**2).sum(axis=-1) / 2
    return (xlogy(activity, activity) + (kind != "softmax") * xlogy(1 - activity, 1 - activity)).sum(axis=-1)


def loss(kind: str, output: Array, target: Array) -> float:
    """Cross-entropy, or half the squared error, for a sample on average."""
    if kind == "identity":
        return float(((output - target) ** 2).sum(axis=-1).mean() / 2)
    likelihoods = xlogy(target, output + 1e-30) + (kind == "logistic") * xlogy(1 - target, 1 - output + 1e-30)
    return -float(likelihoods.sum(axis=-1).mean())
