"""Candidates that repeat the past: naive and seasonal naive forecasts, and the typical one of the latest cycles."""

import numpy as np

from yoin._base import Floats, Ints
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows

NAMES = ("naive", "seasonal naive", "seasonal naive, longer season", "median cycle", "median cycle, shifted")
_MIN_CYCLES, _MAX_CYCLES = 3, 4  # the fewest whose median drops an odd one; more would lag behind a change
_KEPT_SHIFT, _FADING = 0.6, 0.85  # of the latest cycle's departure, and of the last row's at each step
_SHIFT_ROWS = 48  # of that cycle, at most: a day of half hours


def forecast(origins: Origins) -> list[Forecast]:
    windows, horizon, view = origins.windows, origins.horizon, origins.log
    short, second = origins.traits.seasons[:, :2].T
    long = np.where(second % 1 == 0, second, 0)  # a year of days would fall on other weekdays
    periods = np.ones(len(origins)), _shortest_period(origins), long
    naive, seasonal, longer = (repeated(windows, origins.past.values, period, horizon) for period in periods)
    longer[long == 0] = np.nan

    period = np.where(long > 0, long, short)
    in_last_cycle = np.arange(horizon) % np.maximum(period, 1)[:, None] - period[:, None]
    typical = _median_cycle(windows, view.values, period, in_last_cycle)
    shifted = typical + _shift(origins, period, short)
    return [Forecast(paths) for paths in (naive, seasonal, longer, view.restore(typical), view.restore(shifted))]


def _shift(origins: Origins, periods: Floats, short_periods: Floats) -> Floats:
    """(origins, horizon): the last row's departure from the median cycle, fading to part of the last cycle's."""
    windows, values, back = origins.windows, origins.log.values, np.arange(1, _SHIFT_ROWS + 1)[None]
    departures = windows.at(values, back) - _median_cycle(windows, values, periods, -back)
    in_cycle = back <= np.maximum(short_periods, 1)[:, None]
    lasting = _KEPT_SHIFT * (departures * in_cycle).sum(axis=1, keepdims=True) / in_cycle.sum(axis=1, keepdims=True)
    return lasting + (departures[:, :1] - lasting) * _FADING ** np.arange(1.0, origins.horizon + 1)


def _shortest_period(origins: Origins) -> Floats:
    """For the seasonal naive forecast: the first season found, or else the calendar's first, given one cycle."""
    possible = origins.batch.periods[origins.series, 0]
    fallback = np.where((possible > 0) & (possible <= origins.windows.lengths), possible, 1.0)
    return np.where(origins.traits.seasons[:, 0] > 0, origins.traits.seasons[:, 0], fallback)


def repeated(windows: Windows, values: Floats, periods: Floats, horizon: int) -> Floats:
    """Seasonal naive: each step takes the row nearest to its phase in the last cycle."""
    periods = np.maximum(periods, 1)[:, None]
    return windows.at(values, np.rint(periods - np.arange(horizon) % periods).astype(np.int64).clip(min=1))


def _median_cycle(windows: Windows, values: Floats, periods: Floats, places: Floats | Ints) -> Floats:
    """The median of the last three or four cycles, at places counted back from the end. NaN where there are fewer."""
    cycles = np.where(periods > 0, windows.lengths // np.maximum(periods, 1), 0)[:, None]
    rows = [
        windows.at(values, np.rint(age * periods[:, None] - places).astype(np.int64).clip(min=1))
        for age in range(_MAX_CYCLES)
    ]
    low, high, total = np.minimum.reduce(rows[:3]), np.maximum.reduce(rows[:3]), rows[0] + rows[1] + rows[2]
    middle = total - low - high
    of_four = (middle + np.clip(rows[3], low, high)) / 2
    return np.where(cycles >= _MAX_CYCLES, of_four, np.where(cycles >= _MIN_CYCLES, middle, np.nan))
