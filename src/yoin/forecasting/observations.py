"""Turn what a user passes, an array, a Series or a table, into each series' rows as they were given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from yoin.forecasting.columns import Columns, choose_columns
from yoin.forecasting.timestamps import Timestamps, joined, read_timestamps
from yoin.io.columns import find_column
from yoin.io.dates import ORDERS
from yoin.io.numbers import parse_numbers
from yoin.io.tables import Table
from yoin.numerics import Floats, Ints
from yoin.numerics.checks import one_of

INDEX = "(index)"


@dataclass
class Observations:
    """One series' rows, in the order given. `times` are as in `Timestamps`, or None if there are none."""

    rows: Ints  # their numbers, for messages
    times: Any
    offsets: Ints | None
    values: Floats  # (rows, targets)
    inputs: Floats  # (rows, inputs)
    zone: str | None = None

    def take(self, which: Any) -> "Observations":
        arrays = {name: value[which] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)


@dataclass
class Spelling:
    """How the cells are written, where the user has said or the first file has shown."""

    missing: list[Any]
    decimal: str | None
    date_order: str | None
    usual_order: str | None = None


def checked_spelling(missing: list[Any] | None, decimal: str | None, date_order: str | None) -> Spelling:
    mark = decimal and one_of("decimal", decimal, (".", ","))
    return Spelling(missing or [], mark, date_order and one_of("date_order", date_order, ORDERS))


@dataclass
class Split:
    """A table by series. `faults` maps (id, the target's place or None for all) to what is wrong there."""

    series: dict[Any, Observations]
    faults: dict[tuple[Any, int | None], str]
    notes: list[str]


def as_table(y: Any, X: Any, names: dict[str, Any]) -> tuple[Table, Columns]:
    """`names` has the time, target, id and inputs that the user named, or None for each."""
    if isinstance(y, Table):
        return y, choose_columns(y.frame, **names)
    frame = as_frame(y)
    index = [INDEX] if INDEX in frame else []
    only_numbers = all(frame[name].dtype.kind in "biuf" for name in frame if name != INDEX)
    if not isinstance(y, pd.DataFrame) or (index and only_numbers and not any(v is not None for v in names.values())):
        columns = Columns(index, [name for name in frame if name != INDEX], None, [])
    else:
        if index and y.index.name is not None and y.index.name not in frame:
            frame, index = frame.rename(columns={INDEX: y.index.name}), [y.index.name]
        dated = index and frame[index[0]].dtype.kind not in "iuf" and names["id"] != index[0]
        columns = choose_columns(frame, **names | {"time": index if dated and names["time"] is None else names["time"]})
    if X is not None:
        frame, added = with_inputs(frame, y, X)
        columns.inputs += added
    return Table(frame, []), columns


def as_frame(y: Any) -> pd.DataFrame:
    """Rows numbered from 0, with an index that says something about time as a column."""
    if not isinstance(y, pd.Series | pd.DataFrame):
        array = np.ma.filled(y.astype(float), np.nan) if np.ma.isMaskedArray(y) else np.asarray(y)
        if array.ndim not in (1, 2) or array.dtype.kind not in "biufO":
            raise ValueError(
                f"The series has shape {array.shape} and type {array.dtype}: give numbers, one row a time."
            )
        y = pd.Series(array) if array.ndim == 1 else pd.DataFrame(array)
    frame = y.to_frame("value" if y.name is None else y.name) if isinstance(y, pd.Series) else y
    if isinstance(frame.index, pd.MultiIndex):
        raise ValueError("The rows have a MultiIndex: pass reset_index() of it, and name the columns time= and id=.")
    plain = frame.index.dtype.kind in "iu" and frame.index.name is None
    numbered = frame.reset_index(drop=True)
    if not plain:
        numbered.insert(0, INDEX, pd.Series(frame.index))
    return numbered


