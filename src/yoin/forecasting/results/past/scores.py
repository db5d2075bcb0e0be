"""Every score of past forecasts, over groups of their rows.

Each score judges the point that it rewards: absolute errors the median, and squared errors and bias the mean
(Gneiting, Making and Evaluating Point Forecasts, 2011).
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.results.intervals import interval_ends, level_suffixes
from yoin.forecasting.results.past.baselines import BASELINES
from yoin.forecasting.results.past.table import Method, PastForecasts

RULES = slice(1, 1 + len(BASELINES))  # the baselines' places among the methods
_PEAK_SHARE = 0.2
_MANY_ZEROS = 0.2  # of the outcomes: from about here on, absolute errors reward a forecast for being too low


class Groups:
    """Takes means over groups of rows, which are numbered from 0. A row numbered -1 is in none."""

    def __init__(self, numbers: Ints, count: int) -> None:
        self._bins, self._count = numbers + 1, count
        self.rows = self.sum(None).astype(np.int64)

    def sum(self, values: Floats | Bools | None) -> Floats:
        return np.bincount(self._bins, values, self._count + 1)[1:].astype(np.float64)

    def mean(self, values: Floats | Bools) -> Floats:
        """Of those that are not NaN."""
        is_known = ~np.isnan(values)
        if is_known.all():
            return ratio(self.sum(values), self.rows)
        return ratio(self.sum(np.where(is_known, values, 0.0)), self.sum(is_known))

    def root_mean_square(self, values: Floats) -> Floats:
        size = self.mean(np.abs(values))
        unit = np.where(size > 0, size, 1.0)  # the squares of very large or small errors would leave the floats
        return unit * np.sqrt(self.mean((values / np.append(np.inf, unit)[self._bins]) ** 2))


def ratio(numerators: np.ndarray | float, denominators: np.ndarray | float) -> Floats:
    """NaN where it is undefined."""
    shape = np.broadcast_shapes(np.shape(numerators), np.shape(denominators))
    return np.divide(numerators, denominators, out=np.full(shape, np.nan), where=np.greater(denominators, 0))


def absolute_errors(past: PastForecasts, method: Method) -> Floats:
    return np.abs((method.forecast if method.median is None else method.median) - past.actual)


def scores_of(past: PastForecasts, method: Method, groups: Groups) -> dict[str, np.ndarray]:
    """The columns of `Evaluation.scores`. A score is NaN where it is undefined, or the method lacks its numbers."""
    unknown, suffixes = np.full(len(past), np.nan), level_suffixes(past.levels)

    def pinball(probability: float) -> Floats:
        excess = past.actual - method.quantiles.get(probability, unknown)
        return np.maximum(probability * excess, (probability - 1) * excess)

    absolute, errors = absolute_errors(past, method), method.mean - past.actual
    mae, bias, size = groups.mean(absolute), groups.mean(errors), groups.mean(np.abs(past.actual))
    probabilities = sorted({*past.quantiles, *(end for level in past.levels for end in interval_ends(level))})
    is_within = {suffix: method.is_within.get(level, unknown) for level, suffix in suffixes.items()}
    at_peaks = np.where(_is_peak(past, method), 1.0, np.nan) if method.is_within else unknown
    return {
        "rows": groups.rows,
        "mae": mae,
        "rmse": groups.root_mean_square(errors),
        "wape": ratio(mae, size),
        "mase": groups.mean(unknown if past.scales is None else absolute / past.scales),
        "bias": bias,
        "relative_bias": ratio(bias, size),
        "pinball": groups.mean(np.mean([pinball(probability) for probability in probabilities], axis=0)),
        **{f"coverage{suffix}": groups.mean(held) for suffix, held in is_within.items()},
        **{f"peak_coverage{suffix}": groups.mean(held * at_peaks) for suffix, held in is_within.items()},
    }


def _is_peak(past: PastForecasts, method: Method) -> Bools:
    """The fifth of each series' rows with the highest forecasts. The highest outcomes would fail any interval."""
    ranks = np.empty(len(past), dtype=np.int64)
    ranks[np.lexsort((-method.forecast, past.series))] = np.arange(len(past)) - past.offsets[past.series]
    return ranks < _PEAK_SHARE * np.diff(past.offsets)[past.series]


class Accuracy(NamedTuple):
    """What the verdict and the flags rest on. The first axis has the groups, unless one has been `taken`."""

    rows: Ints
    size: Floats  # the mean absolute outcome
    mae: Floats  # (groups, methods)
    rmse: Floats  # (groups, methods)
    bias: Floats
    coverage: Floats  # (groups, levels)
    horizon_wape: Floats  # the error of the sum over a whole horizon, as a share of that sum
    by_rmse: Bools  # whether so many outcomes are zero that methods are ranked by RMSE, and not by MAE
    own_errors: Floats  # (groups, methods): by that measure, the error of yoin's that each method has to beat

    @property
    def errors(self) -> Floats:
        """(groups, methods), by that measure."""
        return np.where(np.asarray(self.by_rmse)[..., None], self.rmse, self.mae)

    @property
    def wape(self) -> Floats:
        return ratio(self.mae[..., 0], self.size)

    @property
    def relative_bias(self) -> Floats:
        return ratio(self.bias, self.size)

    @property
    def better_rule(self) -> Ints:
        """The place among the methods of the baseline with the lower error."""
        return RULES.start + self.errors[..., RULES].argmin(axis=-1)

    @property
    def gains(self) -> Floats:
        """(groups, methods): by what share the lower of its error and yoin's is lower. Above 0, yoin's is."""
        errors, own = self.errors, self.own_errors
        rounding = 1e-9 * np.asarray(self.size)[..., None]  # two exact forecasts are level
        return np.where(np.abs(errors - own) <= rounding, 0.0, ratio(errors - own, np.maximum(errors, own)))


def accuracy_of(past: PastForecasts, groups: Groups) -> Accuracy:
    own, unknown = past.methods[0], np.full(len(past), np.nan)
    mae = np.column_stack([groups.mean(absolute_errors(past, method)) for method in past.methods])
    rmse = np.column_stack([groups.root_mean_square(method.mean - past.actual) for method in past.methods])
    by_rmse = groups.mean(past.actual == 0) > _MANY_ZEROS
    # A method that gives one number, such as a budget, meets the one number that yoin gives.
    has_median = np.array([method.median is not None for method in past.methods])
    own_mae = np.where(has_median, mae[:, :1], groups.mean(np.abs(own.forecast - past.actual))[:, None])
    return Accuracy(
        rows=groups.rows,
        size=groups.mean(np.abs(past.actual)),
        mae=mae,
        rmse=rmse,
        bias=groups.mean(own.mean - past.actual),
        coverage=np.column_stack([groups.mean(own.is_within.get(level, unknown)) for level in past.levels]),
        horizon_wape=_horizon_wape(past.in_single_periods(), groups),
        by_rmse=by_rmse,
        own_errors=np.where(by_rmse[:, None], rmse[:, :1], own_mae),
    )


def _horizon_wape(past: PastForecasts, groups: Groups) -> Floats:
    """sum |sum(mean - actual)| / sum |sum(actual)|, over the tests that have every step of their horizon."""
    tests = past.starts_test.cumsum() - 1
    counts = past.starts_test & (np.bincount(tests)[tests] == past.horizons[past.series])
    errors, outcomes = (
        groups.sum(np.abs(np.bincount(tests, values))[tests] * counts)
        for values in (past.methods[0].mean - past.actual, past.actual)
    )
    return ratio(errors, outcomes)
