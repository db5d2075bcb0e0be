"""Running statistics of tables (series, columns) that are NaN before each series starts, and nowhere else.

Each column of a result comes from that column and earlier ones. With a `period`, it comes from those of its own phase.
"""

import numpy as np

from yoin._base import Singles
from yoin._simd.compiler import inline, kernel


def lagged(table: Singles, lag: int) -> Singles:
    shifted = np.full_like(table, np.nan)
    shifted[..., lag:] = table[..., : max(table.shape[-1] - lag, 0)]
    return shifted


def exponential_mean(table: Singles, rate: float, period: int = 1) -> Singles:
    """m_t = m_(t-period) + r (x_t - m_(t-period)), where r is the rate, or 1 / k in the k-th cycle if that is more."""
    means = np.full_like(table, np.nan)
    _exponential_mean(table, rate, period, means)
    return means


def moving_mean(table: Singles, length: int) -> Singles:
    """Of the last `length` columns, or of as many as there are."""
    means = np.full_like(table, np.nan)
    _moving_mean(table, length, means)
    return means


def moving_quantiles(table: Singles, cycles: int, period: int) -> Singles:
    """(3, series, columns): the lower sextile, the median and the upper sextile of the last `cycles` of each phase."""
    quantiles = np.full((3, *table.shape), np.nan, dtype=np.float32)
    _moving_quantiles(table, period, np.empty(cycles, dtype=np.float32), quantiles)
    return quantiles


@inline
def first_number(row: Singles) -> int:
    start = 0
    while start < len(row) and np.isnan(row[start]):
        start += 1
    return start


@kernel
def _exponential_mean(table: Singles, rate: float, period: int, means: Singles) -> None:
    width = table.shape[1]
    for series in range(len(table)):
        start = first_number(table[series])
        for phase in range(start, min(start + period, width)):
            mean = 0.0
            for cycles, column in enumerate(range(phase, width, period), 1):
                mean += (rate if rate * cycles >= 1 else 1 / cycles) * (table[series, column] - mean)
                means[series, column] = mean


@kernel
def _moving_mean(table: Singles, length: int, means: Singles) -> None:
    for series in range(len(table)):
        start, total = first_number(table[series]), 0.0
        for column in range(start, table.shape[1]):
            leaving = table[series, column - length] if column - length >= start else 0.0
            total += np.float64(table[series, column]) - leaving
            means[series, column] = total / min(column - start + 1, length)


@kernel
def _moving_quantiles(table: Singles, period: int, ordered: Singles, quantiles: Singles) -> None:
    """`ordered` holds the window's values in rising order. The newest takes the oldest's place, and sinks or rises."""
    width, cycles = table.shape[1], len(ordered)
    for series in range(len(table)):
        start = first_number(table[series])
        for phase in range(start, min(start + period, width)):
            count = 0
            for column in range(phase, width, period):
                value, place = table[series, column], 0
                if count < cycles:
                    place, count = count, count + 1
                else:
                    oldest = table[series, column - cycles * period]
                    for rank in range(cycles):
                        place += ordered[rank] < oldest
                while place > 0 and ordered[place - 1] > value:
                    ordered[place], place = ordered[place - 1], place - 1
                while place < count - 1 and ordered[place + 1] < value:
                    ordered[place], place = ordered[place + 1], place + 1
                ordered[place] = value
                sextile = (count - 1) // 6
                quantiles[0, series, column] = ordered[sextile]
                quantiles[1, series, column] = (ordered[count // 2] + ordered[(count - 1) // 2]) / 2
                quantiles[2, series, column] = ordered[count - 1 - sextile]
