"""The fixed reservoirs that candidates share. Drawing one takes longer than using it on a short series."""

from functools import lru_cache

import numpy as np

from yoin.reservoir.kernels.step import Network
from yoin.reservoir.layers.reservoir import Reservoir


@lru_cache(maxsize=64)
def shared_network(
    units: int,
    channels: int,
    seed: int,
    *,
    radius: float,
    input_scale: float,
    bias_scale: float,
    slowest: float = 1.0,
    fast_share: float = 0.0,
) -> Network:
    """Its units' leaks are spread from `slowest` to 1, but for a `fast_share` that have 1."""
    fast = int(fast_share * units)
    reservoir = Reservoir(
        units=units,
        connections=5,
        leak=np.append(np.geomspace(slowest, 1, units - fast), np.ones(fast)),
        spectral_radius=radius,
        input_scale=input_scale / np.sqrt(channels),
        bias_scale=bias_scale,
        random_state=seed,
    )
    return reservoir.fit(np.zeros((1, channels))).network()
