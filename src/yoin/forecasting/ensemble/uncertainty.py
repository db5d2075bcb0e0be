"""What a series' recent errors cannot show: the doubt in its effects, and moves that are rare or not yet seen.

These are deviations in the user's units, which add to the calibrated width as independent errors do.
"""

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.gate.errors import noise_power, zero_level
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.imputation import local_means
from yoin.forecasting.preprocessing.origins import Origins

_SEASON_DOUBT = 0.3  # of a season's size, after one cycle: next year's peak is never quite last year's
_OVERFITTED, _OVERFITTED_CYCLES = 1.25, (1.5, 3.0)  # one cycle has one row's deviation, which is 1.25 mean errors
_STICKY = (0.3, 0.8)  # with these shares of rows that repeat the one before, a series starts to move by jumps alone
_JUMPS, _SHORT_WALK = 0.6, 0.5  # of a random walk's deviation, for those and for a series of a few rows
_SHORT_ROWS = (4, 12)
_NEW_ITEM_ROWS, _NEW_ITEM_DOUBT = (0, 3), 0.5  # of its level, where no table says more
_MAX_LOG_DOUBT = 1.0


def effect_on_noise(origins: Origins, power: Floats, levels: Floats) -> Floats:
    """(origins, horizon): how many times larger the errors are where the effects move the forecast from `levels`.

    It is the ratio of the two levels to a power. That starts from the series' own `power`, and is learned from how far
    the rows with effects lay from their neighbours.
    """
    factor, offset = origins.factor_and_offset()
    if (factor == 1).all() and not offset.any():
        return factor
    windows, values, shift = origins.windows, origins.past.values, -zero_level(origins)
    season = origins.linear.seasons.past.sum(axis=0) * windows.each(origins.linear.scale)
    fitted = local_means(windows, values - season) + season
    with_effects, outcomes = (origins.effects.restored(windows, part) for part in (fitted, values))
    least = windows.mean(np.abs(values)) / 10 + 1e-300

    def log_ratios(moved: Floats, plain: Floats, shift: Floats, least: Floats) -> Floats:
        return np.log(np.maximum(moved + shift, least) / np.maximum(plain + shift, least))

    rises = log_ratios(with_effects, fitted, windows.each(shift), windows.each(least))
    power = noise_power(windows, rises, outcomes - with_effects, origins.past.trusted, power)
    return np.exp(power[:, None] * log_ratios(levels * factor + offset, levels, shift[:, None], least[:, None]))


def unseen_deviation(origins: Origins, median: Floats, scale: Floats, noise: Floats) -> Floats:
    """(origins, horizon). `scale` takes an amount to the user's units, and `noise` is the error of one step."""
    parts = [
        _of_season(origins, noise) * scale,
        _of_rare_moves(origins) * scale,
        _of_new_item(origins) * np.abs(median),
    ]
    if inputs := origins.effects.inputs:
        parts.append(_of_effect(origins, inputs.effect.multiplies, inputs.deviation, median))
    if events := origins.effects.events:
        parts.append(_of_effect(origins, events.effect.multiplies, np.sqrt(events.variance_ahead), median))
    return np.hypot.reduce(parts)


def _of_effect(origins: Origins, multiplies: Bools, deviation: Floats, median: Floats) -> Floats:
    """`deviation` is that of the effect's estimate, in its own scale."""
    as_factor = np.abs(median) * np.minimum(deviation, _MAX_LOG_DOUBT)
    return np.where(multiplies[:, None], as_factor, deviation * origins.units[:, None])


def _of_season(origins: Origins, noise: Floats) -> Floats:
    """A share of the seasons' size at each step, which falls with the cycles seen.

    The shape of a few cycles is also partly their noise, which then looks smaller than it is.
    """
    view, seasons = origins.linear, origins.traits.seasons[:, : len(origins.linear.seasons.ahead)]
    cycles = np.maximum(origins.windows.lengths[:, None] / np.maximum(seasons, 1), 1)
    sizes = view.seasons.ahead * view.scale[:, None] / cycles.T[..., None]
    overfitted = (seasons[:, 0] > 0) * (1 - smoothstep(cycles[:, 0], *_OVERFITTED_CYCLES))
    return np.hypot(_SEASON_DOUBT * np.sqrt((sizes**2).sum(axis=0)), (_OVERFITTED * overfitted * noise)[:, None])


def _of_rare_moves(origins: Origins) -> Floats:
    """A price that has held for months can still move, as it did before; and a few rows may be a random walk."""
    windows, changes = origins.windows, origins.windows.changes(origins.past.values)
    is_still = (changes == 0) & (origins.past.values != 0)
    sticky = _JUMPS * smoothstep(windows.mean(is_still), *_STICKY)
    short = _SHORT_WALK * (1 - smoothstep(windows.lengths, *_SHORT_ROWS))
    walk = np.sqrt(windows.mean(changes**2)[:, None] * np.arange(1, origins.horizon + 1))
    return np.maximum(sticky, short)[:, None] * walk + 1e-9 * origins.linear.scale[:, None]


def _of_new_item(origins: Origins) -> Floats:
    """As a share of the level. One or two rows show no error of their own, so that of the table's series stands in."""
    shared = origins.batch.shared
    usual = _NEW_ITEM_DOUBT if shared is None else np.clip(3 * shared.volatility, _NEW_ITEM_DOUBT / 2, _NEW_ITEM_DOUBT)
    return usual * np.sqrt(1 - smoothstep(origins.windows.sum(origins.past.trusted), *_NEW_ITEM_ROWS))[:, None]
