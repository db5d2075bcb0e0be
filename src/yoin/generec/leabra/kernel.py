"""Leabra's trial: point neurons under pooled inhibition, and the XCAL rule.

The constants are those of the reference code (github.com/emer/leabra). Each variable of the units is one row of
`units`, with the layers side by side, each padded to a multiple of LANES. A path's weights have a padded row for each
sender. Everything is in float32, as it is there.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, Lanes, absolute, broadcast, clip, exp, load, store, total, where_less
from yoin._simd.vectors import add_scaled
from yoin._simd.views import vector
from yoin.generec import Array

CYCLES, PLUS_FROM = 100, 75
INPUT, HIDDEN, OUTPUT = range(3)

LAYER = np.dtype(
    [
        ("role", np.int64),
        ("units", np.int64),
        ("start", np.int64),  # in a row of `units`
        ("width", np.int64),  # with its padding
        ("column", np.int64),  # where it starts in X or Y
        ("inhibition", np.float64),  # the gain of the pooled inhibition
        ("feedback", np.float64),  # the inhibition that follows the layer's own activity
        ("expected", np.float64),  # its usual mean activity
        ("agreement", np.float64),  # the running mean of the correlation between its two phases
        ("trials", np.int64),  # learned from so far
    ]
)
PATH = np.dtype(
    [
        ("sender", np.int64),
        ("receiver", np.int64),
        ("start", np.int64),  # in a row of `synapses`
        ("share", np.float64),  # of its receiver's excitation
    ]
)
Records = NDArray[Any]

# The rows of `units`. IS_UNIT is 0 in the padding, and SENT is the activity that the receivers last received.
IS_UNIT, ACTIVITY, POTENTIAL, EXCITATION, RAW, SENT, MINUS, SUPER_SHORT, SHORT, MEDIUM, LONG = range(11)
# The rows of `synapses`. The WEIGHT that units use is the LINEAR one with its contrast enhanced.
WEIGHT, LINEAR, MOMENTUM = range(3)

_MAX_CLAMP = 0.95  # a free unit's rate never quite reaches 1, so neither does a clamped one's
_SENDS_FROM, _SENDS_CHANGE = 0.1, 0.005  # a lower activity, or a smaller change, is not worth sending
# Potentials are scaled so that the excitatory reversal is 1. The leak is a conductance.
_THRESHOLD, _LEAK, _LEAK_REVERSAL, _INHIBITORY_REVERSAL = 0.5, 0.1, 0.3, 0.25
_CONDUCTANCE_CYCLES, _MEMBRANE_CYCLES = 1.4, 3.3  # time constants
_FEEDFORWARD_FROM = 0.1  # the mean excitation at which feedforward inhibition begins
_LEAST_LONG = 0.2  # the floor of the BCM threshold, at which the Hebbian term is off
# Ours: alone, the Hebbian term finds the textbook's lines in 100 epochs at 5, and silences graded layers at far more.
_STRENGTH_ALONE = 5.0
_TINY = 1e-12  # a trace that decays is held above this, clear of slow subnormal numbers


@inline
def noisy_xx1(x: Lanes) -> Lanes:
    """The rate kx / (kx + 1) of a unit whose excitation is x above its threshold, smoothed as if by noise.

    The smoothing is the reference's approximation: a sigmoid below 0, a line to 0.01, then k rising from 92 to 100.
    """
    below = 0.18953 / (1 + exp(clip(-600 * x, -30, 30)))
    gain = 90 + 200 * clip(x, 0.01, 0.05)
    above = gain * clip(x, 0.01, np.inf)
    bridge = 0.094765 + (0.92 / 1.92 - 0.094765) * 100 * x
    return where_less(x, 0, below, where_less(x, 0.01, bridge, above / (above + 1)))


@inline
def xcal(product: Lanes, threshold: Lanes) -> Lanes:
    """The change of a weight: down if the co-activity is under the threshold, and up if it is over.

    It is product - threshold down to a tenth of the threshold, and from there -9 product, which returns to 0.
    """
    change = where_less(0.1 * threshold, product, product - threshold, -9 * product)
    return where_less(product, 1e-4, 0, change)


@inline
def _send(layers: Records, paths: Records, units: Array, weights: Array) -> None:
    """Only changes of activity are sent, and only by units that are well on."""
    for index in range(len(layers)):
        layer = layers[index]
        activity, sent = (
            vector(units[ACTIVITY], layer.start, layer.width),
            vector(units[SENT], layer.start, layer.width),
        )
        for run in range(layer.width // LANES):
            sendable = where_less(_SENDS_FROM, load(activity, run), load(activity, run), 0)
            if not total(where_less(_SENDS_CHANGE, absolute(sendable - load(sent, run)), 1, 0)):
                continue
            for unit in range(run * LANES, (run + 1) * LANES):
                change = activity[unit] - sent[unit] if activity[unit] > np.float32(_SENDS_FROM) else -sent[unit]
                if abs(change) <= np.float32(_SENDS_CHANGE):
                    continue
                sent[unit] += change
                for path in paths:
                    if path.sender == index:
                        receiver = layers[path.receiver]
                        scale = path.share / max(1.0, np.floor(layer.expected * layer.units + 0.5))
                        row = vector(weights, path.start + unit * receiver.width, receiver.width)
                        add_scaled(vector(units[RAW], receiver.start, receiver.width), scale * change, row)


@inline
def _integrate(layer: Any, units: Array) -> None:
    """One cycle of a free layer: tau dv/dt = ge (1 - v) + gl (El - v) + gi (Ei - v)."""
    runs = range(layer.start // LANES, (layer.start + layer.width) // LANES)
    excitations = activities = broadcast(np.float32(0))
    for run in runs:
        excitation = load(units[EXCITATION], run)
        excitation += (load(units[RAW], run) + _TINY - excitation) * (1 / _CONDUCTANCE_CYCLES)
        store(units[EXCITATION], run, excitation)
        excitations += excitation
        activities += load(units[ACTIVITY], run)

    # Feedforward and feedback (FFFB) inhibition, the same for all the layer's units.
    layer.feedback += (total(activities) / layer.units - layer.feedback) / _CONDUCTANCE_CYCLES
    inhibition = layer.inhibition * (max(total(excitations) / layer.units - _FEEDFORWARD_FROM, 0.0) + layer.feedback)
    holding = inhibition * (_THRESHOLD - _INHIBITORY_REVERSAL) + _LEAK * (_THRESHOLD - _LEAK_REVERSAL)
    at_threshold = holding / (1 - _THRESHOLD)  # the excitation that would keep a unit there

    for run in runs:
        excitation, v, activity = load(units[EXCITATION], run), load(units[POTENTIAL], run), load(units[ACTIVITY], run)
        current = excitation * (1 - v) + _LEAK * (_LEAK_REVERSAL - v) + inhibition * (_INHIBITORY_REVERSAL - v)
        v = clip(v + current * (1 / _MEMBRANE_CYCLES), 0, 2)
        # A silent unit waits for its potential to reach the threshold. After that, its excitation sets its rate.
        above = excitation - at_threshold
        x = where_less(activity, 0.01, where_less(_THRESHOLD, v, above, v - _THRESHOLD), above)
        activity += (noisy_xx1(x) - activity) * (1 / _MEMBRANE_CYCLES)
        store(units[POTENTIAL], run, v)
        store(units[ACTIVITY], run, activity * load(units[IS_UNIT], run))


@kernel
def rest(layers: Records, units: Array) -> None:
    for run in range(units.shape[1] // LANES):
        store(units[ACTIVITY], run, broadcast(0.0))
        store(units[EXCITATION], run, broadcast(0.0))
        store(units[POTENTIAL], run, broadcast(0.4))
    for layer in layers:
        layer.feedback = 0.0


@kernel
def run_trial(
    layers: Records, paths: Records, units: Array, weights: Array, x: Array, y: Array, cycles: int, record: Array
) -> None:
    """MINUS receives the activity before the plus phase, and `record`, if it has rows, each cycle's.

    If `y` is empty, the outputs stay free throughout.
    """
    plus_from = PLUS_FROM if len(y) else cycles
    for run in range(units.shape[1] // LANES):  # the weights may have changed, so everything is sent anew
        store(units[RAW], run, broadcast(0.0))
        store(units[SENT], run, broadcast(0.0))
    for cycle in range(cycles):
        for layer in layers:
            if (layer.role == INPUT and cycle == 0) or (layer.role == OUTPUT and cycle == plus_from):
                for unit in range(layer.units):
                    given = x[layer.column + unit] if layer.role == INPUT else y[layer.column + unit]
                    units[ACTIVITY, layer.start + unit] = min(given, _MAX_CLAMP)
                    units[POTENTIAL, layer.start + unit] = _THRESHOLD + min(given, _MAX_CLAMP) / 100
        _send(layers, paths, units, weights)
        for layer in layers:
            if layer.role == HIDDEN or (layer.role == OUTPUT and cycle < plus_from):
                _integrate(layer, units)
        for run in range(units.shape[1] // LANES):
            activity = average = load(units[ACTIVITY], run)
            for variable, rate in ((SUPER_SHORT, 0.5), (SHORT, 0.5), (MEDIUM, 0.1)):
                earlier = load(units[variable], run)
                average = clip(earlier + rate * (average - earlier), _TINY, 1)
                store(units[variable], run, average)
            if cycle == PLUS_FROM - 1:
                store(units[MINUS], run, activity)
            if len(record):
                store(record[cycle], run, activity)


@kernel
def follow_averages(layers: Records, units: Array) -> None:
    """After a trial: each layer's usual activity, and how well its phases agree."""
    for layer in layers:
        minus, plus = vector(units[MINUS], layer.start, layer.units), vector(units[ACTIVITY], layer.start, layer.units)
        minus_mean = plus_mean = product = minus_square = plus_square = 0.0
        for unit in range(layer.units):
            minus_mean += minus[unit] / layer.units
            plus_mean += plus[unit] / layer.units
        for unit in range(layer.units):
            product += (minus[unit] - minus_mean) * (plus[unit] - plus_mean)
            minus_square += (minus[unit] - minus_mean) ** 2
            plus_square += (plus[unit] - plus_mean) ** 2
        correlation = product / (np.sqrt(minus_square * plus_square) + _TINY)
        layer.agreement += (0.01 if layer.trials else 1.0) * (correlation - layer.agreement)
        layer.expected += (0.01 if layer.trials else 0.5) * (plus_mean - layer.expected)
        layer.trials += 1


