"""Find each window's seasons, by an F-test of how far a period's harmonics agree from cycle to cycle."""

import numpy as np
from scipy import fft, special

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.preprocessing.outliers import large_change
from yoin.forecasting.preprocessing.windows import Windows

MAX_SEASONS = 4
TESTED_CYCLES = 2  # it takes two to agree
# Significance levels: generous where a calendar suggests the period, strict where the data alone does.
_CALENDAR_LEVEL, _OTHER_LEVEL = 0.3, 1e-6
_USUAL = {4.0: 0.02, 7.0: 0.003, 12.0: 0.04, 24.0: 0.003} | dict.fromkeys((48.0, 52.0, 168.0, 336.0, 365.0), 1e-3)
_FURTHER = 0.1  # the same for each season after the first, or a long one, as a share of that
_FEW_CYCLES = 8  # with more, a season that matters shows clearly, and the level can fall
_MINOR = 0.3  # of the strongest harmonic: weaker ones do not make a longer period a season of its own
_MAX_FOUND = 3  # as many as a day, a week and a year
_HARMONICS = 24  # enough for a peak of one row in two days of hours
_MAX_CYCLES = 60  # the latest; more would only find seasons too faint to matter
_WINSOR = 3.0  # times a large ordinary change: one spike must neither make a season nor hide one


def find_seasons(windows: Windows, values: Floats, calendar: Floats) -> Floats:
    """(windows, MAX_SEASONS): the periods, shortest first and then zeros, among the calendar's and the series' own."""
    changes = windows.changes(values)
    changes -= windows.each(windows.sum(changes) / np.maximum(windows.lengths - 1, 1))
    changes[windows.offsets[:-1]] = 0.0
    large, largest = large_change(windows, changes), windows.max(np.abs(changes))
    varies = (largest > 1e-12 * windows.max(np.abs(values))) & (windows.lengths >= 8)
    limits = windows.each(np.where(large > 1e-9 * largest, _WINSOR * large, largest) + 1e-300)
    changes = np.clip(changes / limits, -1, 1)

    rows = windows.lengths[:, None]
    usual = np.where(calendar[:, :1] > 0, 0.0, list(_USUAL))
    usual[rows < 2.5 * usual] = 0
    peaks = _autocorrelation_peaks(windows, changes)
    peaks[(rows < 4 * peaks) | (peaks[:, :, None] == np.hstack([calendar, usual])[:, None]).any(axis=2)] = 0
    periods = np.hstack([calendar * (rows >= TESTED_CYCLES * calendar), usual, peaks]) * varies[:, None]
    levels = np.concatenate([np.zeros(calendar.shape[1]), list(_USUAL.values()), np.full(peaks.shape[1], _OTHER_LEVEL)])
    ratios, cycles = _harmonic_ratios(windows, changes, periods)

    found = np.zeros((len(windows), MAX_SEASONS))
    for column, period in enumerate(periods[:, : calendar.shape[1]].T):
        chosen = np.flatnonzero(period)
        p_values = _p_values(ratios[chosen, column], cycles[chosen, column], period[chosen], found[chosen])
        is_further = (found[chosen, 0] > 0) | (period[chosen] > 60)
        chosen = chosen[
            p_values
            < np.where(is_further, _FURTHER, np.clip(_FEW_CYCLES / cycles[chosen, column], _FURTHER, 1))
            * _CALENDAR_LEVEL
        ]
        _append(found, chosen, period[chosen])
    open_periods = np.where(levels > 0, periods, 0)
    while open_periods.any():
        open_periods = _take_best(open_periods, ratios, cycles, levels, found)
    return np.where(found > 0, np.sort(np.where(found > 0, found, np.inf), axis=1), 0)


def _append(found: Floats, chosen: Ints, periods: Floats) -> None:
    found[chosen, (found[chosen] > 0).sum(axis=1)] = periods


def _take_best(periods: Floats, ratios: Floats, cycles: Floats, levels: Floats, found: Floats) -> Floats:
    """Add each window's most significant period to `found`, and return those that are still in the running."""
    is_near = (np.abs(periods[:, :, None] - found[:, None]) < 0.1 * found[:, None]).any(axis=2)
    window, column = np.nonzero((periods > 0) & ~is_near & (found[:, [_MAX_FOUND - 1]] == 0))
    margins = np.full(periods.shape, np.inf)
    p_values = _p_values(ratios[window, column], cycles[window, column], periods[window, column], found[window])
    margins[window, column] = p_values / (levels[column] * np.where(found[window, 0] > 0, _FURTHER, 1))
    periods = np.where(margins < 1, periods, 0)
    chosen = np.flatnonzero(periods.any(axis=1))
    passed, best_column = periods[chosen], margins[chosen].argmin(axis=1)
    best, is_usual = periods[chosen, best_column][:, None], levels > _OTHER_LEVEL
    # Two days repeat whenever one does: a divisor that holds the strong harmonics is the real season.
    is_divisor = _dominates(ratios[chosen, best_column], best / np.where(passed > 0, passed, np.inf))
    best = np.where(is_divisor & (is_usual | (best > 12)), passed, best).min(axis=1, keepdims=True)
    rounded = np.where(is_usual & (np.abs(passed - best) <= 1) & (best > 12), passed, 0).max(axis=1)
    _append(found, chosen, np.where(rounded > 0, rounded, best[:, 0]))
    return periods


