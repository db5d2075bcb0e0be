"""Undo a change of brightness and contrast in a real-valued cue.

A dimmed picture is nearer to a darker picture than to its own original. So a cue c is regressed on each pattern x,
c = gain x + offset, which ranks the patterns by correlation. Where an F-test finds that the best such fit explains
the cue far better than any pattern does as it stands, the cue is mapped back by that gain and offset.
"""

import numpy as np

from yoin._base import Bools, Floats

_SIGNIFICANCE = 1e-3  # the chance of changing a cue that only has noise, over all the patterns
_ROUNDING = 1e-12  # the share of a sum of squares that its differences cannot resolve
_BATCH_VALUES = 2**20  # pairs of a cue and a pattern: 8 MB for each sum


def with_contrast_matched(patterns: Floats, cues: Floats, known: Bools) -> Floats:
    """Only the `known` entries of a cue count, and the others stay 0."""
    level = patterns.mean()  # taken off both, so that a large offset costs no precision
    centred, matched = patterns - level, np.empty(cues.shape)
    size = max(1, _BATCH_VALUES // len(patterns))
    for first in range(0, len(cues), size):
        batch = slice(first, first + size)
        gain, offset = _gain_and_offset(centred, (cues[batch] - level) * known[batch], known[batch])
        matched[batch] = (cues[batch] - offset[:, None]) / gain[:, None] + level * (1 - 1 / gain[:, None])
    return matched * known


def _gain_and_offset(patterns: Floats, cues: Floats, known: Bools) -> tuple[Floats, Floats]:
    """One of each for every cue: 1 and 0 where no change is evident. The sums are (cues, patterns)."""
    weights = known[:1] if known.all() else known
    count = np.maximum(weights.sum(axis=1, keepdims=True), 1)
    pattern_sums, pattern_squares = weights @ patterns.T, weights @ (patterns**2).T
    cue_sums, cue_squares = cues.sum(axis=1, keepdims=True), (cues**2).sum(axis=1, keepdims=True)
    products = cues @ patterns.T
    floor = _ROUNDING * (cue_squares + pattern_squares.max()) + 1e-300

    distances = np.maximum(cue_squares - 2 * products + pattern_squares, floor)
    covariances = products - cue_sums * pattern_sums / count
    variances = np.maximum(pattern_squares - pattern_sums**2 / count, floor)
    gains = np.where(covariances > floor, covariances / variances, 0.0)  # a negative is another picture
    offsets = (cue_sums - gains * pattern_sums) / count
    residuals = np.maximum(cue_squares - cue_sums**2 / count - gains * covariances, floor)

    # Of two patterns that differ only in brightness and contrast, the nearer wins.
    is_tied = residuals <= residuals.min(axis=1, keepdims=True) + floor
    best = np.arange(len(cues)), np.where(is_tied, distances, np.inf).argmin(axis=1)
    share_left = np.minimum(residuals[best] / distances.min(axis=1), 1)
    p_value = share_left ** (np.maximum(count[:, 0] - 2, 0) / 2)  # of F with 2 and count - 2 degrees of freedom
    is_changed = (p_value < _SIGNIFICANCE / len(patterns)) & (gains[best] > 0)
    return np.where(is_changed, gains[best], 1.0), np.where(is_changed, offsets[best], 0.0)
