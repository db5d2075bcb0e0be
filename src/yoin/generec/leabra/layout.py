"""Check the layers and paths that a user gives to a `LeabraNetwork`."""

from collections.abc import Mapping, Sequence
from typing import Any

from yoin._base.checks import real_number
from yoin.errors import InputError, setting
from yoin.generec.graphs import Graph, PathSpec, named_layers, stacked_paths, with_paths
from yoin.generec.training import check_weights

Sizes = int | Sequence[int] | Mapping[str, int]


def checked_graph(model: Any, features: int, targets: int) -> Graph:
    inputs = _visible_layers("input", model.input_layer_sizes, features, "X")
    if not targets and model.output_layer_sizes is not None:
        raise InputError("output_layer_sizes needs Y: give it, at least when learning begins.")
    outputs = _visible_layers("output", model.output_layer_sizes, targets, "Y") if targets else {}
    graph = Graph(inputs, named_layers("hidden", model.hidden_layer_sizes), outputs, [])
    if len(graph.sizes) < len(inputs) + len(graph.hidden) + len(outputs):
        raise InputError("Two layers have the same name: give each input, hidden and output layer its own.")

    paths = stacked_paths(graph) if model.paths is None else _paths(model.paths, graph)
    top_down = real_number("top_down", model.top_down)
    # With no error to carry, paths back would only lock a stack's layers into a few joint states.
    graph = with_paths(graph, paths, top_down if outputs or model.paths is not None else 0.0)
    if len({path[:2] for path in graph.paths}) < len(graph.paths):
        raise InputError("paths joins two layers twice in one direction: a pair already makes the path back too.")
    _check_reach(graph)
    weights = sum(graph.sizes[sender] * graph.sizes[receiver] for sender, receiver, _ in graph.paths)
    check_weights("hidden_layer_sizes", model.hidden_layer_sizes, weights)
    return graph


def _visible_layers(role: str, sizes: Any, columns: int, table: str) -> dict[str, int]:
    layers = named_layers(role, columns if sizes is None else sizes)
    if sum(layers.values()) != columns:
        raise InputError(f"{setting(f'{role}_layer_sizes', sizes)} does not fit {table}: make it sum to {columns}.")
    return layers


def _paths(paths: Any, graph: Graph) -> list[PathSpec]:
    if not isinstance(paths, list | tuple) or not all(isinstance(p, list | tuple) and len(p) in (2, 3) for p in paths):
        raise InputError(f"{setting('paths', paths)} is not allowed: give a list of (sender, receiver) pairs.")
    for path in paths:
        if unknown := [name for name in path[:2] if name not in list(graph.sizes)]:
            raise InputError(f"paths names {unknown[0]!r}: choose from {', '.join(map(repr, graph.sizes))}.")
        if path[1] in graph.inputs:
            raise InputError(f"paths leads into {path[1]!r}, which is always clamped: leave that path out.")
    return list(paths)


def _check_reach(graph: Graph) -> None:
    reached = set(graph.inputs)
    for _ in graph.sizes:
        reached |= {receiver for sender, receiver, _ in graph.paths if sender in reached}
    if silent := [name for name in graph.sizes if name not in reached]:
        raise InputError(f"No path leads from an input to {silent[0]!r}: add one to paths.")
