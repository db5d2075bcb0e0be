"""Layers in series, each driven by the state of the one before. A readout sees them all, and perhaps the input."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin._base.ragged import offsets_of
from yoin._base.sequences import split_like
from yoin.errors import InputError, RunError
from yoin.reservoir.kernels.blocks import OVERFLOW, BlockPart, all_states, block_rows, plan_blocks, stream_states
from yoin.reservoir.kernels.monomials import Monomials
from yoin.reservoir.kernels.serial import Chain, Stepper, WithInput
from yoin.reservoir.kernels.step import Network


class Stack(NamedTuple):
    """Its state is its layers' states, one after another, and then `passed` columns of input: all, or none."""

    layers: Sequence[Network | Monomials]
    passed: int = 0

    @property
    def size(self) -> int:
        return sum(layer.size for layer in self.layers) + self.passed

    @property
    def products(self) -> int:
        return sum(layer.products for layer in self.layers)

    @property
    def spans(self) -> list[slice]:
        """Where each layer's state lies."""
        return [slice(*ends) for ends in pairwise(offsets_of([layer.size for layer in self.layers]))]

    @property
    def lone_network(self) -> Network | None:
        """The reservoir, if there is nothing else."""
        first, *others = self.layers
        return first if isinstance(first, Network) and not others and not self.passed else None

    @property
    def is_float32(self) -> bool:
        return any(isinstance(layer, Network) and layer.weights.dtype == np.float32 for layer in self.layers)

    def in_float32(self) -> "Stack":
        return self._replace(layers=[each.in_float32() if isinstance(each, Network) else each for each in self.layers])

    def check(self, features: int) -> None:
        """The kernels trust that each layer has as many inputs as it is given, which an edit may have broken."""
        given = [features, *(layer.size for layer in self.layers[:-1])]
        if given != [layer.features for layer in self.layers] or self.passed not in (0, features):
            raise InputError("The layers of reservoir_ do not fit the input or one another: fit the model again.")

    def stepper(
        self, centre: Floats, scale: Floats, sources: Ints | None = None, limits: Floats | None = None
    ) -> Stepper:
        nested: Any = self.layers[-1]
        for layer in reversed(self.layers[:-1]):
            nested = Chain(layer, nested, layer.size)
        return Stepper(WithInput(nested) if self.passed else nested, self.size, centre, scale, sources, limits)

    def blocks(
        self, sequences: Sequence[Floats], states: Floats | None = None
    ) -> Iterator[tuple[list[BlockPart], Floats]]:
        """As `stream_states`."""
        if self.lone_network is not None:
            yield from stream_states(self.lone_network, sequences, states)
            return
        lengths = [len(sequence) for sequence in sequences]
        states = np.zeros((len(sequences), self.size)) if states is None else states
        with progress("Running the reservoir", sum(lengths)) as advance:
            for parts in plan_blocks(lengths, block_rows(sum(lengths), self.size, self.products)):
                pieces = [sequences[part.sequence][part.start : part.stop] for part in parts]
                block = self.states(pieces, states[parts[0].sequence : parts[-1].sequence + 1])
                yield parts, block
                advance(len(block))

    def run_on(self, sequence: Floats, state: Floats) -> None:
        """Move a (1, size) state on in place."""
        for _ in self.blocks([sequence], state):
            pass

    def states(self, sequences: Sequence[Floats], states: Floats | None = None) -> Floats:
        """As `all_states`."""
        states = np.zeros((len(sequences), self.size)) if states is None else states
        columns: list[Floats] = []
        inputs = list(sequences)
        for layer, span in zip(self.layers, self.spans, strict=True):
            if columns:
                inputs = split_like(columns[-1], inputs)
            if isinstance(layer, Network):
                columns.append(all_states(layer, inputs, states[:, span]))
            else:
                columns.append(_serial_states(layer, inputs, states[:, span]))
        if self.passed:
            columns.append(np.concatenate(sequences))
            states[:, -self.passed :] = [sequence[-1] for sequence in sequences]
        return columns[0] if len(columns) == 1 else np.hstack(columns)


def _serial_states(layer: Monomials, sequences: list[Floats], states: Floats) -> Floats:
    stepper = Stepper(layer, layer.size, np.zeros(layer.features), np.ones(layer.features))
    out, work = np.empty((sum(map(len, sequences)), layer.size)), stepper.new_work()
    for sequence, state, seen in zip(sequences, states, split_like(out, sequences), strict=True):
        if not stepper.record(np.ascontiguousarray(sequence, np.float64), np.array(state, ndmin=2), seen, work):
            raise RunError(OVERFLOW)
        state[:] = seen[-1]
    return out
