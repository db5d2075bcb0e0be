"""What the gate steers: a weighted mean of the bank, and the directions in which that may be corrected."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints

_SHARPNESS, _RELEVANCE = 12.0, 4.0  # the powers of a candidate's expected error, for its weight and for its direction
_REACH = 5.0  # errors: no candidate counts as further from the favourite, so a wild one cannot drag the mean away
_SQUASH = 2.0  # nor is any direction longer than this many sigmas
# Heuristic shares, which need only make sigma about the size of the error: the quantiles' readouts do the rest.
_OF_ERROR, _OF_DISAGREEMENT = 0.8, 0.6


class Proposals(NamedTuple):
    """The bank's work at some origins and steps."""

    paths: Floats  # (origins, steps, candidates); NaN for a candidate that has too little to go on
    errors: Floats  # (origins, steps): the mean error of plain exponential smoothing
    fits: Floats  # (origins, candidates): each one's in-sample error, as a share of that smoother's
    floor: Floats  # (origins, 1): zero for a series that was never negative, and else minus infinity


class Corrections(NamedTuple):
    weights: Floats  # (origins, candidates)
    base: Floats  # (origins, steps)
    sigma: Floats  # a rough size for the base's error: the unit of the gate's corrections and quantiles
    directions: Floats  # (origins, steps, directions)
    quantile_features: Floats  # (origins, steps, features)


def corrections_of(proposals: Proposals, log_errors: Floats) -> Corrections:
    """From the log errors l (origins, candidates) that the gate expects of the forecasts f:

    base = sum_k w_k f_k, with w_k ~ exp(-12 l_k);   direction_k = exp(-4 l_k) (f_k - base) / sigma, squashed
    """
    is_absent = np.isnan(proposals.paths[:, 0])
    behind = np.where(is_absent, np.inf, log_errors)
    behind -= behind.min(axis=1, keepdims=True)
    weights, relevance = np.exp(-_SHARPNESS * behind), np.exp(-_RELEVANCE * behind)
    weights /= weights.sum(axis=1, keepdims=True)

    favourite = behind.argmin(axis=1)[:, None]
    anchor = np.take_along_axis(proposals.paths, favourite[..., None], axis=2)
    reach = _REACH * (proposals.errors * np.take_along_axis(proposals.fits, favourite, axis=1))[..., None]
    differences = np.where(is_absent[:, None], 0, proposals.paths - anchor)
    np.clip(differences, -reach, reach, out=differences)
    shift = differences @ weights[..., None]
    differences -= shift
    base, disagreement = (anchor + shift)[..., 0], (np.abs(differences) @ weights[..., None])[..., 0]
    in_sample_error = proposals.errors * (weights * proposals.fits).sum(axis=1, keepdims=True)
    sigma = _OF_ERROR * in_sample_error + _OF_DISAGREEMENT * disagreement

    differences *= relevance[:, None] / sigma[..., None]
    squashed = differences / np.sqrt(1 + (differences / _SQUASH) ** 2)
    # Skew pulls the median towards zero a few errors above it, but neither at zero nor far from it.
    height = (base - proposals.floor) / sigma
    ones, pull_to_floor = np.ones_like(sigma), -np.tanh(height / 2) * np.exp(-height / 4)
    directions = np.concatenate([squashed, ones[..., None], pull_to_floor[..., None]], axis=2)
    # Scaled to about unit size around zero, since one ridge serves them all.
    quantile_features = np.stack([ones, 2 * disagreement / sigma - 0.5, 2 * pull_to_floor], axis=2)
    return Corrections(weights, base, sigma, directions, quantile_features)


def lateness(steps: Ints) -> Floats:
    """Each of the gate's outputs is a straight line in it: -0.9 at the first step, 0 at the 7th, and 1.2 at the 700th.

    It rises quickly while the last rows still matter, and then slowly, so that a week of hours differs from a day.
    """
    return 2 * ((steps + 1) / (steps + 6) - 0.6) + 0.2 * np.log1p(steps / 100)


def with_lateness(features: Floats, steps: Ints) -> Floats:
    return np.concatenate([features, features * lateness(steps)[..., None].astype(features.dtype)], axis=-1)
