"""The shape of each season, by classical decomposition, shrunk where the evidence for it is weak."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from yoin._base import Bools, Floats, Ints
from yoin._simd.compiler import kernel
from yoin.forecasting.preprocessing.windows import Windows

_SMOOTH_FROM = 30  # longer seasons are shrunk harmonic by harmonic
_BLUR = 0.7  # rows: a peak that moves by one row from cycle to cycle is still met in part
_DISCOUNT = 0.65  # for each cycle of age, so that the recent shape is about that of the last three


class Decomposition(NamedTuple):
    """Each season's additive part. The first axis follows the columns of the periods."""

    past: Floats  # (seasons, rows)
    ahead: Floats  # (seasons, windows, horizon)
    recent: Floats  # (windows, horizon): all seasons ahead, as the latest cycles show them
    smooth: Floats  # the same as the whole history shows them, blurred over neighbouring rows
    strength: Floats  # (seasons, windows): the share of the raw shape that was kept


def decompose(windows: Windows, values: Floats, trusted: Bools, periods: Floats, horizon: int) -> Decomposition:
    """`periods` is (windows, seasons), shortest first, with 0 for none. They need not be whole."""
    count = max(1, int((periods > 0).sum(axis=1).max()))
    past, ahead = np.zeros((count, len(values))), np.zeros((3, count, len(windows), horizon))
    strength, running = np.zeros((count, len(windows))), np.zeros(windows.lengths.max() + 1)
    for season in range(count):
        rest = values - past.sum(axis=0) if season else values
        for period in np.unique(periods[periods[:, season] > 0, season]):
            chosen = np.flatnonzero(periods[:, season] == period)
            sums, squares = np.zeros((len(chosen), 2, 3, round(period))), np.zeros(len(chosen))
            phases = windows.phases(period)[chosen]
            _sum_departures(rest, trusted, windows.offsets, chosen, period, phases, sums, squares, running)
            shapes, strength[season, chosen] = _shapes(sums[:, 0], sums[:, 1], squares)
            _repeat(shapes[0], windows.offsets, chosen, period, phases, past[season])
            slots = slots_of((windows.lengths[chosen] + phases)[:, None] + np.arange(horizon), period)
            ahead[:, season, chosen] = np.take_along_axis(shapes, slots[None], axis=2)
    return Decomposition(past, ahead[0], ahead[1].sum(axis=0), ahead[2].sum(axis=0), strength)


def slots_of(rows: Floats | Ints, period: float) -> Ints:
    """The place of each row in its cycle. A period need not be whole: a year has 52.18 weeks."""
    return (rows * (round(period) / period) + 0.5).astype(np.int64) % round(period)


