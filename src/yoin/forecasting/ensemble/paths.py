"""Sample paths: each step follows its own distribution, and a Gaussian copula ties the steps together.

The copula's correlation at lag k is common + fading * persistence^k, fitted to that of the backtest's errors.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, special

from yoin._base import Bools, Floats
from yoin._simd.compiler import kernel
from yoin.forecasting.ensemble.distribution import Distribution

_PERSISTENCES = np.array([0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995])
_PRIOR_HORIZONS = 3.0  # the correlation that the widths imply counts as so many separate horizons of errors
_FAINT = 0.06  # a mean correlation that counts half: a heuristic, a little above that of the backtest of pure noise
_NEAR_LAGS, _MAX_LAG = 7, 200
_REACH, _SPACING = 5.0, 0.125  # of the normal scores at which quantiles are tabulated; 1 draw in 1.7 million is beyond
NODES = np.arange(-_REACH, _REACH + _SPACING / 2, _SPACING)
_SHIFTS = np.linspace(-2, 2, 33)
SPREAD_PATHS = 1024  # a power of two, as Sobol's points need


class Copula(NamedTuple):
    common: Floats  # (series,)
    fading: Floats
    persistence: Floats


class Marginals(NamedTuple):
    """Each step's quantile function as a table, which is far quicker to draw from than the distribution itself."""

    values: Floats  # (series, horizon, NODES)
    shifts: Floats  # (series, horizon): added to the normal scores
    is_count: Bools  # (series,)


def fitted_copula(errors: Floats, horizons: Floats, distribution: Distribution) -> Copula:
    """`errors` is (series, origins, steps), with NaN for none, and holds about so many separate `horizons`.

    Their autocorrelation is shrunk towards the one that the growth of the intervals implies.
    """
    errors, ones = errors[..., :_MAX_LAG], np.ones(len(errors))
    if (steps := errors.shape[2]) == 1:
        return Copula(0.05 * ones, 0.5 * ones, 0.9 * ones)
    unit = np.nan_to_num(np.abs(errors)).max(axis=(1, 2))[:, None] + 1e-300
    errors, lags = errors / unit[..., None], np.arange(1, steps)
    own, pairs = _autocorrelations(errors)
    rows = np.minimum(pairs[:, :1] / 2, horizons[:, None] * steps) + 1e-9  # the origins overlap

    prior = 0.01 + _wandering_share(distribution, own, rows) * (1 - lags / steps)
    trust = (horizons / (horizons + _PRIOR_HORIZONS))[:, None]
    trust = trust * np.minimum(pairs[:, 1:] / (0.3 * pairs[:, :1] * (1 - lags / steps) + 1e-9), 1)
    correlations, weights = (prior + trust * (own - prior)).clip(-1, 1), (steps - lags) / (steps - lags).sum()
    # The backtest knew a steady level less well than the forecast does, which has more rows and the table's help. That
    # shows as a faint correlation, which would double the variance of a month of days. So a faint one is discounted.
    mean = (correlations @ weights).clip(min=1e-9)[:, None]
    return Copula(*_best_fit(correlations * mean / (mean + _FAINT * (1 - mean)), weights))


def _autocorrelations(errors: Floats) -> tuple[Floats, Floats]:
    """At the lags from 1, of errors scaled by how they grow with the step; and the pairs at each lag from 0."""
    steps, is_known, errors = errors.shape[2], ~np.isnan(errors), np.nan_to_num(errors)
    growth = np.cumsum((errors**2).sum(axis=1), axis=1) / np.maximum(np.cumsum(is_known.sum(axis=1), axis=1), 1)
    standard = errors / np.sqrt(growth[:, None] + 0.1 * growth[:, None, -1:] + 1e-300)
    products, pairs = (
        fft.irfft((np.abs(fft.rfft(part, 2 * steps)) ** 2).sum(axis=1))[:, :steps].round(9)
        for part in (standard, 1.0 * is_known)
    )
    covariances = products / np.maximum(pairs, 0.5)
    return covariances[:, 1:] / (covariances[:, :1] + 1e-300), pairs


