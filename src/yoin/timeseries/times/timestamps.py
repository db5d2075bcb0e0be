"""Turn a column of a table into times."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from yoin._base import Bools, Floats, Ints
from yoin._base.time_units import DAY, NO_TIME, SECOND
from yoin.errors import InputError, setting
from yoin.io.cells import MISSING, TEXT, arrow_text, distinct, is_among, matches
from yoin.io.columns import COUNTER_NAME
from yoin.io.dates import SplitTimes, iso_times, parse_label, split_times
from yoin.io.labels import ORDERS, Grain, read_label
from yoin.io.numbers import parse_numbers
from yoin.timeseries.calendars.frequency import regularity, sorted_distinct
from yoin.timeseries.calendars.grids import month_numbers, month_starts
from yoin.timeseries.notation import ParseState
from yoin.timeseries.times.names import TIME_NAME, names_any_part, names_part
from yoin.timeseries.times.periods import period_starts
from yoin.timeseries.times.zones import filled_offsets, instants_in, stated_offsets, wall_clock

_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_UNIX_UNITS = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_DECIMALS = {"codes": 0, "tenths": 1, "hundredths": 2}  # as in 202010, 2020.4 and 2020.10
_SAMPLE = 1000  # cells by which a column is judged, before all of it is read


@dataclass(frozen=True)
class Timestamps:
    """Microseconds on the wall clock, or floats for plain numbers. NO_TIME or NaN is a cell with no time."""

    values: Any
    blank: Bools
    offsets: Ints | None = None  # from UTC; NO_TIME where a cell gives none
    zone: str | None = None  # its name, where the offsets came from one
    lengths: Ints | None = None  # of each row's period, roughly, in days

    @property
    def is_timed(self) -> Bools:
        return np.asarray(~np.isnan(self.values) if self.values.dtype.kind == "f" else self.values != NO_TIME)

    def later(self, delays: Floats) -> "Timestamps":
        """A delay of NaN leaves its row without a time."""
        values = self.values + np.nan_to_num(delays).astype(np.int64)
        return replace(self, values=np.where(self.is_timed & ~np.isnan(delays), values, NO_TIME))


class _Reading(NamedTuple):
    order: str
    stamps: Timestamps


def read_timestamps(column: pd.Series, state: ParseState) -> Timestamps | None:
    """None if the column holds neither dates nor numbers."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        return _from_datetimes(column)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "iuf":
        return _from_numbers(column, column.isna().to_numpy(), state)
    text = arrow_text(column)
    if iso := iso_times(text):
        return _checked_for_swaps(Timestamps(iso[0], np.zeros(len(text), dtype=np.bool_), iso[1]), column, state)
    text = compute.utf8_trim_whitespace(text)
    blank = is_among(text, MISSING)
    if blank.all():
        return None
    sample = text.take(np.flatnonzero(~blank)[:_SAMPLE])
    if matches(sample, r"^[-+]?\d*[.,]?\d+([eE][-+]?\d+)?$").mean() > 0.5:
        is_labelled = matches(sample, r"^\d\d?\.(19|20)\d\d$").all() or matches(sample, r"^\pL").any()
        if not is_labelled:
            return _from_numbers(column, blank, state)
    return _from_labels(text, blank, column, state) or _from_counted_labels(text, blank, column, state)


def in_stated_zone(stamps: Timestamps, state: ParseState) -> Timestamps:
    """With an offset in every row or in none. Times that have their own are moved to the user's zone."""
    zone = state.options.timezone
    if stamps.values.dtype.kind == "f":
        return stamps
    if zone is None:
        return stamps if stamps.offsets is None else replace(stamps, offsets=filled_offsets(stamps.offsets))
    offsets = np.full(len(stamps.values), NO_TIME) if stamps.offsets is None else stamps.offsets
    is_local = (offsets == NO_TIME) | ~stamps.is_timed
    instants = np.where(is_local, NO_TIME, stamps.values - np.where(is_local, 0, offsets))
    instants[is_local] = instants_in(stamps.values[is_local], zone, state.series[is_local])
    local = wall_clock(instants, zone)
    return replace(stamps, values=local, offsets=local - instants, zone=zone)


