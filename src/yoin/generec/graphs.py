"""A network's layers and paths."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from yoin._base.checks import positive_number, whole_number

PathSpec = tuple[str, str] | tuple[str, str, float]


class Graph(NamedTuple):
    """What each model of the family has as `graph_`, and `yoin.plot.network` draws."""

    inputs: dict[str, int]  # each layer's name and size
    hidden: dict[str, int]
    outputs: dict[str, int]
    paths: list[tuple[str, str, float]]  # the sender, the receiver and the relative strength

    @property
    def sizes(self) -> dict[str, int]:
        return self.inputs | self.hidden | self.outputs


def stacked_graph(sizes: list[int], top_down: float) -> Graph:
    graph = Graph({"input": sizes[0]}, named_layers("hidden", sizes[1:-1]), {"output": sizes[-1]}, [])
    return with_paths(graph, stacked_paths(graph), top_down)


def with_paths(graph: Graph, given: list[PathSpec], top_down: float) -> Graph:
    """A pair with no strength also gets the path back, unless its sender is an input or itself."""
    paths = []
    for sender, receiver, *strength in given:
        paths.append((sender, receiver, positive_number("paths", strength[0]) if strength else 1.0))
        if not strength and top_down and sender not in (*graph.inputs, receiver):
            paths.append((receiver, sender, top_down))
    return graph._replace(paths=paths)


def named_layers(role: str, sizes: Any) -> dict[str, int]:
    """Layers without names are numbered, but for a lone input or output."""
    if not isinstance(sizes, Mapping):
        listed = np.ravel(sizes).tolist()
        is_lone = len(listed) == 1 and role != "hidden"
        sizes = {role if is_lone else f"{role} {number}": size for number, size in enumerate(listed, start=1)}
    return {str(name): whole_number(f"{role}_layer_sizes", size) for name, size in sizes.items()}


def stacked_paths(graph: Graph) -> list[PathSpec]:
    """From every input to the first hidden layer, up through the others, and from the last to every output."""
    levels = [list(graph.inputs), *([name] for name in graph.hidden), list(graph.outputs)]
    return [(sender, receiver) for lower, upper in pairwise(levels) for sender in lower for receiver in upper]
