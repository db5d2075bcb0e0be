"""The record of a backtest. At each origin the forecast, its weights and its quantiles came from earlier rows alone."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import put
from yoin.forecasting.ensemble.cutoffs import WARM_UP
from yoin.forecasting.ensemble.distribution import Distribution
from yoin.forecasting.ensemble.weighting import RollingWeighting, Weighting, untested_weighting
from yoin.forecasting.models.plan import Plan


class Backtest(NamedTuple):
    """For series that share a horizon, along the first axis. The second is the scored origins."""

    cutoffs: Ints  # the rows that each origin saw, or 0 where a series has fewer origins
    mean: Floats  # (series, origins, horizon), with NaN where there is no origin
    median: Floats
    scores: Floats  # the normal score of each outcome in its forecast's distribution
    seasons: Floats  # (series, origins): the first season that was found there, or 0
    horizons: Floats  # (series,): about how many separate horizons it held
    weighting: Weighting


def outcomes(spans: Ints, values: Floats, cutoffs: Ints, horizon: int) -> Floats:
    """(series, origins, horizon), with NaN where there is none. `spans` has each series' start and end in `values`."""
    rows = (spans[:, :1] + cutoffs)[..., None] + np.arange(horizon)
    exists = (rows < spans[:, 1:, None]) & (cutoffs > 0)[..., None]
    return np.where(exists, values[np.minimum(rows, len(values) - 1)], np.nan)


def empty_backtest(cutoffs: Ints, horizon: int) -> Backtest:
    """As it stays for a series that is too short to test."""
    count, origins = len(cutoffs), cutoffs.shape[1] - WARM_UP
    return Backtest(
        cutoffs=np.zeros((count, origins), dtype=np.int64),
        mean=np.full((count, origins, horizon), np.nan),
        median=np.full((count, origins, horizon), np.nan),
        scores=np.full((count, origins, horizon), np.nan, dtype=np.float32),
        seasons=np.zeros((count, origins)),
        horizons=np.zeros(count),
        weighting=untested_weighting(count, horizon),
    )


def record(
    backtest: Backtest,
    tested: Ints,
    cutoffs: Ints,
    distribution: Distribution,
    actual: Floats,
    seasons: Floats,
    weighting: RollingWeighting,
    plan: Plan,
) -> None:
    """Fill in the `tested` series. The first origins of each only start its weights, and are left out."""
    scored = np.s_[:, WARM_UP:]
    is_scored = ((cutoffs > 0).cumsum(axis=1) > WARM_UP)[scored]
    backtest.cutoffs[tested] = cutoffs[scored] * is_scored
    backtest.seasons[tested] = seasons[scored] * is_scored
    backtest.horizons[tested] = weighting.horizons[:, -1]
    for table, values in (
        (backtest.mean, distribution.mean),
        (backtest.median, distribution.median),
        (backtest.scores, distribution.scores_of(actual)),
    ):
        table[tested] = np.where(is_scored[..., None], values[scored], np.nan)
    put(backtest.weighting, tested, weighting.settled(plan))
