"""Tables as CSV, with ISO 8601 times, and with no more digits than mean something."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from yoin._base import Floats
from yoin.io.text import inert

_DIGITS = 6  # significant ones: more than any forecast knows
_RANGE_DIGITS = 4  # of the spread of a row, so that an interval of 1000.001 to 1000.002 keeps its width
_MAX_DIGITS = 12  # beyond these, an estimate shows only the rounding of its arithmetic
_GIVEN_DIGITS = 15  # the most that any decimal number keeps on its way through a float


def rounded(table: pd.DataFrame, estimates: Collection[Any], given: Collection[Any] = ()) -> pd.DataFrame:
    """Estimates get six significant digits, or as many as tell a row's numbers apart. Whole digits all stay.

    The numbers that the user has `given` lose only what arithmetic has added, as in 0.30000000000000004.
    """
    names = [*estimates, *given]
    numbers = table[names].to_numpy(dtype=np.float64)
    highest, lowest = (extreme.reduce(numbers, axis=1, keepdims=True) for extreme in (np.fmax, np.fmin))
    max_decimals = _decimals(np.fmax(highest, -lowest), _MAX_DIGITS)
    # Where all agree, the forecast is exact.
    for_range = np.where(highest > lowest, _decimals(highest - lowest, _RANGE_DIGITS), max_decimals)
    decimals = np.minimum(np.maximum(_decimals(numbers, _DIGITS), for_range), max_decimals)
    decimals[:, len(estimates) :] = _decimals(numbers[:, len(estimates) :], _GIVEN_DIGITS)
    return pd.DataFrame(dict(table.items()) | dict(zip(names, _at_decimals(numbers, decimals).T, strict=True)))


def significant(values: Floats) -> Floats:
    """Six significant digits, or all the whole ones."""
    return _at_decimals(values, _decimals(values, _DIGITS))


def _decimals(values: Floats, digits: int) -> Floats:
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1.0)
    return np.clip(digits - 1 - np.floor(np.log10(sizes)), 0, 300)


def _at_decimals(values: Floats, decimals: Floats) -> Floats:
    scales = 10.0**decimals
    return np.rint(values * scales) / scales + 0.0


def with_iso_times(table: pd.DataFrame) -> pd.DataFrame:
    """Times become text: dates alone, if every one is at midnight and has no zone."""
    table = table.copy()
    plain = {name: table[name].to_numpy() for name in table if pd.api.types.is_datetime64_dtype(table[name])}
    units: list[Any] = ["D", "s", "ms", "us"]
    unit = next(unit for unit in units if all((times.astype(f"M8[{unit}]") == times).all() for times in plain.values()))
    for name in table:
        if name in plain:
            table[name] = np.datetime_as_string(plain[name], unit)
        elif pd.api.types.infer_dtype(table[name]) in ("datetime", "datetime64"):
            table[name] = [time.isoformat() for time in table[name]]
    return table


def csv_bytes(table: pd.DataFrame, is_rounded: bool = False) -> bytes:
    """A table that `is_rounded` has 12 for 12.0."""
    columns = {}
    for name, column in table.items():
        if column.dtype.kind == "O":
            column = column.map({cell: inert(cell) for cell in column.unique()})
        elif column.dtype.kind == "f" and is_rounded:
            column = pd.Series(_as_text(column.to_numpy()), column.index, dtype=object)
        columns[inert(name)] = column
    # The writer quotes only the line breaks that it uses itself, so it is given both, and its own are then shortened.
    parts = with_iso_times(pd.DataFrame(columns)).to_csv(index=False, lineterminator="\r\n").split('"')
    parts[::2] = [unquoted.replace("\r\n", "\n") for unquoted in parts[::2]]
    return '"'.join(parts).encode()


def _as_text(values: Floats) -> Any:
    """Arrow spells numbers several times as fast as Python, but gives large ones an exponent."""
    text = pa.array(values, from_pandas=True).cast(pa.string()).to_numpy(zero_copy_only=False)
    is_large = np.abs(values) >= 1e10
    text[is_large] = [f"{value:.16g}" for value in values[is_large]]
    return text
