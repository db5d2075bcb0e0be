"""Synthetic series for the gate to learn from. Series number i is drawn from the seed i alone."""

from typing import NamedTuple

import numpy as np
from draws import Draw, shapes
from long_kinds import long_series
from scipy import ndimage, signal


class Kind(NamedTuple):
    share: float
    periods: tuple
    rows: tuple  # the least and the most, between which they are log-uniform
    horizons: tuple
    is_smooth: float  # the chance that it is mostly a random walk, with little noise on top
    trend: float  # the size of its slopes


KINDS = [
    Kind(0.01, (), (3, 10), (6,), 0.5, 2.0),
    Kind(0.11, (), (10, 70), (8,), 0.65, 2.0),
    Kind(0.07, (), (70, 600), (8, 14, 30), 0.6, 0.7),
    Kind(0.17, (4,), (8, 160), (8,), 0.45, 1.0),
    Kind(0.35, (12,), (16, 450), (12, 18, 24), 0.25, 0.8),
    Kind(0.07, (7,), (21, 550), (14, 28, 56), 0.2, 0.2),
    Kind(0.06, (7, 365.25), (550, 2200), (14, 28, 56), 0.15, 0.05),
    Kind(0.06, (52.18,), (60, 900), (13, 26), 0.25, 0.2),
    Kind(0.09, (24, 168), (150, 2500), (48,), 0.25, 0.02),
    Kind(0.01, (48, 336), (400, 4000), (48,), 0.25, 0.01),
]
_LONG_EVERY = 10  # series, of which one is a load, a price, traffic or a monitor's count
_SHARES = np.cumsum([kind.share for kind in KINDS])


class Example(NamedTuple):
    history: np.ndarray
    future: np.ndarray
    periods: tuple


def example(number):
    draw = Draw(number)
    if number % _LONG_EVERY == _LONG_EVERY - 1:
        values, horizon, periods = long_series(draw)
        return Example(values[:-horizon], values[-horizon:], periods)
    kind = KINDS[min(np.searchsorted(_SHARES, draw.rng.random()), len(KINDS) - 1)]
    rows, horizon = round(draw.log_uniform(*kind.rows)), draw.one_of(kind.horizons)
    draw.time = np.arange(rows + horizon)
    values = observed(draw, latent(draw, kind))
    return Example(values[:rows], values[rows:], kind.periods)


def latent(draw, kind):
    """The sum of noise, a random walk, a trend, slow swings, level shifts, seasons and spikes."""
    count, rng = len(draw.time), draw.rng
    is_hourly = len(kind.periods) == 2 and kind.periods[0] > 7
    is_fast = kind.trend <= 0.2
    if draw.chance(kind.is_smooth):
        step, noise = 1.0, draw.log_uniform(0.03, 1)
    else:
        step, noise = draw.log_uniform(0.02, 0.7), 1.0
    if is_hourly:
        step, noise = step * draw.log_uniform(0.02, 0.5), noise * draw.log_uniform(0.03, 1)
    elif count > 500:
        step *= draw.log_uniform(0.1, 1)
    shocks = rng.standard_t(draw.log_uniform(3, 30), (2, count))
    if draw.chance(0.5):
        shocks *= np.exp(draw.log_uniform(0.1, 0.6) * draw.autoregression(1 - draw.log_uniform(0.01, 0.2)))
    if draw.chance(0.3):
        shocks[1] = signal.lfilter([1], [1, -draw.uniform(0, 0.6)], shocks[1])
    if is_hourly and draw.chance(0.6):
        shocks[0] = signal.lfilter([1], [1, -draw.uniform(0.3, 0.9)], shocks[0])
    is_stationary = step < 1 and draw.chance(0.15)
    values = noise * shocks[0] + np.cumsum(step * shocks[1] + slopes(draw, step, kind.trend)) * (
        0.2 if is_stationary else 1
    )

    if is_hourly and draw.chance(0.9):
        swings = draw.log_uniform(0.3, 8) * draw.autoregression(1 - draw.log_uniform(0.01, 0.2))
        values += ndimage.uniform_filter1d(swings, 3) if draw.chance(0.5) else swings
    elif draw.chance(0.9 if is_fast else 0.65):
        values += draw.log_uniform(0.3, 4) * draw.autoregression(1 - draw.log_uniform(0.02, 0.6))
    if draw.chance(0.2):
        radius, angle = 1 - draw.log_uniform(0.02, 0.2), 2 * np.pi / draw.log_uniform(6, 80)
        cycle = signal.lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], rng.standard_normal(count + 50))[50:]
        values += draw.log_uniform(0.5, 4) * cycle / cycle.std()
    if draw.chance(0.3):
        for _ in range(1 + rng.poisson(1)):
            since, kept = draw.since_a_random_row(), 1 - draw.log_uniform(0.02, 0.4) * draw.chance(0.4)
            values += rng.normal(0, draw.log_uniform(2, 8)) * (since >= 0) * kept ** since.clip(min=0)
    if is_hourly:
        values += day_and_week(draw, *kind.periods)
    elif kind.periods and draw.chance(0.8):
        size = draw.log_uniform(0.3, 12)
        values += size * season(draw, kind.periods[0], np.hypot(noise, step) / size * (0.3 if is_fast else 1))
    if kind.periods[:1] == (7,):
        values += year_and_month(draw, 0.85 if len(kind.periods) == 2 else 0.5)
    if draw.chance(0.6 if is_fast else 0.3):
        sizes = (
            rng.exponential(size=count) * draw.one_of((1, -1) if is_fast else (1, 1, -1))
            if draw.chance(0.6)
            else rng.normal(size=count)
        )
        spikes = draw.log_uniform(2, 10) * sizes * (rng.random(count) < draw.log_uniform(0.005, 0.15))
        values += np.convolve(spikes, np.ones(1 if draw.chance(0.7) else draw.one_of((2, 3, 4))))[:count]
    return values - values.mean()


