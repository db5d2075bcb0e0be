"""The columns of a forecast's table: its point, the ends of its intervals, and its quantiles."""

from typing import Any, Literal, NamedTuple, cast, get_args

import numpy as np

from yoin._base import Bools, Floats
from yoin._base.checks import one_of
from yoin.timeseries.calendars.grids import Calendar

Point = Literal["mean", "median"]
_SIDES = ("lower", "upper")


class Request(NamedTuple):
    """What the table of a forecast is to hold."""

    levels: list[float]
    quantiles: list[float]
    point: Point
    cumulative: bool = False
    by: Calendar | None = None

    @property
    def columns(self) -> dict[str, float]:
        """Those after `forecast`, each with its probability."""
        ends = {
            side + suffix: end
            for level, suffix in level_suffixes(self.levels).items()
            for side, end in zip(_SIDES, interval_ends(level), strict=True)
        }
        return ends | {f"q{quantile:g}": quantile for quantile in self.quantiles}

    @property
    def point_shown(self) -> Point:
        """A sum over time is that of the means."""
        return "mean" if self.cumulative or self.by else self.point


def checked_point(point: Any) -> Point:
    one_of("point", point, get_args(Point))
    return cast(Point, point)


def published(point: Point, means: Floats, medians: Floats, is_total: Bools) -> Floats:
    """What the column `forecast` holds. Medians do not add up, so a total is the sum of means whatever the point."""
    return means if point == "mean" else np.where(is_total, means, medians)


def level_suffixes(levels: list[float]) -> dict[float, str]:
    """Columns name their level only if there are several."""
    return {level: f"_{level:g}" if len(levels) > 1 else "" for level in levels}


def interval_ends(level: float) -> tuple[float, float]:
    """As probabilities, rounded so that those of the 80% interval are just 0.1 and 0.9."""
    return round(0.5 - level / 200, 15), round(0.5 + level / 200, 15)


def table_numbers(point: Floats, quantiles: Floats, intervals: int, is_count: Bools) -> Floats:
    """(..., the point and then `quantiles`), of which the first pairs are so many `intervals`.

    The mean of rare demand can lie outside its quantiles. An interval is then stretched to hold it; no quantile is.
    """
    numbers = np.concatenate([point[..., None], quantiles], axis=-1)
    lower, upper = numbers[..., 1 : 1 + 2 * intervals : 2], numbers[..., 2 : 1 + 2 * intervals : 2]
    np.minimum(lower, np.where(is_count, np.floor(point), point)[..., None], out=lower)
    np.maximum(upper, np.where(is_count, np.ceil(point), point)[..., None], out=upper)
    return numbers
