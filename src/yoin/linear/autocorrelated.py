"""Many small regressions whose errors are autocorrelated, by Cochrane and Orcutt's method.

    y_t - r y_(t-1) = (x_t - r x_(t-1))' b + e_t

The slopes b and the autocorrelation r are fitted in turn. Both need only the sums of products of each row beside the
row before it, so the rows are read once.
"""

from typing import Any

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._simd.compiler import kernel

_CORRELATION_ROUNDS, _RELEVANCE_ROUNDS = 3, 6  # further ones change nothing that a forecast would show
_VAGUE = 1e-8  # a ridge, for each row, on columns of unit scale
_IRRELEVANT = 0.9  # a slope of which the ridge takes more than this share is on its way to zero


class AutocorrelatedRegression:
    """One for each of the `paired_grams`, whose table has a constant, the inputs, the time, and the target."""

    def __init__(self, grams: Floats) -> None:
        width = grams.shape[1] // 2
        now, mixed, before = grams[:, :width, :width], grams[:, width:, :width], grams[:, width:, width:]
        self.rows = grams[:, 0, 0]
        self._vague = _VAGUE * (self.rows[:, None] + 1) * np.ones(width - 1)
        correlation = np.ones((len(grams), 1, 1))
        for _ in range(_CORRELATION_ROUNDS):
            self._gram = now - correlation * (mixed + mixed.mT) + correlation**2 * before
            self.correlation = correlation[:, 0]
            to_errors = np.append(-self._solved(self._vague)[0], np.ones((len(grams), 1)), axis=1)[:, None]
            lagged, squares = (to_errors @ products @ to_errors.mT for products in (mixed, before))
            correlation = np.clip(lagged / (np.abs(squares) + 1e-12), 0, 1)
        self.to_errors = to_errors[:, 0]  # a row of the table times this is its error
        varying = (self._gram.diagonal(axis1=1, axis2=2)[:, 1:-1] > 0).sum(axis=1)
        degrees = self.rows - varying - 1
        squares = np.abs(to_errors @ self._gram @ to_errors.mT)[:, 0, 0] + 1e-14 * (self.rows + 1)
        self.noise = np.where(degrees >= 2, squares / np.maximum(degrees, 1), 1e6)  # the variance of e

    def estimates(self) -> tuple[Floats, Floats]:
        """The inputs' slopes by least squares, with their precisions."""
        slopes, inverse = self._solved(self._vague)
        return slopes[:, 1:-1], np.reciprocal(self.noise[:, None] * inverse.diagonal(axis1=1, axis2=2)[:, 1:-1])

    def relevant_slopes(self, strictness: Floats) -> tuple[Floats, Floats]:
        """With their covariances, by automatic relevance determination and MacKay's iteration.

        For inputs that are unrelated to each other, it ends by shrinking each slope by 1 - strictness / t^2.
        """
        ridges = self._vague.copy()
        for _ in range(_RELEVANCE_ROUNDS):
            slopes, inverse = self._solved(ridges)
            determined = np.clip(1 - ridges * inverse.diagonal(axis1=1, axis2=2), 1e-9, 1)
            wanted = strictness * (determined * self.noise[:, None] / (slopes**2 + 1e-30))[:, 1:-1]
            ridges[:, 1:-1] = np.clip(wanted, self._vague[:, 1:-1], 1e12)
        slopes, inverse = self._solved(ridges)
        is_relevant = ridges * inverse.diagonal(axis1=1, axis2=2) < _IRRELEVANT
        return (slopes * is_relevant)[:, 1:-1], self.noise[:, None, None] * inverse[:, 1:-1, 1:-1]

    def _solved(self, ridges: Floats) -> tuple[Floats, Floats]:
        """The slopes, and their covariances for a noise of 1."""
        inverse: Any = np.linalg.inv(self._gram[:, :-1, :-1] + ridges[..., None] * np.eye(ridges.shape[1]))
        return (inverse @ self._gram[:, :-1, -1:])[..., 0], inverse


def paired_grams(table: Floats, trusted: Bools, offsets: Ints) -> Floats:
    """For each part of the table, the Gram matrix of each trusted row beside the trusted row before it."""
    grams = np.zeros((len(offsets) - 1, 2 * table.shape[1], 2 * table.shape[1]))
    _add_grams(table, trusted, offsets, np.empty(grams.shape[1]), grams)
    return grams


@kernel
def _add_grams(table: Floats, trusted: Bools, offsets: Ints, pair: Floats, grams: Floats) -> None:
    width = table.shape[1]
    for part in range(len(grams)):
        earlier = -1
        for row in range(offsets[part], offsets[part + 1]):
            if trusted[row]:
                if earlier >= 0:
                    for column in range(width):
                        pair[column], pair[width + column] = table[row, column], table[earlier, column]
                    for first in range(len(pair)):
                        line, factor = grams[part, first], pair[first]
                        for second in range(len(pair)):
                            line[second] += factor * pair[second]
                earlier = row
