"""Linear quantile regression at many levels at once, by Newton's steps that all share one Hessian.

At level p the pinball loss has the gradient -X (p - [y < q]) / n, and a Hessian of about f X X' / n, where f is the
density of y at its quantile q. A normal density of the right size stands in for f, so steps are damped.
"""

import numpy as np
from scipy import special

from yoin._base import Floats, Singles

_STEPS = np.minimum(0.7, 3 / np.arange(1, 13))  # they shrink as 1 / k, which settles where the density is misjudged
_SMOOTHING = 0.05  # of the mean |y|: [y < q] is a ramp so wide, which makes the result continuous in the data


def quantile_weights(
    design: Singles, targets: Singles, row_weights: Singles, penalties: Floats, scores: Floats, constants: int
) -> Singles:
    """(scores, features), for the quantiles at those normal scores of targets whose median is near zero.

    `design` is (features, rows), and its first `constants` features sum to one. The ridge's `penalties`, one for each
    feature, are added to the diagonal of X X' / n.
    """
    levels, size = special.ndtr(scores), float(np.abs(targets).mean()) + 1e-9
    # A normal variable whose mean absolute value is `size` has the density exp(-z^2 / 2) / (pi size). Errors are
    # mostly more peaked than that, and too high a guess only shortens the steps.
    densities = np.exp(-(scores**2) / 2) / (2 * size)
    weighted = (design * (row_weights / row_weights.sum())).T
    inverse = np.linalg.inv(design @ weighted + np.diag(penalties))

    weights = np.zeros((len(scores), len(design)))
    weights[:, :constants] = np.quantile(targets, levels)[:, None]
    sharpness, means = np.float32(1 / (_SMOOTHING * size)), weighted.sum(axis=0)
    thresholds = sharpness * targets - np.float32(0.5)
    for step in _STEPS:
        is_below = (sharpness * weights).astype(np.float32) @ design
        is_below -= thresholds
        np.clip(is_below, 0, 1, out=is_below)
        descent = (levels[:, None] * means - is_below @ weighted) / densities[:, None] - penalties * weights
        weights += step * descent @ inverse
    return weights.astype(np.float32)
