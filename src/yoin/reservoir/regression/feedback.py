"""Output feedback in training: the measured outputs as further input channels, and the state of rest."""

import numpy as np

from yoin._base import Floats
from yoin._base.ragged import last_true
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.washout import LONGEST


def teacher_forced(inputs: Floats, outputs: Floats, before: Floats) -> Floats:
    """Each row of input beside the outputs of the row before. `before` has those for the first."""
    return np.hstack([inputs, np.vstack([before, outputs[:-1]])])


def held_over_gaps(targets: Floats, before: Floats) -> Floats:
    """Each NaN replaced by the latest number in its column, or else by that of `before`."""
    rows = np.vstack([before, targets])
    return np.column_stack([column[last_true(~np.isnan(column))] for column in rows.T])[1:]


def resting_row(sequences: list[Floats]) -> Floats:
    """The value of each column before a sequence begins, by positive-part James-Stein shrinkage.

    Recordings that are cut from a long run begin anywhere, and the best guess is the mean. Experiments that start from
    rest begin alike, and often far from the mean. With z the distance of the first rows' mean from that of all rows,
    in its standard errors, the guess moves by a share max(0, 1 - 1 / z^2) of the way from the one to the other.
    """
    rows = np.concatenate(sequences)
    guess = np.zeros(rows.shape[1])
    for column, values in enumerate(rows.T):
        values = values[~np.isnan(values)]
        firsts = np.array([sequence[0, column] for sequence in sequences])
        firsts = firsts[~np.isnan(firsts)]
        guess[column] = values.mean() if len(values) else 0.0
        if len(firsts) and (distance := firsts.mean() - guess[column]):
            z_squared = len(firsts) / np.mean(np.square((values - guess[column]) / distance))
            guess[column] += max(0.0, 1 - 1 / z_squared) * distance
    return guess


def resting_state(stack: Stack, scaled_row: Floats) -> Floats:
    """The layers' state once they have settled on a constant input."""
    state = np.zeros((1, stack.size))
    stack.run_on(np.tile(scaled_row, (LONGEST, 1)), state)
    return state[0]
