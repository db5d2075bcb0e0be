"""Turn what a caller passes, a file's table, a data frame, a Series or an array, into a long table and its columns."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from yoin.errors import InputError
from yoin.io.columns import column_kind, matching_columns
from yoin.io.formats.arrow import to_frame
from yoin.io.tables import Table
from yoin.io.totals import without_totals
from yoin.timeseries.layout.columns import Columns, asks_for_steps, choose_columns
from yoin.timeseries.layout.wide import VALUE, unpivoted
from yoin.timeseries.observations import labels_of
from yoin.timeseries.times.names import HEADING, INDEX


def as_pandas(data: Any) -> Any:
    """A data frame or a series of any library that narwhals knows, as pandas'. Anything else is left as it is."""
    if data is None or isinstance(data, Table | pd.DataFrame | pd.Series | np.ndarray | list | tuple):
        return data
    import narwhals

    wrapped = narwhals.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, narwhals.Series):
        return _from_narwhals(wrapped.rename(wrapped.name or "value").to_frame()).iloc[:, 0]
    if isinstance(wrapped, narwhals.LazyFrame):
        wrapped = wrapped.collect()
    return _from_narwhals(wrapped) if isinstance(wrapped, narwhals.DataFrame) else data


def _from_narwhals(frame: Any) -> pd.DataFrame:
    """Arrow has no integers of 128 bits. As text they stay exact, whether they are ids or values."""
    import narwhals

    wide = [name for name, kind in frame.schema.items() if kind in (narwhals.Int128, narwhals.UInt128)]
    return to_frame(frame.with_columns(frame[name].cast(narwhals.String) for name in wide).to_arrow())


def as_table(y: Any, X: Any, names: dict[str, Any]) -> tuple[Table, Columns]:
    """`names` has the time, target, id, inputs and observed columns that the user named, or None for each."""
    y, X = as_pandas(y), as_pandas(X)
    if isinstance(y, Table):
        return unpivoted(y, names) or (y, choose_columns(y.frame, **names))
    frame = as_frame(y)
    index = [INDEX] if INDEX in frame else []
    values = [name for name in frame if name != INDEX]
    if isinstance(y, pd.DataFrame):
        only_numbers = all(kind.kind in "biuf" for kind in y.dtypes) and all(name is None for name in names.values())
        table = _frame_table(frame, y, keeps_rows=X is not None)
        # Numbered columns are series of their own beside dates, and when pandas has numbered them.
        is_numbered = y.columns.dtype.kind in "iu" and (0 in y.columns or isinstance(y.index, pd.DatetimeIndex))
        if X is None and not is_numbered and (wide := unpivoted(table, names)):
            return wide
    if not isinstance(y, pd.DataFrame) or (index and only_numbers):
        table = Table(frame, [])
        columns = Columns([] if asks_for_steps(frame, names["time"]) else index, values, [], [])
    else:
        index = list(table.frame.columns[: len(index)])
        is_dated = index and column_kind(table.frame[index[0]]) == "date" and names["id"] != index[0]
        time = index if is_dated and names["time"] is None else names["time"]
        columns = choose_columns(table.frame, **names | {"time": time})
    if X is not None:
        frame, added = _with_inputs(table.frame, y, X)
        table, columns = table._replace(frame=frame), replace(columns, inputs=columns.inputs + added)
    return table, columns


def _frame_table(frame: pd.DataFrame, given: pd.DataFrame, keeps_rows: bool, labels: Collection[str] = ()) -> Table:
    """With its index under the index's own name, and without rows of totals."""
    if INDEX in frame and given.index.name is not None and given.index.name not in frame:
        frame = frame.rename(columns={INDEX: given.index.name})
    return Table(frame, []) if keeps_rows else Table(*without_totals(frame, labels=labels))


def as_frame(y: Any) -> pd.DataFrame:
    """Rows numbered from 0, with an index that says something about time as a column."""
    if not isinstance(y, pd.Series | pd.DataFrame):
        array = np.ma.filled(y.astype(float), np.nan) if np.ma.isMaskedArray(y) else np.asarray(y)
        if array.ndim not in (1, 2) or array.dtype.kind not in "biufO":
            raise InputError(
                f"The series has shape {array.shape} and type {array.dtype}: give numbers, one row a time."
            )
        y = pd.Series(array) if array.ndim == 1 else pd.DataFrame(array)
    frame = y.to_frame("value" if y.name is None else y.name) if isinstance(y, pd.Series) else y
    if isinstance(frame.index, pd.MultiIndex):
        raise InputError("The rows have a MultiIndex: pass reset_index() of it, and name the columns time= and id=.")
    if not frame.columns.is_unique:
        raise InputError(f"Two columns share the name {frame.columns[frame.columns.duplicated()][0]!r}: rename one.")
    numbered = frame.reset_index(drop=True)
    if isinstance(numbered.columns, pd.MultiIndex | pd.DatetimeIndex | pd.PeriodIndex | pd.CategoricalIndex):
        numbered.columns = pd.Index(list(numbered.columns), dtype=object, tupleize_cols=False)
    if not _only_counts(frame.index):
        numbered = pd.concat([pd.Series(frame.index, name=INDEX), numbered], axis=1)
    return numbered


