"""The effect of known inputs, such as a price or a holiday flag: two regressions, weighted by their likelihood.

    additive:         y = x' a + trend + seasons + e
    multiplicative:   log y = x' b + trend + seasons + e,   over the rows that are above zero

Seasons and trend are taken out of both sides, and the errors' autocorrelation too (Cochrane and Orcutt), so that an
input gets no credit for merely drifting or cycling along with the series. Automatic relevance determination then
drops the inputs that do nothing, and spares those that clearly do.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Bools, Floats
from yoin.forecasting.preprocessing.decomposition import Decomposition, decompose
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.imputation import interpolated, local_means
from yoin.forecasting.preprocessing.regressors import Design, Inputs, Regressors, regressors_of
from yoin.forecasting.preprocessing.windows import Windows
from yoin.linear.autocorrelated import AutocorrelatedRegression, paired_grams

_LOG_PREFERENCE, _IN_A_TABLE = 1.0, 5.0  # in log-likelihood; only effects that multiply can be shared between series
_NOT_POSITIVE = (0.1, 0.3)  # with these shares of such rows, a regression on the others starts to mislead, and fails
_LOWEST_RATE = 0.1  # of the level: an amount that is written as a factor leaves at least this
_PRIOR_SALES = 4  # a few sales say little about an input, however well it fits them
_REFINED_ROWS = (1000, 3000)  # a heuristic: among so many, a season keeps little of an effect by chance
_PRIOR_ROWS = 10  # so many rows of a flag tell their own noise about as well as the other rows do
_DOUBT_BEYOND, _DOUBT_HELD_BACK = 0.3, 0.6  # deviations, as shares of those parts of an effect: heuristics


class InputSizes(NamedTuple):
    """(windows, 2, inputs): each one's own effect, and then that on the row after a flag.

    Where the effect multiplies they are logarithms, for 1 of the input or as an elasticity; and else amounts.
    """

    sizes: Floats
    errors: Floats  # standard errors; infinite where the series does not show the effect
    is_elasticity: Bools  # (windows, inputs)


class InputEffects(NamedTuple):
    effect: Effect
    past: Floats  # (rows, inputs): each one's part of it
    ahead: Floats
    within: Effect  # the same, without the part that comes of inputs far outside their past range
    deviation: Floats  # (windows, horizon): how well it is known, on its own scale
    is_flag: Bools  # (windows, inputs)
    is_outside: Bools  # (windows, inputs): whether one lies far outside its past at some step
    sizes: Callable[[], InputSizes]  # no backtest needs them
    log_slopes: Floats  # (2, windows, inputs): by least squares, and their precisions, for a table to share


class _Fit(NamedTuple):
    """Of one regression. Arrays are (windows, columns), in the units of its target and of its design."""

    slopes: Floats  # shrunk
    covariances: Floats  # (windows, columns, columns): of those
    estimates: Floats  # by least squares
    precisions: Floats
    variance_factors: Callable[[], Floats]  # for noise that is larger or smaller where the column is large
    log_noise: Floats  # (windows,): the log of the errors' deviation
    rows: Floats


def input_effects(
    windows: Windows,
    values: Floats,
    trusted: Bools,
    seasons: Floats,
    inputs: Inputs,
    rarity: Floats,
    shared: Floats | None,
) -> InputEffects:
    """`shared` is what the table knows of the log slopes: their means, and their variances between series."""
    count, season = inputs.past.shape[1], decompose(windows, values, trusted, seasons, inputs.ahead.shape[1])
    regressors = regressors_of(windows, inputs, season)
    linear, log, of_log = _both_fits(windows, values, trusted, seasons, season, regressors, shared is not None)
    if shared is not None:
        log.slopes[:, :count] = _pooled(log, count, shared)
    sales = windows.sum(values > 0)
    trust = 1 - rarity * (1 - (sales / (sales + _PRIOR_SALES)) ** 2)
    for fit in (linear, log):
        fit.slopes[:] *= trust[:, None]

    # Zeros must stay zeros, so in rare demand the effect multiplies, whichever regression found it.
    multiplies = np.maximum(of_log, rarity) > 0.5
    amounts, logs = (
        _parts(windows, regressors, regressors.linear, linear),
        _parts(windows, regressors, regressors.log, log),
    )
    level, level_ahead = _levels(windows, values - amounts[0].sum(axis=1), season, rarity)
    by_row, by_step = np.s_[:, None], np.s_[:, None, None]
    past = _mixed(amounts[0], logs[0], level[by_row], windows.each(of_log)[by_row], windows.each(multiplies)[by_row])
    ahead, within, raised = (
        _mixed(amount, logarithm, level_ahead[..., None], of_log[by_step], multiplies[by_step])
        for amount, logarithm in zip(amounts[1:], logs[1:], strict=True)
    )
    sizes = partial(_sizes, regressors, linear, log, level_ahead.mean(axis=1), of_log, multiplies)
    effect = Effect(past.sum(axis=1), ahead.sum(axis=2), multiplies)
    return InputEffects(
        effect=effect,
        past=past,
        ahead=ahead,
        within=effect._replace(ahead=within.sum(axis=2)),
        deviation=raised.sum(axis=2) - effect.ahead,
        is_flag=regressors.is_flag,
        is_outside=regressors.is_outside,
        sizes=sizes,
        log_slopes=np.stack([log.estimates, log.precisions])[..., :count] * _may_multiply(windows, values)[:, None],
    )


def _may_multiply(windows: Windows, values: Floats) -> Floats:
    return 1 - smoothstep(windows.mean(values <= 0), *_NOT_POSITIVE)


def _both_fits(
    windows: Windows,
    values: Floats,
    trusted: Bools,
    seasons: Floats,
    season: Decomposition,
    regressors: Regressors,
    in_a_table: bool,
) -> tuple[_Fit, _Fit, Floats]:
    """The additive and the multiplicative fit, and the second one's weight."""
    is_logged = trusted & ((values > 0) | windows.each(windows.sum(trusted & (values > 0)) == 0))
    logs = interpolated(windows, np.log(np.where(values > 0, values, 1.0)), is_logged)
    differs = np.flatnonzero((regressors.log.past != regressors.linear.past).any(axis=0))
    columns = np.vstack([regressors.linear.past.T, regressors.log.past.T[differs], logs])
    plain, changed, [logs_adjusted] = np.split(
        _without_seasons(windows, columns, trusted, seasons), [len(regressors.strictness), -1]
    )
    refinement = seasons.any(axis=1) * (1 - smoothstep(windows.lengths, *_REFINED_ROWS))

    def fitted(design: Design, target: Floats, adjusted: Floats, counted: Bools) -> _Fit:
        fit = _fit(windows, plain, adjusted, counted, regressors.strictness)
        if not refinement.any():
            return fit
        # A shrunk season is not linear in its series: the target's keeps effects that an input's own does not. So it
        # is found again without the effects, which is one step of Gauss and Newton's method.
        slopes = windows.each(fit.slopes * refinement[:, None])
        [rest] = _without_seasons(windows, (target - np.vecdot(design.past, slopes))[None], trusted, seasons)
        return _fit(windows, plain, rest + np.vecdot(plain.T, slopes), counted, regressors.strictness)

    linear = fitted(regressors.linear, values, values - season.past.sum(axis=0), trusted)
    plain[differs] = changed
    log = fitted(regressors.log, logs, logs_adjusted, is_logged)
    # An error of e in the logarithm is one of e times the value, which makes the two likelihoods comparable.
    log_ratio = log.rows * (linear.log_noise - log.log_noise - windows.mean(logs))
    preference = _IN_A_TABLE if in_a_table else _LOG_PREFERENCE
    return linear, log, special.expit(log_ratio + preference) * _may_multiply(windows, values)


