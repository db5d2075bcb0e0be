"""Choose the cutoffs, and gather the series that share each one into a window."""

import datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Ints
from yoin.errors import InputError, option, setting
from yoin.forecasting.evaluation.whole_table import WholeTable
from yoin.forecasting.spans import dated_span, microseconds, numbered_span
from yoin.timeseries.calendars.grids import periods_of
from yoin.timeseries.panel.placing import MIN_VALUES
from yoin.timeseries.panel.timeline import Timeline, spelled

MAX_WINDOWS = 10_000


class Cutoffs(NamedTuple):
    """Pairs of a series and the number of its rows that a fit has seen."""

    series: Ints
    seen: Ints


class Window(NamedTuple):
    """One fit, on the table's rows up to `row` of `timeline`, and the series that are scored on it."""

    timeline: Timeline
    row: int
    horizon: int
    series: Ints
    seen: Ints

    @property
    def cutoff(self) -> str:
        return spelled_row(self.timeline, self.row)


def spelled_row(timeline: Timeline, row: int) -> str:
    time = timeline.wall_times(np.array([row])).item()
    return spelled(time if timeline.is_dated else float(time))


def rolling_cutoffs(whole: WholeTable, count: int, step: int | None) -> Cutoffs:
    """The last window ends with the table, or where most series end earlier, with each series."""
    panel, parts = whole.panel, []
    for _, series in panel.by_timeline(np.arange(len(panel))):
        horizon, lengths = int(whole.horizons[series[0]]), whole.lengths[series]
        ends = panel.starts[series] + lengths
        end_together = np.mean(ends > ends.max() - horizon) >= 0.5
        if end_together:
            lengths = ends.max() - panel.starts[series]
        # The first fit should still see half of a typical series.
        room = int(np.median(lengths)) // 2 - horizon
        spacing = step or int(np.clip(room // max(count - 1, 1), 1, horizon))
        seen = lengths - horizon - spacing * np.arange(count)[:, None]
        is_kept = seen >= MIN_VALUES
        if end_together:  # so that a series which a window lacks is reported
            is_kept |= is_kept.any(axis=1, keepdims=True)
        parts.append((np.broadcast_to(series, seen.shape)[is_kept], seen[is_kept]))
    cutoffs = Cutoffs(*map(np.concatenate, zip(*parts, strict=True)))
    if not len(cutoffs.series):
        raise InputError(
            f"The longest series has {whole.lengths.max():,} rows, too few to hold back {whole.horizons.min():,} "
            f"for a test: give a shorter {option('horizon')}."
        )
    return cutoffs


def given_cutoffs(whole: WholeTable, times: list[Any]) -> Cutoffs:
    panel, parts = whole.panel, []
    for time in times:
        seen = np.empty(len(panel), dtype=np.int64)
        for timeline, series in panel.by_timeline(np.arange(len(panel))):
            seen[series] = _last_row(whole, timeline, time) + 1 - panel.starts[series]
        if not ((seen >= MIN_VALUES) & (seen < whole.lengths)).any():
            longest = int(whole.lengths.argmax())
            rows = panel.starts[longest] + np.array([MIN_VALUES - 1, whole.lengths[longest] - 2])
            first, last = (spelled_row(panel.timeline_of(longest), row) for row in rows)
            raise InputError(
                f"{setting('cutoffs', str(time))} leaves nothing to learn from, or nothing to test on: "
                f"give a time from {first} to {last}."
            )
        parts.append(seen)
    return Cutoffs(np.tile(np.arange(len(panel)), len(times)), np.concatenate(parts))


def with_those_of_totals(whole: WholeTable, pairs: pd.DataFrame) -> Cutoffs:
    """Pairs of a series and its rows seen, and every total at each of their times."""
    series, seen, starts = pairs["series"].to_numpy(), pairs["seen"].to_numpy(), whole.panel.starts
    totals, ends = np.flatnonzero(whole.history.is_total), np.unique(starts[series] + seen)
    seen_by_totals = (ends - starts[totals, None]).ravel()
    return Cutoffs(np.append(series, np.repeat(totals, len(ends))), np.append(seen, seen_by_totals))


def windows_of(whole: WholeTable, cutoffs: Cutoffs, horizons: Ints) -> list[Window]:
    """In the order of time. `horizons` has each series' own."""
    panel = whole.panel
    is_testable = (cutoffs.seen < whole.lengths[cutoffs.series]) & (cutoffs.seen + horizons[cutoffs.series] > 0)
    pairs = pd.DataFrame(cutoffs._asdict())[is_testable].drop_duplicates().sort_values("series", kind="stable")
    series, seen = pairs["series"].to_numpy(), pairs["seen"].to_numpy()
    rows = panel.starts[series] + seen - 1
    times = np.empty(len(series), dtype=np.int64 if whole.is_dated else np.float64)
    for timeline, own in panel.by_timeline(series):
        times[own] = timeline.calendar.times(rows[own])
    calendars = pd.factorize(np.array([timeline.calendar.name for timeline in panel.timelines]))[0]
    keys = pd.DataFrame(
        {"time": times, "calendar": calendars[panel.timeline_places[series]], "horizon": horizons[series]}
    )
    return [
        Window(panel.timeline_of(series[own[0]]), int(rows[own[0]]), int(horizon), series[own], seen[own])
        for (_, _, horizon), own in sorted(keys.groupby(list(keys)).indices.items())
    ]


def _last_row(whole: WholeTable, timeline: Timeline, cutoff: Any) -> int:
    """The last row up to the cutoff. A period is seen whole if the cutoff is its label, or follows all its values."""
    first, last = _span(cutoff, timeline)
    calendar = timeline.calendar
    row = periods_of(np.array([last]), calendar)
    start = calendar.times(row).item()
    if not whole.in_periods or start == first:
        return int(row.item() - (start > last))
    given = whole.observations.rows
    times = timeline.own_times(given)[given.has_value]
    return int(row.item() - ((last < times) & (times < calendar.times(row + 1))).any())


def _span(cutoff: Any, timeline: Timeline) -> tuple[Any, Any]:
    """Its first and last moment, on the clock that the calendar keeps."""
    given = setting("cutoffs", str(cutoff).strip())
    if not timeline.is_dated:
        if numbers := numbered_span(cutoff):
            return numbers
        raise InputError(f"{given} is not allowed: the rows have no dates, so give a number.")
    if times := dated_span(cutoff):
        return _on_own_clock(times[0], timeline), _on_own_clock(times[1], timeline)
    raise InputError(f"{given} is not a time: write it as 2024-03, 2024-03-31 or 2024-03-31T23:00.")


def _on_own_clock(time: pd.Timestamp, timeline: Timeline) -> int:
    moment = np.array([microseconds(time)])
    if timeline.offset is not None and time.tz is not None:
        instant = moment - time.utcoffset() // datetime.timedelta(microseconds=1)
        moment = instant if timeline.in_utc else instant + timeline.utc_offsets(instant)
    elif timeline.in_utc:
        moment = moment - timeline.utc_offsets(moment - timeline.utc_offsets(moment))
    return int(moment.item())
