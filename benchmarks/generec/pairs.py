"""Leabra and the kinase network on their classic tasks, with one part changed at a time."""

import numpy as np

import yoin
from yoin.generec.tasks import family_trees, random_pairs

SEEDS = 20
TREES = {
    "hidden_layer_sizes": dict.fromkeys(["person code", "relation code", "hidden", "answer code"], 49),
    "input_layer_sizes": {"person": 24, "relation": 12},
    "paths": [
        *[("person", "person code"), ("relation", "relation code"), ("person code", "hidden")],
        *[("relation code", "hidden"), ("hidden", "answer code"), ("answer code", "output")],
    ],
    "inhibition": {"person code": 2.0, "relation code": 2.0, "hidden": 1.6, "answer code": 2.0, "output": 2.8},
    "top_down": 0.3,
    "hebbian": 1.5,
    "momentum": False,
}
LEABRA_CHANGES = {
    "defaults": {},
    "full top-down input (`top_down=1`)": {"top_down": 1.0},
    "weak inhibition (`inhibition=1`)": {"inhibition": 1.0},
    "very weak inhibition (`inhibition=0.5`)": {"inhibition": 0.5},
    "no hidden layer": {"hidden_layer_sizes": ()},
    "no Hebbian term": {"hebbian": 0},
    "no normalisation or momentum": {"momentum": False},
}
KINASE_CHANGES = {
    "defaults": {},
    "no top-down input": {"top_down": 0},
    "full top-down input": {"top_down": 1.0},
}


def pairs(seed):
    return random_pairs(random_state=seed)


def impossible(_):
    """Each input unit is on as often for one answer as for the other."""
    return np.array([[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1]]), np.eye(2)[[0, 0, 1, 1]]


def solved(epochs):
    """How many runs ended, and the median length of those."""
    ended = [epoch for epoch in epochs if np.isfinite(epoch)]
    return f"{len(ended)} of {len(epochs)}" + (f", {np.median(ended):.0f}" if ended else "")


def first_faultless_epochs(kind, task, **settings):
    curves = (kind(random_state=seed, **settings).fit(*task(seed)).error_curve_ for seed in range(SEEDS))
    return [curve.index(0) + 1 if 0 in curve else np.inf for curve in curves]


def main():
    print(
        '| Leabra: seeds solved, median epochs | 25 pairs | 25 pairs, `reset=False` | "impossible" |\n|---|---|---|---|'
    )
    for name, settings in LEABRA_CHANGES.items():
        runs = (pairs, True), (pairs, False), (impossible, True)
        cells = (solved(first_faultless_epochs(yoin.LeabraNetwork, t, reset=reset, **settings)) for t, reset in runs)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    print("\n| Leabra on the family trees | seeds solved, median epochs | within 50 epochs |\n|---|---|---|")
    for name, settings in {"the textbook's seven layers and settings": TREES, "defaults": {}}.items():
        epochs = first_faultless_epochs(yoin.LeabraNetwork, lambda _: family_trees(), **settings)
        print(f"| {name} | {solved(epochs)} | {sum(epoch <= 50 for epoch in epochs)} |", flush=True)

    print('\n| kinase network: seeds solved, median epochs | 25 pairs | "impossible" |\n|---|---|---|')
    for name, settings in KINASE_CHANGES.items():
        cells = (solved(first_faultless_epochs(yoin.KinaseNetwork, task, **settings)) for task in (pairs, impossible))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
