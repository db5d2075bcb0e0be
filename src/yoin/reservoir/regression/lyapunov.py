"""Lyapunov exponents of a closed loop, by Benettin's method: push an orthonormal frame through each step's Jacobian.

The Jacobian is never formed. Each layer says how a change in its last state and in its input changes its next state.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin._base.threads import serial_blas
from yoin.reservoir.kernels.monomials import Monomials
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.layers.tracing import slopes_of
from yoin.reservoir.regression.closed_loop import ClosedLoop

_BLOCK_VALUES = 2**17  # states held at a time, so that they stay in the cache
_ALIGNING_SHARE, _MAX_ALIGNING = 10, 500  # the frame's first steps do not count

Tangent = Callable[[int, Floats, Floats], Floats]  # from a step and the changes in the state and input, the next change


@serial_blas()
def exponents(loop: ClosedLoop, outputs: Floats, count: int) -> Floats:
    """The `count` largest, for each step, along the path on which the loop gave `outputs`."""
    network, sources = loop.predictor.network, loop.sources
    stack, state = network.stack, loop.start.state[: network.stack.size]
    before = np.vstack([loop.start.output, outputs[:-1]])
    rows = np.where(sources < 0, loop.known[: len(outputs)], before[:, sources])
    if network.fed_back:
        rows, sources = np.hstack([rows, before]), np.append(sources, np.arange(network.fed_back))
    rows = (rows - network.centre) / network.scale
    feedback = np.where(sources[:, None] < 0, 0.0, network.weights[sources] / network.scale[:, None])
    frame = np.linalg.qr(np.random.default_rng(0).standard_normal((stack.size, count)))[0]
    stretches, last, spans = np.empty((len(rows), count)), np.array([state]), stack.spans
    block_rows = max(1, _BLOCK_VALUES // stack.size)
    with progress("Following nearby paths", len(rows)) as advance:
        for first in range(0, len(rows), block_rows):
            inputs = rows[first : first + block_rows]
            path = np.vstack([last.copy(), stack.states([inputs], last)])
            layer_inputs = [inputs, *(path[1:, span] for span in spans[:-1])]
            tangents = [
                _tangent(*parts)
                for parts in zip(stack.layers, (path[:, span] for span in spans), layer_inputs, strict=True)
            ]
            for step in range(len(inputs)):
                changes = [feedback @ frame]
                for tangent, span in zip(tangents, spans, strict=True):
                    changes.append(tangent(step, frame[span], changes[-1]))
                frame, factor = np.linalg.qr(np.concatenate([*changes[1:], changes[0][: stack.passed]]))
                stretches[first + step] = factor.diagonal()
            advance(len(inputs))
    with np.errstate(divide="ignore"):  # a direction that is wiped out has an exponent of minus infinity
        growth = np.log(np.abs(stretches[min(len(rows) // _ALIGNING_SHARE, _MAX_ALIGNING) :]))
    return np.sort(growth.mean(axis=0))[::-1]


def _tangent(layer: Network | Monomials, path: Floats, inputs: Floats) -> Tangent:
    """`path` has the layer's state before the first of `inputs`, and after each."""
    if isinstance(layer, Monomials):
        return partial(_monomials_tangent, layer, _by_degree(layer), path[1:, :, None])
    indices = layer.columns.astype(np.int64), layer.row_starts.astype(np.int64)
    weights = sparse.csr_array((layer.weights.astype(np.float64), *indices), shape=(layer.size, layer.size))
    variables = np.array([path[:-1] @ weights.T, inputs @ layer.input_weights.T + layer.bias, path[:-1]])
    leak = layer.leak[: layer.size]
    with np.errstate(all="ignore"):  # on a branch of the cell that is not taken
        by_recurrent, by_drive, by_state = (leak * slopes_of(layer.cell, variables))[..., None]
    by_state += 1 - leak[:, None]

    def tangent(step: int, state: Floats, input_change: Floats) -> Floats:
        return (
            by_state[step] * state
            + by_recurrent[step] * (weights @ state)
            + by_drive[step] * (layer.input_weights @ input_change)
        )

    return tangent


def _by_degree(layer: Monomials) -> list[Ints]:
    """The products in groups, each of which needs only the groups before it."""
    degrees = np.ones(layer.size, np.int64)
    for product, factors in enumerate(layer.factors):
        degrees[layer.delayed + product] = degrees[factors].sum()
    return [np.flatnonzero(degrees == degree) for degree in range(2, degrees.max() + 1)]


def _monomials_tangent(
    layer: Monomials, groups: list[Ints], path: Floats, step: int, state: Floats, input_change: Floats
) -> Floats:
    change = np.concatenate([input_change, state[: -layer.features]])
    for entries in groups:
        left, right = layer.factors[entries - layer.delayed].T
        change[entries] = path[step, left] * change[right] + path[step, right] * change[left]
    return change