def _from_datetimes(column: pd.Series) -> Timestamps:
    index = pd.DatetimeIndex(column).as_unit("us")
    local, blank = index.tz_localize(None).asi8, np.asarray(index.isna())
    if index.tz is None:
        return Timestamps(local, blank)
    zone = getattr(index.tz, "key", None) or getattr(index.tz, "zone", None)
    return Timestamps(local, blank, local - index.asi8, zone)


def _from_labels(text: pa.Array, blank: Bools, column: pd.Series, state: ParseState) -> Timestamps | None:
    split = split_times(text)
    if is_month_and_day(split.dates):
        return None
    is_open = any(re.match(r"\d\d?[-/.]\d\d?[-/.]\d", date) for date in split.dates[:_SAMPLE])
    readings = _readings(split, blank, str(column.name), state)
    if not readings:
        return None
    reading = readings[0]
    if is_open or len(readings) > 1:
        reading = _chosen(readings, column, state)
        state.learn(date_order=reading.order)
        state.note(f"Read the dates {_ORDER_NAMES[reading.order]}.")
    offsets = stated_offsets(split.clocks, column.name, state)
    stamps = replace(reading.stamps, offsets=offsets[split.clock_places] if (offsets != NO_TIME).any() else None)
    return _checked_for_swaps(stamps, column, state)


def is_month_and_day(labels: list[str]) -> bool:
    """Jan-05 is a month and a year, unless the same month comes with number after number."""
    if not all(re.fullmatch(r"[^\W\d]{3,}[- ]\d\d?", label) for label in labels[:_SAMPLE] if label):
        return False
    months = np.array([label[:3] for label in dict.fromkeys(labels[:_SAMPLE])])
    numbers = {int(label[-2:].lstrip("- ")) for label in labels[:_SAMPLE] if label}
    is_daily = len(set(months)) > 1 or (len(numbers) > 1 and min(numbers) == 1 and max(numbers) <= 31)
    return bool(is_daily and max(numbers) <= 31 and np.mean(months[1:] == months[:-1]) > 0.5)


def _readings(split: SplitTimes, blank: Bools, name: str, state: ParseState) -> list[_Reading]:
    """The distinct readings, by each order of day and month, that make sense of the most cells."""
    of_day = np.array([clock.of_day for clock in split.clocks], dtype=np.int64)[split.clock_places]
    example = split.dates[split.date_places[blank.argmin()]]
    readings: list[_Reading] = []
    tried = []
    is_year_first = all(re.match(r"\d{4}\D|$", date) for date in split.dates)
    for order in ORDERS[:1] if is_year_first else ORDERS:
        labels = [read_label(date, order) for date in split.dates]
        if labels in tried:
            continue
        tried.append(labels)
        starts, lengths = period_starts(labels, split.date_places, name, example, state)
        local = np.where((starts == NO_TIME) | (of_day == NO_TIME), NO_TIME, starts + of_day)
        if not any(np.array_equal(local, reading.stamps.values) for reading in readings):
            readings.append(_Reading(order, Timestamps(local, blank, lengths=lengths)))
    counts = [np.count_nonzero(reading.stamps.is_timed) for reading in readings]
    most_cells = (np.count_nonzero(~blank) + 1) / 2
    least = max(0.98 * max(counts), 1 if state.options.is_later else most_cells)
    return [reading for reading, count in zip(readings, counts, strict=True) if count >= least]


