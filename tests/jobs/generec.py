import numpy as np

from jobs import ROWS, Job, labels

# The rule depends on the order, so a fit that pieces can equal is one pass, in order, at a steady rate.
STEADY = {"max_iter": 1, "shuffle": False, "batch_size": 10, "learning_rate": "constant", "alpha": 0.0}
BITS = 1.0 * (np.random.default_rng(2).random((12, 10)) < 0.3)
SYMBOLS = 100.0 * np.random.default_rng(3).integers(3, size=60)


def pairs(rows):
    return rows[:, :6], rows[:, 6:]


def associator(settings):
    return Job(settings, BITS, pairs, lambda m, x: m.predict(x[:, :6]), None)


def machine(settings):
    return Job(settings, BITS, lambda x: (x,), lambda m, x: m.transform(x), None)


JOBS = {
    "GeneRecClassifier": Job(
        {"max_iter": 3}, ROWS, lambda x: (x, labels(x)), lambda m, x: m.predict_proba(x), "none", in_pieces=STEADY
    ),
    "GeneRecRegressor": Job(
        {"max_iter": 3}, ROWS, lambda x: (x, x[:, 0]), lambda m, x: m.predict(x), "data", in_pieces=STEADY
    ),
    "LeabraNetwork": associator({"max_iter": 3})._replace(in_pieces={"max_iter": 1, "shuffle": False}),
    "KinaseNetwork": associator({"max_iter": 3}),
    "BoltzmannMachine": machine({"n_components": 3, "max_iter": 5}),
    "RestrictedBoltzmannMachine": machine({"n_components": 3, "max_iter": 5}),
    "PredictiveNetwork": Job(
        {"max_iter": 3},
        SYMBOLS,
        lambda x: (x,),
        lambda m, x: m.predict_proba(x),
        None,
        in_pieces={"max_iter": 1, "rate_falls": False},
    ),
}
