"""A Leabra network's arrays, and its trials."""

from dataclasses import dataclass

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.lanes import LANES
from yoin._simd.vectors import aligned_zeros
from yoin.generec import Array
from yoin.generec.associator import TrialRunner
from yoin.generec.graphs import Graph
from yoin.generec.leabra import kernel
from yoin.generec.records import Settling, split_trial

_FIRST_AVERAGE, _FIRST_LONG_AVERAGE = 0.15, 0.4  # the reference's, as for a layer of usual sparseness
_CONTRAST = 6  # the power by which a linear weight's odds become the working weight's
_NO_TARGET, _NO_RECORD = np.empty(0, np.float32), np.empty((0, 0), np.float32)


@dataclass
class Wiring:
    """All that a trained network needs for answering."""

    graph: Graph
    inhibition: list[float]  # each layer's gain, in the order of `graph.sizes`
    expected: Floats  # each layer's usual mean activity
    weights: list[Array]  # for each path: (senders, receivers)


@dataclass
class Traces:
    """What learning carries from one trial to the next, besides the wiring."""

    units: Array  # the kernel's rows: each unit's last state and its running averages
    feedback: Floats  # each layer's feedback inhibition
    agreement: Floats  # and the running correlation between its two phases
    trials: int
    linear: list[Array]  # for each path, its weights before their contrast is enhanced
    momentum: list[Array]
    norms: Array  # (paths, senders): the largest recent change of each sender's weights


def drawn_wiring(graph: Graph, inhibition: list[float], expected: Floats, rng: np.random.Generator) -> Wiring:
    """Two paths in opposite directions start with the same weights."""
    drawn: dict[tuple[str, str], Array] = {}
    for sender, receiver, _ in graph.paths:
        fresh = rng.uniform(0.25, 0.75, (graph.sizes[sender], graph.sizes[receiver])).astype(np.float32)
        drawn[sender, receiver] = drawn[receiver, sender].T.copy() if (receiver, sender) in drawn else fresh
    return Wiring(graph, inhibition, expected, list(drawn.values()))


