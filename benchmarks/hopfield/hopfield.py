"""Hopfield recall by rule, and its speed against hopfieldkit."""

import hopfieldkit
import numpy as np
from scipy.ndimage import zoom
from sklearn.datasets import load_digits, load_sample_image
from timing import best_times

import yoin

LOADS = {"hebb": 0.05, "storkey": 0.25, "pseudo_inverse": 0.4, "margin": 0.5, "polynomial": 8, "softmax": 40}


def damaged(patterns, cues, noise, rng):
    wanted = patterns[np.arange(cues) % len(patterns)]
    return wanted, np.where(rng.random(wanted.shape) < noise, -wanted, wanted)


def exact(states, wanted):
    return (states == wanted).all(axis=1).mean()


def nearest_neighbour(patterns, cues):
    return patterns[(cues @ patterns.T - (patterns**2).sum(axis=1) / 2).argmax(axis=1)]


def random_recall(rule, load, noise=0.1, anneal=False):
    shares = []
    for rng in map(np.random.default_rng, range(3)):
        patterns = rng.choice([-1, 1], (round(500 * load), 500))
        wanted, cues = damaged(patterns, 300, noise, rng)
        shares.append(exact(yoin.HopfieldNetwork(rule=rule).fit(patterns).recall(cues, anneal=anneal).states, wanted))
    return np.mean(shares)


def heavy_noise():
    print("\n| digits of 32 x 32 stored | bits flipped | rule chosen | exact recall | nearest neighbour |")
    print("|---|---|---|---|---|")
    rng, large = np.random.default_rng(0), zoom(load_digits().images[:100], (1, 4, 4), order=1)
    for count in (10, 100):
        patterns = np.where(large[:count].reshape(count, -1) > 7, 1, -1)
        memory = yoin.HopfieldNetwork().fit(patterns)
        for noise in (0.3, 0.4):
            wanted, cues = damaged(patterns, 1000, noise, rng)
            ours, nearest = exact(memory.predict(cues), wanted), exact(nearest_neighbour(patterns, cues), wanted)
            print(f"| {count} | {noise:.0%} | {memory.rule_} | {ours:.3f} | {nearest:.3f} |")


def grey_pictures():
    print("\n| 60 grey pictures, cued | recalled | nearest neighbour |\n|---|---|---|")
    photograph = load_sample_image("china.jpg").mean(axis=2)[:384]
    pictures = photograph.reshape(6, 64, 10, 64).swapaxes(1, 2).reshape(60, -1)
    memory, noise = yoin.HopfieldNetwork().fit(pictures), np.random.default_rng(0).normal(0, 10, pictures.shape)
    cases = {"with noise": pictures + noise, "at 70%": 0.7 * pictures, "at 70%, with noise": 0.7 * pictures + noise}
    for name, cues in cases.items():
        ours = np.mean(memory.recall(cues).closest == np.arange(60))
        print(f"| {name} | {ours:.3f} | {exact(nearest_neighbour(pictures, cues), pictures):.3f} |")


def main():
    print("| rule | load | bits flipped | exact recall | annealed |\n|---|---|---|---|---|")
    cases = [(rule, load, 0.1) for rule, load in LOADS.items()] + [("pseudo_inverse", 0.3, 0.25), ("hebb", 0.12, 0.1)]
    for rule, load, noise in [*cases, ("hebb", 0.05, 0.35), ("pseudo_inverse", 0.6, 0.05)]:
        annealed = "" if load > 1 else f"{random_recall(rule, load, noise, anneal=True):.3f}"
        print(f"| {rule} | {load} | {noise:.0%} | {random_recall(rule, load, noise):.3f} | {annealed} |", flush=True)

    print("\n| digits stored | rule chosen | exact recall | nearest neighbour |\n|---|---|---|---|")
    rng, digits = np.random.default_rng(0), np.where(load_digits().data > 7, 1, -1)
    for count in (10, 40, 100):
        patterns = digits[:count]
        (wanted, cues), memory = damaged(patterns, 2000, 0.1, rng), yoin.HopfieldNetwork().fit(patterns)
        nearest = exact(nearest_neighbour(patterns, cues), wanted)
        print(f"| {count} | {memory.rule_} | {exact(memory.predict(cues), wanted):.3f} | {nearest:.3f} |")
    heavy_noise()
    grey_pictures()

    patterns = rng.choice([-1, 1], (50, 1000))
    _, cues = damaged(patterns, 500, 0.1, rng)

    def theirs():
        memory = hopfieldkit.HopfieldNetwork(1000).fit(patterns)
        return [memory.recall(cue, seed=0) for cue in cues]

    jobs = {
        rule: lambda rule=rule: yoin.HopfieldNetwork(rule=rule).fit(patterns).predict(cues) for rule in ("hebb", "auto")
    }
    took = best_times(jobs | {"theirs": theirs})
    print("\n| rule | ms to store 50 and recall 500, N = 1000 | against hopfieldkit |\n|---|---|---|")
    for rule in jobs:
        print(f"| {rule} | {1e3 * took[rule]:.0f} | {took['theirs'] / took[rule]:.0f}x |")
