"""Reservoirs, and the estimators on them."""

from copy import copy
from typing import Any

from yoin.persistence.archive import Tree
from yoin.persistence.schema import (
    FEATURE_NAMES,
    FLAG,
    NUMBER,
    TEXT,
    VALUE,
    WHOLE,
    Array,
    Maybe,
    Model,
    Record,
    Sizes,
    Sparse,
)
from yoin.persistence.schemas.linear import SUMS
from yoin.reservoir.classification.calibration import PooledExamples
from yoin.reservoir.classifier import ESNClassifier
from yoin.reservoir.layers.cells import ExcitatoryInhibitory, SavedCell, formula_of
from yoin.reservoir.layers.nvar import NVAR
from yoin.reservoir.layers.reservoir import Reservoir
from yoin.reservoir.layers.tracing import as_lists, from_lists
from yoin.reservoir.regression.columns import ColumnRoles
from yoin.reservoir.regression.excerpts import Excerpts
from yoin.reservoir.regression.start_up import LazyStartUp, StartUp
from yoin.reservoir.regressor import ESNRegressor


class _Formula:
    def write(self, value: Any) -> Tree:
        return as_lists(value)

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        return from_lists(tree)


class _WithCell(Model):
    """A user's own cell is written as its formula, so that opening the file runs no code of theirs."""

    def write(self, model: Any) -> Tree:
        if callable(model.cell) and type(model.cell) not in [each.cls for each in MODELS]:
            model = copy(model)
            model.cell = as_lists(model.cell_ if hasattr(model, "cell_") else formula_of(model.cell))
        return super().write(model)

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        model = super().read(tree, sizes)
        if isinstance(model.cell, list):
            model.cell = SavedCell(from_lists(model.cell))
        return model


class _WithStartUp(Model):
    """The start-up readouts are fitted before they are written, so that a later release answers alike."""

    def write(self, model: Any) -> Tree:
        if hasattr(model, "start_up_") and model.start_up_.reach:
            model.start_up_.get(model.network())
        return super().write(model)


_COLUMNS = Record(
    ColumnRoles,
    {
        "sources": Array(None, kinds="i"),
        "known": WHOLE,
        "outputs": WHOLE,
        "known_names": VALUE,
        "target_names": VALUE,
        "learns_next_row": FLAG,
        "flat_target": FLAG,
    },
)
_EXAMPLES = Record(
    PooledExamples,
    {
        "features": Array("sequences", "features"),
        "members": Array("sequences", "outputs"),
        "weights": Array("sequences"),
    },
)
_EXCERPTS = Record(
    Excerpts,
    {
        "inputs": Array("excerpt rows", "features"),
        "targets": Array("excerpt rows", "outputs"),
        "stretches": Array("excerpt rows", kinds="i"),
        "ages": Array("excerpt rows", kinds="i"),
        "last_stretch": WHOLE,
        "next_age": WHOLE,
        "cutoff": NUMBER,
    },
)
_START_UP = Record(
    StartUp,
    {
        "edges": Array(None, kinds="i"),
        "columns": Array(None, kinds="i"),
        "weights": Array(None, None, "outputs"),
        "low": Array("outputs"),
        "high": Array("outputs"),
    },
)

MODELS = [
    Model(ExcitatoryInhibitory, ["a_exc", "b_exc", "a_inh", "b_inh", "drive"]),
    _WithCell(
        Reservoir,
        [
            *("units", "leak", "spectral_radius", "connections", "topology", "input_scale", "bias_scale", "cell"),
            *("plasticity", "plasticity_rate", "weights", "input_weights", "bias", "dtype", "random_state"),
        ],
        {
            "n_features_in": WHOLE,
            "cell": _Formula(),
            "weights": Sparse(),
            "input_weights": Array("units", "features"),
            "bias": Array("units"),
            "leak": Array("units"),
        },
        FEATURE_NAMES,
    ),
    Model(
        NVAR,
        ["delays", "degree", "stride"],
        {"n_features_in": WHOLE, "delayed": WHOLE, "factors": Array(None, 2, kinds="i")},
        FEATURE_NAMES,
    ),
    _WithStartUp(
        ESNRegressor,
        [
            *("reservoir", "tune", "feedback", "ridge", "noise", "washout", "scale"),
            *("passthrough", "readout", "forgetting", "random_state"),
        ],
        {
            "n_features_in": WHOLE,
            "columns": _COLUMNS,
            "reservoir": VALUE,
            "settings": VALUE,
            "held_out_errors": VALUE,
            "passed": WHOLE,
            "centre": Array("features"),
            "scale": Array("features"),
            "noise_scales": Array("features"),
            "noise_seed": WHOLE,
            "sums": SUMS,
            "lowest": Array("outputs"),
            "highest": Array("outputs"),
            "washout": WHOLE,
            "start_up": Record(LazyStartUp, {"reach": WHOLE, "excerpts": Maybe(_EXCERPTS), "fitted": Maybe(_START_UP)}),
            "state": Array("state"),
            "rest": Maybe(Array("state")),
            "last_target": Array("outputs"),
            "ridge": VALUE,
            "intercept": VALUE,
            "coef": Array(),
        },
        FEATURE_NAMES,
    ),
    Model(
        ESNClassifier,
        ["reservoir", "pooling", "ridge", "class_weight", "scale", "random_state"],
        {
            "channel_names": VALUE,
            "reservoir": VALUE,
            "takes_differences": FLAG,
            "centre": Array("channels"),
            "scale": Array("channels"),
            "pooling": TEXT,
            "thresholds": Array(None, None),
            "classes": VALUE,
            "class_count": Array("outputs"),
            "held": Maybe(_EXAMPLES),
            "feature_scale": Maybe(Array("features")),
            "sums": Maybe(SUMS),
            "ridge": NUMBER,
            "sharpness": Maybe(NUMBER),
            "intercept": Array("outputs"),
            "coef": Array("outputs", "features"),
        },
        {"n_features_in": WHOLE, **FEATURE_NAMES},
    ),
]
