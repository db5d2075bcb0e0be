"""Sussillo and Abbott's sum of four sines, with their settings and no autotune."""

import numpy as np

import yoin

PERIOD = 1200  # 120 tau


def error(seed):
    angle = 2 * np.pi * np.arange(14 * PERIOD) / PERIOD
    target = 1.3 / 1.5 * (np.sin(angle) + np.sin(2 * angle) / 2 + np.sin(3 * angle) / 6 + np.sin(4 * angle) / 3)
    net = yoin.ForceNetwork(units=1000, ridge=1.0, autotune=False, random_state=seed).fit(target[: 12 * PERIOD])
    return np.sqrt(np.mean((net.generate(2 * PERIOD) - target[12 * PERIOD :]) ** 2))


if __name__ == "__main__":
    errors = [error(seed) for seed in range(7)]
    print(f"RMSE over the first two free periods: median {np.median(errors):.4f}, worst {max(errors):.4f}")
