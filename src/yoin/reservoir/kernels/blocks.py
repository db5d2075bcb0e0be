"""Turn sequences of any number and length into blocks of states, keeping the lanes full.

A reservoir forgets its start, so one long sequence can be cut into pieces that run side by side from
a guessed state. Each piece is then run again from the end of the piece before it, until the two runs
merge. If they never do, the pieces run in order, so the result is always the serial one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin._base.ragged import ranges
from yoin._base.threads import map_on_threads
from yoin._simd.lanes import LANES
from yoin.errors import RunError
from yoin.reservoir.kernels.pieces import MIN_LANES, follow
from yoin.reservoir.kernels.step import Network

OVERFLOW = "The reservoir's states overflowed: scale the input or the weights down."

_BLOCK_STATES = 2**24  # 128 MB
_BLOCK_PRODUCTS = 2**32  # a second or two of serial work, after which Ctrl-C is heard
_BLOCK_ROWS = 2**16  # for a small reservoir, larger blocks are no quicker
_SHORTEST_PIECE = 128  # a shorter one would seldom forget its guessed start
_AMPLE_PIECE = 600  # long enough that mending its seam is a small part of the work
_THREAD_PRODUCTS = 2**22  # less work than this does not repay starting a thread
_SHRINK = 0.05  # mending in lanes goes on only while each round shrinks the gaps this much


class BlockPart(NamedTuple):
    """The rows `start` to `stop` of a sequence, which a block holds from its row `offset`."""

    sequence: int
    start: int
    stop: int
    offset: int

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.stop - self.start)


def row_places(parts: list[BlockPart], firsts: Ints) -> Ints:
    """Each of a block's rows' place in its sequence, where sequence i counts from `firsts[i]`."""
    sequences, starts, stops, _ = np.transpose(parts)
    return ranges(firsts[sequences] + starts, stops - starts)


def stream_states(
    network: Network,
    sequences: Sequence[Floats],
    states: Floats | None = None,
    out: Floats | None = None,
) -> Iterator[tuple[list[BlockPart], Floats]]:
    """Yield the states of all sequences in order, a block at a time, with the parts each block holds.

    `states` (sequences, units) gives the first states and is moved on in place; None starts from zero.
    The blocks are consecutive rows of `out`, or without it one buffer that is used again.
    """
    units, dtype, total = len(network.bias), network.weights.dtype, sum(map(len, sequences))
    size = block_rows(total, units if out is None else 1, network.products)
    buffer = np.empty((size, units), dtype) if out is None else out
    done, carried = 0, np.zeros(units)
    with progress("Running the reservoir", total) as advance:
        for parts in plan_blocks([len(sequence) for sequence in sequences], size):
            inputs = np.concatenate([sequences[part.sequence][part.start : part.stop] for part in parts])
            held = slice(parts[0].sequence, parts[-1].sequence + 1)
            initial = np.zeros((len(parts), units)) if states is None else states[held]
            if parts[0].start:
                initial[0] = carried
            block = buffer[0 if out is None else done :][: len(inputs)]
            bounds = np.array([part.offset for part in parts] + [len(inputs)])
            with np.errstate(over="ignore"):  # `_follow` reports what comes of it
                _fill_block(network, np.ascontiguousarray(inputs, dtype), bounds, initial.astype(dtype), block)
            initial[:] = block[bounds[1:] - 1]
            carried = initial[-1]
            yield parts, block
            done += len(inputs)
            advance(len(inputs))


def all_states(network: Network, sequences: Sequence[Floats], states: Floats | None = None) -> Floats:
    """The states of all sequences, one after another, as one array."""
    out = np.empty((sum(map(len, sequences)), len(network.bias)), network.weights.dtype)
    for _ in stream_states(network, sequences, states, out):
        pass
    return out


def block_rows(total: int, width: int, products: int) -> int:
    """How many of `total` rows to run at a time, if each holds `width` values and takes `products` multiplications."""
    most = max(1, min(_BLOCK_ROWS, _BLOCK_STATES // width, _BLOCK_PRODUCTS // products))
    return -(-total // -(-total // most))  # equal blocks, so that the last one fills the lanes too


def plan_blocks(lengths: list[int], size: int) -> Iterator[list[BlockPart]]:
    parts: list[BlockPart] = []
    filled = 0
    for sequence, length in enumerate(lengths):
        start = 0
        while start < length:
            stop = min(length, start + size - filled)
            parts.append(BlockPart(sequence, start, stop, filled))
            filled += stop - start
            start = stop
            if filled == size:
                yield parts
                parts, filled = [], 0
    if parts:
        yield parts


def _cut(bounds: Ints) -> tuple[Ints, Ints]:
    """Cut the parts between `bounds` into pieces: return each one's first row and its part."""
    lengths, rows = np.diff(bounds), bounds[-1]
    lanes = LANES * max(1, rows // (LANES * _AMPLE_PIECE))
    cuts = np.maximum(1, np.rint(lengths / max(_SHORTEST_PIECE, rows / lanes)).astype(np.int64))
    if cuts.sum() < 2 * MIN_LANES:
        cuts[:] = 1
    part = np.repeat(np.arange(len(lengths)), cuts)
    rank = np.arange(len(part)) - (np.cumsum(cuts) - cuts)[part]
    return bounds[part] + rank * lengths[part] // cuts[part], part


def _fill_block(network: Network, inputs: Floats, bounds: Ints, initial: Floats, out: Floats) -> None:
    starts, part = _cut(bounds)
    stops = np.append(starts[1:], len(inputs))
    _follow(network, inputs, starts, stops, initial[part], out, mend=False)

    has_seam = np.append(False, part[1:] == part[:-1])
    stale = has_seam.copy()
    worst_gap, forgets = 1.0, True
    while stale.any():
        after_stale = np.append(False, stale[:-1])
        pieces = np.flatnonzero(stale if forgets else stale & ~after_stale)
        gaps = _follow(network, inputs, starts[pieces], stops[pieces], out[starts[pieces] - 1], out, True)
        moved = np.zeros_like(stale)
        moved[pieces] = gaps != 0
        stale[pieces] = False
        stale[1:] |= moved[:-1] & has_seam[1:]
        forgets = forgets and gaps.max() < _SHRINK * worst_gap
        worst_gap = gaps.max()


def _follow(
    network: Network, inputs: Floats, starts: Ints, stops: Ints, initial: Floats, out: Floats, mend: bool
) -> Floats:
    """Run pieces in groups of like length, and return their gaps."""
    gaps = np.zeros(len(starts))

    def run(group: Ints) -> None:
        gaps[group] = follow(network, inputs, starts[group], stops[group], initial[group], out, mend)

    order = np.argsort(starts - stops, kind="stable")
    groups = [order[first : first + LANES] for first in range(0, len(order), LANES)]
    if (stops - starts).sum() * network.products < _THREAD_PRODUCTS:
        for group in groups:
            run(group)
    else:
        map_on_threads(run, groups)
    if not np.isfinite(out[stops - 1]).all():
        raise RunError(OVERFLOW)
    return gaps
