"""Show a calendar's rows as the user's own kind of time."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Ints
from yoin._base.time_units import DAY
from yoin.timeseries.calendars.grids import Calendar, Steps, periods_of
from yoin.timeseries.observations import Rows
from yoin.timeseries.times.zones import wall_clock


@dataclass
class Timeline:
    """A calendar, and how to show its times. Times closer than a day apart are held in UTC if they have a zone."""

    calendar: Calendar
    zone: str | None = None
    offset: int | None = None  # the latest from UTC, for a zone that has no name
    in_utc: bool = False
    offset_changes: tuple[tuple[int, int], ...] = ()  # for a zone that has no name: from each instant on, its offset

    @property
    def is_dated(self) -> bool:
        return not isinstance(self.calendar, Steps)

    def own_times(self, given: Rows) -> Any:
        """Those of the table's rows, on the clock that the calendar keeps."""
        return given.instants if self.in_utc else given.times

    def rows(self, times: Any, utc_offsets: Ints | None, in_periods: bool) -> tuple[Ints, Any]:
        """Each time's row, and whether it has one. With `in_periods`, that of the period which holds it."""
        if self.in_utc:
            times = times - (self.offset if utc_offsets is None else utc_offsets)
        if in_periods:
            return periods_of(times, self.calendar), np.ones(len(times), dtype=np.bool_)
        return self.calendar.rows(times)

    def utc_offsets(self, instants: Ints) -> Ints:
        if self.zone:
            return wall_clock(instants, self.zone) - instants
        starts, offsets = np.array(self.offset_changes or [(0, self.offset or 0)], dtype=np.int64).T
        return offsets[np.maximum(np.searchsorted(starts, instants, side="right") - 1, 0)]

    def wall_times(self, rows: Ints) -> Any:
        """As numbers: microseconds on the wall clock, if it is dated."""
        times = self.calendar.times(rows)
        return times + self.utc_offsets(times) if self.in_utc else times

    def times(self, rows: Ints) -> Any:
        """An array of numbers or of datetime64, or for a zone a DatetimeIndex."""
        values = self.calendar.times(rows)
        if not self.is_dated:
            return values
        if self.offset is None:
            return values.view("M8[us]")
        zone = self.zone or datetime.timezone(datetime.timedelta(microseconds=self.offset))
        index = pd.DatetimeIndex(values.view("M8[us]"))
        if self.in_utc:
            return index.tz_localize("UTC").tz_convert(zone)
        return index.tz_localize(zone, ambiguous=np.ones(len(index), dtype=bool), nonexistent="shift_forward")


def spelled(time: Any) -> str:
    """One time, for a message."""
    if isinstance(time, float):
        return f"{time:.10g}"
    return str(np.datetime_as_string(np.datetime64(int(time), "us"), "D" if time % DAY == 0 else "s"))
