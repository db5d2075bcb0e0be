"""One row that dwarfs all else that is odd in its window, such as a huge order, is kept out of the regression.

It would enlarge whichever event it fell in, and the event's other times would then seem to call for further ones.
"""

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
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
    is_seen, events = sample.is_seen[sample.offsets[window] : sample.offsets[window + 1]], almanac.events
    edges = almanac.periods.edges[sample.first_periods[window] :][: len(is_seen) + 1]
    named = np.append(np.arange(almanac.users[1]), np.arange(*sample.own_events[window]))
    counts = events.offsets[named + 1] - events.offsets[named]
    days, owners = events.days[ranges(events.offsets[named], counts)], np.tile(np.repeat(named, counts), 2)
    rows = np.searchsorted(edges, np.append(days, days + almanac.spans.lag), side="right") - 1
    is_elsewhere = np.append(is_seen, False)[rows] & (np.abs(rows - place) > _NEIGHBOURS)
    return {Kind(kind) for kind in almanac.kinds[np.setdiff1d(owners[rows == place], owners[is_elsewhere])]}
