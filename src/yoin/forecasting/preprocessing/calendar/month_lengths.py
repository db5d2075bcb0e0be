"""29 February, in a monthly sum. A monthly level, such as a price, does not grow with its month, and gets nothing.

A sum shows itself by the zigzag of 31, 28, 31 and 30 days in its season, even if it has not seen a leap year.
"""

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.time_units import DAY
from yoin.forecasting.preprocessing.calendar.evidence import belief
from yoin.forecasting.preprocessing.windows import Windows
from yoin.timeseries.calendars.grids import month_numbers
from yoin.timeseries.calendars.spans import Spans

_FEBRUARY = 28.25
_DEGREES = 6  # about what is independent among the second differences of twelve months
_THRESHOLD = np.array(2.0)


def leap_effects(windows: Windows, logs: Floats, is_seen: Bools, spans: Spans, periods: Ints) -> Floats:
    """In logs, at each row: how much longer than usual its month is, as far as the series is a sum over days."""
    days, months = np.diff(spans.edges), month_numbers(spans.edges[:-1] * DAY) % 12
    counted = is_seen[2:] & is_seen[1:-1] & is_seen[:-2] & (windows.positions[2:] >= 2)
    cells = (12 * windows.each(np.arange(len(windows))) + months[periods])[2:][counted]
    counts, bends, length_bends = (
        np.bincount(cells, weights, 12 * len(windows)).reshape(-1, 12)
        for weights in (None, np.diff(logs, 2)[counted], np.diff(np.log(days)[periods], 2)[counted])
    )
    as_level, as_sum = ((part**2 / np.maximum(counts, 1)).sum(axis=1) + 1e-12 for part in (bends, bends - length_bends))
    shares = belief(_DEGREES * np.log(as_level / as_sum), _THRESHOLD) * counts.all(axis=1)
    return np.asarray(windows.each(shares) * np.where(days < 30, np.log(days / _FEBRUARY), 0.0)[periods])
