"""Decide which columns of a table hold the time, the values, the series' names and the known inputs."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from yoin.errors import InputError, option, setting
from yoin.io.cells import arrow_text, is_empty, sample_cells
from yoin.io.columns import (
    COUNTER_NAME,
    Kind,
    column_kind,
    find_column,
    folded,
    is_row_counter,
    listed,
    matching_columns,
)
from yoin.timeseries.layout.qualifiers import may_qualify
from yoin.timeseries.times.names import TIME_NAME, names_any_part, names_part
from yoin.timeseries.times.split_dates import first_part, with_later_parts
from yoin.timeseries.times.timestamps import meaning_of_numbers

_START_NAME = re.compile(r"(?i)start|begin|\b(from|von|de|du|desde|dal|van)\b|_from|From|début|開始")
_WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)([a-z]*day)?$"
_HEAD = 5000  # rows by which a column of numbers is judged as a time


@dataclass(frozen=True)
class Columns:
    time: list[Any]  # none for plain steps; several if a time is spread over columns
    targets: list[Any]
    ids: list[Any]
    inputs: list[Any]
    observed: list[Any] = field(default_factory=list)  # inputs that are known only for the past

    @property
    def names(self) -> list[Any]:
        return [*self.time, *self.targets, *self.ids, *self.inputs, *self.observed]

    @property
    def by_role(self) -> dict[str, list[Any]]:
        """Under the names of the parameters that give them."""
        return {
            "time": self.time,
            "target": self.targets,
            "id": self.ids,
            "inputs": self.inputs,
            "observed": self.observed,
        }

    @property
    def names_series(self) -> bool:
        """Whether the table can hold several series, so that results name theirs."""
        return bool(self.ids) or len(self.targets) > 1

    def series_names(self, ids: list[Any]) -> list[Any]:
        """For each id, those of its targets. Where two would be alike, each part that has a slash is put in quotes."""
        if not self.ids:
            return list(self.targets)
        if len(self.ids) == len(self.targets) == 1:
            return list(ids)
        targets = [[]] if len(self.targets) == 1 else [[target] for target in self.targets]
        parts = [[*(id if len(self.ids) > 1 else [id]), *target] for id in ids for target in targets]
        names = ["/".join(map(str, each)) for each in parts]
        return names if len(set(names)) == len(names) else ["/".join(map(_quoted, each)) for each in parts]


def _quoted(part: Any) -> str:
    return '"' + str(part).replace('"', '""') + '"' if re.search('[/"]', str(part)) else str(part)


def given_names(frame: Collection[Any], names: Any) -> list[Any]:
    """None, one name or several, which commas may part."""
    given = [] if names is None else list(names) if pd.api.types.is_list_like(names) else [names]
    split = [
        name.split(",") if isinstance(name, str) and not matching_columns(frame, name) else [name] for name in given
    ]
    return [name for parts in split for name in parts]


def asks_for_steps(frame: pd.DataFrame, time: Any) -> bool:
    return list(map(folded, given_names(frame, time))) == ["none"] and not matching_columns(frame, "none")


def choose_columns(
    frame: pd.DataFrame, *, time: Any, target: Any, id: Any, inputs: Any, observed: Any = None
) -> Columns:
    """Take the columns that are named, and find the others where there is one sensible choice."""
    if not len(frame):
        raise InputError("There are no rows to forecast from.")
    by_steps = asks_for_steps(frame, time)
    times, targets, ids, known, past = (
        [find_column(frame, name) for name in given_names(frame, names)]
        for names in (None if by_steps else time, target, id, inputs, observed)
    )
    taken = times + targets + ids + known + past
    if len(set(taken)) < len(taken):
        raise InputError(f"Name each column for one purpose only; got {listed(taken)}.")
    if dated := [name for name in known + past if column_kind(frame[name]) == "date"]:
        raise InputError(f"{dated[0]} holds dates, so it is no input: name it with {option('time')}, or leave it out.")
    ids = ids or matching_columns([name for name in frame.columns if name not in taken], "unique_id")[:1]
    kinds = {name: column_kind(frame[name]) for name in frame.columns if name not in taken + ids}
    if by_steps and targets:
        return Columns([], targets, ids, known, past)
    times = time_columns(frame, times, kinds, ids, bool(targets)) or _row_labels(frame, kinds, ids)[:1]
    targets = targets or _only_target(frame, times, kinds)
    if not times and not by_steps:
        _refuse_countdown(frame, [name for name, kind in kinds.items() if kind == "number" and name not in targets][:1])
    return Columns([] if by_steps else times, targets, ids, known, past)


def _only_target(frame: pd.DataFrame, times: list[Any], kinds: dict[Any, Kind]) -> list[Any]:
    values = [name for name, kind in kinds.items() if kind == "number" and name not in times]
    standard = {"y"} if [str(name).lower() for name in times] == ["ds"] else {"obs_value"}  # Nixtla's, and SDMX's
    values = [name for name in kinds if str(name).lower() in standard] or values
    if len(values) > 1:  # a row counter, or a year or month repeated from the date, is no choice
        values = [name for name in values if not is_redundant(frame[name], bool(times))] or values
    if not values:
        cells = (f"{name} = {cell!s:.40}" for name, column in frame.items() for cell in column.tail(1))
        raise InputError(f"No column holds plain numbers to forecast. The last row is: {listed(cells)}.")
    if len(values) > 1:
        raise InputError(f"Several columns could be forecast: {listed(values)}. Choose with {option('target')}.")
    return values


def is_redundant(column: pd.Series, dated: bool) -> bool:
    """Whether it only counts the rows or, in a `dated` table, repeats a part of the date."""
    is_repeated = any(names_part(column.name, part) for part in ("year", "quarter", "month", "week", "day", "hour"))
    could_be_a_value = len(str(column.name)) <= 1 or folded(column.name) == "time"
    return (dated and is_repeated and not could_be_a_value) or is_row_counter(column)


def time_columns(
    frame: pd.DataFrame, named: list[Any], kinds: dict[Any, Kind], ids: list[Any], has_target: bool
) -> list[Any]:
    """The columns that make up a time, coarsest first. They are among the `kinds`, unless they are `named`."""
    times = named or _first_time_column(frame, kinds, bool(ids), has_target)
    if len(times) > 1:  # whatever the order in which they were named
        times = sorted(times, key=lambda name: first_part(frame[name]) is None)
    free = list(kinds)
    numbers = [name for name in free if kinds[name] == "number" and name not in times]
    if len(numbers) == 1 and not has_target:
        free.remove(numbers[0])
    return with_later_parts(frame, times, free, ids) if times else []


def _first_time_column(frame: pd.DataFrame, kinds: dict[Any, Kind], has_id: bool, has_target: bool) -> list[Any]:
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    spare = numbers if len(numbers) > 1 or has_target else []
    years = [name for name in spare if names_part(name, "year") and first_part(frame[name]) == "year"]
    if not years and any(kind == "yearless" or names_part(name, "month") for name, kind in kinds.items()):
        years = [name for name in spare if first_part(frame[name]) == "year" and _is_coded_time(frame[name], True)]
    dates = [name for name, kind in kinds.items() if kind == "date"]
    if len(dates) > 1 or (dates and years):
        # A column such as the month, or the day of export, repeats itself.
        variety = {name: frame[name].nunique() for name in [*dates, *years[:1]]}
        dates = [name for name in dates if 2 * variety[name] > max(variety.values())]
        finer = [name for name in dates if first_part(frame[name]) not in (None, "year")]
        years += [name for name in kinds if kinds[name] == "date" and first_part(frame[name]) == "year"]
        dates = finer or years[:1] or dates
        dates = [name for name in dates if _START_NAME.search(str(name))] or dates
    if len(dates) > 1:
        raise InputError(f"Several columns could be the time: {listed(dates)}. Choose with {option('time')}.")
    if dates or years:
        return dates or years[:1]

    for name in sorted(spare, key=lambda name: not TIME_NAME.search(str(name))):
        is_named = bool(TIME_NAME.search(str(name))) or names_part(name, "year")
        is_first = name == frame.columns[0] and str(name).startswith(("column ", "Unnamed: 0"))
        if (is_named or is_first or COUNTER_NAME.search(str(name))) and _could_be_time(frame[name], has_id or is_named):
            return [name]
    return [name for name in spare if _is_coded_time(frame[name])][:1]


def _head_numbers(column: pd.Series) -> np.ndarray:
    text = column.iloc[:_HEAD].astype(str).str.replace(",", ".")
    values = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    return values[np.isfinite(values)]


def _could_be_time(column: pd.Series, may_repeat: bool) -> bool:
    values = _head_numbers(column)
    rises = np.diff(values)
    in_order = len(rises) > 0 and max(np.mean(rises > 0), np.mean(rises < 0)) > (0.6 if may_repeat else 0.95)
    return bool(in_order or (may_repeat and len(values) > 0 and values.min() > 1000))


def _is_coded_time(column: pd.Series, may_be_constant: bool = False) -> bool:
    """Whatever its name: years, codes or Unix times that go one way, in steps that are mostly even."""
    values = _head_numbers(column)
    steps = np.diff(values)[np.diff(values) != 0]
    if not len(steps):
        return may_be_constant and len(values) > 0 and 1900 <= values[0] <= 2100
    usual, meaning = np.median(steps), meaning_of_numbers(values, str(column.name))
    if meaning == "codes":
        return bool(max(np.mean(steps > 0), np.mean(steps < 0)) > 0.7)
    return bool(meaning != "steps" and usual and np.mean(np.abs(steps / usual - 1) < 0.11) > 0.7)


def _refuse_countdown(frame: pd.DataFrame, names: list[Any]) -> None:
    """Rows that are numbered downwards may be newest first, as by week number, or oldest first, as by age."""
    for name in names:
        steps = np.diff(_head_numbers(frame[name]))
        if len(steps) > 2 and (steps < 0).all() and steps.min() >= 1.11 * steps.max():
            raise InputError(
                f"{name} counts down: if it is the time, give {setting('time', name)}, "
                f"or if the rows are oldest first, {setting('time', 'none')}."
            )


def _row_labels(frame: pd.DataFrame, kinds: dict[Any, Kind], ids: list[Any]) -> list[Any]:
    """The columns that look like a time, or that name each row. Unread, they leave the order of the rows unknown."""

    def is_label(name: Any) -> bool:
        cells = sample_cells(frame[name])
        if kinds[name] in ("yearless", "clock") or all(re.match(_WEEKDAY, cell) for cell in cells):
            return True
        if len(set(cells)) < 3 or is_empty(arrow_text(frame[name])).mean() > 0.5:
            return False
        has_years = np.mean([bool(re.search(r"(19|20)\d\d", cell)) for cell in cells]) > 0.5
        is_named = TIME_NAME.search(str(name)) or names_any_part(name)
        return bool(has_years or is_named or frame.duplicated([*ids, name]).mean() < 0.5)

    labels = [name for name, kind in kinds.items() if kind not in ("number", "empty") and is_label(name)]
    return sorted(labels, key=lambda name: kinds[name] == "text" and not TIME_NAME.search(str(name)))


def may_be_needed(head: pd.DataFrame, names: dict[str, Any]) -> list[Any]:
    """Judged from a table's first rows, the columns that `choose_columns` could take."""
    named = {folded(name) for given in names.values() for name in given_names(head, given)} | {"unique id"}
    if names.get("target") is None and {"ds", "y"} <= set(map(folded, head.columns)):
        named.add("y")
    elif not all(matching_columns(head, name) for name in given_names(head, names.get("target")) or [None]):
        return list(head.columns)
    has_dates = any(column_kind(column) == "date" for _, column in head.items())
    return [
        name
        for name, column in head.items()
        if folded(name) in named
        or not has_dates
        or names_any_part(name)
        or may_qualify(column)
        or column_kind(column) in ("date", "yearless", "clock")
    ]
