"""FORCE as it is usually written, in NumPy and SciPy. No maintained package trains these networks."""

import numpy as np
from scipy import sparse
from scipy.linalg import blas


def rate_network(units, rng, gain=1.5, density=0.1):
    present = rng.random((units, units)) < density
    return sparse.csr_array(present * rng.normal(0, gain / np.sqrt(density * units), (units, units)))


def rls_update(inverse, rates):
    """Update one triangle of P in place, by BLAS, and return the new P r."""
    gain = blas.dsymv(1.0, inverse, rates)
    scale = 1 / (1 + rates @ gain)
    blas.dsyr(-scale, gain, a=inverse, overwrite_a=True)
    return scale * gain


def fit(units, target, ridge=0.1):
    rng = np.random.default_rng(0)
    weights, feedback, x = rate_network(units, rng), rng.uniform(-1, 1, units), rng.normal(0, 0.5, units)
    inverse, readout, rates, z = np.asfortranarray(np.eye(units) / ridge), np.zeros(units), np.tanh(x), 0.0
    for step, wanted in enumerate(target):
        x += 0.1 * (weights @ rates + feedback * z - x)
        rates = np.tanh(x)
        z = readout @ rates
        if step % 2 == 0:
            readout -= (z - wanted) * rls_update(inverse, rates)
    return readout


def generate(weights, feedback, readout, x, steps):
    output, rates = np.zeros(steps), np.tanh(x)
    z = readout @ rates
    for step in range(steps):
        x = x + 0.1 * (weights @ rates + feedback * z - x)
        rates = np.tanh(x)
        output[step] = z = readout @ rates
    return output


def fit_each_neuron(units, density, target, ridge=0.1):
    """Every unit learns its own synapses from the readout's error."""
    rng = np.random.default_rng(0)
    weights, x = rate_network(units, rng, density=density), rng.normal(0, 0.5, units)
    rows = [slice(*weights.indptr[unit : unit + 2]) for unit in range(units)]
    inverses = [np.asfortranarray(np.eye(row.stop - row.start) / ridge) for row in rows]
    inverse, readout, rates = np.asfortranarray(np.eye(units) / ridge), np.zeros(units), np.tanh(x)
    for step, wanted in enumerate(target):
        x += 0.1 * (weights @ rates - x)
        rates = np.tanh(x)
        if step % 2 == 0:
            error, heard = readout @ rates - wanted, rates[weights.indices]
            readout -= error * rls_update(inverse, rates)
            for row, own in zip(rows, inverses, strict=True):
                weights.data[row] -= error * rls_update(own, heard[row])
    return weights


def fit_full(units, target, ridge=0.1):
    rng = np.random.default_rng(0)
    teacher, feedback, x = rate_network(units, rng), rng.uniform(-1, 1, units), rng.normal(0, 0.5, units)
    inverse, learned = np.asfortranarray(np.eye(units) / ridge), np.zeros((units + 1, units), order="F")
    y, drive, currents = x.copy(), np.zeros(units), np.zeros(units + 1)
    for step, wanted in enumerate(target):
        x += 0.1 * (currents[1:] - x)
        y += 0.1 * (drive - y)
        rates, drive = np.tanh(x), teacher @ np.tanh(y) + feedback * wanted
        currents = learned @ rates
        if step % 2 == 0:
            errors = currents - np.append(wanted, drive)
            blas.dger(-1.0, errors, rls_update(inverse, rates), a=learned, overwrite_a=True)
    return learned


def spiking(net, steps):
    """A free run of a trained network of leaky integrate-and-fire neurons, in steps of 0.05 ms."""
    voltage, rest, rates, sources, static, static_sources = net.state_.variables.copy()
    sent, feedback, readout = np.ascontiguousarray(net.weights_.T), net.feedback_weights_[:, 0], net.readout_[0]
    dt, output = 5e-5, np.zeros(steps)
    rise, decay = np.exp(-dt / 0.002), np.exp(-dt / 0.02)
    for step in range(steps):
        output[step] = z = readout @ rates
        voltage += (rest <= 0) * (dt / 0.01) * (static + feedback * z - 40 - voltage)
        rest -= dt
        rates, static = rates * rise + sources * dt, static * rise + static_sources * dt
        sources *= decay
        static_sources *= decay
        for neuron in np.flatnonzero(voltage >= -40):
            voltage[neuron], rest[neuron] = -65, 0.002
            sources[neuron] += 25_000
            static_sources += 25_000 * sent[neuron]
    return output
