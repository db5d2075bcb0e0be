"""The one correction of a forecast's width: its errors in the backtest, over those that its quantiles expected.

With e an outcome less the median, and the expectations taken over the forecast's own distribution:

    scale = sum |e| / sum E|e|
    skew  = sum e / sum |e| - sum E e / sum E|e| - k mean(sign e)

The quantiles above the median are stretched by scale (1 + skew), and those below it by scale (1 - skew), so that both
the errors' size and the mean's distance from the median would have been right. The last term takes out what is only a
miss of the median, which says nothing about the next one.

The gate's tails are long, since it allows for shocks. They are drawn in towards a normal shape as far as the errors'
mean square, over their squared mean size, is less than expected.

Each of the three is shrunk where the errors are few. Errors that came only of an early origin's untested weights do not
count.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin.forecasting.ensemble.distribution import MASSES, SCORES
from yoin.forecasting.ensemble.knots import SCALE_KNOTS
from yoin.forecasting.preprocessing.evidence import rolloff, smoothstep

# The quantiles as they come count as so many separate horizons of errors: for the scale, and for its course.
_PRIOR_HORIZONS, _STEP_PRIOR_HORIZONS = 10.0, 20.0
_USUALLY_SHARED = 0.15  # of the errors' variance, by all the steps from one origin
_MAX_SHRINKAGE = 0.5  # of a log ratio: a series far from the corpus is believed
_LEAST_SIZE = 0.02  # of sigma, for a forecast whose quantiles are all at a bound
_WILD = 25.0  # an error of so many times the expected one counts by half, and a far larger one not at all
_CHANCE_SKEW = 2.5  # some three standard errors of the skew of one horizon of errors
_MISS = 1.2  # k: a small miss of the median is 1 times mean(sign e) E|e| for Laplace errors, and 1.57 for normal ones
_NORMAL_SHAPE = SCORES / (np.abs(SCORES) @ MASSES)  # with a mean size of 1
_TAIL_HORIZONS = (20.0, 100.0)  # tails show only in many separate errors
_MOST_NORMAL = 0.9  # a shock that the backtest has not met may still come
_MAX_SKEW = 0.8  # neither side may vanish


class Calibration(NamedTuple):
    log_scales: Floats  # (..., knots)
    skews: Floats  # (...)
    normality: Floats  # from 0 to 1: how far the quantiles take the shape of a normal distribution

    def applied(self, offsets: Floats) -> Floats:
        """To the quantiles' distances from the median, which are (..., horizon, SCORES)."""
        scales = np.exp(SCALE_KNOTS.at_steps(self.log_scales, offsets.shape[-2]))[..., None]
        sizes = (np.abs(offsets) @ MASSES)[..., None]
        offsets = offsets + self.normality[..., None, None] * (sizes * _NORMAL_SHAPE - offsets)
        return offsets * (scales * (1 + self.skews[..., None, None] * np.sign(SCORES)))


class _Terms(NamedTuple):
    """What is summed over the errors."""

    size: Floats
    expected_size: Floats
    error: Floats
    expected: Floats
    sign: Floats  # times the expected size
    square: Floats  # over the expected size
    expected_square: Floats


def error_terms(errors: Floats, offsets: Floats, sigma: Floats, weights: Floats) -> Floats:
    """(..., `_Terms`), in units of `sigma` and times `weights`; zeros for a NaN error.

    `offsets` (..., SCORES) are the quantiles less the median.
    """
    offsets = offsets / sigma[..., None]
    size, errors = np.abs(offsets) @ MASSES + _LEAST_SIZE, (errors / sigma).clip(-1e6, 1e6)
    weights = np.nan_to_num(weights * rolloff(errors / (_WILD * np.maximum(size, 1))))
    errors = np.nan_to_num(errors)
    terms = _Terms(
        size=np.abs(errors),
        expected_size=size,
        error=errors,
        expected=offsets @ MASSES,
        sign=np.sign(errors) * size,
        square=errors**2 / size,
        expected_square=offsets**2 @ MASSES / size,
    )
    return np.stack(terms, axis=-1) * weights[..., None]


def rolling_calibration(terms: Floats, seen: Floats, horizons: Floats, remaining: Floats) -> Calibration:
    """(series, cutoffs, ...), from the `error_terms` (series, origins, horizon, terms) that each cutoff has `seen`.

    `remaining` (series, horizon, cutoffs) is the share of those errors that its own weights would still have made.
    """
    horizons = horizons * _independence(terms[..., 2], seen)
    by_step = seen @ terms.swapaxes(1, 2)
    sums = _Terms(*np.moveaxis(by_step.sum(axis=1), -1, 0))
    by_step[..., 0] *= remaining
    remaining_in_all = by_step[..., 0].sum(axis=1) / (sums.size + 1e-300)
    sizes, expected = np.moveaxis(SCALE_KNOTS.gathered(by_step[..., :2]), 3, 0)
    ratios, is_known = np.log((sizes + 1e-9 * expected + 1e-300) / (expected + 1e-300)), expected > 0
    common = (ratios * is_known).sum(axis=2, keepdims=True) / np.maximum(is_known.sum(axis=2, keepdims=True), 1)
    departures = (ratios - common) * is_known
    return Calibration(
        _shrunk(common, horizons, _PRIOR_HORIZONS) + _shrunk(departures, horizons, _STEP_PRIOR_HORIZONS),
        _clear(_skews(sums) * remaining_in_all, horizons),
        _normality(sums) * smoothstep(horizons, *_TAIL_HORIZONS),
    )


def _skews(sums: _Terms) -> Floats:
    found, expected = (
        sums.error / (sums.size + 1e-300),
        (sums.expected + _MISS * sums.sign) / (sums.expected_size + 1e-300),
    )
    return np.clip(found - expected, -_MAX_SKEW, _MAX_SKEW) * (sums.size > 0)


def _normality(sums: _Terms) -> Floats:
    """By E e^2 / (E|e|)^2, which is pi / 2 for normal errors and more for longer tails."""
    found = sums.square * sums.expected_size / (sums.size**2 + 1e-300)
    expected = sums.expected_square / (sums.expected_size + 1e-300)
    return _MOST_NORMAL * np.clip((expected - found) / np.maximum(expected - np.pi / 2, 0.01), 0, 1)


def _clear(skews: Floats, horizons: Floats) -> Floats:
    """Most series have the skew that the gate expects, so only one that chance would not give is kept."""
    return skews * (1 - rolloff(skews * np.sqrt(horizons) / _CHANCE_SKEW))


def _independence(errors: Floats, seen: Floats) -> Floats:
    """(series, cutoffs): the worth of one horizon. Errors that cancel over its steps are many separate ones."""
    known = seen * errors.swapaxes(1, 2)[:, :, None]
    shared = (known.sum(axis=1) ** 2 / np.maximum(seen.sum(axis=1), 1)).sum(axis=2)
    return np.clip(_USUALLY_SHARED * (known**2).sum(axis=(1, 3)) / (shared + 1e-300), 1, 3) ** 2


def _shrunk(ratios: Floats, horizons: Floats, prior: float) -> Floats:
    """Towards zero by prior / (prior + horizons), but only so far, as under a prior with long tails."""
    doubt = (prior / (prior + horizons))[..., None]
    limit = _MAX_SHRINKAGE * np.maximum(1, 4 / np.maximum(horizons, 0.5))[..., None]
    return ratios - np.clip(ratios * doubt, -limit, limit)
