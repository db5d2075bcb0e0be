"""Fit a Fourier series to a signal that repeats. Its period need not be a whole number of samples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, optimize

from yoin._base import Bools, Floats, Ints

_HARMONICS = (1, 2, 3, 4, 5, 8, 13, 21, 35, 60)  # the lengths of series that are tried
_SEARCH_POINTS, _NOISY_POINTS = 3000, 30_000  # rows in a fit: 25 or 250 for each coefficient of the longest series
_NOISY = 0.2  # a residual from which more points make a better fit


class Cycle(NamedTuple):
    period: float
    coefficients: Floats  # of 1, the cosines, and the sines; a column for each output
    residual: float  # what it leaves of the signal, in the signal's standard deviations

    def __call__(self, times: NDArray[np.number]) -> Floats:
        return _basis(times, self.period, len(self.coefficients) // 2) @ self.coefficients

    def delayed(self, samples: float) -> "Cycle":
        mean, (cosines, sines) = self.coefficients[:1], np.split(self.coefficients[1:], 2)
        turns = np.exp(2j * np.pi * np.arange(1, len(sines) + 1) * samples / self.period)
        moved = (cosines + 1j * sines) * turns[:, None]
        return self._replace(coefficients=np.vstack([mean, moved.real, moved.imag]))

    @property
    def deviation(self) -> float:
        """Its standard deviation, pooled over the outputs."""
        return float(np.sqrt((self.coefficients[1:] ** 2).sum(axis=0).mean() / 2))

    @property
    def sharpness(self) -> float:
        """The root-mean-square harmonic: 1 for a sine."""
        power = (self.coefficients[1:] ** 2).sum(axis=1).reshape(2, -1).sum(axis=0)
        return float(np.sqrt(np.average(np.arange(1, len(power) + 1) ** 2, weights=power + 1e-300)))


def find_cycle(values: Floats, counted: Bools) -> Cycle | None:
    """The shortest cycle that fits the `counted` rows of `values` (time, outputs) about as well as any."""
    span = values[counted.argmax() :]
    periods = _rough_periods(span) or _rough_periods(_denoised(span))
    times = _sampled(counted, _SEARCH_POINTS)
    cycles = [_refined(times, values[times], period) for period in periods]
    if not cycles:
        return None
    # A multiple of the period always fits a little better, by following the signal's changes and its noise.
    best = min(cycles, key=lambda cycle: cycle.residual)
    change = irregularity(best, values, counted)
    slack = (1.3 * change + 0.015) ** 2 - change**2 + best.residual**2 * 3 * len(best.coefficients) / len(times)
    cycle = next(cycle for cycle in cycles if cycle.residual**2 <= best.residual**2 + slack)
    if cycle.residual > _NOISY and len(times) < counted.sum():
        return refit(cycle, values, counted)
    return cycle


def refit(cycle: Cycle, values: Floats, counted: Bools) -> Cycle:
    """The cycle of about that period in other rows."""
    times = _sampled(counted, _NOISY_POINTS if cycle.residual > _NOISY else _SEARCH_POINTS)
    return _refined(times, values[times], cycle.period)


def irregularity(cycle: Cycle, values: Floats, counted: Bools) -> float:
    """The part of the cycle's residual that is not white noise, from its autocovariance at lag 1."""
    times = _sampled(counted[:-1] & counted[1:], _NOISY_POINTS)
    if not len(times):
        return cycle.residual
    products = (values[times] - cycle(times)) * (values[times + 1] - cycle(times + 1))
    return min(cycle.residual, float(np.sqrt(abs(products.mean()) / values[counted].var(axis=0).mean())))


def lag_distances(values: Floats) -> Floats:
    """One minus the autocorrelation at each lag, normalised by the overlapping parts: 0 for an exact repeat."""
    rows = len(values)
    centred = values - values.mean(axis=0)
    spectrum = np.abs(fft.rfft(centred, 2 * rows, axis=0)) ** 2
    energy = np.cumsum((centred**2).sum(axis=1))
    overlap = energy[::-1] + energy[-1] - np.append(0, energy[:-1])
    return 1 - 2 * fft.irfft(spectrum.sum(axis=1))[:rows] / (overlap + 1e-300)


