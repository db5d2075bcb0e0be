"""A trial of spiking units, a millisecond at a time, and the kinase rule.

The timing and the calcium cascade are Axon's (github.com/emer/axon). Each variable of the units is one row of
`units`, with the layers side by side from the input up, each padded to a multiple of LANES. Each layer's weights have
a padded row for each sender, and lie end to end in `weights`.
"""

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, broadcast, clip, load, store, total, where_less
from yoin._simd.vectors import add_scaled
from yoin._simd.views import vector

STEPS, PLUS_FROM, COUNTED_FROM = 200, 150, 50  # ms: the answer is counted once the onset has passed
FULL_COUNT = 10  # spikes between COUNTED_FROM and PLUS_FROM at 100 Hz, which stands for an activity of 1

# The rows of `units`. IS_UNIT is 0 in the padding. RATE and the calcium traces are in units of 100 Hz.
IS_UNIT, CLAMP, POTENTIAL, CURRENT, SPIKE, COUNT, RATE, CA_SYN, CA_M, CA_P, CA_D, CREDIT = range(12)

_RATE_MS, _SYNAPTIC_MS, _CALMODULIN_MS, _KINASE_MS = (
    10,
    30,
    5,
    40,
)  # time constants: of RATE, CA_SYN, CA_M, CA_P and CA_D
_HIDDEN_RATE = 0.2  # the mean that feedback inhibition holds a hidden layer near: 20 Hz
_USUAL_WIDTH = 49  # a wider hidden layer takes smaller steps, since its receivers sum more of them
_TINY = 1e-12  # added to what decays, to keep it clear of slow subnormal numbers
# A sender's calcium earns credit by the age of its bin of 25 ms, in units of 40 ms.
_AGES = (STEPS - (np.arange(STEPS) // 25 + 0.5) * 25) / 40
_CREDIT_SHARES = 0.625 * _AGES * np.exp(-_AGES) / 25


@inline
def _follow(units: Floats, variable: int, run: int, target: Floats, time_constant: float) -> Floats:
    """One step of tau dv/dt = target - v."""
    value = load(units[variable], run)
    value += (target - value) * (1 / time_constant)
    store(units[variable], run, value)
    return value


@inline
def _fire(units: Floats, first: int, end: int, size: int, is_clamped: bool, is_hidden: bool) -> None:
    """One step of the leaky integrate-and-fire units in the runs from `first` to `end`.

    v += drive / 10 - v / 200, and at 1 it spikes and loses 1. So a drive of 1 gives about 100 Hz.
    """
    offset = 0.2
    if is_hidden:  # feedforward inhibition takes away the mean current, and feedback inhibition holds the mean rate
        currents = rates = broadcast(0.0)
        for run in range(first, end):
            currents += load(units[CURRENT], run)
            rates += load(units[RATE], run)
        offset = 0.1 - total(currents) / size - 2 * (total(rates) / size - _HIDDEN_RATE)
    for run in range(first, end):
        drive = load(units[CLAMP], run) if is_clamped else load(units[CURRENT], run) + offset
        v = load(units[POTENTIAL], run)
        v = clip(v + 0.1 * clip(drive, -np.inf, 1.5) - 0.005 * v + _TINY, -0.2, np.inf)
        spike = where_less(v, 1, 0, load(units[IS_UNIT], run))
        store(units[POTENTIAL], run, v - spike)
        store(units[SPIKE], run, spike)


@kernel
def run_trial(
    sizes: Ints, starts: Ints, weights: Floats, top_down: float, units: Floats, steps: int, record: Floats
) -> None:
    """CLAMP holds the input and the target. `record`, if it has rows, receives SPIKE, CA_P and CA_D at each step."""
    last, runs = len(sizes) - 1, units.shape[1] // LANES
    for run in range(runs):
        store(units[COUNT], run, broadcast(0.0))
        store(units[CREDIT], run, broadcast(0.0))
    for step in range(steps):
        for layer in range(last + 1):
            is_clamped = layer == 0 or (layer == last and step >= PLUS_FROM)
            _fire(units, starts[layer] // LANES, starts[layer + 1] // LANES, sizes[layer], is_clamped, 0 < layer < last)

        for run in range(runs):
            spike = load(units[SPIKE], run)
            store(units[CURRENT], run, 0.9 * load(units[CURRENT], run) + _TINY)
            if COUNTED_FROM <= step < PLUS_FROM:
                store(units[COUNT], run, load(units[COUNT], run) + spike)
            influx = 10 * spike + _TINY
            _follow(units, RATE, run, influx, _RATE_MS)
            synaptic = _follow(units, CA_SYN, run, influx, _SYNAPTIC_MS)
            store(units[CREDIT], run, load(units[CREDIT], run) + _CREDIT_SHARES[step] * synaptic)
            fast = _follow(units, CA_P, run, _follow(units, CA_M, run, influx, _CALMODULIN_MS), _KINASE_MS)
            slow = _follow(units, CA_D, run, fast, _KINASE_MS)
            if len(record):
                store(record[step, 0], run, spike)
                store(record[step, 1], run, fast)
                store(record[step, 2], run, slow)

        at = 0
        for lower in range(last):
            below, above, width = starts[lower], starts[lower + 1], starts[lower + 2] - starts[lower + 1]
            for unit in range(sizes[lower]):
                if units[SPIKE, below + unit]:
                    add_scaled(vector(units[CURRENT], above, width), 1.0, vector(weights, at + unit * width, width))
            for unit in range(sizes[lower + 1]):
                if lower and units[SPIKE, above + unit]:
                    for sender in range(sizes[lower]):
                        units[CURRENT, below + sender] += top_down * weights[at + sender * width + unit]
            at += sizes[lower] * width


@kernel
def change_weights(sizes: Ints, starts: Ints, weights: Floats, rate: float, units: Floats) -> None:
    """The kinase rule: the sender's credit times the receiver's fast calcium less its slow calcium."""
    row = 0
    for lower in range(len(sizes) - 1):
        step = rate * min(1.0, _USUAL_WIDTH / sizes[lower]) if lower else rate
        for unit in range(sizes[lower]):
            credit = units[CREDIT, starts[lower] + unit]
            for run in range(starts[lower + 1] // LANES, starts[lower + 2] // LANES):
                error = load(units[CA_P], run) - load(units[CA_D], run)
                store(weights, row, load(weights, row) + step * credit * error)
                row += 1
