"""Check a sequence of symbols, and number them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yoin._base import Ints
from yoin._base.checks import finite
from yoin.errors import InputError

Symbols = str | ArrayLike
_MAX_SYMBOLS = 20_000  # every step scores every symbol


def as_symbols(name: str, given: Symbols) -> NDArray[Any]:
    """A text is its characters. Anything else has one symbol for each item, or for each row of a single column."""
    if isinstance(given, str | bytes):
        symbols = np.array(list(given))
    else:
        symbols = np.asarray(given) if hasattr(given, "__array__") else np.array(given, dtype=object)
    if symbols.ndim == 2 and symbols.shape[1] == 1:
        symbols = symbols[:, 0]
    if symbols.ndim != 1 or not len(symbols):
        raise InputError(f"{name} has shape {symbols.shape}: give one sequence of symbols, or join several into one.")
    if symbols.dtype == object:
        symbols = _of_one_kind(name, symbols.tolist())
    if symbols.dtype.kind not in "biufU":
        raise InputError(f"{name} holds values of type {symbols.dtype}: give text or whole numbers.")
    if symbols.dtype.kind == "f" and (is_fraction := finite(name, symbols) % 1 != 0).any():
        row = is_fraction.argmax()
        raise InputError(f"{name} has {symbols[row]:g} at row {row}, which is no symbol: cut real values into bins.")
    return symbols


def alphabet_of(symbols: NDArray[Any]) -> NDArray[Any]:
    alphabet = np.unique(symbols)
    if len(alphabet) > _MAX_SYMBOLS:
        raise InputError(f"There are {len(alphabet):,} different symbols: merge rare ones, down to {_MAX_SYMBOLS:,}.")
    return alphabet


def codes_of(name: str, symbols: NDArray[Any], alphabet: NDArray[Any]) -> Ints:
    """Each symbol's place in the alphabet."""
    codes, is_known = np.zeros(len(symbols), np.int64), np.zeros(len(symbols), bool)
    if (symbols.dtype.kind == "U") == (alphabet.dtype.kind == "U"):
        codes[:] = np.searchsorted(alphabet, symbols).clip(max=len(alphabet) - 1)
        is_known = alphabet[codes] == symbols
    if not is_known.all():
        row = is_known.argmin()
        raise InputError(
            f"{name} has {symbols[row].item()!r} at row {row}, which is not among classes_: "
            "leave it out, or list every symbol as classes= when learning begins."
        )
    return codes


def _of_one_kind(name: str, items: list[Any]) -> NDArray[Any]:
    """NumPy would turn a number or a gap among words into a word."""
    kinds = str if isinstance(items[0], str) else (int, float, np.number, np.bool_)
    for row, item in enumerate(items):
        if not isinstance(item, kinds):
            raise InputError(f"{name} has {item!r:.40} at row {row}: give one sequence, all text or all whole numbers.")
    return np.array(items)
