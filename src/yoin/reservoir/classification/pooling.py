"""Sum up each sequence's states, unit by unit, for a classifier."""

from typing import Literal

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin._base.threads import map_on_threads
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, load, store, where_less
from yoin._simd.vectors import aligned_zeros
from yoin.errors import RunError
from yoin.reservoir.kernels.blocks import OVERFLOW
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.step import Network, step_lanes

Pooling = Literal["ppv", "counts", "last", "mean_last"]

THRESHOLDS = 6  # for each unit
_SAMPLES = 64  # states from which they are drawn
_LAST, _HIGHEST, _LOWEST, _COUNTS = range(4)  # the places of a unit's statistics
_CHUNK_PRODUCTS = 2**28  # the work between checks for Ctrl-C


def draw_thresholds(stack: Stack, rows: Floats, offsets: Ints, rng: np.random.Generator) -> Floats:
    """(units, THRESHOLDS): random quantiles of each unit's states, one from each equal part of their range."""
    stops = rng.integers(len(rows), size=_SAMPLES) + 1
    starts = offsets[np.searchsorted(offsets, stops) - 1]
    states = np.sort(statistics(stack, rows, starts, stops, np.zeros((stack.size, 0)))[:, _LAST], axis=0)
    between = (states[1:] + states[:-1]).T / 2
    quantiles = (np.arange(THRESHOLDS) + rng.random((stack.size, THRESHOLDS))) / THRESHOLDS
    return np.take_along_axis(between, (rng.permuted(quantiles, axis=1) * (_SAMPLES - 1)).astype(np.int64), axis=1)


def statistics(stack: Stack, rows: Floats, starts: Ints, stops: Ints, thresholds: Floats) -> Floats:
    """Of each sequence and unit: the last, highest and lowest state, and the steps above each threshold.

    The result is (sequences, 3 + thresholds, units), in float32. A lone reservoir's states are never written out.
    """
    out = np.zeros((len(starts), _COUNTS + thresholds.shape[1], stack.size), np.float32)
    with np.errstate(over="ignore"):
        if stack.lone_network is None:
            _from_blocks(stack, [rows[start:stop] for start, stop in zip(starts, stops, strict=True)], thresholds, out)
        else:
            _in_lanes(stack.lone_network, rows, starts, stops, thresholds, out)
    if not np.isfinite(out[:, :_COUNTS]).all():
        raise RunError(OVERFLOW)
    return out


def features(pooling: str, found: Floats, lengths: Ints) -> Floats:
    """From `statistics`. The thresholds' columns come last, so fewer thresholds give the first columns of more."""
    if pooling == "last":
        return found[:, _LAST]
    chosen = found[:, _HIGHEST:].copy()
    if pooling == "ppv":
        chosen[:, _COUNTS - _HIGHEST :] /= lengths[:, None, None].astype(np.float32)
    return chosen.reshape(len(found), -1)


def mean_and_last(stack: Stack, sequences: list[Floats]) -> Floats:
    total, last = np.zeros((2, len(sequences), stack.size))
    for parts, block in stack.blocks(sequences, last):
        for part in parts:
            total[part.sequence] += block[part.rows].sum(axis=0, dtype=np.float64)
    return np.hstack([total / [[len(sequence)] for sequence in sequences], last])


def _from_blocks(stack: Stack, sequences: list[Floats], thresholds: Floats, out: Floats) -> None:
    out[:, _HIGHEST], out[:, _LOWEST] = -np.inf, np.inf
    for parts, block in stack.blocks(sequences):
        for part in parts:
            found, states = out[part.sequence], block[part.rows]
            found[_LAST] = states[-1]
            found[_HIGHEST] = np.maximum(found[_HIGHEST], states.max(axis=0))
            found[_LOWEST] = np.minimum(found[_LOWEST], states.min(axis=0))
            for counts, levels in zip(found[_COUNTS:], thresholds.T, strict=True):
                counts += (states > levels).sum(axis=0)


def _in_lanes(network: Network, rows: Floats, starts: Ints, stops: Ints, thresholds: Floats, out: Floats) -> None:
    dtype = network.weights.dtype
    rows, thresholds = np.ascontiguousarray(rows, dtype), np.ascontiguousarray(thresholds, dtype)
    chunk = 2 * max(1, _CHUNK_PRODUCTS // (LANES * network.products))  # even, as the kernel swaps two states

    def run(group: Ints) -> None:
        firsts, lengths = starts[group], stops[group] - starts[group]
        running = aligned_zeros(network.size * out.shape[1], LANES, dtype).reshape(network.size, -1, LANES)
        running[:, _HIGHEST], running[:, _LOWEST] = -np.inf, np.inf
        scratch = network.scratch_in_lanes()
        for begin in range(0, lengths.max(), chunk):
            end = min(begin + chunk, lengths.max())
            _pool(network, rows, firsts, lengths, group, begin, end, thresholds, running, out, *scratch)

    order = np.argsort(starts - stops, kind="stable")
    groups = [order[first : first + LANES] for first in range(0, len(order), LANES)]
    with progress("Running the reservoir", len(groups)) as advance:
        for first in range(0, len(groups), 2 * LANES):
            advance(len(map_on_threads(run, groups[first : first + 2 * LANES])))


@kernel
def _pool(
    network: Network,
    rows: Floats,
    firsts: Ints,
    lengths: Ints,
    sequences: Ints,
    begin: int,
    end: int,
    thresholds: Floats,
    running: Floats,
    out: Floats,
    current: Floats,
    state: Floats,
    following: Floats,
) -> None:
    """Steps `begin` to `end` of a sequence in each lane. As one ends, its `running` statistics are copied to `out`."""
    units, kinds = running.shape[:2]
    for step in range(begin, end):
        for lane in range(len(lengths)):
            row = firsts[lane] + min(step, lengths[lane] - 1)
            for feature in range(len(current)):
                current[feature, lane] = rows[row, feature]
        step_lanes(network, current, state, following)
        state, following = following, state
        for unit in range(units):
            value, place = load(state, unit), unit * kinds
            highest, lowest = load(running, place + _HIGHEST), load(running, place + _LOWEST)
            store(running, place + _HIGHEST, where_less(highest, value, value, highest))
            store(running, place + _LOWEST, where_less(value, lowest, value, lowest))
            for level in range(kinds - _COUNTS):
                count = load(running, place + _COUNTS + level)
                store(running, place + _COUNTS + level, where_less(thresholds[unit, level], value, count + 1.0, count))
        for lane in range(len(lengths)):
            if step == lengths[lane] - 1:
                for unit in range(units):
                    running[unit, _LAST, lane] = state[unit, lane]
                    for kind in range(kinds):
                        out[sequences[lane], kind, unit] = running[unit, kind, lane]
