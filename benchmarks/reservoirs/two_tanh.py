"""Do 30 two-tanh units rival thousands of ordinary ones, on less data? Both cells get the same search."""

import time
import tracemalloc

import numpy as np
from reservoirs.chaos import WASHOUT, valid_time

import yoin

TRIALS = 60
TUNING_SEEDS = {30: range(101, 121), 300: (101, 102), 1000: (101,)}  # the table's figures use seeds 0 to 4


def candidates(two_tanh):
    """The same draws for both cells; the two-tanh cell also draws its form and gains."""
    shared, own = np.random.default_rng(0), np.random.default_rng(1)
    for _ in range(TRIALS):
        radius, inputs, bias = 10 ** shared.uniform([-2.5, -1.7, -0.3], [0, 0, 0.3])
        settings = {"spectral_radius": radius, "input_scale": inputs, "bias_scale": bias}
        if two_tanh:
            a_inh, b_inh = own.uniform(0.1, 0.9, 2)
            drive = str(own.choice(["inside", "identity", "tanh", "gaussian"]))
            settings["cell"] = yoin.ExcitatoryInhibitory(a_inh=a_inh, b_inh=b_inh, drive=drive)
        yield 10.0 ** shared.integers(-26, -7), settings


def cost(ridge, training, **settings):
    series = yoin.datasets.lorenz(WASHOUT + training + 1)
    model = yoin.ESNRegressor(yoin.Reservoir(**settings), ridge=ridge, washout=WASHOUT)
    took = []
    for _ in range(3):
        started = time.perf_counter()
        model.fit(series[:-1], series[1:])
        took.append(time.perf_counter() - started)
    tracemalloc.start()
    model.fit(series[:-1], series[1:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{1e3 * min(took):.0f} | {peak / 1e6:.1f}"


def row(name, ridge, training, settings):
    score = valid_time("lorenz", ridge, training=training, **settings)
    print(
        f"| {name} | {settings['units']} | {training} | {score:.1f} | {cost(ridge, training, **settings)} |",
        flush=True,
    )


def tuned(two_tanh, units, training):
    def score(candidate):
        ridge, settings = candidate
        return valid_time(
            "lorenz", ridge, training=training, seeds=TUNING_SEEDS[units], starts=4, units=units, **settings
        )

    ridge, settings = max(candidates(two_tanh), key=score)
    return ridge, settings | {"units": units}


def main():
    print("| cell | units | training steps | valid time | fit, ms | peak MB |\n|---|---|---|---|---|---|")
    for units in (30, 300, 1000):
        for training in (500, 1500, 5000):
            for name in ("one tanh", "two tanh"):
                ridge, settings = tuned(name == "two tanh", units, training)
                row(name, ridge, training, settings)
    for units in (1000, 3000):
        row("one tanh, textbook settings", 1e-6, 5000, {"units": units})
