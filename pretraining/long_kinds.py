"""The long series that meters and monitors give: loads, prices, traffic and counts, by the minute, hour or day."""

from typing import NamedTuple

import numpy as np
from draws import shapes
from scipy import signal


class Sampling(NamedTuple):
    share: float
    rows_a_day: int
    rows: tuple  # the least and the most, between which they are log-uniform
    horizons: tuple
    periods: tuple


SAMPLINGS = [
    Sampling(0.40, 1, (80, 2500), (14, 28, 60), (7, 365.25)),
    Sampling(0.42, 24, (700, 12_000), (24, 48, 168, 480), (24, 168, 8766)),
    Sampling(0.10, 96, (1500, 16_000), (48, 96, 480), (96, 672)),
    Sampling(0.08, 288, (3000, 20_000), (48, 480, 720), (288, 2016)),
]
_SHARES = np.cumsum([sampling.share for sampling in SAMPLINGS])


def long_series(draw):
    """The values, the horizon that ends them, and their calendar's periods."""
    sampling = SAMPLINGS[min(np.searchsorted(_SHARES, draw.rng.random()), len(SAMPLINGS) - 1)]
    horizon = draw.one_of(sampling.horizons)
    draw.time = np.arange(round(draw.log_uniform(*sampling.rows)) + horizon)
    kind = draw.one_of((load, load, price, traffic, monitor))
    return kind(Clock(draw, sampling.rows_a_day)), horizon, sampling.periods


class Clock:
    """Parts whose speeds are in days, whatever the rows are. Each has about unit size."""

    def __init__(self, draw, rows_a_day):
        self.draw, self.rows_a_day = draw, rows_a_day
        self.day, self.slot = np.divmod(draw.time + draw.rng.integers(7 * rows_a_day), rows_a_day)
        self.is_off = self.day % 7 < 2

    def wander(self, least_days, most_days):
        """An Ornstein-Uhlenbeck process that forgets within so many days."""
        rows = self.draw.log_uniform(least_days, most_days) * self.rows_a_day
        return self.draw.autoregression(np.exp(-1 / rows))

    def each_day(self, persistence):
        """One value for each day."""
        return self.draw.autoregression(persistence, self.day[-1] + 1)[self.day]

    def profile(self):
        """A shape of the day, which daily rows do not show."""
        if self.rows_a_day == 1:
            return np.zeros(len(self.day))
        shape = shapes(self.draw, self.rows_a_day, 1, self.draw.uniform(1.2, 2.2))[0]
        return ((shape - shape.mean()) / shape.std())[self.slot]

    def year(self):
        angles = 2 * np.pi * (self.draw.time / self.rows_a_day / 365.25 + self.draw.rng.random())
        return np.sqrt(2) * np.sin(angles)

    def regimes(self, least_days, most_days):
        """Levels that each hold for a random time, of about so many days."""
        rows = self.draw.log_uniform(least_days, most_days) * self.rows_a_day
        numbers = np.cumsum(self.draw.rng.random(len(self.day)) < 1 / rows)
        return self.draw.rng.standard_t(4, numbers[-1] + 1)[numbers] / np.sqrt(2)

    def bursts(self, least_days, most_days):
        """About so many days apart. Each fades within hours."""
        draw, count = self.draw, len(self.day)
        starts = draw.rng.random(count) < 1 / (draw.log_uniform(least_days, most_days) * self.rows_a_day)
        kept = np.exp(-24 / (draw.log_uniform(0.3, 12) * self.rows_a_day))
        return signal.lfilter([1], [1, -kept], starts * draw.rng.lognormal(0, 0.8, count))

    def noise(self):
        return self.draw.rng.standard_t(self.draw.log_uniform(3, 30), len(self.day))


