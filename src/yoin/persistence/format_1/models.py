"""Each class that format 1 could hold, and its migration."""

from yoin.persistence.archive import Tree
from yoin.persistence.format_1 import force, forecasting, generec, hopfield, reservoir
from yoin.persistence.format_1.values import attributes, class_name, estimator

_MIGRATIONS = {
    "ExcitatoryInhibitory": estimator,
    "Reservoir": reservoir.reservoir,
    "ESNRegressor": reservoir.echo_state_network,
    "ESNClassifier": reservoir.echo_state_network,
    "ForceNetwork": force.network,
    "SpikingForceNetwork": force.network,
    "RLS": force.rls,
    "HopfieldNetwork": hopfield.network,
    "GeneRecClassifier": generec.network,
    "GeneRecRegressor": generec.network,
    "Forecaster": forecasting.forecaster,
}


def model(node: Tree) -> Tree:
    state = {name: {"model": model(part)} if _is_model(part) else part for name, part in attributes(node).items()}
    return _MIGRATIONS[class_name(node)]({"object": [class_name(node), state]})


def _is_model(node: Tree) -> bool:
    return isinstance(node, dict) and "object" in node and class_name(node) in _MIGRATIONS
