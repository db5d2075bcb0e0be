"""Date a column's labels. The column as a whole settles what one label leaves open: its year, unit or numbering."""

import calendar
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Bools, Ints
from yoin._base.ragged import last_true
from yoin._base.time_units import DAY, NO_TIME, WEEK
from yoin.errors import InputError, setting
from yoin.io.labels import Fiscal, Grain, Label
from yoin.timeseries.calendars.grids import month_starts, weekdays
from yoin.timeseries.notation import Notation, ParseState
from yoin.timeseries.observations import Observations
from yoin.timeseries.times.names import names_part

_UNREAD = Label(-1, Grain.YEAR)
_UNITS = {1: Grain.YEAR, 2: Grain.HALF, 4: Grain.QUARTER, 12: Grain.MONTH, 52: Grain.WEEK}
_MONTH_PARTS = {24: [1, 16], 36: [1, 11, 21]}
_PLURALS = {1: "years", 2: "half-years", 4: "quarters", 12: "months", 24: "half-months", 36: "thirds of a month"}
_PLURALS |= {52: "weeks", 365: "days of the year"}
_MONDAY, _SUNDAY = 0, 6
# The day of January that week 1 always holds, and the day on which weeks start.
_WEEK_NUMBERINGS = {"ISO": (4, _MONDAY), "US": (4, _SUNDAY), "WEEKNUM": (1, _SUNDAY), "%U": (7, _SUNDAY)}


class Labels(NamedTuple):
    """`Label`'s fields, as arrays that the steps below change in place."""

    year: Ints
    unit: Ints
    number: Ints
    day: Ints
    fiscal: Ints


def period_starts(
    labels: list[Label | None], places: Ints, name: str, example: str, state: ParseState
) -> tuple[Ints, Ints]:
    """For each row, whose label is at its `places`: when its period starts, or NO_TIME, and its rough days."""
    table = np.array([label or _UNREAD for label in labels], dtype=np.int64).reshape(-1, len(Label._fields))
    found = Labels(*table.T)
    _settle_open_units(found, name, example, state)
    is_dated = (found.year > 0) & (found.unit == Grain.DAY)
    if (found.fiscal.any() or not is_dated[found.year >= 0].all()) and (found.year > 0).any():
        # From here on, the order of the rows matters.
        found, places = Labels(*table[places].T), np.arange(len(places))
        _carry_years(found)
        _shift_fiscal_years(found, name, state)
    return _starts(found, name, state)[places], found.unit[places]


def _settle_open_units(labels: Labels, name: str, example: str, state: ParseState) -> None:
    is_open = labels.unit == Grain.OPEN
    if not is_open.any():
        return
    years, numbers = labels.year[is_open], labels.number[is_open]
    count = state.notation.periods_a_year or _periods_a_year(years, numbers, name, example)
    if (labels.unit == Grain.WEEK).any():
        count = 52
    if count is None:
        labels.year[is_open] = _UNREAD.year
        return
    state.learn(periods_a_year=count)
    if not _is_iso_month(example) or count != 12:
        state.note(f"Read {name} as {_PLURALS[count]}.")
    labels.unit[is_open] = _UNITS.get(count, Grain.DAY)
    if count == 1:
        labels.number[is_open] = 1
    elif count == 365:
        days = _year_starts(years) + (numbers - 1) * DAY
        dates = pd.DatetimeIndex(days.view("M8[us]"))
        labels.number[is_open], labels.day[is_open] = np.where(dates.year == years, dates.month, 0), dates.day
    elif count in _MONTH_PARTS:
        months, parts = np.divmod(numbers - 1, len(_MONTH_PARTS[count]))
        labels.number[is_open], labels.day[is_open] = months + 1, np.take(_MONTH_PARTS[count], parts)


def _is_iso_month(example: str) -> bool:
    return bool(re.fullmatch(r"\d{4}[-/]\d\d|\d\d?[-/.]\d{4}", example))


