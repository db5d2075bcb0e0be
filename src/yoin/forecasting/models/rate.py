"""The expected value of intermittent demand. Its median is mostly zero, and so does not add up to the demand."""

import numpy as np

from yoin._base import Floats
from yoin.forecasting.models.smoothing import Variant, grid, smoothed
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.zeros import zeros_at_end

# In a long history a constant rate has most of the lanes, so that the data must argue for a moving one.
_SHORT = Variant("", grid([0.0, *np.geomspace(0.03, 0.4, 15)]), evidence=np.inf)
_LONG = Variant("", grid([0.0] * 11 + [0.015, 0.035, 0.08, 0.18, 0.4]), evidence=np.inf)
_LONG_FROM = 100
_USUAL_ROWS, _HALF_LIFE = 730, 150
_LOWEST_FACTOR, _SALES_A_SLOT = 0.2, 2.0


def _chance_alive(origins: Origins) -> Floats:
    """Near zero if nothing has been sold for much longer than in any pause before."""
    windows, is_sale = origins.windows, origins.past.values > 0
    rows = np.arange(len(is_sale))
    last_sale = np.maximum.accumulate(np.where(is_sale | (windows.positions == 0), rows, 0))
    has_sold = is_sale[last_sale]
    pauses = np.where(is_sale & np.roll(has_sold, 1) & (windows.positions > 0), rows - np.roll(last_sale, 1), 1)
    return np.minimum(windows.max(pauses) / np.maximum(zeros_at_end(windows, origins.past.values), 1), 1) ** 2


def expected_rates(origins: Origins) -> Floats:
    """(origins, horizon): simple exponential smoothing, times the season."""
    windows, view = origins.windows, origins.linear
    relative_scale = view.scale / (view.centre + 1e-300)
    # Two sales that fall in the same month are no season.
    sales, slots = windows.sum(origins.past.values > 0), origins.traits.seasons.T[: len(view.seasons.past)]
    shares = relative_scale * sales / (sales + _SALES_A_SLOT * slots + 1e-300)
    past = np.maximum(1 + (windows.each(shares.T).T * view.seasons.past).sum(axis=0), _LOWEST_FACTOR)
    ahead = np.maximum(1 + (shares[..., None] * view.seasons.ahead).sum(axis=0), 0)
    adjusted = origins.past.values / past
    # Dividing by the season and multiplying again must not change the total.
    total = windows.sum(origins.past.values) / (windows.mean(adjusted) * windows.sum(past) + 1e-300)
    short, long = (each.paths for each in smoothed(windows, adjusted, 0 * origins.traits.seasons, 1, [_SHORT, _LONG]))
    # Over many steps, a spell of high or low demand passes.
    is_recent = windows.positions >= windows.each(windows.lengths - _USUAL_ROWS)
    usual = windows.sum(origins.past.values * is_recent) / windows.sum(past * is_recent)
    usual *= _chance_alive(origins)
    lasting = 1 / (1 + np.arange(origins.horizon) / _HALF_LIFE)
    long = lasting * long * total[:, None] + (1 - lasting) * usual[:, None]
    return np.where(windows.lengths[:, None] < _LONG_FROM, short * total[:, None], long) * ahead