def _shapes(sums: Floats, counts: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """The shrunk, the recent and the blurred shape. The middle axis is even cycles, odd ones, and discounted.

    A short season is shrunk by James and Stein's factor, 1 - (slots - 1) noise / |shape|^2.
    """
    slots = sums.shape[2]
    total, count = sums[:, 0] + sums[:, 1], counts[:, 0] + counts[:, 1]
    means = total / np.maximum(count, 1)
    used = count.sum(axis=1)
    residual = np.maximum(squares - (total * means).sum(axis=1), 0) / np.maximum(used - slots, 1)
    noise = residual * slots / np.maximum(used, 1)  # the variance of one slot's mean
    raw, recent = (shape - shape.mean(axis=1, keepdims=True) for shape in (means, sums[:, 2] / (counts[:, 2] + 1e-300)))
    power = (raw**2).sum(axis=1)
    strength = np.maximum(1 - noise * (slots - 1) / (power + 1e-300), 0)
    if slots < _SMOOTH_FROM:
        blurred = raw @ _blurring(slots)
        return np.array([strength[:, None] * raw, recent, blurred]), strength
    blurred = fft.irfft(ndimage.fourier_gaussian(fft.rfft(raw), (0, max(_BLUR, slots / 60)), n=slots), slots)
    halves = sums[:, :2] / np.maximum(counts[:, :2], 1)
    shrunk = _wiener_filtered(raw, (halves[:, 0] - halves[:, 1]) / 2 * (counts[:, :2].min(axis=1) > 0), noise)
    return np.array([shrunk, recent, blurred]), np.sqrt((shrunk**2).sum(axis=1) / (power + 1e-300))


@cache
def _blurring(slots: int) -> Floats:
    return ndimage.gaussian_filter1d(np.eye(slots), _BLUR, mode="wrap")


def _wiener_filtered(shape: Floats, disagreement: Floats, white_noise: Floats) -> Floats:
    """Keep each harmonic as far as it exceeds the noise, which the disagreement of odd and even cycles shows."""
    slots = shape.shape[1]
    harmonics = fft.rfft(shape)
    # Slow wandering makes the noise steep near zero, so it is averaged as the noise of the changes.
    slope = np.sin(np.pi * np.maximum(np.arange(harmonics.shape[1]), 1) / slots) ** 1.5
    noise = ndimage.uniform_filter1d(np.abs(fft.rfft(disagreement)) ** 2 * slope, 9, axis=1) / slope
    evidence = np.abs(harmonics) ** 2 / (np.maximum(noise, 0.5 * slots * white_noise[:, None]) + 1e-30)
    nearby = ndimage.uniform_filter1d(np.minimum(evidence, 10), 7, axis=1, mode="constant")
    return fft.irfft(harmonics * (1 - 1 / np.maximum(np.maximum(nearby, evidence / 3), 1)), slots)


@kernel
def _sum_departures(
    flat: Floats,
    trusted: Bools,
    offsets: Ints,
    chosen: Ints,
    period: float,
    phases: Floats,
    out: Floats,
    squares: Floats,
    running: Floats,
) -> None:
    """Add each row's departure from a centred moving average to its slot in `out[i, 0]`; `out[i, 1]` counts."""
    slots = out.shape[3]
    half, rate = slots // 2, slots / period
    for place in range(len(chosen)):
        start = offsets[chosen[place]]
        rows, first = offsets[chosen[place] + 1] - start, flat[start]
        for time in range(rows):
            running[time + 1] = running[time] + (flat[start + time] - first)
        # With few cycles, the ends count too, against a straight continuation of the average.
        margin = half if rows >= 3 * slots else 0
        slope = (running[rows] - running[rows - slots] - running[slots]) / slots / max(rows - slots, 1)
        cycle = int((margin + phases[place]) * rate + 0.5) // slots
        for time in range(margin, rows - margin):
            slot = int((time + phases[place]) * rate + 0.5) - cycle * slots
            if slot >= slots:
                cycle, slot = cycle + 1, slot - slots
            if trusted[start + time]:
                centre = min(max(time, half), rows - 1 - half)
                total = running[centre + half + 1] - running[centre - half]
                if slots % 2 == 0:
                    total -= (flat[start + centre - half] + flat[start + centre + half]) / 2 - first
                departure = flat[start + time] - first - total / slots - slope * (time - centre)
                squares[place] += departure * departure
                out[place, 0, cycle % 2, slot] += departure
                out[place, 1, cycle % 2, slot] += 1.0
                out[place, 0, 2, slot] = _DISCOUNT * out[place, 0, 2, slot] + departure
                out[place, 1, 2, slot] = _DISCOUNT * out[place, 1, 2, slot] + 1.0


@kernel
def _repeat(shapes: Floats, offsets: Ints, chosen: Ints, period: float, phases: Floats, out: Floats) -> None:
    slots = shapes.shape[1]
    rate = slots / period
    for place in range(len(chosen)):
        start, passed = offsets[chosen[place]], 0
        for time in range(offsets[chosen[place] + 1] - start):
            slot = int((time + phases[place]) * rate + 0.5) - passed
            if slot >= slots:
                passed, slot = passed + slots, slot - slots
            out[start + time] = shapes[place, slot]
