"""Plain NumPy twins of the Hopfield kernels."""

import numpy as np


def storkey(patterns):
    units = patterns.shape[1]
    weights = np.zeros((units, units))
    for x in patterns:
        local = np.array(
            [
                [sum(weights[i, k] * x[k] for k in range(units) if k not in (i, j)) for j in range(units)]
                for i in range(units)
            ]
        )
        weights += (np.outer(x, x) - x[:, None] * local.T - local * x) / units
        np.fill_diagonal(weights, 0)
    return weights


def descend(energy, state, orders, sweeps):
    """Asynchronous descent, by the energy alone."""
    state = state.copy()
    for sweep in range(sweeps):
        for unit in orders[sweep % len(orders)]:
            flipped = np.where(np.arange(len(state)) == unit, -state, state)
            state = flipped if energy(flipped) < energy(state) - 1e-9 else state
    return state


def heat_bath(weights, cue, pull, noise):
    state = cue.copy()
    for kicks in noise:
        for unit, kick in enumerate(kicks):
            state[unit] = np.sign(weights[unit] @ state + pull * cue[unit] + kick)
    return state


def metropolis(weights, fields, states, temperatures, noise, seed):
    """`states` is (spins, 16), and the noise is looked up by the same generator as in the kernel."""
    states = states.copy()
    for temperature in temperatures:
        for spin in range(len(states)):
            seed = (seed * 6364136223846793005 + 1442695040888963407) % 2**64
            rise = 2 * states[spin] * (weights[spin] @ states + fields[spin])
            states[spin] *= np.where(rise < temperature * noise[seed >> 52 :][:16], -1, 1)
    return states
