"""FORCE networks."""

from yoin.force.innate import InnateNetwork
from yoin.force.rate import ForceNetwork
from yoin.force.records import RateState, Run, SpikingState
from yoin.force.spiking import SpikingForceNetwork
from yoin.persistence.schema import (
    FLAG,
    NUMBER,
    TEXT,
    VALUE,
    WHOLE,
    Array,
    ListOf,
    Maybe,
    Model,
    Record,
    Schema,
)

_TRAINING = Record(
    Run,
    {
        "time": Array("samples", kinds="if"),
        "output": Array(),
        "units": Array("recorded units", kinds="i"),
        "rates": Array("samples", "recorded units"),
        "target": Array(),
        "weight_change": Array("samples"),
        "spike_times": Array("spikes"),
        "spike_units": Array("spikes", kinds="i"),
    },
)
_NETWORK: dict[str, Schema] = {
    "centre": Array("outputs"),
    "scale": Array("outputs"),
    "input_centre": Array("inputs"),
    "input_scale": Array("inputs"),
    "input_names": Maybe(ListOf(TEXT)),
    "n_hints": WHOLE,
    "reset": FLAG,
    "flat_target": FLAG,
    "seed": WHOLE,
    "attempt": WHOLE,
    "samples": WHOLE,
    "score": Maybe(NUMBER),
    "follows": Maybe(NUMBER),
    "period": Maybe(NUMBER),
    "residual": Maybe(NUMBER),
    "time_scale": Maybe(NUMBER),
    # Users may put any array in the place of these four, so the network checks them as it runs.
    "weights": VALUE,
    "feedback_weights": VALUE,
    "input_weights": VALUE,
    "readout": VALUE,
    "training": _TRAINING,
}
_RATE_NETWORK: dict[str, Schema] = {
    **_NETWORK,
    "tau": NUMBER,
    "substeps": WHOLE,
    "state": Record(RateState, {"x": Array("units"), "z": Array("outputs"), "noise": VALUE}),
}

MODELS = [
    Model(
        ForceNetwork,
        [
            *("units", "gain", "density", "ridge", "update_every", "tau", "learn", "noise", "autotune"),
            *("weights", "feedback_weights", "input_weights", "initial_state", "random_state"),
        ],
        _RATE_NETWORK,
    ),
    Model(
        InnateNetwork,
        ["units", "gain", "density", "plastic", "ridge", "tau", "noise", "max_trials", "random_state"],
        {**_RATE_NETWORK, "pulse_samples": WHOLE},
    ),
    Model(
        SpikingForceNetwork,
        ["neuron", "units", "gain", "feedback", "density", "ridge", "sample_time", "autotune", "random_state"],
        {
            **_NETWORK,
            "neuron": TEXT,
            "sample_time": NUMBER,
            "state": Record(SpikingState, {"variables": Array(6, "units"), "z": Array("outputs")}),
        },
    ),
]
