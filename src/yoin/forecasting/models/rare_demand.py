"""Demand that is often zero, with a distribution of its own: a hurdle model.

rate = exponential smoothing, times the season
P(no sale) = exp(-c rate),   with c such that the mean rate gives the series' own share of zeros
a sale's size is lognormal, with the mean rate / P(a sale) and the spread of the series' own sales
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Bools, Floats
from yoin.forecasting.models.smoothing import Variant, grid, smoothed
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.origins import Origins

# In a long history a constant rate has most of the lanes, so that the data must argue for a moving one.
_SHORT = Variant("", grid([0.0, *np.geomspace(0.03, 0.4, 15)]), evidence=np.inf)
_LONG = Variant("", grid([0.0] * 11 + [0.015, 0.035, 0.08, 0.18, 0.4]), evidence=np.inf)
_LONG_ROWS = (70, 130)  # from the first to the second, a history turns from short to long
_USUAL_ROWS, _HALF_LIFE = 730, 150  # a spell of high or low demand fades to the rate of two years, half in five months
_LOWEST_FACTOR = 0.2  # of a season, so that one sale in a quiet month is not taken for a boom
_SALES_A_SLOT = 2.0  # with so many, a season counts by half: two sales in the same month are none
_PRIOR_SALES, _PRIOR_SPREAD = 2.0, 0.3  # the sizes' variance over their squared mean, counted as so many sales


class RareDemand(NamedTuple):
    """The first axis is the origins."""

    weights: Floats  # (origins, horizon): this model's, against the other candidates'
    rates: Floats  # the expected value
    sales_a_unit: Floats  # (origins,): c
    log_spread: Floats  # the deviation of the log of a sale's size
    is_count: Bools  # mostly rare, and in whole numbers

    def quantiles(self, rates: Floats, levels: Floats) -> Floats:
        """(..., horizon, levels), for these rates in place of its own."""
        chance = -np.expm1(-self.sales_a_unit[..., None] * rates)[..., None] + 1e-300
        spread = self.log_spread[..., None, None]
        among_sales = 1 - (1 - levels) / np.maximum(chance, 1e-9)
        sizes = rates[..., None] / chance * np.exp(spread * special.ndtri(among_sales.clip(min=1e-9)) - spread**2 / 2)
        return np.where(among_sales > 0, np.maximum(sizes, self.is_count[..., None, None]), 0.0)


def rare_demand(origins: Origins, heights: Floats, factor: Floats, offset: Floats) -> RareDemand:
    """`heights` are the gate's forecasts over their errors. `factor` and `offset` restore the effects and the units."""
    count, rarity = len(origins), origins.traits.rarity
    # Well above zero, as in a busy season, the other candidates know more.
    weights = rarity[:, None] * np.exp(-(heights.clip(0, 40) ** 2) / 8)
    found = RareDemand(weights, np.zeros_like(weights), np.zeros(count), np.zeros(count), np.zeros(count, np.bool_))
    chosen = np.flatnonzero(rarity)
    if not len(chosen):
        return found
    some = origins.select(chosen)
    windows, amounts = some.windows, np.maximum(some.past.values, 0) * some.past.trusted
    rows, sales, total = windows.sum(some.past.trusted), windows.sum(amounts > 0), windows.sum(amounts) + 1e-300
    spread = np.maximum(windows.sum((amounts / windows.each(total)) ** 2) * sales - 1, 0)
    spread = (sales * spread + _PRIOR_SALES * _PRIOR_SPREAD) / (sales + _PRIOR_SALES)
    is_fraction = some.past.trusted & (some.past.given * windows.each(some.units) % 1 != 0)

    found.rates[chosen] = np.maximum(_rates(some) * factor[chosen] + offset[chosen], 0)
    found.sales_a_unit[chosen] = -np.log1p(-sales / (rows + 0.5)) / np.maximum(total / rows * some.units, 1e-300)
    found.log_spread[chosen] = np.sqrt(np.log1p(spread))
    found.is_count[chosen] = (windows.sum(is_fraction) == 0) & some.traits.is_intermittent
    return found


def _rates(origins: Origins) -> Floats:
    """(origins, horizon)."""
    windows, values = origins.windows, origins.past.values
    past, ahead = _seasonal_factors(origins)
    adjusted, no_seasons = values / past, np.zeros_like(origins.traits.seasons)
    # Dividing by the season and multiplying again must not change the total.
    total = windows.sum(values) / (windows.mean(adjusted) * windows.sum(past) + 1e-300)
    short, long = (each.paths * total[:, None] for each in smoothed(windows, adjusted, no_seasons, 1, [_SHORT, _LONG]))
    is_recent = windows.positions >= windows.each(windows.lengths - _USUAL_ROWS)
    usual = windows.sum(values * is_recent) / windows.sum(past * is_recent)
    lasting = 1 / (1 + np.arange(origins.horizon) / _HALF_LIFE)
    long = lasting * long + (1 - lasting) * usual[:, None]
    return (short + smoothstep(windows.lengths, *_LONG_ROWS)[:, None] * (long - short)) * ahead


def _seasonal_factors(origins: Origins) -> tuple[Floats, Floats]:
    """At each row, and at each step."""
    windows, view = origins.windows, origins.linear
    sales, slots = windows.sum(origins.past.values > 0), origins.traits.shown_seasons.T[: len(view.seasons.past)]
    # Among so few sales, a season that was neither given nor found would be all noise.
    shares = (slots > 0) * view.scale / (view.centre + 1e-300) * sales / (sales + _SALES_A_SLOT * slots + 1e-300)
    past = 1 + (windows.each(shares.T).T * view.seasons.past).sum(axis=0)
    ahead = 1 + (shares[..., None] * view.seasons.ahead).sum(axis=0)
    return np.maximum(past, _LOWEST_FACTOR), np.maximum(ahead, 0)
