"""GeneRec networks and their relatives."""

from typing import Any

from yoin._simd.lanes import LANES
from yoin.generec.boltzmann.general import BoltzmannMachine
from yoin.generec.boltzmann.restricted import RestrictedBoltzmannMachine
from yoin.generec.graphs import Graph
from yoin.generec.kinase.network import KinaseNetwork
from yoin.generec.layered.calibration import OutputCalibration
from yoin.generec.layered.descent import Learner
from yoin.generec.layered.estimators import GeneRecClassifier, GeneRecRegressor
from yoin.generec.layered.moments import Moments
from yoin.generec.layered.network import LayeredNetwork
from yoin.generec.leabra.network import LeabraNetwork
from yoin.generec.leabra.trials import Traces, Wiring
from yoin.generec.predictive.kernel import Weights
from yoin.generec.predictive.network import PredictiveNetwork
from yoin.persistence.archive import Tree
from yoin.persistence.schema import (
    FEATURE_NAMES,
    FLAG,
    NUMBER,
    TEXT,
    VALUE,
    WHOLE,
    Array,
    ListOf,
    Maybe,
    Model,
    Pairs,
    Record,
    Schema,
    Sizes,
    require,
)


class _Network(Record):
    """Kernels do not check bounds, so the sizes must agree with the arrays."""

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        network = super().read(tree, sizes)
        weights, _, biases = network.starts()
        require(min(network.sizes) > 0 and network.sizes[0] == sizes["features"], "a size for the input and each layer")
        require(network.present is None or len(network.present) == weights[-1] - weights[1], "each backward weight")
        require(len(network.parameters) == biases[-1], f"{biases[-1]} parameters")
        return network


class _PaddedWeights(Record):
    """The same for a predictive network."""

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        weights = super().read(tree, sizes)
        count, width = weights.output.shape
        require(len(weights.context) <= width and not width % LANES, "padded rows of hidden units")
        require(len(weights.output_bias) == count + -count % LANES, "a padded bias for each symbol")
        return weights


_NAMES: dict[str, Schema] = {"target_names_in": ListOf(TEXT), **FEATURE_NAMES}

_LAYERED_SETTINGS = [
    *("hidden_layer_sizes", "rule", "max_iter", "batch_size", "solver", "learning_rate_init", "learning_rate"),
    *("alpha", "shuffle", "calibrate", "early_stopping", "validation_fraction", "n_iter_no_change", "tol", "clamp"),
    *("top_down", "backward", "backward_density", "inhibition", "settle_tol", "max_sweeps", "centre", "output"),
    *("init_scale", "scale", "random_state"),
]
_NETWORK = _Network(
    LayeredNetwork,
    {
        "sizes": ListOf(WHOLE),
        "parameters": Array("parameters"),
        "present": Maybe(Array(None, kinds="b")),
        "centres": ListOf(NUMBER),
        "output": TEXT,
        "top_down": NUMBER,
        "free_sweeps": WHOLE,
        "inhibition": Maybe(NUMBER),
        "tolerance": Maybe(NUMBER),
        "max_sweeps": WHOLE,
    },
)
_LAYERED: dict[str, Schema] = {
    "n_features_in": WHOLE,
    "centre": Array("features"),
    "scale": Array("features"),
    "running": Maybe(ListOf(Record(Moments, {"weight": NUMBER, "mean": Array(None), "deviation": Array(None)}))),
    "seed": WHOLE,
    "learner": Record(
        Learner, {"network": _NETWORK, "moments": Maybe(Array(2, "parameters")), "steps": WHOLE, "loss": NUMBER}
    ),
    "calibration": Maybe(Record(OutputCalibration, {"gain": NUMBER, "base": Array("outputs")})),
    "loss_curve": ListOf(NUMBER),
    "rows_seen": NUMBER,
}
_LAYERED_OPTIONAL: dict[str, Schema] = {"validation_scores": ListOf(NUMBER), **_NAMES}

