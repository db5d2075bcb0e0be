"""Tables as CSV, with ISO 8601 times."""

import pandas as pd

from yoin.io.text import inert


def with_iso_times(table: pd.DataFrame) -> pd.DataFrame:
    """Times become text: dates alone, if every one is at midnight and has no zone."""
    table = table.copy()
    timed = [
        name for name in table if table[name].dtype.kind == "M" or (name != "series" and table[name].dtype == object)
    ]
    dates_only = all(
        pd.api.types.is_datetime64_dtype(table[name]) and table[name].dt.normalize().equals(table[name])
        for name in timed
    )
    for name in timed:
        table[name] = [(time.date() if dates_only else time).isoformat() for time in table[name]]
    return table


def csv_bytes(table: pd.DataFrame) -> bytes:
    table = with_iso_times(table)
    if "series" in table:
        table["series"] = table["series"].map(inert)
    return table.to_csv(index=False, lineterminator="\n").encode()
