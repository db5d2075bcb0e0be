"""An oscillation that speeds up and slows down after each pulse. With 300 units, plain FORCE mostly fails."""

import numpy as np

import yoin

S = np.arange(2000) / 2000
TARGET = np.sin(2 * np.pi * np.where(S <= 0.5, 6 * S**2 + 3 * S, -6 * S**2 + 15 * S - 3))
PULSE = 1.0 * (S < 0.025)


def error(learn, autotune, seed):
    """The normalised mean squared error over five periods, after 30 of training."""
    net = yoin.ForceNetwork(
        units=300, density=1.0, ridge=1.0, tau=10, learn=learn, autotune=autotune, random_state=seed
    )
    net.fit([TARGET] * 30, [PULSE] * 30)
    target = np.tile(TARGET, 5)
    return np.sum((net.generate(len(target), np.tile(PULSE, 5)) - target) ** 2) / np.sum(target**2)


if __name__ == "__main__":
    for learn, autotune in (("readout", False), ("full", False), ("full", True)):
        print(f"learn={learn!r}, {autotune=}:", ", ".join(f"{error(learn, autotune, seed):.4f}" for seed in range(5)))
