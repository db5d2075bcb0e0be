"""Plain NumPy twins of the reservoir's kernels and readout. They share no code with the package."""

from itertools import combinations_with_replacement

import numpy as np

DRIVES = {"identity": lambda d: d, "tanh": np.tanh, "gaussian": lambda d: np.exp(-(d**2)) / 2}


def step(reservoir, state, inputs):
    recurrent = reservoir.weights_ @ state
    drive = reservoir.input_weights_ @ np.atleast_1d(inputs) + reservoir.bias_
    cell = reservoir.cell
    if cell is None:
        response = np.tanh(recurrent + drive)
    elif not hasattr(cell, "drive"):
        response = cell(*(recurrent, drive, state)[: cell.__code__.co_argcount])
    else:
        inside = drive if cell.drive == "inside" else 0
        response = cell.b_exc * np.tanh(cell.a_exc * recurrent + inside)
        response -= cell.b_inh * np.tanh(cell.a_inh * recurrent + inside)
        if cell.drive != "inside":
            response += DRIVES[cell.drive](drive)
    leak = np.asarray(reservoir.leak)
    return (1 - leak) * state + leak * response


def states(reservoir, inputs, state=None):
    state = np.zeros(len(reservoir.bias_)) if state is None else state
    return np.array([state := step(reservoir, state, row) for row in inputs])


def monomials(nvar, inputs):
    reach = (nvar.delays - 1) * nvar.stride
    padded = np.vstack([np.zeros((reach, inputs.shape[1])), inputs])
    delayed = [padded[reach - lag : len(padded) - lag] for lag in range(reach + 1)]
    taps = np.hstack(delayed[:: nvar.stride]).T
    terms = [term for degree in range(2, nvar.degree + 1) for term in combinations_with_replacement(taps, degree)]
    return np.column_stack([*delayed, *(np.prod(term, axis=0) for term in terms)])


def stacked(layers, inputs):
    """Every layer's states, and then the input."""
    heard = [inputs]
    for layer in layers:
        heard.append((monomials if hasattr(layer, "delays") else states)(layer, heard[-1]))
    return np.hstack([*heard[1:], inputs])


def statistics(states, thresholds):
    return np.array([states[-1], states.max(0), states.min(0), *((states > level).sum(0) for level in thresholds.T)])


def plasticity(reservoir, inputs, deviation, rate):
    """Schrauwen's rule for a Gaussian of mean 0. It returns the gains and the offsets."""
    state, offsets = np.zeros((2, len(reservoir.bias_)))
    gains, weights = np.ones(len(state)), reservoir.weights_.toarray()
    for row in inputs:
        x = weights @ state + reservoir.input_weights_ @ row + reservoir.bias_
        y = np.tanh(gains * x + offsets)
        change = -rate * y / deviation**2 * (2 * deviation**2 + 1 - y**2)
        gains, offsets = gains + rate / gains + change * x, offsets + change
        state = (1 - reservoir.leak_) * state + reservoir.leak_ * y
    return gains, offsets


def closed_loop(reservoir, weights, intercept, state, steps):
    outputs = []
    for _ in range(steps):
        outputs.append(weights @ state + intercept)
        state = step(reservoir, state, outputs[-1])
    return np.array(outputs)


def clipped_loop(reservoir, state, known, weights, low, high, first_fed):
    outputs = []
    for inputs in known:
        outputs.append(np.clip(weights[0] + state @ weights[1:], low, high))
        state = step(reservoir, state, np.insert(inputs, first_fed, outputs[-1]))
    return np.array(outputs)


def simulation(network, reservoir, inputs, measured):
    """The outputs of a network with output feedback, from rest. It feeds back what was measured, where there is any."""
    state, output = np.split(network.rest, [len(reservoir.bias_)])
    outputs = []
    for row, truth in zip(inputs, measured, strict=True):
        state = step(reservoir, state, (np.append(row, output) - network.centre) / network.scale)
        outputs.append(np.clip(network.weights @ state + network.intercept, *network.limits))
        output = np.where(np.isnan(truth), outputs[-1], truth)
    return np.array(outputs)


def ridge(features, targets, penalty):
    mean, target_mean = features.mean(axis=0), targets.mean(axis=0)
    left, singular, right = np.linalg.svd(features - mean, full_matrices=False)
    weights = right.T @ np.diag(singular / (singular**2 + penalty)) @ left.T @ (targets - target_mean)
    return weights, target_mean - mean @ weights
