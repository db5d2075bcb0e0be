"""How near a reservoir's fit is to what the processor can do."""

import numba
import numpy as np
from reservoirs.speed import DENSITY, STEPS
from timing import best_times

import yoin
from yoin._simd.lanes import LANES, store
from yoin._simd.vectors import sparse_dot
from yoin.linear.summaries import gram_matrix, triangular_factor


@numba.njit
def products_alone(starts, columns, weights, state, out, steps):
    for _ in range(steps):
        for unit in range(len(state)):
            store(out, unit, sparse_dot(starts, columns, weights, unit, state))


def row(units):
    x = yoin.datasets.mackey_glass(STEPS)[:, None]
    reservoir = yoin.Reservoir(units=units, connections=round(DENSITY * units)).fit(x)
    network, states, shift, square = reservoir.network(), reservoir.transform(x), np.zeros(units), np.ones((1000, 1000))
    _, *scratch = network.scratch_in_lanes()
    took = best_times(
        {
            "states": lambda: reservoir.transform(x),
            "products": lambda: products_alone(*network[:3], *scratch, STEPS // LANES),
            "gram": lambda: gram_matrix([(states, x)], shift, np.zeros((1, units + 2))),
            "qr": lambda: triangular_factor([(states, x)], shift),
            "syrk": lambda: states.T @ states,
            "gemm": lambda: square @ square,
        }
    )
    work = STEPS * units**2 / 1e9
    rates = [work / took["gram"], 2 * work / took["qr"], work / took["syrk"], 2 / took["gemm"]]
    print(f"| {units} | {took['products'] / took['states']:.0%} | {' | '.join(f'{rate:.0f}' for rate in rates)} |")


def main():
    print(
        "| units | sparse product's share of states | Gram, GFlop/s | QR | BLAS on the same Gram | BLAS at its best |"
    )
    print("|---|---|---|---|---|---|")
    for units in (100, 500, 1000):
        row(units)
