"""Make the forecasts of series and of their totals add up, by weighted least squares.

With S the matrix that sums the series, V and U the error variances of the series and the totals, and b and t their
means, the series move by the x that minimises  x' V^-1 x + (S (b + x) - t)' U^-1 (S (b + x) - t).
"""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from yoin._base import Floats
from yoin._base.ragged import taken
from yoin.forecasting.ensemble.distribution import MASSES, MEDIAN, SCORES, Distribution
from yoin.forecasting.preprocessing.windows import Windows
from yoin.timeseries.panel.panel import Panel

_MOST_EXACT = 1e-6  # a total's variance, as a share of its parts': less would only slow the solver
_SETTLING_ROWS = 5.0  # so long after a part begins or ends, its total's own forecast may still be off by all of it
_CORRELATION = 0.3  # between the parts' errors, where a total's own errors cannot tell: a heuristic


def reconciled(distribution: Distribution, members: Any, turnover: Floats) -> Distribution:
    """The first axis has the series and then the totals, of which `members` (totals, series) gives the parts.

    Each mean moves in proportion to the variance of its error. `turnover` is a further error of each total's own
    forecast, which comes of parts that have begun or ended.
    """
    count, means, deviations = members.shape[1], distribution.mean, distribution.deviation
    unit = np.abs(means).max() + deviations.max() + 1e-300
    variances = np.mean((deviations / unit) ** 2, axis=1) + 1e-24
    own, of_parts = variances[:count], members @ variances[:count]
    # An error that the parts share is in their sum as much as in their total, and is no reason to prefer either.
    of_totals, of_turnover = np.clip(variances[count:], _MOST_EXACT * of_parts, of_parts), (turnover / unit) ** 2

    gaps = (means[count:] - members @ means[:count]) / unit
    moves = unit * _least_squares(members, own, (of_totals + of_turnover) * _copies(members), gaps)
    is_uncertain = deviations[:count] > 1e-12 * unit
    series = np.clip(means[:count] + moves * is_uncertain, distribution.low[:count], distribution.high[:count])
    coherent = np.vstack([series, members @ series])

    grid = _moved(distribution, coherent)
    # No sum varies more than its parts would if they all erred together.
    most = (np.minimum(members @ deviations[:count], deviations[count:]) / (deviations[count:] + 1e-300))[..., None]
    grid[count:] += (1 - most) * (coherent[count:, :, None] - grid[count:])
    share = (of_turnover / (of_turnover + of_totals))[:, None, None]
    if share.any():
        from_parts = coherent[count:, :, None] + unit * _spread_of_sums(members, grid[:count] / unit)
        grid[count:] += share * (from_parts - grid[count:])
    return distribution._replace(
        mean=coherent, grid=grid.clip(distribution.low[..., None], distribution.high[..., None])
    )


def without_ended(distribution: Distribution, members: Any, panel: Panel) -> Distribution:
    """A series that has ended is zero, whatever the bounds, and so is a total of nothing else."""
    is_going = ~np.isin(np.arange(members.shape[1]), panel.ended)
    has_ended = np.append(~is_going, members @ (1.0 * is_going) == 0)
    zeroed = taken(distribution, np.arange(len(has_ended)))
    zeroed.mean[has_ended], zeroed.grid[has_ended], zeroed.low[has_ended] = 0.0, 0.0, 0.0
    return zeroed


def turnover_of(panel: Panel, members: Any) -> Floats:
    """For each total: the sizes of its parts that began or ended within its history, fading with the rows since."""
    count, layout = members.shape[1], Windows(panel.lengths)
    sizes = np.nan_to_num(np.abs(panel.values))
    rows_from_end = np.where(sizes > 0, layout.each(layout.lengths) - layout.positions, np.nan)
    since_first, since_last = np.nan_to_num([layout.max(rows_from_end), layout.min(rows_from_end)], nan=1.0)
    unit = sizes.max() + 1e-300
    levels = (layout.sum(sizes / unit) / (since_first - since_last + 1))[:count]
    totals, parts = members.nonzero()
    began = (since_first[parts] < since_first[count + totals]) / since_first[parts]
    ended = np.isin(parts, panel.ended) / since_last[parts]
    squares = np.bincount(totals, (levels[parts] * _SETTLING_ROWS * (began + ended)) ** 2, members.shape[0])
    return unit * np.sqrt(squares)


def _least_squares(members: Any, of_series: Floats, of_totals: Floats, gaps: Floats) -> Floats:
    """By conjugate gradients on y = x / sqrt(V), whose system is I + A'A. Crossed ids would make a factor dense."""
    deviations, shape = np.sqrt(of_series)[:, None], (members.shape[1], gaps.shape[1])
    weighted = (members * deviations.T / np.sqrt(of_totals)[:, None]).tocsr()
    transposed = weighted.T.tocsr()

    def times(flat: Floats) -> Floats:
        return flat + (transposed @ (weighted @ flat.reshape(shape))).ravel()

    right = (transposed @ (gaps / np.sqrt(of_totals)[:, None])).ravel()
    solution = cg(LinearOperator((len(right),) * 2, times, dtype=np.float64), right, rtol=1e-10, maxiter=2000)[0]
    return deviations * solution.reshape(shape)


def _moved(distribution: Distribution, means: Floats) -> Floats:
    """Quantiles move with the mean. Between that and a lower bound they move in proportion, so zeros stay zeros."""
    is_bounded = np.isfinite(distribution.low)[..., None]
    low = np.where(is_bounded, distribution.low[..., None], 0.0)
    heights, mean_height = distribution.grid - low, distribution.mean[..., None] - low
    shares = np.divide(heights, mean_height, out=np.ones_like(heights), where=is_bounded & (heights < mean_height))
    return distribution.grid + shares * (means - distribution.mean)[..., None]


def _spread_of_sums(members: Any, grid: Floats) -> Floats:
    """Each total's quantiles less its mean, from those of its parts."""
    offsets = (grid - grid[..., [MEDIAN]]).reshape(len(grid), -1)
    squares = _CORRELATION * (members @ offsets) ** 2 + (1 - _CORRELATION) * (members @ offsets**2)
    spread = np.sqrt(squares).reshape(-1, *grid.shape[1:]) * np.sign(SCORES)
    return spread - (spread @ MASSES)[..., None]


def _copies(members: Any) -> Floats:
    """How many totals have just the members of each, as a region has within its state and within all states."""
    marks = members @ np.random.default_rng(0).random(members.shape[1])
    _, kinds, counts = np.unique(marks, return_inverse=True, return_counts=True)
    return counts[kinds].astype(np.float64)
