"""Intrinsic plasticity: each unit learns a gain and an offset that make its response nearly Gaussian.

For y = tanh(a x + b) and a target of mean 0 and deviation s, gradient descent on the Kullback-Leibler
divergence gives db = -rate y (2 + (1 - y^2) / s^2) and da = rate / a + x db.
"""

import numpy as np

from yoin._base import Floats
from yoin._base.progress import progress
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, load, multiply_add, store, tanh
from yoin._simd.vectors import padded
from yoin.errors import RunError
from yoin.reservoir.kernels.step import Network, gather

STEPS = 20_000  # at the default rate, the gains have settled by then
_CHUNK = 1000  # steps between checks for Ctrl-C


def gains_and_offsets(network: Network, sequences: list[Floats], deviation: float, rate: float) -> Floats:
    """Each unit's a and b after STEPS rows of the sequences, which are repeated if they are shorter."""
    rows = np.concatenate([sequence[:STEPS] for sequence in sequences[:STEPS]])
    rows = np.resize(rows[:STEPS], (STEPS, rows.shape[1]))
    gains, (offsets, state, recurrent, drive) = np.ones(len(network.leak)), padded(np.zeros((4, network.size)))
    with progress("Adapting the reservoir", STEPS) as advance:
        for first in range(0, STEPS, _CHUNK):
            _adapt(network, rows[first : first + _CHUNK], deviation, rate, gains, offsets, state, recurrent, drive)
            advance(_CHUNK)
    learned = np.array([gains, offsets])[:, : network.size]
    if not np.isfinite(learned).all():
        raise RunError("Intrinsic plasticity diverged: lower plasticity_rate, or scale the input down.")
    return learned


@kernel
def _adapt(
    network: Network,
    rows: Floats,
    deviation: float,
    rate: float,
    gains: Floats,
    offsets: Floats,
    state: Floats,
    recurrent: Floats,
    drive: Floats,
) -> None:
    for row in range(len(rows)):
        gather(network, network.weight_panels, network.input_panels, rows[row], state, recurrent, drive)
        for run in range(len(state) // LANES):
            x, gain, leak = load(recurrent, run) + load(drive, run), load(gains, run), load(network.leak, run)
            y = tanh(multiply_add(gain, x, load(offsets, run)))
            change = -rate * y * (2.0 + (1.0 - y * y) / deviation**2)
            store(offsets, run, load(offsets, run) + change)
            store(gains, run, gain + rate / gain + x * change)
            store(state, run, multiply_add(leak, y, (1.0 - leak) * load(state, run)))