def _chosen(readings: list[_Reading], column: pd.Series, state: ParseState) -> _Reading:
    """The stated order, or that of earlier files, or the one that makes the longest series most regular."""
    by_order, stated = {reading.order: reading for reading in readings}, state.options.date_order
    if stated and stated not in by_order and len(readings) == 1:
        days = pd.DatetimeIndex(readings[0].stamps.values.view("M8[us]")).day
        if readings[0].order != "dmy" or (days > 12).any():
            raise InputError(f"The dates in {column.name} are not {_ORDER_NAMES[stated]}: check the date order.")
    known = stated or state.notation.date_order
    if known in by_order or len(readings) == 1:
        return by_order.get(known or "", readings[0])
    scores = [regularity(stamps.values[state.longest & stamps.is_timed]) for _, stamps in readings]
    (best, first), (runner_up, second) = sorted(zip(scores, readings, strict=True), key=lambda pair: -pair[0])[:2]
    if best - runner_up > 0.005 and (best > 0.8 or best > 1.5 * runner_up):
        return first
    row = int(np.argmax(first.stamps.values != second.stamps.values))
    raise InputError(
        f"The date {column.iloc[row]} in row {column.index[row]} could be {_ORDER_NAMES[first.order]} or "
        f"{_ORDER_NAMES[second.order]}: choose with {setting('date_order', first.order)} or {second.order}."
    )


