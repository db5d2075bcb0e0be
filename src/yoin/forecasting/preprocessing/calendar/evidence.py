"""How far a term is to be believed, in noise that need not be normal.

Innovations that are wild are replaced by the normal scores that are as rare, judged by the window's other wild rows. So
two spikes that fall on one date say little in a series that is full of spikes, and one spike says little in any.
"""

import numpy as np

from yoin._base import Floats
from yoin._simd.compiler import inline, kernel

WILD = 2.5  # deviations
TAIL_INDEX = 6  # each wild row stands for a Pareto tail that begins at its own size
ACCIDENTS, ACCIDENT_SIZE = 0.3, 5.0  # every window counts as having so many further wild rows, of so many deviations
UNREFUTED = 0.05  # the same number, against an event that has fallen only once and so never failed to show
LENIENCE = 0.4  # of its threshold: what a term needs in a series that is known to follow the calendar


def belief(evidence: Floats, thresholds: Floats) -> Floats:
    """The share of its size that a term keeps: none at its threshold, and smoothly more above.

    At a threshold of 1 this is the non-negative garrote. The higher the threshold, the surer is whatever clears it.
    """
    thresholds = np.maximum(thresholds, 1.0)
    return np.asarray(1 - (thresholds / np.maximum(evidence, thresholds)) ** np.sqrt(thresholds))


@kernel
def normal_score(score: float, wild: Floats, rows: int) -> float:
    """The normal score that is as rare as a wild one, or that one if it is less. `wild` are those of so many `rows`."""
    beyond = ACCIDENTS * min(ACCIDENT_SIZE / abs(score), 1.0) ** TAIL_INDEX
    for other in wild:
        beyond += min(max(other / score, 0.0), 1.0) ** TAIL_INDEX
    return float(np.sign(score) * min(_normal_quantile(beyond / rows), abs(score)))


@kernel
def combined_evidence(scores: Floats, weights: Floats, rows: int) -> float:
    """Stouffer's combination, squared, of a score for each time that a term fell. They are positive if they agree."""
    total, squares, highest, second, highest_weight = 0.0, 1e-300, 0.0, 0.0, 0.0
    for time in range(len(scores)):
        total, squares = total + weights[time] * scores[time], squares + weights[time] ** 2
        if scores[time] > highest:
            highest, second, highest_weight = scores[time], highest, weights[time]
        else:
            second = max(second, scores[time])
    # However high one score is, it may have been an accident.
    accident = _normal_quantile((ACCIDENTS if len(scores) > 1 else UNREFUTED) / rows)
    total -= highest_weight * max(highest - max(second, accident), 0.0)
    return max(total, 0.0) ** 2 / squares


@inline
def _normal_quantile(chance: float) -> float:
    """The score that is exceeded with a small chance, from the first terms of its asymptotic series."""
    surprise = max(-2 * np.log(chance), 4.0)
    return float(np.sqrt(surprise - np.log(2 * np.pi * surprise)))
