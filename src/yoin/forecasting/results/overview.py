"""A forecast and its tests, series by series and in total, in the one form that the pictures and the page draw."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from yoin._base import Floats, Ints
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.past.assessment import Assessment
from yoin.forecasting.results.series import SeriesResult
from yoin.forecasting.results.wording import iso_times


@dataclass(eq=False)
class SeriesOverview:
    """But for `periods`, all values are for single rows, and never running totals."""

    name: Any
    assessment: Assessment
    number: int  # its place in that assessment's panel
    result: SeriesResult | None = None
    values: Floats = field(default_factory=lambda: np.zeros((0, 1)))  # (horizon, the forecast and any intervals' ends)
    means: Floats = field(default_factory=lambda: np.zeros(0))
    unadjusted: Floats | None = None  # the forecast before an adjustment that changed it
    periods: tuple[list[str], Floats] | None = None  # if they were asked for: their first times, and their numbers

    def __post_init__(self) -> None:
        history = self.assessment.past.history
        self.timeline, self.start = history.panel.timeline_of(self.number), int(history.panel.starts[self.number])
        self.history, self.size = history.panel.values_of(self.number), float(history.sizes[self.number])
        self.is_total, self.has_ended = bool(history.is_total[self.number]), bool(history.has_ended[self.number])

    @property
    def end(self) -> int:
        return self.start + len(self.history)

    @property
    def outliers(self) -> Ints:
        return self.result.outliers if self.result else np.zeros(0, dtype=np.int64)

    @property
    def notes(self) -> list[str]:
        return self.result.notes if self.result else self.assessment.past.history.panel.notes[self.number]

    def times(self, rows: Ints) -> Any:
        """On the wall clock, for rows counted from the first value."""
        times = self.timeline.wall_times(self.start + rows)
        return times.view("M8[us]") if self.timeline.is_dated else times

    @property
    def tested_steps(self) -> int:
        return int(self.assessment.past.horizons[self.number]) if self.assessment.by_series.rows[self.number] else 0

    @property
    def errors_by_step(self) -> Floats:
        """(steps, methods): the tests' mean absolute errors."""
        return self.assessment.mae_by_step[1][self.number, : self.tested_steps]

    @cached_property
    def tests(self) -> dict[int, Floats]:
        """By the rows that each had seen, the forecasts of the latest tests that do not overlap, so that each can be
        followed in a picture. They are NaN where they were not scored.
        """
        past, found, free_until = self.assessment.past, {}, np.inf
        (first, end), steps = past.offsets[self.number : self.number + 2].tolist(), self.tested_steps
        edges = [*(first + np.flatnonzero(past.starts_test[first:end])).tolist(), end]
        for start, stop in reversed(list(pairwise(edges))):
            if (seen := int(past.seen[start])) + steps <= free_until:
                found[seen], free_until = np.full(steps, np.nan), seen
                found[seen][past.row[start:stop] - seen] = past.methods[0].forecast[start:stop]
        return dict(reversed(found.items()))


@dataclass
class Overview:
    series: list[SeriesOverview]  # without `total`
    total: SeriesOverview | None
    methods: list[str]
    levels: list[float]

    def leading(self, count: int) -> list[SeriesOverview]:
        """The total, and then the series: all in their order if there is room, or else the largest that still run."""
        total, series = [self.total] if self.total else [], [each for each in self.series if not each.is_total]
        room = count - len(total)
        if len(series) > room:
            series = sorted(series, key=lambda each: (each.has_ended, -each.size))[:room]
        return total + series


def overview_of(results: Results | None, tests: Assessment | None = None) -> Overview:
    """The tests are the backtest's, unless those of an evaluation of the same table are given."""
    assessment = tests or (results and results.assessment)
    assert assessment
    past, single = assessment.past, assessment.in_single_periods
    series = [SeriesOverview(name, single, number) for number, name in enumerate(past.history.panel.names)]
    if results:
        _add_forecasts(series, results)

    total = None
    if past.history.totals:
        total = series.pop(-len(past.history.columns.targets))  # the grand totals come last, one for each target
    else:
        counted = Assessment(single.past, results.assessment.is_counted) if results and tests else single
        total = _plain_total(counted, series)
    methods = [method.name for method in past.methods]
    return Overview([each for each in series if tests or each.result], total, methods, past.levels)


def _add_forecasts(series: list[SeriesOverview], results: Results) -> None:
    for future in results.futures:
        for place, number in enumerate(future.series.tolist()):
            each = series[number]
            each.result, each.means = SeriesResult(future, place, results.assessment), future.means[place]
            each.values = future.steps[place, :, : 1 + 2 * len(results.levels)]
            if future.adjustment is not None and future.adjustment.is_changed[place].any():
                each.unadjusted = future.unadjusted[place, :, 0]
    for sums in results.periods:
        times = iso_times(sums.timeline, sums.rows)
        for number, numbers in zip(sums.series.tolist(), sums.numbers, strict=True):
            series[number].periods = (times, numbers[:, : 1 + 2 * len(results.levels)]) if times else None


def _plain_total(assessment: Assessment, series: list[SeriesOverview]) -> SeriesOverview | None:
    total, tests = assessment.plain_total, assessment.of_plain_total
    if not (total and tests):
        return None
    forecast = [each for each in series if each.result]
    means = total.forecast({each.number: each.means for each in forecast})
    overview = SeriesOverview(total.name, tests, total.series, values=means[:, None], means=means)
    if any(each.unadjusted is not None for each in forecast):
        overview.unadjusted = total.forecast(
            {each.number: each.result.unadjusted_means for each in forecast if each.result}
        )
    return overview
