"""Keep the rows of a table that have certain cells."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Bools
from yoin.errors import InputError, option
from yoin.io.cells import arrow_text, distinct, without_idle_zeros
from yoin.io.columns import find_column, listed, matching_columns
from yoin.io.tables import Table
from yoin.timeseries.layout.frames import as_pandas
from yoin.timeseries.notation import Where


def filtered(y: Any, X: Any, where: Where, needed: Collection[Any]) -> tuple[Any, Any]:
    """The rows that match in every column, without those columns, unless they are `needed` for another purpose."""
    if not where:
        return y, X
    y, X = as_pandas(y), as_pandas(X)
    frame = y.frame if isinstance(y, Table) else y
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{option('where')} needs a table with named columns: give a data frame.")
    names = [find_column(frame, name) for name in where]
    is_kept = np.logical_and.reduce(
        [_matches(frame[name], own) for name, own in zip(names, where.values(), strict=True)]
    )
    if not is_kept.any():
        raise InputError(f"No row matches {option('where')} in all of {listed(names)} at once.")
    kept = frame[is_kept].drop(columns=[name for name in names if not matching_columns(needed, name)])
    if isinstance(y, Table):
        notes = [f"Kept the {is_kept.sum():,} of {len(frame):,} rows that match in {listed(names)}."]
        return y._replace(frame=kept, notes=y.notes + notes), X
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:  # else 1900 to 2000 would look like years
        kept = kept.reset_index(drop=True)
    is_by_position = X is not None and len(X) == len(frame)
    return kept, (X[is_kept] if hasattr(X, "shape") else np.asarray(X)[is_kept]) if is_by_position else X


def _matches(column: pd.Series, values: list[Any]) -> Bools:
    """As text, in any letter case, with 7.0 for 7."""

    def spellings(cells: list[Any]) -> list[str]:
        text = without_idle_zeros(arrow_text(pd.Series([str(cell).strip() for cell in cells], dtype=object)))
        return [cell.casefold() for cell in text.to_pylist()]

    places, cells = distinct(arrow_text(column))
    is_wanted = np.isin(spellings(cells), spellings(values))
    if not is_wanted.any():
        raise InputError(f"No row has {' or '.join(map(repr, values))} in {column.name}, which holds: {listed(cells)}.")
    return np.asarray(is_wanted[places])
