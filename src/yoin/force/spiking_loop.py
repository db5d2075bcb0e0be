"""The compiled loop of a spiking network, in seconds.

    I = bias + G W0 r + Q E z + Q B u,    z = phi r,    r' = -r / rise + h,    h' = -h / decay

A spike adds 1 / (rise decay) to its neuron's h. The current G W0 r goes through the same filter, so
only a spike's own column of W0 is ever read.
"""

import math
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from yoin._base import Floats, Ints
from yoin._simd.compiler import inline, kernel
from yoin._simd.vectors import add_scaled, aligned_zeros, dot, padded
from yoin.force.engine import Chunk, Engine
from yoin.force.records import SpikingState
from yoin.force.sparse import sparse_rows
from yoin.linear.rls import absorb, correct, initial_factors

_RISE, _DECAY, _REFRACTORY = 0.002, 0.02, 0.002  # Nicola and Clopath's synapse, and their LIF neuron's pause
_LIF, _IZHIKEVICH, _THETA = range(3)
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(12, -1, -1))


class Neuron(NamedTuple):
    """The settings of Nicola and Clopath (Nat. Commun. 8:2208, 2017), with rates in spikes/s throughout."""

    kind: int
    units: int
    bias: float
    static: float  # G
    feedback: float  # Q
    step: float
    update_interval: float
    ridge: float
    lowest: float  # of the first voltage
    highest: float
    peak: float
    reset: float


NEURONS = {
    # kind, units, bias, static, feedback, step, update_interval, ridge, lowest, highest, peak, reset
    "lif": Neuron(_LIF, 2000, -40.0, 0.04, 10.0, 5e-5, 2.5e-3, 2e5, -65.0, 30.0, -40.0, -65.0),
    "izhikevich": Neuron(_IZHIKEVICH, 1000, 1000.0, 5.0, 5000.0, 4e-5, 8e-4, 5e5, -60.0, 30.0, 30.0, -65.0),
    "theta": Neuron(_THETA, 1000, 0.0, 10.0, 1e4, 1e-5, 5e-4, 1e5, -math.pi, math.pi, math.pi, -math.pi),
}


class Synapses(NamedTuple):
    """G W0 by sending neuron, and Q E and Q B with one padded row for each source."""

    starts: NDArray[np.uint64]
    receivers: NDArray[np.uint32]
    values: Floats
    feedback: Floats
    inputs: Floats


class SpikingEngine(Engine):
    def __init__(
        self,
        neuron: Neuron,
        weights: tuple[Floats, Floats, Floats],
        readout: Floats,
        state: SpikingState,
        sample_time: float,
    ) -> None:
        static, feedback, inputs = weights
        row_starts, columns, values = sparse_rows(static)
        sent = sparse.csr_array((values, columns, row_starts), shape=static.shape).tocsc()
        indices = sent.indptr.astype(np.uint64), sent.indices.astype(np.uint32)
        self.synapses = Synapses(*indices, sent.data, padded(feedback.T), padded(inputs.T))
        self.neuron, self.state, self.sample_time = neuron, state, sample_time
        self.outputs, self.units = readout.shape
        self.readout, self.factors = padded(readout), initial_factors(1, 1.0)
        self.substeps = math.ceil(sample_time / neuron.step - 1e-6)
        self.step = sample_time / self.substeps
        self.update_every = round(neuron.update_interval / self.step)
        self.small_readout = 0.01 / math.sqrt(self.units)

    def settle(self, seconds: float) -> None:
        """Run with no input, and take where that ends as the first state."""
        samples = math.ceil(seconds / self.sample_time)
        self.first_state = self.free_run(samples, np.zeros((samples, len(self.synapses.inputs)))).state
        self.reset()

    def reset(self) -> None:
        self.state = deepcopy(self.first_state)

    def work(self, learning: bool) -> int:
        updates = self.units**2 // self.update_every if learning else 0
        return 20 * self.units + updates

    def advance(self, chunk: Chunk, learning: bool) -> tuple[Floats, Ints]:
        variables, recorded = padded(self.state.variables), np.isin(np.arange(self.units), chunk.units)
        arguments = self.readout, *self.factors, variables, self.state.z, recorded, chunk, self.step
        current, gain = aligned_zeros(2, variables.shape[1])
        spikes = np.empty(len(chunk.updates) * len(chunk.units), np.int64)
        count = _run(self.neuron, self.synapses, *arguments, current, gain, spikes)
        steps, units = np.divmod(spikes[:count], self.units)
        self.state.variables = variables[:, : self.units]
        return (self.steps_done + steps + 1) * self.step, units


