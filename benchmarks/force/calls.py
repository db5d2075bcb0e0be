"""The public calls of FORCE networks and RLS, each beside its peer."""

import numpy as np
import padasip
from force import plain_force as plain
from reservoirpy import nodes
from scipy import sparse

import yoin
from yoin.force.reference import reference_target

NUMPY = "NumPy and BLAS"


def rate_networks():
    for units, steps in ((100, 300), (1000, 2000)):
        target, net = reference_target(steps), yoin.ForceNetwork(units=units, autotune=False)
        yield (
            f"`ForceNetwork.fit`, {units} units, {steps} steps",
            NUMPY,
            lambda net=net, target=target: net.fit(target),
            lambda units=units, target=target: plain.fit(units, target),
        )
    for units, steps in ((500, 1), (500, 100), (1000, 3000)):
        net = yoin.ForceNetwork(units=units, autotune=False).fit(reference_target(1000))
        parts = sparse.csr_array(net.weights_), net.feedback_weights_[:, 0], net.readout_[0], net.state_.x
        yield (
            f"`ForceNetwork.generate`, {units} units, {steps} step(s)",
            NUMPY,
            lambda net=net, steps=steps: net.generate(steps),
            lambda parts=parts, steps=steps: plain.generate(*parts, steps),
        )
    target = reference_target(600)
    yield (
        "`ForceNetwork.fit`, RLS in each of 400 neurons",
        NUMPY,
        lambda: yoin.ForceNetwork(units=400, density=0.2, learn="sparse", autotune=False).fit(target),
        lambda: plain.fit_each_neuron(400, 0.2, target),
    )
    yield (
        "`ForceNetwork.fit`, full-FORCE, 500 units",
        NUMPY,
        lambda: yoin.ForceNetwork(learn="full", autotune=False).fit(target),
        lambda: plain.fit_full(500, target),
    )


def spiking_networks():
    for units, samples in ((200, 20), (2000, 500)):
        net = yoin.SpikingForceNetwork(units=units, autotune=False).fit(reference_target(200))
        yield (
            f"`SpikingForceNetwork.generate`, {units} neurons, {samples} ms",
            NUMPY,
            lambda net=net, samples=samples: net.generate(samples),
            lambda net=net, samples=samples: plain.spiking(net, 20 * samples),
        )


def online_regression(rows, features):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((rows, features)), rng.standard_normal(rows)
    ours, theirs = yoin.RLS().fit(X, y), padasip.filters.FilterRLS(features, mu=1.0)
    name, peer = "padasip", lambda: padasip.filters.FilterRLS(features, mu=1.0).run(y, X)
    if features > 20:  # where it is the faster of the two
        name, peer = "ReservoirPy", lambda: nodes.RLS(alpha=1.0).partial_fit(X, y[:, None])
    yield f"`RLS.fit`, {rows} rows of {features}", name, lambda: yoin.RLS().fit(X, y), peer
    yield (
        f"`RLS.partial_fit`, one row of {features}",
        "padasip",
        lambda: [ours.partial_fit(X[row : row + 1], y[row : row + 1]) for row in range(100)],
        lambda: [theirs.adapt(y[row], X[row]) for row in range(100)],
    )
    node = nodes.RLS(alpha=1.0)
    node.partial_fit(X[:10], y[:10, None])
    yield f"`RLS.predict`, {rows} rows of {features}", "ReservoirPy", lambda: ours.predict(X), lambda: node.run(X)


def comparisons():
    yield from rate_networks()
    yield from spiking_networks()
    yield from online_regression(200, 10)
    yield from online_regression(2000, 200)
