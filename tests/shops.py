"""A daily shop with a weekly pattern, and short ways to forecast and score it."""

import numpy as np
import pandas as pd

from yoin import Forecaster


def noise(size, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def shop(start="2021-01-01", end="2023-12-31", seed=0):
    days = pd.date_range(start, end)
    return pd.Series(
        100 + 10 * np.sin(2 * np.pi * days.day_of_week / 7) + 3 * noise(len(days), seed), days, name="sales"
    )


def forecast(series, horizon=14, **settings):
    return Forecaster(horizon=horizon, **settings).fit(series).forecast().set_index("time")


def wape(table, actual):
    return np.abs(table["forecast"].to_numpy() - np.asarray(actual)).sum() / np.sum(actual)


def notes(model, **arguments):
    return " ".join(model.results(**arguments).series[0].notes)
