"""Candidates that regress each row on earlier rows, robustly, and then run on their own output."""

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, broadcast, store
from yoin._simd.vectors import aligned_zeros
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows
from yoin.linear.robust import robust_ridge

_KINDS = ("autoregression", "autoregression near both seasons", "autoregression across both seasons")
_OTHERS = ("autoregression, adjusted", "autoregression of changes")
NAMES = tuple(f"{kind} ({scale})" for scale in ("additive", "log") for kind in (*_KINDS, *_OTHERS))

ROWS_PER_WEIGHT = 12  # with fewer, a forecast that runs on its own output amplifies the noise in its weights
# A level's weights must be free to sum to one. Those of changes are mostly near zero, and are shrunk there.
LEVEL_RIDGE, _ADJUSTED_RIDGE, CHANGE_RIDGE = 1e-5, 0.01, 5.0
MAX_CHANGE_LAGS, _MIN_CHANGE_ROWS = 12, 16  # a year of months; and enough rows for two lags
_MAX_ROWS = 6000  # the latest, which settle thirty weights well enough
_CYCLES_TO_LAG = 3  # a season seen fewer times is taken out as a fixed pattern instead
_MAX_LAGS = 30  # with the constant and the target, they fill two vectors of lanes


def forecast(origins: Origins) -> list[Forecast]:
    windows, trusted, horizon = origins.windows, origins.past.trusted, origins.horizon
    seasons, usable = origins.traits.seasons, windows.sum(trusted).astype(np.int64)
    is_lagged = (seasons > 0) & (seasons % 1 == 0) & (windows.lengths[:, None] >= _CYCLES_TO_LAG * seasons)
    is_lagged &= is_lagged.cumsum(axis=1) <= 2
    two_periods = np.sort(np.where(is_lagged, seasons, 0), axis=1)[:, -2:].astype(np.int64)
    *lag_sets, adjusted_lags = _lag_sets(two_periods, usable)
    change_orders = (usable // ROWS_PER_WEIGHT).clip(2, MAX_CHANGE_LAGS)
    change_lags = first_lags(np.where(usable >= _MIN_CHANGE_ROWS, change_orders, 0))
    is_fixed = (seasons > 0) & ~is_lagged

    forecasts = []
    for view in (origins.linear, origins.log):
        values, fixed_ahead = view.values, np.zeros((len(origins), horizon))
        for past, ahead, chosen in zip(view.seasons.past, view.seasons.ahead, is_fixed.T, strict=False):
            if chosen.any():
                values, fixed_ahead = values - past * windows.each(chosen), fixed_ahead + ahead * chosen[:, None]
        with_seasons = [autoregression(windows, values, trusted, lags, LEVEL_RIDGE, horizon) for lags in lag_sets]
        adjusted = [
            autoregression(windows, view.adjusted, trusted, adjusted_lags, _ADJUSTED_RIDGE, horizon),
            of_changes(windows, view.adjusted, trusted, change_lags, horizon),
        ]
        for found, seasons_ahead in ((with_seasons, fixed_ahead), (adjusted, view.season_ahead)):
            forecasts += [
                Forecast(view.restore(paths + seasons_ahead), fit * view.typical_scale) for paths, fit in found
            ]
    return forecasts


def first_lags(counts: Ints) -> Ints:
    """(windows, lags): 1 to each count, and then zeros."""
    lags = np.arange(1, max(1, counts.max()) + 1)
    return np.where(lags <= counts[:, None], lags, 0)


def of_changes(windows: Windows, values: Floats, trusted: Bools, lags: Ints, horizon: int) -> tuple[Floats, Floats]:
    """As `autoregression`, but of the changes, which are then summed."""
    changes = windows.changes(values)
    scale = np.sqrt(windows.mean(changes**2)) + 1e-12
    paths, errors = autoregression(windows, changes / windows.each(scale), trusted, lags, CHANGE_RIDGE, horizon)
    last = values[windows.offsets[1:] - 1]
    return last[:, None] + scale[:, None] * paths.cumsum(axis=1), errors * scale.reshape(len(scale), -1).mean(axis=1)


def autoregression(
    windows: Windows, values: Floats, trusted: Bools, lags: Ints, ridge: float, horizon: int
) -> tuple[Floats, Floats]:
    """y_t = c + sum_l a_l y_(t-l): each window's forecast, and its residuals' root mean square; NaN with no lags.

    `values` is (rows,) or (rows, channels), and `lags` (windows, lags) rises and then has zeros.
    A forecast is held within the past's range and as far again.
    """
    columns = np.ascontiguousarray(values).reshape(len(values), -1)
    channels, counts = columns.shape[1], (lags > 0).sum(axis=1)
    paths, errors = np.full((len(windows), horizon, channels), np.nan), np.full(len(windows), np.nan)
    widths = np.where(counts > 0, -(-(1 + (counts + 1) * channels) // LANES) * LANES, 0)
    for width in np.unique(widths[widths > 0]):
        chosen, rows = np.flatnonzero(widths == width), min(windows.lengths.max(), _MAX_ROWS)
        scratch = (
            aligned_zeros(rows, width),
            aligned_zeros(width, width),
            np.empty(rows),
            aligned_zeros(channels, width),
        )
        _autoregress(columns, trusted, windows.offsets, chosen, lags, counts, ridge, *scratch, paths, errors)
    low, high = (end(columns)[:, None] for end in (windows.min, windows.max))
    return np.clip(paths, 2 * low - high, 2 * high - low).reshape(len(windows), horizon, *values.shape[1:]), errors


def _lag_sets(seasons: Ints, usable: Ints) -> Ints:
    """(kinds, windows, lags): for each kind, the richest set that there are enough rows for."""

    def around(*centres: int, offsets: range = range(-1, 2)) -> list[int]:
        return [1, 2, 3, 4] + [centre + offset for centre in centres for offset in offsets]

    chosen = np.zeros((len(_KINDS) + 1, len(usable), _MAX_LAGS), dtype=np.int64)
    for first, q in set(map(tuple, seasons.tolist())):
        p = first or q  # the shorter period and the longer, or the only one twice, or zeros
        recent = [list(range(1, 1 + count)) for count in (24, 12, 4, 2, 1)]
        kinds: list[list[list[int]]] = [recent[:-1], [], [], []]
        if p:
            kinds[0] = [around(p, 2 * p, 3 * p), [1, 2, p, p + 1, 2 * p, 2 * p + 1], [1, p, p + 1]]
            kinds[3] = [[*around(p), *range(2 * p, 8 * p, p)], [1, 2, 3, p - 1, p, p + 1, 2 * p], *recent[2:]]
        if first:
            kinds[1], kinds[2] = [around(p, q, offsets=range(-2, 4))], [around(p, 2 * p, q - p, q)]
        for table, options in zip(chosen, kinds, strict=True):
            for option in reversed(options):
                lags = sorted({lag for lag in option if lag > 0})
                suits = (seasons == (first, q)).all(axis=1) & (usable - lags[-1] >= ROWS_PER_WEIGHT * len(lags))
                table[suits] = lags + [0] * (_MAX_LAGS - len(lags))
    return chosen


@kernel
def _autoregress(
    values: Floats,
    trusted: Bools,
    offsets: Ints,
    chosen: Ints,
    lags: Ints,
    counts: Ints,
    ridge: float,
    table: Floats,
    gram: Floats,
    misses: Floats,
    weights: Floats,
    paths: Floats,
    errors: Floats,
) -> None:
    """Each row of `table` is [1, lags, zeros, targets], for the latest trusted rows that it has room for."""
    channels, width = values.shape[1], table.shape[1]
    for window in chosen:
        stop, count = offsets[window + 1], counts[window]
        rows = 0
        for time in range(stop - 1, offsets[window] + lags[window, count - 1] - 1, -1):
            if rows == len(table):
                break
            if trusted[time]:
                for run in range(width // LANES):
                    store(table, rows * (width // LANES) + run, broadcast(0.0))
                table[rows, 0] = 1.0
                for channel in range(channels):
                    table[rows, width - channels + channel] = values[time, channel]
                    for index in range(count):
                        table[rows, 1 + channel * count + index] = values[time - lags[window, index], channel]
                rows += 1
        size = 1 + count * channels
        squares = robust_ridge(table, rows, size, ridge, gram, misses, weights)
        errors[window] = np.sqrt(squares / max(rows - 2 * size, 1))

        for step in range(paths.shape[1]):
            for output in range(channels):
                value = weights[output, 0]
                for channel in range(channels):
                    for index in range(count):
                        ahead = step - lags[window, index]
                        earlier = values[stop + ahead, channel] if ahead < 0 else paths[window, ahead, channel]
                        value += weights[output, 1 + channel * count + index] * earlier
                paths[window, step, output] = min(max(value, -1e6), 1e6)