def slopes(draw, step, size):
    drift = (step + 0.05) * size * draw.log_uniform(0.05, 1.2) * draw.chance(0.8) * (1 if draw.chance(0.78) else -1)
    is_growing = size > 0.5 and draw.chance(0.15)  # steadily, as an economy does
    if is_growing:
        drift = (step + 0.05) * size * draw.log_uniform(0.2, 1.5)
    slope = np.full(len(draw.time), drift)
    if draw.chance(0.35 if is_growing else 0.55):
        wander = draw.autoregression(1 - draw.log_uniform(0.01, 0.3))
        slope += (step + 0.03) * size * draw.log_uniform(0.05, 0.8) * wander
    if draw.chance(0.15 if is_growing else 0.3):
        for _ in range(1 + draw.rng.poisson(0.7)):
            slope += draw.rng.normal(0, abs(drift) + 0.1 * step * size) * (draw.since_a_random_row() >= 0)
    return slope


def season(draw, period, noise=0.0):
    """Of about unit deviation. Its shape and its amplitude may wander, the more if `noise` is large."""
    slots, rng = round(period), draw.rng
    is_white = draw.chance(0.5 if slots <= 12 else 0.05)
    shape = rng.standard_normal(slots) if is_white else shapes(draw, slots, 1, draw.uniform(0.5, 2.2))[0]
    if slots >= 7 and draw.chance(0.25):
        for _ in range(1 if slots <= 12 else draw.one_of((1, 2, 3))):
            shape[rng.integers(slots)] += draw.log_uniform(1.5, 6) * draw.one_of((1, 1, 1, -1))
    shape = (shape - shape.mean()) / shape.std()
    cycle, slot = np.divmod((draw.time * slots / period + 0.5).astype(int), slots)
    values = shape[slot]
    if draw.chance(0.8):
        size, basis = (
            draw.log_uniform(0.02, 0.35),
            0.7 * np.eye(slots) if slots <= 12 else 0.3 * shapes(draw, slots, 8, 1.0),
        )
        size = max(size, min(0.5, noise * draw.log_uniform(0.15, 0.9)) * draw.chance(0.75))
        persistence = 1.0 if draw.chance(0.6) else draw.uniform(0.3, 0.95)
        size /= np.sqrt(max(1, cycle[-1] / 25)) if persistence == 1 else 1
        departures = signal.lfilter([size], [1, -persistence], rng.standard_normal((cycle[-1] + 1, len(basis))), axis=0)
        now, following = (departures @ basis)[[cycle, np.minimum(cycle + 1, cycle[-1])], slot]
        values += now + (following - now) * slot / slots * (slots > 12)  # with no jump at midnight
    if draw.chance(0.4):
        values *= np.exp(draw.log_uniform(0.05, 0.4) * draw.autoregression(1 - 1 / (period * draw.log_uniform(1, 20))))
    return values


