"""Series that need no candidate: a constant, a straight line, an exact season on one, or compound growth."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.preprocessing.batch import MIN_ROWS
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.views import MAX_LOG_GROWTH

_ROUNDING = 1e-12  # of the largest value
_MIN_CERTAIN_ROWS = 8  # a few small whole numbers often lie on a line by chance
_MIN_COMPOUND_ROWS, _STEADY_RATE = 4, 0.01  # of the rate itself, which leaves room for values rounded to cents


class Continuation(NamedTuple):
    paths: Floats  # (origins, horizon); NaN for a series that is not exactly regular
    is_certain: Bools  # whether that held without exception, and for long enough to be no accident


def continued_exactly(origins: Origins) -> Continuation:
    windows, steps = origins.windows, np.arange(origins.horizon)
    paths, is_constant = (
        np.full((len(origins), origins.horizon), np.nan),
        windows.max(origins.past.with_outliers) == windows.min(origins.past.with_outliers),
    )
    known = np.where(origins.past.trusted, origins.past.values, np.nan)
    for periods in (*origins.traits.seasons.T[::-1], np.ones(len(origins))):
        lags = periods.astype(np.int64)
        # The last rows rule out nearly every series.
        back = np.arange(1, 4)[None]
        recent = windows.at(known, back) - windows.at(known, back + lags[:, None])
        recent[back + lags[:, None] > windows.lengths[:, None]] = np.nan
        has_room = (lags == periods) & (lags > 0) & (windows.lengths >= 2 * lags)
        chosen = np.flatnonzero(
            has_room & ~(np.fmax.reduce(recent, axis=1) - np.fmin.reduce(recent, axis=1) > _ROUNDING)
        )
        if len(chosen):
            (some, rows), lag = windows.select(chosen), lags[chosen, None]
            rises = np.where(
                some.positions >= some.each(lag[:, 0]),
                known[rows] - known[np.maximum(rows - some.each(lag[:, 0]), 0)],
                np.nan,
            )
            is_exact = (some.max(rises) - some.min(rises) <= _ROUNDING) & (
                2 * some.sum(rises == rises) > some.lengths - lag[:, 0]
            )
            cycle = some.at(origins.past.values[rows], lag - steps % lag)
            paths[chosen[is_exact]] = (cycle + some.max(rises)[:, None] * (1 + steps // lag))[is_exact]
    is_unbroken = (windows.sum(origins.past.is_outlier) == 0) & (windows.lengths >= _MIN_CERTAIN_ROWS)
    is_linear = ~np.isnan(paths[:, 0])
    paths[~is_linear] = _compounded(origins)[~is_linear]
    return Continuation(
        paths, (is_constant & (windows.sum(origins.past.trusted) >= MIN_ROWS)) | (is_linear & is_unbroken)
    )


def _compounded(origins: Origins) -> Floats:
    """(origins, horizon); NaN unless every row is the same multiple of the one before."""
    windows, paths = origins.windows, np.full((len(origins), origins.horizon), np.nan)
    last, before, earlier = windows.at(origins.past.values, np.arange(1, 4)[None]).T
    # The last rows rule out nearly every series.
    may_be = np.abs(last * earlier - before**2) < _STEADY_RATE * np.abs(last - before) * before
    chosen = np.flatnonzero(may_be & (windows.lengths >= _MIN_COMPOUND_ROWS))
    if not len(chosen):
        return paths
    some, rows = windows.select(chosen)
    values = origins.past.values[rows]
    rates = np.where(some.positions > 0, some.changes(np.log(np.where(values > 0, values, np.nan))), np.nan)
    rate = some.sum(np.nan_to_num(rates)) / (some.lengths - 1)
    # A straight line would have made the rates differ by about as much as the series has grown.
    allowed = np.abs(rate) * np.minimum(_STEADY_RATE, np.abs(rate) * some.lengths / 10)
    is_compound = (some.min(values) > 0) & (some.max(rates) - some.min(rates) < allowed)
    growth = np.exp(np.minimum(rate[:, None] * np.arange(1, origins.horizon + 1), MAX_LOG_GROWTH))
    paths[chosen[is_compound]] = (last[chosen, None] * growth)[is_compound]
    return paths
