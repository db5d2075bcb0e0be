"""The series that are forecast together, with all that is known of them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import ranges
from yoin.forecasting.preprocessing.calendar.effects import Calendars
from yoin.forecasting.preprocessing.windows import Windows

MIN_ROWS = 3  # in any window. A series with fewer starts with gaps


class Known(NamedTuple):
    """What is known ahead: a row for each of a series' own, and then one for each step of the horizon."""

    layout: Windows
    inputs: Floats  # (rows, columns)
    times: Ints | None  # on the wall clock; None unless some series has a row a day or more
    rows_a_day: Floats  # for each series; 0 if it has fewer than one
    days_off: Bools | None  # whether each row is in a public holiday; None without those, or for rows over a day
    calendars: Calendars | None

    def rows_around(self, series: Ints, ends: Ints, windows: Windows, horizon: int) -> tuple[Ints, Ints]:
        """For origins that have seen `ends` rows of `series`: their windows' rows, and (origins, horizon) ahead."""
        stops = self.layout.offsets[series] + ends
        return ranges(stops - windows.lengths, windows.lengths), stops[:, None] + np.arange(horizon)

    def inputs_and_days_off(self, rows: Ints) -> Floats:
        """(..., columns): the user's inputs, and then a flag for public holidays if there are any."""
        if self.days_off is None:
            return self.inputs[rows]
        return np.concatenate([self.inputs[rows], self.days_off[rows][..., None]], axis=-1)


class Shared(NamedTuple):
    """What the other series of a table suggest. Only the forecast uses it, and no backtest does."""

    slopes: Floats  # (2, columns): the mean of the inputs' log effects, and their variance between series
    seasons: dict[int, Floats]  # for a period, the shape in logs that its series have in common, by `phases`
    closes: Floats  # (columns, 2): the share of the series that sell nothing when a flag is off, and when it is on
    volatility: float  # the mean size of a change, as a share of the level


@dataclass(frozen=True)
class Batch:
    """Series that share a horizon, with NaN in their gaps."""

    layout: Windows
    values: Floats
    periods: Floats  # (series, MAX_SEASONS): the calendar's or the user's, then zeros
    horizon: int
    groups: Ints  # series with the same number are forecast jointly
    periods_given: bool = True
    bounds: tuple[float, float] | None = None  # the user's; None keeps a series that was never negative so
    seed: int = 0
    reservoir: bool = True
    known: Known | None = None
    phases: Ints | None = None  # each first row's place in its first period, on the calendar; -1 if it has none
    cohorts: Ints | None = None  # series with the same number end at the same time; None if they all do
    shared: Shared | None = None
    ceilings: Floats | None = None  # for each series: 100 for a percentage, and else infinity
    helpers: int = 0  # so many of the last series are observed inputs, whose own forecasts nobody wants

    @property
    def targets(self) -> int:
        """How many of the first series are to be forecast."""
        return len(self.layout) - self.helpers

    @property
    def limits(self) -> tuple[float, float]:
        return self.bounds or (-math.inf, math.inf)

    @property
    def may_turn_negative(self) -> bool:
        """Though they never were."""
        return self.bounds is not None and self.bounds[0] < 0
