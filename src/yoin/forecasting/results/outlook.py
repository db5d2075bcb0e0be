"""What a series is expected to come to over its whole horizon, and how that compares with its past."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._base.time_units import DAY
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.overview import SeriesOverview
from yoin.timeseries.calendars.grids import Clock, Months

_MAX_RANGES = 500  # of the first series: the interval of a sum takes sample paths
_MAX_GAPS = 0.1  # of the stretch that a forecast is compared with


class Outlook(NamedTuple):
    """Of the means, whatever the point. A number that is not defined is NaN."""

    is_sum: bool  # and else an average
    expected: float
    low: float  # of the widest interval
    high: float
    change: float  # from the earlier stretch
    unadjusted: float


def outlooks(results: Results | None, all_series: list[SeriesOverview], by_year: bool) -> list[Outlook]:
    """`by_year` compares with a year earlier, and else with the latest stretch."""
    ranges: dict[int, Floats] = {}
    ranged = [series.number for series in all_series[:_MAX_RANGES] if series.result]
    for future in results.futures if results else []:
        if len(places := np.flatnonzero(np.isin(future.series, ranged))):
            sums, widest = future.sums(places, np.zeros(1), np.array([future.horizon])), 2 * len(future.request.levels)
            ranges |= zip(future.series[places].tolist(), sums[:, 0, widest - 1 : widest + 1], strict=True)
    is_summed = bool(results and results.request.cumulative)
    return [_outlook(series, ranges.get(series.number), is_summed, by_year) for series in all_series]


def _outlook(series: SeriesOverview, ends: Floats | None, is_summed: bool, by_year: bool) -> Outlook:
    is_sum = is_summed or bool(series.assessment.past.history.is_amount[series.number])
    if not len(series.means) or series.has_ended:
        return Outlook(is_sum, *[np.nan] * 5)
    total, steps = float(series.means.sum()), 1 if is_sum else len(series.means)
    before = earlier_values(series, by_year)
    usual = np.nan if before is None or before.min() < 0 else float(before.mean())
    change = total / len(series.means) / usual - 1 if usual > 0 else np.nan
    low, high = (np.nan, np.nan) if ends is None else (ends / steps).tolist()
    unadjusted = np.nan
    if series.unadjusted is not None:
        unadjusted = float((series.result.unadjusted_means if series.result else series.unadjusted).sum())
    return Outlook(is_sum, total / steps, low, high, change, unadjusted / steps)


def earlier_values(series: SeriesOverview, by_year: bool) -> Floats | None:
    """The stretch of history that the forecast is compared with. None if it is not all there, but for a few gaps."""
    horizon, calendar = len(series.values), series.timeline.calendar
    lag = horizon
    if by_year and not series.timeline.is_dated:
        return None
    if by_year and isinstance(calendar, Months):
        lag = 12 // calendar.step
    elif by_year:  # whole weeks, so that the days of the week agree
        year = (364 if isinstance(calendar, Clock) else 365) * DAY
        lag = series.end - int(calendar.rows(calendar.times(np.array([series.end])) - year)[0][0])
    if not 0 < horizon <= lag <= len(series.history):
        return None
    values = series.history[len(series.history) - lag :][:horizon]
    known = values[~np.isnan(values)]
    return known if len(known) >= (1 - _MAX_GAPS) * horizon else None