@inline
def _cosine(angle: float) -> float:
    """Taylor's series, which vectorises, and is exact to 1e-12 up to a little beyond pi."""
    value = 0.0
    for coefficient in _COSINE:
        value = value * (angle * angle) + coefficient
    return value


@inline
def _integrate(kind: int, voltage: Floats, recovery: Floats, current: Floats, step: float) -> None:
    """One Euler step, with the constants of Nicola and Clopath.

    LIF:          10 ms v' = I - v, except while refractory
    Izhikevich:   250 v' = 2.5 (v + 60) (v + 19.2) - u + I,    u' = 0.01 (-2 (v + 60) - u),    in ms
    theta:        v' = 1 - cos v + pi^2 (1 + cos v) I
    """
    if kind == _LIF:
        for unit in range(len(voltage)):
            voltage[unit] += (recovery[unit] <= 0) * (step / 0.01) * (current[unit] - voltage[unit])
            recovery[unit] -= step
    elif kind == _IZHIKEVICH:
        for unit in range(len(voltage)):
            v, u = voltage[unit], recovery[unit]
            voltage[unit] = v + (1e3 * step / 250) * (2.5 * (v + 60) * (v + 19.2) - u + current[unit])
            recovery[unit] = u + (1e3 * step * 0.01) * (-2 * (v + 60) - u)
    else:
        for unit in range(len(voltage)):
            cosine = _cosine(voltage[unit])
            moved = voltage[unit] + step * (1 - cosine + math.pi**2 * (1 + cosine) * current[unit])
            voltage[unit] = max(moved, -math.pi)


@inline
def _filter(rate: Floats, source: Floats, step: float) -> None:
    rise, decay = math.exp(-step / _RISE), math.exp(-step / _DECAY)
    for unit in range(len(rate)):
        rate[unit] = rate[unit] * rise + source[unit] * step
        source[unit] *= decay


@kernel
def _run(
    neuron: Neuron,
    synapses: Synapses,
    readout: Floats,
    columns: Floats,
    diagonal: Floats,
    variables: Floats,
    z: Floats,
    recorded: NDArray[np.bool_],
    chunk: Chunk,
    step: float,
    current: Floats,
    gain: Floats,
    spikes: Ints,
) -> int:
    """List the recorded spikes, each as step * units + unit, and return their number."""
    units, substeps = len(recorded), len(chunk.updates) // max(len(chunk.output), 1)
    voltage, recovery, rates, sources = variables[0, :units], variables[1], variables[2], variables[3]
    static, static_sources = variables[4], variables[5]
    jump, count = 1 / (_RISE * _DECAY), 0
    for time in range(len(chunk.updates)):
        sample = time // substeps
        for unit in range(units):
            current[unit] = neuron.bias + static[unit]
        for output in range(len(z)):
            add_scaled(current, z[output], synapses.feedback[output])
        for source in range(len(synapses.inputs)):
            add_scaled(current, chunk.inputs[sample, source], synapses.inputs[source])
        _integrate(neuron.kind, voltage, recovery, current, step)
        _filter(rates, sources, step)
        _filter(static, static_sources, step)
        for unit in range(units):
            if voltage[unit] >= neuron.peak:
                voltage[unit] = neuron.reset
                recovery[unit] = _REFRACTORY if neuron.kind == _LIF else recovery[unit] + 200.0
                sources[unit] += jump
                for entry in range(synapses.starts[unit], synapses.starts[unit + 1]):
                    static_sources[synapses.receivers[entry]] += jump * synapses.values[entry]
                if recorded[unit]:
                    spikes[count] = time * units + unit
                    count += 1
        for output in range(len(z)):
            chunk.output[sample, output] = z[output] = dot(readout[output], rates)
        if chunk.updates[time]:
            scale = absorb(columns, diagonal, rates, gain)
            chunk.weight_change[sample] += correct(readout, z, chunk.targets[time], gain, scale)
        if (time + 1) % substeps == 0:
            for place, unit in enumerate(chunk.units):
                chunk.rates[sample, place] = rates[unit]
    return count
