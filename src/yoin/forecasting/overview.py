"""A forecast or an evaluation, series by series and in total, in the one form that the pictures and the report draw."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from yoin._base import Floats, Ints
from yoin.errors import InputError
from yoin.forecasting.evaluation.result import Evaluation
from yoin.forecasting.results import Results, interval_ends
from yoin.forecasting.series_result import SeriesResult
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.panel.batch import groups_of
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.timeline import Timeline
from yoin.timeseries.panel.totals import with_totals

_RECENT = 100  # rows, by which a series' size is judged
_TESTED_SHARE = 0.9  # of a total, that the series tested from one origin must make up


@dataclass
class SeriesOverview:
    name: Any
    timeline: Timeline
    start: int  # the timeline's row of the first value
    history: Floats
    values: Floats  # (horizon, the forecast and then any intervals' ends); no rows if there is no forecast
    origins: Ints  # the rows that each test had seen
    tests: Floats  # (origins, steps, the outcome and then each method's forecast), with NaN where it was not scored
    is_total: bool = False
    result: SeriesResult | None = None
    coverage: float | None = None  # of the widest interval, in an evaluation
    notes: list[str] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + len(self.history)

    @property
    def size(self) -> float:
        return float(np.nanmean(np.abs(np.append(self.history[-_RECENT:], 0.0))))

    @property
    def outliers(self) -> Ints:
        return self.result.outliers if self.result else np.zeros(0, dtype=np.int64)

    def times(self, rows: Ints) -> Any:
        """On the wall clock, for rows counted from the first value."""
        times = self.timeline.wall_times(self.start + rows)
        return times.view("M8[us]") if self.timeline.is_dated else times

    def errors_by_step(self) -> Floats:
        """(steps, methods): the tests' mean absolute errors."""
        counts = np.count_nonzero(~np.isnan(self.tests[..., :1]), axis=0)
        sums = np.nansum(np.abs(self.tests[..., 1:] - self.tests[..., :1]), axis=0)
        return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)

    def separate_tests(self) -> list[int]:
        """The places of the latest tests that do not overlap, so that each can be followed in a picture."""
        places, free_until = [], np.inf
        for place in reversed(range(len(self.origins))):
            if self.origins[place] + self.tests.shape[1] <= free_until:
                places.append(place)
                free_until = self.origins[place]
        return places[::-1]


@dataclass
class Overview:
    """All values are for single periods, and never running totals."""

    series: list[SeriesOverview]  # without `total`
    total: SeriesOverview | None
    methods: list[str]
    levels: list[float]

    def leading(self, count: int) -> list[SeriesOverview]:
        """The total, and then the series: all in their order if there is room, or else the largest."""
        total, series = [self.total] if self.total else [], [each for each in self.series if not each.is_total]
        room = count - len(total)
        return total + (series if len(series) <= room else sorted(series, key=lambda each: -each.size)[:room])


def overview_of(results: Results | None, evaluation: Evaluation | None = None) -> Overview:
    """Given both, of the same table, it has the forecast of the one and the tests of the other."""
    if results and results.cumulative:
        results = replace(results, cumulative=False)
    if evaluation:
        panel, totals, levels = evaluation.history.panel, evaluation.history.totals, evaluation.levels
        methods = [method.name for method in evaluation.methods]
    else:
        assert results
        panel, totals, levels = results.panel, results.totals, results.levels
        methods = ["yoin", "naive", "seasonal_naive"]
    forecasts = {result.name: result for result in results.series} if results else {}
    series = [
        SeriesOverview(
            name,
            panel.timeline_of(place),
            int(panel.starts[place]),
            panel.values_of(place),
            forecasts[name].values if name in forecasts else np.zeros((0, 1)),
            np.zeros(0, dtype=np.int64),
            np.zeros((0, 0, 1 + len(methods))),
            is_total=place >= len(panel) - totals,
            result=forecasts.get(name),
            notes=panel.notes[place],
        )
        for place, name in enumerate(panel.names)
    ]
    if evaluation:
        _add_evaluation(series, evaluation)
    else:
        for each in series:
            if each.result:
                each.origins, each.tests = each.result.origins, each.result.backtest

    targets = int(np.bincount(panel.sources[: len(panel) - totals]).max())
    total: SeriesOverview | None = None
    if totals:
        total = series.pop(-targets)  # the grand totals come last, one for each target
    elif targets == 1:
        total = _summed(panel, series)
    return Overview([each for each in series if evaluation or each.result], total, methods, levels)


