"""Reservoir states and whole fits, against ReservoirPy and rclib on the same work."""

import numpy as np
import rclib
import reservoirpy.nodes
from sklearn.base import clone
from timing import best_times

import yoin

STEPS, WASHOUT, RIDGE, RADIUS, DENSITY = 20_000, 100, 1e-6, 0.9, 0.1


def compare(units, leak):
    series = yoin.datasets.mackey_glass(STEPS + 10)[:, None]
    series = (series - series.mean()) / series.std()
    x, y = series[:-10], series[10:]
    drawn = yoin.Reservoir(units=units, connections=round(DENSITY * units), spectral_radius=RADIUS).fit(x)
    weights, input_weights, bias = drawn.weights_, drawn.input_weights_, drawn.bias_
    ours = yoin.Reservoir(weights=weights, input_weights=input_weights, bias=bias, leak=leak).fit(x)

    def theirs():
        return reservoirpy.nodes.Reservoir(units, W=weights, Win=input_weights, bias=bias, lr=leak)

    np.testing.assert_allclose(ours.transform(x), theirs().run(x), atol=1e-12, rtol=0)

    # rclib takes no weights, so it draws its own of the same size and density, outside the timing.
    compiled = rclib.ESN()
    compiled.add_reservoir(rclib.reservoirs.RandomSparse(units, RADIUS, DENSITY, leak, include_bias=True))
    compiled.set_readout(rclib.readouts.Ridge(alpha=RIDGE, include_bias=True))

    single = clone(ours).set_params(dtype="float32").fit(x)
    np.testing.assert_allclose(single.transform(x), ours.transform(x), atol=1e-5, rtol=0)

    def fit(ridge, reservoir=ours):
        return yoin.ESNRegressor(reservoir, ridge=ridge, washout=WASHOUT, scale=False).fit(x, y)

    took = best_times(
        {
            "states": lambda: ours.transform(x),
            "their states": lambda: theirs().run(x),
            "fit": lambda: fit(RIDGE),
            "auto": lambda: fit("auto"),
            "float32 states": lambda: single.transform(x),
            "float32 fit": lambda: fit(RIDGE, single),
            "ReservoirPy": lambda: (theirs() >> reservoirpy.nodes.Ridge(ridge=RIDGE)).fit(x, y, warmup=WASHOUT),
            "rclib": lambda: compiled.fit(x, y, WASHOUT),
        }
    )
    took = {name: seconds / STEPS * 1e6 for name, seconds in took.items()}
    peer = min(("ReservoirPy", "rclib"), key=took.get)
    print(
        f"| {units} | {leak} | {took['states']:.2f} | {took['their states'] / took['states']:.1f}x "
        f"| {took['fit']:.2f} | {took[peer] / took['fit']:.1f}x ({peer}) | {took[peer] / took['auto']:.1f}x "
        f"| {took['their states'] / took['float32 states']:.1f}x, {took[peer] / took['float32 fit']:.1f}x |",
        flush=True,
    )


def main():
    print(
        "| units | leak | states, us a step | against ReservoirPy | fit, us a step | against the faster peer ",
        end="",
    )
    print('| the same, `ridge="auto"` | states and fit in float32 |\n|---|---|---|---|---|---|---|---|')
    for units in (100, 500, 1000):
        for leak in (1.0, 0.3):
            compare(units, leak)
