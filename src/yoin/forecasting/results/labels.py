"""Plain names for methods, components and periods, shared by the terminal, the pictures and the report."""

import re
from typing import Any

import numpy as np

from yoin._base import Floats
from yoin._base.time_units import DAY, HOUR
from yoin.timeseries.panel.timeline import Timeline

_CYCLES = {"Hourly": HOUR, "Daily": DAY, "Weekly": 7 * DAY, "Monthly": 30.44 * DAY, "Yearly": 365.25 * DAY}
_PARTS = {"trend": "Trend", "holidays": "Holidays and events", "closed": "Closed", "rest": "Unexplained rest"}
_PARTS |= {"adjustment": "Your adjustment"}
_PERIODS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter"}
_PERIODS |= {"yearly": "year", "every minute": "minute", "every 30 minutes": "half hour", "by step number": "step"}


def method_name(method: str) -> str:
    return "seasonal naive" if method == "seasonal_naive" else method


def period_name(timeline: Timeline) -> str:
    """What one row is, in the singular."""
    name = timeline.calendar.name
    return "working day" if name.startswith("daily, ") else _PERIODS.get(name, "period")


def season_period(component: Any) -> float:
    """The period of a component such as season_7, and else 0."""
    found = re.fullmatch(r"season_(\d+\.?\d*)", str(component))
    return float(found[1]) if found else 0.0


def component_name(component: Any, timeline: Timeline) -> str:
    period = season_period(component)
    if not period:
        return _PARTS.get(component, str(component))
    # Over many cycles, so that nights and weekends without rows count in proportion.
    length = np.ptp(timeline.calendar.times(np.array([0, round(35 * period)]))) / 35 if timeline.is_dated else 0
    name = next((name for name, usual in _CYCLES.items() if abs(length / usual - 1) < 0.03), None)
    return f"{name} pattern" if name else f"Pattern of {period:g} {period_name(timeline)}s"


def main_components(parts: dict[Any, Floats], most: int) -> dict[Any, Floats]:
    """One series' components without those that are always zero. The smallest may be summed."""
    sizes = dict(zip(parts, np.abs(list(parts.values())).sum(axis=1).tolist(), strict=True))
    least = 1e-9 * max(sizes.values())
    names = [name for name in parts if name == "trend" or sizes[name] > least]
    if len(names) <= most:
        return {name: parts[name] for name in names}
    small = sorted((name for name in names if name not in ("trend", "rest")), key=sizes.__getitem__)
    small = small[: len(names) - most + 1]
    others = {"Other effects": np.sum([parts[name] for name in small], axis=0)}
    return {name: parts[name] for name in names if name not in small} | others
