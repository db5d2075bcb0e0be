"""The sweep operator, which brings a column into a regression or takes it out again (Goodnight 1979).

Column 0 is the series. Once others are swept, the matrix of the columns' products holds their coefficients in row 0,
and minus their covariance over the noise's variance. For any column k, in or out, matrix[0, k]^2 / |matrix[k, k]| is
what it takes off the sum of squares.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, broadcast, load, store, total
from yoin.forecasting.preprocessing.calendar.terms import COLUMNS


class Workspace(NamedTuple):
    design: Floats
    whitened: Floats
    matrix: Floats
    swept: Floats  # 1 for each column that is in the regression, and else 0
    squares: Floats  # each column's sum of squares before any sweep
    innovations: Floats  # in deviations
    wild: Floats  # those that are wild
    scores: Floats  # (3, rows): for each time that a term fell, its score, its weight and its plain score

    @classmethod
    def for_rows(cls, rows: int) -> "Workspace":
        return cls(
            design=np.empty((rows, COLUMNS)),
            whitened=np.empty((rows, COLUMNS)),
            matrix=np.empty((COLUMNS, COLUMNS)),
            swept=np.empty(COLUMNS),
            squares=np.empty(COLUMNS),
            innovations=np.empty(rows),
            wild=np.empty(rows),
            scores=np.empty((3, rows)),
        )


@kernel
def sweep(matrix: Floats, swept: Floats, pivot: int, width: int) -> None:
    inverse, sign = 1 / matrix[pivot, pivot], 1 - 2 * swept[pivot]
    for row in range(width):
        if row != pivot:
            factor = matrix[row, pivot] * inverse
            for block in range(-(-width // LANES)):
                store(matrix[row], block, load(matrix[row], block) - load(matrix[pivot], block) * factor)
            matrix[row, pivot] = sign * factor
    for column in range(width):
        matrix[pivot, column] *= sign * inverse
    matrix[pivot, pivot], swept[pivot] = -inverse, 1 - swept[pivot]


@inline
def combined_row(work: Workspace, row: int, column: int, width: int) -> float:
    """A whitened row times a row of the matrix, over the columns that are in the regression."""
    sums = broadcast(0.0)
    for block in range(-(-width // LANES)):
        sums = sums + load(work.whitened[row], block) * load(work.matrix[column], block) * load(work.swept, block)
    return float(total(sums))
