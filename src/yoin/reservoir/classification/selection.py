"""What a classifier chooses from its first sequences: the features' scales, the pooling, and a reservoir's settings."""

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.checks import is_auto
from yoin.linear.dual import dual_ridge
from yoin.reservoir.classification import pooling
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.simulation_search import search_simulations
from yoin.reservoir.search.task import Task

_TRIAL_SEQUENCES = 400  # on which "auto" tries the poolings
# Factors on their errors, so that "auto" leaves the first only for a clear gain.
_HANDICAPS = {"ppv": 1.0, "counts": 1.02, "last": 1.15}


def feature_scales(features: Floats) -> Floats:
    """Each column's standard deviation. One that varies only by rounding is left as it is."""
    deviations = features.std(axis=0, dtype=np.float64)
    return np.where(deviations > 1e-6 * np.abs(features[0]) + 1e-30, deviations, 1.0)


def best_pooling(found: Floats, lengths: Ints, members: Floats) -> str:
    sample = np.random.default_rng(0).permutation(len(found))[:_TRIAL_SEQUENCES]
    found, lengths, members = found[sample], lengths[sample], members[sample]

    def error(name: str) -> float:
        features = pooling.features(name, found, lengths)
        return dual_ridge(features / feature_scales(features), members, None).error * _HANDICAPS[name]

    return min(["ppv", "last", "counts"] if np.ptp(lengths) else ["ppv", "last"], key=error)


def searched_layers(layers: list[Layer], task: Task, ridge: float | str) -> tuple[list[Layer], float | str]:
    family = Family(layers, task.inputs)
    fixed = {"noise": 0.0} | ({} if is_auto(ridge) else {"ridge": float(ridge)})
    choice = search_simulations(family, task, fixed, feedback=[False], may_be_linear=False)
    return (layers, ridge) if choice is None else (family.layers(choice.best), choice.best.ridge)
