"""A Leabra network's arrays, and its trials."""

from dataclasses import dataclass

import numpy as np

from yoin._base import Floats
from yoin._simd.lanes import LANES
from yoin._simd.vectors import aligned_zeros
from yoin.generec import Array
from yoin.generec.associator import TrialRunner
from yoin.generec.graphs import Graph
from yoin.generec.leabra import kernel
from yoin.generec.records import Settling, split_trial

_FIRST_AVERAGE, _FIRST_LONG_AVERAGE = 0.15, 0.4  # the reference's, as for a layer of usual sparseness
_CONTRAST = 6  # the power by which a linear weight's odds become the working weight's


@dataclass
class Wiring:
    """All that a trained network needs for answering."""

    graph: Graph
    inhibition: list[float]  # each layer's gain, in the order of `graph.sizes`
    expected: Floats  # each layer's usual mean activity
    weights: list[Array]  # for each path: (senders, receivers)


def drawn_wiring(graph: Graph, inhibition: list[float], expected: Floats, rng: np.random.Generator) -> Wiring:
    """Two paths in opposite directions start with the same weights."""
    drawn: dict[tuple[str, str], Array] = {}
    for sender, receiver, _ in graph.paths:
        fresh = rng.uniform(0.25, 0.75, (graph.sizes[sender], graph.sizes[receiver])).astype(np.float32)
        drawn[sender, receiver] = drawn[receiver, sender].T.copy() if (receiver, sender) in drawn else fresh
    return Wiring(graph, inhibition, expected, list(drawn.values()))


class LeabraTrials(TrialRunner):
    """Learning changes `wiring` in place."""

    def __init__(self, wiring: Wiring, rate: float, hebbian: float, has_momentum: bool, resets: bool) -> None:
        self.wiring, self.rate, self.hebbian, self.resets = wiring, rate, hebbian, resets
        self.layers = _layers(wiring)
        self.paths, self.weights = _paths(wiring.graph, self.layers)
        self.synapses = aligned_zeros(3, self.weights, np.float32)
        for path, weights in zip(self.paths, wiring.weights, strict=True):
            self._matrix(kernel.WEIGHT, path)[:] = weights
            with np.errstate(divide="ignore"):
                self._matrix(kernel.LINEAR, path)[:] = 1 / (1 + (1 / weights - 1) ** (1 / _CONTRAST))
        self.norms = np.zeros((len(self.paths) if has_momentum else 0, self.layers["units"].max()), np.float32)
        self.units = self._new_units()
        kernel.rest(self.layers, self.units)
        self.no_record = self.units[:0]
        outputs = self.layers[self.layers["role"] == kernel.OUTPUT]
        self.output_places = np.concatenate([layer["start"] + np.arange(layer["units"]) for layer in outputs])

    def learn(self, X: Floats, Y: Floats, progress: Floats) -> Floats:
        layers, paths, units, answers = self.layers, self.paths, self.units, np.empty_like(Y)
        weights = self.synapses[kernel.WEIGHT]
        for x, y, answer in zip(X.astype(np.float32), Y.astype(np.float32), answers, strict=True):
            if self.resets:
                kernel.rest(layers, units)
            kernel.follow_long_average(units, self.hebbian)
            kernel.run_trial(layers, paths, units, weights, x, y, kernel.CYCLES, self.no_record)
            kernel.follow_averages(layers, units)
            kernel.change_weights(layers, paths, units, self.synapses, self.norms, self.rate, self.hebbian)
            answer[:] = units[kernel.MINUS, self.output_places]
        self.wiring.expected[:] = layers["expected"]
        for path, learned in zip(paths, self.wiring.weights, strict=True):
            learned[:] = self._matrix(kernel.WEIGHT, path)
        return answers

    def answer(self, X: Floats) -> Floats:
        layers, units, answers = self.layers.copy(), self._new_units(), np.empty((len(X), len(self.output_places)))
        for x, answer in zip(X.astype(np.float32), answers, strict=True):
            kernel.rest(layers, units)
            kernel.run_trial(layers, self.paths, units, self.synapses[kernel.WEIGHT], x, x, kernel.PLUS_FROM, units[:0])
            answer[:] = units[kernel.MINUS, self.output_places]
        return answers

    def record(self, X: Floats, Y: Floats | None) -> Settling:
        layers, units, cycles = self.layers.copy(), self._new_units(), kernel.PLUS_FROM if Y is None else kernel.CYCLES
        records = np.empty((len(X), cycles, units.shape[1]), np.float32)
        for x, y, record in zip(X.astype(np.float32), (X if Y is None else Y).astype(np.float32), records, strict=True):
            kernel.rest(layers, units)
            kernel.run_trial(layers, self.paths, units, self.synapses[kernel.WEIGHT], x, y, cycles, record)
        graph, by_cycle = self.wiring.graph, records.swapaxes(0, 1)
        places = layers[["start", "units"]].tolist()[len(graph.inputs) :]
        activity = [by_cycle[..., start : start + size] for start, size in places]
        return split_trial(activity, kernel.PLUS_FROM, [*graph.hidden, *graph.outputs], "cycle")

    def _new_units(self) -> Array:
        units = aligned_zeros(kernel.LONG + 1, self.layers["width"].sum(), np.float32)
        for start, size in self.layers[["start", "units"]].tolist():
            units[kernel.IS_UNIT, start : start + size] = 1
        units[kernel.SUPER_SHORT : kernel.LONG] = _FIRST_AVERAGE * units[kernel.IS_UNIT]
        units[kernel.LONG] = _FIRST_LONG_AVERAGE
        return units

    def _matrix(self, variable: int, path: np.void) -> Array:
        sender, receiver = self.layers[path["sender"]], self.layers[path["receiver"]]
        padded = self.synapses[variable, path["start"] :][: sender["units"] * receiver["width"]]
        return padded.reshape(sender["units"], -1)[:, : receiver["units"]]


def _layers(wiring: Wiring) -> kernel.Records:
    graph = wiring.graph
    layers = np.zeros(len(graph.sizes), kernel.LAYER)
    groups = {kernel.INPUT: graph.inputs, kernel.HIDDEN: graph.hidden, kernel.OUTPUT: graph.outputs}
    layers["role"] = [role for role, group in groups.items() for _ in group]
    layers["column"] = [start for group in groups.values() for start in np.cumsum([0, *group.values()])[:-1]]
    layers["units"] = list(graph.sizes.values())
    layers["width"] = layers["units"] + -layers["units"] % LANES
    layers["start"] = np.cumsum(layers["width"]) - layers["width"]
    layers["inhibition"], layers["expected"] = wiring.inhibition, wiring.expected
    return layers


def _paths(graph: Graph, layers: kernel.Records) -> tuple[kernel.Records, int]:
    """Also return the room that their weights take."""
    names, rows, start = list(graph.sizes), [], 0
    for sender, receiver, strength in graph.paths:
        total_strength = sum(other for _, into, other in graph.paths if into == receiver)
        rows.append((names.index(sender), names.index(receiver), start, strength / total_strength))
        start += graph.sizes[sender] * int(layers["width"][names.index(receiver)])
    return np.array(rows, kernel.PATH), start
