"""Read the user's table of events: name, date, and if wanted end and the id columns."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from yoin._base.time_units import DAY
from yoin.errors import InputError, option
from yoin.forecasting.side_tables import first_present, is_empty, naming_table, places_among, side_table
from yoin.forecasting.spans import dated_spans, microseconds
from yoin.io.columns import listed, without_slips
from yoin.timeseries.calendars.user_events import UserEvent
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.notation import ParseOptions
from yoin.timeseries.observations import as_written
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.totals import ALL

MAX_DAYS = 3660  # in one stretch
_NAMES, _DATES, _ENDS = ("name", "event", "holiday"), ("date", "start", "from", "ds"), ("end", "to")
_SERIES = ("series", "unique_id")


def read_events(data: Any, columns: Columns, options: ParseOptions) -> tuple[list[UserEvent], list[str]]:
    """From a table, a list of tables or None; with notes on reading them."""
    read = [_read_table(table, columns, options) for table in _tables(data)]
    events = [event for own, _ in read for event in own]
    spellings: dict[str, str] = {}
    names = [spellings.setdefault(without_slips(event.name), event.name) for event in events]
    events = [replace(event, name=name) for event, name in zip(events, names, strict=True)]
    return list(dict.fromkeys(events)), [f"In {option('events')}: {note}" for _, notes in read for note in notes]


def events_frame(events: list[UserEvent], columns: Columns) -> pd.DataFrame | None:
    """A table that `read_events` reads as those events."""
    if not events:
        return None
    table: dict[Any, Any] = {"series": [event.series for event in events]}
    table |= {id: [event.labels[place] for event in events] for place, id in enumerate(columns.ids)}
    table = {name: cells for name, cells in table.items() if any(cells)}
    for choices, cells in (
        (_NAMES, [event.name for event in events]),
        (_DATES, np.array([event.first for event in events], "M8[D]").astype(str)),
        (_ENDS, np.array([event.last for event in events], "M8[D]").astype(str)),
    ):
        table[next(name for name in choices if not first_present(pd.DataFrame(columns=columns.ids), [[name]]))] = cells
    return pd.DataFrame(table)


def rows_by_series(events: list[UserEvent], panel: Panel, ids: list[Any]) -> list[list[int]]:
    """For each of the panel's series, the places of the events that are for it but not for all."""
    rows: list[list[int]] = [[] for _ in panel.names]
    chosen = [row for row, event in enumerate(events) if not event.is_for_all]
    if not chosen:
        return rows
    with_label: dict[tuple[int, str], set[int]] = defaultdict(set)
    for series, source in enumerate(panel.sources.tolist()):
        for column, label in enumerate(ids[source] if isinstance(ids[source], tuple) else [ids[source]]):
            with_label[column, as_written(label)].add(series)
    for row, place in zip(chosen, places_among(panel.names, [events[row].series for row in chosen]), strict=True):
        allowed = [with_label[column, as_written(label)] for column, label in enumerate(events[row].labels) if label]
        if events[row].series is not None:
            allowed.append({int(place)} - {-1})
        for series in set.intersection(*allowed):
            rows[series].append(row)
    return rows


def notes_on_events(events: list[UserEvent], panel: Panel, ids: list[Any]) -> list[str]:
    """On rows that are for no series. One may yet come, so they are kept."""
    used = {row for rows in rows_by_series(events, panel, ids) for row in rows}
    unknown = dict.fromkeys(
        "/".join(filter(None, [*event.labels, event.series]))
        for row, event in enumerate(events)
        if not event.is_for_all and row not in used
    )
    return [f"In {option('events')}: No series is named {listed(unknown)}, so those rows do nothing."] * bool(unknown)


def _tables(data: Any) -> list[Any]:
    if isinstance(data, list):
        return [table for each in data for table in _tables(each)]
    return [] if data is None else [data]


def _read_table(data: Any, columns: Columns, options: ParseOptions) -> tuple[list[UserEvent], list[str]]:
    table = side_table("events", data)
    frame = table.frame
    if frame.shape == (0, 0):  # an empty list of records has no header
        return [], []
    ids = [first_present(frame, [[id]]) for id in columns.ids]
    rest = frame.drop(columns=[name for found in ids for name in found])
    names, dates, ends, series = (
        first_present(rest, [[name] for name in choices]) for choices in (_NAMES, _DATES, _ENDS, _SERIES)
    )
    with naming_table("events"):
        if not names or not dates:
            raise InputError(f"It needs the columns name and date, and may have end, but has {listed(frame)}.")
        stretches = _stretches(frame[dates[0]], frame[(ends or dates)[0]], options)
        if None in (given_names := _texts(frame, names)):
            raise InputError(f"Row {frame.index[given_names.index(None)]} has no name: give one, such as Summer sale.")
    scopes = zip(_texts(frame, series), *(_texts(frame, found) for found in ids), strict=True)
    events = [
        UserEvent(str(name), *stretch, scope[0], tuple(None if label == ALL else label for label in scope[1:]))
        for name, stretch, scope in zip(given_names, stretches, scopes, strict=True)
    ]
    notes = list(table.notes)
    if unused := [name for name in rest if name not in (*names, *dates, *ends, *series)]:
        notes.append(f"Did not use the column(s) {listed(unused)}.")
    return events, notes


def _texts(frame: pd.DataFrame, found: list[Any]) -> list[str | None]:
    """The cells of the column, if one was found, with None for an empty one."""
    if not found:
        return [None] * len(frame)
    cells = frame[found[0]].convert_dtypes().astype(object)  # ids beside empty cells have become 7.0
    return [None if pd.isna(cell) else " ".join(str(cell).split()) or None for cell in cells]


def _stretches(dates: pd.Series, ends: pd.Series, options: ParseOptions) -> list[tuple[int, int]]:
    """Each row's first and last day."""
    cells = np.column_stack([dates.astype(object), ends.astype(object).mask(is_empty(ends), dates)]).ravel().tolist()
    spans = dated_spans(cells, options)
    stretches = []
    for place, row in enumerate(dates.index.tolist()):
        first, last = spans[2 * place : 2 * place + 2]
        if first is None or last is None:
            cell = cells[2 * place + (first is not None)]
            what = "no date" if pd.isna(cell) or not str(cell).strip() else f"{str(cell)[:40]!r}, which is no date"
            raise InputError(f"Row {row} has {what}: give one such as 2024-03-31.")
        stretch = microseconds(first[0]) // DAY, microseconds(last[1]) // DAY
        if stretch[1] < stretch[0]:
            raise InputError(f"Row {row} ends before its date: swap the two.")
        if stretch[1] - stretch[0] > MAX_DAYS:
            raise InputError(f"Row {row} lasts over ten years: give an earlier end.")
        stretches.append(stretch)
    return stretches
