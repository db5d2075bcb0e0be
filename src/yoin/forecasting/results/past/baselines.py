"""The naive and the seasonal naive forecast, and the scale of MASE, from the rows that a forecast had seen.

Hyndman and Athanasopoulos, Forecasting: Principles and Practice, 3rd edition, sections 5.2 and 5.8.
"""

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import last_true, ranges
from yoin.forecasting.results.history import History

BASELINES = ("naive", "seasonal_naive")


def baselines(history: History, series: Ints, seen: Ints, rows: Ints, found: Floats) -> dict[str, Floats]:
    """Both forecasts of each of `rows`, by name. `found` is the first season that its fit had found, or 0.

    The seasonal naive forecast repeats that season, or else the calendar's, given one whole cycle.
    """
    starts = history.panel.offsets[series]
    latest = last_true(~np.isnan(history.outcomes))[starts + np.maximum(seen - 1, 0)]
    naive = history.at(history.outcomes, series, latest - starts)
    periods = np.where(found > 0, found, _usual_seasons(history)[series])
    seasonal = _repeated(history, series, seen, rows, np.where((periods > 0) & (periods <= seen), periods, 1.0))
    return dict(zip(BASELINES, (naive, np.where(np.isnan(seasonal), naive, seasonal)), strict=True))


def mase_scales(history: History, series: Ints, seen: Ints, found: Floats) -> Floats:
    """mean |y[t] - y[t - m]| over the rows seen. NaN where that is 0, or was never seen.

    m is the calendar's season wherever there is one, as other tools have it, so that their MASE is comparable.
    """
    usual = _usual_seasons(history)[series]
    periods = np.rint(np.where(usual > 0, usual, found)).astype(np.int64)
    periods = np.where((periods > 0) & (periods < seen), periods, 1)
    values, counts = history.panel.values, (seen - periods).clip(min=0)
    earlier = ranges(history.panel.offsets[series], counts)
    changes = np.abs(values[earlier + np.repeat(periods, counts)] - values[earlier])
    owners, is_known = np.repeat(np.arange(len(series)), counts), ~np.isnan(changes)
    sums, known = (np.bincount(owners[is_known], part, len(series)) for part in (changes[is_known], None))
    return np.divide(sums, known, out=np.full(len(series), np.nan), where=sums > 0)


def _usual_seasons(history: History) -> Floats:
    """For each series, the shortest season that the user gave, or else its calendar's, or else 0."""
    panel, given = history.panel, history.settings.periods
    if given is not None:
        return np.full(len(panel), given[0] if given else 1.0)
    return np.array([next(iter(timeline.calendar.seasons), 0.0) for timeline in panel.timelines])[panel.timeline_places]


def _repeated(history: History, series: Ints, seen: Ints, rows: Ints, periods: Floats) -> Floats:
    """For each row, the latest value seen that lies whole periods before it, or NaN if all those are gaps."""
    backs = np.maximum(periods - (rows - seen) % periods, 1)  # from the cutoff; a year of weeks is no whole number
    values, gaps = np.full(len(rows), np.nan), np.arange(len(rows))
    while len(gaps):
        sources = seen[gaps] - np.rint(backs[gaps]).astype(np.int64)
        values[gaps] = history.at(history.outcomes, series[gaps], sources)
        gaps = gaps[np.isnan(values[gaps]) & (sources > 0)]
        backs[gaps] += periods[gaps]
    return values
