"""Plain NumPy twins of the reservoir's kernels and readout. They share no code with the package."""

import numpy as np

DRIVES = {"identity": lambda d: d, "tanh": np.tanh, "gaussian": lambda d: np.exp(-(d**2)) / 2}


def step(reservoir, state, inputs):
    recurrent = reservoir.weights_ @ state
    drive = reservoir.input_weights_ @ np.atleast_1d(inputs) + reservoir.bias_
    cell = reservoir.cell
    if cell is None:
        response = np.tanh(recurrent + drive)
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


def closed_loop(reservoir, weights, intercept, state, steps):
    outputs = []
    for _ in range(steps):
        outputs.append(weights @ state + intercept)
        state = step(reservoir, state, outputs[-1])
    return np.array(outputs)


def lagged_loop(reservoir, past, state, known, lags, weights, low, high):
    rows = list(past)
    for inputs in known:
        features = np.concatenate([[1], *(rows[-lag] for lag in lags), state])
        rows.append(np.append(np.clip(features @ weights, low, high), inputs))
        state = step(reservoir, state, rows[-1])
    return np.array(rows)[len(past) :, : len(low)]


def ridge(features, targets, penalty):
    mean, target_mean = features.mean(axis=0), targets.mean(axis=0)
    left, singular, right = np.linalg.svd(features - mean, full_matrices=False)
    weights = right.T @ np.diag(singular / (singular**2 + penalty)) @ left.T @ (targets - target_mean)
    return weights, target_mean - mean @ weights
