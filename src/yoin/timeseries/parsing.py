"""Read a table's cells as times and numbers, and part its rows by id."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import offsets_of
from yoin._base.time_units import DAY
from yoin.errors import InputError, option, setting
from yoin.io.cells import sample_cells
from yoin.io.columns import column_kind, find_column, listed
from yoin.io.numbers import parse_numbers
from yoin.io.tables import Table
from yoin.timeseries.inputs import word_codes
from yoin.timeseries.layout.columns import Columns, is_redundant
from yoin.timeseries.notation import Notation, ParseOptions, ParseState
from yoin.timeseries.observations import UNREADABLE, Fault, Observations, Rows, as_written
from yoin.timeseries.panel.placing import aggregation_options
from yoin.timeseries.times.names import HEADING, INDEX, TIME_NAME, names_any_part
from yoin.timeseries.times.split_dates import read_split_times
from yoin.timeseries.times.timestamps import Timestamps, in_stated_zone


class Parsed(NamedTuple):
    observations: Observations
    notation: Notation  # the usual one, with what this table has shown
    notes: list[str]


def parse_table(table: Table, columns: Columns, options: ParseOptions) -> Parsed:
    if not len(table.frame):
        raise InputError("There are no rows to forecast from.")
    found = [[find_column(table.frame, name) for name in names] for names in vars(columns).values()]
    columns = Columns(*found)
    parser = _Parser(table, columns.ids, options)
    values, inputs = parser.numbers(columns.targets, are_targets=True), parser.inputs(columns.inputs + columns.observed)
    rows, kept = Rows(parser.row_numbers, None, None, values, inputs), parser.codes >= 0
    if not kept.all() and (nameless := rows.has_value & ~kept).any():
        number = rows.numbers[nameless.argmax()]
        raise InputError(f"Row {number} has a value but no {' or '.join(map(str, columns.ids))}: fill it in.")
    used = set(columns.names)
    unused = [name for name in table.frame.columns if name not in used and name != INDEX and name != HEADING]
    if columns.time:
        rows, is_timed = parser.with_times(rows, columns.time)
        kept &= is_timed
        if unused and columns.targets and not options.aggregates:
            _refuse_shared_times(table.frame[unused][kept], parser.codes[kept], rows.take(kept), columns)
    if unused := [name for name in unused if not is_redundant(table.frame[name], bool(columns.time))]:
        parser.state.note(f"Did not use the column(s) {listed(unused)}.")

    codes = parser.codes[kept]
    if not kept.all() or (codes[1:] < codes[:-1]).any():
        rows = rows.take(np.flatnonzero(kept)[np.argsort(codes, kind="stable")])
    offsets = offsets_of(np.bincount(codes, minlength=len(parser.ids)))
    notes = table.notes + parser.state.notes
    return Parsed(Observations(parser.ids, offsets, rows, parser.faults), parser.state.notation, notes)


def _identified(frame: pd.DataFrame, names: list[Any]) -> tuple[Ints, list[Any]]:
    """Each row's place among the ids, or -1 if it has none, and those. Several columns make an id a tuple."""
    if not names:
        return np.zeros(len(frame), dtype=np.int64), [None]
    codes, parts = zip(*(_labels(frame[name]) for name in names), strict=True)
    if len(names) == 1:
        return codes[0], parts[0]
    named = np.logical_and.reduce([own >= 0 for own in codes])
    places = np.zeros(named.sum(), dtype=np.int64)
    for own, labels in zip(codes, parts, strict=True):
        places = pd.factorize(places * len(labels) + own[named])[0]
    firsts = np.flatnonzero(named)[np.unique(places, return_index=True)[1]]
    ids = zip(*([labels[code] for code in own[firsts]] for own, labels in zip(codes, parts, strict=True)), strict=True)
    every = np.full(len(frame), -1)
    every[named] = places
    return every, list(ids)


def _labels(column: pd.Series) -> tuple[Ints, list[Any]]:
    """7, 7.0 and "7" are one label, since they come to be written alike."""
    codes, distinct = pd.factorize(column)
    cells = distinct.tolist()
    kinds = set(map(type, cells))
    if kinds == {int} or (kinds == {str} and all(cells) and "".join(cells).isascii()):
        return codes, cells
    labels: dict[str, tuple[int, Any]] = {}
    places = []
    for cell in cells:
        label = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
        label = label if isinstance(label, str | int | float) else str(label)
        places.append(-1 if label == "" else labels.setdefault(as_written(label), (len(labels), label))[0])
    return np.array([*places, -1])[codes], [label for _, label in labels.values()]


