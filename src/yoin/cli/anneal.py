"""`yoin anneal`."""

from pathlib import Path
from typing import Annotated

import typer

import yoin
from yoin.cli import options
from yoin.cli.options import option
from yoin.cli.outputs import check_outputs, deliver
from yoin.cli.terminal import announcing_compilation, say


def anneal(
    file: Annotated[Path, typer.Argument(help="A G-set edge list; - reads standard input.", metavar="FILE")],
    reads: Annotated[int, option("Independent runs; 16 by default.", "N")] = 16,
    sweeps: Annotated[int, option("Sweeps in each run; 1000 by default.", "N")] = 1000,
    seed: options.Seed = 0,
    out: options.Out = None,
) -> None:
    """Find a large cut of a graph by simulated annealing. The output has each node's side."""
    check_outputs({"--out": out}, {"the input": file})
    from yoin.hopfield.problems import MAX_SPINS
    from yoin.io.graphs import read_graph

    graph = read_graph(file, MAX_SPINS)
    with announcing_compilation():
        result = yoin.max_cut(graph, reads=reads, sweeps=sweeps, random_state=seed)
    cuts = result.cuts + 0.0  # never -0
    say(f"Best cut: {cuts.max():.12g} (mean {cuts.mean():.6g} over {reads} reads of {sweeps} sweeps)")
    sides = result.best != result.best[0]
    rows = "".join(f"{node},{side:d}\n" for node, side in enumerate(sides.tolist(), start=1))
    deliver(f"node,side\n{rows}".encode(), out, {})
