"""The public calls of GeneRec and its relatives, each beside its peer."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.datasets import load_digits, load_iris, make_friedman1
from sklearn.neural_network import BernoulliRBM, MLPClassifier, MLPRegressor

import yoin


def both(label, ours, peer, call):
    return label, type(peer).__name__, lambda: call(ours), lambda: call(peer)


def supervised(name, kinds, X, y, **settings):
    ours, peer = (kind(random_state=0, **settings).fit(X, y) for kind in kinds)
    label = kinds[0].__name__
    yield both(f"`{label}.fit`, {name}", ours, peer, lambda model: model.fit(X, y))
    yield both(f"`{label}.predict`, {name}", ours, peer, lambda model: model.predict(X))
    yield both(f"`{label}.predict`, one row of {name}", ours, peer, lambda model: model.predict(X[:1]))
    yield both(f"`{label}.partial_fit`, one row of {name}", ours, peer, lambda model: model.partial_fit(X[:1], y[:1]))


def restricted(name, X, hidden):
    """Both take batches of 50, for ten epochs."""
    ours = yoin.RestrictedBoltzmannMachine(hidden, max_iter=10).fit(X)
    peer = BernoulliRBM(hidden, batch_size=50, random_state=0).fit(X)

    def gibbs_chains():
        states = X[:64]
        for _ in range(1000):
            states = peer.gibbs(states)

    label = "`RestrictedBoltzmannMachine"
    yield both(f"{label}.fit`, {name}", ours, peer, lambda model: model.fit(X))
    yield both(f"{label}.transform`, {name}", ours, peer, lambda model: model.transform(X))
    yield f"{label}.sample`, 64 chains of 1000 sweeps, {name}", "BernoulliRBM", lambda: ours.sample(64), gibbs_chains


def leabra(patterns, units, hidden):
    """It has no peer in Python. The nearest are backpropagation and online k-means, a row at a time."""
    X, Y = 1.0 * (np.random.default_rng(0).random((2, patterns, units)) < 0.2)
    size = f"{patterns} patterns of {units}, {hidden} hidden"
    ours, peer = yoin.LeabraNetwork((hidden,)), MLPRegressor(hidden_layer_sizes=hidden, batch_size=1, random_state=0)
    yield both(f"`LeabraNetwork.partial_fit`, {size}", ours, peer, lambda model: model.partial_fit(X, Y))
    hebbian, means = yoin.LeabraNetwork((hidden,)), MiniBatchKMeans(hidden, random_state=0).partial_fit(X)
    yield (
        f"`LeabraNetwork.partial_fit` with no Y, {size}",
        "MiniBatchKMeans",
        lambda: hebbian.partial_fit(X),
        lambda: [means.partial_fit(row) for row in X[:, None]],
    )
    yield both(f"`LeabraNetwork.transform`, {size}", hebbian, means, lambda model: model.transform(X))


def comparisons():
    warnings.simplefilter("ignore")
    rng, (digits, labels) = np.random.default_rng(0), load_digits(return_X_y=True)
    classifiers = yoin.GeneRecClassifier, MLPClassifier
    yield from supervised("iris", classifiers, *load_iris(return_X_y=True))
    yield from supervised("digits", classifiers, digits, labels, max_iter=30)
    yield from supervised(
        "digits, three hidden layers", classifiers, digits, labels, hidden_layer_sizes=(64,) * 3, max_iter=30
    )
    wide = rng.random((10_000, 784), np.float32)
    yield from supervised(
        "784 columns", classifiers, wide, wide[:, :10].argmax(axis=1), hidden_layer_sizes=256, max_iter=3
    )
    words = sparse.random(4000, 10_000, 0.005, "csr", random_state=rng)
    yield from supervised("10,000 sparse columns", classifiers, words, rng.integers(4, size=4000), max_iter=3)
    yield from supervised(
        "Friedman #1", (yoin.GeneRecRegressor, MLPRegressor), *make_friedman1(5000, random_state=0), max_iter=30
    )
    yield from restricted("64-16", 1.0 * (digits > 7), 16)
    yield from restricted("784-256", 1.0 * (wide[:2000] > 0.8), 256)
    yield from leabra(25, 25, 20)
    yield from leabra(250, 100, 200)
