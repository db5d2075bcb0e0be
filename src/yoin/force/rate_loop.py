"""The compiled loop of a rate network.

    tau dx/dt = -x + J r + U z + B u + noise,    r = tanh(x),    z = W r

A step advances x with the previous r and z, computes r and z, and then learns. In full-FORCE
there is no U z; J starts at zero and learns to match the drive d of a teacher that is driven by the target f:

    tau dy/dt = -y + d + B u,    d = J_teacher tanh(y) + U f + H hint
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yoin._base import Floats, Ints
from yoin._base.checks import real_number
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, broadcast, load, multiply_add, store, tanh, total
from yoin._simd.vectors import add_scaled, aligned_zeros, dot, padded, scalar_sparse_dot
from yoin.force.engine import NO_UNITS, Chunk, Engine
from yoin.force.plasticity import Plastic, adapt, plastic_neurons
from yoin.force.records import RateState
from yoin.force.sparse import sparse_rows
from yoin.linear.rls import absorb, correct, initial_factors

# What learns: W alone; W and, by the same change, each row of J; W and all of J, from a teacher;
# W and each plastic neuron, from the output's error; each plastic neuron alone, from a target for its own rate.
READOUT, RECURRENT, FULL, EACH_NEURON, INNATE = range(5)
STEPS_A_TAU = 10  # the papers' Euler step
TAUS_PER_OSCILLATION = 25  # what autotune aims for: periods of 20 to 50 tau are learned most reliably
_SPARSE_UP_TO = 0.2  # the density above which a dense product, which vectorises, is faster
_SINGLE_FROM = 400  # units: a larger dense J is read as float32, since a step is then bound by memory traffic
_NO_FACTORS = initial_factors(1, 1.0)
_NO_PLASTIC = plastic_neurons(np.zeros(0, dtype=np.uint64), NO_UNITS, 1.0)


class RateWeights(NamedTuple):
    """J is `dense` or, if that is empty, a CSR matrix. The other weights have one padded row for each source."""

    dense: NDArray[np.floating]
    row_starts: NDArray[np.uint64]
    columns: NDArray[np.uint16]
    values: Floats
    feedback: Floats
    inputs: Floats
    hints: Floats


def rate_weights(
    weights: Floats, feedback: Floats, inputs: Floats, hints: Floats, always_sparse: bool = False
) -> RateWeights:
    if always_sparse or np.count_nonzero(weights != 0) <= _SPARSE_UP_TO * weights.size:
        dense, rows = padded(weights[:0]), sparse_rows(weights)
    else:
        dense = padded(weights, np.float32 if len(weights) >= _SINGLE_FROM else np.float64)
        rows = sparse_rows(weights[:0])
    return RateWeights(dense, *rows, padded(feedback.T), padded(inputs.T), padded(hints.T))


def steps_a_sample(tau: float) -> int:
    """As many as keep each within a tenth of tau."""
    return math.ceil(STEPS_A_TAU / tau - 1e-9)


class RateEngine(Engine):
    state: RateState

    def __init__(
        self, wires: RateWeights, readout: Floats, state: RateState, tau: float, substeps: int, noise: float
    ) -> None:
        self.wires, self.state, self.first_x = wires, state, state.x.copy()
        self.tau, self.substeps, self.noise = tau, substeps, noise
        self.outputs, self.units = readout.shape
        self.readout, self.small_readout = padded(readout), 0.5 / math.sqrt(self.units)
        self.mode, self.factors, self.plastic = READOUT, _NO_FACTORS, _NO_PLASTIC
        self.teacher = padded(np.array([state.x, np.zeros(self.units)]))  # y and d

    def start_learning(self, mode: int, ridge: float, update_every: int, read_units: int | None = None) -> None:
        """Only the first `read_units` reach the readout."""
        self.mode, self.update_every, self.factors = mode, update_every, initial_factors(self.units, ridge)
        if read_units is not None:
            self.factors[1][read_units:] = 0  # a weight with no variance stays at zero
        if mode == FULL:  # J's rows learn just as the readout's do, so they join them
            self.readout = padded(np.zeros((self.outputs + self.units, self.units)))

    def make_plastic(self, senders: Ints, ridge: float) -> None:
        """Unit i learns the synapses of its first `senders[i]` senders. J must be sparse."""
        self.plastic = plastic_neurons(self.wires.row_starts, senders, ridge)

    def sparse_weights(self) -> Floats:
        """J as it now stands, as a full matrix."""
        weights = np.zeros((self.units, self.units))
        rows = np.repeat(np.arange(self.units), np.diff(self.wires.row_starts).astype(np.int64))
        weights[rows, self.wires.columns] = self.wires.values
        return weights

    def reset(self) -> None:
        self.state = RateState(self.first_x.copy(), np.zeros(self.outputs), self.state.noise)
        self.teacher[0, : self.units], self.teacher[1] = self.first_x, 0

    def work(self, learning: bool) -> int:
        updates = self.plastic.upper.size // self.update_every if learning else 0
        return self.units**2 + updates

    def advance(self, chunk: Chunk, learning: bool) -> tuple[Floats, Ints]:
        x, noise_steps, rate = padded(self.state.x), np.zeros((0, self.units)), 1 / (self.tau * self.substeps)
        if self.noise:
            rng = np.random.default_rng(0)
            rng.bit_generator.state = self.state.noise
            noise_steps = rng.standard_normal((len(chunk.updates), self.units))
            noise_steps *= self.noise * math.sqrt(2 * rate)
            self.state.noise = dict(rng.bit_generator.state)
        teacher = self.teacher if learning and self.mode == FULL else self.teacher[:0]
        moving = x, self.state.z, teacher, aligned_zeros(4, len(x))
        _run(self.wires, self.readout, *self.factors, self.plastic, *moving, noise_steps, chunk, rate, self.mode)
        self.state.x = x[: self.units]
        return np.zeros(0), NO_UNITS


def trained_engine(weights: list[Floats], state: RateState, tau: float, substeps: int, noise: float) -> RateEngine:
    """From J, U, B and W."""
    recurrent, feedback, inputs, readout = weights
    wires = rate_weights(recurrent, feedback, inputs, np.zeros((len(state.x), 0)))
    return RateEngine(wires, readout, state, tau, substeps, real_number("noise", noise))


@inline
def _recurrent(wires: RateWeights, rates: Floats, out: Floats) -> None:
    """out = J r."""
    dense, row_starts, columns, values = wires.dense, wires.row_starts, wires.columns, wires.values
    if not len(dense):
        for unit in range(len(row_starts) - 1):
            out[unit] = scalar_sparse_dot(row_starts, columns, values, unit, rates)
        return
    runs = len(rates) // LANES
    for unit in range(0, len(dense), 2):  # two rows at a time share their loads of the rates
        other = min(unit + 1, len(dense) - 1)
        first = second = broadcast(0.0)
        for run in range(runs):
            part = load(rates, run)
            first = multiply_add(load(dense, unit * runs + run), part, first)
            second = multiply_add(load(dense, other * runs + run), part, second)
        out[unit], out[other] = total(first), total(second)


@inline
def _add_sources(drive: Floats, weights: Floats, sources: Floats) -> None:
    for source in range(len(sources)):
        add_scaled(drive, sources[source], weights[source])


@inline
def _relax(x: Floats, drive: Floats, rate: float, rates: Floats) -> None:
    """Euler's step x += rate (drive - x), and r = tanh(x)."""
    for run in range(len(x) // LANES):
        moved = load(x, run) + rate * (load(drive, run) - load(x, run))
        store(x, run, moved)
        store(rates, run, tanh(moved))


@kernel
def _run(
    wires: RateWeights,
    readout: Floats,
    columns: Floats,
    diagonal: Floats,
    plastic: Plastic,
    x: Floats,
    z: Floats,
    teacher: Floats,
    work: Floats,
    noise_steps: Floats,
    chunk: Chunk,
    rate: float,
    mode: int,
) -> None:
    """Take the chunk's steps. `columns` and `diagonal` are RLS's factors, and `rate` is the step over tau."""
    units, outputs, substeps = noise_steps.shape[1], len(z), len(chunk.updates) // max(len(chunk.output), 1)
    rates, drive, gain, spare = work[0], work[1], work[2], work[3]
    _relax(x, x, 0.0, rates)
    for step in range(len(chunk.updates)):
        sample = step // substeps
        if mode == FULL:
            for unit in range(units):
                drive[unit] = dot(readout[outputs + unit], rates)
        else:
            _recurrent(wires, rates, drive)
            _add_sources(drive, wires.feedback, z)
        _add_sources(drive, wires.inputs, chunk.inputs[sample])
        if len(noise_steps):
            for unit in range(units):
                drive[unit] += noise_steps[step, unit] / rate
        _relax(x, drive, rate, rates)
        for output in range(outputs):
            chunk.output[sample, output] = z[output] = dot(readout[output], rates)
        for place, unit in enumerate(chunk.units):
            chunk.rates[sample, place] = rates[unit]

        if len(teacher):
            y, teacher_drive, teacher_rates = teacher[0], teacher[1], spare
            _add_sources(teacher_drive, wires.inputs, chunk.inputs[sample])
            _relax(y, teacher_drive, rate, teacher_rates)
            _recurrent(wires, teacher_rates, teacher_drive)
            _add_sources(teacher_drive, wires.feedback, chunk.targets[step])
            _add_sources(teacher_drive, wires.hints, chunk.hints[sample])
        if not chunk.updates[step]:
            continue

        target, errors = chunk.targets[step], spare
        if mode in (EACH_NEURON, INNATE):
            for unit in range(units):
                output = unit % outputs  # each neuron answers for one
                errors[unit] = rates[unit] - target[unit] if mode == INNATE else z[output] - target[output]
            adapt(plastic, wires.columns, wires.values, rates, errors)
        if mode == INNATE:
            continue
        scale = absorb(columns, diagonal, rates, gain)
        chunk.weight_change[sample] += correct(readout, z, target, gain, scale)
        if mode == FULL:
            for unit in range(units):
                row = readout[outputs + unit]
                add_scaled(row, scale * (teacher[1, unit] - dot(row, rates)), gain)
        elif mode == RECURRENT:  # the change is in J, so the next step already feels it
            for output in range(outputs):
                z[output] = dot(readout[output], rates)
