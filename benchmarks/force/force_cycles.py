"""FORCE on noisy cycles and on a recorded walk, against repeating the last period."""

import numpy as np
import pandas as pd
from force.force import SHAPES

import yoin
from yoin.metrics import nrmse

SEEDS, STRIDE = range(10), 127


def noisy_four_sines(period, noise):
    """Eight periods are seen, and the next four are scored against the clean wave."""
    seen, future = np.split(SHAPES["four sines"](2 * np.pi * np.arange(12 * period) / period), [8 * period])
    ours, repeated = [], []
    for seed in SEEDS:
        noisy = seen + noise * seen.std() * np.random.default_rng(seed).standard_normal(len(seen))
        ours.append(nrmse(future, yoin.ForceNetwork(random_state=seed).fit(noisy).generate(len(future))))
        repeated.append(nrmse(future, np.tile(noisy[-period:], 4)))
    print(f"| {period} | {noise} | {np.median(ours):.3f} | {max(ours):.3f} | {np.median(repeated):.3f} |", flush=True)


def walk(angles, seed):
    seen, future = angles[:-STRIDE], angles[-STRIDE:]
    net = yoin.ForceNetwork(random_state=seed).fit(seen)
    output = net.generate(20 * STRIDE)
    # Each joint counts by its size, in degrees.
    ours, repeated = (np.sqrt(np.mean((part - future) ** 2)) for part in (output[:STRIDE], seen[-STRIDE:]))
    late = output[-5 * STRIDE :] - output[-5 * STRIDE :].mean(axis=0)
    kept = 2**18 / (np.abs(np.fft.rfft(late[:, angles.std(axis=0).argmax()] * np.hanning(len(late)), 2**18))).argmax()
    print(f"| {seed} | {net.period_:.1f} | {kept:.1f} | {ours:.2f} | {repeated:.2f} |", flush=True)


def main(data):
    print("| period | noise, in deviations | median NRMSE | worst | repeating the last period |\n|---|---|---|---|---|")
    for period, noise in ((120, 0.35), (1200, 0.35), (120, 1.0), (1200, 1.0)):
        noisy_four_sines(period, noise)
    print("\n| seed | period found | period after 15 free strides | RMSE, degrees | repeating the last stride |")
    print("|---|---|---|---|---|")
    angles = pd.read_csv(data / "motion" / "walk.csv").to_numpy()
    for seed in range(3):
        walk(angles, seed)
