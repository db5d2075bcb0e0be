"""Sample paths: each step follows its own distribution, and a Gaussian copula ties the steps together.

The copula's correlation at lag k is common + fading * persistence^k, fitted to that of the backtest's errors.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from yoin._base import Bools, Floats
from yoin._base.ragged import taken
from yoin.forecasting.ensemble.distribution import Distribution

_PERSISTENCES = np.array([0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995])
_PRIOR_HORIZONS = 3.0
_LOG_VARIANCE_DOUBT = 0.2
_MAX_LAG = 200
_NODES = special.ndtri((np.arange(300) + 0.5) / 300)
_VALUES_AT_ONCE = 2_000_000


class Copula(NamedTuple):
    common: Floats  # (series,)
    fading: Floats
    persistence: Floats
    deviation: Floats  # the root mean square of the errors
    trust: Floats  # in that, from 0 to 1


def fitted_copula(errors: Floats, horizons: Floats, distribution: Distribution) -> Copula:
    """`errors` is (series, origins, steps), with NaN for none, and holds about so many separate `horizons`."""
    errors, widths = errors[..., :_MAX_LAG], distribution.grid[..., -3] - distribution.grid[..., 2] + 1e-300
    steps, is_known = errors.shape[2], ~np.isnan(errors)
    deviation, ones = _deviation(errors, horizons), np.ones(len(errors))
    if steps == 1:
        return Copula(0.05 * ones, 0.5 * ones, 0.9 * ones, *deviation)
    errors = np.nan_to_num(errors) / (np.nan_to_num(np.abs(errors)).max(axis=(1, 2), keepdims=True) + 1e-300)
    growth = np.cumsum((errors**2).sum(axis=1), axis=1) / np.maximum(np.cumsum(is_known.sum(axis=1), axis=1), 1)
    standard = errors / np.sqrt(growth[:, None] + 0.1 * growth[:, None, -1:] + 1e-300)
    products, counts = (
        fft.irfft((np.abs(fft.rfft(part, 2 * steps)) ** 2).sum(axis=1))[:, :steps]
        for part in (standard, 1.0 * is_known)
    )
    covariances = products / np.maximum(counts, 0.5)
    own, lags = covariances[:, 1:] / (covariances[:, :1] + 1e-300), np.arange(1, steps)

    # Errors that grow with the step are those of a wandering level, which all later steps share.
    first, last = (
        part.mean(axis=1, keepdims=True)
        for part in (widths[:, : -(-widths.shape[1] // 4)], widths[:, widths.shape[1] // 2 :])
    )
    prior = 0.01 + np.clip(1.15 * (1 - (first / last) ** 2), 0, 0.95) * (1 - lags / steps)
    trust = (horizons / (horizons + _PRIOR_HORIZONS))[:, None] * np.minimum(
        counts[:, 1:] / (0.3 * counts[:, :1] * (1 - lags / steps) + 1e-9), 1
    )
    return Copula(*_best_fit((prior + trust * (own - prior)).clip(-1, 1), steps - lags), *deviation)


def _deviation(errors: Floats, horizons: Floats) -> tuple[Floats, Floats]:
    """With the trust in it: a log variance is known to within (kurtosis - 1) / rows."""
    unit = np.nan_to_num(np.abs(errors)).max(axis=(1, 2)) + 1e-150
    squares, counts = np.nan_to_num(errors / unit[:, None, None]) ** 2, (~np.isnan(errors)).sum(axis=(1, 2))
    variance = squares.sum(axis=(1, 2)) / np.maximum(counts, 1)
    kurtosis = (squares**2).sum(axis=(1, 2)) / np.maximum(counts, 1) / (variance**2 + 1e-300)
    rows = np.minimum(counts / 2, horizons * errors.shape[2]) * (variance > 0)
    return np.sqrt(variance) * unit, rows / (rows + np.maximum(kurtosis - 1, 2) / _LOG_VARIANCE_DOUBT)


def _best_fit(correlations: Floats, weights: np.ndarray) -> tuple[Floats, Floats, Floats]:
    """By weighted least squares, keeping the weighted mean: that sets the variance of a sum over the steps."""
    weights = weights / weights.sum()
    curves = _PERSISTENCES[:, None] ** np.arange(1, len(weights) + 1)
    heights, mean = curves @ weights, (correlations @ weights).clip(0.003, 0.98)[:, None]
    centred = curves - heights[:, None]
    slopes = (correlations * weights) @ centred.T / (centred**2 @ weights + 1e-12)
    fading = np.clip(slopes, 0, np.minimum(mean / heights, (1 - mean) / (1 - heights)))
    best = (fading * (2 * slopes - fading) * (centred**2 @ weights)).argmax(axis=1)
    chosen = np.take_along_axis(fading, best[:, None], axis=1)[:, 0]
    return (mean[:, 0] - chosen * heights[best]).clip(min=0), chosen, _PERSISTENCES[best]


def sample_paths(
    distribution: Distribution, copula: Copula, is_intermittent: Bools, count: int, seeds: list[list[int]]
) -> Iterator[Floats]:
    """(some series, horizon, paths), for all series in turn. Each draws from its own seed."""
    horizon = distribution.mean.shape[1]
    size = max(1, _VALUES_AT_ONCE // (horizon * max(count, len(_NODES))))
    for first in range(0, len(seeds), size):
        places = np.arange(first, min(first + size, len(seeds)))
        own, (common, fading, persistence, deviation, trust) = (
            taken(distribution, places),
            (part[:, None] for part in taken(copula, places)),
        )
        noise = np.array(
            [np.random.default_rng(seeds[place]).standard_normal((2 * horizon + 1, count)) for place in places]
        )
        slow = noise[:, 1 : horizon + 1]
        for step in range(1, horizon):
            slow[:, step] = persistence * slow[:, step - 1] + np.sqrt(1 - persistence**2) * slow[:, step]
        scores = np.sqrt(fading)[..., None] * slow + (np.sqrt(common) * noise[:, 0])[:, None]
        scores += np.sqrt(np.maximum(1 - common - fading, 0))[..., None] * noise[:, horizon + 1 :]
        if len(sparse := np.flatnonzero(is_intermittent[places])):
            scales, shifts = _matched(taken(own, sparse), deviation[sparse], trust[sparse])
            scores[sparse] = scales * scores[sparse] + shifts
        yield own.at_scores(scores)


def _matched(distribution: Distribution, deviation: Floats, trust: Floats) -> tuple[Floats, Floats]:
    """Scales and shifts of the normal scores, so that draws have the expected value and about the backtest's variance.

    A few quantiles say little about the moments of a series that is mostly zero, and its sums depend on those.
    """
    drawn = distribution.at_scores(_NODES + _shifts_to_mean(distribution, _NODES))
    ratios = (deviation + 1e-150) / (drawn.std(axis=2).mean(axis=1, keepdims=True) + 1e-150)
    scales = (ratios.clip(0.5, 1.5) ** trust)[..., None]
    return scales, _shifts_to_mean(distribution, scales * _NODES)


def _shifts_to_mean(distribution: Distribution, nodes: Floats) -> Floats:
    """By bisection."""
    shifts, step = np.zeros((*distribution.mean.shape, 1)), 1.0
    for _ in range(8):
        means = distribution.at_scores(nodes + shifts).mean(axis=2)
        shifts, step = shifts + step * np.sign(distribution.mean - means)[..., None], step / 2
    return shifts