_ASSOCIATOR_SETTINGS = ["hidden_layer_sizes", "top_down", "learning_rate", "max_iter", "tol", "random_state"]
_ASSOCIATOR: dict[str, Schema] = {
    "n_features_in": WHOLE,
    "n_outputs": WHOLE,
    "flat_target": FLAG,
    "error_curve": ListOf(WHOLE),
    "loss_curve": ListOf(NUMBER),
    "n_iter": WHOLE,
    "seed": WHOLE,
}
_GRAPH = Record(Graph, {"inputs": Pairs(WHOLE), "hidden": Pairs(WHOLE), "outputs": Pairs(WHOLE), "paths": VALUE})
_WIRING = Record(
    Wiring,
    {"graph": _GRAPH, "inhibition": ListOf(NUMBER), "expected": Array(None), "weights": ListOf(Array(None, None))},
)
_TRACES = Record(
    Traces,
    {
        "units": Array(None, None),
        "feedback": Array("layers"),
        "agreement": Array("layers"),
        "trials": WHOLE,
        "linear": ListOf(Array(None, None)),
        "momentum": ListOf(Array(None, None)),
        "norms": Array(None, None),
    },
)

_PREDICTIVE_WEIGHTS = _PaddedWeights(
    Weights,
    {
        "symbols": Array("symbols", "padded"),
        "context": Array(None, "padded"),
        "hidden_bias": Array("padded"),
        "output": Array("symbols", "padded"),
        "output_bias": Array(None),
    },
)

_BOLTZMANN_SETTINGS = ["n_components", "learning_rate", "batch_size", "max_iter", "random_state"]
_BOLTZMANN: dict[str, Schema] = {
    "n_features_in": WHOLE,
    "mean": Array("visible"),
    "seed": WHOLE,
    "intercept_visible": Array("visible"),
    "intercept_hidden": Array("hidden"),
    "n_iter": WHOLE,
}

MODELS = [
    Model(GeneRecClassifier, _LAYERED_SETTINGS, {**_LAYERED, "multilabel": FLAG, "classes": VALUE}, _LAYERED_OPTIONAL),
    Model(
        GeneRecRegressor,
        _LAYERED_SETTINGS,
        {**_LAYERED, "flat_target": FLAG, "target_centre": Array("outputs"), "target_scale": Array("outputs")},
        _LAYERED_OPTIONAL,
    ),
    Model(
        LeabraNetwork,
        [
            *_ASSOCIATOR_SETTINGS,
            "input_layer_sizes",
            "output_layer_sizes",
            "paths",
            "inhibition",
            "hebbian",
            "momentum",
            "reset",
            "shuffle",
        ],
        {**_ASSOCIATOR, "wiring": _WIRING, "traces": Maybe(_TRACES)},
        _NAMES,
    ),
    Model(KinaseNetwork, _ASSOCIATOR_SETTINGS, {**_ASSOCIATOR, "coefs": ListOf(Array(None, None))}, _NAMES),
    Model(
        PredictiveNetwork,
        ["hidden_units", "context", "top_down", "learning_rate", "rate_falls", "max_iter", "random_state"],
        {
            "classes": Array("symbols", kinds="biufU"),
            "units": WHOLE,
            "weights": _PREDICTIVE_WEIGHTS,
            "context": Array("padded"),
            "last_symbol": Array(1, kinds="biufU"),
            "loss_curve": ListOf(NUMBER),
        },
    ),
    Model(
        BoltzmannMachine,
        [*_BOLTZMANN_SETTINGS, "connections", "procedure", "noise"],
        {**_BOLTZMANN, "weights": Array("units", "units")},
        FEATURE_NAMES,
    ),
    Model(
        RestrictedBoltzmannMachine,
        _BOLTZMANN_SETTINGS,
        {**_BOLTZMANN, "components": Array("hidden", "visible"), "h_samples": Array(None, "hidden")},
        FEATURE_NAMES,
    ),
]
