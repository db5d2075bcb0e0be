"""Judge whether a target is a cycle: a clean one, one under noise, or a recording whose strides vary."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats
from yoin.force.cycles import Cycle, find_cycle, irregularity, lag_distances, refit

REGULAR = 0.3  # standard deviations: the most that a regular signal departs from its cycle, white noise aside
_MAX_NOISE_SHARE = 0.85  # of the variance: under more noise, the cycle's shape is mostly a guess
_MAX_UNPREDICTED_SHARE = 0.4  # of the rest, in the last quarter: chaos that only looks periodic leaves more
_MIN_PERIODS = 3  # two to fit a rough cycle, and one to check it
_MAX_STRIDE_DISTANCE = 0.15  # one minus the correlation of a stride with the next, up to which they are alike
_RECENT_PERIODS = 4  # few enough that uneven strides stay in step


class Periodicity(NamedTuple):
    whole: Cycle
    early: Cycle  # what a network learns first, so that the rows from `split` on can check it
    split: int
    is_regular: bool


def find_periodicity(values: Floats, counted: Bools, sizes: Floats) -> Periodicity | None:
    """`values` (time, outputs) are standardised, and `sizes` are the outputs' deviations as they were given."""
    weightings = [np.ones(len(sizes))]
    if len(sizes) > 1:  # standardising blows up the outputs that barely move, and may hide the others' cycle
        weightings.append(sizes / sizes.max())
    for weights in weightings:
        if found := _periodicity(values * weights, counted):
            whole, early = (each._replace(coefficients=each.coefficients / weights) for each in found[:2])
            return found._replace(whole=whole, early=early)
    return None


def _periodicity(values: Floats, counted: Bools) -> Periodicity | None:
    cycle = find_cycle(values, counted)
    if cycle is None:
        return None
    rows, split = len(values), len(values) - len(values) // 4
    before = counted & (np.arange(rows) < split)
    can_refit = before.sum() >= 6 and np.ptp(np.flatnonzero(before)) >= 2 * cycle.period
    early = refit(cycle, values, before) if can_refit else cycle
    if cycle.residual <= REGULAR:
        return Periodicity(cycle, early, split, True)
    if not can_refit or rows < _MIN_PERIODS * cycle.period or not _is_significant(cycle, int(counted.sum())):
        return None

    # A cycle that leaves more counts only if the first three quarters predict the last, white noise aside.
    change = irregularity(cycle, values, counted)
    noise = cycle.residual**2 - change**2
    if noise > _MAX_NOISE_SHARE:
        return None
    predicts = _share_left(early, values, counted, split) - noise <= _MAX_UNPREDICTED_SHARE * (1 - noise)
    if predicts and change <= REGULAR:
        return Periodicity(cycle, early, split, True)
    rough = _last_strides(cycle.period, noise, values, counted) or (cycle if predicts else None)
    return Periodicity(rough, rough, split, False) if rough else None


def _is_significant(cycle: Cycle, rows: int) -> bool:
    """By Schwarz's criterion against a constant, with the search for a period paid for."""
    return rows * np.log(cycle.residual**2) + (len(cycle.coefficients) + 4) * np.log(rows) < 0


def _share_left(cycle: Cycle, values: Floats, counted: Bools, first: int) -> float:
    """The mean squared error from row `first` on, over the signal's variance."""
    times = first + np.flatnonzero(counted[first:])
    if not len(times):
        return np.inf
    return float(np.mean((cycle(times) - values[times]) ** 2) / values[counted].var(axis=0).mean())


def _last_strides(period: float, noise: float, values: Floats, counted: Bools) -> Cycle | None:
    """Strides of uneven length drift out of step with any one period. If each is like the next, fit the last few."""
    rows = len(values)
    recent = counted & (np.arange(rows) >= rows - _RECENT_PERIODS * period)
    distance = lag_distances(values)[round(0.9 * period) : round(1.1 * period) + 1].min()
    if distance - noise > _MAX_STRIDE_DISTANCE * (1 - noise) or recent.sum() < _MIN_PERIODS * period:
        return None
    cycle = find_cycle(values, recent)
    if cycle is None or abs(cycle.period / period - 1) > 0.2:
        return None
    # It must go on from the phase at which the recording ends.
    last = np.flatnonzero(recent)[-round(period) :]
    shifts = [cycle.delayed(delay) for delay in cycle.period * np.linspace(-0.25, 0.25, 101)]
    return min(shifts, key=lambda shifted: float(np.sum((shifted(last) - values[last]) ** 2)))
