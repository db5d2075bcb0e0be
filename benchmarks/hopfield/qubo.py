"""`qubo` on problems with constraints, against dwave-samplers at equal sweeps."""

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from hopfield import qubo_problems as problems
from timing import best_times

import yoin
from yoin.io.graphs import read_graph

READS = 128


def compare(name, costs, constant):
    model, sampler = dimod.BinaryQuadraticModel(costs, "BINARY"), SimulatedAnnealingSampler()
    ours = yoin.qubo(costs, reads=READS).energies + constant
    theirs = sampler.sample(model, num_reads=READS, num_sweeps=1000, seed=0).record.energy + constant
    error = np.sqrt((ours.var() + theirs.var()) / READS)
    took = best_times(
        {"ours": lambda: yoin.qubo(costs), "theirs": lambda: sampler.sample(model, num_reads=10, num_sweeps=1000)}, 3
    )
    means = f"{ours.mean():.2f} | {theirs.mean():.2f} | {error:.2f}"
    print(f"| {name} | {len(costs)} | {means} | {took['theirs'] / took['ours']:.1f}x |", flush=True)


def main(data):
    rng = np.random.default_rng(0)
    g43 = read_graph(data / "gset" / "G43.txt", 10_000)
    cases = {
        "independent set of G43: minus its size": problems.independent_set(g43),
        "choose 10 of 100 assets": problems.portfolio(100, 10, rng),
        "16 queens: those missing": problems.queens(16),
        "tour of burma14, km (at best 3323)": problems.tour(problems.burma_distances()),
        "sudoku with 24 givens: cells missing": problems.sudoku(24, rng),
        "four colours for 100 nodes: faults": problems.colouring(problems.random_graph(100, 8, rng), 4),
        "weighted vertex cover": problems.vertex_cover(problems.random_graph(300, 6, rng), 1 + rng.random(300), 10),
        "graph bisection": problems.bisection(problems.random_graph(200, 6, rng)),
        "assignment of 15 jobs": problems.assignment(15, rng),
        "knapsack of 40 items": problems.knapsack(40, rng),
        "partition of 60 numbers": problems.partition(60, rng),
        "exact cover": problems.set_cover(150, 60, rng),
        "random, with no constraint": problems.unconstrained(300, rng),
    }
    print("| problem | bits | mean cost | dwave-samplers' | standard error of the difference | speed against it |")
    print("|---|---|---|---|---|---|")
    for name, (costs, constant) in cases.items():
        compare(name, costs, constant)