def _refuse_shared_times(unused: pd.DataFrame, codes: Ints, rows: Rows, columns: Columns) -> None:
    """Where many rows share a time, and other columns tell them apart, those are ids or further parts of the time."""
    keys = pd.DataFrame({"series": codes, "time": rows.instants})
    repeats = first = keys.duplicated().sum()
    if repeats < 0.2 * len(keys) or keys.assign(value=rows.values[:, 0]).duplicated().sum() == repeats:
        return
    kinds = {name: column_kind(column) for name, column in unused.items()}
    apart: list[Any] = []
    for name in sorted(unused, key=lambda name: kinds[name] != "text"):
        wider = keys.assign(**{f"column {len(apart)}": pd.factorize(unused[name])[0]})
        if repeats and 2 * unused[name].nunique() <= len(keys) and (left := wider.duplicated().sum()) < 0.9 * repeats:
            keys, repeats, apart = wider, left, [*apart, name]
    if repeats > 0.02 * first:
        return
    advice = f"name the series with {_option_for_each('id', [*columns.ids, *apart])}"
    if kinds[apart[-1]] != "text" or TIME_NAME.search(str(apart[-1])) or names_any_part(apart[-1]):
        advice += (
            f", or if {apart[-1]} is part of the time, give {_option_for_each('time', [*columns.time, apart[-1]])}"
        )
    else:
        advice += f", or combine them with {aggregation_options()}"
    raise InputError(f"Many rows give different values for one time, and differ in {listed(apart)}: {advice}.")


def _option_for_each(parameter: str, names: list[Any]) -> str:
    """The option once for each name, or the parameter with all of them."""
    if option(parameter).endswith("="):
        return setting(parameter, names if len(names) > 1 else names[0])
    quoted = (name if str(name).replace("_", "").isalnum() else f'"{name}"' for name in names)
    return " ".join(setting(parameter, name) for name in quoted)


