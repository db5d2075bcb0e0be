"""Standardising raw data."""

import numpy as np

from yoin.numerics import Floats


def centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, at any magnitude. A constant column's spread is its size."""
    size = np.abs(values).max(axis=0)
    size = np.where(size > 0, size, 1.0)
    unit = values / size
    spread = unit.std(axis=0)
    return unit.mean(axis=0) * size, np.where(spread > 1e-14, spread, 1.0) * size
