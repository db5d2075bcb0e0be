"""One history for all of a series' origins, for the models that carry their work from each origin to the next.

The first origin gives its whole window, and each later one adds only the rows that are new to it. So no row has been
prepared with the help of any origin after the first that saw it.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin.forecasting.preprocessing.origins import Origins


class Stitching(NamedTuple):
    start: int  # the row of the series at which the history begins
    ends: Ints  # the rows of the history that each origin has seen
    rows: Ints  # where each row of the history lies in the origins' windows
    units: Floats  # of each row, as a multiple of the first origin's


def stitching(origins: Origins, own: Ints, most_rows: int) -> Stitching:
    """For one series' origins, in order of time. The first gives at most `most_rows`."""
    start = int(origins.ends[own[0]] - min(origins.windows.lengths[own[0]], most_rows))
    ends = origins.ends[own] - start
    new_rows = np.diff(ends, prepend=0)
    rows = ranges(origins.windows.offsets[own + 1] - new_rows, new_rows)
    # After a gap that is longer than a window, the window's first row stands for the rows before it.
    rows = np.maximum(rows, np.repeat(origins.windows.offsets[own], new_rows))
    return Stitching(start, ends, rows, np.repeat(origins.units[own] / origins.units[own[0]], new_rows))
