"""Match what arrives after fitting, new rows or future inputs, to the columns that a model was fitted on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from yoin.forecasting.columns import Columns
from yoin.forecasting.groups import Group
from yoin.forecasting.observations import INDEX, Spelling, as_frame, split_table, with_inputs
from yoin.io.tables import Table
from yoin.numerics import Floats


def later_table(new_rows: Any, X: Any, columns: Columns) -> tuple[Table, Columns]:
    if isinstance(new_rows, Table):
        return new_rows, columns
    frame = as_frame([new_rows] if np.isscalar(new_rows) else new_rows)
    if not isinstance(new_rows, pd.DataFrame):
        frame = _renamed(frame, columns.targets, "The new rows have")
    if X is not None:
        frame, added = with_inputs(frame, new_rows, X)
        if not isinstance(X, pd.DataFrame):
            frame = pd.concat([frame.drop(columns=added), _renamed(frame[added], columns.inputs, "X has")], axis=1)
    if columns.inputs and X is None and not isinstance(new_rows, pd.DataFrame):
        raise ValueError("The model has known inputs: pass their values for the new rows as X.")
    if not set(columns.time) <= set(frame) and (INDEX in frame or not isinstance(new_rows, pd.DataFrame)):
        columns = replace(columns, time=[INDEX] if INDEX in frame else [])
    return Table(frame, []), columns


def future_inputs(X: Any, columns: Columns, spelling: Spelling, groups: list[Group]) -> dict[Any, Floats]:
    """For each series' id, the inputs' rows in the order given. Without an id column, all share them."""
    if not columns.inputs:
        raise ValueError("X was given, but the model was fitted without known inputs.")
    frame = as_frame(X).drop(columns=INDEX, errors="ignore")
    if not isinstance(X, pd.DataFrame) or columns.inputs[0] == "input 0":
        frame = _renamed(frame, columns.inputs, "X has")
    by_id = columns.id if columns.id in frame else None
    split = split_table(Table(frame, []), Columns([], [], by_id, columns.inputs), spelling)
    if split.faults:
        raise ValueError(next(iter(split.faults.values())))
    for rows in split.series.values():
        if (empty := np.isnan(rows.inputs).any(axis=1)).any():
            raise ValueError(f"X has NaN at row {rows.rows[empty.argmax()]}: every future input is needed.")
    if by_id is None:
        return {group.id: split.series[None].inputs for group in groups}
    return {series_id: rows.inputs for series_id, rows in split.series.items()}


def _renamed(frame: pd.DataFrame, names: list[Any], subject: str) -> pd.DataFrame:
    unnamed = [name for name in frame if name != INDEX]
    if len(unnamed) != len(names):
        raise ValueError(f"{subject} {len(unnamed)} column(s), but the model has {len(names)}.")
    return frame.rename(columns=dict(zip(unnamed, names, strict=True)))
