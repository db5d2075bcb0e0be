"""Training noise. It teaches a readout to come back from the small errors that it will make in closed loop."""

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.scaling import centre_and_scale


def noise_scales(share: float, inputs: list[Floats], sources: Ints) -> Floats:
    """A share of each column's deviation: for the columns that are fed back or, if there are none, for all."""
    if not share:
        return np.zeros(len(sources))
    rows = np.concatenate(inputs)
    is_perturbed = (np.ptp(rows, axis=0) > 0) & ((sources >= 0) | (sources < 0).all())
    return share * centre_and_scale(rows)[1] * is_perturbed


def with_noise(inputs: list[Floats], scales: Floats, seed: int) -> list[Floats]:
    if not scales.any():
        return inputs
    rng = np.random.default_rng(seed)
    return [rows + scales * rng.standard_normal(rows.shape) for rows in inputs]
