"""The loop over epochs that every model of the family trains in."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from yoin._base import Floats
from yoin._base.checks import whole_number
from yoin._base.progress import progress
from yoin.errors import InputError, setting

_MAX_WEIGHTS = 200_000_000  # 1.6 GB in float64
WORK_AT_ONCE = 200_000_000  # multiplications in one call of a kernel, which Ctrl-C cannot interrupt


def run_epochs(count: int, learn: Callable[[int], bool | None]) -> None:
    """Call `learn` with 0, 1, 2 and so on, `count` times or until it returns True."""
    with progress("Learning", count) as advance:
        for epoch in range(count):
            if learn(epoch):
                return
            advance(1)


def epoch_rng(seed: int, epoch: int) -> np.random.Generator:
    """An epoch's draws depend on its number alone, so a saved model goes on as the original would."""
    return np.random.default_rng([seed, epoch + 1])


def progress_at(epoch: int, epochs: int, steps: int) -> Floats:
    """The share of all the training that is done before each step of an epoch."""
    return (epoch + np.arange(steps) / steps) / epochs


def rate_share(done: Floats, falls_from: float = 0.0) -> Floats:
    """The share of the full learning rate: 1 until `falls_from` of the training is done, then linearly to 0."""
    return np.minimum(1.0, (1 - done) / (1 - falls_from))


def pieces(count: int, size: float, multiple: int = 1) -> Iterator[slice]:
    """Cut `count` rows into runs of at most `size`, but at least `multiple`, and always a multiple of that."""
    step = multiple * max(1, int(size) // multiple)
    return (slice(first, min(first + step, count)) for first in range(0, count, step))


def stack_sizes(inputs: int, hidden_layer_sizes: Any, outputs: int) -> list[int]:
    """The sizes of a stack of layers that are each fully connected to the next."""
    hidden = [whole_number("hidden_layer_sizes", size) for size in np.ravel(hidden_layer_sizes).tolist()]
    sizes = [inputs, *hidden, outputs]
    check_weights("hidden_layer_sizes", hidden_layer_sizes, sum(rows * columns for rows, columns in pairwise(sizes)))
    return sizes


def check_weights(name: str, value: Any, count: int) -> None:
    if count > _MAX_WEIGHTS:
        raise InputError(f"{setting(name, value)} makes over {_MAX_WEIGHTS:,} weights: use fewer units or columns.")
