"""The numbers that the report gives of one series: what is expected, how the tests went, and what needs a look."""

from dataclasses import dataclass

import numpy as np

from yoin._base import Floats
from yoin._base.time_units import DAY
from yoin.forecasting.overview import SeriesOverview
from yoin.timeseries.calendars.grids import Clock, Months

BASELINES = slice(1, 3)  # among the methods
_MIN_TESTED = 8  # values, for a test to raise a flag
_MAX_ERROR_RATIO = 1.2  # to the better baseline's error
_MAX_BIAS = 0.2  # as a share of the values
_MAX_SHORTFALL = 0.25  # of the coverage, below its level
_LAST_ROWS = 3


@dataclass
class Accuracy:
    """Means over the tested values."""

    count: int
    size: float  # of the outcomes
    mae: Floats  # for each method
    rmse: Floats  # for each method
    bias: float
    coverage: float  # of the widest interval; NaN if there is none
    horizon_wape: float  # of the sum over a whole horizon, as a share; NaN if none was tested

    @property
    def wape(self) -> float:
        return ratio(self.mae[0], self.size)

    @property
    def baseline(self) -> int:
        """The place of the better one among the methods."""
        return BASELINES.start + int(self.mae[BASELINES].argmin())

    @property
    def gain(self) -> float:
        return 1 - ratio(self.mae[0], self.mae[self.baseline])


@dataclass
class Statistics:
    series: SeriesOverview
    expected: float  # the forecast's sum, or its mean; NaN if there is none
    change: float  # from the stretch that it is compared with
    accuracy: Accuracy | None
    flags: list[str]

    def expect(self, amount: float) -> None:
        """In place of a sum of medians, which is low on skewed data."""
        if amount != self.expected and self.expected > 0:
            self.change = (1 + self.change) * amount / self.expected - 1
            self.expected = float(amount)


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else np.nan


def statistics_of(series: SeriesOverview, level: float, is_summed: bool, by_year: bool, end: int | None) -> Statistics:
    """`by_year` compares with a year earlier, and else with the latest stretch. `end` is that of any total."""
    forecast, accuracy = series.values[:, 0], _accuracy(series, level)
    expected = float(forecast.sum() if is_summed else forecast.mean()) if len(forecast) else np.nan
    before = earlier_values(series, by_year)
    change = np.nan if before is None or before.min() < 0 else ratio(forecast.mean(), before.mean()) - 1
    return Statistics(series, expected, change, accuracy, _flags(series, accuracy, level, end))


def earlier_values(series: SeriesOverview, by_year: bool) -> Floats | None:
    """The stretch of history that the forecast is compared with. None if it is not all there, but for a few gaps."""
    horizon, calendar = len(series.values), series.timeline.calendar
    lag = horizon
    if by_year and not series.timeline.is_dated:
        return None
    if by_year and isinstance(calendar, Months):
        lag = 12 // calendar.step
    elif by_year:  # whole weeks, so that the days of the week agree
        year = (364 if isinstance(calendar, Clock) else 365) * DAY
        lag = series.end - int(calendar.rows(calendar.times(np.array([series.end])) - year)[0][0])
    if not 0 < horizon <= lag <= len(series.history):
        return None
    values = series.history[len(series.history) - lag :][:horizon]
    return values[~np.isnan(values)] if np.isnan(values).mean() <= 0.1 else None


def pooled(accuracies: list[Accuracy], have_one_unit: bool) -> Accuracy:
    """Of several series together. Unless they `have_one_unit`, they each count by their own size."""
    counts, sizes = np.array([(each.count, each.size) for each in accuracies]).T
    weights = counts / counts.sum()
    if not have_one_unit:
        weights = np.divide(weights, sizes, out=np.zeros_like(weights), where=sizes > 0)

    def mean(name: str) -> Floats:
        return weights @ np.array([getattr(each, name) for each in accuracies])

    coverage = float(np.average([each.coverage for each in accuracies], weights=counts))
    wholes, volumes = np.array([each.horizon_wape for each in accuracies]), weights * sizes
    whole = ratio(np.nansum(volumes * wholes), volumes[~np.isnan(wholes)].sum())
    return Accuracy(
        int(counts.sum()),
        float(mean("size")),
        mean("mae"),
        mean("rmse"),
        float(mean("bias")),
        coverage,
        whole,
    )


def _accuracy(series: SeriesOverview, level: float) -> Accuracy | None:
    is_scored = ~np.isnan(series.tests[..., 0])
    if not is_scored.any():
        return None
    table = series.tests[is_scored]
    errors, coverage = table[:, 1:] - table[:, :1], series.coverage
    if coverage is None and series.result:
        coverage = series.result.summary(by_step=False)["backtest"]["coverage"][f"{level:g}"]
    wholes = series.tests[is_scored.all(axis=1) & (series.tests.shape[1] >= len(series.values))].sum(axis=1)
    return Accuracy(
        len(table),
        float(np.abs(table[:, 0]).mean()),
        np.abs(errors).mean(axis=0),
        np.hypot.reduce(errors, axis=0) / np.sqrt(len(table)),
        float(errors[:, 0].mean()),
        np.nan if coverage is None else coverage,
        ratio(np.abs(wholes[:, 1] - wholes[:, 0]).sum(), np.abs(wholes[:, 0]).sum()),
    )


def _flags(series: SeriesOverview, accuracy: Accuracy | None, level: float, end: int | None) -> list[str]:
    flags = {
        "ended early": end is not None and series.end < end - 2,
        "odd last value": (series.outliers >= len(series.history) - _LAST_ROWS).any(),
        "not tested": accuracy is None,
    }
    if accuracy and accuracy.count >= _MIN_TESTED:
        # On rare demand, a rule that says zero has the lower absolute error, but not the lower squared one.
        is_worse = all(own[0] > _MAX_ERROR_RATIO * own[BASELINES].min() for own in (accuracy.mae, accuracy.rmse))
        is_biased = abs(accuracy.bias) > max(_MAX_BIAS * accuracy.size, 0.7 * accuracy.mae[0])
        matters = accuracy.mae[0] > 1e-6 * accuracy.size and accuracy.size > 0
        flags |= {
            "simple rule did better": matters and is_worse,
            "ran too high": matters and is_biased and accuracy.bias > 0,
            "ran too low": matters and is_biased and accuracy.bias < 0,
            "range often missed": matters and accuracy.coverage < level / 100 - _MAX_SHORTFALL,
        }
    return [flag for flag, is_raised in flags.items() if is_raised]
