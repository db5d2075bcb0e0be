"""The search and the fit of a closed loop, as plain functions on arrays."""

import numpy as np

from yoin._base import Bools, Floats
from yoin._base.threads import serial_blas
from yoin.linear.ridge import StreamingRidge
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.kernels.washout import forgetting_time
from yoin.reservoir.layers.reservoir import Reservoir
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import USUAL, Hyperparameters
from yoin.reservoir.search.loop_search import search_loops
from yoin.reservoir.search.noise import noise_scales, with_noise
from yoin.reservoir.search.task import Task


def closed_loop_settings(
    rows: Floats,
    trusted: Bools | None = None,
    *,
    seed: int = 0,
    units: int = 300,
    effort: float = 1.0,
) -> Hyperparameters:
    """The settings with which a reservoir best continues the standardised `rows` (time, outputs) by itself.

    Rows that are not `trusted` are inputs, but not targets.
    The cost is about in proportion to `effort`, from 0.15 to 1, and falls faster with fewer `units`.
    """
    task = _loop_task(rows, trusted, seed)
    family = Family([Reservoir(units=units, random_state=seed)], task.inputs)
    return search_loops(family, task, {}, effort) or USUAL


@serial_blas()
def fit_closed_loop(
    settings: Hyperparameters,
    rows: Floats,
    trusted: Bools | None = None,
    *,
    seed: int = 0,
    units: int = 300,
) -> tuple[Network, Floats]:
    """A network with those settings, and its readout as a `Loop` takes it. Each seed gives another copy."""
    [inputs], [targets], sources, *_ = _loop_task(rows, trusted, seed)
    network = settings.reservoir(units, len(sources), seed).fit(inputs[:1]).network()
    stack = Stack([network])
    states = stack.states(with_noise([inputs], noise_scales(settings.noise, [inputs], sources), seed))
    kept = np.flatnonzero(~np.isnan(targets).any(axis=1))
    kept = kept[kept >= min(forgetting_time(stack, inputs), kept[-1] // 2)]
    sums = StreamingRidge(settings.ridge, units, rows.shape[1])
    sums.add(states[kept], targets[kept])
    readout = sums.solve()
    return network, np.vstack([readout.intercept, readout.weights])


def _loop_task(rows: Floats, trusted: Bools | None, seed: int) -> Task:
    targets = rows if trusted is None else np.where(trusted[:, None], rows, np.nan)
    return Task([rows[:-1]], [targets[1:]], np.arange(rows.shape[1]), seed)
