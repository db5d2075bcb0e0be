"""How long closed-loop reservoirs follow the Lorenz and Mackey-Glass systems."""

import warnings
from contextlib import suppress
from functools import cache

import numpy as np
from reservoirpy.nodes import Ridge

import yoin
from yoin.datasets import LORENZ_EXPONENT, lorenz, mackey_glass
from yoin.metrics import valid_prediction_time

WASHOUT, STARTS = 300, 20
SYSTEMS = {
    # generator, the unit of time in samples, the steps forecast
    "lorenz": (cache(lambda steps, seed: lorenz(steps, random_state=seed)), 0.02 * LORENZ_EXPONENT, 2200),
    "mackey-glass": (cache(lambda steps, seed: mackey_glass(steps, dt=3, random_state=seed)), 3.0, 1500),
}


def valid_time(system, ridge, *, noise=0.0, training=5000, seeds=range(5), starts=STARTS, peer=None, **settings):
    """The mean valid time over reservoir seeds and starts on trajectories other than the training one.

    With `peer`, the name of one of its solvers, ReservoirPy fits the readout to the same states.
    """
    generate, dt, ahead = SYSTEMS[system]
    times = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        raw = generate(WASHOUT + training + 1, 1000 * seed)
        mean, spread = raw.mean(axis=0), raw.std(axis=0)
        seen = (raw - mean) / spread + noise * rng.standard_normal(raw.shape)
        reservoir = yoin.Reservoir(random_state=seed, **settings)
        model = yoin.ESNRegressor(reservoir, ridge=ridge, washout=WASHOUT, scale=False).fit(seen[:-1], seen[1:])
        if peer:
            states = model.reservoir_.transform(seen[:-1]).astype(np.float64)
            readout = Ridge(ridge, solver=peer).fit(states, seen[1:].reshape(len(states), -1), warmup=WASHOUT)
            model.coef_ = readout.Wout.T.reshape(model.coef_.shape)
            model.intercept_ = readout.bias.reshape(np.shape(model.intercept_))
        for start in range(1, starts + 1):
            truth = (generate(WASHOUT + ahead, 1000 * seed + start) - mean) / spread
            history = truth[:WASHOUT] + noise * rng.standard_normal(truth[:WASHOUT].shape)
            try:
                path = model.generate(ahead, history=history)
            except yoin.DivergenceError as error:
                path = error.generated
            future = truth[WASHOUT:][: len(path)]
            times.append(valid_prediction_time(future, path, dt=dt, scale=1.0) if len(path) else 0.0)
    return float(np.mean(times))


def peers_best(system, solver, ridges, **settings):
    """ReservoirPy's valid time at whichever ridge suits it best, with hindsight."""
    times = [0.0]
    for ridge in ridges:
        with warnings.catch_warnings(action="ignore"), suppress(np.linalg.LinAlgError):
            times.append(valid_time(system, ridge, peer=solver, **settings))
    return max(times)


def main():
    clean = {"units": 300, "spectral_radius": 0.01, "input_scale": 0.2}
    small = {"units": 30, "spectral_radius": 0.03, "input_scale": 0.05}
    noisy = {"units": 300, "leak": 0.2, "spectral_radius": 0.23, "input_scale": 0.21, "bias_scale": 0.5}
    delayed = {"units": 300, "spectral_radius": 0.3, "input_scale": 0.54, "bias_scale": 0.76}
    cells = {drive: yoin.ExcitatoryInhibitory(drive=drive) for drive in ("inside", "tanh", "gaussian")}
    rows = [
        ("Lorenz, 300 units, one tanh", "lorenz", 1e-24, clean),
        *((f"Lorenz, 300 units, two tanh ({d})", "lorenz", 1e-24, clean | {"cell": c}) for d, c in cells.items()),
        ("Lorenz, 1000 units", "lorenz", 1e-24, clean | {"units": 1000}),
        ("Lorenz, 30 units, one tanh", "lorenz", 1e-12, small),
        ("Lorenz, 30 units, two tanh (inside)", "lorenz", 1e-12, small | {"cell": cells["inside"]}),
        ("Lorenz, 300 units, automatic ridge", "lorenz", "auto", clean),
        ("the same in float32", "lorenz", "auto", clean | {"dtype": "float32"}),
        ("Lorenz with 1% noise, automatic ridge", "lorenz", "auto", noisy | {"noise": 0.01}),
        ("the same in float32", "lorenz", "auto", noisy | {"noise": 0.01, "dtype": "float32"}),
        ("Mackey-Glass, 300 units", "mackey-glass", 1e-22, delayed),
    ]
    print("| model | valid time | ReservoirPy's default readout | its QR readout |\n|---|---|---|---|")
    for name, system, ridge, settings in rows:
        usual = peers_best(system, "normal", np.logspace(-6, -14, 5), **settings)
        by_qr = peers_best(system, "qr", np.logspace(-8, -24, 5), **settings)
        print(f"| {name} | {valid_time(system, ridge, **settings):.1f} | {usual:.1f} | {by_qr:.1f} |", flush=True)
