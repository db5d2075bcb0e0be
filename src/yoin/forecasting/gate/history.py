"""What the gate is told of an origin: its last rows, for the reservoir, and statistics of the whole."""

import numpy as np

from yoin._base import Floats
from yoin.forecasting.gate.corrections import Proposals
from yoin.forecasting.gate.errors import SmoothingErrors
from yoin.forecasting.models.bank import FITTED
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows

STEPS, CHANNELS = 48, 7


def recent_rows(origins: Origins, errors: SmoothingErrors) -> Floats:
    """(origins, STEPS, CHANNELS), squashed to within 3, and zero before a series starts."""
    windows, view, typical = origins.windows, origins.log, errors.typical[:, None]
    adjusted, exists = windows.last(view.adjusted, STEPS + 1)
    one_step, season = windows.last(errors.one_step, STEPS)[0], windows.last(view.values, STEPS)[0] - adjusted[:, 1:]
    back, lags = np.arange(STEPS, 0, -1), np.rint(np.maximum(origins.traits.seasons[:, :1], 2)).astype(np.int64)
    channels = [
        one_step / typical,
        np.diff(adjusted) / typical,
        2
        * (adjusted[:, 1:] - adjusted[:, -3:].mean(axis=1, keepdims=True))
        / (adjusted.std(axis=1, keepdims=True) + typical),
        one_step * windows.at(errors.one_step, back + lags) / typical**2,
        season / (season.std(axis=1, keepdims=True) + typical),
        2.0 * (windows.last(origins.past.values, STEPS)[0] == 0),
        2.0 * ~windows.last(origins.past.trusted, STEPS)[0],
    ]
    rows = np.stack(channels, axis=2) * exists[:, :-1, None]
    return rows / np.sqrt(1 + rows**2 / 9)


def statistics(origins: Origins, errors: SmoothingErrors, proposals: Proposals) -> Floats:
    """(origins, statistics). None depends on the series' unit."""
    windows, view, typical = origins.windows, origins.log, errors.typical
    rows, period = np.minimum(windows.lengths, 2500), np.clip(origins.traits.seasons[:, 0], 1, 60)
    scaled = errors.one_step / windows.each(typical)
    squares = scaled * scaled
    variance, latest = windows.mean(squares) + 1e-9, windows.last(scaled, 8)[0]
    periods = np.maximum(origins.traits.seasons[:, :2], 2).T
    slope, last_error = np.arcsinh(5 * errors.slope / typical), np.arcsinh(latest[:, -1])
    noise_share = proposals.errors[:, 0] / (np.abs(proposals.paths[:, 0, 0]) + 1e-300)
    structure = [np.log(rows), period > 1, origins.traits.seasons[:, 1] > 0, np.log(period), np.log(rows / period)]
    seasons = [
        view.seasons.strength[0],
        view.seasons.strength[1:2].sum(axis=0),
        np.log(0.1 + np.minimum(windows.std(view.values - view.adjusted) / typical, 1e3)),
    ]
    trend = [errors.alpha, slope, np.abs(slope), np.log(0.1 + np.minimum(windows.std(view.adjusted) / typical, 1e3))]
    noise = [
        *(_autocorrelation(windows, scaled, lags) / variance for lags in (np.ones_like(period), *periods)),
        np.log(0.5 + np.sqrt(variance)),
        np.arcsinh(windows.mean(squares * scaled) / variance**1.5),
        np.log(0.1 + np.abs(latest).mean(axis=1)),
        last_error,
        np.abs(last_error),
        np.log(0.01 + errors.recent / typical),
    ]
    size = [
        (windows.last(origins.past.values, 64)[0] == 0).mean(axis=1),
        np.log(noise_share.clip(1e-3, 3)) * (proposals.floor[:, 0] == 0),
        proposals.floor[:, 0] != 0,
    ]
    relative_fits = np.tanh(3 * np.log(proposals.fits[:, :FITTED]))
    return np.column_stack([*structure, *seasons, *trend, *noise, *size, relative_fits])


def _autocorrelation(windows: Windows, errors: Floats, lags: Floats) -> Floats:
    back = windows.each(np.rint(lags).astype(np.int64))
    earlier = errors[np.maximum(np.arange(len(errors)) - back, 0)]
    return windows.mean(errors * earlier * (windows.positions >= back))