def _add_evaluation(series: list[SeriesOverview], evaluation: Evaluation) -> None:
    rows = evaluation.rows
    owners, seen = rows["series"].to_numpy(), rows["seen"].to_numpy()
    steps, actual = rows["row"].to_numpy() - seen, rows["actual"].to_numpy()
    numbers = rows[["actual", *(method.point for method in evaluation.methods)]].to_numpy()
    ends = (evaluation.methods[0].quantiles[end] for end in interval_ends(evaluation.levels[-1]))
    lower, upper = (rows[column].to_numpy() for column in ends)
    is_covered = (lower <= actual) & (actual <= upper)
    for own in groups_of(owners):
        each = series[owners[own[0]]]
        each.origins, places = np.unique(seen[own], return_inverse=True)
        each.tests = np.full((len(each.origins), steps[own].max() + 1, numbers.shape[1]), np.nan)
        each.tests[places, steps[own]] = numbers[own]
        each.coverage = float(is_covered[own].mean())
        if evaluation.cumulative:
            each.tests = np.diff(each.tests, axis=1, prepend=0.0)


def _summed(panel: Panel, series: list[SeriesOverview]) -> SeriesOverview | None:
    """The plain sum, which has no interval. None unless the series share a calendar, and several run to its end."""
    numbers = list(range(len(panel)))
    # As with totals that are forecast, a series that failed is left out of the history too.
    counted = [place for place in numbers if series[place].result] or numbers
    values = panel.values * np.repeat(np.isin(numbers, counted), panel.lengths)
    numbered = replace(panel, names=numbers, sources=np.array(numbers), values=values)
    try:
        summed = with_totals(numbered, numbers, Columns([], ["value"], ["number"], [])).panel
    except InputError:
        return None
    behind, history = (summed.lengths[:-1] - panel.lengths).tolist(), summed.values_of(len(panel))
    # The totals put a gap after a series that has yet to report, and zeros after one that has ended.
    running = [place for place in counted if not behind[place] or np.isnan(summed.values_of(place)[-1])]
    if len(running) < 2:
        return None
    forecasts = [(series[place].values[:, :1], behind[place]) for place in running]
    steps = np.arange(min(len(own) for own, _ in forecasts))
    forecast = np.sum([own[np.minimum(steps + late, len(own) - 1)] for own, late in forecasts], axis=0)
    starts = (summed.starts[counted] - summed.starts[-1]).tolist()
    origins, tests = _summed_tests([series[place] for place in counted], starts, history)
    return SeriesOverview(
        "Total", summed.timelines[0], int(summed.starts[-1]), history, forecast, origins, tests, is_total=True
    )


def _summed_tests(series: list[SeriesOverview], starts: list[int], total: Floats) -> tuple[Ints, Floats]:
    """From each origin, the total plus the series' errors, wherever nearly all of the total was tested."""
    origins = np.unique(np.concatenate([each.origins + start for each, start in zip(series, starts, strict=True)]))
    steps, columns = max(each.tests.shape[1] for each in series), series[0].tests.shape[2]
    sums, sizes = np.zeros((len(origins), steps, columns)), np.zeros(len(total) + steps)
    for each, start in zip(series, starts, strict=True):
        parts = np.concatenate([np.abs(each.tests[..., :1]), each.tests[..., 1:] - each.tests[..., :1]], axis=2)
        sums[np.searchsorted(origins, each.origins + start), : parts.shape[1]] += np.nan_to_num(parts)
        sizes[start : start + len(each.history)] += np.nan_to_num(np.abs(each.history))
    rows = origins[:, None] + np.arange(steps)
    is_tested = (sums[..., 0] >= _TESTED_SHARE * sizes[rows]) & (sums[..., 0] > 0)
    outcomes = np.where(is_tested, total[rows.clip(max=len(total) - 1)], np.nan)
    sums[..., 0] = 0.0
    is_kept = is_tested.any(axis=1)
    return origins[is_kept], (outcomes[..., None] + sums)[is_kept]
