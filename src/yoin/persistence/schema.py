"""The parts of a schema. Each turns a value into a plain tree, and checks it on the way back."""

import datetime
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset
from scipy import sparse

from yoin.errors import InputError
from yoin.persistence.archive import Tree

Sizes = dict[str, int]  # the named dimensions that a model's arrays have shown so far


class Schema(Protocol):
    def write(self, value: Any) -> Tree: ...

    def read(self, tree: Tree, sizes: Sizes) -> Any: ...


def require(condition: Any, expected: str) -> None:
    if not condition:
        raise ValueError(f"expected {expected}")


@dataclass
class Scalar:
    kinds: tuple[type, ...]

    def write(self, value: Any) -> Tree:
        return value.item() if isinstance(value, np.generic) else value

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        require(isinstance(tree, self.kinds), " or ".join(kind.__name__ for kind in self.kinds))
        return tree


FLAG, WHOLE, NUMBER, TEXT = Scalar((bool,)), Scalar((int,)), Scalar((float, int)), Scalar((str,))


class Array:
    """Of one of NumPy's `kinds`. Dimensions of one name agree within a model; with none, any shape will do."""

    def __init__(self, *dimensions: str | int | None, kinds: str = "f") -> None:
        self.dimensions, self.kinds = dimensions, kinds

    def write(self, value: Any) -> Tree:
        return np.asarray(value)

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        require(isinstance(tree, np.ndarray) and tree.dtype.kind in self.kinds, f"an array of kind {self.kinds}")
        if self.dimensions:
            require(tree.ndim == len(self.dimensions), f"{len(self.dimensions)} dimension(s)")
            for dimension, length in zip(self.dimensions, tree.shape, strict=True):
                wanted = sizes.setdefault(dimension, length) if isinstance(dimension, str) else dimension
                require(wanted in (None, length), f"a length of {wanted}, not {length}")
        return tree


class Sparse:
    """A CSR matrix."""

    def write(self, value: Any) -> Tree:
        rows = sparse.csr_array(value)
        return {
            "values": rows.data,
            "columns": rows.indices,
            "row_starts": rows.indptr,
            "shape": [*map(int, rows.shape)],
        }

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        matrix = sparse.csr_array((tree["values"], tree["columns"], tree["row_starts"]), shape=tuple(tree["shape"]))
        matrix.check_format()
        return matrix


@dataclass
class Maybe:
    schema: Schema

    def write(self, value: Any) -> Tree:
        return None if value is None else self.schema.write(value)

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        return None if tree is None else self.schema.read(tree, sizes)


@dataclass
class Versioned:
    """Something that can be made again. It is read only if the same `method` made it, and else comes back as None."""

    method: int
    schema: Schema

    def write(self, value: Any) -> Tree:
        return {"method": self.method, "content": self.schema.write(value)}

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        return self.schema.read(tree["content"], sizes) if tree["method"] == self.method else None


@dataclass
class ListOf:
    schema: Schema
    build: Callable[[list[Any]], Any] = list

    def write(self, value: Any) -> Tree:
        return [self.schema.write(item) for item in value]

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        require(isinstance(tree, list), "a list")
        return self.build([self.schema.read(item, sizes) for item in tree])


@dataclass
class Pairs:
    """A dictionary whose keys are the user's own names, as a list of pairs."""

    schema: Schema

    def write(self, value: Any) -> Tree:
        return [[VALUE.write(key), self.schema.write(item)] for key, item in value.items()]

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        return {VALUE.read(key, sizes): self.schema.read(item, sizes) for key, item in tree}


@dataclass
class At:
    """A field that its object holds in an `attribute` of another name, so that a rename need not change the file."""

    attribute: str
    schema: Schema

    def write(self, value: Any) -> Tree:
        return self.schema.write(value)

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        return self.schema.read(tree, sizes)


def _attributes(fields: Mapping[str, Schema], ending: str = "") -> dict[str, str]:
    """The attribute that holds each field: the one that `At` names, or else the field's name with that ending."""
    return {name: schema.attribute if isinstance(schema, At) else name + ending for name, schema in fields.items()}


@dataclass
class Record:
    """An object, as its `fields`. Each is held in the attribute of its own name, unless it is `At` another."""

    cls: type
    fields: Mapping[str, Schema]

    def write(self, value: Any) -> Tree:
        attributes = _attributes(self.fields)
        return {name: schema.write(getattr(value, attributes[name])) for name, schema in self.fields.items()}

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        attributes = _attributes(self.fields)
        values = {attributes[name]: value for name, value in _read_fields(self.fields, tree, sizes).items()}
        if issubclass(self.cls, tuple):
            return self.cls(**values)
        instance: Any = object.__new__(self.cls)
        vars(instance).update(values)
        return instance


class OneOf:
    """One of several records, which its `kind` names."""

    def __init__(self, **records: Record) -> None:
        self.records = records

    def write(self, value: Any) -> Tree:
        kind = next(kind for kind, record in self.records.items() if type(value) is record.cls)
        return {"kind": kind, **self.records[kind].write(value)}

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        return self.records[tree["kind"]].read({name: part for name, part in tree.items() if name != "kind"}, sizes)


