"""Turn a table with times across its columns into one with a row for each value."""

import re
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Ints
from yoin.errors import InputError, option, setting
from yoin.io import limits
from yoin.io.cells import arrow_text, is_empty, sample_cells
from yoin.io.columns import Kind, column_kind, find_column, folded, listed, matching_columns
from yoin.io.labels import month_number
from yoin.io.tables import Table
from yoin.timeseries.layout.columns import Columns, asks_for_steps, given_names, time_columns
from yoin.timeseries.layout.headings import Headings, find_headings
from yoin.timeseries.times.names import HEADING, TIME_NAME, names_part
from yoin.timeseries.times.split_dates import filled_down, first_part, last_part, with_later_parts

VALUE = "value"
BLANK = "(blank)"  # the label of a row that has none, as in a spreadsheet's pivot table
_MIN_HEADINGS = 3  # dated columns: two are more likely a comparison, such as this year and last
_MIN_STEPS = 12  # columns that are only numbered: fewer are more likely separate things than steps
# After each part of a time, how many numbered columns make up its whole.
_PARTS_IN_WHOLE = {"year": (4, 12, 52, 53), "month": (31,), "day": (24, 25, 48, 50, 96, 100, 144, 288)}


def unpivoted(table: Table, names: dict[str, Any], is_later: bool = False) -> tuple[Table, Columns] | None:
    """None unless the table is wide. One that `is_later` continues a model's, and may have a single time."""
    frame, least = table.frame, 1 if is_later else 2
    targets, inputs = (given_names(frame, names[role]) for role in ("target", "inputs"))
    observed = given_names(frame, names.get("observed"))
    if frame.shape[1] < least or any(matching_columns(frame, name) for name in targets + inputs + observed):
        return None
    by_steps = asks_for_steps(frame, names["time"])
    ids, times = (
        [find_column(frame, name) for name in given_names(frame, given) if name != HEADING]
        for given in (names["id"], None if by_steps else names["time"])
    )
    headings = find_headings(frame, [name for name in frame.columns if name not in ids + times], targets)
    if headings is None or len(headings.labels) < least:
        return None
    others = [name for name in frame.columns if name not in headings.labels and column_kind(frame[name]) != "empty"]
    kinds = _label_kinds(frame, [name for name in others if name not in ids + times], headings)
    time = _time_parts(frame, headings, times, ids, kinds, is_wide=is_later or by_steps)
    if time is None or (len(time) == 1 and len(headings.labels) < _MIN_HEADINGS and not is_later):
        return None

    if len(headings.rivals) > 1:
        raise InputError(
            f"Several things could be forecast: {listed(headings.rivals)}. Choose one with {option('target')}."
        )
    variables = [
        name for name in targets + inputs + observed if name != VALUE and folded(name) != folded(headings.word)
    ]

    by_steps = by_steps or (time == [HEADING] and headings.are_default_names)
    times = [name for name in time if name != HEADING]
    labels = sorted((name for name in kinds if name not in times), key=lambda name: kinds[name] == "number")
    ids = ids if ids or is_later else _identifying(frame, times, labels)
    variable = [_variable_column(frame, variables, labels + ids)] if variables else []
    kept = list(dict.fromkeys(ids + variable + times))
    long, notes = _melted(frame, kept, headings.labels, time[-1] != HEADING, by_steps)
    if unused := [name for name in others if name not in kept]:
        notes.append(f"Did not use the column(s) {listed(unused)}.")
    if variables:
        long, ids = _by_variable(long, variable[0], variables), [name for name in ids if name not in variable]
    elif targets:
        long = long.rename(columns={VALUE: targets[0]})
    columns = Columns([] if by_steps else time, targets or [VALUE], ids, inputs, observed)
    return table._replace(frame=long, notes=table.notes + notes), columns


def _label_kinds(frame: pd.DataFrame, names: list[Any], headings: Headings) -> dict[Any, Kind]:
    """Of the columns that could label a row. Numbers after the times, such as totals, cannot."""
    before = frame.columns[: frame.columns.get_loc(next(iter(headings.labels)))]
    kinds = {name: column_kind(frame[name]) for name in names}
    return {
        name: kind for name, kind in kinds.items() if kind != "number" or name in before or names_part(name, "year")
    }


def _time_parts(
    frame: pd.DataFrame, headings: Headings, named: list[Any], ids: list[Any], kinds: dict[Any, Kind], is_wide: bool
) -> list[Any] | None:
    """The headings and the columns that make up a time with them, coarsest first. None if they are no times."""
    if headings.kind == "date":
        own = [name for name in kinds if name == frame.columns[0] and kinds[name] == "date"] + named
        if not is_wide and any(first_part(frame[name]) for name in own):
            return None  # the rows have dates of their own
        beside = frame[[*named, *ids, *kinds]].assign(**{HEADING: next(iter(headings.labels.values()))})
        return with_later_parts(beside, [HEADING, *named], list(kinds), ids)
    if is_wide:
        return [*named, HEADING]
    if times := time_columns(frame, named, kinds, ids, has_target=True):
        part = last_part(frame, times)
        is_whole = headings.counts_time and len(headings.labels) in _PARTS_IN_WHOLE.get(str(part), ())
        goes_on = {"clock": part == "day", "yearless": part == "year", "count": is_whole}[headings.kind]
        return [*times, HEADING] if goes_on else None
    labels = list(headings.labels.values())
    if month_number(labels[0].lower()):
        raise InputError(
            f"The columns from {labels[0]} to {labels[-1]} have no year: add it to their names, "
            f"or count them as steps with {setting('time', 'none')}."
        )
    names = ids or [name for name, kind in kinds.items() if kind == "text"]
    is_plain = (headings.counts_time and headings.word) or len(labels) >= _MIN_STEPS
    counts_steps = headings.kind != "clock" and is_plain and (headings.counts_time or headings.are_default_names)
    return [HEADING] if counts_steps and names and (ids or not _could_be_times(frame[names[0]])) else None


