"""Numbers, periods and times in plain words, the same for the terminal and the page."""

import numpy as np
import pandas as pd

from yoin._base.time_units import DAY
from yoin.forecasting.results.labels import period_name
from yoin.timeseries.calendars.grids import Clock, Months
from yoin.timeseries.panel.timeline import Timeline, spelled

_LARGE = {"trillion": 1e12, "billion": 1e9, "million": 1e6}


def amount(value: float, precision: float = np.inf) -> str:
    """Three significant digits, or more if a difference of `precision` would else not show."""
    if not value or not 1e-6 <= abs(value) < 1e15:
        return f"{value + 0.0:.3g}"
    word, unit = next(((f" {word}", unit) for word, unit in _LARGE.items() if abs(value) >= unit), ("", 1.0))
    step = max(min(abs(value) / 100, precision / 3), abs(value) * 1e-9)
    decimals = -int(np.floor(np.log10(step / unit)))
    text = f"{round(value / unit, decimals):,.{max(decimals, 0)}f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text) + word


def percent(value: float) -> str:
    """Without its sign."""
    if abs(value) < 0.0005:
        return "under 0.1%"
    return f"{abs(value):.1%}" if abs(value) < 0.0995 else f"{abs(value):,.0%}"


def periods(timeline: Timeline, count: int) -> str:
    return period_name(timeline) if count == 1 else f"{count:,} {period_name(timeline)}s"


def when(timeline: Timeline, row: int) -> str:
    """The time of a timeline's row, as in March 2024 or 5 March 2024."""
    [time], calendar = timeline.wall_times(np.array([row])), timeline.calendar
    if not timeline.is_dated:
        return f"step {time:.10g}"
    time = pd.Timestamp(np.datetime64(int(time), "us"))
    if isinstance(calendar, Months):
        return str(time.year) if calendar.step == 12 else f"{time.month_name()} {time.year}"
    clock = f", {time:%H:%M}" if _has_time_of_day(timeline) else ""
    return f"{time.day} {time.month_name()} {time.year}{clock}"


def iso_times(timeline: Timeline, rows: np.ndarray) -> list[str]:
    """The times of a timeline's rows, as in 2024-03-05. In rows shorter than a day, midnight has its time too."""
    times = timeline.wall_times(rows).tolist() if len(rows) else []
    if _has_time_of_day(timeline):
        return np.datetime_as_string(np.array(times, dtype="M8[us]"), "s").tolist()
    return [spelled(time if timeline.is_dated else float(time)) for time in times]


def _has_time_of_day(timeline: Timeline) -> bool:
    return isinstance(timeline.calendar, Clock) and timeline.calendar.step < DAY


def number(value: float) -> str:
    """For a table's cell."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e10 else f"{value:.3g}"


def signed(value: float) -> str:
    return f"{'+' if value > 0 else ''}{amount(value)}"
