"""Give each row its place on a calendar, one row to a place, and say what stands in the way."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Bools, Ints
from yoin._base.ragged import ranges
from yoin._base.time_units import DAY, HOUR
from yoin.errors import InputError, option, setting
from yoin.timeseries.calendars.frequency import sorted_distinct
from yoin.timeseries.calendars.grids import Clock, Steps, month_numbers, periods_of, weekdays
from yoin.timeseries.panel.batch import Log, SeriesRows, groups_of, run_starts
from yoin.timeseries.panel.resampling import aggregated, frequency_name, incomplete_ends, period_calendar
from yoin.timeseries.panel.sharing import on_timeline, shared_timelines
from yoin.timeseries.panel.strays import fail_strays
from yoin.timeseries.panel.timeline import Timeline, spelled

MIN_VALUES = 3  # the fewest that show a calendar and a spread
_MANY_BREAKS = 5  # runs of absent rows: fewer are as likely outages as days without a sale


class Placed(NamedTuple):
    batch: SeriesRows
    rows: Ints  # each one's on its series' timeline, rising within the series
    timelines: list[Timeline]
    timeline_places: Ints  # for every series
    covered: tuple[int, int] | None = None  # under a sum, the first and the last period that the table covers in full


def fewest_values(counts: Ints) -> int:
    """A new series can lean on the others of its table, so where one of those has enough values, it needs just one."""
    return 1 if counts.max(initial=0) >= MIN_VALUES else MIN_VALUES


def aggregation_options() -> str:
    return f"{option('freq')} and {option('aggregate')}"


def placed(batch: SeriesRows, freq: Any, aggregate: str | None, log: Log) -> Placed | None:
    """None if no series is left."""
    if freq and batch.rows.times is None:
        raise InputError(f"{option('freq')} needs a column of dates: name it with {option('time')}.")
    places = np.zeros(len(log.has_failed), dtype=np.int64)
    if batch.rows.times is None:
        rows = np.arange(len(batch)) - np.repeat(batch.firsts, batch.lengths)
        return Placed(batch, rows, [Timeline(Steps(1.0, 1.0))], places)

    if (backwards := batch.gaps(batch.rows.instants) < 0).any():
        log.note(batch.series[backwards], "Sorted the rows by time.")
        batch = batch.take(np.lexsort((batch.rows.instants, batch.series)))
    if aggregate != "sum" or len(batch.firsts) == 1:
        counts = np.add.reduceat(batch.gaps(batch.rows.instants) > 0, batch.firsts, dtype=np.int64) + 1
        advice = f"name the time column with {option('time')}"
        log.fail(
            batch.series[batch.firsts],
            (counts < MIN_VALUES) & ((batch.lengths >= MIN_VALUES) | (fewest_values(counts) > 1)),
            lambda place: f"The rows have only {counts[place]} different time(s): {advice}.",
        )
    fail_strays(batch, aggregate == "sum", log)
    batch = log.sound(batch)
    if not len(batch):
        return None
    return _in_periods(batch, freq, aggregate, places, log) if freq else _on_found_calendars(batch, places, log)


def _on_found_calendars(batch: SeriesRows, places: Ints, log: Log) -> Placed | None:
    timelines, own_places = shared_timelines(batch)
    if (is_stranded := own_places < 0).any():
        cause = f"There are fewer than {MIN_VALUES} values, and their times fit the calendar of no other series."
        log.fail(batch.series[batch.firsts], is_stranded, lambda _: cause)
        batch, own_places = log.sound(batch), own_places[~is_stranded]
        if not len(batch):
            return None
    places[batch.series[batch.firsts]] = own_places
    rows, near, exact = np.empty(len(batch), dtype=np.int64), *np.empty((2, len(batch)), dtype=np.bool_)
    lengths = batch.lengths
    for timeline, members in zip(timelines, groups_of(own_places), strict=True):
        which = slice(None) if len(timelines) == 1 else ranges(batch.firsts[members], lengths[members])
        rows[which], near[which], exact[which] = on_timeline(timeline, batch.rows.take(which))

    def off_calendar(place: int) -> str:
        return (
            f"Row {batch.rows.numbers[place]} is at {spelled(batch.rows.times[place])}, off the calendar "
            f"({timelines[places[batch.series[place]]].calendar.name}): correct it, or for irregular times use "
            f"{aggregation_options()}."
        )

    log.fail(batch.series, ~near, off_calendar)
    if batch.rows.times.dtype.kind != "f":
        log.note(batch.series[~exact], "Moved {:,} time(s) to the nearest point of the calendar.")
    return _without_repeats(_in_order(Placed(batch, rows, timelines, places)), log)


def _in_order(given: Placed) -> Placed:
    """Times in the order of UTC may be out of it on the wall clock."""
    if (given.batch.gaps(given.rows) >= 0).all():
        return given
    order = np.lexsort((given.rows, given.batch.series))
    return given._replace(batch=given.batch.take(order), rows=given.rows[order])


def _in_periods(batch: SeriesRows, freq: Any, aggregate: str | None, places: Ints, log: Log) -> Placed:
    timeline = _period_timeline(batch, freq, aggregate)
    periods = periods_of(timeline.own_times(batch.rows), timeline.calendar)
    batch, periods, *_ = _in_order(Placed(batch, periods, [timeline], places))
    if aggregate is None:
        numbers, shared = batch.rows.numbers, batch.gaps(periods) == 0
        shared[batch.lasts] = False
        advice = f"add {setting('aggregate', 'sum')} or mean"
        log.fail(
            batch.series,
            shared,
            lambda place: f"Rows {numbers[place]} and {numbers[place + 1]} fall in one period of {freq}: {advice}.",
        )
        return Placed(batch, periods, [timeline], places)

    covered = None
    if aggregate == "sum":
        batch, covered = _without_partial_periods(batch, periods, timeline, log)
    return Placed(*aggregated(batch, periods, aggregate, log), [timeline], places, covered)


def _without_partial_periods(
    batch: SeriesRows, periods: Ints, timeline: Timeline, log: Log
) -> tuple[SeriesRows, tuple[int, int]]:
    """A sum over a part of a period would look like a collapse. Also return the periods that the table covers."""
    calendar, times = timeline.calendar, timeline.own_times(batch.rows)
    seen = sorted_distinct(times[batch.rows.has_value])
    (first, last), is_partial = periods_of(seen[[0, -1]], calendar), incomplete_ends(seen, calendar)
    series, openings = batch.series[batch.firsts], periods[batch.firsts]
    # A series may also start in the middle of a later period.
    is_late = times[batch.firsts] - calendar.times(openings) >= np.maximum.reduceat(batch.gaps(times), batch.firsts)
    is_late = np.where(openings <= first, is_partial[0], is_late & (periods[batch.lasts] - openings >= MIN_VALUES))
    for own, start in zip(series[is_late].tolist(), calendar.times(openings[is_late]), strict=True):
        log.notes[own].append(f"Left out the incomplete first period, from {spelled(start)}.")
    if is_partial[1]:
        start = calendar.times(np.array([last]))[0]
        log.note(series, f"Left out the incomplete last period, from {spelled(start)}.")
    is_left_out = np.repeat(is_late, batch.lengths) & (periods == np.repeat(openings, batch.lengths))
    rows = replace(batch.rows, values=np.where(is_left_out[:, None], np.nan, batch.rows.values))
    return SeriesRows(batch.series, rows), (int(first + is_partial[0]), int(last - is_partial[1]))


def _period_timeline(batch: SeriesRows, freq: Any, aggregate: str | None) -> Timeline:
    given, is_numbered = batch.rows, batch.rows.times.dtype.kind == "f"
    calendar = period_calendar(freq, 0 if is_numbered else int(given.times.min()), keeps_weekday=aggregate is None)
    if is_numbered != isinstance(calendar, Steps):
        remedy = f"name a column of dates with {option('time')}" if is_numbered else "give a unit too, as in 7D"
        raise InputError(f"{setting('freq', freq)} does not suit these times: {remedy}.")
    if given.utc_offsets is None:
        return Timeline(calendar)
    offset = int(given.utc_offsets[given.instants.argmax()])
    if isinstance(calendar, Clock) and calendar.step <= HOUR:
        # The periods of a zone that is not a whole number of them from UTC still start on its own clock.
        return Timeline(replace(calendar, origin=calendar.origin - offset), given.zone, offset, in_utc=True)
    return Timeline(calendar, given.zone, offset)


def _without_repeats(given: Placed, log: Log) -> Placed:
    batch, starts = given.batch, run_starts(given.batch.series, given.rows)
    if len(starts) == len(batch):
        return given
    cells, kept = np.hstack([batch.rows.values, batch.rows.inputs]), batch.take(starts)
    lowest, highest = np.fmin.reduceat(cells, starts), np.fmax.reduceat(cells, starts)
    counts, conflicts = np.diff(starts, append=len(batch)), (lowest < highest).any(axis=1)
    is_hourly_or_finer = np.array(
        [isinstance(each.calendar, Clock) and each.calendar.step <= HOUR for each in given.timelines]
    )
    in_one_hour = conflicts & (counts == 2) & is_hourly_or_finer[given.timeline_places[kept.series]]
    excused = in_one_hour.copy()
    if in_one_hour.any():
        in_one_hour[in_one_hour] = _within_an_hour(kept.series[in_one_hour], kept.rows.times[in_one_hour])
        excused = in_one_hour & _in_clock_change(kept.rows.times)

    def conflict(place: int) -> str:
        first, second = batch.rows.numbers[starts[place] : starts[place] + 2]
        cause = f"Rows {first} and {second} give different values for {spelled(kept.rows.times[place])}"
        calendar = given.timelines[given.timeline_places[kept.series[place]]].calendar
        if in_one_hour[place] and abs(second - first) > 1 and in_one_hour[place + 1 :][:1].any():
            return (
                f"{cause}, as the clock goes back there: if its zone does so, name that with {option('timezone')}, "
                f"or else take {setting('freq', frequency_name(calendar))} {setting('aggregate', 'mean')}."
            )
        if isinstance(calendar, Steps):
            last_resort = f"count the rows as steps with {setting('time', 'none')}"
        else:
            last_resort = f"use {aggregation_options()}"
        return f"{cause}: remove one, name the series' column with {option('id')}, or {last_resort}."

    log.fail(kept.series, conflicts & ~excused, conflict)
    log.note(kept.series[conflicts], "Averaged {:,} time(s) that occur twice as the clocks go back.")
    log.note(kept.series, "Dropped {:,} repeated row(s).", counts - 1 - conflicts)
    values, inputs = np.split(lowest + (highest - lowest) / 2, [1], axis=1)
    return given._replace(
        batch=SeriesRows(kept.series, replace(kept.rows, values=values, inputs=inputs)), rows=given.rows[starts]
    )


def _within_an_hour(series: Ints, times: Ints) -> Bools:
    """Whether each time is less than an hour after the first of its series on that night."""
    firsts = run_starts(series, (times + HOUR) // DAY)
    return np.asarray(times - np.repeat(times[firsts], np.diff(firsts, append=len(times))) < HOUR)


def _in_clock_change(times: Ints) -> Bools:
    """Whether each time is in the small hours of a Sunday on which clocks go back somewhere."""
    late = times + HOUR  # a few places repeat the last hour of Saturday
    month, week_on, week_back = (month_numbers(late + days * DAY) % 12 + 1 for days in (0, 7, -7))
    last_sunday, first_sunday = month != week_on, month != week_back
    on_the_day = (last_sunday & np.isin(month, (3, 9, 10))) | (first_sunday & np.isin(month, (4, 11)))
    return np.asarray(on_the_day & (weekdays(late) == 6) & (late % DAY <= 5 * HOUR))


def refuse_unwritten_zeros(given: Placed, names: list[Any], target_count: int) -> None:
    """Counts that are never zero, but often absent, may have no rows for their zeros. Only the user can tell."""
    batch, values = given.batch, given.batch.rows.values[:, 0]
    spans = given.rows[batch.lasts] - given.rows[batch.firsts] + 1
    absent = spans - batch.lengths
    if absent.max() < _MANY_BREAKS:
        return
    series = batch.series[batch.firsts]
    is_count = np.logical_and.reduceat(np.isnan(values) | ((values % 1 == 0) & (values != 0)), batch.firsts)
    # A table that writes a zero anywhere in a column writes them all.
    is_count &= ~np.isin(series % target_count, series[~is_count] % target_count)
    smallest = np.fmin.reduceat(np.abs(values), batch.firsts)
    breaks = np.add.reduceat(batch.gaps(given.rows) > 1, batch.firsts, dtype=np.int64)
    nears_zero = smallest <= np.fmax.reduceat(values, batch.firsts) / 2
    # A heuristic: the nearer the counts come to zero, the fewer absent rows it takes. A few long breaks are outages.
    is_often = ((smallest <= 3) & (absent >= 0.05 * spans)) | (nears_zero & (absent >= 0.2 * spans))
    if (is_suspect := is_count & is_often & (breaks >= _MANY_BREAKS)).any():
        place = is_suspect.argmax()
        if freq := frequency_name(given.timelines[given.timeline_places[series[place]]].calendar):
            raise InputError(
                f"{names[series[place]]} has no row for {absent[place]:,} of its {spans[place]:,} periods, and is "
                f"never 0: give {setting('freq', freq)} {setting('aggregate', 'sum')} if those periods had none, "
                f"or {setting('freq', freq)} {setting('aggregate', 'mean')} if their values are unknown."
            )