def _periods_a_year(years: Ints, numbers: Ints, name: str, example: str) -> int | None:
    """What the 5 of 202005 counts. None if its year would have a number of periods that no calendar has."""
    if ((years + 1) % 100 == numbers).all() and (len(years) > 1 or numbers[0] > 12) and re.search(r"[-/]", example):
        return 1  # fiscal years, such as 2009/10
    last_word = re.split(r" and ", name)[-1]
    for part, count in (("week", 52), ("quarter", 4), ("half", 2), ("month", 12), ("day", 365)):
        is_named = names_part(last_word, part) or re.search(rf"(?i)(year|yr)\W?_?{part}", name)
        if is_named and (count != 365 or " and " in name) and (count >= 12 or numbers.max() <= count):
            return count
    several_years, top = len(set(years.tolist())) > 1, int(numbers.max())
    if top <= 4 and several_years and not _is_iso_month(example):
        return 2 if top <= 2 else 4
    if np.sum(numbers > 12) < 2:
        return 12
    if top > 53:
        return 365 if top <= 366 else None
    if top >= 52 or not several_years:
        return 52
    return top if top in _MONTH_PARTS else None


def _carry_years(labels: Labels) -> None:
    """A year that is written once holds for the rows below it."""
    written = last_true(labels.year > 0, before_first=-1)
    carried = (labels.year == 0) & (written >= 0)
    labels.year[carried], labels.fiscal[carried] = labels.year[written[carried]], labels.fiscal[written[carried]]


