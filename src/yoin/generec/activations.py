"""What a layer does with its net input."""

import numpy as np

from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, Lanes, broadcast, clip, exp, load, store, total
from yoin._simd.views import vector
from yoin.generec import Array

KINDS = ("identity", "logistic", "softmax", "inhibited")
IDENTITY, LOGISTIC, SOFTMAX, INHIBITED = range(4)
SILENT = -1e30  # the net input of the places that pad a row, so that they add nothing to its sums


@inline
def logistic(net: Lanes) -> Lanes:
    return 1 / (1 + exp(0 - net))


@inline
def apply_logistic(net: Array) -> None:
    for run in range(len(net) // LANES):
        store(net, run, logistic(load(net, run)))


@inline
def apply_softmax(net: Array, units: int) -> None:
    """exp(net - max net), over its sum."""
    largest, sums = net[0], broadcast(net.dtype.type(0))
    for unit in range(1, units):
        largest = max(largest, net[unit])
    for run in range(len(net) // LANES):
        # The floor keeps float32 clear of subnormal numbers, which are slow.
        shares = exp(clip(load(net, run) - largest, -40, 0))
        store(net, run, shares)
        sums += shares
    scale = 1 / total(sums)
    for run in range(len(net) // LANES):
        store(net, run, load(net, run) * scale)


@inline
def _inhibited(net: Array, units: int, mean: float) -> None:
    """The logistic of `net` less one number, chosen so that the mean activity is `mean`."""
    low, high, inhibition = np.inf, -np.inf, 0.0
    for unit in range(units):
        offset = net[unit] - np.log(mean / (1 - mean))
        low, high, inhibition = min(low, offset), max(high, offset), inhibition + offset / units
    for _ in range(100):  # bisection alone would reach float64's precision in fewer
        activities = slopes = broadcast(net.dtype.type(0))
        for run in range(len(net) // LANES):
            activity = logistic(load(net, run) - inhibition)
            activities += activity
            slopes += activity * (1 - activity)
        excess = total(activities) / units - mean
        if not abs(excess) > 10 * np.finfo(net.dtype).eps:
            break
        if excess > 0:
            low = inhibition
        else:
            high = inhibition
        # Newton's step, or bisection where that would leave the bracket.
        guess = inhibition + excess / (total(slopes) / units + 1e-20)
        inhibition = guess if low < guess < high else (low + high) / 2
    for run in range(len(net) // LANES):
        store(net, run, logistic(load(net, run) - inhibition))


@kernel
def activate(kind: int, inhibition: float, units: int, width: int, net: Array) -> None:
    """Turn net inputs into activities. `net` is rows of `units` values, padded to `width`, end to end."""
    if kind == LOGISTIC:
        apply_logistic(net)
    elif kind != IDENTITY:
        for start in range(0, len(net), width):
            if kind == SOFTMAX:
                apply_softmax(vector(net, start, width), units)
            else:
                _inhibited(vector(net, start, width), units, inhibition)
