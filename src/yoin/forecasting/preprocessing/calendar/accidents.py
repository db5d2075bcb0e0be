"""One row that dwarfs all else that is odd in its window, such as a huge order, is kept out of the regression.

It would enlarge whichever event it fell in, and the event's other times would then seem to call for further ones.
"""

import numpy as np

from yoin._base import Floats, Ints
from yoin.forecasting.preprocessing.calendar.almanac import Almanac
from yoin.forecasting.preprocessing.calendar.catalogue import Kind
from yoin.forecasting.preprocessing.calendar.terms import Sample
from yoin.forecasting.preprocessing.windows import Windows

_DWARFS = 2.0  # times the next largest pull
_NEIGHBOURS = 2  # rows on either side, which its own pull reaches
_PLAUSIBLE = np.log(10)  # a holiday that was seen only once may multiply a series by so much


def accidents(almanac: Almanac, sample: Sample, pulls: Floats, residuals: Floats) -> Ints:
    """Those rows, but for any that may be a named event's only time so far."""
    windows, sizes = Windows(np.diff(sample.offsets)), np.abs(pulls)
    largest = windows.max(sizes)
    places = windows.max(windows.positions * (sizes == windows.each(largest))).astype(np.int64)
    others = windows.max(sizes * (np.abs(windows.positions - windows.each(places)) > _NEIGHBOURS))
    rows = []
    for window in np.flatnonzero(largest > _DWARFS * others).tolist():
        row = sample.offsets[window] + places[window]
        kinds = _kinds_seen_only_at(almanac, sample, window, int(places[window]))
        if Kind.USERS not in kinds and not (kinds and residuals[row] < _PLAUSIBLE):
            rows.append(row)
    return np.array(rows, dtype=np.int64)


def _kinds_seen_only_at(almanac: Almanac, sample: Sample, window: int, place: int) -> set[Kind]:
    """Of the named events that fall in that row of the window, and in none that is seen but its neighbours."""
    is_seen, kinds = sample.is_seen[sample.offsets[window] : sample.offsets[window + 1]], set()
    edges = almanac.periods.edges[sample.first_periods[window] :][: len(is_seen) + 1]
    for event in [*range(almanac.users[1]), *range(*sample.own_events[window])]:
        days = almanac.days_of(event)
        rows = np.searchsorted(edges, np.append(days, days + almanac.spans.lag), side="right") - 1
        rows = rows[(rows >= 0) & (rows < len(is_seen))]
        if place in rows and np.abs(rows[is_seen[rows]] - place).max() <= _NEIGHBOURS:
            kinds.add(Kind(almanac.kinds[event]))
    return kinds