def _sampled(counted: Bools, limit: int) -> Ints:
    """Irregularly spaced, so that no period aliases."""
    times = np.flatnonzero(counted)
    return times if len(times) <= limit else np.sort(np.random.default_rng(0).choice(times, limit, replace=False))


def _denoised(values: Floats) -> Floats:
    """Keep the frequencies that stand above white noise: the largest of n ordinates is about log2(n) medians."""
    spectrum = fft.rfft(values - values.mean(axis=0), axis=0)
    power = np.abs(spectrum) ** 2
    is_signal = power > (np.log2(len(power)) + 5) * np.median(power, axis=0)
    return fft.irfft(spectrum * is_signal, len(values), axis=0)


def _rough_periods(values: Floats) -> list[float]:
    """The first lags at which the signal comes back near itself, each sharpened by its later returns."""
    rows = len(values)
    distance = lag_distances(values)[: rows * 3 // 4]
    away = int(np.argmax(distance > 0.8))
    if not away or away >= rows // 2:
        return []
    near = np.flatnonzero(distance[: rows // 2 + 2] < min(0.6, distance[away : rows // 2 + 2].min() + 0.3))
    near = near[near > away]
    if not len(near):
        return []
    periods = []
    for valley in np.split(near, np.flatnonzero(np.diff(near) > max(1, away / 2)) + 1)[:4]:
        period, count = float(valley[distance[valley].argmin()]), 2
        while (count + 0.2) * period + 1 < len(distance):
            low = round(count * period - max(1, min(period / 5, away / 2)))
            period = (low + distance[low : 2 * round(count * period) - low + 1].argmin()) / count
            count *= 2
        periods.append(period)
    return periods


def _refined(times: Ints, values: Floats, period: float) -> Cycle:
    """Least squares over the period, and then Schwarz's criterion over the number of harmonics."""
    limit = max(1, min(_HARMONICS[-1], int((period - 0.5) / 2), len(times) // 6))

    def best_period(around: float, reach: float, harmonics: int) -> float:
        found = optimize.minimize_scalar(
            lambda trial: _fit(times, values, trial, min(limit, harmonics)).residual,
            bounds=(around - reach, around + reach),
            options={"xatol": 1e-4 * reach},
        )
        return float(found.x)

    def cost(cycle: Cycle) -> float:  # with a floor below which detail is not worth learning
        return len(times) * np.log(cycle.residual**2 + 1e-5) + len(cycle.coefficients) * np.log(len(times))

    reach = period**2 / (times[-1] - times[0]) / 8  # an eighth of a cycle over the whole signal
    period = best_period(period, reach, 5)
    counts = sorted({min(limit, count) for count in _HARMONICS})
    harmonics = min(counts, key=lambda count: cost(_fit(times, values, period, count)))
    period = best_period(period, reach / 2, min(harmonics, 20))  # harmonics that are only noise would mislead it
    return min((_fit(times, values, period, count) for count in counts), key=cost)


def _fit(times: Ints, values: Floats, period: float, harmonics: int) -> Cycle:
    """Least squares, with a trace of ridge for harmonics that the samples cannot tell apart."""
    basis = _basis(times, period, harmonics)
    gram = basis.T @ basis + 1e-6 * len(times) * np.eye(basis.shape[1])
    coefficients = np.asarray(np.linalg.solve(gram, basis.T @ values), dtype=np.float64)
    left = np.mean((basis @ coefficients - values) ** 2) / (values.var(axis=0).mean() + 1e-300)
    return Cycle(period, coefficients, float(np.sqrt(left)))


def _basis(times: NDArray[np.number], period: float, harmonics: int) -> Floats:
    """1, then cos(2 pi k t / period) for each harmonic k, then the sines."""
    turns = np.cumprod(np.repeat(np.exp(2j * np.pi * times / period)[:, None], harmonics, axis=1), axis=1)
    return np.column_stack([np.ones(len(times)), turns.real, turns.imag])
