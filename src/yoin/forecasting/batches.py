"""Cut a panel into batches. They depend on the data alone, so the number of workers changes no bit of the result."""

from collections.abc import Iterator

import numpy as np

from yoin._base import Ints
from yoin._base.time_units import DAY
from yoin.forecasting.calendars import PanelCalendars
from yoin.forecasting.preprocessing.batch import Batch, Known
from yoin.forecasting.preprocessing.preparation import window_lengths
from yoin.forecasting.preprocessing.seasons import MAX_SEASONS
from yoin.forecasting.preprocessing.windows import Windows
from yoin.forecasting.settings import MAX_HORIZON, Settings
from yoin.timeseries.calendars.grids import Calendar, Clock, Months
from yoin.timeseries.panel.panel import Panel

MAX_JOINT = 8  # targets; a vector autoregression of more has too many weights for most series
_SHARED_ROWS = 0.8  # of the fullest series' values, which all of a group must have
# A batch's size, in rows at all its origins. A step of the horizon and an origin itself count as so many rows.
_BATCH_ROWS, _STEP_ROWS, _ORIGIN_ROWS = 400_000, 12, 100


def horizons_of(panel: Panel, settings: Settings) -> Ints:
    """For each series: the one given, or as many steps as its inputs are known ahead, or its calendar's."""
    if settings.horizon:
        return np.full(len(panel), settings.horizon)
    usual = np.array([timeline.calendar.default_horizon for timeline in panel.timelines])[panel.timeline_places]
    future = np.full(len(panel), panel.future_lengths.min()) if settings.totals else panel.future_lengths
    return np.where(future, future.clip(max=MAX_HORIZON), usual)


class Batches:
    def __init__(self, panel: Panel, settings: Settings) -> None:
        self.panel, self.settings = panel, settings
        self.lengths, self.groups = panel.lengths, _joint_groups(panel)
        endings = np.column_stack([panel.timeline_places, panel.starts + self.lengths])
        self.cohorts = np.unique(endings, axis=0, return_inverse=True)[1].ravel()
        self.calendars = [timeline.calendar for timeline in panel.timelines]
        periods = [calendar.seasons if settings.periods is None else settings.periods for calendar in self.calendars]
        self.periods = np.array([(*own, *[0.0] * MAX_SEASONS)[:MAX_SEASONS] for own in periods])[panel.timeline_places]
        self.rows_a_day = np.array([_rows_a_day(calendar) for calendar in self.calendars])[panel.timeline_places]
        self.first_steps = np.array(list(map(_first_step, self.calendars)))[panel.timeline_places] + panel.starts
        self.on_calendars = PanelCalendars(panel, settings)

    def by_horizon(self, horizons: Ints) -> Iterator[tuple[int, Ints]]:
        """Each horizon with its series, in an order that does not depend on that of the table's rows."""
        panel = self.panel
        order = np.array(sorted(range(len(panel)), key=lambda series: str(panel.names[self.groups[series]])))
        for horizon in np.unique(horizons):
            yield int(horizon), order[horizons[order] == horizon]

    def cuts(self, series: Ints, horizon: int, origins: int) -> list[Ints]:
        """Places among `series`, for each batch. A group stays together."""
        rows = np.minimum(self.lengths[series], window_lengths(self.periods[series])) * (
            1 + self.panel.inputs.shape[1] // 8
        )
        sizes = (rows + _STEP_ROWS * horizon + _ORIGIN_ROWS) * origins * (1 + self.panel.observed.shape[1])
        numbers = np.maximum.accumulate(np.where(self._leads(series), (sizes.cumsum() - sizes) // _BATCH_ROWS, 0))
        return np.split(np.arange(len(series)), np.flatnonzero(np.diff(numbers)) + 1)

    def batch(self, series: Ints, horizon: int, shares: bool = False) -> Batch:
        """The series, and after them each group's observed columns, as further series of that group.

        With `shares`, they get the events that the whole table shows, which no backtest may see.
        """
        panel, settings = self.panel, self.settings
        columns = [panel.values_of(own) for own in series.tolist()]
        owners = list(range(len(series)))
        for place in np.flatnonzero(self._leads(series)).tolist() if panel.observed.shape[1] else []:
            for column in panel.observed[panel.offsets[series[place]] : panel.offsets[series[place] + 1]].T:
                columns.append(column if not np.isnan(column[:10_000]).all() else np.zeros(len(column)))
                owners.append(place)
        members = series[owners]
        layout = Windows(np.array([len(column) for column in columns]), self.first_steps[members])
        return Batch(
            layout,
            np.concatenate(columns),
            self.periods[members],
            horizon,
            (np.cumsum(self._leads(series)) - 1)[owners],
            periods_given=settings.periods is not None,
            bounds=settings.bounds,
            seed=settings.seed,
            reservoir=settings.reservoir,
            known=self._known(members, horizon, shares),
            phases=self._phases(members),
            cohorts=self.cohorts[members],
            ceilings=np.append(panel.ceilings[series], [np.inf] * (len(members) - len(series))),
            helpers=len(columns) - len(series),
        )

    def _leads(self, series: Ints) -> np.ndarray:
        return np.diff(self.groups[series], prepend=-1) != 0

    def _known(self, series: Ints, horizon: int, shares: bool) -> Known | None:
        panel, needs_times = self.panel, bool(self.rows_a_day[series].any())
        calendars = self.on_calendars.of(series, horizon, shares)
        if not panel.inputs.shape[1] and not needs_times and calendars is None:
            return None
        layout = Windows(self.lengths[series] + horizon)
        # A backtest's last origins look past the inputs' end, where they have no outcomes either.
        rows = layout.positions + layout.each(panel.input_offsets[series])
        return Known(
            layout,
            panel.inputs[np.minimum(rows, layout.each(panel.input_offsets[series + 1] - 1))],
            self.on_calendars.times(series, horizon) if needs_times else None,
            self.rows_a_day[series],
            self.on_calendars.days_off(series, horizon) if needs_times else None,
            calendars,
        )

    def _phases(self, series: Ints) -> Ints:
        first_steps, periods = np.floor(self.first_steps[series]), self.periods[series, 0]
        has_phase = ~np.isnan(first_steps) & (periods > 0) & (periods % 1 == 0)
        return np.where(has_phase, first_steps % np.maximum(periods, 1), -1).astype(np.int64)


def _rows_a_day(calendar: Calendar) -> float:
    return calendar.rows_a_day if isinstance(calendar, Clock) and calendar.step <= DAY else 0.0


def _first_step(calendar: Calendar) -> float:
    """Its row 0, in such steps since 1970, so that calendars of one kind can be lined up."""
    if isinstance(calendar, Months) or (isinstance(calendar, Clock) and calendar.open_slots is None):
        return calendar.origin / calendar.step
    return np.nan


def _joint_groups(panel: Panel) -> Ints:
    """For each series, the first of those that it is forecast with: a few targets that have nearly the same rows."""
    groups = np.arange(len(panel))
    alike: dict[tuple[int, ...], list[int]] = {}
    keys = np.column_stack([panel.sources, panel.timeline_places, panel.starts, panel.lengths])
    for series in np.flatnonzero(np.bincount(panel.sources)[panel.sources] > 1):
        alike.setdefault(tuple(keys[series]), []).append(int(series))
    for members in (members for members in alike.values() if len(members) <= MAX_JOINT):
        present = ~np.isnan([panel.values_of(member) for member in members])
        if present.all(axis=0).sum() >= _SHARED_ROWS * present.sum(axis=1).max():
            groups[members] = members[0]
    return groups
