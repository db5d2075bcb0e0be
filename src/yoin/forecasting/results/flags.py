"""Which series need a look: those with a fault that chance cannot explain, in the order of what is at stake."""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import last_true
from yoin.forecasting.results.future.future import Future
from yoin.forecasting.results.history import History
from yoin.forecasting.results.past.assessment import Assessment
from yoin.forecasting.results.past.scores import Groups, absolute_errors, ratio
from yoin.forecasting.results.past.table import PastForecasts

ENDED = "ended"
_CHANCE = 0.001  # so that a thousand sound series raise each flag about once
_MAX_CORRELATION = 0.9
# How large a fault must be to matter, however certain it is.
_MIN_GAIN = 0.2  # of the error
_MIN_BIAS = 0.2  # of the values
_MIN_SHORTFALL = 0.2  # of the coverage
_LAST_ROWS = 3


class Attention(NamedTuple):
    """For each series of the panel."""

    flags: list[list[str]]
    stakes: Floats  # about how far the worst fault puts the forecast off over the horizon; 0 if it needs no look
    order: Ints  # the series: those that need a look, then by their errors, then those that ended, and the totals


def attention_of(assessment: Assessment, futures: list[Future]) -> Attention:
    single, history = assessment.in_single_periods, assessment.past.history
    count = len(history.panel)
    rates, horizons, oddities = np.zeros(count), assessment.past.horizons.copy(), np.zeros(count)
    for future in futures:
        rates[future.series], horizons[future.series] = np.abs(future.means).mean(axis=1), future.horizon
        oddities[future.series] = _odd_last_values(future)

    per_step = _faults_in_tests(single) | {"sells nothing of late": rates * _is_dormant(history, rates)}
    stakes = {flag: stake * horizons for flag, stake in per_step.items()} | {"odd last value": oddities}
    stakes["not tested"] = np.where(single.by_series.rows == 0, rates * horizons + 1e-300, 0.0)
    stakes = {flag: np.where(history.has_ended, 0.0, stake) for flag, stake in stakes.items()}
    flags = [[ENDED] if has_ended else [] for has_ended in history.has_ended]
    for flag, stake in stakes.items():
        for series in np.flatnonzero(stake):
            flags[series].append(flag)
    # A series that has only just stopped may be missing its rows.
    worst = np.max([*stakes.values(), history.has_ended * rates * (horizons - history.periods_behind)], axis=0)
    units = np.ones(count) if history.has_one_unit else history.sizes + 1e-300
    errors = np.nan_to_num(single.by_series.mae[:, 0])
    return Attention(flags, worst, np.lexsort((-errors / units, history.has_ended, -worst / units, history.is_total)))


def _faults_in_tests(assessment: Assessment) -> dict[str, Floats]:
    """Each flag's cost in a step, or 0."""
    past, accuracy = assessment.past, assessment.by_series
    own, series, places = past.methods[0], past.series, np.arange(len(accuracy.rows))
    test = _Test(past)
    # A few tests of rare demand may hold no sale at all, which says little. It varies as a compound Poisson count.
    noise = np.where(accuracy.by_rmse, _sale_sizes(past.history), 0.0)[series] * np.abs(own.mean)
    errors, rules = own.mean - past.actual, accuracy.better_rule
    rule = np.array([method.mean for method in past.methods])[rules[series], np.arange(len(past))]
    unit = np.nan_to_num(accuracy.size + accuracy.rmse[:, 0])[series] + 1e-300
    losses = np.where(
        accuracy.by_rmse[series],
        (errors / unit) ** 2 - ((rule - past.actual) / unit) ** 2,
        (absolute_errors(past, own) - np.abs(rule - past.actual)) / unit,
    )
    level = past.levels[-1] / 100
    misses = level - own.is_within.get(past.levels[-1], np.ones(len(past)))
    noise, is_biased = noise / unit / unit, np.abs(accuracy.bias) > _MIN_BIAS * accuracy.size

    is_worse = accuracy.gains[places, rules] < -_MIN_GAIN
    is_worse &= test.is_above_zero(losses, 4 * ((own.mean - rule) / unit) ** 2 * noise)
    is_missed = accuracy.coverage[:, -1] < level - _MIN_SHORTFALL
    is_missed &= test.is_above_zero(misses, np.full(len(past), level * (1 - level)))
    costs = {
        "simple rule did better": is_worse * (accuracy.errors[:, 0] - accuracy.errors[places, rules]),
        "ran too high": (is_biased & test.is_above_zero(errors / unit, noise)) * accuracy.bias,
        "ran too low": (is_biased & test.is_above_zero(-errors / unit, noise)) * -accuracy.bias,
        "range often missed": is_missed * accuracy.mae[:, 0],
    }
    return {flag: np.where(cost > 1e-6 * accuracy.size, cost, 0.0) for flag, cost in costs.items()}


