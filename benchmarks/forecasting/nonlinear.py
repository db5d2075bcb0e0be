"""The forecaster's defaults on chaotic series and on random walks."""

import numpy as np

import yoin
from yoin.datasets import LORENZ_EXPONENT, lorenz, mackey_glass
from yoin.metrics import valid_prediction_time

SEEN, ORIGINS, LAGS = 4000, 20, 40


def forecast(history, horizon, **settings):
    table = yoin.Forecaster(horizon=horizon, **settings).fit(history).forecast()
    return table["forecast"].to_numpy().reshape(-1, horizon).T.squeeze()


def autoregression(history, horizon):
    windows = np.lib.stride_tricks.sliding_window_view(history, LAGS + 1)
    weights = np.linalg.lstsq(np.column_stack([windows[:, :-1], np.ones(len(windows))]), windows[:, -1])[0]
    values = list(history[-LAGS:])
    for _ in range(horizon):
        values.append(np.append(values[-LAGS:], 1) @ weights)
    return values[LAGS:]


def splits(series, horizon):
    origins = np.linspace(SEEN, len(series) - horizon, ORIGINS).astype(int)
    return [(series[origin - SEEN : origin], series[origin : origin + horizon]) for origin in origins]


def error_ratio(series, horizon, **settings):
    errors = [
        [np.abs(path - future).mean() for path in (forecast(seen, horizon, **settings), autoregression(seen, horizon))]
        for seen, future in splits(series, horizon)
    ]
    return np.divide(*np.mean(errors, axis=0))


def lorenz_time(**settings):
    series, horizon = lorenz(10_000), 1000
    times = [
        valid_prediction_time(
            future, forecast(seen, horizon, **settings), dt=0.02 * LORENZ_EXPONENT, scale=series.std(axis=0)
        )
        for seen, future in splits(series, horizon)
    ]
    return np.mean(times)


def random_walk_ratio(**settings):
    walks = np.random.default_rng(0).standard_normal((212, 200)).cumsum(axis=0)
    error = np.abs(forecast(walks[:200], 12, **settings) - walks[200:]).mean()
    return error / np.abs(walks[199] - walks[200:]).mean()


def main(data):
    laser = np.loadtxt(data / "series" / "santafe_laser.txt")
    rows = {
        "Santa Fe laser, 30 steps: error over the autoregression's": lambda **s: error_ratio(laser, 30, **s),
        "Mackey-Glass sampled every 1, 50 steps: the same": lambda **s: error_ratio(mackey_glass(10_000), 50, **s),
        "Mackey-Glass sampled every 3: the same": lambda **s: error_ratio(mackey_glass(10_000, dt=3), 50, **s),
        "Three Lorenz columns: valid Lyapunov times": lorenz_time,
        "200 random walks of 200 rows, 12 steps: error over naive's": random_walk_ratio,
    }
    print("| series | yoin | no reservoir |\n|---|---|---|")
    for name, measure in rows.items():
        print(f"| {name} | {measure():.3g} | {measure(reservoir=False):.3g} |", flush=True)
