"""`Ridge` and `RLS`, and the running sums from which any readout goes on learning."""

from yoin.linear.ridge import StreamingRidge
from yoin.linear.ridge_estimator import Ridge
from yoin.linear.rls import RecursiveRidge
from yoin.linear.rls_estimator import RLS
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
    OneOf,
    Record,
)

SUMS = OneOf(
    ridge=Record(
        StreamingRidge,
        {
            "ridge": Maybe(NUMBER),
            "pooled": FLAG,
            "features": WHOLE,
            "rows": WHOLE,
            "shift": Array(None),
            "target_scale": Array("outputs"),
            "gram": Maybe(Array("side", "side")),
            "explained": Maybe(Array(None, "side")),
            "factor": Maybe(Array("side", "side")),
            "gram_is_safe": FLAG,
        },
    ),
    rls=Record(
        RecursiveRidge,
        {
            "ridge": NUMBER,
            "forgetting": NUMBER,
            "intercept": FLAG,
            "columns": Array(None, 16),
            "diagonal": Array(None),
            "weights": Array("outputs", None),
            "means": Array(None),
        },
    ),
)

MODELS = [
    Model(
        Ridge,
        ["ridge"],
        {
            "n_features_in": WHOLE,
            "target_names": VALUE,
            "sums": SUMS,
            "ridge": VALUE,
            "intercept": VALUE,
            "coef": Array(),
        },
        FEATURE_NAMES,
    ),
    Model(
        RLS,
        ["ridge", "forgetting", "fit_intercept"],
        {
            "n_features_in": WHOLE,
            "sums": SUMS,
            "errors": Array(),
            "coef": Array(),
            "intercept": VALUE,
            "target_names": Maybe(ListOf(TEXT)),
        },
        FEATURE_NAMES,
    ),
]
