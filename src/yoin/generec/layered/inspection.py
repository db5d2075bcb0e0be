"""Look inside a network: the course of its phases, and how its updates compare with the true gradient."""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from yoin._base import Floats
from yoin._simd.vectors import padded
from yoin.errors import RunError
from yoin.generec import Array
from yoin.generec.layered.inputs import DenseMinibatch
from yoin.generec.layered.network import LayeredNetwork
from yoin.generec.layered.phases import Contraster, Settler
from yoin.generec.records import Phase, Settling, layer_names

_TIGHT, _MAX_SWEEPS = 1e-12, 5000  # the true gradient holds at the fixed point, so that is found to near rounding


def settling(network: LayeredNetwork, inputs: Array, target: Array | None, clamp: float) -> Settling:
    """Each phase is run a sweep at a time, until it settles."""
    settler = Settler(replace(network, tolerance=network.tolerance or 1e-6, max_sweeps=1), len(inputs))
    settler.start(DenseMinibatch(inputs))

    def phase(order: list[int], wanted: Array, clamp: float) -> Phase:
        states: list[list[Array]] = []
        settled = False
        while not settled and len(states) < network.max_sweeps:
            settled = settler.run(np.array(order, np.int64), settler.state, wanted, clamp, settler.output_net)
            states.append(settler.activities())
        energies = np.array([energy(network, inputs, state) for state in states])
        return Phase([np.array(layer) for layer in zip(*states, strict=True)], energies, settled)

    minus = phase(settler.upward, settler.output_net, 0.0)
    plus = None if target is None else phase(settler.upward[::-1], padded(target, inputs.dtype), clamp)
    return Settling(minus, plus, layer_names(len(network.kinds)), "sweep")


def energy(network: LayeredNetwork, inputs: Array, state: list[Array]) -> Array:
    """For each sample. With tied weights, no update of a free or a fully clamped network raises it.

    E = sum over layers l of top_down^(l - L) (potential(a[l]) - b[l] a[l] - u[l-1] W[l] u[l]), where L is the output.
    """
    sent, total = _sent(network, inputs, state), np.zeros(len(inputs))
    for layer, (kind, weights, biases) in enumerate(zip(network.kinds, network.weights, network.biases, strict=True)):
        links = (biases * state[layer] + sent[layer] @ weights * sent[layer + 1]).sum(axis=-1)
        total += network.top_down ** (layer + 1 - len(state)) * (_potential(kind, state[layer]) - links)
    return total


def rule_update(network: LayeredNetwork, rule: str, clamp: float, inputs: Floats, target: Array) -> list[Array]:
    """The change that a rule asks of the forward weights, for a sample on average."""
    phases = Contraster(_in_float64(network), len(inputs), rule, clamp)
    phases.contrast(DenseMinibatch(inputs), padded(target), np.ones(len(inputs)), phases.output_net)
    return network.matrices(phases.update, network.starts()[0])


def true_descent(network: LayeredNetwork, inputs: Floats, target: Array) -> list[Array]:
    """Minus the loss's gradient in the forward weights at the free fixed point, by Almeida and Pineda.

    It is a yardstick only, and never does the learning.
    """
    settler = Settler(replace(_in_float64(network), tolerance=_TIGHT, max_sweeps=_MAX_SWEEPS), len(inputs))
    settler.minus_phase(DenseMinibatch(inputs), settler.output_net)
    if settler.unsettled:
        raise RunError("The network reaches no fixed point, so it has no gradient: lower top_down.")
    state, weights, backward = settler.activities(), network.weights, network.backward
    errors, last = [np.zeros_like(layer) for layer in state], len(state) - 1
    for _ in range(_MAX_SWEEPS):
        previous = list(errors)
        for layer in range(last, -1, -1):
            arriving = network.top_down * errors[layer - 1] @ backward[layer - 1] if layer else np.zeros_like(state[0])
            if layer < last:
                arriving = arriving + errors[layer + 1] @ weights[layer + 1].T
            errors[layer] = _slope_times(network.kinds[layer], state[layer], arriving)
            if layer == last:
                errors[layer] = errors[layer] + target - state[layer]
        if all(np.allclose(new, old, rtol=1e-6, atol=_TIGHT) for new, old in zip(errors, previous, strict=True)):
            break
    sent = _sent(network, inputs, state)
    descent = [sender.T @ error / len(inputs) for sender, error in zip(sent, errors, strict=False)]
    if network.present is None:  # a tied weight is also used backwards
        for layer in range(1, len(state)):
            descent[layer] += network.top_down * errors[layer - 1].T @ sent[layer + 1] / len(inputs)
    return descent


def angles(first: list[Array], second: list[Array]) -> Floats:
    """In degrees, between matching matrices."""
    pairs = zip(first, second, strict=True)
    cosines = [np.vdot(a, b) / (float(np.linalg.norm(a)) * float(np.linalg.norm(b)) or np.inf) for a, b in pairs]
    return np.degrees(np.arccos(np.clip(np.array(cosines, dtype=np.float64), -1, 1)))


def _in_float64(network: LayeredNetwork) -> LayeredNetwork:
    return replace(network, parameters=network.parameters.astype(np.float64))


def _sent(network: LayeredNetwork, inputs: Array, state: list[Array]) -> list[Array]:
    return [inputs, *(activity - centre for activity, centre in zip(state, network.centres, strict=True))]


def _slope_times(kind: str, activity: Array, vector: Array) -> Array:
    """The activation's Jacobian, which is symmetric, times a vector."""
    if kind == "identity":
        return vector
    slope = activity if kind == "softmax" else activity * (1 - activity)
    if kind == "logistic":
        return slope * vector
    return slope * (vector - (slope * vector).sum(axis=-1, keepdims=True) / (slope.sum(axis=-1, keepdims=True) + 1e-30))


def _potential(kind: str, activity: Array) -> Array:
    """A layer's own share of the energy, whose minimum given the net input is the activation."""
    if kind == "identity":
        return (activity**2).sum(axis=-1) / 2
    on = np.clip(activity, 0, 1)  # adding the centre back may round past the ends
    return (xlogy(on, on) if kind == "softmax" else xlogy(on, on) + xlogy(1 - on, 1 - on)).sum(axis=-1)
