"""Read a table's cells as times and numbers."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pyarrow import compute

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import offsets_of
from yoin._base.time_units import DAY
from yoin.errors import InputError, option, setting
from yoin.io.cells import DASH, DASHES, arrow_text, digests, is_among, sample_cells
from yoin.io.columns import find_column, folded, listed
from yoin.io.numbers import Numbers, missing_code, parse_numbers
from yoin.io.tables import Table
from yoin.timeseries.ids import identified
from yoin.timeseries.inputs import word_codes
from yoin.timeseries.layout.columns import Columns, is_redundant
from yoin.timeseries.notation import Notation, ParseOptions, ParseState
from yoin.timeseries.observations import UNREADABLE, Fault, Observations, Rows, Untimed
from yoin.timeseries.times.names import HEADING, INDEX
from yoin.timeseries.times.split_dates import read_split_times
from yoin.timeseries.times.timestamps import Timestamps, in_stated_zone
from yoin.timeseries.unused import refuse_mixed_measures, refuse_placeholders, refuse_shared_times


class Parsed(NamedTuple):
    observations: Observations
    notation: Notation  # the usual one, with what this table has shown
    notes: list[str]


def parse_table(table: Table, columns: Columns, options: ParseOptions) -> Parsed:
    if not len(table.frame):
        raise InputError("There are no rows to forecast from.")
    columns = Columns(*([find_column(table.frame, name) for name in names] for names in vars(columns).values()))
    unused = table.frame.drop(columns=[*columns.names, INDEX, HEADING], errors="ignore")
    parser = _Parser(table, columns, options)
    rows = parser.rows()
    detail_names: tuple[str, ...] = ()
    if options.aggregates and unused.shape[1]:
        by_name = {folded(name): digests(column) for name, column in unused.items()}
        rows, detail_names = replace(rows, details=np.column_stack(list(by_name.values()))), tuple(by_name)

    kept = parser.owners >= 0
    if not kept.all() and (nameless := rows.has_value & ~kept).any():
        number = rows.numbers[nameless.argmax()]
        raise InputError(f"Row {number} has a value but no {' or '.join(map(str, columns.ids))}: fill it in.")
    if columns.time:
        rows, is_timed = parser.with_times(rows, columns.time)
        kept &= is_timed
    if unused.shape[1] and columns.targets:
        _check_unused(unused[kept], parser.owners[kept], rows.take(kept), columns, options)
    if names := [name for name, column in unused.items() if not is_redundant(column, bool(columns.time))]:
        parser.state.note(f"Did not use the column(s) {listed(names)}.")

    owners = parser.owners[kept]
    if not kept.all() or (owners[1:] < owners[:-1]).any():
        rows = rows.take(np.flatnonzero(kept)[np.argsort(owners, kind="stable")])
    observations = Observations(
        parser.ids,
        offsets_of(np.bincount(owners, minlength=len(parser.ids))),
        rows,
        parser.faults,
        untimed=parser.untimed,
        detail_names=detail_names,
        percentages=tuple(parser.percentages),
        has_local_times=parser.has_local_times,
    )
    return Parsed(observations, parser.state.notation, table.notes + parser.state.notes)


def _check_unused(unused: pd.DataFrame, series: Ints, rows: Rows, columns: Columns, options: ParseOptions) -> None:
    if columns.time and not options.aggregates:
        refuse_shared_times(unused, series, rows, columns)
    refuse_mixed_measures(unused, series, rows, columns)
    refuse_placeholders(unused, rows, columns)


def _texts(column: pd.Series, numbers: Numbers) -> Any:
    """What stood in each dash, code or unreadable cell, and else "". None if the column has none of those."""
    places = np.flatnonzero(np.isnan(numbers.values))
    cells = compute.utf8_trim_whitespace(arrow_text(column.iloc[places]))
    is_dash, is_unreadable = is_among(cells, DASHES), numbers.unreadable[places]
    if not (is_dash.any() or is_unreadable.any() or any(map(np.any, numbers.codes.values()))):
        return None
    texts = np.full(len(column), "", dtype=object)
    texts[places[is_dash]] = DASH
    texts[places[is_unreadable]] = compute.filter(cells, is_unreadable).to_numpy(zero_copy_only=False)
    for code, is_code in numbers.codes.items():
        texts[is_code] = str(code)
    return texts


def _span(instants: Any, which: Bools) -> Any:
    """The first and the last of those instants, or with none a span that holds nothing."""
    return np.array([instants[which].min(), instants[which].max()] if which.any() else [1, 0], dtype=instants.dtype)


class _Parser:
    """Reads columns, and collects what it cannot read."""

    def __init__(self, table: Table, columns: Columns, options: ParseOptions) -> None:
        self.frame, self.separator, self.options = table.frame, table.dialect.separator, options
        self.columns, self.has_local_times = columns, False
        self.faults: list[Fault] = []
        self.percentages: list[int] = []
        self.untimed: Untimed | None = None
        self.texts: dict[Any, Any] = {}  # for each column that has any, as in `Rows`
        self.row_numbers = table.frame.index.to_numpy(dtype=np.int64)
        self.owners, self.ids = identified(table.frame, columns.ids)
        self.state = ParseState(options, self.owners, table.day_zero)
        shown = {name: value for name, value in vars(table.dialect).items() if value}
        self.state.learn(dialect=replace(options.usual.dialect, **shown))

    def rows(self) -> Rows:
        """With no times yet."""
        targets, inputs = self.columns.targets, self.columns.inputs + self.columns.observed
        rows = Rows(self.row_numbers, None, None, self.numbers(targets, are_targets=True), self.inputs(inputs))
        if not self.texts:
            return rows
        texts = rows.cell_texts
        for place, name in enumerate(targets + inputs):
            texts[:, place] = self.texts.get(name, "")
        return replace(rows, texts=texts)

    def numbers(self, names: list[Any], *, are_targets: bool) -> Floats:
        if not names:
            return np.empty((len(self.owners), 0))
        cells = self.frame[names]
        if not self.options.missing and all(
            isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in cells.dtypes
        ):
            values = cells.to_numpy(dtype=np.float64, copy=True)
            if not np.isinf(values).any():
                return np.ascontiguousarray(values)
        values = np.empty((len(self.owners), len(names)))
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
                series=self.owners,
            )
            values[:, place] = np.where(numbers.unreadable, UNREADABLE, numbers.values)
            if (texts := _texts(column, numbers)) is not None:
                self.texts[column.name] = texts
                if self.options.dash == "zero" and DASH not in numbers.codes:
                    values[texts == DASH, place] = 0.0
            target = place if are_targets else None
            if are_targets and numbers.is_percent:
                self.percentages.append(place)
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
        values = np.empty((len(self.owners), len(names)))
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
            remedy = (
                f"name other columns with {option('time')}, or if the rows are evenly spaced and oldest first, "
                f"count them as steps with {setting('time', 'none')}"
            )
            raise InputError(
                f"{' and '.join(map(str, names))} cannot be read as times (as in {example!r:.40}): "
                f"{'write them as the earlier rows had them' if self.options.is_later else remedy}."
            )
        zoned = in_stated_zone(stamps, self.state)
        self.has_local_times = stamps.offsets is None and zoned.zone is not None
        timed = replace(rows, times=zoned.values, utc_offsets=zoned.offsets, zone=zoned.zone)
        if not zoned.is_timed.all():
            self._set_aside_untimed(timed, stamps, zoned, names)
        return timed, zoned.is_timed & ~self._are_subtotals(zoned)

    def _set_aside_untimed(self, rows: Rows, stamps: Timestamps, zoned: Timestamps, names: list[Any]) -> None:
        """Keep the rows whose times are wrong, but for those whose cell the user has named as missing."""
        has_value = rows.has_value
        # With no value, a date that cannot be is only a corner of a grid, such as 30 February.
        is_unread = ~stamps.is_timed & ~stamps.blank & (has_value | (len(names) == 1))
        problems = {
            "which is not a date or time like the others: correct it": is_unread,
            "so its value has no time: fill it in or remove the row": stamps.blank & has_value,
            f"which the clocks of {zoned.zone} skip: check {option('timezone')}": (
                stamps.is_timed & ~zoned.is_timed & has_value
            ),
        }
        is_bad = np.logical_or.reduce(list(problems.values())) & (self.owners >= 0)
        parts = [arrow_text(self.frame[name][is_bad]).to_pylist() for name in names]
        cells = np.array([" ".join(own) for own in zip(*parts, strict=True)], dtype=object)
        if named := set(map(missing_code, self.options.missing)):
            is_named = np.array([missing_code(cell) in named for cell in cells], dtype=np.bool_)
            is_bad[is_bad], cells = ~is_named, cells[~is_named]
        for problem, has_problem in problems.items():
            self._record_faults(has_problem & is_bad, names, None, problem)
        if is_bad.any():
            spans = [_span(rows.instants, zoned.is_timed & which) for which in (True, has_value)]
            self.untimed = Untimed(
                self.owners[is_bad],
                replace(rows.take(is_bad), times=None, utc_offsets=None, zone=None),
                cells,
                np.where(has_value[is_bad, None], spans[1], spans[0]),
            )

    def _are_subtotals(self, stamps: Timestamps) -> Bools:
        """The rows for longer periods, such as years, in a series that has shorter ones too."""
        are_subtotals = np.zeros(len(self.owners), dtype=np.bool_)
        if stamps.lengths is None or np.ptp(stamps.lengths[stamps.is_timed]) == 0:
            return are_subtotals
        rows = pd.DataFrame({"series": self.owners, "length": stamps.lengths, "time": stamps.values})[stamps.is_timed]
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
        places = np.flatnonzero(bad & (self.owners >= 0))
        for place in places[np.unique(self.owners[places], return_index=True)[1]]:
            cell = " ".join(str(self.frame[name].iloc[place]) for name in names)
            is_wide = HEADING in self.frame and names != [HEADING]
            column = self.frame[HEADING].iloc[place] if is_wide else " and ".join(map(str, names))
            cause = f"Row {self.row_numbers[place]} has {cell[:40]!r} in {column}, {problem}."
            self.faults.append(Fault(int(self.owners[place]), target, cause))