def _dominates(ratios: Floats, every: Floats) -> Bools:
    """(windows, periods): whether the multiples of `every` are the only strong ones among each window's harmonics."""
    is_whole = (every % 1 == 0) & (every > 1)
    is_shared = np.arange(1, _HARMONICS + 1) % np.where(is_whole, every, np.inf)[:, :, None] == 0
    shared, others = (np.where(mask, np.nan_to_num(ratios)[:, None], 0) for mask in (is_shared, ~is_shared))
    count = (~is_shared & ~np.isnan(ratios)[:, None]).sum(axis=2)
    return is_whole & ((others.max(axis=2) < _MINOR * shared.max(axis=2)) | (others.sum(axis=2) < 2 * count))


def _harmonic_ratios(windows: Windows, changes: Floats, periods: Floats) -> tuple[Floats, Floats]:
    """For each period, its harmonics' mean over the cycles, squared, over that mean's variance; and the cycles."""
    ratios, cycles = np.full((*periods.shape, _HARMONICS), np.nan), np.zeros(periods.shape)
    for period in np.unique(periods[periods > 0]):
        window, column = np.nonzero(periods == period)
        counts = np.minimum(windows.lengths[window] // period, _MAX_CYCLES)
        owner, age = np.nonzero(np.arange(counts.max()) < counts[:, None])
        starts = windows.offsets[window + 1][owner] - np.floor((age + 1) * period).astype(np.int64)
        orders = min(int(period) // 2, _HARMONICS)
        harmonics = fft.rfft(changes[starts[:, None] + np.arange(int(period))])[:, 1 : 1 + orders]
        firsts = np.flatnonzero(age == 0)
        signal = np.abs(np.add.reduceat(harmonics, firsts)) ** 2 / counts[:, None]
        noise = (np.add.reduceat(np.abs(harmonics) ** 2, firsts) - signal) / (counts[:, None] - 1)
        # Neighbouring harmonics share their noise, which matters where cycles are few.
        padded = np.pad(noise, [(0, 0), (1, 1)], mode="edge")
        noise = np.where(counts[:, None] < 6, (padded[:, :-2] + 2 * noise + padded[:, 2:]) / 4, noise)
        ratios[window, column, :orders] = signal / (np.maximum(noise, 0) + 1e-12 * signal.max(axis=1)[:, None] + 1e-300)
        cycles[window, column] = counts
    return ratios, cycles


def _p_values(ratios: Floats, cycles: Floats, periods: Floats, found: Floats) -> Floats:
    """How likely noise is to give such harmonics, apart from those of the seasons already found."""
    multiples = np.arange(1, _HARMONICS + 1)[:, None] * (found / periods[:, None])[:, None]
    is_own = ~np.isnan(ratios) & ((np.abs(multiples - np.rint(multiples)) > 0.02) | (multiples < 0.5)).all(axis=2)
    # A smooth season shows in its first harmonics only, and a sharp one in all of them.
    ranks, p_values = is_own.cumsum(axis=1), np.ones(len(ratios))
    for first in (1, 3, _HARMONICS):
        counted = is_own & (ranks <= first)
        count = np.maximum(counted.sum(axis=1), 1)
        degrees = 2 * (cycles - 1) * np.where(cycles < 6, count + 0.8, count)
        p_values = np.minimum(
            p_values, special.fdtrc(2 * count, degrees, np.where(counted, ratios, 0).sum(axis=1) / count)
        )
    tests = 1 + (ranks[:, -1] > 1) + (ranks[:, -1] > 3)
    return tests * p_values


def _autocorrelation_peaks(windows: Windows, changes: Floats) -> Floats:
    """(windows, 4): the lags of the first and the highest lasting peak, of changes and of levels; 0 for none."""
    peaks = np.zeros((len(windows), 4))
    sizes = 2 ** np.ceil(np.log2(np.maximum(windows.lengths, 8))).astype(np.int64)
    for size in np.unique(sizes):
        chosen = np.flatnonzero(sizes == size)
        rows = windows.lengths[chosen, None]
        exists = np.arange(size) < rows
        own = np.where(
            exists, changes[np.minimum(windows.offsets[chosen, None] + np.arange(size), len(changes) - 1)], 0
        )
        time = np.where(exists, np.arange(size) - (rows - 1) / 2, 0)
        levels = own.cumsum(axis=1) * exists
        levels -= time * (time * levels).sum(axis=1, keepdims=True) / (time**2).sum(axis=1, keepdims=True)
        for place, series in enumerate((own, levels)):
            centred = (series - series.sum(axis=1, keepdims=True) / rows) * exists
            spectrum = fft.rfft(centred, 2 * size)
            peaks[chosen, 2 * place : 2 * place + 2] = _lasting_peaks(fft.irfft(np.abs(spectrum) ** 2)[:, :size], rows)
    return peaks


def _lasting_peaks(covariance: Floats, rows: Ints) -> Floats:
    lags, middle = np.arange(1, covariance.shape[1] - 1), covariance[:, 1:-1]
    is_peak = (middle > np.maximum(covariance[:, :-2], 0)) & (middle >= covariance[:, 2:]) & (lags <= rows * 2 // 5)
    heights = np.where(is_peak & (middle - np.minimum.accumulate(middle, axis=1) > 0.2 * covariance[:, :1]), middle, 0)
    first = (heights > 0.8 * heights.max(axis=1, keepdims=True)).argmax(axis=1)
    places = np.column_stack([first, heights.argmax(axis=1)])
    # A season's correlation lasts; that of a chaotic or random oscillation fades.
    is_far = (lags >= rows // 3) & (lags < rows * 3 // 4)
    far = np.where(is_far, middle * rows / np.maximum(rows - lags, 1), 0).max(axis=1, keepdims=True)
    height = np.take_along_axis(heights, places, axis=1)
    return np.where((height > 0) & (far > 0.7 * height), places + 1.0, 0)
