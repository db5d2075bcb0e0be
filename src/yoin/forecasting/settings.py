"""What the user asked for, checked."""

import math
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from yoin._base.checks import as_list, is_auto
from yoin.errors import InputError, setting
from yoin.forecasting.preprocessing.seasons import MAX_SEASONS
from yoin.timeseries.calendars.grids import MAX_SEASON
from yoin.timeseries.calendars.user_events import UserEvent

MAX_HORIZON = 10_000


@dataclass(frozen=True)
class Settings:
    """None leaves a setting to each series' calendar, or to its values."""

    horizon: int | None
    periods: tuple[float, ...] | None
    bounds: tuple[float, float] | None
    seed: int
    reservoir: bool
    holidays: str | None = None
    ignore: list[tuple[str, str]] = field(default_factory=list)
    totals: bool = False
    events: list[UserEvent] = field(default_factory=list)

    @property
    def limits(self) -> tuple[float, float]:
        return self.bounds or (-math.inf, math.inf)


def checked_levels(level: Any) -> list[float]:
    levels = as_list(level)
    if not levels or not all(isinstance(value, Real) and 1 <= float(value) < 100 for value in levels):
        raise InputError(
            f"{setting('level', level)} is not allowed: give a percentage from 1 to below 100, such as 90."
        )
    return sorted({float(value) for value in levels})


def checked_quantiles(quantiles: Any) -> list[float]:
    values = as_list(quantiles)
    if not all(isinstance(value, Real) and 0 < float(value) < 1 for value in values):
        raise InputError(
            f"{setting('quantiles', quantiles)} is not allowed: give numbers between 0 and 1, such as 0.1."
        )
    return sorted({float(value) for value in values})


def checked_periods(season: Any) -> tuple[float, ...] | None:
    if is_auto(season):
        return None
    periods = [period for period in as_list(season) if period != 1]
    if len(periods) > MAX_SEASONS or not all(isinstance(p, Real) and 2 <= float(p) <= MAX_SEASON for p in periods):
        raise InputError(
            f"{setting('season', season)} is not allowed: give 'auto', 1, or up to 4 periods from 2 to {MAX_SEASON:,}."
        )
    return tuple(sorted({float(period) for period in periods}))


def checked_bounds(bounds: Any) -> tuple[float, float] | None:
    if is_auto(bounds):
        return None
    pair = [None, None] if bounds is None or (isinstance(bounds, str) and bounds == "none") else as_list(bounds)
    if len(pair) == 2 and all(isinstance(limit, Real | None) for limit in pair):
        low = -math.inf if pair[0] is None else float(pair[0])
        high = math.inf if pair[1] is None else float(pair[1])
        if low < high:
            return low, high
    raise InputError(f"{setting('bounds', bounds)} is not allowed: give 'auto', None, or a low and a higher limit.")
