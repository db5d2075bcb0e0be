"""Give a panel the future rows of its known inputs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Floats
from yoin._base.ragged import offsets_of
from yoin.errors import InputError
from yoin.io.columns import column_kind, listed, matching_columns
from yoin.io.tables import Table
from yoin.timeseries.inputs import Words, as_numbers
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.layout.filters import filtered
from yoin.timeseries.layout.frames import as_frame, as_pandas, renamed
from yoin.timeseries.notation import ParseOptions
from yoin.timeseries.observations import Observations, Rows, as_written
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.parsing import parse_table
from yoin.timeseries.times.names import INDEX


def with_future_inputs(
    panel: Panel, X: Any, ids: list[Any], columns: Columns, options: ParseOptions, in_periods: bool
) -> Panel:
    """X's rows are matched by their times, or else taken in order. Series share them, as far as X has no ids."""
    given, words, by_id = _parsed(as_pandas(X), columns, options, panel.timelines[0].is_dated)
    given = replace(given, rows=as_numbers(given.rows, panel.input_columns[: panel.inputs.shape[1]], words))
    if 0 < len(by_id) < len(columns.ids):
        places_in_id = [columns.ids.index(name) for name in by_id]
        ids = [tuple(id[place] for place in places_in_id) if len(by_id) > 1 else id[places_in_id[0]] for id in ids]
    places = {as_written(id): place for place, id in enumerate(given.ids)}
    parts = []
    for series, length in enumerate(panel.lengths):
        inputs = panel.inputs_of(series)
        place = 0 if given.ids == [None] else places.get(as_written(ids[panel.sources[series]]))
        if place is not None:
            inputs = np.vstack([inputs[:length], _future_rows(panel, series, given.of(place), in_periods)])
        parts.append(inputs)
    return replace(
        panel,
        inputs=np.concatenate(parts),
        input_offsets=offsets_of([len(part) for part in parts]),
        table_notes=[*panel.table_notes, *_notes_on_new_words(columns.inputs, options.usual.words, words)],
    )


def _notes_on_new_words(names: list[Any], known: Words, given: Words) -> list[str]:
    return [
        f"The past of {name} never has {listed(words[len(seen) :])}, so no effect of that is known or counted."
        for name, seen, words in zip(names, known, given, strict=False)
        if len(words) > len(seen)
    ]


def _parsed(X: Any, columns: Columns, options: ParseOptions, is_dated: bool) -> tuple[Observations, Words, list[Any]]:
    """X's rows, the inputs' words, and those of the model's id columns that it has."""
    if not columns.inputs:
        raise InputError("X was given, but the model was fitted without known inputs.")
    if isinstance(X, pd.DataFrame):  # a plan need not have the columns by which the past was chosen
        where = {name: values for name, values in options.where.items() if matching_columns(X, name)}
        X = filtered(X, None, where, columns.names)[0]
    frame = as_frame(X)
    time = columns.time if all(matching_columns(frame, name) for name in columns.time) else []
    if not time and is_dated:
        time = [name for name, column in frame.items() if column_kind(column) == "date"][:1]
    if not isinstance(X, pd.DataFrame) or columns.inputs[0] == "input 0":
        frame = pd.concat(
            [frame[time], renamed(frame.drop(columns=[*time, INDEX], errors="ignore"), columns.inputs, "X has")], axis=1
        )
    by_id = [name for name in columns.ids if matching_columns(frame, name)]
    given, notation, _ = parse_table(Table(frame, []), Columns(time, [], by_id, columns.inputs), options)
    if given.faults:
        raise InputError(given.faults[0].cause)
    return given, notation.words, by_id


def _future_rows(panel: Panel, series: int, given: Rows, in_periods: bool) -> Floats:
    timeline, length = panel.timeline_of(series), int(panel.offsets[series + 1] - panel.offsets[series])
    if given.times is None or (given.times.dtype.kind == "f") == timeline.is_dated:
        return _complete(given).inputs
    rows, on_calendar = timeline.rows(given.times, given.utc_offsets, in_periods)
    steps = rows - panel.starts[series] - length
    stored = panel.inputs_of(series)[length:]
    wanted = on_calendar & (steps >= 0) & (steps < len(stored) + len(given))
    given, steps = _complete(given.take(wanted)), steps[wanted]

    sums = np.zeros((len(stored) + len(wanted) + 1, stored.shape[1]))
    np.add.at(sums, steps, given.inputs)
    counts = np.bincount(steps, minlength=len(sums))
    if not in_periods and (differs := ~np.isclose(sums[steps] / counts[steps, None], given.inputs).all(axis=1)).any():
        raise InputError(f"X has different rows for one time, as at row {given.numbers[differs.argmax()]}: keep one.")
    future = sums / np.maximum(counts, 1)[:, None]
    from_stored = np.flatnonzero(counts[: len(stored)] == 0)
    future[from_stored], counts[from_stored] = stored[from_stored], 1
    return future[: counts.argmin()]


def _complete(given: Rows) -> Rows:
    if (empty := np.isnan(given.inputs).any(axis=1)).any():
        raise InputError(f"X has NaN at row {given.numbers[empty.argmax()]}: every future input is needed.")
    return given
