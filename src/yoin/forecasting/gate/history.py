"""What the gate is told of an origin: its last rows, for the reservoir, and statistics of the whole.

Errors and changes are in units of the smoother's typical error. The numbers within each logarithm keep it finite, and
those within each arcsinh set where it starts to flatten; pretraining standardises them all.
"""

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.gate.corrections import Proposals
from yoin.forecasting.gate.errors import SmoothingErrors
from yoin.forecasting.models.bank import FITTED
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows

STEPS, CHANNELS = 48, 7  # four years of months, or two days of hours
_LIMIT = 3.0  # of a channel, so that one spike does not saturate the reservoir
_MOST_ROWS, _LONGEST_PERIOD = 16_000, 288  # the corpus has few longer ones, so the gate is told no more
_LATEST_ERRORS, _LATEST_ROWS = 8, 64  # which show a calm or a storm, and the present share of zeros
_VARIOGRAM_LAGS = (6, 40)  # how changes grow from one row to these tells a walk from a level that returns


def recent_rows(origins: Origins, errors: SmoothingErrors) -> Floats:
    """(origins, STEPS, CHANNELS), squashed to within the limit, and zero before a series starts."""
    windows, view, typical = origins.windows, origins.log, errors.typical[:, None]
    adjusted, exists = windows.last(view.adjusted, STEPS + 1)
    one_step, season = windows.last(errors.one_step, STEPS)[0], windows.last(view.values, STEPS)[0] - adjusted[:, 1:]
    back, periods = np.arange(STEPS, 0, -1), np.rint(np.maximum(origins.traits.seasons[:, :1], 2)).astype(np.int64)
    heights = adjusted[:, 1:] - adjusted[:, -3:].mean(axis=1, keepdims=True)  # over the present level
    repeated_errors = one_step * windows.at(errors.one_step, back + periods)  # positive where the season is changing
    channels = [
        one_step / typical,
        np.diff(adjusted) / typical,
        2 * heights / (adjusted.std(axis=1, keepdims=True) + typical),
        repeated_errors / typical**2,
        season / (season.std(axis=1, keepdims=True) + typical),
        2.0 * (windows.last(origins.past.values, STEPS)[0] == 0),
        2.0 * ~windows.last(origins.past.trusted, STEPS)[0],
    ]
    rows = np.stack(channels, axis=2) * exists[:, :-1, None]
    return rows / np.sqrt(1 + (rows / _LIMIT) ** 2)


def statistics(origins: Origins, errors: SmoothingErrors, proposals: Proposals) -> Floats:
    """(origins, statistics). None depends on the series' unit."""
    relative_fits = np.tanh(3 * np.log(proposals.fits[:, :FITTED]))
    described = *_of_seasons(origins, errors), *_of_trend(origins, errors), *_of_noise(origins, errors)
    return np.column_stack([*described, *_of_size(origins, proposals), relative_fits])


def _of_seasons(origins: Origins, errors: SmoothingErrors) -> list[Floats]:
    """The rows, periods and cycles, and the seasons' strength."""
    windows, view, seasons = origins.windows, origins.log, origins.traits.seasons
    rows, period = np.minimum(windows.lengths, _MOST_ROWS), np.clip(seasons[:, 0], 1, _LONGEST_PERIOD)
    structure = [np.log(rows), 1.0 * (period > 1), 1.0 * (seasons[:, 1] > 0), np.log(period), np.log(rows / period)]
    strengths = view.seasons.strength[0], view.seasons.strength[1:2].sum(axis=0)
    return [*structure, *strengths, _log_ratio(windows.std(view.values - view.adjusted), errors.typical)]


def _of_trend(origins: Origins, errors: SmoothingErrors) -> list[Floats]:
    """The level's speed, slope and range, and its variogram: the mean absolute change over some lags."""
    windows, adjusted = origins.windows, origins.log.adjusted
    slope, variogram = np.arcsinh(5 * errors.slope / errors.typical), []
    for lag in _VARIOGRAM_LAGS:
        earlier, exists = _lagged(windows, adjusted, np.clip(windows.lengths // 3, 1, lag))
        variogram.append(windows.sum(np.abs(adjusted - earlier) * exists) / windows.sum(exists))
    sizes = (_log_ratio(size, errors.typical) for size in (windows.std(adjusted), *variogram))
    return [errors.alpha, slope, np.abs(slope), *sizes]


def _of_noise(origins: Origins, errors: SmoothingErrors) -> list[Floats]:
    """The one-step errors' autocorrelations at one row and at each season, their tails and skew, and the latest."""
    windows = origins.windows
    scaled = errors.one_step / windows.each(errors.typical)
    squares = scaled * scaled
    variance, latest = windows.mean(squares) + 1e-9, windows.last(scaled, _LATEST_ERRORS)[0]
    correlations = []
    for lags in (np.ones(len(windows)), *np.maximum(origins.traits.seasons[:, :2], 2).T):
        earlier, exists = _lagged(windows, scaled, lags)
        correlations.append(windows.mean(scaled * earlier * exists) / variance)
    tails, skew = np.log(0.5 + np.sqrt(variance)), np.arcsinh(windows.mean(squares * scaled) / variance**1.5)
    last = np.arcsinh(latest[:, -1])
    lately = np.log(0.1 + np.abs(latest).mean(axis=1)), np.log(0.01 + errors.recent / errors.typical)
    return [*correlations, tails, skew, last, np.abs(last), *lately]


def _of_size(origins: Origins, proposals: Proposals) -> list[Floats]:
    """How near to zero the series lies, and whether it may go below."""
    zeros = (origins.windows.last(origins.past.values, _LATEST_ROWS)[0] == 0).mean(axis=1)
    noise_share = proposals.errors[:, 0] / (np.abs(proposals.paths[:, 0, 0]) + 1e-300)
    is_signed = proposals.floor[:, 0] != 0
    return [zeros, np.log(noise_share.clip(1e-3, 3)) * ~is_signed, 1.0 * is_signed]


def _log_ratio(sizes: Floats, typical_errors: Floats) -> Floats:
    return np.log(0.1 + np.minimum(sizes / typical_errors, 1e3))


def _lagged(windows: Windows, values: Floats, lags: Floats | Ints) -> tuple[Floats, Bools]:
    """At each row, the value so many rows before it in its window, and whether there is one."""
    back = windows.each(np.rint(lags).astype(np.int64))
    return values[np.maximum(np.arange(len(values)) - back, 0)], windows.positions >= back