class _Test:
    """Student's test of each series' mean, which for a difference of losses is Diebold and Mariano's.

    The tests overlap and their errors run together, so n rows with distinct outcomes count as n (1 - r) / (1 + r).
    """

    def __init__(self, past: PastForecasts) -> None:
        history, self._series = past.history, past.series
        self._groups = Groups(past.series, len(history.panel))
        is_tested = np.zeros(len(history.panel.values))
        is_tested[history.panel.offsets[past.series] + past.row] = 1.0
        self._distinct = np.add.reduceat(is_tested, history.panel.offsets[:-1])

    def is_above_zero(self, values: Floats, least_variances: Floats) -> Bools:
        mean = self._groups.mean(values)
        centred = values - mean[self._series]
        variance = self._groups.mean(centred**2)
        correlation = np.nan_to_num(ratio(self._groups.mean(centred * np.roll(centred, 1) * self._follows), variance))
        correlation = correlation.clip(0, _MAX_CORRELATION)
        count = self._distinct * (1 - correlation) / (1 + correlation)
        error = np.sqrt(ratio(np.maximum(variance, self._groups.mean(least_variances)), count))
        return mean > error * special.stdtrit(np.maximum(self._distinct - 1, 1), 1 - _CHANCE) + 1e-12

    @property
    def _follows(self) -> Bools:
        return np.diff(self._series, prepend=-1) == 0


def _sale_sizes(history: History) -> Floats:
    """For each series, the mean of the values that are not zero."""
    sizes, starts = np.abs(np.nan_to_num(history.panel.values)), history.panel.offsets[:-1]
    return np.add.reduceat(sizes, starts) / np.maximum(np.add.reduceat(1.0 * (sizes > 0), starts), 1)


def _is_dormant(history: History, rates: Floats) -> Bools:
    """Whether it has sold nothing for longer than ever before, and too long for the rate that is forecast."""
    values, starts, ends = history.panel.values, history.panel.offsets[:-1], history.panel.offsets[1:]
    is_sale = values != 0
    is_sale[starts] = True
    pauses = np.arange(len(values)) - last_true(is_sale)
    latest = pauses[ends - 1]
    has_sold = np.add.reduceat(1.0 * (values != 0), starts) > 0
    # Zeros before the first sale are no pause, and neither is the present one.
    sales_before = np.cumsum(values != 0) - np.repeat(
        np.cumsum(values != 0)[starts] - (values[starts] != 0), ends - starts
    )
    earlier = np.maximum.reduceat(np.roll(pauses, 1) * (values != 0) * (sales_before > 1), starts)
    chance = np.exp(-rates * latest / (_sale_sizes(history) + 1e-300) * has_sold)  # of no sale, if they are Poisson
    return (latest > earlier) & (chance < _CHANCE)


def _odd_last_values(future: Future) -> Floats:
    """For each series, by how much its last rows that were set aside differ from the forecast's level."""
    history, found = future.history, np.zeros(len(future.series))
    for place, rows in enumerate(future.forecasts.prediction.findings.outliers):
        series = future.series[place]
        if len(rows) and len(last := rows[rows >= history.lengths[series] - _LAST_ROWS]):
            found[place] = np.nansum(np.abs(history.panel.values_of(series)[last] - future.means[place].mean()))
    return found
