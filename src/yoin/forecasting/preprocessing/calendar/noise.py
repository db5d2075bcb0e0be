"""The noise around the calendar's effects: a level that wanders and fades, seen through white noise, or ARMA(1, 1).

Its Kalman filter turns a series r into innovations e, which are uncorrelated:

    e[t] = r[t] - level[t]        level[t + 1] = persistence * (level[t] + gain * e[t])

A row that was not seen has no innovation. Each of 16 models takes one lane, so all are tried in one pass.
"""

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, broadcast, load, store

# From nearly white noise (0.5, 0.06) to a random walk (1, 1).
PERSISTENCES = np.repeat([0.5, 0.8, 0.95, 1.0], 4)
GAINS = np.tile([0.06, 0.2, 0.5, 1.0], 4)
FIRST_GUESS = 13  # a slowly wandering level
CLIP = 4.0  # deviations: no one innovation counts for more when events are screened
_TRIM, _TRIMMED_DEVIATION = 2.5, 0.989  # a normal variable that is clipped at the first has the second


def whitening(model: int, rows: int) -> Floats:
    """The matrix that turns so many rows into their innovations."""
    persistence, gain = PERSISTENCES[model], GAINS[model]
    lags = np.subtract.outer(np.arange(rows), np.arange(rows))
    memory = persistence * gain * (persistence * (1 - gain)) ** np.maximum(lags - 1, 0)
    return np.eye(rows) - memory * (lags > 0)


@kernel
def fit_noise(
    residuals: Floats,
    is_seen: Bools,
    offsets: Ints,
    chosen: Ints,
    models: Ints,
    scales: Floats,
    pulls: Floats,
    losses: Floats,
) -> None:
    """For each chosen window: the model with the least squared innovations, and their robust deviation.

    `pulls[0]` gets W'e, for the whitening matrix W, so that a regressor's product with it is the whitened regressor's
    product with the innovations. `pulls[1]` gets the same of the clipped innovations. `losses` is scratch.
    """
    for window in chosen:
        start, stop = offsets[window], offsets[window + 1]
        persistences, gains = load(PERSISTENCES, 0), load(GAINS, 0)
        levels, sums, count = broadcast(0.0), broadcast(0.0), 0
        for row in range(start, stop):
            if is_seen[row]:
                innovations = residuals[row] - levels
                levels, sums, count = levels + gains * innovations, sums + innovations * innovations, count + 1
            levels = levels * persistences
        store(losses, 0, sums)
        model = 0
        for other in range(LANES):
            if losses[other] < losses[model]:
                model = other

        persistence, gain, level = PERSISTENCES[model], GAINS[model], 0.0
        for row in range(start, stop):
            pulls[0, row] = residuals[row] - level if is_seen[row] else 0.0
            level = persistence * (level + gain * pulls[0, row])

        scale = np.sqrt(losses[model] / max(count, 1))
        for _ in range(3):
            squares = 0.0
            for row in range(start, stop):
                squares += min(abs(pulls[0, row]), _TRIM * scale) ** 2
            scale = np.sqrt(squares / max(count, 1)) / _TRIMMED_DEVIATION
        models[window], scales[window] = model, scale

        # A level that follows only the clipped innovations leaves no trail after a spike.
        limit, level = CLIP * scale, 0.0
        for row in range(start, stop):
            pulls[1, row] = min(max(residuals[row] - level, -limit), limit) if is_seen[row] else 0.0
            level = persistence * (level + gain * pulls[1, row])

        later, later_clipped = 0.0, 0.0
        for row in range(stop - 1, start - 1, -1):
            later, later_clipped = persistence * later, persistence * later_clipped
            if is_seen[row]:
                pulls[0, row] -= gain * later
                pulls[1, row] -= gain * later_clipped
                later, later_clipped = later + pulls[0, row], later_clipped + pulls[1, row]
