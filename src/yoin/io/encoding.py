"""Turn a model's attributes into JSON plus a list of arrays, and back.

Any value that JSON lacks becomes an object with one key, which names its kind.
"""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

# The only classes that a file can name. The names are part of the format; the modules are not.
_CLASSES = {
    "Choice": "yoin.forecasting.ensemble",
    "Clock": "yoin.forecasting.calendars",
    "Coding": "yoin.hopfield.coding",
    "Columns": "yoin.forecasting.columns",
    "ESNClassifier": "yoin.reservoir.classifier",
    "ESNRegressor": "yoin.reservoir.regressor",
    "Ensemble": "yoin.forecasting.ensemble",
    "ErrorModel": "yoin.forecasting.intervals",
    "ExcitatoryInhibitory": "yoin.reservoir.cells",
    "Features": "yoin.io.features",
    "ForceNetwork": "yoin.force.rate",
    "Forecaster": "yoin.forecasting.forecaster",
    "GeneRecClassifier": "yoin.generec.estimators",
    "GeneRecRegressor": "yoin.generec.estimators",
    "Group": "yoin.forecasting.groups",
    "HopfieldNetwork": "yoin.hopfield.network",
    "LayeredNetwork": "yoin.generec.network",
    "Memory": "yoin.hopfield.memory",
    "Months": "yoin.forecasting.calendars",
    "Observations": "yoin.forecasting.observations",
    "Optimiser": "yoin.generec.optimisers",
    "RLS": "yoin.force.rls",
    "RateState": "yoin.force.rate_loop",
    "RecursiveRidge": "yoin.numerics.rls",
    "Request": "yoin.forecasting.groups",
    "Reservoir": "yoin.reservoir.reservoir",
    "Run": "yoin.force.records",
    "Series": "yoin.forecasting.series",
    "Settings": "yoin.forecasting.ensemble",
    "Spelling": "yoin.forecasting.observations",
    "SpikingForceNetwork": "yoin.force.spiking",
    "SpikingState": "yoin.force.spiking_loop",
    "Steps": "yoin.forecasting.calendars",
    "StreamingRidge": "yoin.numerics.ridge",
    "Timeline": "yoin.forecasting.timeline",
}
# Settings that older files lack, each with the value that keeps such a model as it was.
_LATER_SETTINGS = {"Reservoir": {"dtype": "float64"}}


def is_model(value: Any) -> bool:
    return _CLASSES.get(type(value).__name__) == type(value).__module__


def encode(value: Any, arrays: list[Any]) -> Any:
    """`value` as JSON, with its arrays appended to `arrays`."""

    def each(values: Any) -> list[Any]:
        return [encode(item, arrays) for item in values]

    if isinstance(value, np.generic):
        return encode(value.item(), arrays)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if is_model(value):
        attributes = {name: encode(item, arrays) for name, item in vars(value).items()}
        return {"object": [type(value).__name__, attributes]}
    if isinstance(value, list | range):
        return each(value)
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, dict):
        return {"dict": [each(pair) for pair in value.items()]}
    if sparse.issparse(value):
        rows = value.tocsr()
        return {"sparse": each([rows.data, rows.indices, rows.indptr, rows.shape])}
    if isinstance(value, np.random.Generator | np.random.RandomState):
        raise ValueError("A model seeded with a generator cannot be saved: set random_state to a whole number.")
    if not hasattr(value, "__array__"):
        raise ValueError(f"A model that holds a {type(value).__name__} cannot be saved: use numbers or text.")
    array = np.asarray(value)
    if array.dtype == object:
        return {"objects": each(array.tolist())}
    arrays.append(array)
    return {"array": len(arrays) - 1}


def decode(value: Any, read_array: Callable[[int], Any]) -> Any:
    if isinstance(value, list):
        return [decode(item, read_array) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind == "array":
        return read_array(content)
    if kind == "object":
        name, attributes = content
        instance = object.__new__(getattr(import_module(_CLASSES[name]), name))
        vars(instance).update({key: decode(item, read_array) for key, item in attributes.items()})
        for setting, usual in _LATER_SETTINGS.get(name, {}).items():
            vars(instance).setdefault(setting, usual)
        return instance
    builders: dict[str, Callable[[Any], Any]] = {
        "dict": dict,
        "float": float,
        "objects": lambda items: np.array(items, dtype=object),
        "sparse": lambda parts: sparse.csr_array(tuple(parts[:3]), shape=parts[3]),
        "tuple": tuple,
    }
    return builders[kind](decode(content, read_array))
