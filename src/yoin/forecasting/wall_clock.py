"""People keep to the wall clock. So a series of hours is forecast on that clock's rows, and then put back."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.time_units import HOUR
from yoin.timeseries.calendars.grids import Clock
from yoin.timeseries.panel.timeline import Timeline


class WallClock(NamedTuple):
    rows: Ints  # for each of a series' rows and those that follow it, its row on the wall clock
    length: int  # of the series

    @property
    def wall_length(self) -> int:
        return int(self.rows[: self.length].max()) + 1

    def on_wall(self, values: Floats) -> Floats:
        """The hour that the clocks skip is NaN, and of one that they repeat, the first counts."""
        rows, firsts = np.unique(self.rows[: len(values)], return_index=True)
        moved = np.full((rows[-1] + 1, *values.shape[1:]), np.nan)
        moved[rows] = values[firsts]
        return moved

    def own_rows(self, wall_rows: Ints) -> Ints:
        return np.searchsorted(np.maximum.accumulate(self.rows), wall_rows)

    def steps(self, wall_cutoff: int | Ints, cutoff: int | Ints, horizon: int) -> Ints:
        """The wall clock's step for each of the series' own after a cutoff."""
        ahead = self.rows[np.asarray(cutoff)[..., None] + np.arange(horizon)]
        return np.maximum(ahead - np.asarray(wall_cutoff)[..., None], 0)


def wall_clock_of(timeline: Timeline, start: int, length: int, ahead: int) -> WallClock | None:
    """None if the clocks do not change."""
    calendar = timeline.calendar
    if not (timeline.in_utc and isinstance(calendar, Clock) and calendar.open_slots is None and calendar.step <= HOUR):
        return None
    rows = np.arange(length + ahead)
    offsets = timeline.utc_offsets(calendar.times(start + rows))
    shifts = (offsets - offsets[0]) // calendar.step
    if not shifts.any():
        return None
    return WallClock(np.maximum(rows + shifts, 0), length)
