"""Make the forecasts of series and of their totals add up, by weighted least squares."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from yoin._base import Floats
from yoin.forecasting.ensemble.distribution import MEDIAN, Distribution


def reconciled(distribution: Distribution, members: Any) -> Distribution:
    """The first axis has the series and then the totals, of which `members` (totals, series) gives the parts.

    Each forecast moves in proportion to the variance of its error, and its quantiles move with it.
    """
    count, forecasts = members.shape[1], distribution.mean
    widths = distribution.grid[..., -3] - distribution.grid[..., 2]
    unit = np.abs(forecasts).max() + widths.max() + 1e-300
    variances = np.mean((widths / unit) ** 2, axis=1) + 1e-24
    own, of_parts = variances[:count], members @ variances[:count]
    # An error that the parts share is in their sum as much as in their total, and is no reason to prefer either.
    of_totals = np.clip(variances[count:], 1e-9 * of_parts, of_parts) * _copies(members)

    gaps = forecasts[count:] - members @ forecasts[:count]
    system = sparse.diags_array(of_totals) + members @ sparse.diags_array(own) @ members.T
    multipliers = splu(
        system.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    ).solve(gaps)
    moves = own[:, None] * (members.T @ multipliers) * (widths[:count] > 0)
    series = np.clip(forecasts[:count] + moves, distribution.low[:count], distribution.high[:count])
    coherent = np.vstack([series, members @ series])
    # The median of intermittent demand is no estimate of its expected value, and stays where it is.
    follows = np.isclose(
        distribution.grid[..., MEDIAN].clip(distribution.low, distribution.high), forecasts, rtol=0.05, atol=0
    )
    grid = distribution.grid + ((coherent - forecasts) * follows)[..., None]
    return distribution._replace(mean=coherent, grid=grid)


def _copies(members: Any) -> Floats:
    """How many totals have just the members of each, as a region has within its state and within all states."""
    marks = members @ np.random.default_rng(0).random(members.shape[1])
    _, kinds, counts = np.unique(marks, return_inverse=True, return_counts=True)
    return counts[kinds].astype(np.float64)