@dataclass
class Model:
    """A public class: its settings, and its `learned` fields.

    Each of those is held in the attribute of its name plus "_", unless it is `At` another. A model that is not fitted
    has none of them, and a fitted one may lack the `optional` ones.
    """

    cls: type
    settings: list[str]
    learned: Mapping[str, Schema] = field(default_factory=dict)
    optional: Mapping[str, Schema] = field(default_factory=dict)

    def write(self, model: Any) -> Tree:
        state, fields = vars(model), {**self.learned, **self.optional}
        held = {name: attribute for name, attribute in _attributes(fields, "_").items() if attribute in state}
        return {
            "kind": self.cls.__name__,
            "settings": {name: VALUE.write(state[name]) for name in self.settings},
            "learned": {name: fields[name].write(state[attribute]) for name, attribute in held.items()},
        }

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        model = self.cls(**_read_fields(dict.fromkeys(self.settings, VALUE), tree["settings"], {}))
        if learned := tree["learned"]:
            fields = {**self.learned, **{name: schema for name, schema in self.optional.items() if name in learned}}
            attributes = _attributes(fields, "_")
            vars(model).update({attributes[name]: value for name, value in _read_fields(fields, learned, {}).items()})
        return model


def _read_fields(fields: Mapping[str, Schema], tree: Tree, sizes: Sizes) -> dict[str, Any]:
    require(isinstance(tree, dict), "a record")
    if odd := tree.keys() ^ fields.keys():
        raise ValueError(f"the field {min(odd)} is {'unknown' if min(odd) in tree else 'missing'}")
    values = {}
    for name, schema in fields.items():
        try:
            values[name] = schema.read(tree[name], sizes)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return values


def _schema_of(name: str) -> Model | None:
    """That of a public class, from its family's module in `schemas`. No other family is imported."""
    public = import_module("yoin")
    if name not in public.__all__ or not hasattr(getattr(public, name), "get_params"):
        return None
    family = getattr(public, name).__module__.split(".")[1]
    models = import_module(f"yoin.persistence.schemas.{family}").MODELS
    return next(model for model in models if model.cls.__name__ == name)


class AnyModel:
    def write(self, model: Any) -> Tree:
        schema = _schema_of(type(model).__name__)
        if schema is None or schema.cls is not type(model):
            raise InputError(f"A {type(model).__name__} cannot be saved: give one of yoin's models, then the path.")
        return schema.write(model)

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        schema = _schema_of(tree["kind"])
        if schema is None:
            raise ValueError(f"there is no model {tree['kind']!r:.40}")
        return schema.read(tree, {})


class Value:
    """Whatever a user may give as a setting or a name. What JSON lacks is an object whose one key names its kind."""

    def write(self, value: Any) -> Tree:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list | range):
            return [self.write(item) for item in value]
        if isinstance(value, tuple | set | frozenset):
            return {"tuple": [self.write(item) for item in value]}
        if isinstance(value, dict):
            return {"pairs": Pairs(self).write(value)}
        if sparse.issparse(value):
            return {"sparse": Sparse().write(value)}
        if hasattr(value, "get_params"):
            return {"model": MODEL.write(value)}
        if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.number | float)):
            return np.dtype(value).name
        if isinstance(value, np.random.Generator | np.random.RandomState):
            raise InputError("A model seeded with a generator cannot be saved: set random_state to a whole number.")
        if isinstance(value, datetime.date | pd.Period):
            return str(value)
        if isinstance(value, pd.offsets.BaseOffset | datetime.timedelta):
            return to_offset(value).freqstr
        if hasattr(value, "columns"):
            return {"table": Pairs(self).write(_cells_by_column(value))}
        if not hasattr(value, "__array__"):
            raise InputError(f"A model that holds a {type(value).__name__} cannot be saved: use numbers or text.")
        array = np.asarray(value)
        return {"objects": self.write(array.tolist())} if array.dtype == object else array

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        if isinstance(tree, list):
            return [self.read(item, sizes) for item in tree]
        if not isinstance(tree, dict):
            return tree
        [(kind, content)] = tree.items()
        schemas: dict[str, Schema] = {
            "model": MODEL,
            "objects": ListOf(self, lambda items: np.array(items, dtype=object)),
            "pairs": Pairs(self),
            "sparse": Sparse(),
            "table": Pairs(self),
            "tuple": ListOf(self, tuple),
        }
        value = schemas[kind].read(content, sizes)
        return pd.DataFrame(value) if kind == "table" else value


def _cells_by_column(table: Any) -> dict[Any, list[Any]]:
    """Of any library's data frame, with None for an empty cell."""
    from yoin.timeseries.layout.frames import as_pandas

    frame = as_pandas(table)
    frame = (frame.reset_index() if any(frame.index.names) else frame).astype(object)
    return {name: cells.where(cells.notna(), None).tolist() for name, cells in frame.items()}


MODEL, VALUE = AnyModel(), Value()
FEATURE_NAMES: dict[str, Schema] = {"feature_names_in": VALUE}  # scikit-learn's, for a model fitted on named columns
