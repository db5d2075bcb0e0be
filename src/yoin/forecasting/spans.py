"""A time that the user gives in an option, as the first and the last moment that it stands for."""

import datetime
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from yoin.errors import InputError
from yoin.timeseries.notation import ParseOptions, ParseState
from yoin.timeseries.times.timestamps import read_timestamps

Span = tuple[pd.Timestamp, pd.Timestamp]
_DAYS_A_MONTH = 30.44


def dated_span(time: Any) -> Span | None:
    """A day, a month or a year counts whole, and a time of day is exact. None unless it is written year first."""
    text = str(time).strip()
    if not re.match(r"\d{4}", text):  # 01/02/2024 could be either of two days
        return None
    try:
        if isinstance(time, datetime.datetime | np.datetime64) or ":" in text:
            return pd.Timestamp(text), pd.Timestamp(text)
        period = time if isinstance(time, pd.Period) else pd.Period(text)
        return period.start_time, period.end_time
    except (ValueError, AttributeError):
        return None


def dated_spans(cells: list[Any], options: ParseOptions) -> list[Span | None]:
    """The same for a table's cells, which may also be written as the main table's dates are."""
    spellings = [(type(cell), str(cell)) for cell in cells]  # equal times in two zones are two spellings
    read = {spelling: dated_span(cell) for spelling, cell in dict(zip(spellings, cells, strict=True)).items()}
    spans = [read[spelling] for spelling in spellings]
    others = [place for place, span in enumerate(spans) if span is None and isinstance(cells[place], str)]
    for place, span in zip(others, _local_spans([cells[place] for place in others], options), strict=True):
        spans[place] = span
    return spans


def numbered_span(time: Any) -> tuple[float, float] | None:
    """For rows without dates. None unless it is a number."""
    try:
        number = float(time)
    except (ValueError, TypeError):
        return None
    return (number, number) if np.isfinite(number) else None


def microseconds(time: pd.Timestamp) -> int:
    """On its own wall clock."""
    return int(time.tz_localize(None).to_datetime64().astype("M8[us]").astype(np.int64))


def _local_spans(cells: list[str], options: ParseOptions) -> list[Span | None]:
    """Of dates such as 31/03/2024 or March 2024, in the order of the main table's where that is known."""
    known, readings = options.date_order or options.usual.date_order, []
    for order in [known] if known in ("dmy", "mdy") else ["dmy", "mdy"]:
        read = {cell: _local_span(cell, replace(options, date_order=order)) for cell in set(cells)}
        reading = [read[cell] for cell in cells]
        if reading not in readings:
            readings.append(reading)
    readings.sort(key=lambda reading: reading.count(None))
    if len(readings) > 1 and None not in readings[1]:
        cell = next(cell for cell, one, other in zip(cells, *readings, strict=True) if one != other)
        raise InputError(f"The date {cell} could be day first or month first: write it as 2024-03-31 is.")
    return readings[0]


def _local_span(cell: str, options: ParseOptions) -> Span | None:
    try:
        stamps = read_timestamps(pd.Series([cell], name="date"), ParseState(options, np.zeros(1, dtype=np.int64), ""))
    except (InputError, ValueError):
        return None
    if stamps is None or stamps.lengths is None or not stamps.is_timed[0]:
        return None
    first, days = pd.Timestamp(stamps.values.view("M8[us]")[0]), int(stamps.lengths[0])
    if ":" in cell:
        return first, first
    length = pd.DateOffset(months=round(days / _DAYS_A_MONTH)) if days >= 28 else pd.Timedelta(days=max(days, 1))
    return first, first + length - pd.Timedelta(microseconds=1)
