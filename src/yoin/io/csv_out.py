"""Tables as CSV, with ISO 8601 times."""

from typing import Any

import numpy as np
import pandas as pd

from yoin.io.text import inert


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


def csv_bytes(table: pd.DataFrame) -> bytes:
    table = table.copy()
    for name in table:
        if table[name].dtype.kind == "O":
            table[name] = table[name].map(inert)
    return with_iso_times(table).rename(columns=inert).to_csv(index=False, lineterminator="\n").encode()
