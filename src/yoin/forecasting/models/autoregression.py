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

ROWS_PER_WEIGHT = 12
LEVEL_RIDGE, CHANGE_RIDGE = 1e-5, 5.0
_CYCLES_TO_LAG = 3  # a season seen fewer times is taken out as a fixed pattern instead
_MAX_LAGS = 30


def forecast(origins: Origins) -> list[Forecast]:
    windows, trusted, horizon = origins.windows, origins.past.trusted, origins.horizon
    seasons, usable = origins.traits.seasons, windows.sum(trusted).astype(np.int64)
    is_lagged = (seasons > 0) & (seasons % 1 == 0) & (windows.lengths[:, None] >= _CYCLES_TO_LAG * seasons)
    is_lagged &= is_lagged.cumsum(axis=1) <= 2
    *lag_sets, adjusted_lags = _lag_sets(
        np.sort(np.where(is_lagged, seasons, 0), axis=1)[:, -2:].astype(np.int64), usable
    )
    change_lags = first_lags(np.where(usable >= 16, (usable // ROWS_PER_WEIGHT).clip(2, 12), 0))

    forecasts = []
    for view in (origins.linear, origins.log):
        values, removed = view.values, np.zeros((len(origins), horizon))
        for past, ahead, is_fixed in zip(
            view.seasons.past, view.seasons.ahead, ((seasons > 0) & ~is_lagged).T, strict=False
        ):
            if is_fixed.any():
                values, removed = values - past * windows.each(is_fixed), removed + ahead * is_fixed[:, None]
        found = [(*autoregression(windows, values, trusted, lags, LEVEL_RIDGE, horizon), removed) for lags in lag_sets]
        found.append(
            (*autoregression(windows, view.adjusted, trusted, adjusted_lags, 0.01, horizon), view.season_ahead)
        )
        found.append((*of_changes(windows, view.adjusted, trusted, change_lags, horizon), view.season_ahead))
        forecasts += [
            Forecast(view.restore(paths + rest), errors * view.typical_scale) for paths, errors, rest in found
        ]
    return forecasts


def first_lags(counts: Ints) -> Ints:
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
    """Each window's forecast and the root mean square of its residuals; NaN for one with no lags.

    `values` is (rows,) or (rows, channels), and `lags` (windows, lags) rises and then has zeros.
    """
    columns = np.ascontiguousarray(values).reshape(len(values), -1)
    channels, counts = columns.shape[1], (lags > 0).sum(axis=1)
    paths, errors = np.full((len(windows), horizon, channels), np.nan), np.full(len(windows), np.nan)
    widths = np.where(counts > 0, -(-(1 + (counts + 1) * channels) // LANES) * LANES, 0)
    for width in np.unique(widths[widths > 0]):
        chosen, rows = np.flatnonzero(widths == width), windows.lengths.max()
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
        p = first or q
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
    channels, width = values.shape[1], table.shape[1]
    for window in chosen:
        stop, count = offsets[window + 1], counts[window]
        rows = 0
        for time in range(offsets[window] + lags[window, count - 1], stop):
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