def _fit(windows: Windows, columns: Floats, target: Floats, trusted: Bools, strictness: Floats) -> _Fit:
    """`columns` is (columns, rows). All are standardised for the solver, and one that does not vary is left out."""
    table = np.column_stack([*columns, windows.positions / windows.each(windows.lengths), target])
    table -= windows.each(windows.mean(table))
    scales = np.sqrt(windows.mean(table**2))
    scales = np.where(scales > np.append(np.full(len(columns) + 1, 1e-9), 1e-12), scales, np.inf)
    table = np.column_stack([np.ones(len(table)), table / windows.each(scales)])
    regression = AutocorrelatedRegression(paired_grams(table, trusted, windows.offsets))
    size = np.where(np.isfinite(scales[:, -1]), scales[:, -1], 1e-100)
    restoring = size[:, None] / scales[:, :-2]
    (slopes, covariances), (estimates, precisions) = regression.relevant_slopes(strictness), regression.estimates()
    return _Fit(
        slopes=slopes * restoring,
        covariances=covariances * restoring[:, None] * restoring[..., None],
        estimates=estimates * restoring,
        precisions=np.divide(precisions, restoring**2, out=np.zeros_like(restoring), where=restoring > 1e-50),
        variance_factors=partial(_variance_factors, windows, table, trusted, regression),
        log_noise=np.log(regression.noise) / 2 + np.log(size),
        rows=regression.rows,
    )


