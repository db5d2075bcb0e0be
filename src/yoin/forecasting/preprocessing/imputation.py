"""Fill a series' gaps."""

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.preprocessing.decomposition import decompose
from yoin.forecasting.preprocessing.windows import Windows

_NEIGHBOURS = 12  # trusted rows on each side, whose mean has under a third of one row's noise


def interpolated(windows: Windows, values: Floats, trusted: Bools) -> Floats:
    """Join the trusted rows on both sides of each gap by a straight line. One at a window's end is flat."""
    gaps = np.flatnonzero(~trusted)
    if not len(gaps):
        return values
    known, owner = np.flatnonzero(trusted), np.searchsorted(windows.offsets, gaps, side="right") - 1
    following = np.searchsorted(known, gaps)
    before, after = known[np.maximum(following - 1, 0)], known[np.minimum(following, len(known) - 1)]
    before = np.where((before < windows.offsets[owner]) | (before > gaps), after, before)
    after = np.where((after >= windows.offsets[owner + 1]) | (after < gaps), before, after)
    filled = values.copy()
    filled[gaps] = values[before] + (values[after] - values[before]) * (gaps - before) / np.maximum(after - before, 1)
    return filled


def bridged(windows: Windows, values: Floats, trusted: Bools, seasons: Floats) -> Floats:
    """Fill each gap with the season and the level on both sides of it, within the range of the trusted values."""
    filled = interpolated(windows, values, trusted).copy()
    chosen = np.flatnonzero(windows.sum(~trusted))
    some, rows = windows.select(chosen)
    own, is_kept = filled[rows], trusted[rows]
    lowest, highest = (some.each(end(np.where(is_kept, own, np.nan))) for end in (some.min, some.max))
    for _ in range(2):  # the season shapes the bridges, which in turn shape the trend under the season
        pattern = decompose(some, own, is_kept, seasons[chosen], 0).past.sum(axis=0)
        level = interpolated(some, _denoised(some, own - pattern, is_kept), is_kept)
        own = np.where(is_kept, own, np.clip(level + pattern, lowest, highest))
    filled[rows] = own
    return filled


def local_means(windows: Windows, values: Floats) -> Floats:
    """The mean of each row and its neighbours."""
    rows, centre = np.arange(len(values)), windows.each(windows.mean(values))
    first = np.maximum(rows - _NEIGHBOURS, windows.each(windows.offsets[:-1]))
    stop = np.minimum(rows + _NEIGHBOURS + 1, windows.each(windows.offsets[1:]))
    running = np.append(0, np.cumsum(values - centre))
    return centre + (running[stop] - running[first]) / (stop - first)


def _denoised(windows: Windows, values: Floats, trusted: Bools) -> Floats:
    """Each trusted value moved to its local mean, by the share of its departure from that mean which is noise.

    In a random walk with noise, the noise's variance is minus the covariance of one change with the next.
    """
    packed, kept = Windows(windows.sum(trusted).astype(np.int64)), values[trusted]
    changes, departures = packed.changes(kept), kept - local_means(packed, kept)
    changes -= packed.each(packed.mean(changes))
    noise = -packed.sum(changes * (changes - packed.changes(changes)) * (packed.positions > 1))
    share = np.clip(noise / (packed.sum(departures**2) + 1e-300), 0, 1)
    denoised = values.copy()
    denoised[trusted] -= packed.each(share) * departures
    return denoised
