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
        elif table[name].dtype.kind in "MO" and name != "series":
            table[name] = [time.isoformat() for time in table[name]]
    return table


def csv_bytes(table: pd.DataFrame) -> bytes:
    table = with_iso_times(table)
    if "series" in table:
        table["series"] = table["series"].map(inert)
    return table.to_csv(index=False, lineterminator="\n").encode()