def with_inputs(frame: pd.DataFrame, y: Any, X: Any) -> tuple[pd.DataFrame, list[Any]]:
    """Put X's columns beside y's. They are matched by date if both have dates, and else by position."""
    if all(isinstance(getattr(part, "index", None), pd.DatetimeIndex) for part in (y, X)) and not X.index.equals(
        y.index
    ):
        X = X.reindex(y.index)
    inputs = as_frame(X).drop(columns=INDEX, errors="ignore")
    if len(inputs) != len(frame):
        raise ValueError(f"X has {len(inputs)} rows but y has {len(frame)}: pass the future ones to forecast(X=).")
    if not isinstance(X, pd.DataFrame):
        inputs.columns = [f"input {number}" for number in range(inputs.shape[1])]
    if shared := [name for name in inputs if name in frame]:
        raise ValueError(f"X and y both have the column {shared[0]!r}: keep it in one, or name it as inputs=.")
    return pd.concat([frame, inputs], axis=1), list(inputs)


def split_table(table: Table, columns: Columns, spelling: Spelling) -> Split:
    """Read the cells, and part the rows by series."""
    frame, notes = table.frame, list(table.notes)
    if not len(frame):
        raise ValueError("There are no rows to forecast from.")
    rows = frame.index.to_numpy(dtype=np.int64)
    codes = np.zeros(len(frame), dtype=np.int64)
    ids: list[Any] = [None]
    if columns.id is not None:
        codes, distinct = pd.factorize(frame[find_column(frame, columns.id)].replace("", None))
        ids = [name if isinstance(name, str | int | float) else str(name) for name in distinct.tolist()]
    faults: dict[tuple[Any, int | None], str] = {}

    def blame(bad: Any, column: pd.Series, target: int | None, problem: str) -> None:
        places = np.flatnonzero(bad & (codes >= 0))
        for place in places[np.unique(codes[places], return_index=True)[1]]:
            cell = str(column.iloc[place])[:40]
            faults.setdefault(
                (ids[codes[place]], target), f"Row {rows[place]} has {cell!r} in {column.name}, {problem}."
            )

    def numbers(names: list[Any], are_targets: bool) -> Floats:
        values = np.empty((len(frame), len(names)))
        for place, column in enumerate(frame[find_column(frame, name)] for name in names):
            values[:, place], bad, note = parse_numbers(
                column,
                missing=spelling.missing,
                decimal=spelling.decimal,
                separator=table.separator,
                flags=not are_targets,
            )
            notes.extend([note] if note else [])
            blame(
                bad,
                column,
                place if are_targets else None,
                "which is not a finite number: correct it, or name it with --missing",
            )
        return values

    values, inputs = numbers(columns.targets, True), numbers(columns.inputs, False)
    has_value = ~np.isnan(values).all(axis=1)
    if (nameless := has_value & (codes < 0)).any():
        raise ValueError(f"Row {rows[nameless.argmax()]} has a value but no {columns.id}: fill it in.")
    everything, kept = Observations(rows, None, None, values, inputs), codes >= 0
    if columns.time:
        column = joined(frame, [find_column(frame, name) for name in columns.time])
        if stamps := _timestamps(column, spelling, codes, notes):
            blame(stamps.unreadable, column, None, "which is not a date or time like the others: correct it")
            blame(stamps.blank & has_value, column, None, "so its value has no time: fill it in or remove the row")
            everything = Observations(rows, stamps.values, stamps.offsets, values, inputs, stamps.zone)
            kept &= ~(stamps.blank | stamps.unreadable)

    order = np.flatnonzero(kept)[np.argsort(codes[kept], kind="stable")]
    parts = np.split(order, np.searchsorted(codes[order], np.arange(1, len(ids))))
    return Split({name: everything.take(part) for name, part in zip(ids, parts, strict=False)}, faults, notes)


def _timestamps(column: pd.Series, spelling: Spelling, codes: Ints, notes: list[str]) -> Timestamps | None:
    longest = codes == np.bincount(codes[codes >= 0], minlength=1).argmax()
    stamps = read_timestamps(column, spelling.date_order, longest, spelling.usual_order)
    if stamps is None:
        if column.name != INDEX:
            notes.append(f"{column.name} has no full dates (as in {column.iloc[0]!s:.40}), so the rows count as steps.")
        return None
    spelling.usual_order = spelling.usual_order or stamps.order
    notes.extend([stamps.note] if stamps.note else [])
    return stamps