def _wandering_share(distribution: Distribution, autocorrelations: Floats, rows: Floats) -> Floats:
    """Of the errors' variance. Errors that grow with the step are those of a wandering level, which later steps share.

    Such a level would show at the first lags too, which the backtest measures well, so those set a limit.
    """
    ends = distribution.quantiles(np.array([0.02, 0.1, 0.3, 0.7, 0.9, 0.98]))
    widths = (ends[..., 3:] - ends[..., :3]).sum(axis=-1) + 1e-300
    steps, near = widths.shape[1], autocorrelations[:, :_NEAR_LAGS]
    first, last = (part.mean(axis=1, keepdims=True) for part in (widths[:, : -(-steps // 4)], widths[:, steps // 2 :]))
    limit = 1.5 * near.mean(axis=1, keepdims=True).clip(min=0) + 1 / np.sqrt(rows * near.shape[1])
    return np.minimum(1.15 * (1 - (np.minimum(first, last) / last) ** 2), limit.clip(max=0.95))


def _best_fit(correlations: Floats, weights: np.ndarray) -> tuple[Floats, Floats, Floats]:
    """By weighted least squares, keeping the weighted mean: that sets the variance of a sum over the steps."""
    curves = _PERSISTENCES[:, None] ** np.arange(1, len(weights) + 1)
    heights, mean = curves @ weights, (correlations @ weights).clip(0.003, 0.98)[:, None]
    centred = curves - heights[:, None]
    slopes = (correlations * weights) @ centred.T / (centred**2 @ weights + 1e-12)
    fading = np.clip(slopes, 0, np.minimum(mean / heights, (1 - mean) / (1 - heights)))
    best = (fading * (2 * slopes - fading) * (centred**2 @ weights)).argmax(axis=1)
    chosen = np.take_along_axis(fading, best[:, None], axis=1)[:, 0]
    return (mean[:, 0] - chosen * heights[best]).clip(min=0), chosen, _PERSISTENCES[best]


def tabulated(distribution: Distribution, is_intermittent: Bools) -> Marginals:
    """The draws of rare demand are shifted to have its mean, which a table of steps would else miss."""
    values = distribution.at_scores(np.broadcast_to(NODES, (*distribution.mean.shape, len(NODES))))
    shifts = np.zeros(distribution.mean.shape)
    shifts[is_intermittent] = _shifts_to_mean(values[is_intermittent], distribution.mean[is_intermittent])
    return Marginals(np.ascontiguousarray(values), shifts, np.ascontiguousarray(distribution.is_count[:, 0]))


def _shifts_to_mean(values: Floats, mean: Floats) -> Floats:
    """Solves E Q(Z + shift) = mean, for a standard normal Z, between the nearest two of `_SHIFTS`."""
    weights = np.exp(-((NODES[:, None] - _SHIFTS) ** 2) / 2)
    means = values @ (weights / weights.sum(axis=0))
    above = (means < mean[..., None]).sum(axis=-1, keepdims=True).clip(1, len(_SHIFTS) - 1)
    low, high = (np.take_along_axis(means, place, axis=-1)[..., 0] for place in (above - 1, above))
    share = np.divide(mean - low, high - low, out=np.zeros_like(mean), where=high > low).clip(0, 1)
    return _SHIFTS[above[..., 0] - 1] + share * (_SHIFTS[1] - _SHIFTS[0])


def noise_rows(horizon: int) -> int:
    """A path takes one normal number that its steps share, and for each step one that fades and one of its own."""
    return 2 * horizon + 1


def spread_noise(horizon: int, seed: int) -> Floats:
    """(1, noise rows, SPREAD_PATHS): scrambled Sobol points, which give quantiles more exactly than random ones."""
    from scipy.stats import qmc

    points = qmc.Sobol(noise_rows(horizon), seed=seed).random(SPREAD_PATHS)
    return np.ascontiguousarray(special.ndtri(points.clip(1e-9, 1 - 1e-9)).T[None])


def sample_paths(marginals: Marginals, copula: Copula, noise: Floats) -> Floats:
    """(series, horizon, paths), from standard normal `noise` of (series or 1, noise rows, paths)."""
    paths = np.empty((*marginals.shifts.shape, noise.shape[2]))
    _draw(*marginals, *copula, noise, np.empty(noise.shape[2]), paths)
    return paths


@kernel
def _draw(
    values: Floats,
    shifts: Floats,
    is_count: Bools,
    common: Floats,
    fading: Floats,
    persistence: Floats,
    noise: Floats,
    slow: Floats,
    paths: Floats,
) -> None:
    """paths = Q(sqrt(common) e + sqrt(fading) slow + sqrt(the rest) e'), where slow is AR(1). `slow` is scratch."""
    horizon, last = values.shape[1], values.shape[2] - 1
    for series in range(len(values)):
        normals = noise[series % len(noise)]
        of_common, of_slow = np.sqrt(common[series]), np.sqrt(fading[series])
        of_own = np.sqrt(max(1 - common[series] - fading[series], 0.0))
        slow[:] = 0.0
        for step in range(horizon):
            kept = persistence[series] if step else 0.0
            fresh, start = np.sqrt(1 - kept**2), shifts[series, step] + _REACH
            shared, news, own = normals[0], normals[1 + 2 * step], normals[2 + 2 * step]
            table, drawn = values[series, step], paths[series, step]
            for path in range(len(slow)):
                slow[path] = kept * slow[path] + fresh * news[path]
                score = of_common * shared[path] + of_slow * slow[path] + of_own * own[path]
                drawn[path] = min(max((start + score) / _SPACING, 0.0), last - 1e-9)
            for path in range(len(slow)):
                node = np.uint32(drawn[path])
                drawn[path] = table[node] + (drawn[path] - node) * (table[node + 1] - table[node])
            if is_count[series]:
                for path in range(len(slow)):
                    drawn[path] = np.rint(drawn[path])
