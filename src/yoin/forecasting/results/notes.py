"""What was repaired and what was found in one series, in words."""

from collections.abc import Iterator

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.time_units import DAY
from yoin.errors import option
from yoin.forecasting.ensemble.findings import Findings, OtherReadings
from yoin.forecasting.ensemble.stages import Prediction
from yoin.forecasting.preprocessing.batch import MIN_ROWS
from yoin.forecasting.results.history import History
from yoin.forecasting.results.wording import iso_times
from yoin.io.columns import listed
from yoin.timeseries.calendars.day_rules import MONTH_NAMES
from yoin.timeseries.calendars.grids import Months, month_numbers

_MAX_LISTED = 8
_NOTABLE_CHANCE = 0.25  # that a single row comes again; any series has some that might


def notes_on(history: History, series: int, prediction: Prediction, values: Floats) -> list[str]:
    """`prediction` is this series' alone, and `values` are its table's numbers."""
    if series in history.panel.ended:  # among totals its forecast is zero, whatever was found
        return history.panel.notes[series]
    return [
        *history.panel.notes[series],
        *_repairs(history, series, prediction.findings),
        *_idle_events(history, series, prediction.findings),
        *_cautions(history, series, prediction, values),
    ]


def events_of(findings: Findings) -> dict[str, str]:
    """Each event of the calendar that was found, with its effect and the days that have it."""
    return {event.name: event.in_words for event in findings.events}


def times_of(history: History, series: int, rows: Ints) -> list[str]:
    return iso_times(history.panel.timeline_of(series), history.panel.starts[series] + rows)


def _repairs(history: History, series: int, findings: Findings) -> Iterator[str]:
    if gaps := int(np.isnan(history.panel.values_of(series)).sum()):
        yield f"Filled {gaps:,} absent or empty value(s)."
    if count := len(findings.outliers):
        more = f" and {count - _MAX_LISTED:,} earlier" if count > _MAX_LISTED else ""
        times = times_of(history, series, findings.outliers[-_MAX_LISTED:])
        yield f"Set aside {count:,} outlier(s): {', '.join(times)}{more}."
    if events := [f"{name} ({size})" for name, size in events_of(findings).items()]:
        more = f"; and {len(events) - _MAX_LISTED} more" if len(events) > _MAX_LISTED else ""
        yield f"Found events that recur: {'; '.join(events[:_MAX_LISTED])}{more}."
    if findings.closed_steps:
        yield f"It is always zero at some times, and so is the forecast in {findings.closed_steps} step(s)."
    if findings.borrows_season:
        yield "It is too short to show a season, so it takes that of the table's other series."
    if unlaunched := int(findings.unlaunched):
        yield f"Left out its first {unlaunched:,} row(s), which are zeros before its first sale."
    if (values := int((~np.isnan(history.panel.values_of(series))).sum())) < MIN_ROWS:
        yield f"It has only {values} value(s), so its forecast is a rough one."
    if window := int(findings.window):
        yield f"Learned from the latest {window:,} rows."


def _idle_events(history: History, series: int, findings: Findings) -> Iterator[str]:
    """The user's events that have no effect on this series, and why."""
    panel, given = history.panel, history.panel.events.of(series)
    if not given:
        return
    rows = panel.starts[series] + np.array([0, panel.lengths[series] - 1])
    starts, ends = history.row_spans(panel.timeline_of(series), rows)
    idle = sorted(given.keys() - events_of(findings).keys())
    unseen = [
        name for name in idle if not ((given[name].days >= starts[0] // DAY) & (given[name].days * DAY < ends[1])).any()
    ]
    if unseen:
        yield f"The event(s) {listed(unseen)} never fell in its past, and so have no effect on its forecast."
    if faint := [name for name in idle if name not in unseen]:
        yield f"The event(s) {listed(faint)} made no difference that could be told from noise or from its season."


def _cautions(history: History, series: int, prediction: Prediction, values: Floats) -> Iterator[str]:
    findings, distribution, bounds = prediction.findings, prediction.distribution, history.settings.bounds
    yield from _readings(history, series, findings.readings)
    columns = zip(history.panel.input_columns, findings.outside, strict=False)
    outside = dict.fromkeys(column.name for column, is_outside in columns if is_outside)
    if outside and not history.is_total[series]:  # whose inputs are only the average of its parts'
        yield f"The future of {listed(outside)} is far outside its past, so its effect there is uncertain."
    if unseen := _months_never_seen(history, series, len(values)):
        yield f"It has never had a value in {', '.join(unseen)}, so the forecast for those months is a guess."
    # An interval that stops at zero is no news, unless the user set that bound.
    values = values if bounds else distribution.median[:, None]
    is_at_bound = (values == distribution.low) | (values == distribution.high)
    is_all_zero = findings.is_exact and not history.panel.values_of(series).any()
    clipped = int(is_at_bound.any(axis=1).sum()) - findings.closed_steps
    if clipped > 0 and not (findings.is_intermittent or is_all_zero or history.has_ended[series]):
        why = "the given bounds" if bounds else "zero, as the series was never negative"
        yield f"Clipped the forecast or its interval in {clipped} step(s) at {why} (see {option('bounds')})."


def _readings(history: History, series: int, readings: OtherReadings) -> Iterator[str]:
    both = "The forecast weighs both, and its interval allows for them."
    if history.has_ended[series]:
        return
    if readings.zero_rows:
        yield (
            f"It was zero in its last {readings.zero_rows:,} row(s). That may be a stock-out or an outage that is over "
            f"within the horizon ({1 - readings.still_out:.0%}), or its end ({readings.still_out:.0%}). {both}"
        )
    elif readings.jump_rows:
        yield (
            f"Its last {readings.jump_rows:,} row(s) may be a passing blip ({1 - readings.new_level:.0%}) "
            f"or a new level ({readings.new_level:.0%}). {both}"
        )
    if readings.recurs > _NOTABLE_CHANCE:
        [time] = times_of(history, series, history.panel.lengths[[series]] + readings.recurring_step)
        yield (
            f"It stood out one cycle before {time}. That may be a season ({readings.recurs:.0%}) "
            f"or an accident ({1 - readings.recurs:.0%}). {both}"
        )


def _months_never_seen(history: History, series: int, horizon: int) -> list[str]:
    values, timeline = history.panel.values_of(series), history.panel.timeline_of(series)
    is_coarse = isinstance(timeline.calendar, Months) and timeline.calendar.step > 3
    if not timeline.is_dated or is_coarse or not np.isnan(values).any():
        return []
    months = month_numbers(timeline.wall_times(history.panel.starts[series] + np.arange(len(values) + horizon)))
    if months[len(values) - 1] - months[0] < 12:
        return []
    unseen = np.setdiff1d(months[len(values) :] % 12, months[: len(values)][~np.isnan(values)] % 12)
    return [MONTH_NAMES[month] for month in unseen]
