"""The one table of past forecasts beside their outcomes, which the backtest and `evaluate` both fill."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import last_true, offsets_of
from yoin.forecasting.results.history import History


@dataclass(frozen=True)
class Method:
    """One way of forecasting, with a number for each row of the table."""

    name: str
    forecast: Floats  # the point that it publishes
    mean: Floats  # that point again, unless it has a mean apart
    median: Floats | None
    quantiles: dict[float, Floats] = field(default_factory=dict)  # by probability, with the intervals' ends
    is_within: dict[float, Floats] = field(default_factory=dict)  # by level: 1 where the interval held the outcome

    def mapped(self, change: Callable[[Floats], Floats]) -> "Method":
        """With its points changed, and without its intervals, which no such change keeps."""
        median = None if self.median is None else change(self.median)
        return Method(self.name, change(self.forecast), change(self.mean), median)


def baseline_methods(forecasts: dict[str, Floats]) -> list[Method]:
    """A baseline's one number stands for its median too, as it is for a random walk."""
    return [Method(name, values, values, values) for name, values in forecasts.items()]


@dataclass(frozen=True, eq=False)
class PastForecasts:
    """A row for each forecast that has an outcome, sorted by `series`, `seen` and `row`."""

    history: History
    series: Ints  # a place in the history's panel
    seen: Ints  # how many rows of that series the forecast had seen
    row: Ints  # the one that was forecast
    actual: Floats
    methods: list[Method]  # yoin, the baselines, and then any that are compared
    horizons: Ints  # for each series of the panel, the steps of a whole test
    levels: list[float]
    quantiles: list[float] = field(default_factory=list)  # those that the pinball loss has besides the intervals' ends
    scales: Floats | None = None  # of MASE
    cumulative: bool = False  # whether the values are running totals from each cutoff

    def __len__(self) -> int:
        return len(self.series)

    @property
    def steps(self) -> Ints:
        """From 0."""
        return self.row - self.seen

    @cached_property
    def offsets(self) -> Ints:
        """The rows of series i are `offsets[i] : offsets[i + 1]`."""
        return offsets_of(np.bincount(self.series, minlength=len(self.history.panel)))

    @cached_property
    def starts_test(self) -> Bools:
        """A test is the rows of one series from one cutoff."""
        return (np.diff(self.series, prepend=-1) != 0) | (np.diff(self.seen, prepend=-1) != 0)

    def in_single_periods(self) -> "PastForecasts":
        """Running totals become their steps again. Medians do not subtract, so the means stand for them."""
        if not self.cumulative:
            return self

        def steps_of(totals: Floats) -> Floats:
            return np.where(self.starts_test, totals, np.diff(totals, prepend=0.0))

        methods = [replace(method, median=None).mapped(steps_of) for method in self.methods]
        methods[0] = replace(methods[0], is_within=self.methods[0].is_within)
        return replace(self, actual=steps_of(self.actual), methods=methods, scales=None, cumulative=False)

    def as_running_totals(self) -> "PastForecasts":
        """The reverse of that, for a table whose tests have no gaps."""
        firsts = last_true(self.starts_test)

        def totals_of(steps: Floats) -> Floats:
            totals = steps.cumsum()
            return totals - totals[firsts] + steps[firsts]

        methods = [method.mapped(totals_of) for method in self.methods]
        return replace(self, actual=totals_of(self.actual), methods=methods, cumulative=True)

    def in_own_sizes(self) -> "PastForecasts":
        """Each series over its mean absolute outcome, so that those in different units can be pooled."""
        sizes = np.bincount(self.series, np.abs(self.actual))[self.series] / np.diff(self.offsets)[self.series]
        factors = np.divide(1.0, sizes, out=np.zeros(len(self)), where=sizes > 0)
        methods = [replace(each.mapped(factors.__mul__), is_within=each.is_within) for each in self.methods]
        return replace(self, actual=factors * self.actual, methods=methods, scales=None)

    def tests_of(self, series: int, columns: list[Floats]) -> tuple[Ints, Floats]:
        """One series' cutoffs, and those columns as (cutoffs, steps, columns), with NaN where it has no row."""
        own = slice(*self.offsets[series : series + 2])
        starts, steps = self.starts_test[own], self.row[own] - self.seen[own]
        tests = np.full((starts.sum(), max(self.horizons[series], steps.max(initial=0) + 1), len(columns)), np.nan)
        tests[starts.cumsum() - 1, steps] = np.column_stack([column[own] for column in columns])
        return self.seen[own][starts], tests
