"""Let what the backtest learns change smoothly with the step, by holding it at a few knots."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats


class Knots(NamedTuple):
    """Knot k learns from the steps up to `first * ratio ** k`, so a longer horizon only adds knots."""

    first: float
    ratio: float
    least: float = 0  # but from no fewer of the first steps than these

    def reaches(self, horizon: int) -> Floats:
        count = 1 + max(0, int(np.ceil(np.log(horizon / self.first) / np.log(self.ratio) - 1e-9)))
        return self.first * self.ratio ** np.arange(count)

    def evidence(self, horizon: int) -> Floats:
        """(knots, horizon): 1 at the steps that each knot learns from."""
        steps, reaches = np.arange(1, horizon + 1), self.reaches(horizon)[:, None]
        is_early = reaches < max(self.first, self.least) + 1e-9
        is_within = steps < np.maximum(reaches, self.least) + 1e-9
        return (is_within & ((steps > reaches / self.ratio**2) | is_early)).astype(np.float64)

    def interpolation(self, knots: int, horizon: int) -> Floats:
        """(horizon, knots): each step's share of each knot. Steps beyond the last knot keep to it."""
        places = np.log(np.arange(1, horizon + 1) / self.first) / np.log(self.ratio) + 0.5
        return np.maximum(1 - np.abs(places.clip(0, knots - 1)[:, None] - np.arange(knots)), 0)

    def gathered(self, sums: Floats) -> Floats:
        """From (series, horizon, cutoffs, columns) to (series, cutoffs, knots, columns): each knot's evidence."""
        return self.evidence(sums.shape[1]) @ sums.swapaxes(1, 2)

    def at_steps(self, values: Floats, horizon: int) -> Floats:
        """From (..., knots) to (..., horizon)."""
        return values @ self.interpolation(values.shape[-1], horizon).T


WEIGHT_KNOTS = Knots(24 / 2.5**3, 2.5)  # up to the steps 1, 3, 9, 24, 60 and so on
SCALE_KNOTS = Knots(2, 2.0)  # a width changes most in the first steps
