"""The classifier's own reservoir. Its input is each channel's values, and then their differences.

One part is an ordinary reservoir whose units have many time scales. The others are nearly linear banks of random
band-pass filters, one on the differences and one on the values, which do what a ROCKET's random kernels do.
"""

import numpy as np
from scipy import sparse

from yoin._base import Floats
from yoin._base.seeds import random_streams
from yoin.reservoir.layers.reservoir import Reservoir, Seed
from yoin.reservoir.layers.topologies import random_weights

# The sizes and scales were chosen by cross-validation; docs/benchmarks/reservoirs.md says on what.
_UNITS, _CONNECTIONS, _RADIUS, _INPUT_SCALE = 300, 4, 1.1, 0.6
_BLOCK = 6  # units in a filter
_DIFFERENCE_BLOCKS, _VALUE_BLOCKS, _FILTER_SCALE = 50, 28, 0.02
_SHORTEST_PERIOD = 3  # steps; at 2, a rotation is only a change of sign


def classifying_reservoir(channels: int, length: float, random_state: Seed) -> Reservoir:
    """For sequences of about `length` rows."""
    [rng] = random_streams(random_state, 1)
    parts = [_RADIUS * random_weights(_UNITS, _CONNECTIONS, rng)]
    parts += [_filters(blocks, length, rng) for blocks in (_VALUE_BLOCKS, _DIFFERENCE_BLOCKS)]
    sizes = [part.shape[0] for part in parts]
    scales = np.repeat([[_INPUT_SCALE, 0.0], [_FILTER_SCALE, 0.0], [0.0, _FILTER_SCALE]], sizes, axis=0)
    filter_units = sum(sizes) - _UNITS
    return Reservoir(
        weights=sparse.csr_array(sparse.block_diag(parts)),
        input_weights=np.repeat(scales, channels, axis=1)
        * rng.uniform(-1, 1, (sum(sizes), 2 * channels))
        / channels**0.5,
        bias=np.append(rng.uniform(-1, 1, _UNITS), np.zeros(filter_units)),
        leak=np.append(np.geomspace(min(0.3, 8 / length), 1, _UNITS), np.ones(filter_units)),
        dtype="float32",
    )


def with_differences(rows: Floats, starts: np.ndarray) -> Floats:
    """The rows of sequences that begin at `starts`, each beside its change from the row before."""
    changes = np.diff(rows, axis=0, prepend=rows[:1])
    changes[starts] = 0.0
    return np.hstack([rows, changes])


def _filters(blocks: int, length: float, rng: np.random.Generator) -> sparse.csr_array:
    """Each block is a few damped rotations near its own period, in a random basis."""
    periods = np.geomspace(_SHORTEST_PERIOD, max(length / 2, 8), blocks)[:, None]
    angles = np.minimum(np.pi, 2 * np.pi / periods * rng.uniform(0.3, 2, (blocks, _BLOCK // 2)))
    rotations, even = np.zeros((blocks, _BLOCK, _BLOCK)), np.arange(0, _BLOCK, 2)
    rotations[:, even, even] = rotations[:, even + 1, even + 1] = np.cos(angles)
    rotations[:, even + 1, even], rotations[:, even, even + 1] = np.sin(angles), -np.sin(angles)
    bases = np.linalg.qr(rng.standard_normal(rotations.shape))[0]
    weights = np.exp(-1 / periods)[..., None] * bases @ rotations @ bases.transpose(0, 2, 1)
    return sparse.bsr_array((weights, np.arange(blocks), np.arange(blocks + 1))).tocsr()
