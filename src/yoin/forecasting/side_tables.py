"""What a table beside the main one, such as compared forecasts or adjustments, needs in order to be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Ints
from yoin.errors import InputError, option, setting
from yoin.io.columns import matching_columns
from yoin.io.grids.headers import column_names
from yoin.io.grids.layout import LoneLineError
from yoin.io.tables import Table, read_table
from yoin.io.text import inert
from yoin.timeseries.layout.frames import as_frame, as_pandas
from yoin.timeseries.observations import as_written


@contextmanager
def naming_table(parameter: str) -> Iterator[None]:
    """Within the block, a message says which table it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {option(parameter)}: {error}") from None


def side_file(parameter: str, path: Path | None, keeps_totals: bool = False) -> Table | None:
    """A header alone is a table with no rows, as a job writes in a week that has none."""
    with naming_table(parameter):
        try:
            return None if path is None else read_table(path, keeps_totals=keeps_totals)
        except LoneLineError as line:
            return Table(pd.DataFrame(columns=column_names(line.cells), dtype=object), [])


def side_table(parameter: str, data: Any) -> Table:
    """A file's rows keep their numbers, and those of a data frame count from 1."""
    data = as_pandas(data)
    if isinstance(data, pd.DataFrame):
        frame = as_frame(data.reset_index() if any(data.index.names) else data)
        return Table(frame.set_axis(np.arange(1, len(frame) + 1)), [])
    if not isinstance(data, Table):
        given = setting(parameter, data) if isinstance(data, str) else f"A {type(data).__name__}"
        raise InputError(f"{given} is not allowed: {parameter} needs a data frame.")
    return data


def first_present(frame: pd.DataFrame, choices: list[list[Any]]) -> list[Any]:
    """The columns of the first choice of names that are all there, or none."""
    for names in choices:
        found = [matching_columns(frame, name) for name in names]
        if names and all(found):
            return [matches[0] for matches in found]
    return []


def is_empty(cells: pd.Series) -> pd.Series:
    return cells.isna() | (cells.astype(str).str.strip() == "")


def places_among(names: list[Any], given: list[Any]) -> Ints:
    """Each given name's place, or -1. It may be joined by underscores, or have the apostrophe of yoin's own files."""
    places: dict[str, int] = {}
    for spelling in (lambda name: str(name).replace("/", "_"), inert, str):
        places |= {as_written(spelling(name)): place for place, name in enumerate(names)}
    return np.array([places.get(as_written(name), -1) for name in given], dtype=np.int64)
