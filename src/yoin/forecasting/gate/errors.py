"""The errors of simple exponential smoothing, which give the gate its input and its unit."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import ranges
from yoin._simd.compiler import kernel
from yoin.forecasting.models.smoothing import VARIANTS, drift_rows, recent_slopes, smoothed
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.views import Transformed
from yoin.forecasting.preprocessing.windows import Windows

_MIN_RECENT, _MAX_RECENT = 60, 336  # rows whose errors count as recent: two cycles, within these limits
_PRIOR_ERRORS = 8  # a random walk's growth counts as so many errors at each step
_USUAL_POWER, _POWER_DOUBT = 0.6, 0.3  # the prior mean and deviation of the power of the level that errors grow with
_MEAN_DIFFERENCE = 1.13  # between two normal values, in deviations
_POWER_ROWS = 500  # the latest, which that is learned from
_NEAR_ZERO = 20  # a level under this fraction of the logarithm's shift counts as that
_LOG_ERROR_VARIANCE = 2.5  # that of the log of a normal error's size is 1.2, and neighbouring errors are alike


class SmoothingErrors(NamedTuple):
    one_step: Floats  # at each row
    typical: Floats  # their mean size in each window
    recent: Floats  # the same over its last rows
    by_step: Floats  # (windows, horizon): the mean size expected at each step
    alpha: Floats
    slope: Floats
    is_recent: Bools  # at each row: whether `recent` and `by_step` count it


def smoothing_errors(origins: Origins, view: Transformed) -> SmoothingErrors:
    """Of the theta method. At step h they are shrunk towards e_1 sqrt(1 + (h - 1) alpha^2), as its theory has them."""
    windows, seasons = origins.windows, origins.traits.seasons
    alpha = smoothed(windows, view.adjusted, 0 * seasons, 1, [VARIANTS["theta"]])[0].alphas
    slope = recent_slopes(windows, view.adjusted, drift_rows(seasons))
    counts = np.clip(np.maximum(2 * seasons[:, 0], seasons[:, 1]), _MIN_RECENT, _MAX_RECENT).astype(np.int64)
    counts = np.minimum(counts, windows.lengths - 1)
    one_step, sums = np.empty(len(view.adjusted)), np.zeros((len(windows), origins.horizon))
    _errors(view.adjusted, windows.offsets, alpha, slope / 2, counts, one_step, sums)

    # A row that was filled in has no error to speak of, so that of a typical trusted row stands in.
    trusted, earlier_steps = origins.past.trusted, np.arange(origins.horizon)
    typical = windows.sum(np.abs(one_step) * trusted) / np.maximum(windows.sum(trusted) - 1, 1) + 1e-12
    is_recent = windows.positions >= windows.each(windows.lengths - counts)
    filled = windows.sum(is_recent & ~trusted)
    growth = np.sqrt(1 + earlier_steps * alpha[:, None] ** 2)
    sums += (filled / counts * typical)[:, None] * growth * np.maximum(counts[:, None] - earlier_steps, 0)
    recent = sums[:, 0] / counts + 0.05 * typical
    # No forecast misses by more than two of the series' values differ, but a walk's range grows with time.
    spread = (
        _MEAN_DIFFERENCE
        * windows.std(view.adjusted)[:, None]
        * np.sqrt(1 + 3 * earlier_steps / windows.lengths[:, None])
    )
    prior = np.minimum(recent[:, None] * growth, np.maximum(spread, recent[:, None]))
    by_step = (sums + _PRIOR_ERRORS * prior) / (np.maximum(counts[:, None] - earlier_steps, 0) + _PRIOR_ERRORS)
    return SmoothingErrors(one_step, typical, recent, by_step, alpha, slope, is_recent)


def errors_at_level(
    origins: Origins, linear: SmoothingErrors, log: SmoothingErrors, forecasts: Floats
) -> tuple[Floats, Floats]:
    """The mean error to expect of these forecasts, and the power p of the level that errors grow with.

    Both scales' errors are moved from the recent rows' levels to the forecast's, as level^p, and averaged.
    """
    view, windows = origins.log, Windows(np.minimum(origins.windows.lengths, _POWER_ROWS))
    assert view.shift is not None
    rows = ranges(origins.windows.offsets[1:] - windows.lengths, windows.lengths)
    shifted = np.exp(windows.each(view.centre) + windows.each(view.scale) * (view.values[rows] - log.one_step[rows]))
    fitted, base = shifted - windows.each(view.shift), zero_level(origins)
    log_levels = np.log(np.maximum(fitted - windows.each(base), shifted / _NEAR_ZERO))
    errors = origins.past.values[rows] - fitted
    power = noise_power(windows, log_levels, errors, origins.past.trusted[rows], _USUAL_POWER)

    is_recent = log.is_recent[rows]
    sizes = np.exp(windows.each(power) * log_levels) * is_recent / windows.each(windows.sum(is_recent))
    from_linear = linear.by_step * (origins.linear.scale / windows.sum(sizes))[:, None]
    from_log = log.by_step * (view.scale / windows.sum(sizes / shifted))[:, None]
    levels = np.maximum(forecasts - base[:, None], np.exp(windows.min(log_levels))[:, None])
    return (from_linear + from_log) / 2 * levels ** power[:, None], power


def zero_level(origins: Origins) -> Floats:
    """What levels are measured from: just below zero, or for a series that has been negative, well below its values."""
    assert origins.log.shift is not None
    return -origins.log.shift / np.where(origins.windows.min(origins.past.values) >= 0, _NEAR_ZERO, 1)


def noise_power(windows: Windows, log_levels: Floats, errors: Floats, trusted: Bools, prior: Floats | float) -> Floats:
    """The p for which errors grow as level^p: 0 for constant noise, 1/2 for Poisson counts, and 1 for relative noise.

    It is the slope of a Bayesian regression of the errors' log size on the log level.
    """
    sizes, rows = np.abs(errors), np.maximum(windows.sum(trusted), 1)
    sizes = np.log(sizes + windows.each(0.05 * windows.mean(sizes) + 1e-300))
    centred = (log_levels - windows.each(windows.sum(log_levels * trusted) / rows)) * trusted
    ridge = _LOG_ERROR_VARIANCE / _POWER_DOUBT**2
    return np.clip((windows.sum(centred * sizes) + ridge * prior) / (windows.sum(centred**2) + ridge), 0, 1)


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
