"""Exact recall against load for each storage rule, drawn to capacity.png."""

import warnings

import numpy as np
from matplotlib.figure import Figure

import yoin

UNITS = 200
RULES = ["hebb", "storkey", "pseudo_inverse", "margin", "polynomial", "softmax"]


def recalled(rule, load, rng):
    """The share of cues with 10% of their bits flipped that come back exactly."""
    patterns = rng.choice([-1, 1], (round(load * UNITS), UNITS))
    wanted = patterns[np.arange(100) % len(patterns)]
    cues = np.where(rng.random(wanted.shape) < 0.1, -wanted, wanted)
    return (yoin.HopfieldNetwork(rule=rule).fit(patterns).recall(cues).states == wanted).all(axis=1).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # overloading the rules is the point
    figure, loads = Figure(figsize=(8, 4), layout="constrained"), np.geomspace(0.03, 40, 36)
    axes = figure.subplots()
    for rule in RULES:
        tried = loads if rule in ("polynomial", "softmax") else loads[loads < 1.2]
        axes.semilogx(tried, [recalled(rule, load, np.random.default_rng(0)) for load in tried], ".-", label=rule)
    axes.set(xlabel=f"load: patterns for each of {UNITS} units", ylabel="exact recall from 10% noise")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig("capacity.png", dpi=100)
