"""All that the direct learner fits: a median for the pool, each series' change to it, and quantiles around that.

    (outcome - reference) / scale = w' [hats, departures, nonlinear, products] + v_series' departures + residual

The products are those of a departure and a gate that best match the residuals of a first fit without them. The
residuals' quantiles are learned from blocks of time that the median's fit had not seen.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Floats, Ints, Singles
from yoin.forecasting.models.direct.examples import Examples
from yoin.forecasting.models.direct.features import HATS, Features
from yoin.linear.blocked import BlockedRidge, even_blocks
from yoin.linear.quantiles import quantile_weights

_BLOCKS = 4
_LIMIT = 30  # scales: no outcome counts as further from the reference
_SCALE_POWER = 0.5  # of an example's scale, for its weight: 1 would give the plain absolute error, and a noisier fit
_STEP_POWER = -0.3  # of its step: neighbouring far steps share their errors, and so each says less
_FIRST_ROUNDING, _ROUNDING = 2.0, 0.2  # the absolute error is rounded off to a square within so many scales of zero
_FIRST_RIDGE, _RIDGES = 0.03, np.array([0.005, 0.05, 0.5, 5.0])  # for each example
_SHARPNESS = 100  # a ridge whose held-out error is 1% above the best has 1 / e of its weight
_PRODUCTS = 64
_OWN_RIDGE = 1000.0  # in examples: a series with far fewer keeps to the pool's weights, and is not worth a fit
_QUANTILE_RIDGE = 70.0  # over the separate errors that a series holds, about rows / sqrt(reach)
_PRIOR_EXAMPLES = 100  # the pool's width counts as so many of a series' own residuals
_STORMIER, _RARE = 1.5, 0.005  # trust is halved where only this share of the examples had scales within that factor
_OUTERMOST = 2.01  # the normal score beyond which too few residuals lie for a regression


class QuantileReadout(NamedTuple):
    pairs: tuple[Ints, Ints]  # the departure and the gate of each product
    weights: Singles
    own_weights: Singles  # (series, departures)
    quantile_weights: Singles  # (scores, features)
    widths: Singles  # (series,)
    calmness: Singles  # of the examples, in rising order

    def familiarity(self, features: Features) -> Floats:
        """From 0 to 1. After a break the recent errors are larger than at any example, and the weights say little."""
        as_stormy = np.searchsorted(self.calmness, _STORMIER * features.calmness) / len(self.calmness)
        return (1 + _RARE) * as_stormy / (as_stormy + _RARE)

    def quantiles(self, features: Features, series: Ints) -> Singles:
        """(examples, scores), on the pool's scale."""
        median = self.weights @ _design(features, self.pairs)
        median += np.vecdot(self.own_weights[series], features.departures.T)
        offsets = np.sort(_spread_design(features, median).T @ self.quantile_weights.T, axis=1)
        # The quantiles' own median has less to go on than the regression's.
        offsets -= offsets[:, [offsets.shape[1] // 2]]
        departures = median[:, None] + self.widths[series, None] * offsets
        return features.reference[:, None] + features.scale[:, None] * departures


def fit_readout(
    features: Features, examples: Examples, outcomes: Singles, shape: tuple[int, int], scores: Floats
) -> QuantileReadout:
    """`examples` are in order of time, from so many series and rows as `shape` says. The middle score must be zero."""
    targets = ((outcomes - features.reference) / features.scale).clip(-_LIMIT, _LIMIT)
    importance = (features.calmness**-_SCALE_POWER * examples.steps**_STEP_POWER).astype(np.float32)
    importance /= importance.mean()
    blocks, (series_count, rows) = even_blocks(len(targets), _BLOCKS), shape

    design = _design(features, None)
    first = BlockedRidge(design, targets, _reweighted(importance, targets, _FIRST_ROUNDING), [slice(None)])
    residuals = targets - first.weights(_FIRST_RIDGE * len(targets)) @ design
    pairs = _best_pairs(features, importance * np.tanh(2 * residuals))

    design, row_weights = _design(features, pairs), _reweighted(importance, residuals, _ROUNDING)
    ridges = _RIDGES * len(targets) / np.sqrt(series_count)
    weights, medians = _averaged_over_ridges(BlockedRidge(design, targets, row_weights, blocks), ridges, importance)
    own_weights, changes = _own_changes(
        features.departures, targets - medians, row_weights, examples.series, series_count
    )
    medians += changes

    spread_design, residuals = _spread_design(features, medians), targets - medians
    penalties = np.full(len(spread_design), _QUANTILE_RIDGE * np.sqrt(examples.steps.max() / series_count) / rows)
    penalties[:HATS] = 1e-5
    spreads = _spread_weights(spread_design, residuals, importance, penalties, scores)
    expected = np.abs(np.sign(scores).astype(np.float32) @ spreads @ spread_design)
    widths = _widths(residuals, expected, examples.series, series_count)
    return QuantileReadout(pairs, weights, own_weights, spreads, widths, np.sort(features.calmness))


def _design(features: Features, pairs: tuple[Ints, Ints] | None) -> Singles:
    products = [] if pairs is None else [features.departures[pairs[0]] * features.gates[pairs[1]]]
    return np.vstack([features.hats, features.departures, features.nonlinear, *products])


def _reweighted(importance: Singles, residuals: Singles, rounding: float) -> Singles:
    """Iteratively reweighted least squares: with weights 1 / |residual|, squared errors count as absolute ones."""
    weights = importance / np.maximum(np.abs(residuals), rounding)
    return weights / weights.mean()


def _best_pairs(features: Features, slopes: Singles) -> tuple[Ints, Ints]:
    """As in matching pursuit: the products that are most correlated with the slopes of the loss."""
    gates = features.gates - features.gates.mean(axis=1, keepdims=True)
    lengths = np.sqrt(features.departures**2 @ (gates**2).T + 1e-6)
    matches = np.abs(features.departures @ (gates * slopes).T) / lengths
    return np.divmod(np.sort(np.argsort(-matches.ravel(), kind="stable")[:_PRODUCTS]), len(gates))


def _averaged_over_ridges(regression: BlockedRidge, ridges: Floats, importance: Singles) -> tuple[Singles, Singles]:
    """The weights and the held-out medians. An average, unlike a choice, does not jump when a row is added."""
    medians = np.array([regression.held_out(ridge) for ridge in ridges])
    errors = np.abs(regression.targets - medians) @ importance + 1e-9
    shares = np.exp(-_SHARPNESS * (errors / errors.min() - 1))
    shares /= shares.sum()
    return shares @ np.array([regression.weights(ridge) for ridge in ridges]), shares @ medians


def _own_changes(
    departures: Singles, residuals: Singles, row_weights: Singles, series: Ints, count: int
) -> tuple[Singles, Singles]:
    """Each series' own regression of the pool's residuals: its weights, and what it adds to the held-out medians."""
    weights, changes = np.zeros((count, len(departures)), dtype=np.float32), np.zeros_like(residuals)
    if count > 1:
        for place in np.flatnonzero(np.bincount(series) >= _OWN_RIDGE / 2):
            own = np.flatnonzero(series == place)
            blocks = even_blocks(len(own), _BLOCKS)
            regression = BlockedRidge(departures[:, own], residuals[own], row_weights[own], blocks)
            weights[place], changes[own] = regression.weights(_OWN_RIDGE), regression.held_out(_OWN_RIDGE)
    return weights, changes


def _spread_design(features: Features, medians: Singles) -> Singles:
    """What a width may depend on: the step, recent errors, the median's boldness, and the room to the phase's bands."""
    late_sizes = features.sizes[[0, -1]] * features.hats[-1]
    boldness = np.minimum(np.abs(medians), 5), np.tanh(medians)
    room = (features.bands - medians).clip(-6, 6)
    return np.vstack([features.hats, features.sizes, late_sizes, features.calmness, *boldness, room])


def _spread_weights(
    design: Singles, residuals: Singles, importance: Singles, penalties: Floats, scores: Floats
) -> Singles:
    """(scores, features). Each far quantile is a multiple of the outermost that has a regression."""
    is_inner = np.abs(scores) < _OUTERMOST
    weights = np.zeros((len(scores), len(design)), dtype=np.float32)
    weights[is_inner] = quantile_weights(design, residuals, importance, penalties, scores[is_inner], HATS)
    middle = weights[len(scores) // 2]
    for side, outermost in ((-1, weights[is_inner][0]), (1, weights[is_inner][-1])):
        is_far = ~is_inner & (side * scores > 0)
        distances = np.abs((outermost - middle) @ design)
        ratios = side * (residuals - middle @ design) / (distances + 0.1 * distances.mean() + 1e-9)
        multiples = np.quantile(ratios, special.ndtr(np.abs(scores[is_far])))
        # No tail is taken to be lighter than the normal's.
        multiples = np.maximum(1.1 * multiples, np.abs(scores[is_far]) / _OUTERMOST)
        weights[is_far] = middle + multiples[:, None] * (outermost - middle)
    return weights


def _widths(residuals: Singles, expected: Singles, series: Ints, count: int) -> Singles:
    """Each series' mean absolute residual over the spread that was expected of it, as a share of the pool's."""
    sizes, spreads = (np.bincount(series, each, count) for each in (np.abs(residuals), expected))
    prior = _PRIOR_EXAMPLES / len(series)
    ratios = (sizes + prior * sizes.sum() + 1e-9) / (spreads + prior * spreads.sum() + 1e-9)
    return (ratios * (spreads.sum() + 1e-9) / (sizes.sum() + 1e-9)).astype(np.float32)