def _only_counts(index: pd.Index) -> bool:
    if index.dtype.kind not in "iu" or index.name is not None:
        return False
    return isinstance(index, pd.RangeIndex) or not len(index) or not 1800 <= index.min() <= index.max() <= 2100


def _with_inputs(frame: pd.DataFrame, y: Any, X: Any) -> tuple[pd.DataFrame, list[Any]]:
    """Put X's columns beside y's. They are matched by date if both have dates, and else by position."""
    both_dated = all(isinstance(getattr(part, "index", None), pd.DatetimeIndex) for part in (y, X))
    if both_dated and not X.index.equals(y.index):
        X = X.reindex(y.index)
    inputs = as_frame(X).drop(columns=INDEX, errors="ignore")
    if len(inputs) != len(frame):
        raise InputError(f"X has {len(inputs)} rows but y has {len(frame)}: pass the future ones to forecast(X=).")
    if not isinstance(X, pd.DataFrame):
        inputs.columns = [f"input {number}" for number in range(inputs.shape[1])]
    if shared := [name for name in inputs if name in frame]:
        raise InputError(f"X and y both have the column {shared[0]!r}: keep it in one, or name it as inputs=.")
    return pd.concat([frame, inputs], axis=1), list(inputs)


def later_table(new_rows: Any, X: Any, columns: Columns, ids: list[Any]) -> tuple[Table, Columns]:
    """Rows that arrive after fitting, matched to the columns and the ids that the model was fitted on."""
    new_rows, X = as_pandas(new_rows), as_pandas(X)
    if isinstance(new_rows, Table):
        return _matched(new_rows, columns)
    frame = as_frame([new_rows] if np.isscalar(new_rows) else new_rows)
    is_table = isinstance(new_rows, pd.DataFrame)
    if not is_table:
        frame = renamed(frame, columns.targets, "The new rows have")
    if X is not None:
        frame, added = _with_inputs(frame, new_rows, X)
        if not isinstance(X, pd.DataFrame):
            frame = pd.concat([frame.drop(columns=added), renamed(frame[added], columns.inputs, "X has")], axis=1)
    if columns.inputs and X is None and not is_table:
        raise InputError("The model has known inputs: pass their values for the new rows as X.")
    is_wide = is_table and not _has_all(frame, columns.targets)
    if not _has_all(frame, columns.time) and (INDEX in frame or not is_table) and not is_wide:
        return Table(frame, []), replace(columns, time=[INDEX] if INDEX in frame and columns.time else [])
    if not is_table:
        return Table(frame, []), columns
    if INDEX in columns.names:
        return _matched(Table(frame, []), columns)
    return _matched(_frame_table(frame, new_rows, keeps_rows=False, labels=labels_of(ids)), columns)


def _has_all(frame: pd.DataFrame, names: list[Any]) -> bool:
    return all(matching_columns(frame, name) for name in names)


def _matched(table: Table, columns: Columns) -> tuple[Table, Columns]:
    """The layout may differ from the model's: wide for long or long for wide, and a column for an index."""
    if _has_all(table.frame, columns.names):
        return table, columns
    has_own_value = columns.targets == [VALUE] or (len(columns.targets) == 1 and HEADING not in columns.time)
    target = None if has_own_value else columns.targets
    time: list[Any] | str | None = None
    if not columns.time:
        time = "none"
    elif HEADING in columns.time:
        time = columns.time
    names = columns.by_role | {"time": time, "target": target}
    if not _has_all(table.frame, columns.targets) and (wide := unpivoted(table, names, is_later=True)):
        return wide
    if HEADING in columns.time or INDEX in columns.time:
        target = columns.targets if _has_all(table.frame, columns.targets) else target
        return table, choose_columns(table.frame, **names | {"time": None, "target": target})
    lacking = [name for name in columns.inputs + columns.observed if not _has_all(table.frame, [name])]
    if lacking and _has_all(table.frame, columns.targets):
        raise InputError(
            f"There is no column named {lacking[0]!r}, which the model has: add it. "
            "Its cells may be empty in the rows for which the model has them already."
        )
    return table, columns


def renamed(frame: pd.DataFrame, names: list[Any], subject: str) -> pd.DataFrame:
    unnamed = [name for name in frame if name != INDEX]
    if len(unnamed) != len(names):
        raise InputError(f"{subject} {len(unnamed)} column(s), but the model has {len(names)}.")
    return frame.rename(columns=dict(zip(unnamed, names, strict=True)))