def _shift_fiscal_years(labels: Labels, name: str, state: ParseState) -> None:
    """Give each label its calendar year, where the years of the table start at some other time than January."""
    within = (labels.year > 0) & (labels.unit < Grain.YEAR)
    if not within.any():
        return
    unit = int(labels.unit[within].min())
    finest, naming = within & (labels.unit == unit), int(labels.fiscal[within].max())
    is_by_month = unit in (Grain.DAY, Grain.MONTH)
    if naming == Fiscal.FROM_APRIL and unit in (Grain.QUARTER, Grain.HALF):
        labels.number[finest] = (labels.number[finest] - 1) * (unit // Grain.MONTH) + 4
        labels.year[finest] += labels.number[finest] > 12
        labels.number[finest], labels.unit[finest] = (labels.number[finest] - 1) % 12 + 1, Grain.MONTH
        state.note(f"Read the years in {name} as starting in April.")
        return
    rows = finest & state.longest
    first = state.notation.year_start or _first_period(labels.year[rows], labels.number[rows], unit)
    first = first or (4 if naming == Fiscal.FROM_APRIL and is_by_month else None)
    if first is None:
        if naming == Fiscal.BY_START and is_by_month and (labels.number[rows][:1] == 1).all() and rows.sum() > 1:
            raise InputError(f"The years in {name} are fiscal, and the rows do not show when they start: give dates.")
        if naming:
            state.note(f"Dated the fiscal years in {name} from January, as the rows do not show their start.")
        return
    state.learn(year_start=first)
    labels.year[finest] += (labels.number[finest] < first) - int(naming == Fiscal.BY_END)
    start = calendar.month_name[first] if is_by_month else f"{Grain(unit).name.lower()} {first}"
    named = "end" if naming == Fiscal.BY_END else "start"
    state.note(f"Read the years in {name} as starting in {start}, and as named after their {named}.")


def _first_period(years: Ints, numbers: Ints, unit: int) -> int | None:
    """Where a run of periods goes from December to January within one year, the period at which the year changes."""
    changes = np.append(True, np.diff(numbers) != 0)[: len(numbers)]
    years, numbers = years[changes], numbers[changes]
    last = {Grain.WEEK: 52, Grain.QUARTER: 4, Grain.HALF: 2}.get(Grain(unit), 12)
    for direction in (1, -1):
        run_years, run = years[::direction], numbers[::direction]
        wraps = (run[:-1] >= last) & (run[1:] == 1)
        follows = wraps | (np.diff(run) == 1)
        if wraps.any() and follows.mean() > 0.9 and last > 2 and (np.diff(run_years)[wraps] == 0).all():
            firsts = set(run[1:][np.diff(run_years) != 0].tolist()) or {int(run[0])}
            if len(firsts) == 1 and firsts != {1}:
                return int(firsts.pop())
    return None


def _year_starts(years: Ints) -> Ints:
    return month_starts((years - 1970) * 12)


def _starts(labels: Labels, name: str, state: ParseState) -> Ints:
    months = (labels.number - 1) * np.maximum(labels.unit // Grain.MONTH, 1)
    first, following = (month_starts((labels.year - 1970) * 12 + months + later) for later in (0, 1))
    starts = first + (labels.day - 1) * DAY
    valid = (labels.year > 0) & (months >= 0) & (months < 12) & (labels.day >= 1) & (starts < following)
    if (weeks := (labels.unit == Grain.WEEK) & (labels.year > 0)).any():
        starts[weeks], valid[weeks] = _week_starts(labels.year[weeks], labels.number[weeks], name, state)
        starts[weeks] += (labels.day[weeks] - 1) * DAY
        valid[weeks] &= (labels.day[weeks] >= 1) & (labels.day[weeks] <= 7)
    return np.where(valid, starts, NO_TIME)


def _numbered_weeks(years: Ints, numbers: Ints, numbering: str) -> tuple[Ints, Bools]:
    """When each week starts, and whether its year has it."""
    held, weekday = _WEEK_NUMBERINGS[numbering]
    anchors = _year_starts(years) + (held - 1) * DAY
    starts = anchors - (weekdays(anchors) - weekday) % 7 * DAY + (numbers - 1) * WEEK
    # By ISO and US numbering, a week belongs to the year of its middle day. By the others, to each that it touches.
    first, last = (starts + 3 * DAY, starts + 3 * DAY) if held == 4 else (starts, starts + 6 * DAY)
    return starts, (last >= _year_starts(years)) & (first < _year_starts(years + 1))


def _week_starts(years: Ints, numbers: Ints, name: str, state: ParseState) -> tuple[Ints, Bools]:
    """By the first numbering that has all these weeks."""
    names = list(_WEEK_NUMBERINGS)
    is_mmwr = bool(re.search(r"(?i)mmwr|(?<![a-z])cdc", name))  # the weeks of US public health
    names = names[max(names.index(state.notation.week_numbering or "ISO"), names.index("US" if is_mmwr else "ISO")) :]
    possible = numbers <= 54
    numbering = next((each for each in names if _numbered_weeks(years, numbers, each)[1][possible].all()), names[0])
    state.learn(week_numbering=numbering)
    starts, valid = _numbered_weeks(years, numbers, numbering)
    if is_mmwr and numbering == "US":
        state.note(f"Read the weeks in {name} as MMWR weeks, from Sunday.")
    elif numbering != "ISO":
        state.note(f"Read the weeks in {name} by {numbering} numbering, from Sunday, as ISO's years lack some of them.")
    weeks = pd.DataFrame({"year": years, "number": numbers, "start": starts})[valid].drop_duplicates()
    halves = weeks[weeks.duplicated("start", keep=False)].sort_values(["start", "year"]).to_numpy()
    if len(halves) and not state.options.aggregates:
        raise InputError(
            f"{name} has a week {halves[0, 1]} in {halves[0, 0]}, whose days it shares with week {halves[1, 1]} of "
            f"{halves[1, 0]}, as these are neither ISO nor US weeks: join the two parts with "
            f"{setting('freq', 'W-SAT')} {setting('aggregate', 'sum')} or mean."
        )
    return starts, valid


def renumbered(stored: Observations, before: Notation, after: Notation) -> Observations:
    """Date the stored weeks afresh, if later ones have shown that they were never ISO's."""
    if before.week_numbering != "ISO" or after.week_numbering in (None, "ISO"):
        return stored
    weeks = pd.DatetimeIndex(stored.rows.times.view("M8[us]")).isocalendar().to_numpy(dtype=np.int64)
    starts = _numbered_weeks(weeks[:, 0], weeks[:, 1], str(after.week_numbering))[0]
    return replace(stored, rows=replace(stored.rows, times=starts + (weeks[:, 2] - 1) * DAY))
