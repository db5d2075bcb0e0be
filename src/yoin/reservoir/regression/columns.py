"""What a regressor's X, known inputs and y hold, and how they line up as rows of input beside their targets."""

from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.names import column_names, in_column_order
from yoin._base.sequences import as_columns
from yoin._base.targets import target_sequences
from yoin.errors import InputError
from yoin.reservoir.regression.next_rows import find_sources


class TrainingRows(NamedTuple):
    """For each sequence, the rows of input, and what the output after each should be."""

    inputs: list[Floats]
    targets: list[Floats]  # NaN where there is none

    @property
    def longest(self) -> int:
        return int(np.argmax([len(sequence) for sequence in self.inputs]))


class ColumnRoles(NamedTuple):
    """What the first call of `partial_fit` had. A row of input is a row of X, and then the known inputs."""

    sources: Ints  # for each column of input, the output that is its next value, or -1
    known: int  # the number of known inputs
    outputs: int
    known_names: list[str] | None
    target_names: list[str] | None
    learns_next_row: bool  # there was no y, so the known inputs are those of the row to predict
    flat_target: bool  # the targets were 1-D

    @property
    def features(self) -> int:
        """The number of X's columns."""
        return len(self.sources) - self.known

    def shaped(self, values: Floats) -> Any:
        """Drop the last axis, of outputs, if the targets were 1-D."""
        return values[..., 0][()] if self.flat_target else values

    def input_rows(self, series: list[Floats], inputs: Any, several: bool) -> list[Floats]:
        """For prediction. If the known inputs of the last output's time are not there, those before are held."""
        ahead = int(self.learns_next_row)
        known = _known_sequences(inputs, series, several, self.known, self.known_names, spare=ahead)
        if self.known and ahead:
            known = [
                np.vstack([values[1:], values[-1:]])[: len(rows)] for rows, values in zip(series, known, strict=True)
            ]
        return list(map(_beside, series, known))

    def targets(self, y: Any, series: list[Floats], several: bool) -> list[Floats]:
        targets = target_sequences(y, series, several, self.target_names)
        if targets[0].shape[1] != self.outputs:
            raise InputError(f"y has {targets[0].shape[1]} columns, but the model has {self.outputs}.")
        return targets

    def later_rows(
        self, series: list[Floats], y: Any, inputs: Any, several: bool, last_target: Floats | None
    ) -> TrainingRows:
        """Of a later call of `partial_fit`, which continues from `last_target`, or with None starts anew."""
        if (y is None) != self.learns_next_row:
            raise InputError(f"The first call had {'no y' if self.learns_next_row else 'a y'}: go on in the same way.")
        known = _known_sequences(inputs, series, several, self.known, self.known_names)
        if y is not None:
            return TrainingRows(list(map(_beside, series, known)), self.targets(y, series, several))
        if last_target is not None:
            return TrainingRows([_beside(np.vstack([last_target, series[0][:-1]]), known[0])], series)
        return _next_rows(series, known)


def first_rows(series: list[Floats], X: Any, y: Any, inputs: Any, several: bool) -> tuple[ColumnRoles, TrainingRows]:
    """Of the first call of `partial_fit`. `series` is X, checked."""
    wanted = X if y is None else y
    known_names, target_names = _names(inputs, several), _names(wanted, several)
    known = _known_sequences(inputs, series, several, None, known_names)
    if y is None:
        rows, sources = _next_rows(series, known), np.arange(series[0].shape[1])
    else:
        rows = TrainingRows(list(map(_beside, series, known)), target_sequences(y, series, several, target_names))
        sources = find_sources(series[rows.longest], rows.targets[rows.longest])
    columns = ColumnRoles(
        sources=np.append(sources, np.full(known[0].shape[1], -1)),
        known=known[0].shape[1],
        outputs=rows.targets[0].shape[1],
        known_names=known_names,
        target_names=target_names,
        learns_next_row=y is None,
        flat_target=np.asarray(wanted[0] if several else wanted).ndim == 1,
    )
    return columns, rows


def known_rows(name: str, given: Any, rows: int, columns: int | None, names: list[str] | None) -> Floats:
    """At least `rows` rows of known inputs. A number, or a single row, is held constant."""
    values = as_columns(name, np.atleast_1d(given) if np.ndim(given) == 0 else in_column_order(name, given, names))
    if columns is not None and values.shape[1] != columns:
        if np.ndim(given) != 1 or len(values) != columns:
            raise InputError(
                f"{name} has {values.shape[1]} columns, but the model has {columns} known ones: give those."
            )
        values = values.T
    if len(values) == 1:
        return np.broadcast_to(values, (max(rows, 1), values.shape[1]))
    if len(values) < rows:
        raise InputError(f"{name} is too short: give {rows - len(values)} more rows, or one number to hold constant.")
    return values


def _known_sequences(
    given: Any, sequences: list[Floats], several: bool, columns: int | None, names: list[str] | None, spare: int = 0
) -> list[Floats]:
    """The known inputs for each of X's sequences: a row for each of its rows, and up to `spare` more."""
    if given is None:
        if columns:
            raise InputError(f"The model was fitted with {columns} known inputs: give them here too, as inputs=.")
        return [np.zeros((len(sequence), 0)) for sequence in sequences]
    if columns == 0:
        raise InputError("The model was fitted without inputs=: leave it out, and put all its columns in X.")
    if not several or np.isscalar(given):
        given = [given] * len(sequences)
    if len(given) != len(sequences):
        raise InputError(f"X is a list of {len(sequences)} sequences, so inputs must be a list of as many.")
    known = []
    for index, (sequence, values) in enumerate(zip(sequences, given, strict=True)):
        name = f"inputs[{index}]" if several else "inputs"
        known.append(known_rows(name, values, len(sequence), columns, names))
        columns = known[0].shape[1]
        if len(known[-1]) > len(sequence) + spare:
            raise InputError(f"{name} has {len(known[-1])} rows but X has {len(sequence)}: give one for each.")
    return known


def _next_rows(series: list[Floats], known: list[Floats]) -> TrainingRows:
    if min(map(len, series)) < 2:
        raise InputError("A sequence of 1 sample has no next row to learn: give at least two rows.")
    inputs = [_beside(rows[:-1], values[1:]) for rows, values in zip(series, known, strict=True)]
    return TrainingRows(inputs, [rows[1:] for rows in series])


def _names(values: Any, several: bool) -> list[str] | None:
    return column_names(values[0] if several and isinstance(values, list | tuple) else values)


def _beside(rows: Floats, known: Floats) -> Floats:
    return np.hstack([rows, known]) if known.shape[1] else rows
