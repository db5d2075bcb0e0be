"""How well each form of FORCE learns with its defaults, and how well innate training keeps time."""

import time

import numpy as np
from force.force import periodic

import yoin
from yoin.metrics import nrmse

TIME = np.arange(2400)  # milliseconds
PULSE, PEAK = 5.0 * ((TIME >= 200) & (TIME < 250)), 0.2 + 0.8 * np.exp(-(((TIME - 2250) / 30) ** 2))
TARGETS, TRIALS = 12, 10


def timed_peak(seed):
    started = time.perf_counter()
    net = yoin.InnateNetwork(random_state=seed).fit(PEAK, PULSE)
    took = time.perf_counter() - started

    def r_squared():
        outputs = [net.generate(len(TIME), PULSE, state=net.new_trial(trial)) for trial in range(TRIALS)]
        return [1 - nrmse(PEAK[250:], output[250:]) ** 2 for output in outputs]

    quiet = r_squared()
    net.set_params(noise=0.02)
    noisy = r_squared()
    print(f"| {seed} | {np.mean(quiet):.3f} | {min(quiet):.3f} | {np.mean(noisy):.3f} | {took:.1f} |", flush=True)


def main():
    print("| `learn` | targets under 0.05 | median NRMSE | seconds a target |\n|---|---|---|---|")
    for learn in ("readout", "feedback", "sparse", "recurrent", "full"):
        started = time.perf_counter()
        scores = periodic(0.0, TARGETS, learn=learn)
        took = (time.perf_counter() - started) / TARGETS
        print(f"| {learn} | {np.sum(scores < 0.05)} of {TARGETS} | {np.median(scores):.3f} | {took:.1f} |", flush=True)
    print("\n| seed | mean R squared | worst trial | mean, with 20 times the noise | seconds to fit |")
    print("|---|---|---|---|---|")
    for seed in range(8):
        timed_peak(seed)
