"""A problem as users hold it, as a sparse matrix and a label for each of its variables.

networkx's graphs and dimod's models are known by their methods, so neither package is needed.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from yoin._base import Floats
from yoin._base.checks import shaped, side_of
from yoin._base.names import in_column_order
from yoin.errors import InputError

MAX_SPINS = 5_000_000  # sixteen reads' spins and fields then take over a gigabyte
_ROUNDING = 1e-10  # the share of the largest entry by which a symmetric matrix may differ from its transpose

Entry = tuple[Hashable, Hashable, Any]


class Labelled(NamedTuple):
    matrix: sparse.csr_array
    labels: Sequence[Any]


class QuadraticModel(NamedTuple):
    """The energy v'Qv + linear'v + offset, where Q holds each pair once."""

    pairs: Labelled
    linear: Floats
    offset: float
    is_binary: bool  # whether v is 0 or 1, and not -1 or 1


def is_dimod_model(given: Any) -> bool:
    return hasattr(type(given), "to_numpy_vectors")


def quadratic_model(model: Any) -> QuadraticModel:
    labels = list(model.variables)
    _check_count("The model", labels)
    linear, (rows, columns, biases), offset = model.to_numpy_vectors(variable_order=labels)
    pairs = sparse.csr_array((biases.astype(np.float64), (rows, columns)), shape=(len(labels),) * 2)
    _check_finite("The model", pairs, labels)
    linear = shaped("The model's linear biases", linear.astype(np.float64), (len(labels),))
    return QuadraticModel(Labelled(pairs, labels), linear, float(offset), 0 in model.vartype.value)


def labelled_matrix(name: str, given: Any, *, symmetric: bool, more_labels: Iterable[Hashable] = ()) -> Labelled:
    """From a matrix, a table, a dict or a graph. The last two also get a variable for each of `more_labels`."""
    labels: Sequence[Any]
    if is_dimod_model(given):
        raise InputError(f"{name} is a dimod model, which has an energy of its own: give it to anneal or qubo.")
    if hasattr(given, "variables"):
        raise InputError(f"{name} is a {type(given).__name__}: of dimod's models, give a BinaryQuadraticModel.")
    if hasattr(given, "edges") and hasattr(given, "nodes"):
        labels = list(dict.fromkeys([*given.nodes, *more_labels]))
        matrix = _from_entries(name, list(given.edges(data="weight", default=1)), labels, symmetric)
    elif isinstance(given, Mapping) and not sparse.issparse(given):
        entries = _dict_entries(name, given)
        lone = [key for key, value in given.items() if isinstance(value, Mapping)]
        labels = list(dict.fromkeys([*lone, *(end for entry in entries for end in entry[:2]), *more_labels]))
        if all(isinstance(label, Integral) for label in labels):  # so that numbered variables keep their places
            labels = sorted(labels, key=int)
        matrix = _from_entries(name, entries, labels, symmetric)
    else:
        matrix, labels = _from_table(name, given)
    _check_finite(name, matrix, labels)
    return Labelled(_symmetric(name, matrix, labels) if symmetric else matrix, labels)


def in_label_order(name: str, given: Any, labels: Sequence[Any], default: float | None = None) -> Any:
    """The values of a dict or a pandas Series, with `default` for any that it lacks. Others go by position."""
    if not isinstance(given, Mapping):
        is_series = hasattr(given, "iloc") and given.ndim == 1
        if not (is_series and len(given) == len(labels) and set(given.index) == set(labels)):
            return given
        given = given.to_dict()
    known = set(labels)
    if unknown := [label for label in given if label not in known]:
        raise InputError(f"{name} names {unknown[0]!r:.40}, which is not a variable of the problem: leave it out.")
    if default is None and (missing := [label for label in labels if label not in given]):
        raise InputError(f"{name} lacks {missing[0]!r:.40}: give a value for every variable.")
    return [given.get(label, default) for label in labels]


def _from_table(name: str, given: Any) -> Labelled:
    labels: Sequence[Any] = range(side_of(name, given, MAX_SPINS))
    if hasattr(given, "columns") and set(getattr(given, "index", ())) == set(given.columns):
        labels = list(given.index)
        given = in_column_order(name, given, [str(label) for label in labels])
    matrix = sparse.csr_array(given, dtype=np.float64, copy=True)
    matrix.check_format()
    return Labelled(matrix, labels)


def _dict_entries(name: str, given: Mapping[Any, Any]) -> list[Entry]:
    entries: list[Entry] = []
    for key, value in given.items():
        if isinstance(value, Mapping):
            entries += [(key, other, weight) for other, weight in value.items()]
        elif isinstance(key, tuple) and len(key) == 2:
            entries.append((key[0], key[1], value))
        else:
            raise InputError(f"{name} has the key {key!r:.40}: give {{(u, v): weight}}, or {{u: {{v: weight}}}}.")
    return entries


def _from_entries(name: str, entries: list[Entry], labels: Sequence[Any], symmetric: bool) -> sparse.csr_array:
    """Repeated entries add up. If the matrix is `symmetric`, a pair that is given one way holds both ways."""
    _check_count(name, labels)
    for first, second, weight in entries:
        if not isinstance(weight, float | int | Real | np.bool_):
            raise InputError(f"{name} has {weight!r:.40} for {(first, second)!r:.80}: give a number.")
    place = {label: index for index, label in enumerate(labels)}
    rows, columns = (np.array([place[entry[end]] for entry in entries], np.int64) for end in (0, 1))
    weights = np.array([entry[2] for entry in entries], np.float64)
    if symmetric:
        is_one_way = ~np.isin(columns * len(labels) + rows, rows * len(labels) + columns)
        rows, columns = np.append(rows, columns[is_one_way]), np.append(columns, rows[is_one_way])
        weights = np.append(weights, weights[is_one_way])
    return sparse.csr_array((weights, (rows, columns)), shape=(len(labels),) * 2)


def _check_count(name: str, labels: Sequence[Any]) -> None:
    if not 0 < len(labels) <= MAX_SPINS:
        raise InputError(f"{name} has {len(labels):,} variables: give from 1 to {MAX_SPINS:,}.")


def _check_finite(name: str, matrix: sparse.csr_array, labels: Sequence[Any]) -> None:
    if not np.isfinite(matrix.data).all():
        entries, place = matrix.tocoo(), np.isfinite(matrix.data).argmin()
        pair = labels[entries.row[place]], labels[entries.col[place]]
        raise InputError(f"{name} has NaN or infinity at {pair!r:.80}: replace it.")


def _symmetric(name: str, matrix: sparse.csr_array, labels: Sequence[Any]) -> sparse.csr_array:
    if not (skew := matrix - matrix.T).nnz:
        return matrix
    skew = abs(skew).tocoo()
    if skew.data.max() > _ROUNDING * np.abs(matrix.data).max():
        i, j = skew.row[skew.data.argmax()], skew.col[skew.data.argmax()]
        raise InputError(
            f"{name} is not symmetric: {(labels[i], labels[j])!r:.80} is {matrix[i, j]:g} but "
            f"{(labels[j], labels[i])!r:.80} is {matrix[j, i]:g}. Give each pair one weight; "
            "if a matrix holds each pair once, pass W + W.T."
        )
    return (matrix + matrix.T) / 2
