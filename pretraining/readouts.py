"""Draw a gate's fixed weights, and fit its readouts."""

from dataclasses import replace

import numpy as np
from quantile_ridge import QuantileRidge, bilinear

from yoin.forecasting.gate.corrections import Proposals, corrections_of, with_lateness
from yoin.forecasting.gate.history import CHANNELS
from yoin.forecasting.gate.network import LEVELS, Gate

UNITS, HIDDEN_UNITS, COMPONENTS = 96, 256, 20
RANKING_RIDGE, RIDGE, QUANTILE_RIDGE = 0.05, 1.0, 0.5  # for each example
_CONSTANT = 10.0  # the constant gate is this much less penalised
_LIMIT = 30.0  # of an error, in units of sigma
_BLOCK = 10_000


def drawn_gate(units, statistics, seed=0):
    rng = np.random.default_rng(seed)

    def sparse(rows, columns, count, size):
        """So many entries in each row."""
        return (rng.random((rows, columns)).argsort(axis=1) < count) * rng.normal(0, size, (rows, columns))

    inputs = np.column_stack([sparse(units, CHANNELS, 2, 0.5), rng.normal(0, 0.6, units), np.geomspace(0.1, 1, units)])
    from_states = sparse(HIDDEN_UNITS, 2 * units, 2, 0.6) * (np.arange(HIDDEN_UNITS) % 2)[:, None]
    hidden = np.column_stack([rng.normal(0, 0.7, HIDDEN_UNITS), sparse(HIDDEN_UNITS, statistics, 3, 0.6), from_states])
    parts = (
        part.astype(np.float32).astype(float) for part in (sparse(units, units, 3, 0.9 / np.sqrt(3)), inputs, hidden.T)
    )
    recurrent, inputs, hidden = parts
    return Gate(recurrent, inputs, None, None, hidden, None, None, None, None)


def fitted_ranking(gates, examples):
    """A ridge regression for the log of each candidate's error, less the mean of those logs."""
    errors = (np.abs(examples.paths - examples.actual[..., None]) / examples.errors[..., None]).mean(axis=1)
    logs = np.log(
        np.minimum(errors, 8 * np.nanmedian(errors, axis=1, keepdims=True))
        + 0.2 * np.nanmin(errors, axis=1, keepdims=True)
        + 0.02
    )
    logs = np.nan_to_num(logs - np.nanmean(logs, axis=1, keepdims=True))
    gram = (gates.T @ gates).astype(float)
    return np.linalg.solve(gram + RANKING_RIDGE * len(gates) * np.eye(len(gram)), gates.T @ logs)


def fitted_gate(examples, units=UNITS):
    count = len(examples.actual)
    gate = drawn_gate(units, examples.statistics.shape[1])
    blocks = [slice(first, first + _BLOCK) for first in range(0, count, _BLOCK)]
    features = [
        gate.features(examples.rows[rows].astype(float), examples.statistics[rows]).astype(np.float32)
        for rows in blocks
    ]
    sample = np.concatenate([block[::10] for block in features])
    gate = replace(gate, centre=sample.mean(axis=0), scale=sample.std(axis=0) + 1e-3)
    gates = np.concatenate([gate.gates(block).astype(np.float32) for block in features])

    # The ridge acts on standardised gates. `standardiser` takes weights on those back to the gates as they come.
    mean, scale = gates[::10].mean(axis=0, dtype=float), gates[::10].std(axis=0, dtype=float) + 1e-3
    mean[0], scale[0] = 0.0, 1 / _CONSTANT
    standardiser = np.diag(1 / scale)
    standardiser[0] -= mean / scale
    gates -= mean.astype(np.float32)
    gates /= scale.astype(np.float32)

    ranking = fitted_ranking(gates, examples)
    proposals = Proposals(examples.paths, examples.errors, examples.fits, examples.floor)
    corrections = corrections_of(proposals, gates @ ranking.astype(np.float32))
    targets = ((examples.actual - corrections.base) / corrections.sigma).clip(-_LIMIT, _LIMIT)
    directions = with_lateness(corrections.directions, examples.steps)
    readout = QuantileRidge(gates, directions, RIDGE * count).fit(targets, 0.5, 0.15, rounds=6, steps=5)
    residuals = targets - bilinear(gates, directions, readout)
    problem = QuantileRidge(gates, with_lateness(corrections.quantile_features, examples.steps), QUANTILE_RIDGE * count)
    quantile_readouts = []
    for level, offset in zip(LEVELS, np.quantile(residuals, LEVELS).tolist(), strict=True):
        quantile_readouts.append(problem.fit(residuals - offset, float(level), 0.1, rounds=10, steps=1))
        quantile_readouts[-1][0, 0] += offset / _CONSTANT
    axes = np.linalg.eigh(np.cov(gates[::5, 1:].T))[1][:, ::-1][:, : COMPONENTS - 1]
    components = np.zeros((len(standardiser), COMPONENTS))
    components[0, 0], components[1:, 1:] = 1.0, axes
    return replace(
        gate,
        ranking=standardiser @ ranking,
        readout=standardiser @ readout,
        quantile_readout=np.stack([standardiser @ each for each in quantile_readouts], axis=1),
        components=standardiser @ components,
    )
