"""Drive a reservoir with pieces of input, and record its states."""

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES
from yoin._simd.tiles import transpose
from yoin.reservoir.kernels.step import Network, step_alone, step_lanes

MIN_LANES = 3  # fewer pieces than this are quicker one at a time
# Of the largest state: rounding alone keeps two runs about this far apart.
_MERGED = {"float64": 4e-15, "float32": 5e-7}
_BRIEF = 2**19  # multiplications: so few do not repay compiling a second kernel
_CHECK_EVERY = 8  # steps between comparisons of two runs, each of which costs about as much as a step


def follow(
    network: Network, inputs: Floats, starts: Ints, stops: Ints, initial: Floats, out: Floats, mend: bool
) -> Floats:
    """Run up to LANES pieces: the rows `starts[i]` to `stops[i]` of `inputs`, from `initial[i]`, into those of `out`.

    With `mend`, `out` already holds a run from another start, and a piece stops as soon as it has
    merged with that run. Its entry in the result is then 0, and else the distance left at its end.
    """
    gaps, merged = np.zeros(len(starts)), _MERGED[out.dtype.name] * mend
    if len(starts) >= MIN_LANES or (stops - starts).max() * network.products < _BRIEF:
        current, state, following = network.scratch_in_lanes()
        state[:, : len(starts)] = initial.T
        rows = np.full(LANES, -1)
        rows[: len(starts)] = starts
        _follow_in_lanes(network, inputs, rows, stops, out, gaps, merged, current, state, following)
        return gaps
    for piece, part in enumerate(map(slice, starts, stops)):
        state, recurrent, drive = network.scratch_alone()
        state[: out.shape[1]] = initial[piece]
        gaps[piece] = _follow_alone(network, inputs[part], out[part], merged, state, recurrent, drive)
    return gaps


@inline
def _gap(state: Floats, recorded: Floats, merged: float) -> float:
    distance = size = 0.0
    for unit in range(len(recorded)):
        new, old = state[unit], recorded[unit]
        distance = abs(new - old) if abs(new - old) > distance else distance
        size = abs(new) if abs(new) > size else size
    return 0.0 if distance <= merged * size else distance / (size + distance)


@kernel
def _follow_in_lanes(
    network: Network,
    inputs: Floats,
    rows: Ints,
    stops: Ints,
    out: Floats,
    gaps: Floats,
    merged: float,
    current: Floats,
    state: Floats,
    following: Floats,
) -> None:
    """`rows` has each lane's place, or -1 once it has stopped."""
    units, count = len(state), len(stops)
    step, running = 0, count
    while running:
        for lane in range(count):
            for feature in range(len(current) if rows[lane] >= 0 else 0):
                current[feature, lane] = inputs[rows[lane], feature]
        step_lanes(network, current, state, following)
        state, following = following, state
        for lane in range(count if merged else 0):
            if rows[lane] >= 0 and (step % _CHECK_EVERY == 0 or rows[lane] == stops[lane] - 1):
                gaps[lane] = _gap(state[:, lane], out[rows[lane]], merged)
                rows[lane] = rows[lane] if gaps[lane] else -1
        for first in range(0, units - units % LANES, LANES):
            transpose(out, rows, state, first)
        step, running = step + 1, 0
        for lane in range(count):
            if rows[lane] >= 0:
                for unit in range(units - units % LANES, units):
                    out[rows[lane], unit] = state[unit, lane]
                rows[lane] = rows[lane] + 1 if rows[lane] + 1 < stops[lane] else -1
                running += rows[lane] >= 0


@kernel
def _follow_alone(
    network: Network, inputs: Floats, out: Floats, merged: float, state: Floats, recurrent: Floats, drive: Floats
) -> float:
    gap = 0.0
    for row in range(len(out)):
        step_alone(network, inputs[row], state, recurrent, drive)
        if merged and (row % _CHECK_EVERY == 0 or row == len(out) - 1):
            gap = _gap(state, out[row], merged)
            if not gap:
                break
        for unit in range(out.shape[1]):
            out[row, unit] = state[unit]
    return gap