def _variance_factors(windows: Windows, table: Floats, trusted: Bools, regression: AutocorrelatedRegression) -> Floats:
    """White's variance of each slope over the usual one: sum x^2 e^2 / (sum x^2 mean e^2), shrunk to 1 for few rows.

    Sales in a promotion seldom have the noise of the other rows, whether as amounts or as shares.
    """
    is_paired = trusted & np.roll(trusted, 1) & (windows.positions > 0)
    whitened = (table - windows.each(regression.correlation) * np.roll(table, 1, axis=0)) * is_paired[:, None]
    errors, squares = np.vecdot(whitened, windows.each(regression.to_errors))[:, None] ** 2, whitened[:, 1:-2] ** 2
    totals, noise = windows.sum(squares), windows.sum(errors) / np.maximum(windows.sum(is_paired), 1)[:, None]
    factors = windows.sum(squares * errors) / (totals * noise + 1e-300)
    rows = totals**2 / (windows.sum(squares**2) + 1e-300)
    return 1 + (factors - 1) * rows / (rows + _PRIOR_ROWS)


def _without_seasons(windows: Windows, columns: Floats, trusted: Bools, seasons: Floats) -> Floats:
    """`columns` is (columns, rows)."""
    count = len(columns)
    copies = windows.select(np.tile(np.arange(len(windows)), count))[0]
    patterns = decompose(copies, columns.ravel(), np.tile(trusted, count), np.tile(seasons, (count, 1)), 0).past
    return columns - patterns.sum(axis=0).reshape(columns.shape)


def _pooled(fit: _Fit, count: int, shared: Floats) -> Floats:
    """The posterior mean of a random-effects model, given each series' own estimate and the spread of the others'."""
    means, variances = shared
    estimates, of_table = fit.estimates[:, :count], 1 / (1 + fit.precisions[:, :count] * variances)
    return np.where(np.isnan(means), fit.slopes[:, :count], estimates + of_table * (means - estimates))


def _parts(windows: Windows, regressors: Regressors, design: Design, fit: _Fit) -> list[Floats]:
    """Each input's effect: in the past; ahead; ahead but near the past's range; and ahead, one deviation higher."""
    slopes = fit.slopes[:, None]
    variance = np.vecdot(design.ahead @ fit.covariances, design.ahead).clip(min=0)
    outside = np.abs(slopes * (_DOUBT_BEYOND * design.beyond + _DOUBT_HELD_BACK * design.held_back)).sum(axis=2)
    ahead = regressors.by_input(design.ahead * slopes)
    return [
        regressors.by_input(design.past * windows.each(fit.slopes)),
        ahead,
        ahead - regressors.by_input(design.far * slopes),
        ahead + np.sqrt(variance + outside**2)[..., None] / ahead.shape[2],
    ]


def _levels(windows: Windows, values: Floats, season: Decomposition, rarity: Floats) -> tuple[Floats, Floats]:
    """Roughly where the series lies without its inputs, in the past and ahead: it turns amounts into factors."""
    shape, mean = season.past.sum(axis=0), windows.mean(values)
    local, least = local_means(windows, values - shape), _LOWEST_RATE * windows.mean(np.abs(values)) + 1e-300
    past = local + shape + windows.each(rarity) * (windows.each(mean) - local - shape)
    ahead = windows.last(local, 1)[0] + season.ahead.sum(axis=0)
    ahead += rarity[:, None] * (mean[:, None] - ahead)
    return np.maximum(past, windows.each(least)), np.maximum(ahead, least[:, None])


def _mixed(amounts: Floats, logs: Floats, level: Floats, of_log: Floats, multiplies: Bools) -> Floats:
    """The weighted mean of both regressions' effects, as logarithms where they multiply and else as amounts."""
    as_logs = np.log(np.maximum(1 + amounts / level, _LOWEST_RATE))
    as_amounts = level * np.expm1(logs.clip(-30, 30))
    return np.where(multiplies, as_logs + of_log * (logs - as_logs), amounts + of_log * (as_amounts - amounts))


def _sizes(
    regressors: Regressors, linear: _Fit, log: _Fit, level: Floats, of_log: Floats, multiplies: Bools
) -> InputSizes:
    """Those of the likelier regression."""
    is_log, count, flags = (of_log > 0.5)[:, None], regressors.units.shape[1], regressors.flags
    slopes, precisions = (
        np.where(is_log, log.slopes, linear.slopes),
        np.where(is_log, log.precisions / log.variance_factors(), linear.precisions / linear.variance_factors()),
    )
    errors = np.divide(1, np.sqrt(precisions), out=np.full_like(slopes, np.inf), where=precisions > 1e-300)
    is_converted = multiplies[:, None] & ~is_log
    factors = np.maximum(1 + slopes / level[:, None], _LOWEST_RATE)
    slopes = np.where(is_converted, np.log(factors), slopes)
    errors = np.where(is_converted, errors / (level[:, None] * factors), errors)

    is_elasticity = multiplies[:, None] & regressors.is_relative
    sizes, doubts = np.zeros((len(slopes), 2, count)), np.full((len(slopes), 2, count), np.inf)
    for table, found in ((sizes, slopes), (doubts, errors)):
        table[:, 0] = found[:, :count] / np.where(is_elasticity, 1, regressors.units)
        table[:, 1, flags] = found[:, count + len(flags) :]
    return InputSizes(sizes, doubts, is_elasticity)