class LeabraTrials(TrialRunner):
    """Learning changes `wiring` in place. It starts afresh, unless `resume` is given the traces of earlier trials."""

    def __init__(self, wiring: Wiring, rate: float, hebbian: float, has_momentum: bool, resets: bool) -> None:
        self.wiring, self.rate, self.hebbian, self.resets = wiring, rate, hebbian, resets
        self.has_momentum, self.layers = has_momentum, _layers(wiring)
        self.paths, self.weights = _paths(wiring.graph, self.layers)
        self.synapses = aligned_zeros(3, self.weights, np.float32)
        for path, weights in zip(self.paths, wiring.weights, strict=True):
            self._matrix(kernel.WEIGHT, path)[:] = weights
            self._matrix(kernel.LINEAR, path)[:] = _linear(weights)
        self.norms = np.zeros((len(self.paths), self.layers["units"].max()), np.float32)
        self.units = self._new_units()
        kernel.rest(self.layers, self.units)
        outputs = self.layers[self.layers["role"] == kernel.OUTPUT]
        self.answer_places = _places(outputs if len(outputs) else self.layers[-1:])

    def resume(self, traces: Traces) -> None:
        self.units[:], self.norms[:] = traces.units, traces.norms
        self.layers["feedback"], self.layers["agreement"] = traces.feedback, traces.agreement
        self.layers["trials"] = traces.trials
        for path, linear, momentum in zip(self.paths, traces.linear, traces.momentum, strict=True):
            # A weight near 1 has lost digits that its linear weight keeps. One that the user has edited stands.
            is_unedited = np.isclose(self._matrix(kernel.WEIGHT, path), _enhanced(linear), rtol=1e-4, atol=0)
            np.copyto(self._matrix(kernel.LINEAR, path), linear, where=is_unedited)
            self._matrix(kernel.MOMENTUM, path)[:] = momentum

    def traces(self) -> Traces:
        return Traces(
            units=self.units.copy(),
            feedback=self.layers["feedback"].copy(),
            agreement=self.layers["agreement"].copy(),
            trials=int(self.layers["trials"][0]),
            linear=[self._matrix(kernel.LINEAR, path).copy() for path in self.paths],
            momentum=[self._matrix(kernel.MOMENTUM, path).copy() for path in self.paths],
            norms=self.norms.copy(),
        )

    def learn(self, X: Floats, Y: Floats, progress: Floats) -> Floats:
        layers, paths, units, answers = self.layers, self.paths, self.units, np.empty_like(Y)
        weights, has_target = self.synapses[kernel.WEIGHT], Y.shape[1] > 0
        # Normalising would undo the Hebbian term's weight, which is what keeps a quiet unit from weakening further.
        norms = self.norms if self.has_momentum and has_target else self.norms[:0]
        for x, y, answer in zip(X.astype(np.float32), Y.astype(np.float32), answers, strict=True):
            if self.resets:
                kernel.rest(layers, units)
            kernel.follow_long_average(units, self.hebbian)
            kernel.run_trial(layers, paths, units, weights, x, y, kernel.CYCLES, _NO_RECORD)
            kernel.follow_averages(layers, units)
            kernel.change_weights(layers, paths, units, self.synapses, norms, self.rate, self.hebbian, has_target)
            answer[:] = units[kernel.MINUS, self.answer_places[: len(y)]]
        self.wiring.expected[:] = layers["expected"]
        for path, learned in zip(paths, self.wiring.weights, strict=True):
            learned[:] = self._matrix(kernel.WEIGHT, path)
        return answers

    def answer(self, X: Floats) -> Floats:
        """The outputs' activity or, in a network that has none, the last hidden layer's."""
        return self._minus_phases(X, self.answer_places)

    def code(self, X: Floats) -> Floats:
        """The last hidden layer's activity."""
        return self._minus_phases(X, _places(self.layers[self.layers["role"] == kernel.HIDDEN][-1:]))

    def record(self, X: Floats, Y: Floats | None) -> Settling:
        layers, units, cycles = self.layers.copy(), self._new_units(), kernel.PLUS_FROM if Y is None else kernel.CYCLES
        records = np.empty((len(X), cycles, units.shape[1]), np.float32)
        for row, (x, record) in enumerate(zip(X.astype(np.float32), records, strict=True)):
            y = _NO_TARGET if Y is None else Y[row].astype(np.float32)
            kernel.rest(layers, units)
            kernel.run_trial(layers, self.paths, units, self.synapses[kernel.WEIGHT], x, y, cycles, record)
        graph, by_cycle = self.wiring.graph, records.swapaxes(0, 1)
        places = layers[["start", "units"]].tolist()[len(graph.inputs) :]
        activity = [by_cycle[..., start : start + size] for start, size in places]
        return split_trial(activity, kernel.PLUS_FROM, [*graph.hidden, *graph.outputs], "cycle")

    def _minus_phases(self, X: Floats, places: Ints) -> Floats:
        layers, units, activities = self.layers.copy(), self._new_units(), np.empty((len(X), len(places)))
        weights = self.synapses[kernel.WEIGHT]
        for x, activity in zip(X.astype(np.float32), activities, strict=True):
            kernel.rest(layers, units)
            kernel.run_trial(layers, self.paths, units, weights, x, _NO_TARGET, kernel.PLUS_FROM, _NO_RECORD)
            activity[:] = units[kernel.MINUS, places]
        return activities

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


def _enhanced(linear: Array) -> Array:
    """w = 1 / (1 + ((1 - u) / u)^6)."""
    with np.errstate(divide="ignore"):
        return 1 / (1 + (1 / linear - 1) ** _CONTRAST)


def _linear(weights: Array) -> Array:
    """The inverse of `_enhanced`."""
    with np.errstate(divide="ignore"):
        return 1 / (1 + (1 / weights - 1) ** (1 / _CONTRAST))


def _places(layers: kernel.Records) -> Ints:
    """Of these layers' units, in a row of the kernel's."""
    return np.concatenate([layer["start"] + np.arange(layer["units"]) for layer in layers])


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
