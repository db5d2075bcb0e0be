"""Many arrays of different lengths, held as one array and its offsets."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from yoin._base import Bools, Ints


def offsets_of(lengths: Sequence[int] | Ints) -> Ints:
    """Where each part starts, and last where they all end."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, one after another."""
    return np.arange(lengths.sum()) + np.repeat(starts - offsets_of(lengths)[:-1], lengths)


def last_true(flags: Bools, before_first: int = 0) -> Ints:
    """For each place, that of the latest true flag up to it. Indexing by these fills gaps forward."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), before_first))


def joined(parts: list[Any]) -> Any:
    """Named tuples of arrays, perhaps nested, joined along the arrays' first axis."""
    if isinstance(parts[0], tuple):
        return type(parts[0])(*(joined(list(fields)) for fields in zip(*parts, strict=True)))
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def mapped(function: Callable[[Any], Any], arrays: Any) -> Any:
    """Such a tuple, with the function applied to each array."""
    if isinstance(arrays, tuple):
        return type(arrays)(*(mapped(function, field) for field in arrays))
    return function(arrays)


def taken(arrays: Any, places: Any) -> Any:
    """Such a tuple, with only those places of each array."""
    return mapped(lambda array: array[places], arrays)


def put(arrays: Any, places: Any, others: Any) -> None:
    """Set those places of each array of such a tuple, from another of the same kind."""
    if isinstance(arrays, tuple):
        for field, other in zip(arrays, others, strict=True):
            put(field, places, other)
    else:
        arrays[places] = others
