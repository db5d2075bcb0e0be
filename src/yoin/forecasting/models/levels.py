"""Plain estimates of the level and the season. Alone they forecast poorly, but the gate steers by them."""

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.models.smoothing import drift_rows, recent_slopes
from yoin.forecasting.preprocessing.origins import Origins

_ALPHAS = np.array([1.0, 0.4, 0.15, 0.04])  # memories of about 1, 3, 7 and 25 rows
NAMES = (
    *(f"level at alpha {alpha:g}" for alpha in _ALPHAS),
    *("median level", "flat level", "momentum", "no season", "recent season", "blurred season", "recent median"),
)
_ROWS = 64  # by then the slowest level has forgotten over nine tenths
_MEDIAN_ROWS = (7, 24)  # a median spans one cycle, within these limits
_DAMPING = 0.9  # of the momentum, at each step


def forecast(origins: Origins) -> list[Forecast]:
    """On the log scale. Levels are exponential means, which move on at half the recent slope, as the theta method's."""
    windows, view, steps = origins.windows, origins.log, np.arange(1.0, origins.horizon + 1)
    drift = recent_slopes(windows, view.adjusted, drift_rows(origins.traits.seasons))[:, None] / 2
    recent, exists = windows.last(view.adjusted, _ROWS)
    ages = np.arange(_ROWS - 1.0, -1, -1)
    recent += drift * ages
    weights = (1 - _ALPHAS) ** ages[:, None]
    levels = (recent * exists) @ weights / (exists @ weights)

    cycle, last_rows = np.clip(origins.traits.seasons[:, :1], *_MEDIAN_ROWS), np.s_[:, -_MEDIAN_ROWS[1] :]
    median_level = _median(recent[last_rows], (exists & (ages < cycle))[last_rows])
    flat = levels[:, [1]]
    drifting = flat + drift * steps
    span = np.minimum(cycle, windows.lengths[:, None] - 1).astype(np.int64)
    pace = (recent[:, -1:] - np.take_along_axis(recent, _ROWS - 1 - span, axis=1)) / span
    momentum = drifting + pace * (1 - _DAMPING**steps) / (1 - _DAMPING)

    adjusted = [*(level[:, None] + drift * steps for level in levels.T), median_level + drift * steps, flat, momentum]
    paths = [path + view.season_ahead for path in adjusted]
    paths += [drifting, drifting + view.seasons.recent, drifting + view.seasons.smooth]
    paths.append(np.repeat(_median(*windows.last(view.values, _MEDIAN_ROWS[1])), origins.horizon, axis=1))
    return [Forecast(view.restore(path)) for path in paths]


def _median(rows: Floats, counted: Bools) -> Floats:
    """(windows, 1): of each row's counted values."""
    ordered, counts = np.sort(np.where(counted, rows, np.inf), axis=1), counted.sum(axis=1, keepdims=True)
    upper, lower = (np.take_along_axis(ordered, place, axis=1) for place in (counts // 2, (counts - 1) // 2))
    return (upper + lower) / 2
