"""Check a classifier's sequences and labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from yoin._base import Bools, Floats, Ints
from yoin._base.checks import finite
from yoin._base.ragged import offsets_of
from yoin._base.sequences import as_sequences, is_several
from yoin.errors import InputError


class Ragged(NamedTuple):
    """Sequences, one after another."""

    rows: Floats
    offsets: Ints

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def split(self) -> list[Floats]:
        return np.split(self.rows, self.offsets[1:-1])

    def only(self, kept: Bools) -> "Ragged":
        return Ragged(self.rows[np.repeat(kept, self.lengths)], offsets_of(self.lengths[kept]))

    def part(self, first: int, stop: int) -> "Ragged":
        offsets = self.offsets[first : stop + 1]
        return Ragged(self.rows[offsets[0] : offsets[-1]], offsets - offsets[0])


def ragged_sequences(estimator: Any, X: Any, reset: bool) -> Ragged:
    """X is several sequences, or a table with one in each row."""
    if not is_several(X):
        table = finite("X", validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=False))
        return Ragged(table.reshape(-1, 1), table.shape[1] * np.arange(len(table) + 1))
    # Checking many short sequences one by one takes longer than classifying them, so plain ones are checked together.
    is_plain = all(type(item) is np.ndarray and item.dtype.kind in "fiu" and item.size and item.ndim < 3 for item in X)
    if is_plain and len({item.shape[1:] for item in X}) == 1:
        rows = np.concatenate(list(X), dtype=np.float64)
        if np.isfinite(rows).all():
            return Ragged(rows.reshape(len(rows), -1), offsets_of([len(item) for item in X]))
    sequences = as_sequences("X", X, several=True)
    return Ragged(np.concatenate(sequences), offsets_of([len(sequence) for sequence in sequences]))


def has_step_labels(y: Any) -> bool:
    """Whether y holds a sequence of labels for each sequence. A column of labels does not."""
    items = y if isinstance(y, list | tuple) else np.atleast_1d(np.asarray(y))
    return bool(len(items) and np.ndim(items[0]) and any(np.size(item) > 1 for item in items))


def checked_labels(y: Any, lengths: Ints, for_each_step: bool) -> NDArray[Any]:
    """All the labels, one after another."""
    if for_each_step:
        parts = [np.ravel(labels) for labels in (y if isinstance(y, list | tuple) else np.asarray(y))]
        if [len(labels) for labels in parts] != lengths.tolist():
            raise InputError(
                "y's lengths differ from X's: give one label for each sequence, or one for each of its steps."
            )
        labels = np.concatenate(parts)
    else:
        labels = column_or_1d(y, warn=True)
        if len(labels) != len(lengths):
            raise InputError(f"X has {len(lengths)} sequences but y has {len(labels)} labels: give one for each.")
    check_classification_targets(finite("y", labels) if labels.dtype.kind == "f" else labels)
    return labels
