"""The research tools, against the values that theory gives."""

import numpy as np
from reservoirs.defaults import generated, valid_steps

import yoin
from yoin.datasets import LORENZ_EXPONENT, lorenz


def nvar_time(seed, tune):
    x = lorenz(1400, dt=0.025, random_state=seed)
    path = generated(yoin.ESNRegressor(yoin.NVAR(), tune=tune).fit(x[:400]), 1000)
    return 0.025 * LORENZ_EXPONENT * valid_steps(x[400:], path, x.std(axis=0))


def main():
    print("| measure | yoin | reference |\n|---|---|---|")
    spectrum = yoin.ESNRegressor().fit(lorenz(5000)).lyapunov_spectrum(3, dt=0.02)
    print(f"| Lorenz's Lyapunov spectrum | {', '.join(f'{value:.3f}' for value in spectrum)} | 0.906, 0, -14.57 |")

    searched, plain = (np.mean([nvar_time(seed, tune) for seed in range(10)]) for tune in ("auto", False))
    print(f"| NVAR from 400 rows of Lorenz, valid Lyapunov times | {searched:.1f} | {plain:.1f} with `tune=False` |")

    u = np.random.default_rng(0).uniform(-1, 1, 20_000)
    found = yoin.metrics.capacity(yoin.Reservoir(units=50, input_scale=0.1).fit_transform(u), u)
    print(f"| capacity of 50 units, to degree 3 | {found.total:.1f} | at most 50 |")

    for topology in ("ring", "orthogonal", "delay_line", "small_world", "random"):
        reservoir = yoin.Reservoir(units=100, topology=topology, spectral_radius=0.95, input_scale=0.01, bias_scale=0)
        print(f'| memory of 100 units, `"{topology}"` | {yoin.metrics.memory_capacity(reservoir):.1f} | at most 100 |')
