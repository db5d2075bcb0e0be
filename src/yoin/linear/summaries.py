"""Summarise a regression's rows Z = [1, features - shift, targets], as Z'Z or as the R of Z = QR.

BLAS and LAPACK would need a centred copy of the rows, and LAPACK's QR is slow on a tall one. These kernels
centre a few rows at a time as they pack them for the cache. A summary is kept as the LANES x LANES tiles on and
above its diagonal, row by row.
"""

import math
from collections.abc import Callable

import numpy as np

from yoin._base import Floats
from yoin._base.threads import map_on_threads
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, broadcast, load, multiply_add, store
from yoin._simd.tiles import add_crossed, subtract_product
from yoin._simd.vectors import aligned_zeros, padded

Shard = tuple[Floats, Floats]  # features and targets

_DEPTH = 128  # rows packed at a time: two panels of them fit the first-level cache
_STRIDE = _DEPTH + 1  # between panels: a power of two would have them all compete for the same cache lines
_NEGLIGIBLE = 1e-200  # a column with a smaller sum of squares is only the rounding of earlier rounding


def gram_matrix(shards: list[Shard], shift: Floats, explained: Floats) -> Floats:
    """The upper triangle of E'E, where E = Z - Z[:, : len(explained)] @ explained."""
    whole_tiles = padded(padded(explained.T).T) if explained.any() else np.zeros((0, LANES))

    def add(tiles: Floats, packed: Floats) -> None:
        _add_to_gram(tiles, packed, whole_tiles, np.empty((LANES, len(whole_tiles))))

    total, *others = _summaries(add, shards, shift)
    for tiles in others:
        total += tiles
    return _square(total, 1 + len(shift) + shards[0][1].shape[1])


def triangular_factor(shards: list[Shard], shift: Floats, weights: list[Floats] | None = None) -> Floats:
    """An upper triangular R with R'R = Z' diag(weights) Z, by Householder reflections. Each shard has its weights."""
    side = 1 + len(shift) + shards[0][1].shape[1]
    factors = _summaries(_add_to_factor, shards, shift, weights)
    while len(factors) > 1:
        pairs = list(zip(factors[::2], factors[1::2], strict=False))
        factors = map_on_threads(lambda pair: _merged(*pair, side), pairs) + factors[2 * len(pairs) :]
    return _square(factors[0], side)


def merged_factors(first: Floats, second: Floats) -> Floats:
    """The triangular factor of two such factors, one on top of the other."""
    return _square(_merged(_tiles(first), _tiles(second), len(first)), len(first))


def with_ridge(factor: Floats, features: int, ridge: float) -> Floats:
    """The triangular factor of the same rows, and of one more for each feature that penalises its weight."""
    penalty = np.zeros(len(factor))
    penalty[1 : 1 + features] = math.sqrt(ridge)
    return merged_factors(factor, np.diag(penalty))


