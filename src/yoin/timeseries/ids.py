"""Part a table's rows by their ids."""

from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Ints
from yoin.timeseries.observations import as_written


def identified(frame: pd.DataFrame, names: list[Any]) -> tuple[Ints, list[Any]]:
    """Each row's place among the ids, or -1 if it has none, and those. Several columns make an id a tuple."""
    if not names:
        return np.zeros(len(frame), dtype=np.int64), [None]
    codes, parts = zip(*(_labels(frame[name]) for name in names), strict=True)
    if len(names) == 1:
        return codes[0], parts[0]
    named = np.logical_and.reduce([own >= 0 for own in codes])
    places = np.zeros(named.sum(), dtype=np.int64)
    for own, labels in zip(codes, parts, strict=True):
        places = pd.factorize(places * len(labels) + own[named])[0]
    firsts = np.flatnonzero(named)[np.unique(places, return_index=True)[1]]
    ids = zip(*([labels[code] for code in own[firsts]] for own, labels in zip(codes, parts, strict=True)), strict=True)
    every = np.full(len(frame), -1)
    every[named] = places
    return every, list(ids)


def _labels(column: pd.Series) -> tuple[Ints, list[Any]]:
    """7, 7.0 and "7" are one label, since they come to be written alike."""
    codes, distinct = pd.factorize(column)
    cells = distinct.tolist()
    kinds = set(map(type, cells))
    if kinds == {int} or (kinds == {str} and all(cells) and "".join(cells).isascii()):
        return codes, cells
    labels: dict[str, tuple[int, Any]] = {}
    places = []
    for cell in cells:
        label = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
        label = label if isinstance(label, str | int | float) else str(label)
        places.append(-1 if label == "" else labels.setdefault(as_written(label), (len(labels), label))[0])
    return np.array([*places, -1])[codes], [label for _, label in labels.values()]
