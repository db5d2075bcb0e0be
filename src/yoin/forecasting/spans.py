"""A time that the user gives in an option, as the first and the last moment that it stands for."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd


def dated_span(time: Any) -> tuple[pd.Timestamp, pd.Timestamp] | None:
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
