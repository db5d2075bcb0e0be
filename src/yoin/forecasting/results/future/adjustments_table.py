"""Read the user's table of adjustments: series, from, to, and factor or value."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Floats, Ints
from yoin._base.time_units import DAY
from yoin.errors import InputError, option
from yoin.forecasting.results.future.adjustments import Change, refusal
from yoin.forecasting.results.history import History
from yoin.forecasting.side_tables import first_present, is_empty, naming_table, places_among, side_table
from yoin.forecasting.spans import dated_spans, microseconds, numbered_span
from yoin.io.columns import listed
from yoin.io.numbers import parse_numbers
from yoin.io.tables import Table
from yoin.timeseries.notation import ParseOptions
from yoin.timeseries.panel.totals import ALL

Span = tuple[Any, Any]


def read_changes(
    data: Any, history: History, failed: Collection[Any], options: ParseOptions
) -> tuple[list[Change], list[str]]:
    """With notes on reading it. Rows for the series that `failed` are left out, so that the others go on."""
    table = side_table("adjust", data)
    frame = table.frame
    if frame.shape == (0, 0):  # an empty list of records has no header
        return [], []
    times = [*first_present(frame, [["from"]]), *first_present(frame, [["to"]])]
    amounts = {name: first_present(frame, [[name]]) for name in ("factor", "value")}
    with naming_table("adjust"):
        if len(times) < 2 or not any(amounts.values()):
            raise InputError(f"It needs the columns series, from, to, and factor or value, but has {listed(frame)}.")
        factors, values = (_numbers(table, names, options) for names in amounts.values())
        spans = _spans(frame[times], history, options)
    changes, notes, names = [], list(table.notes), [*history.panel.names, *failed]
    for row, series, first, last, factor, value in zip(
        frame.index.tolist(), _series(frame, names, history), spans[::2], spans[1::2], factors, values, strict=True
    ):
        if first is None or last is None:
            example = "a date, such as 2024-03-31 or 2024-03" if history.panel.timelines[0].is_dated else "a number"
            raise refusal(row, f"from and to must each be {example}")
        if last[1] < first[0]:
            raise refusal(row, "to is before from: swap them")
        if np.isnan(factor) == np.isnan(value):
            raise refusal(row, "give either a factor, such as 1.2 for a fifth more, or a value for each row")
        if factor < 0:
            raise refusal(row, "a factor cannot be negative: give 0.8 for a fifth less")
        if names[series] in failed:
            notes.append(f"Row {row} does nothing, since {names[series]} has no forecast.")
        else:
            changes.append(Change(row, int(series), first, last, float(factor), float(value)))
    return changes, [f"In {option('adjust')}: {note}" for note in notes]


def _series(frame: pd.DataFrame, names: list[Any], history: History) -> Ints:
    """Each row's place among the names."""
    columns = first_present(frame, [["series"], ["unique_id"], history.columns.ids])
    if not columns and len(names) == 1:
        return np.zeros(len(frame), dtype=np.int64)
    if not columns:
        raise InputError(f"In {option('adjust')}: No column names each row's series: add one called series.")
    given = ["/".join(map(str, parts)) for parts in frame[columns].astype(object).itertuples(index=False)]
    places = places_among(names, given)
    if len(names) == 1:
        places[is_empty(frame[columns[0]]).to_numpy()] = 0
    if (places < 0).any():
        row, name = frame.index[places.argmin()], given[places.argmin()]
        remedy = f"give one such as {names[0]}"
        if history.totals:
            remedy += f", with {ALL} for all"
        elif ALL in name.split("/") or name.lower() == "total":
            remedy = f"add {option('totals')}, and write {ALL} for all"
        raise refusal(row, f"no series is named {name!r:.60}: {remedy}")
    return places


def _numbers(table: Table, names: list[Any], options: ParseOptions) -> Floats:
    if not names:
        return np.full(len(table.frame), np.nan)
    cells = table.frame[names[0]]
    numbers = parse_numbers(cells, usual_decimal=options.usual.decimal, separator=table.dialect.separator)
    # 20% may be a fifth, or a fifth more.
    is_percentage = cells.astype(str).str.contains("%", regex=False).to_numpy(dtype=np.bool_, na_value=False)
    is_wrong = numbers.unreadable | is_percentage
    if is_wrong.any():
        cell, row = str(cells.iloc[is_wrong.argmax()]), cells.index[is_wrong.argmax()]
        raise InputError(f"Row {row} has {cell[:40]!r} in {names[0]}: give a plain number, such as 1.2.")
    return numbers.values


def _spans(ends: pd.DataFrame, history: History, options: ParseOptions) -> list[Span | None]:
    """Each row's from and then its to, on the wall clock. Times that are all at midnight stand for whole days."""
    timeline, cells = history.panel.timelines[0], ends.astype(object).to_numpy().ravel().tolist()
    if not timeline.is_dated:
        return [numbered_span(cell) for cell in cells]
    spans = dated_spans(cells, options)
    are_days = all(span[0] == span[0].normalize() for span in spans if span)

    def on_wall(time: pd.Timestamp) -> int:
        if time.tz is None or timeline.offset is None:
            return microseconds(time)
        instant = microseconds(time.tz_convert("UTC"))
        return instant + int(timeline.utc_offsets(np.array([instant]))[0])

    def whole(first: pd.Timestamp, last: pd.Timestamp) -> Span:
        return on_wall(first), on_wall(last) + (DAY - 1 if are_days and first == last else 0)

    return [span and whole(*span) for span in spans]
