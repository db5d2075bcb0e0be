"""The Gram matrix of a regression's rows, which is most of the work in fitting a readout.

BLAS would need a centred copy of the rows first. This kernel centres them as it packs them for the
cache, and always uses the processor's widest vectors.
"""

import numpy as np
from numba import config
from numba.core.codegen import get_host_cpu_features

from yoin.numerics import Floats
from yoin.numerics.compiler import inline, kernel
from yoin.numerics.lanes import LANES, load, multiply_add, spread, store
from yoin.numerics.threads import map_on_threads
from yoin.numerics.vectors import aligned_zeros

_DEPTH = 192  # rows packed at a time: one panel of them fits the first-level cache
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_TILE = 8 if "+avx512f" in _FEATURES else 2  # as many running sums as the registers hold


def gram_matrix(shards: list[tuple[Floats, Floats]], shift: Floats) -> Floats:
    """The upper triangle of Z'Z, where Z's rows are [1, features - shift, targets] of all the shards."""
    side = 1 + len(shift) + shards[0][1].shape[1]
    panels = -(-side // LANES)

    def tiles_of(shard: tuple[Floats, Floats]) -> Floats:
        features, targets = (np.require(part, np.float64, ["C", "W"]) for part in shard)
        return _gram_tiles(features, shift, targets, panels)

    total, *others = map_on_threads(tiles_of, shards)
    for tiles in others:
        total += tiles
    gram = np.zeros((panels, LANES, panels, LANES))
    rows, columns = np.triu_indices(panels)
    gram[rows, :, columns, :] = total.reshape(-1, LANES, LANES)
    return gram.reshape(panels * LANES, -1)[:side, :side]


@inline
def _add_tile(packed: Floats, left: int, right: int, column: int, tiles: Floats, place: int) -> None:
    """Add the products of _TILE columns of one panel with all LANES columns of another."""
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0.0)
    for k in range(_DEPTH):
        values, row, at = load(packed, right + k), np.uint64(left + k), np.uint32(column)
        s0 = multiply_add(packed[row, at], values, s0)
        s1 = multiply_add(packed[row, at + 1], values, s1)
        if _TILE == 8:
            s2 = multiply_add(packed[row, at + 2], values, s2)
            s3 = multiply_add(packed[row, at + 3], values, s3)
            s4 = multiply_add(packed[row, at + 4], values, s4)
            s5 = multiply_add(packed[row, at + 5], values, s5)
            s6 = multiply_add(packed[row, at + 6], values, s6)
            s7 = multiply_add(packed[row, at + 7], values, s7)
    sums = (s0, s1, s2, s3, s4, s5, s6, s7)
    for offset in range(_TILE):
        store(tiles, place + offset, load(tiles, place + offset) + sums[offset])


@kernel
def _gram_tiles(features: Floats, shift: Floats, targets: Floats, panels: int) -> Floats:
    """The LANES x LANES tiles on and above the diagonal, one after another."""
    tiles = aligned_zeros(panels * (panels + 1) // 2 * LANES, LANES)
    packed, line = aligned_zeros(panels * _DEPTH, LANES), aligned_zeros(panels, LANES).ravel()
    line[0] = 1.0
    centred, scaled = line[1:], line[1 + len(shift) :]
    for first in range(0, len(features), _DEPTH):
        for k in range(_DEPTH):
            present = first + k < len(features)
            if present:
                row = features[first + k]
                for column in range(len(shift)):
                    centred[column] = row[column] - shift[column]
                for column in range(targets.shape[1]):
                    scaled[column] = targets[first + k, column]
            for panel in range(panels):
                store(packed, panel * _DEPTH + k, load(line, panel) if present else spread(0.0))
        place = 0
        for left in range(panels):
            for right in range(left, panels):
                for column in range(0, LANES, _TILE):
                    _add_tile(packed, left * _DEPTH, right * _DEPTH, column, tiles, place + column)
                place += LANES
    return tiles
