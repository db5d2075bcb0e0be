"""Max-cut on the G set in 1000 sweeps, against dwave-samplers and OpenJij."""

import dimod
import numpy as np
import openjij
from dwave.samplers import SimulatedAnnealingSampler
from scipy import sparse
from timing import best_times

import yoin
from yoin.io.graphs import read_graph

BEST_KNOWN = {"G1": 11624, "G14": 3064, "G22": 13359, "G43": 6660}
READS = 160


def compare(name, graph):
    edges = sparse.triu(graph).tocoo()
    model = dimod.BinaryQuadraticModel(
        {}, dict(zip(zip(edges.row.tolist(), edges.col.tolist(), strict=True), edges.data, strict=True)), "SPIN"
    )
    peers = {"dwave-samplers": SimulatedAnnealingSampler(), "OpenJij": openjij.SASampler()}
    jobs = {
        peer: lambda sampler=sampler: sampler.sample(model, num_reads=10, num_sweeps=1000)
        for peer, sampler in peers.items()
    }
    took = best_times(jobs | {"yoin": lambda: yoin.max_cut(graph)})
    peer = min(peers, key=took.get)
    # Ten reads leave the mean cut uncertain by more than the samplers differ.
    energies = peers[peer].sample(model, num_reads=READS, num_sweeps=1000).record.energy
    ours, theirs = yoin.max_cut(graph, reads=READS).cuts.mean(), (edges.sum() - energies.mean()) / 2
    cuts = " | ".join(f"{cut / BEST_KNOWN[name]:.2%}" for cut in (ours, theirs))
    print(f"| {name} | {cuts} | {1e3 * took['yoin']:.0f} | {took[peer] / took['yoin']:.1f}x ({peer}) |")
    return took[peer] / took["yoin"]


def main(data):
    print("| graph | mean cut, of the best known | the faster peer's | ms | against it |\n|---|---|---|---|---|")
    ratios = [compare(name, read_graph(data / "gset" / f"{name}.txt", 10_000)) for name in BEST_KNOWN]
    print(f"\nGeometric mean: {np.exp(np.mean(np.log(ratios))):.1f}x")
