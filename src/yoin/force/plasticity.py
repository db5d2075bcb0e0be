"""Recursive least squares in each neuron, over the rates q of its own senders.

    k = P_i q;    c = 1 / (1 + q.k);    P_i <- P_i - c k k';    J_i <- J_i - c e_i k

J keeps its pattern of zeros. As in `linear.rls`, P_i is held as U D U'. These matrices are small and many, so
sixteen neurons go side by side in vector lanes, and in float32, since an update is bound by memory traffic.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yoin._base import Floats, Ints, Singles
from yoin._simd.compiler import inline
from yoin._simd.lanes import LANES, broadcast, load, multiply_add, store
from yoin._simd.vectors import aligned_zeros
from yoin.errors import InputError

MAX_FACTOR_VALUES = 1_000_000_000  # 4 GB


class Plastic(NamedTuple):
    """The neurons that learn, in groups of LANES with about as many senders. The first three are (groups, LANES)."""

    neurons: Ints
    first_entries: Ints  # where a neuron's plastic synapses start among the values of J, which is a CSR matrix
    senders: Ints  # how many they are; the most come first, and a lane that is not used has none
    upper: Singles  # each group's U above the diagonal, column by column
    diagonal: Singles
    rates: Singles  # scratch, as is the next
    gain: Singles


def plastic_neurons(row_starts: NDArray[np.uint64], senders: Ints, ridge: float) -> Plastic:
    """The first `senders[i]` synapses in row i of J are plastic."""
    order = np.argsort(-senders, kind="stable")[: np.count_nonzero(senders)]
    columns = np.array([order, row_starts[order], senders[order]], dtype=np.int64)
    groups = math.ceil(len(order) / LANES)
    neurons, first_entries, counts = np.pad(columns, ((0, 0), (0, -len(order) % LANES))).reshape(3, groups, LANES)
    sizes = counts[:, 0]
    triangles = int(np.sum(sizes * (sizes - 1) // 2))
    if triangles * LANES > MAX_FACTOR_VALUES:
        raise InputError(
            f"RLS in each of {len(order):,} neurons with up to {sizes[0]:,} senders needs {triangles * LANES:,} "
            f"numbers, over the limit of {MAX_FACTOR_VALUES:,}: use fewer units or a lower density."
        )
    largest = int(sizes.max(initial=0))
    upper, diagonal, rates, gain = (
        aligned_zeros(rows, LANES, np.float32).view(np.float32)
        for rows in (triangles, int(sizes.sum()), largest, largest)
    )
    diagonal[:] = 1 / ridge
    return Plastic(neurons, first_entries, counts, upper, diagonal, rates, gain)


@inline
def _absorb(upper: Singles, diagonal: Singles, rates: Singles, gain: Singles, size: int) -> None:
    """Bierman's update of one group's factors. It leaves c k in `gain`."""
    divisor, first = broadcast(np.float32(1)), 0
    for column in range(size):
        # Two sums, so that a multiply-add need not wait for the one before it.
        even, odd = load(rates, column), broadcast(np.float32(0))
        for row in range(0, column - 1, 2):
            even = multiply_add(load(upper, first + row), load(rates, row), even)
            odd = multiply_add(load(upper, first + row + 1), load(rates, row + 1), odd)
        if column % 2:
            even = multiply_add(load(upper, first + column - 1), load(rates, column - 1), even)
        projection = even + odd
        share, step = load(diagonal, column) * projection, -1 * projection / divisor
        previous, divisor = divisor, multiply_add(share, projection, divisor)
        store(diagonal, column, load(diagonal, column) * previous / divisor)
        for row in range(column):
            entries, partial = load(upper, first + row), load(gain, row)
            store(upper, first + row, multiply_add(step, partial, entries))
            store(gain, row, multiply_add(share, entries, partial))
        store(gain, column, share)
        first += column
    scale = 1 / divisor
    for row in range(size):
        store(gain, row, scale * load(gain, row))


@inline
def adapt(plastic: Plastic, columns: NDArray[np.uint16], values: Floats, rates: Floats, errors: Floats) -> None:
    """Update each plastic neuron's P, and move its synapses among J's `values` against its error."""
    gathered, gain = plastic.rates, plastic.gain
    first_upper = first_diagonal = 0
    for group in range(len(plastic.neurons)):
        size = plastic.senders[group, 0]
        for sender in range(size):
            store(gathered, sender, broadcast(np.float32(0)))
        for lane in range(LANES):
            first = plastic.first_entries[group, lane]
            for sender, source in enumerate(columns[first : first + plastic.senders[group, lane]]):
                gathered[sender, lane] = rates[source]
        _absorb(plastic.upper[first_upper:], plastic.diagonal[first_diagonal:], gathered, gain, size)
        for lane in range(LANES):
            error, row = errors[plastic.neurons[group, lane]], values[plastic.first_entries[group, lane] :]
            for sender in range(plastic.senders[group, lane]):
                row[sender] -= error * gain[sender, lane]
        first_upper += size * (size - 1) // 2
        first_diagonal += size
