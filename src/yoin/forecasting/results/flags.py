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
_CHANCE = 0.01
_CHANCE_OF_PAUSE = 0.05  # more, since stock for an item that has died is never sold
_MAX_CORRELATION = 0.9
# How large a fault must be to matter, however certain it is.
_MIN_GAIN = 0.2  # of the error
_MIN_BIAS = 0.2  # of the values
_MIN_SHORTFALL = 0.2  # of the coverage
_FEW_UNITS = 3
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

    # If a series has stopped selling, either its forecast is at stake, or what it sold until lately.
    sold, ends = np.append(0.0, np.abs(np.nan_to_num(history.panel.values)).cumsum()), history.panel.offsets[1:]
    lately = np.clip(horizons, 1, history.lengths)
    demand = np.maximum(rates, (sold[ends] - sold[ends - lately]) / lately)
    per_step = _faults_in_tests(single) | {"sells nothing of late": demand * _is_dormant(history, demand)}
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
    """Whether it has sold nothing for too long for how often it used to sell, and that matters at those `rates`.

    A pause that is no longer than an earlier one may be a night or an off season.
    """
    values, starts, ends = history.panel.values, history.panel.offsets[:-1], history.panel.offsets[1:]
    is_sale, rows = values != 0, np.arange(len(values))
    previous = np.append(-1, last_true(is_sale, -1)[:-1])  # for each row, the last sale before it
    pauses = (rows - previous - 1) * (is_sale & (previous >= np.repeat(starts, history.lengths)))
    first, last = np.minimum.reduceat(np.where(is_sale, rows, len(rows)), starts), last_true(is_sale, -1)[ends - 1]
    latest = np.where(last >= starts, ends - 1 - last, 0)
    sales = np.add.reduceat(1.0 * is_sale, starts)
    zeros = np.maximum(last - first + 1 - sales, 0)
    chance = np.exp(special.betaln(sales + 1, zeros + 1 + latest) - special.betaln(sales + 1, zeros + 1))  # Laplace's
    matters = rates * latest >= np.maximum(_sale_sizes(history) / 2, _FEW_UNITS * history.is_whole)
    return (latest > np.maximum.reduceat(pauses, starts)) & (chance < _CHANCE_OF_PAUSE) & matters


def _odd_last_values(future: Future) -> Floats:
    """For each series, by how much its last rows that were set aside differ from the forecast's level."""
    history, found = future.history, np.zeros(len(future.series))
    for place, rows in enumerate(future.forecasts.prediction.findings.outliers):
        series = future.series[place]
        if len(rows) and len(last := rows[rows >= history.lengths[series] - _LAST_ROWS]):
            found[place] = np.nansum(np.abs(history.panel.values_of(series)[last] - future.means[place].mean()))
    return found
