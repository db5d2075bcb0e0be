"""What a second core gains, and whether BLAS, yoin's threads and joblib's workers get in each other's way."""

import json

import joblib
import numpy as np
from forecasting.tables import many_series
from processes import THREAD_SETTINGS, measure
from reservoirpy.nodes import Reservoir, Ridge
from scipy import sparse
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from timing import best_times

import yoin


def time_jobs(workers):
    series, rng = yoin.datasets.mackey_glass(50_001)[:, None], np.random.default_rng(0)
    x, y, table = series[:-1], series[1:], many_series(200, rng)
    graph = sparse.random_array((2000, 2000), density=0.005, rng=rng)
    reservoir = yoin.Reservoir(units=500).fit(x)

    def search(backend):
        with joblib.parallel_config(backend):
            cross_val_score(
                yoin.ESNRegressor(tune=False),
                x,
                y,
                cv=TimeSeriesSplit(8, max_train_size=20_000, test_size=2000),
                n_jobs=workers,
            )

    jobs = {
        "states of 500 units, 50,000 steps": lambda: reservoir.transform(x),
        "their fit, ridge 1e-6": lambda: yoin.ESNRegressor(reservoir, ridge=1e-6).fit(x, y),
        "their fit, automatic ridge": lambda: yoin.ESNRegressor(reservoir).fit(x, y),
        "ReservoirPy's fit, ridge 1e-6": lambda: (Reservoir(500, W=reservoir.weights_, seed=0) >> Ridge(1e-6)).fit(
            x, y
        ),
        "a forecast of 4000 chaotic points": lambda: yoin.Forecaster(horizon=50).fit(series[:4000]).forecast(),
        "max-cut of 2000 nodes, 64 reads": lambda: yoin.max_cut(graph + graph.T, reads=64),
        "200 forecasts on joblib's processes": lambda: yoin.Forecaster(n_jobs=workers).fit(table).forecast(),
        "cross-validating a reservoir on joblib's processes": lambda: search("loky"),
        "the same on joblib's threads": lambda: search("threading"),
    }
    # One job at a time, since joblib would start its workers anew at each change.
    print(json.dumps({name: best_times({name: job})[name] for name, job in jobs.items()}))


def main():
    def times(workers, threads):
        env = dict.fromkeys(THREAD_SETTINGS, threads)
        return json.loads(measure(f"import cores; cores.time_jobs({workers})", env=env).printed)

    one, two, pinned = times(1, "1"), times(2, None), times(2, "1")
    print("| job | one core, s | gain from a second | with each worker held to one thread |\n|---|---|---|---|")
    for name, seconds in one.items():
        held = f"{seconds / pinned[name]:.2f}x" if "joblib" in name else ""
        print(f"| {name} | {seconds:.2f} | {seconds / two[name]:.2f}x | {held} |")
