"""The errors of simple exponential smoothing, which give the gate its input and its unit."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import kernel
from yoin.forecasting.models.smoothing import VARIANTS, drift_rows, recent_slopes, smoothed
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.views import Transformed

_MIN_RECENT, _MAX_RECENT = 60, 336
_PRIOR_ERRORS = 8  # a random walk's growth counts as so many errors at each step


class SmoothingErrors(NamedTuple):
    one_step: Floats  # at each row
    typical: Floats  # their mean size in each window
    recent: Floats  # the same over its last rows
    by_step: Floats  # (windows, horizon): the mean size expected at each step
    alpha: Floats
    slope: Floats


def smoothing_errors(origins: Origins, view: Transformed) -> SmoothingErrors:
    windows, seasons = origins.windows, origins.traits.seasons
    alpha = smoothed(windows, view.adjusted, 0 * seasons, 1, [VARIANTS["theta"]])[0].alphas
    slope = recent_slopes(windows, view.adjusted, drift_rows(seasons))
    counts = np.clip(np.maximum(2 * seasons[:, 0], seasons[:, 1]), _MIN_RECENT, _MAX_RECENT).astype(np.int64)
    counts = np.minimum(counts, windows.lengths - 1)
    one_step, sums = np.empty(len(view.adjusted)), np.zeros((len(windows), origins.horizon))
    _errors(view.adjusted, windows.offsets, alpha, slope / 2, counts, one_step, sums)

    typical = windows.sum(np.abs(one_step)) / (windows.lengths - 1) + 1e-12
    recent, earlier_steps = sums[:, 0] / counts + 0.05 * typical, np.arange(origins.horizon)
    prior = recent[:, None] * np.sqrt(1 + earlier_steps * alpha[:, None] ** 2)
    by_step = (sums + _PRIOR_ERRORS * prior) / (np.maximum(counts[:, None] - earlier_steps, 0) + _PRIOR_ERRORS)
    return SmoothingErrors(one_step, typical, recent, by_step, alpha, slope)


@kernel
def _errors(
    values: Floats, offsets: Ints, alphas: Floats, drifts: Floats, counts: Ints, one_step: Floats, sums: Floats
) -> None:
    """`sums` gains the size of the error at each step, from each of a window's last `counts` origins."""
    for window in range(len(alphas)):
        start, stop, drift = offsets[window], offsets[window + 1], drifts[window]
        level, one_step[start] = values[start], 0.0
        for row in range(start + 1, stop):
            if row >= stop - counts[window]:
                for step in range(min(sums.shape[1], stop - row)):
                    sums[window, step] += abs(values[row + step] - level - drift * (step + 1))
            one_step[row] = values[row] - level - drift
            level += drift + max(alphas[window], 1 / (row - start + 1)) * one_step[row]
