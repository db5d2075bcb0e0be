"""Times that are spread over several columns: a year and a week, a date and a period of the day, and so on."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Bools, Floats
from yoin._base.ragged import last_true
from yoin._base.time_units import DAY, MINUTE, SECOND
from yoin.io.cells import TEXT, arrow_text, distinct, is_empty, sample_cells
from yoin.io.columns import column_kind
from yoin.io.dates import has_clock, parse_label
from yoin.io.labels import Grain, full_year
from yoin.timeseries.calendars.grids import month_numbers
from yoin.timeseries.notation import ParseState
from yoin.timeseries.times.day_periods import at_hours, at_periods, at_periods_of_hours
from yoin.timeseries.times.names import FISCAL_NAME, names_any_part, names_part
from yoin.timeseries.times.timestamps import Timestamps, is_month_and_day, read_timestamps

# The parts that may follow each, in the order in which they are looked for.
_NEXT = {
    "year": ["date in year", "month", "week", "quarter", "half", "day of year", "period of year"],
    "month": ["day", "third"],
    "week": ["day"],
    "day": ["clock", "hour", "period"],
    "hour": ["minute", "period"],
    "minute": ["second"],
}
_NEXT |= dict.fromkeys(["date in year", "day of year"], _NEXT["day"])
_UNNAMED = {"year": "period of year", "month": "day", "week": "day", "day": "period", "hour": "period"}
_NAMED_AS = {"day of year": "day", "period of year": "period"}
_LETTERS = {"month": "m", "week": "w", "quarter": "q", "half": "h", "day of year": "p", "period of year": "p"}
_UNIT_PARTS = {
    Grain.YEAR: "year",
    Grain.HALF: "half",
    Grain.QUARTER: "quarter",
    Grain.MONTH: "month",
    Grain.OPEN: "month",
    Grain.WEEK: "week",
    Grain.DAY: "day",
}
_HOUR_RANGE = "^([0-9]{1,2})[ \N{NO-BREAK SPACE}]?-[ \N{NO-BREAK SPACE}]?[0-9]{1,2}$"
_THIRDS = {"上旬": "1", "中旬": "2", "下旬": "3"}


def first_part(column: pd.Series) -> str | None:
    """The finest part of a time that a column gives by itself; None for one with no year."""
    cells = [re.sub(r"\.0$", "", cell) for cell in sample_cells(column)]
    if names_part(column.name, "year") and all(re.fullmatch(r"\d\d", cell) for cell in cells):
        return "year"
    if any(map(has_clock, cells)):
        return "second"
    if cells and all(re.fullmatch(r"[345]\d{4}", cell) for cell in cells):
        return "day"  # a spreadsheet's number of it
    labels = list(filter(None, map(parse_label, cells)))
    if 2 * len(labels) <= len(cells) or not any(label.year for label in labels) or is_month_and_day(cells):
        return None
    if all(label.unit == Grain.OPEN and (label.year + 1) % 100 == label.number for label in labels):
        return "year"
    return _UNIT_PARTS[min(label.unit or Grain.MONTH for label in labels)]


def _is_part(column: pd.Series, part: str) -> bool:
    """By what it holds, or else by its name."""
    kind = column_kind(column)
    if kind != "empty" and all(re.fullmatch(_HOUR_RANGE, cell) for cell in sample_cells(column)):
        kind = "clock" if names_part(str(column.name).removesuffix("s"), "hour") else kind
    if part == "clock" or kind in ("clock", "empty"):
        return part == kind
    if kind in ("yearless", "date") and part != "third":
        if part not in _NEXT["year"] or first_part(column):
            return part == "day" and kind == "yearless" and names_part(column.name, part)
        units = [label.unit for label in map(parse_label, sample_cells(column)) if label]
        is_date = not units or min(units) == Grain.DAY or is_month_and_day(sample_cells(column))
        if is_date or min(units) != Grain.OPEN:
            return part == ("date in year" if is_date else _UNIT_PARTS[min(units)])
    is_named = part != "date in year" and names_part(column.name, _NAMED_AS.get(part, part))
    return is_named and (part == "third" or any(re.search(r"\d", cell) for cell in sample_cells(column)))


def with_later_parts(frame: pd.DataFrame, times: list[Any], free: list[Any], ids: list[Any]) -> list[Any]:
    """The columns of `times`, and those among the `free` ones that go on from them."""
    times, free = list(times), [name for name in free if name not in times]
    while free and (parts := _parts(frame, times)):
        found = {part: [name for name in free if _is_part(frame[name], part)] for part in _NEXT.get(parts[-1], [])}
        if found.get("week") and _has_week_of_year(frame, found["week"][0], free):
            del found["month"]
        part, name = next(((part, names[0]) for part, names in found.items() if names), (None, None))
        # Beside a date, a column such as "hour" or "day" may also be something measured.
        is_plain = parts[0] == "year" and part in ("month", "day", "hour", "minute") and len(str(name)) > 1
        if part is None or not (part == "clock" or is_plain or frame.duplicated(times + ids).mean() > 0.3):
            break
        times.append(name)
        free.remove(name)
    return times


def _has_week_of_year(frame: pd.DataFrame, week: Any, free: list[Any]) -> bool:
    """Whether a week says more than the month beside it, which a day would complete."""
    has_day = any(names_part(name, "day") for name in free)
    return not has_day and bool(np.nanmax(_numbers(frame[week]), initial=0) > 6)


def _parts(frame: pd.DataFrame, names: list[Any]) -> list[str] | None:
    """What each column gives. None if they do not make up a time."""
    parts = [first_part(frame[names[0]])]
    for place, name in enumerate(names[1:], start=1):
        after = str(parts[-1])
        part = next((part for part in _NEXT.get(after, []) if _is_part(frame[name], part)), None)
        if part is None and not names_any_part(name):
            part = "month" if after == "year" and names[place + 1 :] else _UNNAMED.get(after)
        parts.append(part)
    return None if None in parts else list(map(str, parts))


def last_part(frame: pd.DataFrame, names: list[Any]) -> str | None:
    parts = _parts(frame, names)
    return parts[-1] if parts else None


def filled_down(column: pd.Series, where: Bools | bool = True) -> pd.Series:
    """A label that is left empty stands for the one above it."""
    is_blank = is_empty(arrow_text(column))
    is_left_out = is_blank & where
    if not is_left_out.any():
        return column
    return column.iloc[np.where(is_left_out, last_true(~is_blank), np.arange(len(column)))].set_axis(column.index)


def read_split_times(frame: pd.DataFrame, names: list[Any], state: ParseState) -> Timestamps | None:
    """None if the columns hold no times."""
    if len(names) == 1:
        return read_timestamps(frame[names[0]], state)
    parts = _parts(frame, names)
    if parts is None:
        return None
    has_last = ~is_empty(arrow_text(frame[names[-1]]))
    first, *others = (filled_down(frame[name], has_last) for name in names)
    columns = dict(zip(parts[1:], others, strict=True))
    label = _year_and_period(first, parts[1], others[0]) if parts[0] == "year" else first
    if "clock" in columns:
        label = _text(label).str.replace(r"[ T]00:00(:00)?$", "", regex=True)
        label = (label + " " + _clock_text(columns["clock"])).where(label != "", "")
    stamps = read_timestamps(label.rename(" and ".join(map(str, names))), state)
    if stamps is None or stamps.values.dtype.kind == "f":
        return None
    numbers = {part: _numbers(column) for part, column in columns.items() if part not in ("clock", *_NEXT["year"])}
    if "day" in numbers or "third" in numbers:
        stamps = _on_days(stamps, numbers["day"] if "day" in numbers else 10 * numbers["third"] - 9)
    timed: Timestamps | None = stamps
    if "hour" in numbers and "period" in numbers:
        timed = at_periods_of_hours(stamps, numbers["hour"], numbers["period"], state)
    elif "hour" in numbers:
        timed = at_hours(stamps, numbers["hour"], state)
    elif "period" in numbers:
        timed = at_periods(stamps, numbers["period"], str(names[-1]), state)
    for part, length in (("minute", MINUTE), ("second", SECOND)):
        if timed and part in numbers:
            timed = timed.later(np.where(numbers[part] < 60, numbers[part] * length, np.nan))
    return timed


def _text(column: pd.Series) -> pd.Series:
    text = pd.Series(pd.array(arrow_text(column), TEXT), column.index)
    return text.str.strip().str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _clock_text(column: pd.Series) -> pd.Series:
    """Of a range such as 00:00-00:15 or 00-01, the start. An empty cell is no midnight."""
    text = _text(column).str.replace(r"^(\d\d?:\d\d) ?- ?\d\d?:\d\d$", r"\1", regex=True)
    return text.str.replace(_HOUR_RANGE, r"\1:00", regex=True).replace("", "?")


def _year_and_period(years: pd.Series, part: str, periods: pd.Series) -> pd.Series:
    """As one would write them in a single cell."""
    year, name = _text(years), str(years.name)
    if year.str.len().max() == 2:
        year = year.replace({short: str(full_year(short)) for short in year.unique() if short.isdigit()})
    if FISCAL_NAME.search(name):
        year = year + "年度" if "年度" in name else "fy" + year.str.replace(r"(?i)^fy", "", regex=True)
    period = _text(periods).str.replace(r"^(\d+)$", _LETTERS.get(part, "") + r"\1", regex=True)
    return (year + " " + period).where(_text(years) != "", "")


def _numbers(column: pd.Series) -> Floats:
    """Of labels such as 5, H05 or 5時."""
    places, cells = distinct(arrow_text(column))
    found = [re.fullmatch(r"[^\d-]*([0-9]{1,6})(?:\.0)?\D*", _THIRDS.get(cell, cell)) for cell in cells]
    return np.array([float(match[1]) if match else np.nan for match in found])[places]


def _on_days(starts: Timestamps, days: Floats) -> Timestamps:
    """Counted from 1, within each month or week."""
    dates = starts.later((days - 1) * DAY)
    in_month = month_numbers(dates.values) == month_numbers(starts.values)
    fits = np.where(starts.lengths == Grain.WEEK, (days >= 1) & (days <= 7), in_month)
    return replace(dates.later(np.where(fits, 0.0, np.nan)), lengths=None)
