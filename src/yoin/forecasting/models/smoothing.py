"""Exponential smoothing candidates. Each averages sixteen settings, one in each lane, weighted by their likelihood.

    prediction = level + drift + damping * trend + seasonal corrections;   e = value - prediction
    level <- level + drift + damping * trend + alpha e
    trend <- damping * trend + beta e;   correction <- correction + gamma e

The fixed seasonal pattern has been taken out before, so the corrections start from zero.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, broadcast, clip, load, multiply_add, store, total
from yoin._simd.vectors import aligned_zeros
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows

_DRIFT_ROWS = 200  # the latest, whose slope is the drift, unless the seasons call for more
_BACKCAST_ROWS = 30  # the first level is smoothed back from so many, as later ones would hardly count


class Variant(NamedTuple):
    scales: str
    settings: Floats  # rows of alpha, beta, gamma, damping, and the slope's shares in drift and first trend
    carries_errors: bool = False  # add an AR(1) forecast of the one-step errors
    evidence: float = 200.0  # rows beyond this do not sharpen the choice among settings


class Smoothed(NamedTuple):
    paths: Floats  # (windows, horizon)
    errors: Floats  # the root mean square of the one-step errors
    alphas: Floats  # the weighted mean


def grid(
    alphas: Sequence[float],
    *,
    betas: Sequence[float] = (0,),
    gammas: Sequence[float] = (0,),
    dampings: Sequence[float] = (0,),
    drift: float = 0,
) -> Floats:
    lanes = [
        (alpha, alpha * beta, gamma, damping, drift, damping > 0)
        for alpha, beta, gamma, damping in product(alphas, betas, gammas, dampings)
    ]
    assert len(lanes) == LANES
    return np.array(lanes, dtype=np.float64).T.copy()


_MANY, _SOME, _FEW = list(np.linspace(0.22, 1, 16) ** 2), list(np.linspace(0.25, 1, 8) ** 2), [0.1, 0.3, 0.6, 0.95]
_GAMMAS = (0.15, 0.35)
VARIANTS = {
    "theta": Variant("additive log multiplicative", grid(_MANY, drift=0.5)),
    "drift": Variant("log multiplicative", grid(_MANY, drift=1)),
    "damped trend": Variant("additive log", grid(_FEW, betas=(0.05, 0.3), dampings=(0.85, 0.97))),
    "theta, evolving season": Variant("additive log", grid(_SOME, gammas=_GAMMAS, drift=0.5)),
    "drift, evolving season": Variant("additive multiplicative", grid(_SOME, gammas=_GAMMAS, drift=1)),
    "damped trend, evolving season": Variant(
        "multiplicative", grid(_FEW, betas=(0.03, 0.15), gammas=_GAMMAS, dampings=(0.95,))
    ),
    "slow level": Variant(
        "additive log", grid([0.005, 0.02, 0.05, 0.15], gammas=(0, 0.05, 0.15, 0.3), drift=0.5), carries_errors=True
    ),
}
_BY_SCALE = {
    scale: {f"{name} ({scale})": variant for name, variant in VARIANTS.items() if scale in variant.scales}
    for scale in ("additive", "log", "multiplicative")
}
NAMES = tuple(name for variants in _BY_SCALE.values() for name in variants)


def forecast(origins: Origins) -> list[Forecast]:
    windows, log, forecasts = origins.windows, origins.log, []

    def run(scale: str, adjusted: Floats) -> list[Smoothed]:
        return smoothed(windows, adjusted, origins.traits.seasons, origins.horizon, list(_BY_SCALE[scale].values()))

    for scale, view in (("additive", origins.linear), ("log", log)):
        for paths, errors, _ in run(scale, view.adjusted):
            forecasts.append(Forecast(view.restore(paths + view.season_ahead), errors * view.typical_scale))
    # A multiplicative season under a linear trend.
    assert log.shift is not None
    factors = np.exp(log.centre[:, None] + log.scale[:, None] * log.season_ahead)
    for paths, errors, _ in run("multiplicative", np.exp(windows.each(log.scale) * log.adjusted)):
        forecasts.append(Forecast(paths * factors - log.shift[:, None], errors * np.exp(log.centre)))
    return forecasts


def smoothed(
    windows: Windows, values: Floats, seasons: Floats, horizon: int, variants: list[Variant]
) -> list[Smoothed]:
    evolving = np.ascontiguousarray(np.where(windows.lengths[:, None] >= 2 * seasons[:, :2], seasons[:, :2], 0))
    slopes = np.empty((2, len(windows)))
    _slopes(
        values, windows.offsets, drift_rows(seasons), np.maximum(10, 2 * evolving.sum(axis=1)).astype(np.int64), slopes
    )
    table, work = aligned_zeros(int(evolving.sum(axis=1).max()) + 4, LANES), aligned_zeros(1, LANES)
    results = []
    for _, settings, carries_errors, evidence in variants:
        results.append(Smoothed(np.empty((len(windows), horizon)), np.empty(len(windows)), np.empty(len(windows))))
        _smooth(
            values, windows.offsets, evolving, slopes, settings, carries_errors, evidence, table, work[0], *results[-1]
        )
    return results


def drift_rows(seasons: Floats) -> Ints:
    return np.maximum(_DRIFT_ROWS, 3 * seasons.max(axis=1)).astype(np.int64)


def recent_slopes(windows: Windows, values: Floats, rows: Ints) -> Floats:
    """By least squares, over each window's last `rows`."""
    slopes = np.empty((2, len(windows)))
    _slopes(values, windows.offsets, rows, np.zeros_like(rows), slopes)
    return slopes[0]


