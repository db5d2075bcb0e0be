"""How well reservoirs do with no setting given, and what the search costs."""

from functools import cache

import numpy as np
from dysts import flows
from reservoirpy import nodes
from scipy.integrate import solve_ivp
from scipy.stats import gmean
from timing import best_times

import yoin
from yoin.datasets import lorenz, mackey_glass, narma
from yoin.metrics import nrmse, valid_prediction_time

TWELVE = (
    *("Lorenz", "Rossler", "Chen", "Chua", "Halvorsen", "Thomas"),
    *("Aizawa", "Dadras", "RabinovichFabrikant", "Rucklidge", "SprottB", "HyperRossler"),
)
# These played no part in choosing the search's lists or its score.
HELD_BACK = (
    *("Bouali2", "DequanLi", "GenesioTesi", "LorenzStenflo"),
    *("NewtonLiepnik", "QiChen", "RikitakeDynamo", "SprottJerk"),
)
TRAINING, HISTORY, AHEAD, HORIZON = 4000, 300, 1500, 600
STARTS = range(TRAINING + HISTORY, TRAINING + HISTORY + 6 * 250, 250)
SINES = [0.2, 0.311, 0.42, 0.51, 0.63, 0.74, 0.85, 0.97]


@cache
def trajectory(name):
    """Standardised rows, 50 to a period, and the Lyapunov times in one row."""
    system = getattr(flows, name)()
    times = np.arange(STARTS[-1] + AHEAD) * system.period / 50
    solution = solve_ivp(lambda t, x: system(x, t), (0, times[-1]), system.ic, "DOP853", times, rtol=1e-10, atol=1e-10)
    rows = solution.y.T
    return (rows - rows[:TRAINING].mean(axis=0)) / rows[:TRAINING].std(axis=0), times[
        1
    ] * system.maximum_lyapunov_estimated


def generated(model, steps, history=None):
    try:
        return model.generate(steps, history)
    except yoin.DivergenceError as error:
        return error.generated


def valid_steps(future, path, scale=1.0):
    return valid_prediction_time(future[: len(path)], path, scale=scale) if len(path) else 0.0


def peers_model():
    return nodes.Reservoir(300, sr=0.9, lr=0.3, seed=0) >> nodes.Ridge(1e-6)


def regressor_paths(rows, **settings):
    model = yoin.ESNRegressor(**settings).fit(rows[:TRAINING])
    return [generated(model, AHEAD, rows[start - HISTORY : start]) for start in STARTS]


def peer_paths(rows):
    model = peers_model().fit(rows[: TRAINING - 1], rows[1:TRAINING], warmup=100)
    paths = []
    for start in STARTS:
        path = [model.run(rows[start - HISTORY : start])[-1]]
        for _ in range(AHEAD - 1):
            path.append(model.step(path[-1]))
        paths.append(np.array(path))
    return paths


def forecaster_paths(rows):
    """It takes no history, so it is fitted again at every other start."""
    for start in STARTS[::2]:
        table = yoin.Forecaster(horizon=HORIZON).fit(rows[start - TRAINING : start]).forecast()
        yield table["forecast"].to_numpy().reshape(rows.shape[1], HORIZON).T


def lyapunov_times(name, columns, paths, starts=STARTS):
    rows, dt = trajectory(name)
    rows = rows[:, columns]
    return dt * np.mean([valid_steps(rows[start:], path) for start, path in zip(starts, paths(rows), strict=True)])


def systems():
    models = (regressor_paths, lambda rows: regressor_paths(rows, tune=False), peer_paths)
    print("| valid Lyapunov times | defaults | `tune=False` | ReservoirPy |\n|---|---|---|---|")
    for label, names in (("twelve systems", TWELVE), ("eight held-back systems", HELD_BACK)):
        for seen, columns in (("all variables", slice(None)), ("the first variable", slice(1))):
            means = [gmean([lyapunov_times(name, columns, paths) for name in names]) for paths in models]
            print(f"| {label}, {seen} | {' | '.join(f'{mean:.2f}' for mean in means)} |", flush=True)
    mean = gmean([lyapunov_times(name, slice(None), forecaster_paths, STARTS[::2]) for name in TWELVE])
    print(f"| `Forecaster` on the twelve, horizon {HORIZON} | {mean:.2f} | | |")


def open_loops():
    def errors(x, y, training, from_zero):
        x, y, found = x[:, None], y[:, None], []
        for tune in ("auto", False):
            model = yoin.ESNRegressor(tune=tune).fit(x[:training], y[:training])
            found.append(model.predict(x[training:], None if from_zero else model.state_))
        peer = peers_model().fit(x[:training], y[:training], warmup=100)
        if from_zero:
            peer.reset()
        return [nrmse(y[training:], outputs) for outputs in (*found, peer.run(x[training:]))]

    def ten_ahead(seed):
        series = mackey_glass(3010, random_state=seed)
        return errors(series[:-10], series[10:], 2500, True)

    tasks = {
        "NARMA10": lambda seed: errors(*narma(5000, random_state=seed), TRAINING, False),
        "NARMA30": lambda seed: errors(*narma(5000, order=30, random_state=seed), TRAINING, False),
        "Mackey-Glass ten ahead, all 500 rows from no state": ten_ahead,
    }
    print("\n| NRMSE, mean of 5 series | defaults | `tune=False` | ReservoirPy |\n|---|---|---|---|")
    for label, task in tasks.items():
        print(f"| {label} | {' | '.join(f'{mean:.3f}' for mean in np.mean(list(map(task, range(5))), axis=0))} |")


def long_loops():
    def bounded(tune, seed):
        path = generated(
            yoin.ESNRegressor(tune=tune, random_state=seed).fit(mackey_glass(3000, random_state=seed)), 2000
        )
        return len(path) == 2000 and path.min() > 0.3 and path.max() < 1.5

    x = np.sin(np.outer(np.arange(TRAINING + 5000), SINES)).sum(axis=1)
    counts = [sum(bounded(tune, seed) for seed in range(8)) for tune in ("auto", False)]
    paths = [generated(yoin.ESNRegressor(tune=tune).fit(x[:TRAINING]), 5000) for tune in ("auto", False)]
    steps = [valid_steps(x[TRAINING:], path, x.std()) for path in paths]
    print("\n| long loops | defaults | `tune=False` |\n|---|---|---|")
    print(f"| Mackey-Glass: seeds of 8 that stay within 0.3 to 1.5 for 2000 steps | {counts[0]} | {counts[1]} |")
    print(f"| eight sines: valid steps of 5000 | {steps[0]:.0f} | {steps[1]:.0f} |")


def costs():
    print("\n| the search's cost | rows | fit with the search, s | `tune=False`, s | ratio |\n|---|---|---|---|---|")
    for rows in (500, 4000, 40_000, 400_000):
        for label, data in (("closed loop", [lorenz(rows)[:, 0]]), ("open loop", narma(rows))):
            jobs = {
                tune: lambda tune=tune, data=data: yoin.ESNRegressor(tune=tune).fit(*data) for tune in (True, False)
            }
            took = best_times(jobs, repeats=3)
            print(f"| {label} | {rows:,} | {took[True]:.2f} | {took[False]:.3f} | {took[True] / took[False]:.1f} |")


def main():
    systems()
    open_loops()
    long_loops()
    costs()
