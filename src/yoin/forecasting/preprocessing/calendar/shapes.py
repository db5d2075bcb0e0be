"""The shapes that an event's effect may take over the days around it: boxes, and ramps up to it and down from it."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.forecasting.preprocessing.calendar.noise import GAINS, whitening

BEFORE, AFTER = 35, 22  # days: Ramadan and Advent fit before their feasts, and three weeks of recovery after
WIDTH = BEFORE + AFTER
NEAR = 7  # days: an event of every month reaches no further, or it would be its neighbour
LONG_ROW = 28  # days

# Where shapes may begin and end. Longer rows cannot tell close edges apart.
_EDGES_IN_DAYS = (-35, -30, -28, -24, -21, -17, -14, -10, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 10, 14, 18, 22)
_EDGES_IN_WEEKS = (-35, -30, -21, -14, -10, -7, -4, -2, -1, 0, 1, 2, 4, 7, 14, 22)
_EDGES_IN_MONTHS = (-30, -21, -14, -7, 0, 1, 7, 14)
_SHORTEST_RAMP = 4
# In the units of a threshold: the further evidence that a ramp needs, each day of distance, and each of length.
_RAMP_COST, _DISTANCE_COST, _LENGTH_COST = 0.5, 0.3, 0.01
_TAIL = 100  # rows, after which a shape's innovations have faded
_LEFT_BY_SEASON = 0.3  # roughly, of a moving event's energy in monthly rows; the months' own means take the rest


class Shapes(NamedTuple):
    """Shape i is `intercepts[i] + slopes[i] * k` on the days k from `firsts[i]` to `stops[i] - 1` after the event.

    The first is the day alone, and the first `near` stay within NEAR days.
    """

    firsts: Ints
    stops: Ints
    intercepts: Floats
    slopes: Floats
    costs: Floats
    near: int
    energies: Floats  # (noise models, the event's day within its row, shapes): the whitened sum of squares

    def profile(self, shape: int | Ints) -> Floats:
        """Its height on each of the WIDTH days."""
        days, shape = np.arange(-BEFORE, AFTER), np.asarray(shape)[..., None]
        is_inside = (days >= self.firsts[shape]) & (days < self.stops[shape])
        return (self.intercepts[shape] + self.slopes[shape] * days) * is_inside


@cache
def shapes_for(row_days: int) -> Shapes:
    """For rows of about so many days."""
    edges = _EDGES_IN_DAYS if row_days == 1 else _EDGES_IN_WEEKS if row_days < LONG_ROW else _EDGES_IN_MONTHS
    listed = []
    for first, stop in combinations(edges, 2):
        length = stop - first
        cost = _DISTANCE_COST * max(first - 1, -stop, 0) + _LENGTH_COST * (abs(first) + abs(stop - 1))
        listed.append((first, stop, 1.0, 0.0, cost))
        if length >= _SHORTEST_RAMP and -1 <= stop <= 1:
            listed.append((first, stop, (1 - first) / length, 1 / length, cost + _RAMP_COST))
        if length >= _SHORTEST_RAMP and first >= 0:
            listed.append((first, stop, stop / length, -1 / length, cost + _RAMP_COST))
    table = np.array(listed)
    is_far = np.maximum(-table[:, 0], table[:, 1]) > NEAR
    firsts, stops, intercepts, slopes, costs = table[np.lexsort([table[:, 4], is_far])].T.copy()
    shapes = Shapes(
        firsts.astype(np.int64), stops.astype(np.int64), intercepts, slopes, costs, int((~is_far).sum()), np.zeros(0)
    )
    return shapes._replace(energies=_energies(shapes.profile(np.arange(len(table))), row_days))


def _energies(profiles: Floats, row_days: int) -> Floats:
    rows = (np.arange(row_days)[:, None] + np.arange(-BEFORE, AFTER)) // row_days
    rows -= rows.min()
    count = rows.max() + 1
    by_row = profiles @ (rows[..., None] == np.arange(count)) / row_days  # (days of a row, shapes, rows)
    whitenings = (whitening(model, count + _TAIL)[:, :count] for model in range(len(GAINS)))
    energies = np.array([((by_row @ (matrix.T @ matrix)) * by_row).sum(axis=2) for matrix in whitenings])
    return energies * (_LEFT_BY_SEASON if row_days >= LONG_ROW else 1.0)
