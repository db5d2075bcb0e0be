"""Kernels that drive a reservoir with pieces of input, and record its states.

A piece is the rows `starts[i]` to `stops[i]` of `inputs`, run from `initial[i]`; its states go to the
same rows of `out`. With `mend`, `out` already holds a run from another start, and a piece stops as
soon as it has merged with that run. `gaps[i]` then gets 0, or else the distance left at its end.
"""

import numpy as np

from yoin.numerics import Floats, Ints
from yoin.numerics.compiler import inline, kernel
from yoin.numerics.lanes import LANES
from yoin.numerics.vectors import aligned_zeros
from yoin.reservoir.step import Network, step_alone, step_lanes

_MERGED = 4e-15  # of the largest state: rounding alone keeps two runs about this far apart
_CHECK_EVERY = 8
_TILE = 64  # units whose lanes stay in the first-level cache while they are copied out


@inline
def _gap(state: Floats, recorded: Floats) -> float:
    distance = size = 0.0
    for unit in range(len(recorded)):
        distance = max(distance, abs(state[unit] - recorded[unit]))
        size = max(size, abs(state[unit]), abs(recorded[unit]))
    return 0.0 if distance <= _MERGED * size else distance / size


@kernel
def follow_in_lanes(
    network: Network,
    inputs: Floats,
    starts: Ints,
    stops: Ints,
    initial: Floats,
    out: Floats,
    gaps: Floats,
    mend: bool,
) -> None:
    """Run up to LANES pieces side by side."""
    units, features, count = out.shape[1], inputs.shape[1], len(starts)
    state, following = aligned_zeros(units, LANES), aligned_zeros(units, LANES)
    current = aligned_zeros(features, LANES)
    lengths = np.empty(count, np.int64)
    for lane in range(count):
        lengths[lane] = stops[lane] - starts[lane]
        for unit in range(units):
            state[unit, lane] = initial[lane, unit]

    step, running = 0, count
    while running:
        for lane in range(count):
            if step < lengths[lane]:
                for feature in range(features):
                    current[feature, lane] = inputs[starts[lane] + step, feature]
        step_lanes(network, current, state, following)
        state, following = following, state

        running = 0
        for lane in range(count):
            last = lengths[lane] - 1
            if mend and step <= last and (step % _CHECK_EVERY == 0 or step == last):
                gaps[lane] = _gap(state[:, lane], out[starts[lane] + step])
                if gaps[lane] == 0.0:
                    lengths[lane] = step
            running += step + 1 < lengths[lane]
        for first in range(0, units, _TILE):
            for lane in range(count):
                if step < lengths[lane]:
                    row = np.uint64(starts[lane] + step)
                    for unit in range(np.uint64(first), np.uint64(min(first + _TILE, units))):
                        out[row, unit] = state[unit, lane]
        step += 1


@kernel
def follow_alone(
    network: Network,
    inputs: Floats,
    starts: Ints,
    stops: Ints,
    initial: Floats,
    out: Floats,
    gaps: Floats,
    mend: bool,
) -> None:
    """Run the pieces one after another."""
    units = out.shape[1]
    work = aligned_zeros(3, len(network.leak))
    state, recurrent, drive = work[0], work[1], work[2]
    for piece in range(len(starts)):
        for unit in range(units):
            state[unit] = initial[piece, unit]
        for row in range(starts[piece], stops[piece]):
            step_alone(network, inputs[row], state, recurrent, drive)
            if mend and (row % _CHECK_EVERY == 0 or row == stops[piece] - 1):
                gaps[piece] = _gap(state, out[row])
                if gaps[piece] == 0.0:
                    break
            for unit in range(units):
                out[row, unit] = state[unit]
