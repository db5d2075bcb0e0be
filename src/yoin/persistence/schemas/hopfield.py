"""Hopfield memories."""

from yoin.hopfield.coding import Coding
from yoin.hopfield.memory import StoredMemory
from yoin.hopfield.network import HopfieldNetwork
from yoin.persistence.schema import FLAG, NUMBER, TEXT, WHOLE, Array, ListOf, Maybe, Model, Record

_CODING = Record(Coding, {"shape": ListOf(WHOLE, tuple), "dtype": TEXT, "low": Maybe(NUMBER), "high": Maybe(NUMBER)})
_MEMORY = Record(
    StoredMemory,
    {
        "rule": TEXT,
        "patterns": Array("patterns", "units"),
        "thresholds": Array("units"),
        "sharpness": NUMBER,
        "weights": Maybe(Array("units", "units")),
        "factor": Maybe(Array(None, "units")),
        "converged": FLAG,
    },
)

MODELS = [
    Model(
        HopfieldNetwork,
        ["rule", "update", "threshold", "max_iter", "tol", "degree", "beta", "match_contrast", "random_state"],
        {
            "seed": WHOLE,
            "patterns": Array(kinds="biuf"),
            "coding": _CODING,
            "memory": _MEMORY,
            "rule": TEXT,
            "columns": Maybe(ListOf(TEXT)),
        },
    )
]