def day_and_week(draw, day, week):
    size = draw.log_uniform(1.5, 100)
    values = size * season(draw, day)
    if draw.chance(0.75):
        weekly, shifted = size * draw.log_uniform(0.1, 1.2), draw.time + draw.rng.integers(week)
        weekend = 0.7 * shapes(draw, day, 1, 1.5)[0] - draw.uniform(0, 1.5)
        values += weekly * weekend[shifted % day] * (shifted % week < 2 * day)
        if draw.chance(0.5):
            values += (
                0.4
                * weekly
                * ndimage.gaussian_filter1d(draw.rng.standard_normal(week), 1.2, mode="wrap")[shifted % week]
            )
    return values


def year_and_month(draw, probability):
    values = np.zeros(len(draw.time))
    if draw.chance(probability):
        year = shapes(draw, 365, 1, draw.uniform(1, 2.5))[0]
        if draw.chance(0.4):
            year += np.roll(np.arange(365) < draw.uniform(1, 25), draw.rng.integers(365)) * draw.rng.normal(0, 2)
        values += draw.log_uniform(0.3, 6) * year[(draw.time % 365.25).astype(int) % 365]
    if draw.chance(0.4):
        values += draw.log_uniform(0.1, 1) * np.sin(2 * np.pi * (draw.time / 30.44 + draw.rng.random()))
    return values


def observed(draw, latent):
    """As counts, as signed values, or as positive ones whose swings grow with their level."""
    standard, kind = latent / latent.std(), draw.rng.random()
    if kind < 0.16:
        return counts(draw, standard)
    if kind < 0.22:
        return standard + draw.rng.standard_normal()
    if kind < 0.28:
        return noise_that_follows_the_level(draw, standard)
    if kind < 0.32:
        return skewed_sales(draw, standard)
    scaled = standard * draw.log_uniform(0.05, 1.0)
    if draw.chance(0.43):
        return np.exp(scaled)
    power = draw.uniform(0.05, 1)
    base = 1 + power * scaled
    if base.min() < 0.1:
        base += draw.uniform(0.05, 0.4) - base.min()
    return base ** (1 / power)


def noise_that_follows_the_level(draw, standard):
    """Arrivals or sales whose peaks are many times their troughs, with noise that grows as a power of the level."""
    level = draw.log_uniform(3, 1000) * np.exp(draw.uniform(0.3, 1.6) * standard.clip(-3, 3))
    if draw.chance(0.6):
        shape = draw.log_uniform(10, 3000)
        return 1.0 * draw.rng.poisson(level * draw.rng.gamma(shape, 1 / shape, len(level)))
    deviation = draw.log_uniform(0.02, 0.3) * level.mean() * (level / level.mean()) ** draw.uniform(0.3, 1)
    return draw.rng.gamma((level / deviation) ** 2, deviation**2 / level)


def skewed_sales(draw, standard):
    """A quiet level under lognormal noise, or under promotions that nobody flagged."""
    rng, count = draw.rng, len(standard)
    level = draw.log_uniform(5, 2000) * np.exp(draw.log_uniform(0.02, 0.4) * standard)
    if draw.chance(0.5):
        return np.ceil(level * np.exp(draw.uniform(0.3, 1.1) * rng.standard_normal(count)))
    uplifts = (draw.log_uniform(1.5, 6) - 1) * np.exp(draw.uniform(0, 0.7) * rng.standard_normal(count))
    return 1.0 * rng.poisson(level * (1 + uplifts * (rng.random(count) < draw.uniform(0.05, 0.35))))


def counts(draw, standard):
    rng, shape = draw.rng, draw.log_uniform(0.4, 100)
    rate = draw.log_uniform(0.04, 2) if draw.chance(0.55) else draw.log_uniform(2, 100)
    rate *= np.exp(np.minimum(4, draw.log_uniform(0.1, 1.2) * standard)) * rng.gamma(shape, 1 / shape, len(standard))
    if draw.chance(0.12):
        rate *= draw.time >= draw.uniform(0, 2 / 3) * len(rate)
    if draw.chance(0.12):
        rate *= (1 - draw.log_uniform(0.03, 0.6)) ** (draw.time - draw.uniform(1 / 3, 1) * len(rate)).clip(min=0)
    values = rng.poisson(rate)
    if draw.chance(0.4):  # sold in lots
        values += rng.poisson(values * (draw.log_uniform(1, 6) - 1))
    return values.astype(float)
