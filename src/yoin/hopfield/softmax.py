"""The modern Hopfield network (Ramsauer et al., 2020), scored by distance so that large patterns are not favoured.

    s <- X' softmax(-beta |x - s|^2 / 2),    E = -log(sum of exp(-beta |x - s|^2 / 2)) / beta

For patterns of equal norm, such as +-1, the step is the paper's s <- X' softmax(beta X s).
"""

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.hopfield.dynamics import CAP, FIXED_POINT

_SEPARATION = 72.0  # beta times the least squared distance, so that one pattern outweighs its neighbour by e^36
_SAMPLE = 500  # patterns whose nearest neighbour is sought, so that the work grows only linearly


def separating_beta(patterns: Floats) -> float:
    centred = patterns - patterns.mean(axis=0)
    norms, stride = (centred**2).sum(axis=1), len(patterns) // _SAMPLE + 1
    distances = norms[::stride, None] + norms - 2 * centred[::stride] @ centred.T
    apart = distances[distances > 1e-12 * norms.max()]
    return _SEPARATION / apart.min() if len(apart) else 1.0


def settle_softly(patterns: Floats, beta: float, states: Floats, free: Bools, energies: Floats, endings: Ints) -> None:
    """As `dynamics.settle`. Entries that are not `free` stay, and the first step looks at those alone."""
    centre = patterns.mean(axis=0)
    centred = patterns - centre
    norms, active = (centred**2).sum(axis=1), np.arange(len(states))
    # A cue exactly between two patterns would stay there; this tips it towards the earlier one.
    tie_break = 1e-3 * np.linspace(0, 1, len(patterns))

    def step(scores: Floats) -> tuple[Floats, Floats]:
        scores = beta * scores - tie_break
        best = scores.max(axis=1, keepdims=True)
        weights = np.exp(np.maximum(scores - best, -200))
        total = weights.sum(axis=1, keepdims=True)
        return centre + weights / total @ centred, -(best + np.log(total))[:, 0] / beta

    if (partial := ~free.all(axis=1)).any():
        known = ~free[partial]
        guess, _ = step(((states[partial] - centre) * known) @ centred.T - known @ (centred**2).T / 2)
        states[partial] = np.where(known, states[partial], guess)
    for done in range(energies.shape[1]):
        offsets = states[active] - centre
        following, energies[active, done] = step(offsets @ centred.T - (norms + (offsets**2).sum(axis=1)[:, None]) / 2)
        following = np.where(free[active], following, states[active])
        moving = ((following - states[active]) ** 2).sum(axis=1) > 1e-20 * norms.max()
        endings[active] = np.column_stack([np.where(moving, CAP, FIXED_POINT), np.full(len(active), done)])
        active = active[moving]
        if not len(active) or done == energies.shape[1] - 1:
            break
        states[active] = following[moving]