def _checked_for_swaps(stamps: Timestamps, column: pd.Series, state: ParseState) -> Timestamps:
    """A spreadsheet of another country swaps day and month in just those dates that allow it."""

    def is_ordered(times: Ints) -> bool:
        return bool((times[1:] >= times[:-1]).all() or (times[1:] <= times[:-1]).all())

    rows = np.flatnonzero(state.longest & stamps.is_timed)
    times = stamps.values[rows]
    if is_ordered(times):
        return stamps
    months = month_numbers(times)
    days = (times - month_starts(months)) // DAY
    swapped = np.where(days < 12, month_starts(months // 12 * 12 + days) + months % 12 * DAY + times % DAY, times)
    if (days >= 12).any() and is_ordered(swapped) and regularity(swapped) > regularity(times):
        row = rows[np.argmax(swapped != times)]
        raise InputError(
            f"Row {column.index[row]} has {column.iloc[row]} in {column.name}, where the order of the rows shows that "
            "day and month were swapped, as in each date up to the 12th: export the dates again, as text."
        )
    return stamps


def _from_counted_labels(text: pa.Array, blank: Bools, column: pd.Series, state: ParseState) -> Timestamps | None:
    """Such as Day 1, Day 2 and so on."""
    places, labels = distinct(text)
    found = [re.fullmatch(r"(\D+?)[ _.-]?([0-9]{1,9})|", label) for label in labels]
    words = {match[1] for match in found if match and match[1]}
    if len(words) != 1 or not all(found):
        return None
    names = [words.pop(), str(column.name)]
    if not any(TIME_NAME.search(name) or COUNTER_NAME.search(name) or names_any_part(name) for name in names):
        return None
    numbers = np.array([float(match[2] or "nan") for match in found if match])[places]
    return _unless_wrapped(Timestamps(numbers, blank), names[0], state)


def _unless_wrapped(steps: Timestamps, name: str, state: ParseState) -> Timestamps | None:
    """Weeks or months that go on from December to January without a year would be sorted into the wrong order."""
    numbers = steps.values[state.longest & steps.is_timed]
    if not names_any_part(name) or not 3 < len(numbers) <= 366 or len(set(numbers)) < len(numbers):
        return steps
    rises = np.diff(numbers) > 0
    turns = np.flatnonzero(rises != (rises.mean() > 0.5))
    return None if len(turns) == 1 and np.ptp(numbers[turns[0] :][:2]) == np.ptp(numbers) < 366 else steps


def _from_numbers(column: pd.Series, blank: Bools, state: ParseState) -> Timestamps | None:
    numbers, name = parse_numbers(column).values, str(column.name)
    if np.isnan(numbers).all():
        return None
    meaning = state.notation.time_numbers or meaning_of_numbers(numbers, name)
    if meaning is None:
        return None
    state.learn(time_numbers=meaning)
    if meaning == "steps":
        return _unless_wrapped(Timestamps(numbers, blank), name, state)
    known = np.nan_to_num(numbers).clip(-9e18, 9e18)
    if meaning in _DECIMALS:
        places, values = pd.factorize(known)
        labels = pd.array([f"{value:.{_DECIMALS[meaning]}f}" for value in values], TEXT)
        return _from_labels(arrow_text(pd.Series(labels.take(places))), blank, column, state)
    offsets = None
    if meaning == "years":
        times = month_starts(np.floor((known.clip(0, 9999) - 1970) * 12 + 0.06).astype(np.int64))
    elif meaning == "spreadsheet days":
        zero = np.datetime64(state.day_zero, "us").astype(np.int64)
        times = zero + np.rint(known.clip(0, 3e6) * (DAY / SECOND)).astype(np.int64) * SECOND
        state.note(f"Read {name} as spreadsheet day numbers.")
    else:
        times = np.rint((known * (SECOND / _UNIX_UNITS[meaning])).clip(-2e17, 2e17)).astype(np.int64)
        offsets = np.zeros(len(times), dtype=np.int64) if state.options.timezone else None
        state.note(f"Read {name} as Unix time{'' if state.options.timezone else ', in UTC'}.")
    return Timestamps(np.where(np.isnan(numbers), NO_TIME, times), blank, offsets)


def meaning_of_numbers(numbers: Floats, name: str) -> str | None:
    """What a column of numbers stands for as times. None for codes that cannot be read, which are no steps either.

    These heuristics are tried in turn: years, perhaps with a fraction; codes such as 202004; a spreadsheet's day
    numbers; Unix time. A column whose name speaks of time is allowed a wider range of each.
    """
    values = sorted_distinct(numbers[~np.isnan(numbers)])
    low, high, is_whole = values[0], values[-1], not (values % 1).any()
    gaps = np.diff(values) if len(values) > 1 else np.ones(1)
    is_counter, usual_gap = bool(COUNTER_NAME.search(name)), float(np.median(gaps))
    looks_like_years = low >= 1700 and high < 2101 and not is_counter
    if looks_like_years or (low >= 1 and 1000 < high <= 9000 and names_part(name, "year")):
        hundredths = np.round(values % 1 * 100, 3)
        if np.isin(hundredths, [10, 20, 30, 40]).all():
            return "tenths"
        if np.isin(hundredths, range(1, 54)).all() and usual_gap < 0.02:
            return "hundredths"
        if is_whole or abs(usual_gap * 12 - round(usual_gap * 12)) < 0.1 < usual_gap * 12:
            return "years"
    if is_whole and low >= 10_000 and _are_codes(np.append(values[:: len(values) // _SAMPLE + 1], values[:_SAMPLE])):
        return "codes"
    is_named = bool(TIME_NAME.search(name)) or name.startswith(("column ", "(index"))
    earliest, latest = (10_000, 80_000) if "date" in name.lower() else (33_000, 55_000)  # 1927-2119; 1990-2050
    if TIME_NAME.search(name) and earliest <= low and high <= latest:
        return "spreadsheet days"
    for unit, per_second in _UNIX_UNITS.items():
        since = 1e8 if is_named else 9e8  # from 1973, or from 1998
        if since * per_second <= high < (5e9 if is_named else 2e9) * per_second and (is_named or low > high / 2):
            return unit
    # Months, days, weeks or minutes in the last two digits that change never come near 100.
    codes = values // 100 if np.ptp(values % 100) == 0 else values
    jumps = np.diff(codes, append=codes[-1])
    is_coded = (
        is_whole and np.median(jumps) < 10 and jumps.max() >= 40 and np.ptp(codes) > 100 and (codes % 100).max() < 60
    )
    ends_in_year = is_whole and low > 10_000 and gaps.max() >= 10_000 and (np.abs(values % 10_000 - 2000) < 100).all()
    return None if is_coded or ends_in_year else "steps"


def _are_codes(values: Floats) -> bool:
    """Whether nearly all the numbers are a year and a period, or a date and perhaps a time."""

    def is_code(digits: str) -> bool:
        label = parse_label(digits)
        max_number = {5: 4, 6: 54, 7: 366}.get(len(digits), 12)  # of a quarter, a week, a day of the year, or a month
        if label is None or not 1700 <= label.year <= 2100 or label.number > max_number or label.day > 31:
            return False
        return label.number > 0 or (max_number == 54 and label.unit == Grain.OPEN)  # there may be a week 0

    return bool(np.mean([is_code(f"{value:.0f}") for value in values]) > 0.97)