def _summaries(
    add: Callable[[Floats, Floats], None], shards: list[Shard], shift: Floats, weights: list[Floats] | None = None
) -> list[Floats]:
    def summary(index: int) -> Floats:
        features, targets = (np.require(part, requirements=["C", "W"]) for part in shards[index])
        panels = math.ceil((1 + len(shift) + targets.shape[1]) / LANES)
        tiles, packed = aligned_zeros(panels * (panels + 1) // 2 * LANES, LANES), aligned_zeros(panels * _STRIDE, LANES)
        for first in range(0, len(features), _DEPTH):
            _pack(features[first : first + _DEPTH], shift, targets[first : first + _DEPTH], packed)
            if weights is not None:
                roots = np.sqrt(weights[index][first : first + _DEPTH])
                packed.reshape(panels, _STRIDE, LANES)[:, : len(roots)] *= roots[:, None]
            add(tiles, packed)
        return tiles

    return map_on_threads(summary, range(len(shards)))


def _merged(factor: Floats, other: Floats, side: int) -> Floats:
    """Take the other factor's rows into `factor`, and return it."""
    panels, place = math.ceil(side / LANES), 0
    packed = aligned_zeros(panels * _STRIDE, LANES)
    blocks = packed.reshape(panels, _STRIDE, LANES)[:, :_DEPTH].reshape(panels, -1, LANES, LANES)
    for first in range(0, panels, blocks.shape[1]):
        packed[:] = 0.0
        for row in range(first, min(first + blocks.shape[1], panels)):
            blocks[row:, row - first] = other.reshape(-1, LANES, LANES)[place : place + panels - row]
            place += panels - row
        _add_to_factor(factor, packed, first)
    return factor


def _square(tiles: Floats, side: int) -> Floats:
    panels = math.ceil(side / LANES)
    square = np.zeros((panels, LANES, panels, LANES))
    square.transpose(0, 2, 1, 3)[~np.tri(panels, k=-1, dtype=bool)] = tiles.reshape(-1, LANES, LANES)
    return square.reshape(panels * LANES, -1)[:side, :side]


def _tiles(square: Floats) -> Floats:
    panels = math.ceil(len(square) / LANES)
    whole = np.zeros((panels * LANES, panels * LANES))
    whole[: len(square), : len(square)] = square
    upper = whole.reshape(panels, LANES, panels, LANES).transpose(0, 2, 1, 3)[~np.tri(panels, k=-1, dtype=bool)]
    return np.ascontiguousarray(upper).reshape(-1, LANES)


@kernel
def _pack(features: Floats, shift: Floats, targets: Floats, packed: Floats) -> None:
    """Lay Z's rows out as panels of _DEPTH rows, with zeros below the last. Those to the right of Z stay zero."""
    # The panels between the first and the last ones hold features only, and are filled a whole row at a time.
    inner = max(0, (len(shift) + 1) // LANES - 1)
    head, tail = min(LANES - 1, len(shift)), (1 + inner) * LANES - 1
    for row in range(len(features)):
        values = features[row]
        packed[row, 0] = 1.0
        for column in range(head):
            packed[row, 1 + column] = values[column] - shift[column]
        for panel in range(inner):
            store(packed, (1 + panel) * _STRIDE + row, load(values[head:], panel) - load(shift[head:], panel))
        for column in range(len(shift) - tail):
            packed[(1 + inner) * _STRIDE + row, column] = values[tail + column] - shift[tail + column]
        for output in range(targets.shape[1]):
            place = 1 + len(shift) + output
            packed[place // LANES * _STRIDE + row, place % LANES] = targets[row, output]
    for row in range(len(features), _DEPTH):
        for panel in range(len(packed) // _STRIDE):
            store(packed, panel * _STRIDE + row, broadcast(0.0))


@kernel
def _add_to_gram(tiles: Floats, packed: Floats, explained: Floats, leading: Floats) -> None:
    """`leading` is scratch, for some rows of the columns that explain the others."""
    depth = len(explained)
    if depth:
        for first in range(0, _DEPTH, LANES):
            for row in range(LANES):
                for panel in range(depth // LANES):
                    store(leading[row], panel, load(packed, panel * _STRIDE + first + row))
            for panel in range(len(packed) // _STRIDE):
                corner = (panel * _STRIDE + first, 0)
                subtract_product(packed, corner, leading, (0, 0), explained, (0, panel * LANES), depth)
    place = 0
    for left in range(0, len(packed), _STRIDE):
        for right in range(left, len(packed), _STRIDE):
            add_crossed(tiles, (place, 0), packed, (left, 0), packed, (right, 0), _DEPTH)
            place += LANES


# Rows of the scratch: each reflection's first entry and its scale, a mask, then two tiles.
_HEADS, _SCALES, _LATER, _OVERLAPS, _AMOUNTS = 0, 1, 2, 3, 3 + LANES


def _add_to_factor(tiles: Floats, packed: Floats, skipped: int = 0) -> None:
    """Reflect the packed rows, whose first `skipped` panels are zero, into the factor. They are used up."""
    _reflect(tiles, packed, skipped, aligned_zeros(_AMOUNTS + LANES, LANES))


@kernel
def _reflect(tiles: Floats, packed: Floats, skipped: int, work: Floats) -> None:
    panels = len(packed) // _STRIDE
    place = (skipped * panels - skipped * (skipped - 1) // 2) * LANES
    for left in range(skipped * _STRIDE, len(packed), _STRIDE):
        _find_reflections(tiles, place, packed, left, work)
        place += LANES
        for right in range(left + _STRIDE, len(packed), _STRIDE):
            for column in range(LANES):
                store(work, _AMOUNTS + column, work[_HEADS, column] * load(tiles, place + column))
            add_crossed(work, (_AMOUNTS, 0), packed, (left, 0), packed, (right, 0), _DEPTH)
            # Each reflection also meets what the earlier ones of its panel have changed.
            for column in range(LANES):
                amount = load(work, _AMOUNTS + column)
                for earlier in range(column):
                    amount = multiply_add(-work[_OVERLAPS + column, earlier], load(work, _AMOUNTS + earlier), amount)
                amount *= work[_SCALES, column]
                store(work, _AMOUNTS + column, amount)
                store(tiles, place + column, multiply_add(-work[_HEADS, column], amount, load(tiles, place + column)))
            for row in range(0, _DEPTH, LANES):
                subtract_product(packed, (right + row, 0), packed, (left + row, 0), work, (_AMOUNTS, 0), LANES)
            place += LANES


@inline
def _find_reflections(tiles: Floats, place: int, packed: Floats, left: int, work: Floats) -> None:
    """Fold a panel into its tile on the diagonal, column by column.

    Reflection c is I - scale u u', where u is `head` in the tile's row c, and below it the panel's column c.
    """
    store(work, _LATER, broadcast(1.0))
    panel = packed[left : left + _DEPTH]
    for column in range(LANES):
        s0 = s1 = s2 = s3 = broadcast(0.0)
        for row in range(0, _DEPTH, 4):
            s0 = multiply_add(panel[row, column], load(panel, row), s0)
            s1 = multiply_add(panel[row + 1, column], load(panel, row + 1), s1)
            s2 = multiply_add(panel[row + 2, column], load(panel, row + 2), s2)
            s3 = multiply_add(panel[row + 3, column], load(panel, row + 3), s3)
        overlaps = (s0 + s1) + (s2 + s3)
        store(work, _OVERLAPS + column, overlaps)
        work[_LATER, column] = work[_HEADS, column] = work[_SCALES, column] = 0.0
        diagonal, squares = tiles[place + column, column], work[_OVERLAPS + column, column]
        if squares < _NEGLIGIBLE:
            continue
        reflected = -math.copysign(math.sqrt(diagonal * diagonal + squares), diagonal)
        head = diagonal - reflected
        work[_HEADS, column], work[_SCALES, column] = head, -1 / (reflected * head)
        amount = multiply_add(head, load(tiles, place + column), overlaps) * (load(work, _LATER) / (reflected * head))
        store(tiles, place + column, multiply_add(head, amount, load(tiles, place + column)))
        tiles[place + column, column] = reflected
        for row in range(_DEPTH):
            store(panel, row, multiply_add(panel[row, column], amount, load(panel, row)))
