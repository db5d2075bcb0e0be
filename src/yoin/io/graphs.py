"""Read a G-set edge list: a line `nodes edges`, then `i j weight` for each edge, counting from 1."""

import re
from array import array
from pathlib import Path

import numpy as np
from scipy import sparse

from yoin.errors import InputError
from yoin.io.formats.containers import read_lines


def read_graph(path: Path, max_nodes: int) -> sparse.csr_array:
    """The symmetric matrix of edge weights. A missing weight is 1, and repeated edges add up."""
    nodes = edges = 0
    numbers = array("d")
    for row, line in enumerate(read_lines(path), start=1):
        # Commas part the fields only where nothing else does; otherwise they are decimal marks.
        text = line.replace('"', "").strip(" \t\r\n;,")
        comma = "." if re.search(r"\d[\s;|]+[-\d]", text) else " "
        fields = re.split(r"[\s;|]+", text.replace(", ", " ").replace(",", comma))
        if not nodes:
            if len(fields) >= 2 and fields[0].isdecimal() and fields[1].isdecimal():
                nodes, edges = int(fields[0]), int(fields[1])
                if not 0 < nodes <= max_nodes:
                    raise InputError(f"Row {row} declares {nodes:,} nodes: give from 1 to {max_nodes:,}.")
        elif text and text[0] not in "#%" and (len(numbers) < 3 * edges or text[0].isdecimal()):
            numbers.extend(_edge(fields, nodes, row))
    if not nodes:
        raise InputError(f"{path} has no line `nodes edges`: give a G-set edge list.")
    first, second, weights = np.reshape(numbers, (-1, 3)).T
    if len(weights) != edges:
        raise InputError(
            f"{path} declares {edges:,} edges but lists {len(weights):,}: check its first line and its end."
        )
    half = sparse.coo_array((weights, (first.astype(np.int64) - 1, second.astype(np.int64) - 1)), shape=(nodes, nodes))
    return (half + half.T).tocsr()


def _edge(fields: list[str], nodes: int, row: int) -> list[float]:
    try:
        first, second, weight = map(float, [*fields, "1"] if len(fields) == 2 else fields)
        if np.isfinite(weight) and all(end % 1 == 0 and 1 <= end <= nodes for end in (first, second)):
            return [first, second, weight]
    except ValueError:
        pass
    raise InputError(f"Row {row} is {' '.join(fields)[:40]!r}: give two nodes from 1 to {nodes:,}, then a weight.")
