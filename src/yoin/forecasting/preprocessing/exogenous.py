"""The straight-line effect of known inputs, such as a price or a holiday flag, on a series or on its logarithm.

Seasons and trend are taken out of both sides, and the errors' autocorrelation too (Cochrane and Orcutt), so that an
input gets no credit for merely drifting or cycling along with the series. Automatic relevance determination then
drops the inputs that do nothing, and spares those that clearly do.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.preprocessing.decomposition import decompose
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.windows import Windows
from yoin.linear.autocorrelated import AutocorrelatedRegression, paired_grams

_REACH = 0.25  # of its past range: an input counts as no further outside that
_LOG_PREFERENCE = 1.0  # in log-likelihood
_LOWEST_RATE = 0.1  # of an intermittent series' mean
_PRIOR_SALES = 4  # a few sales say little about an input, however well it fits them
_MAX_INTERACTIONS = 8
ROWS_TO_TRY = 48


class Inputs(NamedTuple):
    past: Floats  # (rows, columns)
    ahead: Floats  # (windows, horizon, columns)
    strictness: Floats

    def is_flag(self, windows: Windows) -> Bools:
        """(windows, columns)."""
        return windows.sum((self.past != 0) & (self.past != 1)) == 0


class InputEffects(NamedTuple):
    effect: Effect
    past: Floats  # (rows, columns): each one's part of it
    ahead: Floats
    excess: Floats  # (windows, horizon, columns): the further effect, if it ran on in a straight line beyond the past
    is_outside: Bools  # (windows, columns): whether it lies there at some step
    log_slopes: Floats  # (2, windows, columns): of the log, for a relative change or a flag, and their precisions


def input_effects(
    windows: Windows,
    values: Floats,
    trusted: Bools,
    seasons: Floats,
    inputs: Inputs,
    is_intermittent: Bools,
    shared: Floats | None,
) -> InputEffects:
    count, is_flag = inputs.past.shape[1], inputs.is_flag(windows)
    low, high, mean = windows.min(inputs.past), windows.max(inputs.past), windows.mean(inputs.past)
    # A positive input counts by its relative change, so that series at different prices can share an elasticity.
    unit = np.where((low > 0) & ~is_flag, mean, 1.0)
    reach = np.where(is_flag, 1.0, _REACH * (high - low))
    limited = np.clip(inputs.ahead, (low - reach)[:, None], (high + reach)[:, None])
    centre = np.where(
        windows.mean(inputs.past == 0) >= 0.5, 0.0, np.where(is_flag, 1.0, mean)
    )  # where it has no effect
    past, ahead = (inputs.past - windows.each(centre)) / windows.each(unit), (limited - centre[:, None]) / unit[:, None]

    is_positive = windows.min(values) > 0
    logs = np.log(np.where(windows.each(is_positive), values, 1.0))
    # A holiday takes more from a weekday than from a Sunday, so a flag may also damp the season.
    season = decompose(windows, values, trusted, seasons, ahead.shape[1])
    size = windows.std(season.past.sum(axis=0)) + 1e-300
    interacts = is_flag & (inputs.strictness == 1)
    interacts &= interacts.cumsum(axis=1) <= _MAX_INTERACTIONS
    flagged = np.flatnonzero(interacts.any(axis=0))
    past = np.hstack(
        [
            past,
            past[:, flagged] * windows.each(interacts[:, flagged] / size[:, None]) * season.past.sum(axis=0)[:, None],
        ]
    )
    ahead = np.concatenate(
        [
            ahead,
            ahead[..., flagged]
            * (interacts[:, flagged] / size[:, None])[:, None]
            * season.ahead.sum(axis=0)[..., None],
        ],
        axis=2,
    )

    columns = _without_seasons(windows, np.vstack([past.T, logs]), trusted, seasons)
    time = windows.positions / windows.each(windows.lengths)
    table = np.column_stack([*columns[:-1], time, values - season.past.sum(axis=0), columns[-1]])
    table -= windows.each(windows.mean(table))
    scales = np.sqrt(windows.mean(table**2))
    scales = np.where(scales > 1e-9 * np.append(np.ones(table.shape[1] - 2), [1e-3, 1e-3]), scales, np.inf)
    table = np.column_stack([np.ones(len(table)), table / windows.each(scales)])
    grams = paired_grams(table, trusted, windows.offsets)

    strictness = np.concatenate([inputs.strictness, np.full(len(flagged), 2.0)])
    linear, log = (AutocorrelatedRegression(grams, target) for target in (-2, -1))
    sizes = np.where(np.isfinite(scales[:, -2:]), scales[:, -2:], 1e-300)
    ratio = np.log(linear.noise / log.noise) + 2 * (np.log(sizes[:, 0]) - np.log(sizes[:, 1]) - windows.mean(logs))
    in_logs = is_positive & (linear.rows / 2 * ratio + _LOG_PREFERENCE * (1 if shared is None else 5) > 0)
    to_linear, to_log = (size[:, None] / scales[:, :-3] for size in sizes.T)
    own = log.slopes(strictness) * to_log
    estimates, precisions = log.estimates()
    log_slopes = np.stack([estimates * to_log, np.divide(precisions, to_log**2, out=0 * to_log, where=to_log > 1e-100)])
    if shared is not None:
        own[:, :count] = _pooled(own[:, :count], log_slopes[..., :count], shared)
    slopes = np.where(in_logs[:, None], own, linear.slopes(strictness) * to_linear)

    # What is only tried in case it matters is too often found by chance in a few years, or among zeros.
    slopes[:, :count] *= (inputs.strictness == 1) | (~is_intermittent & (windows.lengths >= ROWS_TO_TRY))[:, None]
    sales = windows.sum(values > 0)
    slopes *= np.where(is_intermittent, sales / (sales + _PRIOR_SALES), 1)[:, None] ** 2

    past, ahead = past * windows.each(slopes), ahead * slopes[:, None]
    past[:, flagged] += past[:, count:]
    ahead[..., flagged] += ahead[..., count:]
    past, ahead = past[:, :count], ahead[..., :count]
    excess = (inputs.ahead - limited) * (slopes[:, :count] / unit)[:, None]
    if is_intermittent.any():  # zeros must stay zeros, so the effect multiplies
        rate = np.where(is_intermittent, windows.mean(values - past.sum(axis=1)), 1.0).clip(
            min=_LOWEST_RATE * windows.mean(np.abs(values)) + 1e-300
        )
        past = _as_log_factors(past, windows.each(rate)[:, None], windows.each(is_intermittent)[:, None])
        ahead, excess = (
            _as_log_factors(part, rate[:, None, None], is_intermittent[:, None, None]) for part in (ahead, excess)
        )
    effect = Effect(past.sum(axis=1), ahead.sum(axis=2), in_logs | is_intermittent)
    return InputEffects(
        effect,
        past,
        ahead,
        excess,
        ((limited != inputs.ahead) | ((inputs.ahead != low[:, None]) & (low == high)[:, None])).any(axis=1),
        log_slopes[..., :count] * is_positive[:, None],
    )


def _without_seasons(windows: Windows, columns: Floats, trusted: Bools, seasons: Floats) -> Floats:
    """`columns` is (columns, rows)."""
    count = len(columns)
    copies = Windows(np.tile(windows.lengths, count))
    patterns = decompose(copies, columns.ravel(), np.tile(trusted, count), np.tile(seasons, (count, 1)), 0).past
    return columns - patterns.sum(axis=0).reshape(columns.shape)


def _as_log_factors(effects: Floats, rate: Floats, chosen: Bools) -> Floats:
    return np.where(chosen, np.log(np.maximum(1 + effects / rate, _LOWEST_RATE)), effects)


def _pooled(own: Floats, log_slopes: Floats, shared: Floats) -> Floats:
    """The posterior mean, given each series' own estimate and the spread of the others'."""
    (estimates, precisions), (means, variances) = log_slopes, shared
    weights = 1 / (1 + precisions * variances)
    return np.where(np.isnan(means), own, estimates + weights * (means - estimates))
