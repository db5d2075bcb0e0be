"""The direct learner's quantiles at every origin, and the series for which it is worth running."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.forecasting.models.direct.effects import with_rare_effects
from yoin.forecasting.models.direct.examples import Examples, drawn_examples
from yoin.forecasting.models.direct.features import FeatureMap
from yoin.forecasting.models.direct.pools import Pool, pools_of
from yoin.forecasting.models.direct.readout import QuantileReadout, fit_readout
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.origins import Origins

ROWS = (250, 400)  # before the backtest: on fewer, the gate's pretraining is worth more than the series' own examples
_MIN_HORIZONS = 1.3  # of rows, so that even the last step has some examples
_PERSISTENT = 0.5  # a series with many zeros is no rare demand if neighbouring rows are correlated by this much
_MIN_EXAMPLES = 300  # about one for each weight
_GROWTH = 1.3  # a readout serves later origins until they have seen so many times its rows
_AT_ONCE = 4096  # examples whose features stay in the cache


class DirectForecast(NamedTuple):
    quantiles: Floats  # (origins, horizon, scores), in the user's units; NaN where it did not run, and empty if nowhere
    trust: Floats  # (origins, horizon): from 0 to 1, how far what a backtest has shown of it carries over to there


def suitability(first_origins: Origins) -> Floats:
    """From 0 to 1 for each of those series. It grows with the rows, so that no one row switches the learner on."""
    windows, rows = first_origins.windows, first_origins.windows.sum(first_origins.past.trusted)
    # For values of unit variance, the mean squared change is 2 (1 - the correlation of neighbours).
    correlation = 1 - windows.mean(windows.changes(first_origins.linear.values) ** 2) / 2
    is_rare_demand = first_origins.traits.is_intermittent & (correlation < _PERSISTENT)
    return smoothstep(rows, *ROWS) * (rows >= _MIN_HORIZONS * first_origins.horizon) * ~is_rare_demand


def direct_forecast(origins: Origins, reaches: Ints, suitabilities: Floats, scores: Floats) -> DirectForecast:
    """At those normal scores, by a `Plan`'s arrays. `origins` are in order, by series and then by time."""
    trust = np.zeros((len(origins), origins.horizon))
    if not reaches.any():
        return DirectForecast(np.empty((*trust.shape, 0)), trust)
    quantiles, steps = np.full((*trust.shape, len(scores)), np.nan), np.arange(1, origins.horizon + 1)
    origins = with_rare_effects(origins)
    factor, offset = origins.factor_and_offset()
    for pool in pools_of(origins, reaches):
        standard, familiarity = _pool_forecast(pool, origins.horizon, scores, origins.batch.seed)
        first_units = origins.units[pool.origins[:, 0]]
        centres, scales = ((part * first_units)[:, None, None, None] for part in (pool.centres, pool.scales))
        offsets = offset[pool.origins] * origins.units[pool.origins, None]
        quantiles[pool.origins] = (centres + scales * standard) * factor[pool.origins, :, None] + offsets[..., None]
        trust[pool.origins] = familiarity * np.minimum(pool.reach / steps, 1)
    trust *= suitabilities[origins.series, None]
    # A regression comes near zero where a shop is closed, but the others are exact there, and know more of a holiday.
    trust *= (1 - origins.doubts.closed) * (1 - origins.unusualness)
    # It reads the rows as they came, and would take last rows that were set aside at their word.
    trust *= ~origins.windows.last(origins.past.is_outlier, 1)[0]
    return DirectForecast(quantiles, trust * np.isfinite(quantiles.sum(axis=2)))


def _pool_forecast(pool: Pool, horizon: int, scores: Floats, seed: int) -> DirectForecast:
    """(series, origins, horizon, ...), on the pool's scale."""
    features, random = FeatureMap(pool, seed), np.random.default_rng(seed)
    shape = (*pool.origins.shape, horizon)
    found = DirectForecast(np.full((*shape, len(scores)), np.nan), np.zeros(shape))
    first = 0
    while first < len(pool.columns):
        last_column = int(pool.columns[first])
        served = slice(first, int(np.searchsorted(pool.columns, _GROWTH * last_column, side="right")))
        examples = drawn_examples(pool, last_column, min(2 * features.cycle, last_column // 4), random)
        if len(examples) >= _MIN_EXAMPLES:
            outcomes, size = examples.at_target(pool.outcomes), (len(pool.values), last_column)
            readout = fit_readout(features(examples), examples, outcomes, size, scores)
            predicted = _predicted(readout, features, len(pool.values), pool.columns[served], horizon)
            found.quantiles[:, served], found.trust[:, served] = predicted
        first = served.stop
    return found


def _predicted(
    readout: QuantileReadout, feature_map: FeatureMap, count: int, columns: Ints, horizon: int
) -> DirectForecast:
    """(series, columns, horizon, ...)."""
    shape = count, len(columns), horizon
    series, origins, steps = np.indices(shape).reshape(3, -1)
    quantiles, familiarity = [], []
    for first in range(0, len(series), _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        features = feature_map(Examples(series[some], columns[origins[some]], steps[some] + 1))
        quantiles.append(readout.quantiles(features, series[some]))
        familiarity.append(readout.familiarity(features))
    all_quantiles = np.concatenate(quantiles, dtype=np.float64).reshape(*shape, -1)
    return DirectForecast(all_quantiles, np.concatenate(familiarity).reshape(shape))
