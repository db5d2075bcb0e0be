"""Plain estimates of the level and the season. Alone they forecast poorly, but the gate steers by them."""

import numpy as np

from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.models.smoothing import drift_rows, recent_slopes
from yoin.forecasting.preprocessing.origins import Origins

_ALPHAS = np.array([1.0, 0.4, 0.15, 0.04])
NAMES = (
    *(f"level at alpha {alpha:g}" for alpha in _ALPHAS),
    *("median level", "flat level", "momentum", "no season", "recent season", "blurred season", "recent median"),
)
_ROWS, _MEDIAN_ROWS = 64, 24


def forecast(origins: Origins) -> list[Forecast]:
    windows, view, steps = origins.windows, origins.log, np.arange(1.0, origins.horizon + 1)
    drift = recent_slopes(windows, view.adjusted, drift_rows(origins.traits.seasons))[:, None] / 2
    recent, exists = windows.last(view.adjusted, _ROWS)
    ages = np.arange(_ROWS - 1.0, -1, -1)
    recent += drift * ages
    weights = (1 - _ALPHAS) ** ages[:, None]
    levels = (recent * exists) @ weights / (exists @ weights)
    cycle = np.clip(origins.traits.seasons[:, :1], 7, _MEDIAN_ROWS)
    middle = levels[:, [1]] + drift * steps
    span = np.minimum(cycle, windows.lengths[:, None] - 1).astype(np.int64)
    pace = (recent[:, -1:] - np.take_along_axis(recent, _ROWS - 1 - span, axis=1)) / span
    adjusted = [
        *(levels[:, [place]] + drift * steps for place in range(len(_ALPHAS))),
        _median(recent[:, -_MEDIAN_ROWS:], (exists & (ages < cycle))[:, -_MEDIAN_ROWS:]) + drift * steps,
        levels[:, [1]],
        middle + pace * (1 - 0.9**steps) / 0.1,
    ]
    paths = [path + view.season_ahead for path in adjusted]
    paths += [middle, middle + view.seasons.recent, middle + view.seasons.smooth]
    paths.append(np.repeat(_median(*windows.last(view.values, _MEDIAN_ROWS)), origins.horizon, axis=1))
    return [Forecast(view.restore(path)) for path in paths]


def _median(rows: np.ndarray, counted: np.ndarray) -> np.ndarray:
    ordered, counts = np.sort(np.where(counted, rows, np.inf), axis=1), counted.sum(axis=1, keepdims=True)
    return (
        np.take_along_axis(ordered, counts // 2, axis=1) + np.take_along_axis(ordered, (counts - 1) // 2, axis=1)
    ) / 2
