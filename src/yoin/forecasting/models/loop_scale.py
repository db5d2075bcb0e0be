"""The scale on which closed loops work. A loop can only repeat states that it has seen, so a drift comes out first."""

import numpy as np

from yoin._base import Floats
from yoin._base.scaling import centre_and_scale

_SKEWED = 0.5  # a column that is never negative, and more skewed than this, is taken by its square root


class LoopScale:
    """z = (root(x - slope * row) - centre) / scale, for each column; the slope is zero unless it `drifts`.

    Every method takes the `end` of its rows: the number that the series has up to their last.
    """

    def __init__(self, columns: Floats, end: int, drifts: bool) -> None:
        self._slopes, self._end = _slopes(columns) * drifts, end
        level = columns - self._line(len(columns), end)
        centre, scale = centre_and_scale(level)
        self.deviations, standard = scale, (level - centre) / scale
        skews = np.mean(standard * standard * standard, axis=0)
        self._is_rooted = (level.min(axis=0) >= 0) & (skews > _SKEWED)
        self._centre, self._scale = centre_and_scale(self._root(level)) if self._is_rooted.any() else (centre, scale)

    def apply(self, columns: Floats, end: int) -> Floats:
        return (self._root(columns - self._line(len(columns), end)) - self._centre) / self._scale

    def restore(self, columns: Floats, end: int) -> Floats:
        roots = self._centre + self._scale * columns
        return np.where(self._is_rooted, roots * np.abs(roots), roots) + self._line(len(columns), end)

    def _line(self, count: int, end: int) -> Floats:
        return (np.arange(end - count, end) - self._end)[:, None] * self._slopes

    def _root(self, columns: Floats) -> Floats:
        return np.where(self._is_rooted, np.sign(columns) * np.sqrt(np.abs(columns)), columns)


def _slopes(columns: Floats) -> Floats:
    """By least squares under a Hann window, so that the part of an oscillation at either end does not tilt the line."""
    times = np.arange(len(columns)) - (len(columns) - 1) / 2
    weighted_times = np.hanning(len(columns)) * times
    return weighted_times / (weighted_times @ times) @ (columns - columns[0])
