"""Predict the next symbol, and learn from the one that comes. Rows of hidden units are padded."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, load, store
from yoin._simd.vectors import add_scaled, dot
from yoin.generec.activations import apply_softmax, logistic

_SWEEPS = 3  # enough to settle, since the top-down input is weak
DRIVE, NET, MINUS, PLUS = range(4)  # the rows of `hidden`


class Weights(NamedTuple):
    symbols: Floats  # (symbols, hidden), from the last symbol
    context: Floats  # (hidden, hidden), from the last hidden state; it has no rows in a network without context
    hidden_bias: Floats
    output: Floats  # (symbols, hidden), used both ways
    output_bias: Floats  # padded with SILENT


@inline
def _settle_hidden(weights: Weights, top_down: float, prediction: Floats, hidden: Floats, phase: int) -> None:
    """h = logistic(drive + top_down V (y - 1/K)) - 1/2, where y is the prediction or the outcome."""
    net, count = hidden[NET], len(weights.output)
    for run in range(len(net) // LANES):
        store(net, run, load(hidden[DRIVE], run))
    for symbol in range(count):
        add_scaled(net, top_down * (prediction[symbol] - 1 / count), weights.output[symbol])
    for run in range(len(net) // LANES):
        store(hidden[phase], run, logistic(load(net, run)) - 0.5)


@kernel
def minus_phase(
    weights: Weights, top_down: float, symbol: int, context: Floats, hidden: Floats, prediction: Floats
) -> None:
    """From a uniform prediction, update the hidden units and y = softmax(h V + b) in turn."""
    count = len(weights.output)
    for run in range(len(context) // LANES):
        store(hidden[DRIVE], run, load(weights.symbols[symbol], run) + load(weights.hidden_bias, run))
    for unit in range(len(weights.context)):
        add_scaled(hidden[DRIVE], context[unit], weights.context[unit])
    for other in range(count):
        prediction[other] = 1 / count
    for sweep in range(_SWEEPS + 1):
        _settle_hidden(weights, top_down, prediction, hidden, MINUS)
        if sweep < _SWEEPS:
            for run in range(len(prediction) // LANES):
                store(prediction, run, load(weights.output_bias, run))
            for other in range(count):
                prediction[other] += dot(weights.output[other], hidden[MINUS])
            apply_softmax(prediction, count)


@inline
def _remember(context: Floats, hidden: Floats) -> None:
    for run in range(len(context) // LANES):
        store(context, run, load(hidden[MINUS], run))


@kernel
def learn(
    weights: Weights, top_down: float, symbols: Ints, rates: Floats, context: Floats, hidden: Floats, outputs: Floats
) -> float:
    """Predict each symbol but the first from the one before, and return the summed surprise in nats.

    `outputs` is scratch for the prediction and the outcome.
    """
    prediction, outcome, count, surprise = outputs[0], outputs[1], len(weights.output), 0.0
    minus, plus, change = hidden[MINUS], hidden[PLUS], hidden[NET]
    for step in range(len(rates)):
        symbol, following, rate = symbols[step], symbols[step + 1], rates[step]
        minus_phase(weights, top_down, symbol, context, hidden, prediction)
        for other in range(count):
            outcome[other] = other == following
        _settle_hidden(weights, top_down, outcome, hidden, PLUS)
        surprise -= np.log(prediction[following])

        # The symmetric GeneRec rule. The senders below the hidden layer are the same in both phases.
        for run in range(len(change) // LANES):
            store(change, run, load(plus, run) - load(minus, run))
        add_scaled(weights.symbols[symbol], rate / top_down, change)
        add_scaled(weights.hidden_bias, rate / top_down, change)
        for unit in range(len(weights.context)):
            add_scaled(weights.context[unit], rate / top_down * context[unit], change)
        for other in range(count):
            add_scaled(weights.output[other], rate * (outcome[other] - prediction[other]), minus)
            add_scaled(weights.output[other], rate * (prediction[other] - 1 / count), change)
            weights.output_bias[other] += rate * (outcome[other] - prediction[other])
        _remember(context, hidden)
    return surprise


@kernel
def follow(
    weights: Weights,
    top_down: float,
    symbols: Ints,
    draws: Floats,
    context: Floats,
    hidden: Floats,
    prediction: Floats,
    predictions: Floats,
    states: Floats,
) -> None:
    """Run without learning, and fill `predictions` and `states` if they have rows.

    With uniform `draws`, each symbol but the first is drawn from the prediction and written to `symbols`.
    """
    for step in range(len(draws) or len(symbols)):
        minus_phase(weights, top_down, symbols[step], context, hidden, prediction)
        _remember(context, hidden)
        if len(predictions):
            for other in range(predictions.shape[1]):
                predictions[step, other] = prediction[other]
        if len(states):
            for unit in range(states.shape[1]):
                states[step, unit] = context[unit] + 0.5
        if len(draws):
            drawn, left = 0, draws[step] - prediction[0]
            while left > 0 and drawn < len(weights.output) - 1:
                drawn += 1
                left -= prediction[drawn]
            symbols[step + 1] = drawn
