"""The public calls and commands of Hopfield memories and annealing, each beside its peer."""

import subprocess
import sys
import tempfile
from pathlib import Path

import hopfieldkit
import networkx
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from hopfield.qubo_problems import random_graph
from scipy import sparse

import yoin
from yoin.dimod import Sampler

PEER_RECALL = """
import sys, hopfieldkit, numpy as np
patterns, cues = (np.loadtxt(path, delimiter=",") for path in sys.argv[1:])
memory = hopfieldkit.HopfieldNetwork(patterns.shape[1]).fit(patterns)
for cue in cues:
    print(memory.recall(cue, seed=0))
"""
PEER_ANNEAL = """
import sys, numpy as np
from dwave.samplers import SimulatedAnnealingSampler
edges = {(i, j): weight for i, j, weight in np.loadtxt(sys.argv[1], skiprows=1, dtype=int).tolist()}
print(SimulatedAnnealingSampler().sample_ising({}, edges, num_reads=16, num_sweeps=1000).first.sample)
"""


def patterns_and_cues(count, units, cues):
    rng = np.random.default_rng(0)
    patterns = rng.choice([-1, 1], (count, units))
    wanted = patterns[np.arange(cues) % count]
    return patterns, np.where(rng.random(wanted.shape) < 0.1, -wanted, wanted)


def memories(count, units):
    patterns, cues = patterns_and_cues(count, units, 100)
    ours, theirs = yoin.HopfieldNetwork(rule="hebb").fit(patterns), hopfieldkit.HopfieldNetwork(units).fit(patterns)

    def their_whole_job():
        memory = hopfieldkit.HopfieldNetwork(units).fit(patterns)
        return [memory.recall(cue, seed=0) for cue in cues]

    yield (
        f"`HopfieldNetwork.fit`, Hebb, {count} patterns of {units}",
        "hopfieldkit",
        lambda: yoin.HopfieldNetwork(rule="hebb").fit(patterns),
        lambda: hopfieldkit.HopfieldNetwork(units).fit(patterns),
    )
    yield (
        f"`HopfieldNetwork.predict`, one cue of {units}",
        "hopfieldkit",
        lambda: [ours.predict(cue) for cue in cues],
        lambda: [theirs.recall(cue, seed=0) for cue in cues],
    )
    yield (
        f"`HopfieldNetwork`, defaults: store {count} of {units}, recall 100",
        "hopfieldkit",
        lambda: yoin.HopfieldNetwork().fit(patterns).predict(cues),
        their_whole_job,
    )


def annealing(spins, degree, reads):
    rng, sampler = np.random.default_rng(0), SimulatedAnnealingSampler()
    upper = sparse.coo_array(np.triu(random_graph(spins, degree, rng) * rng.standard_normal((spins, spins))))
    pairs = dict(zip(zip(upper.row.tolist(), upper.col.tolist(), strict=True), upper.data, strict=True))
    couplings, size = -(upper + upper.T), f"{spins} spins, {upper.nnz} couplings, {reads} read(s)"
    yield (
        f"`anneal`, {size}",
        "dwave-samplers",
        lambda: yoin.anneal(couplings, reads=reads),
        lambda: sampler.sample_ising({}, pairs, num_reads=reads, num_sweeps=1000),
    )
    if reads > 1:
        yield (
            f"`dimod.Sampler.sample_ising`, {size}",
            "dwave-samplers",
            lambda: Sampler().sample_ising({}, pairs, num_reads=reads),
            lambda: sampler.sample_ising({}, pairs, num_reads=reads, num_sweeps=1000),
        )
        graph = networkx.Graph(list(pairs))
        yield (
            f"`max_cut` of a networkx graph, {size}",
            "dwave-samplers",
            lambda: yoin.max_cut(graph, reads=reads),
            lambda: sampler.sample_ising({}, dict.fromkeys(graph.edges, 1), num_reads=reads, num_sweeps=1000),
        )
        yield (
            f"`qubo`, {size}",
            "dwave-samplers",
            lambda: yoin.qubo(upper, reads=reads),
            lambda: sampler.sample_qubo(pairs, num_reads=reads, num_sweeps=1000),
        )


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def commands(folder):
    for count, units, cues in ((3, 100, 3), (50, 1000, 1000)):
        stored, damaged = folder / f"stored{units}.csv", folder / f"cues{units}.csv"
        for path, rows in zip((stored, damaged), patterns_and_cues(count, units, cues), strict=True):
            np.savetxt(path, rows, "%d", ",")
        yield (
            f"`yoin recall`, {cues} cues of {units}",
            "a script on hopfieldkit",
            python("-m", "yoin", "recall", stored, "--cue", damaged),
            python("-c", PEER_RECALL, stored, damaged),
        )
    for nodes in (100, 10_000):
        rng, path = np.random.default_rng(0), folder / f"graph{nodes}.txt"
        ends = np.unique(np.sort(rng.integers(1, nodes + 1, (5 * nodes, 2))), axis=0)
        ends = ends[ends[:, 0] != ends[:, 1]]
        np.savetxt(path, np.column_stack([ends, np.ones(len(ends))]), "%d", header=f"{nodes} {len(ends)}", comments="")
        yield (
            f"`yoin anneal`, {nodes} nodes",
            "a script on dwave-samplers",
            python("-m", "yoin", "anneal", path),
            python("-c", PEER_ANNEAL, path),
        )


_FOLDER = tempfile.TemporaryDirectory()  # it must outlast `comparisons`, whose jobs may run later


def comparisons():
    yield from memories(3, 50)
    yield from memories(50, 1000)
    for spins, degree, reads in ((20, 6, 10), (20, 6, 1), (2000, 10, 10), (2000, 10, 1), (300, 300, 10)):
        yield from annealing(spins, degree, reads)
    yield from commands(Path(_FOLDER.name))