def load(clock):
    """A working day and a day off, heating and cooling, switching in the grid, and perhaps rooftop solar power."""
    draw = clock.draw
    temperature = draw.uniform(0.3, 1.5) * clock.year() + 0.6 * clock.wander(1.5, 8)
    weather = (
        draw.uniform(0, 1) * np.maximum(-temperature, 0) + draw.uniform(0, 1.5) * np.maximum(temperature, 0) ** 1.5
    )
    days = clock.profile() * np.exp(draw.log_uniform(0.03, 0.4) * clock.wander(1, 30))
    days += draw.log_uniform(0.05, 0.6) * clock.profile() * temperature
    days += draw.chance(0.6) * draw.log_uniform(0.2, 2) * clock.is_off * (0.5 * clock.profile() - 1)
    values = draw.log_uniform(0.3, 2) * days + draw.log_uniform(0.2, 2) * weather
    values += draw.log_uniform(0.1, 1) * clock.wander(0.1, 3) + draw.log_uniform(0.1, 1.5) * clock.wander(5, 200)
    values += draw.chance(0.6) * draw.log_uniform(0.2, 2) * clock.regimes(4, 150)
    if draw.chance(0.25):
        sun = np.maximum(-np.cos(2 * np.pi * (clock.slot + 0.5) / clock.rows_a_day), 0)
        values -= draw.log_uniform(1, 6) * sun / (1 + np.exp(-1 - 1.5 * clock.each_day(0.3)))
    values += draw.log_uniform(0.02, 0.4) * clock.noise() - draw.chance(0.3) * 2 * clock.bursts(10, 100)
    return values - values.mean() + draw.log_uniform(1, 10) * values.std()


def price(clock):
    """Fuel's price times a steep supply curve, at the load less the wind. It may be set for a day at a time."""
    draw, demand = clock.draw, load(clock)
    rest = (demand - demand.mean()) / demand.std() - draw.uniform(0.2, 1) * clock.wander(0.5, 3)
    rest += draw.chance(0.6) * draw.uniform(0.1, 0.5) * clock.each_day(0.4) + draw.chance(0.6) * clock.bursts(3, 60)
    steepness = draw.uniform(0.2, 0.9)
    curve = np.sinh(steepness * (rest + draw.uniform(-0.5, 1.5)).clip(-6, 6)) / steepness
    return np.exp(draw.log_uniform(0.05, 0.4) * clock.wander(30, 400)) * (draw.log_uniform(2, 10) + curve)


def traffic(clock):
    """Quiet nights, rush hours on working days, weather that thins a whole day, and incidents."""
    draw = clock.draw
    common = draw.uniform(0.5, 1.3) * clock.profile()
    logs = common + np.where(clock.is_off, 0.4 * clock.profile() + draw.uniform(-1, 0.3), 0.3 * clock.profile())
    logs += draw.log_uniform(0.03, 0.3) * clock.each_day(0.3) + draw.log_uniform(0.02, 0.3) * clock.wander(0.03, 0.5)
    logs += draw.log_uniform(0.03, 0.4) * clock.year() + draw.log_uniform(0.02, 0.3) * clock.wander(7, 200)
    logs += draw.chance(0.5) * draw.uniform(-0.7, 0.7) * np.minimum(clock.bursts(2, 40), 3)
    return 1.0 * draw.rng.poisson(draw.log_uniform(5, 5000) * np.exp(logs))


def monitor(clock):
    """Requests or queued jobs: they follow the working hours, shift with each release, burst, and may rest at zero."""
    draw = clock.draw
    values = draw.log_uniform(0.1, 2) * clock.profile() - draw.chance(0.6) * draw.log_uniform(0.3, 3) * clock.is_off
    values += draw.log_uniform(0.2, 1.5) * clock.wander(0.03, 2) + draw.log_uniform(0.1, 1.5) * clock.regimes(0.5, 60)
    values += draw.chance(0.7) * draw.log_uniform(0.5, 8) * clock.bursts(0.5, 20)
    level = draw.log_uniform(2, 500) * np.maximum(values + draw.uniform(-0.3, 5) * values.std(), 0)
    return np.rint(level) if draw.chance(0.4) else 1.0 * draw.rng.poisson(level)
