"""Ridge regressions that each leave out one fold of the rows, from one Gram matrix for each fold."""

import numpy as np
from scipy.linalg import lapack

from yoin._base import Floats, Ints
from yoin.linear.summaries import gram_matrix


def left_out_ridges(features: Floats, targets: Floats, folds: Ints, shares: Floats) -> Floats:
    """(folds, shares, 1 + features, outputs), with the intercepts first. A row whose fold is -1 is never used.

    Each solves (X'X + share n I) w = X'y for the n centred rows of the other folds, by Cholesky's method. That needs a
    share of at least about 1e-13 of the features' mean square. Where it fails, or there are no rows, w is NaN.
    """
    size, count = features.shape[1], int(folds.max()) + 1
    shift = features[folds >= 0][::8].mean(axis=0, dtype=np.float64)  # rough centring keeps the sums small
    plain = np.zeros((1, 1 + size + targets.shape[1]))
    grams = [gram_matrix([(features[folds == fold], targets[folds == fold])], shift, plain) for fold in range(count)]
    total, solutions = sum(grams), np.full((count, len(shares), 1 + size, targets.shape[1]), np.nan)
    for gram, own in zip(grams, solutions, strict=True):
        others = total - gram
        for share, solution in zip(shares, own, strict=True):
            penalised = others[: 1 + size, : 1 + size].copy()
            penalised.flat[size + 2 :: size + 2] += share * others[0, 0]
            _, found, failed = lapack.dposv(penalised.T, others[: 1 + size, 1 + size :], lower=True, overwrite_a=True)
            if not failed:
                solution[:] = found
                solution[0] -= shift @ found[1:]
    return solutions
