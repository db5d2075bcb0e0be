"""What a forecast rests on, in a planner's words: its level, and the parts that move it most over the horizon."""

from typing import Any

import numpy as np

from yoin._base import Floats
from yoin.forecasting.results.labels import component_name, season_period
from yoin.forecasting.results.wording import amount, signed
from yoin.timeseries.panel.timeline import Timeline

_MAX_NAMED = 4
_SLIGHT = 0.02  # of how far the forecast ranges, or of its size if that is less


def drivers_of(parts: dict[Any, Floats], timeline: Timeline, horizon: int) -> str:
    """From one series' components."""
    ahead = {name: values[-horizon:] for name, values in parts.items()}
    whole, trend = np.sum(list(ahead.values()), axis=0), ahead.pop("trend")
    change = abs(trend[-1] - trend[0])
    level = f"a level of about {amount(trend.mean())}"
    if change > _SLIGHT * max(np.ptp(whole), np.abs(whole).mean() / 10):
        way = "rises" if trend[-1] > trend[0] else "falls"
        level = f"a level that {way} from {amount(trend[0], change)} to {amount(trend[-1], change)}"
    sizes = {name: np.abs(values).max() for name, values in ahead.items() if name != "rest"}
    least = _SLIGHT * min(np.ptp(whole) or np.inf, np.abs(whole).mean())
    largest = [name for name in sorted(sizes, key=lambda name: -sizes[name]) if sizes[name] > least][:_MAX_NAMED]
    return "; ".join([level, *(_driver(name, ahead[name], timeline) for name in largest)])


def _driver(name: Any, values: Floats, timeline: Timeline) -> str:
    label = component_name(name, timeline)
    label = label if label == str(name) else f"the {label.lower()}" if season_period(name) else label.lower()
    low, high = values.min(), values.max()
    if min(abs(low), abs(high)) < _SLIGHT * (high - low):
        return f"{label} (up to {signed(max(low, high, key=abs))})"
    return f"{label} ({signed(low)})" if signed(low) == signed(high) else f"{label} ({signed(low)} to {signed(high)})"