class _Parser:
    """Reads columns, and collects what it cannot read."""

    def __init__(self, table: Table, ids: list[Any], options: ParseOptions) -> None:
        self.frame, self.separator, self.options = table.frame, table.dialect.separator, options
        self.faults: list[Fault] = []
        self.row_numbers = table.frame.index.to_numpy(dtype=np.int64)
        self.codes, self.ids = _identified(table.frame, ids)
        self.state = ParseState(options, self.codes, table.day_zero)
        shown = {name: value for name, value in vars(table.dialect).items() if value}
        self.state.learn(dialect=replace(options.usual.dialect, **shown))

    def numbers(self, names: list[Any], *, are_targets: bool) -> Floats:
        if not names:
            return np.empty((len(self.codes), 0))
        cells = self.frame[names]
        if not self.options.missing and all(
            isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in cells.dtypes
        ):
            values = cells.to_numpy(dtype=np.float64, copy=True)
            if not np.isinf(values).any():
                return np.ascontiguousarray(values)
        values = np.empty((len(self.codes), len(names)))
        problem = f"which is not a finite number: correct it, or name it with {option('missing')}"
        for place, (_, column) in enumerate(cells.items()):
            numbers = parse_numbers(
                column,
                missing=self.options.missing,
                decimal=self.options.decimal,
                usual_decimal=self.options.usual.decimal,
                separator=self.separator,
                yes_or_no=not are_targets,
                usual_units=self.options.usual.units,
                series=self.codes,
            )
            values[:, place] = np.where(numbers.unreadable, UNREADABLE, numbers.values)
            target = place if are_targets else None
            if numbers.odd_units is not None:
                self._record_faults(
                    numbers.odd_units, [column.name], target, "whose unit is not that of the others: convert it"
                )
            self._record_faults(numbers.unreadable, [column.name], target, problem)
            self.state.notes += numbers.notes
            self.state.learn(
                decimal=numbers.decimal or self.state.notation.decimal,
                units=tuple(sorted({*self.state.notation.units, *numbers.units})),
            )
        return values

    def inputs(self, names: list[Any]) -> Floats:
        """Numbers, or for a column of words, their codes."""
        words = list(self.options.usual.words) + [()] * (len(names) - len(self.options.usual.words))
        is_new = not self.options.usual.words
        worded = [
            place for place, name in enumerate(names) if words[place] or (is_new and self._has_words(self.frame[name]))
        ]
        numeric = [place for place in range(len(names)) if place not in worded]
        values = np.empty((len(self.codes), len(names)))
        values[:, numeric] = self.numbers([names[place] for place in numeric], are_targets=False)
        for place in worded:
            values[:, place], words[place] = word_codes(self.frame[names[place]], words[place], self.options.missing)
        self.state.learn(words=tuple(words))
        return values

    def _has_words(self, column: pd.Series) -> bool:
        if column.dtype.kind in "biuf" or isinstance(column.dtype, pd.CategoricalDtype):
            return isinstance(column.dtype, pd.CategoricalDtype)
        numbers = parse_numbers(
            pd.Series(sample_cells(column), dtype=object), missing=self.options.missing, decimal=".", yes_or_no=True
        )
        has_letters = np.array([not cell[:1].isdigit() for cell in sample_cells(column)], dtype=np.bool_)
        return bool((numbers.unreadable & has_letters).sum() > np.isfinite(numbers.values).sum())

    def with_times(self, rows: Rows, names: list[Any]) -> tuple[Rows, Bools]:
        """The rows with their times, and which of them have a place in their series."""
        stamps = read_split_times(self.frame, names, self.state)
        if stamps is None or not stamps.is_timed.any():
            example = " ".join(cell for name in names for cell in sample_cells(self.frame[name])[:1])
            raise InputError(
                f"{' and '.join(map(str, names))} cannot be read as times (as in {example!r:.40}): name other columns "
                f"with {option('time')}, or if the rows are evenly spaced and oldest first, count them as steps with "
                f"{setting('time', 'none')}."
            )
        has_value = rows.has_value
        # With no value, a date that cannot be is only a corner of a grid, such as 30 February.
        matters = has_value | (len(names) == 1)
        problem = "which is not a date or time like the others: correct it"
        self._record_faults(~stamps.is_timed & ~stamps.blank & matters, names, None, problem)
        self._record_faults(
            stamps.blank & has_value, names, None, "so its value has no time: fill it in or remove the row"
        )
        zoned = in_stated_zone(stamps, self.state)
        problem = f"which the clocks of {zoned.zone} skip: check {option('timezone')}"
        self._record_faults(stamps.is_timed & ~zoned.is_timed & has_value, names, None, problem)
        timed = replace(rows, times=zoned.values, utc_offsets=zoned.offsets, zone=zoned.zone)
        return timed, zoned.is_timed & ~self._are_subtotals(zoned)

    def _are_subtotals(self, stamps: Timestamps) -> Bools:
        """The rows for longer periods, such as years, in a series that has shorter ones too."""
        are_subtotals = np.zeros(len(self.codes), dtype=np.bool_)
        if stamps.lengths is None or np.ptp(stamps.lengths[stamps.is_timed]) == 0:
            return are_subtotals
        rows = pd.DataFrame({"series": self.codes, "length": stamps.lengths, "time": stamps.values})[stamps.is_timed]
        finest = rows[rows["length"] == rows.groupby("series")["length"].transform("min")].sort_values("time")
        # 2020-01-01 beside Feb-20 is a month too.
        gaps = finest.groupby("series")["time"].diff().groupby(finest["series"]).median() / DAY
        steps = np.fmax(gaps, finest.groupby("series")["length"].min())
        are_subtotals[rows.index] = rows["length"] > 1.2 * rows["series"].map(steps)
        if are_subtotals.any():
            self.state.note(
                f"Left out {are_subtotals.sum():,} row(s) for longer periods than the others, "
                f"the first being row {self.row_numbers[are_subtotals.argmax()]}."
            )
        return are_subtotals

    def _record_faults(self, bad: Bools, names: list[Any], target: int | None, problem: str) -> None:
        """Name each id's first bad cell."""
        places = np.flatnonzero(bad & (self.codes >= 0))
        for place in places[np.unique(self.codes[places], return_index=True)[1]]:
            cell = " ".join(str(self.frame[name].iloc[place]) for name in names)
            is_wide = HEADING in self.frame and names != [HEADING]
            column = self.frame[HEADING].iloc[place] if is_wide else " and ".join(map(str, names))
            cause = f"Row {self.row_numbers[place]} has {cell[:40]!r} in {column}, {problem}."
            self.faults.append(Fault(int(self.codes[place]), target, cause))