@kernel
def change_weights(
    layers: Records,
    paths: Records,
    units: Array,
    synapses: Array,
    norms: Array,
    rate: float,
    hebbian: float,
    has_target: bool,
) -> None:
    """The XCAL rule. `norms` has a row for each path, or none to learn without normalisation and momentum.

        d = xcal(xs ys, xm ym) + lambda xcal(xs ys, yl),    lambda = (yl - floor) (1 - agreement) / (2 (gain - floor))

    The linear weight u then gains d (1 - u) if d > 0, and else d u. The weight in use is 1 / (1 + ((1 - u) / u)^6).
    `hebbian` is the gain of the long average, which is the Hebbian term's threshold; 0 leaves that term out.
    After a trial with no target, d is that term alone, with _STRENGTH_ALONE for 1 - agreement.
    """
    for index in range(len(paths)):
        path = paths[index]
        sender, receiver = layers[path.sender], layers[path.receiver]
        first, runs = receiver.start // LANES, receiver.width // LANES
        self_organising = 0.0
        if hebbian and receiver.role == HIDDEN:
            strength = max(1 - receiver.agreement, 0.01) if has_target else _STRENGTH_ALONE
            self_organising = 0.5 * strength / (hebbian - _LEAST_LONG)
        for unit in range(sender.units):
            x_short, x_medium = units[SHORT, sender.start + unit], units[MEDIUM, sender.start + unit]
            if x_short < 0.01 and x_medium < 0.01:
                continue
            x_recent, row = 0.9 * x_short + 0.1 * x_medium, path.start // LANES + unit * runs
            for run in range(runs):
                y_medium, y_long = load(units[MEDIUM], first + run), load(units[LONG], first + run)
                recent = x_recent * (0.9 * load(units[SHORT], first + run) + 0.1 * y_medium)
                change = self_organising * (y_long - _LEAST_LONG) * xcal(recent, y_long)
                if has_target:
                    change += xcal(recent, x_medium * y_medium)
                store(units[RAW], run, change)  # the trial is over, so this row is free

            step = rate
            if len(norms):
                largest = 0.999 * norms[index, unit]
                for place in range(receiver.units):
                    largest = max(largest, abs(units[RAW, place]))
                norms[index, unit], step = largest, rate * 0.015 / max(largest, 0.001)
            for run in range(runs):
                change, linear = load(units[RAW], run), load(synapses[LINEAR], row + run)
                if len(norms):
                    change += 0.9 * load(synapses[MOMENTUM], row + run)
                    store(synapses[MOMENTUM], row + run, where_less(absolute(change), _TINY, 0, change))
                linear = clip(linear + step * change * where_less(0, change, 1 - linear, linear), 0.001, 1)
                odds = (1 - linear) / linear
                cube = odds * odds * odds
                store(synapses[LINEAR], row + run, linear)
                store(synapses[WEIGHT], row + run, load(units[IS_UNIT], first + run) / (1 + cube * cube))


@kernel
def follow_long_average(units: Array, gain: float) -> None:
    """Before a trial: the BCM threshold of each unit follows its recent activity."""
    for run in range(units.shape[1] // LANES):
        long = load(units[LONG], run)
        store(units[LONG], run, clip(long + 0.1 * (gain * load(units[MEDIUM], run) - long), _LEAST_LONG, np.inf))