def _could_be_times(column: pd.Series) -> bool:
    """Whether a column of text may hold times that could not be read, rather than the names of series."""
    has_fields = all(re.search(r"\d[-/.: ]+\w|(19|20)\d\d", cell) for cell in sample_cells(column))
    return bool(TIME_NAME.search(str(column.name))) or (has_fields and folded(column.name) not in ("id", "unique id"))


def _label(column: pd.Series) -> pd.Series:
    """A label that the first row lacks is not one that is written once, but one that only some rows have."""
    blank = is_empty(arrow_text(column))
    return column.astype(object).mask(blank, BLANK) if blank[:1].any() else filled_down(column)


def _identifying(frame: pd.DataFrame, times: list[Any], labels: list[Any]) -> list[Any]:
    """The first columns that it takes to tell the rows apart."""
    if not times and len(frame) == 1:
        return labels[:1]
    keys = pd.DataFrame({name: filled_down(frame[name]) for name in times}, frame.index)
    repeats = keys.duplicated().sum() if times else len(frame) - 1
    for name in labels:
        if not repeats:
            break
        wider = pd.concat([keys, _label(frame[name])], axis=1)
        if (left := wider.duplicated().sum()) < repeats:
            keys, repeats = wider, left
    return list(keys.columns[len(times) :])


def _melted(
    frame: pd.DataFrame, kept: list[Any], labels: dict[Any, str], by_column: bool, by_steps: bool
) -> tuple[pd.DataFrame, list[str]]:
    """In the order of time: row by row, or `by_column`. An empty cell makes no row, unless it counts as a step."""
    limits.check_shape(len(frame), len(labels))
    cells = [column for name, column in frame.items() if name in labels]
    if len({column.dtype for column in cells}) > 1 and not all(column.dtype.kind in "biuf" for column in cells):
        cells = [column.astype(object) for column in cells]
    values = pd.concat(cells, ignore_index=True)
    filled = values.notna().to_numpy() if values.dtype.kind in "biuf" else ~is_empty(arrow_text(values))
    filled = filled.reshape(len(labels), len(frame))
    if by_steps:
        filled = np.logical_or.accumulate(filled[::-1])[::-1]
    places, rows = np.nonzero(filled) if by_column else np.nonzero(filled.T)[::-1]

    def repeated(column: pd.Series, which: Ints) -> Any:
        codes, distinct = pd.factorize(column)
        return pd.Categorical.from_codes(codes[which], pd.Index(distinct, dtype=object))

    headings = pd.Series(labels.values())
    long = {name: repeated(_label(frame[name]), rows) for name in kept}
    long |= {HEADING: repeated(headings, places), VALUE: values.array.take(places * len(frame) + rows)}
    notes = [f"Read the columns from {headings.iloc[0]} to {headings.iloc[-1]} as times."]
    if len(empty := frame.index[~filled.any(axis=0)]):
        notes.append(f"Skipped {len(empty):,} row(s) with no values, the first being row {empty[0]}.")
    return pd.DataFrame(long).set_axis(frame.index[rows]), notes


def _variable_column(frame: pd.DataFrame, variables: list[Any], labels: list[Any]) -> Any:
    """The column that names the rows which were asked for as targets or inputs."""
    for name in labels:
        if set(map(folded, variables)) <= set(map(folded, frame[name].unique())):
            return name
    names = frame[labels[0]].unique() if labels else frame.columns
    raise InputError(f"There is no column or row named {variables[0]!r}. There are: {listed(names)}.")


def _by_variable(long: pd.DataFrame, variable: Any, names: list[Any]) -> pd.DataFrame:
    """With a column for each of those names, in place of their rows."""
    keys = [name for name in long if name not in (variable, VALUE)]
    long = long[long[variable].map(folded).isin(list(map(folded, names))).to_numpy()]
    groups = pd.Index(long.groupby(keys, sort=False, observed=True, dropna=False).ngroup())
    table = long.loc[~groups.duplicated(), keys].copy()
    for name in names:
        rows = (long[variable].map(folded) == folded(name)).to_numpy(dtype=np.bool_)
        if groups[rows].has_duplicates:
            raise InputError(f"Several rows are named {name!r}: keep one.")
        table[name] = long[VALUE][rows].set_axis(groups[rows]).reindex(range(len(table))).array
    return table
