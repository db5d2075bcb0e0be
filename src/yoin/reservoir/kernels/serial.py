"""Rows one after another, each through every layer and the readout: streams, short calls and closed loops."""

import math
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import kernel
from yoin._simd.dispatch import compiled_method, specialised
from yoin._simd.lanes import LANES
from yoin._simd.vectors import unpadded_dot

# A layer is a named tuple with a `size`, and a method `advance(inputs, state, work)` that Numba can compile.
# It moves the state on in place, and may use the first three rows of `work`.
advance = compiled_method("advance")


class Chain(NamedTuple):
    """A layer of two layers, of which the second takes the first's new state as its input."""

    first: Any
    second: Any
    split: int  # where the second's state begins

    def advance(self, inputs: Floats, state: Floats, work: Floats) -> None:
        advance(self.first, inputs, state[: self.split], work)
        advance(self.second, state[: self.split], state[self.split :], work)


class WithInput(NamedTuple):
    """A layer whose state is followed by its input."""

    layer: Any

    def advance(self, inputs: Floats, state: Floats, work: Floats) -> None:
        split = len(state) - len(inputs)
        advance(self.layer, inputs, state[:split], work)
        for feature in range(len(inputs)):
            state[split + feature] = inputs[feature]


class Stepper:
    """A layer whose input is standardised by `centre` and `scale`.

    Given channel i is output `sources[i]` of the step before, or comes from the rows where that is -1. With `limits`
    (2, outputs), the outputs are also fed back through the state, as `FittedNetwork` describes. No types or shapes are
    checked: all arrays must be contiguous float64.
    """

    def __init__(
        self,
        layer: Any,
        size: int,
        centre: Floats,
        scale: Floats,
        sources: Ints | None = None,
        limits: Floats | None = None,
    ) -> None:
        self.size = size  # of the layer's state
        self.limits = np.zeros((2, 0)) if limits is None else np.array(limits, np.float64, order="C")
        sources = np.full(len(centre) - self.limits.shape[1], -1) if sources is None else sources.astype(np.int64)
        self._fixed = layer, np.array([centre, scale], dtype=np.float64), sources, self.limits
        self._work_shape = 4, max(size, len(centre)) + LANES
        self._kernel = specialised(_run, *self._fixed, _NO_ROWS, _NO_OUTPUTS, *[_NO_ROWS] * 6)

    def __reduce__(self) -> tuple[Any, ...]:
        layer, (centre, scale), sources, limits = self._fixed
        return Stepper, (layer, self.size, centre, scale, sources, limits)

    def new_work(self) -> Floats:
        return np.zeros(self._work_shape)

    def respond(
        self, weights: Floats, intercept: Floats, rows: Floats, states: Floats, out: Floats, work: Floats
    ) -> bool:
        """Fill `out[1:]`, going on from the outputs in `out[0]`, and say whether all was finite.

        `states` (streams, size) moves on in place, and the streams take the rows in turn. A row that is not finite
        is found before anything changes. `weights` is (outputs, size).
        """
        return self._kernel(*self._fixed, weights, intercept, rows, _NO_ROWS, states, _NO_ROWS, out, work)

    def record(self, rows: Floats, states: Floats, seen: Floats, work: Floats) -> bool:
        """The same with no readout, leaving the state after each row in `seen`."""
        return self._kernel(*self._fixed, _NO_ROWS, _NO_OUTPUTS, rows, _NO_ROWS, states, seen, _NO_ROWS, work)

    def run(
        self,
        weights: Floats,
        intercept: Floats,
        rows: Floats,
        measured: Floats,
        states: Floats,
        seen: Floats,
        out: Floats,
        work: Floats,
    ) -> bool:
        """Both at once. Where `measured` has a number, that is fed back. It and `seen` may have no rows."""
        return self._kernel(*self._fixed, weights, intercept, rows, measured, states, seen, out, work)


_NO_ROWS, _NO_OUTPUTS = np.zeros((0, 0)), np.zeros(0)


@kernel
def _run(
    layer: Any,
    scaling: Floats,
    sources: Ints,
    limits: Floats,
    weights: Floats,
    intercept: Floats,
    rows: Floats,
    measured: Floats,
    states: Floats,
    seen: Floats,
    out: Floats,
    work: Floats,
) -> bool:
    given, fed_back = len(sources), limits.shape[1]
    size, inputs, is_finite = states.shape[1] - fed_back, work[3][: given + fed_back], True
    for value in rows.flat:
        if not math.isfinite(value):
            return False
    for row in range(len(rows)):
        state = states[row % len(states)]
        layer_state = state[:size]
        for channel, source in enumerate(sources):
            inputs[channel] = rows[row, channel] if source < 0 else out[row, source]
        for output in range(fed_back):
            inputs[given + output] = state[size + output]
        for channel in range(len(inputs)):
            inputs[channel] = (inputs[channel] - scaling[0, channel]) / scaling[1, channel]
        advance(layer, inputs, layer_state, work)
        is_finite &= math.isfinite(unpadded_dot(layer_state, layer_state))
        for output in range(len(intercept)):
            out[row + 1, output] = unpadded_dot(weights[output], layer_state) + intercept[output]
        for output in range(fed_back):
            out[row + 1, output] = min(max(out[row + 1, output], limits[0, output]), limits[1, output])
            is_measured = len(measured) > 0 and math.isfinite(measured[row, output])
            state[size + output] = measured[row, output] if is_measured else out[row + 1, output]
        if len(seen):
            for entry in range(len(state)):
                seen[row, entry] = state[entry]
    return is_finite
