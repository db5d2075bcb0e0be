"""Vector autoregressions, for a few series that share their rows: one may lead another."""

from collections.abc import Iterator

import numpy as np

from yoin._base import Bools, Ints
from yoin.forecasting.models.autoregression import (
    LEVEL_RIDGE,
    MAX_CHANGE_LAGS,
    ROWS_PER_WEIGHT,
    autoregression,
    first_lags,
    of_changes,
)
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.preprocessing.origins import Origins

NAMES = tuple(
    f"joint {kind} ({scale})"
    for scale in ("additive", "log")
    for kind in ("autoregression", "autoregression of changes")
)
HEAD_START = 0.0  # most series that share a table do not lead each other
_ORDERS = np.array([0, 2, 4, 12, 24])  # few, so that the order seldom changes from one origin to the next


def suits(first_origins: Origins) -> Bools:
    groups = first_origins.batch.groups
    return np.bincount(groups)[groups[first_origins.series]] > 1


def aligned(origins: Origins) -> Iterator[Ints]:
    """For each size of group, (origins of groups, members): the places of the origins that have seen the same rows."""
    groups = origins.batch.groups[origins.series]
    sizes = np.bincount(origins.batch.groups)[groups]
    order = np.lexsort([origins.series, origins.ends, groups])
    for size in np.unique(sizes[sizes > 1]):
        yield order[sizes[order] == size].reshape(-1, size)


def forecast(origins: Origins) -> list[Forecast]:
    """Y_t = c + sum_l A_l Y_(t-l), on the seasonally adjusted levels and on their changes."""
    forecasts = []
    for view in (origins.linear, origins.log):
        levels, changes = np.full((2, len(origins), origins.horizon), np.nan)
        for members in aligned(origins):
            windows = origins.windows.select(members[:, 0])[0]
            rows = np.column_stack([origins.windows.select(member)[1] for member in members.T])
            values, trusted = view.adjusted[rows], np.asarray(origins.past.trusted[rows].all(axis=1))
            affordable = windows.sum(trusted).astype(np.int64) // (ROWS_PER_WEIGHT * members.shape[1] + 1)
            level_lags = first_lags(_ORDERS[np.searchsorted(_ORDERS, affordable, side="right") - 1])
            change_lags = first_lags(affordable.clip(max=MAX_CHANGE_LAGS))
            levels[members] = autoregression(windows, values, trusted, level_lags, LEVEL_RIDGE, origins.horizon)[0].mT
            changes[members] = of_changes(windows, values, trusted, change_lags, origins.horizon)[0].mT
        forecasts += [Forecast(view.restore(paths + view.season_ahead)) for paths in (levels, changes)]
    return forecasts
