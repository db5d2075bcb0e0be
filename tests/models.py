"""Every public model, with a small job for it. A new model fails the contract test until it has one here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import yoin

NAMES = [name for name in yoin.__all__ if hasattr(getattr(yoin, name), "fit")]

TIME = np.arange(400)
# Whole numbers, so that every type holds the same values.
WAVES = np.rint(100 + 40 * np.column_stack([np.sin(2 * np.pi * TIME / 40), np.cos(2 * np.pi * TIME / 20)]))
ROWS = WAVES + np.random.default_rng(0).integers(-9, 10, WAVES.shape)
PATTERNS = 255.0 * np.random.default_rng(1).integers(2, size=(6, 60))


class Job(NamedTuple):
    settings: dict
    data: np.ndarray
    arguments: Callable  # from rows of the data to those of `fit`
    ask: Callable  # from a fitted model and the data to an answer
    units: str | None  # whether the answer is in the data's units, or in "none"; None if scale matters by definition
    tolerance: float = 1e-6  # of the answer's size, between one choice of units and another


def generated(model, _):
    return model.generate(40)


def labels(rows):
    return np.arange(len(rows)) % 40 < 20


def sequences(rows):
    return [rows[first : first + 10] for first in range(0, len(rows), 10)]


def damaged(patterns):
    return np.where(np.arange(60) < 20, patterns[::-1], patterns)


JOBS = {
    "Reservoir": Job({"units": 30, "input_scale": 0.01}, ROWS, lambda x: (x,), lambda m, x: m.transform(x), None),
    "ESNRegressor": Job({"washout": 20}, ROWS, lambda x: (x, x[:, 0]), lambda m, x: m.predict(x)[20:], "data"),
    "ESNClassifier": Job(
        {}, ROWS, lambda x: (sequences(x), labels(x)[::10]), lambda m, x: m.predict_proba(sequences(x)), "none"
    ),
    "Forecaster": Job(
        {"horizon": 5}, ROWS[:, 0], lambda x: (x,), lambda m, _: m.forecast()["forecast"].to_numpy(), "data", 0.05
    ),
    "RLS": Job({"ridge": 1e-3}, ROWS, lambda x: (x, x[:, 0]), lambda m, x: m.predict(x), "data"),
    "ForceNetwork": Job({"units": 150}, WAVES[:, 0], lambda x: (x,), generated, "data", 0.01),
    "SpikingForceNetwork": Job({"units": 100, "autotune": False}, WAVES[:, 0], lambda x: (x,), generated, None),
    "HopfieldNetwork": Job({"rule": "hebb"}, PATTERNS, lambda x: (x,), lambda m, x: m.predict(damaged(x)), "data"),
    "GeneRecClassifier": Job({"max_iter": 3}, ROWS, lambda x: (x, labels(x)), lambda m, x: m.predict_proba(x), "none"),
    "GeneRecRegressor": Job({"max_iter": 3}, ROWS, lambda x: (x, x[:, 0]), lambda m, x: m.predict(x), "data"),
}


def new(name, **settings):
    return getattr(yoin, name)(**JOBS[name].settings | settings)


def fitted(name, data=None, **settings):
    return new(name, **settings).fit(*JOBS[name].arguments(JOBS[name].data if data is None else data))


def answer(name, model, data=None):
    return JOBS[name].ask(model, JOBS[name].data if data is None else data)