@kernel
def _slopes(values: Floats, offsets: Ints, last_rows: Ints, first_rows: Ints, out: Floats) -> None:
    for window in range(len(last_rows)):
        start, stop = offsets[window], offsets[window + 1]
        out[0, window] = _slope(values, max(start, stop - last_rows[window]), stop)
        out[1, window] = _slope(values, start, min(stop, start + first_rows[window]))


@inline
def _slope(values: Floats, start: int, stop: int) -> float:
    middle, count, moment = (start + stop - 1) / 2, stop - start, 0.0
    for row in range(start, stop):
        moment += (row - middle) * (values[row] - values[start])
    return moment * 12 / max(count * (count * count - 1.0), 1.0)


@kernel
def _smooth(
    values: Floats,
    offsets: Ints,
    periods: Floats,
    slopes: Floats,
    settings: Floats,
    carries_errors: bool,
    evidence: float,
    table: Floats,
    work: Floats,
    paths: Floats,
    errors: Floats,
    alphas: Floats,
) -> None:
    """`table` has room for a row for each slot of both seasons; an absent season has one slot, which stays zero."""
    alpha, beta, damping, zero = load(settings, 0), load(settings, 1), load(settings, 3), broadcast(0.0)
    for window in range(len(errors)):
        start, rows = offsets[window], offsets[window + 1] - offsets[window]
        short, long = max(periods[window, 0], 1.0), max(periods[window, 1], 1.0)
        short_slots, long_slots = round(short), round(long)
        for slot in range(short_slots + long_slots):
            store(table, slot, zero)
        # Together, the level and the seasons may take up no more than the whole error.
        gamma = load(settings, 2) * (1.0 - 0.7 * alpha) * (0.5 if long > 1 else 1.0)
        short_gamma, long_gamma = gamma * (1.0 if short > 1 else 0.0), gamma * (1.0 if long > 1 else 0.0)
        drift, trend = load(settings, 4) * slopes[0, window], load(settings, 5) * slopes[1, window]

        # The first level comes from smoothing the start of the series backwards.
        backcast = min(rows, _BACKCAST_ROWS)
        level = broadcast(values[start + backcast - 1]) - drift - trend
        for back in range(1, backcast):
            gain = alpha + (1.0 - alpha) / (back + 1.0)
            level += gain * (values[start + backcast - 1 - back] - level) - drift - trend

        squares = products = error = carry = weights = zero
        short_phase = long_phase = 0.5
        for time in range(rows + paths.shape[1]):
            first, second = int(short_phase), short_slots + int(long_phase)
            trend *= damping
            level += drift + trend
            season = load(table, first) + load(table, second)
            if time < rows:
                previous, error = error, (values[start + time] - season) - level
                if time:
                    squares, products = multiply_add(error, error, squares), multiply_add(error, previous, products)
                gain = clip(alpha, 1.0 / (time + backcast), 1.0)  # no slower than a running mean
                level, trend = multiply_add(gain, error, level), multiply_add(beta, error, trend)
                store(table, first, multiply_add(short_gamma, error, load(table, first)))
                store(table, second, multiply_add(long_gamma, error, load(table, second)))
            else:
                if time == rows:
                    carry = products / (squares + error * error + 1e-300) if carries_errors else zero
                    store(work, 0, squares * (1.0 - carry * carry) + 1e-300)
                    errors[window] = _to_likelihoods(work, rows, evidence)
                    weights = load(work, 0) / total(load(work, 0))
                    alphas[window] = total(weights * alpha)
                error *= carry
                paths[window, time - rows] = total(weights * (level + error + season))
            short_phase, long_phase = short_phase + short_slots / short, long_phase + long_slots / long
            short_phase -= short_slots if short_phase >= short_slots else 0
            long_phase -= long_slots if long_phase >= long_slots else 0


@inline
def _to_likelihoods(squares: Floats, rows: int, evidence: float) -> float:
    """Turn each lane's sum of squares into its relative likelihood, and return the best one's root mean square."""
    best = squares[0]
    for lane in range(LANES):
        best = min(best, squares[lane])
    for lane in range(LANES):
        squares[lane] = (best / squares[lane]) ** (min(rows, evidence) / 2)
    return (best / (rows - 1)) ** 0.5
