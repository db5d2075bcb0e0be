"""The series that were forecast or tested: which are totals, which have ended, and whether their values add up."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.time_units import DAY, WEEK
from yoin.forecasting.ignoring import without_stretches
from yoin.forecasting.settings import Settings
from yoin.io.columns import folded
from yoin.timeseries.calendars.grids import Clock, periods_of, weekdays
from yoin.timeseries.calendars.spans import first_days
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.timeline import Timeline
from yoin.timeseries.panel.totals import LATE

_LEVEL_NAME = re.compile(
    r"\b(te?mp(erat\w*)?|t(min|max|avg)|celsius|fahrenheit|price|rate|ratio|share|index|level|percent\w*|pct|average"
    r"|avg|mean|humidity|pressure|speed|cumulative|running|stock|inventory|balance|population)s?\b|[%°]"
)
_AMOUNT_NAME = re.compile(r"\b(sale|sold|unit|qty|quantity|demand|order|revenue|turnover|amount|volume|count)s?\b")
_ENDING = re.compile(r"(?i)(?<![a-z])((week)?end(ing|ed)?|w/e)(?![a-z])")  # as in "week ending"
_STARTING = re.compile(r"(?i)start|begin|commenc|(?<![a-z])w/c(?![a-z])")
_UNLIKE_SIZES = 5.0  # a shop may sell ten times as much as another, but one city is not ten times as warm
_LONG_RISE = 20  # rows
_RECENT = 100  # rows, by which a series' size is judged


@dataclass(eq=False)
class History:
    """`panel` has the table's series and then any totals, whose parts are the rows of the sparse `members`."""

    panel: Panel
    members: Any
    settings: Settings
    columns: Columns
    aggregate: str | None

    @property
    def totals(self) -> int:
        return 0 if self.members is None else self.members.shape[0]

    @cached_property
    def is_total(self) -> Bools:
        return np.arange(len(self.panel)) >= len(self.panel) - self.totals

    @cached_property
    def lengths(self) -> Ints:
        return self.panel.lengths

    @cached_property
    def own_lengths(self) -> Ints:
        """Without the zeros as which a series that has ended goes on among totals."""
        lengths = self.lengths.copy()
        for series in self.panel.ended:
            lengths[series] = np.flatnonzero(self.panel.values_of(series)).max(initial=0) + 1
        return lengths

    @cached_property
    def places(self) -> dict[Any, int]:
        return {name: place for place, name in enumerate(self.panel.names)}

    @cached_property
    def outcomes(self) -> Floats:
        """The panel's values, but for those in the stretches to ignore."""
        return without_stretches(self.panel, self.settings.ignore)

    def at(self, values: Floats, series: Ints, rows: Ints) -> Floats:
        """Of values that are laid out as the panel's, with NaN for a row outside its series."""
        is_inside = (rows >= 0) & (rows < self.lengths[series])
        return np.where(is_inside, values[self.panel.offsets[series] + np.where(is_inside, rows, 0)], np.nan)

    @property
    def has_one_unit(self) -> bool:
        """Different targets may be in different units, and then have no sum."""
        return len(self.columns.targets) == 1

    @cached_property
    def sizes(self) -> Floats:
        """Each series' mean absolute value of late."""
        series = np.arange(len(self.panel))[:, None]
        recent = np.abs(self.at(self.panel.values, series, self.lengths[series] - np.arange(1, _RECENT + 1)))
        return np.nansum(recent, axis=1) / np.maximum((~np.isnan(recent)).sum(axis=1), 1)

    @cached_property
    def is_whole(self) -> Bools:
        """For each series, whether it holds counts: whole numbers, none of them negative."""
        return ~self._has(self.panel.values % 1 > 0) & ~self.has_negatives

    @cached_property
    def has_negatives(self) -> Bools:
        return self._has(self.panel.values < 0)

    @cached_property
    def is_amount(self) -> Bools:
        """For each series, whether its values add up, as sales do and temperatures do not.

        It is a heuristic, which only chooses between a sum and an average: what the user asked for, or else the name
        of the column, or else whether the values look like amounts.
        """
        count = len(self.panel)
        if self.settings.totals or self.aggregate:
            return np.full(count, self.settings.totals or self.aggregate == "sum")
        # A series that has risen and never fallen is a running total already.
        changes = np.diff(self.panel.values, prepend=np.nan)
        changes[self.panel.offsets[:-1]] = np.nan
        is_running = self._has(changes > 0) & ~self._has(changes < 0) & (self.lengths >= _LONG_RISE)
        if not self.has_one_unit:
            return ~is_running & list(map(_is_named_amount, self.panel.names, self.is_whole.tolist()))
        differ = not self.has_negatives.any() and self.sizes.max() > _UNLIKE_SIZES * self.sizes.min()
        is_amount = _is_named_amount(self.columns.targets[0], bool(self.is_whole.all() or differ))
        return np.full(count, is_amount and not is_running.all())

    @cached_property
    def periods_behind(self) -> Ints:
        """For each series, how many of its periods the table goes on after it."""
        panel, behind = self.panel, np.zeros(len(self.panel), dtype=np.int64)
        if not panel.timelines[0].is_dated:
            return behind
        last_rows, groups = panel.starts + self.lengths - 1, list(panel.by_timeline(np.arange(len(panel))))
        latest = max(timeline.calendar.times(last_rows[series]).max() for timeline, series in groups)
        for timeline, series in groups:
            behind[series] = periods_of(np.array([latest]), timeline.calendar) - last_rows[series]
        return behind.clip(min=0)

    @cached_property
    def has_ended(self) -> Bools:
        """Among totals, a series that has ended goes on as zeros."""
        return (self.periods_behind > LATE) | np.isin(np.arange(len(self.panel)), self.panel.ended)

    def names_last_day(self, timeline: Timeline) -> bool:
        """Whether a row of several days is dated by the last of them, and not by the first.

        Its column's name may say. Failing that, as for the calendar's effects, a week ends on a Friday or a weekend.
        """
        names, calendar = " ".join(map(str, self.columns.time)), timeline.calendar
        if self.aggregate is not None or _STARTING.search(names) or not isinstance(calendar, Clock):
            return False
        is_late_in_week = calendar.step % WEEK == 0 and weekdays(calendar.times(np.zeros(1, dtype=np.int64)))[0] >= 4
        return bool(_ENDING.search(names) or is_late_in_week)

    def row_spans(self, timeline: Timeline, rows: Ints) -> tuple[Ints, Ints]:
        """On the wall clock, where each of a dated timeline's rows starts and ends."""
        calendar = timeline.calendar
        if not isinstance(calendar, Clock):
            starts, ends = (first_days(calendar, each, self.panel.in_periods) for each in (rows, rows + 1))
            return starts * DAY, ends * DAY
        starts = timeline.wall_times(rows)
        if calendar.step >= DAY:
            starts = starts // DAY * DAY - (calendar.step - DAY) * self.names_last_day(timeline)
        return starts, starts + calendar.step

    def _has(self, flags: Bools) -> Bools:
        return np.logical_or.reduceat(flags, self.panel.offsets[:-1])


def _is_named_amount(name: Any, otherwise: bool) -> bool:
    words = folded(name)
    return not _LEVEL_NAME.search(words) and (bool(_AMOUNT_NAME.search(words)) or otherwise)
