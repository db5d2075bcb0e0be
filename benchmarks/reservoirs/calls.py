"""Each public call of the reservoirs that has a peer, small and large."""

from functools import partial

import numpy as np
import reservoirpy.datasets
import reservoirpy.observables
from aeon.classification.convolution_based import MiniRocketClassifier
from reservoirpy import nodes
from reservoirs import steps
from sklearn.linear_model import RidgeCV

import yoin

PEER = "ReservoirPy"


def regressor(units, rows):
    x, y = steps.standardised_series(rows)
    size, settings = f"{units} units, {rows:,} rows", {"washout": 100, "scale": False}
    drawn = yoin.Reservoir(units=units, connections=units // 10).fit(x)
    reservoir = yoin.Reservoir(weights=drawn.weights_, input_weights=drawn.input_weights_, bias=drawn.bias_).fit(x)

    def fit(ridge=1e-6, targets=y):
        return yoin.ESNRegressor(reservoir, ridge=ridge, **settings).fit(x, targets)

    def their_fit(targets=y):
        return (steps.peer_of(drawn) >> nodes.Ridge(1e-6)).fit(x, targets, warmup=100)

    ours, theirs, loop, their_loop = fit(), their_fit(), fit(1e-2, None), their_fit(np.roll(x, -1))

    def their_generate():
        row = x[-1]
        for _ in range(1000):
            row = their_loop.step(row)

    def their_draw():
        nodes.Reservoir(units, sr=0.9, seed=0).initialize(x)

    yield f"`Reservoir.fit`, {units} units", PEER, lambda: drawn.fit(x), their_draw
    yield f"`Reservoir.transform`, {size}", PEER, lambda: reservoir.transform(x), lambda: steps.peer_of(drawn).run(x)
    yield f"`ESNRegressor.fit`, {size}", PEER, fit, their_fit
    yield f'`ESNRegressor.fit` with `ridge="auto"`, {size}', PEER, lambda: fit("auto"), their_fit
    yield f"`ESNRegressor.predict`, {size}", PEER, lambda: ours.predict(x), lambda: theirs.run(x)
    yield f"`ESNRegressor.generate`, {units} units, 1000 steps", PEER, lambda: loop.generate(1000), their_generate


def plant(units, rows):
    """ReservoirPy is given the last output as a second input: the measured one to learn from, and then its own."""
    u, y = (np.reshape(column, (-1, 1)) for column in yoin.datasets.narma(rows))
    size = f"{units} units, {rows:,} rows"

    def fit():
        return yoin.ESNRegressor(yoin.Reservoir(units=units), feedback=True, ridge=1e-4, washout=100).fit(u, y)

    def their_fit():
        model = steps.peer_of(ours.reservoir_) >> nodes.Ridge(1e-4)
        return model.fit(np.hstack([u, np.roll(y, 1)]), y, warmup=100)

    def their_simulation():
        output = y[0]
        for row in u:
            output = theirs.step(np.append(row, output))

    def checked_arrays():
        layer = ours.reservoir_
        ours.predict(u)
        arrays = layer.weights_.data, layer.weights_.indices, layer.input_weights_, layer.bias_, ours.coef_
        return [", ".join(f"{number:.9g}" for number in array.ravel().tolist()) for array in arrays]

    ours = fit()
    theirs = their_fit()
    yield f"`ESNRegressor.fit` with feedback, {size}", PEER, fit, their_fit
    yield f"`ESNRegressor.predict` with feedback, {size}", PEER, lambda: ours.predict(u), their_simulation
    for bits in (32, 16):
        header = partial(yoin.to_c, ours, bits=bits)
        yield f"`to_c`, {bits} bits, {size}", "one `predict`, and the weights as text", header, checked_arrays


def other_layers(rows):
    x = yoin.datasets.lorenz(rows) / 20
    layers = [yoin.Reservoir(units=100), yoin.Reservoir(units=100, random_state=1)]

    def their_stack():
        model = nodes.Reservoir(100, sr=0.9, seed=0) >> nodes.Reservoir(100, sr=0.9, seed=1) >> nodes.Ridge(1e-6)
        model.fit(x[:-1], x[1:], warmup=100)

    yield (
        f"`NVAR.transform`, {rows:,} rows",
        PEER,
        lambda: yoin.NVAR().fit_transform(x),
        lambda: nodes.NVAR(2, 2).run(x),
    )
    stack = yoin.ESNRegressor(layers, ridge=1e-6, washout=100)
    yield f"a stack's `fit`, {rows:,} rows", PEER, lambda: stack.fit(x), their_stack


def readout(rows, features):
    rng = np.random.default_rng(0)
    states, y = rng.random((rows, features)), rng.random(rows)
    peer = RidgeCV(np.logspace(-28, 6, 35))
    label = f"`Ridge.fit`, {rows:,} rows of {features}"
    yield label, "scikit-learn's RidgeCV", lambda: yoin.Ridge().fit(states, y), lambda: peer.fit(states, y)


def classifier(count, length):
    sequences, labels = np.random.default_rng(0).random((count, length)), np.arange(count) % 3
    ours, theirs, size = yoin.ESNClassifier(), MiniRocketClassifier(random_state=0), f"{count} sequences of {length}"
    fits = lambda: ours.fit(sequences, labels), lambda: theirs.fit(sequences, labels)
    for fit in fits:
        fit()
    yield f"`ESNClassifier.fit`, {size}", "MiniRocket", *fits
    yield (
        f"`ESNClassifier.predict`, {size}",
        "MiniRocket",
        lambda: ours.predict(sequences),
        lambda: theirs.predict(sequences),
    )
    rare, balanced = np.arange(count) % 10 == 0, {"class_weight": "balanced", "random_state": 0}
    yield (
        f"`ESNClassifier.fit` with `class_weight`, {size}",
        "MiniRocket",
        lambda: yoin.ESNClassifier(**balanced).fit(sequences, rare),
        lambda: MiniRocketClassifier(**balanced).fit(sequences, rare),
    )


def tools():
    x = steps.standardised_series(20_000)[0]
    plastic, node = yoin.Reservoir(units=100, plasticity=0.2), nodes.IPReservoir(100, sr=0.9, sigma=0.2, seed=0)
    yield "intrinsic plasticity, 100 units, 20,000 steps", PEER, lambda: plastic.fit(x), lambda: node.fit(x)
    yield (
        "`memory_capacity`, 100 units",
        PEER,
        lambda: yoin.metrics.memory_capacity(yoin.Reservoir(units=100)),
        lambda: reservoirpy.observables.memory_capacity(
            nodes.Reservoir(100, sr=0.9, seed=0) >> nodes.Ridge(1e-6), k_max=200, series=x[:4400], test_size=2000
        ),
    )
    for name in ("lorenz", "mackey_glass", "narma"):
        ours, theirs = getattr(yoin.datasets, name), getattr(reservoirpy.datasets, name)
        yield f"`datasets.{name}`, 5000 rows", PEER, lambda ours=ours: ours(5000), lambda theirs=theirs: theirs(5000)


def comparisons():
    yield from steps.jobs(long=5000)
    for units, rows in ((100, 2000), (500, 20_000)):
        yield from regressor(units, rows)
        yield from plant(units, rows)
    for rows in (500, 20_000):
        yield from other_layers(rows)
    yield from readout(500, 50)
    yield from readout(20_000, 300)
    yield from classifier(50, 100)
    yield from classifier(400, 500)
    yield from tools()
