"""A 3-bit memory: each output holds the sign of the last pulse on its input."""

import numpy as np
from scipy.signal import lfilter

import yoin


def task(pulses, rng):
    """Inputs, targets, and the steps that are scored. Ten steps make a tau."""
    inputs, bits, scored, held = [], [], [], -np.ones(3)
    for number in range(pulses):
        length, bit, sign = rng.integers(150, 250), number if number < 3 else rng.integers(3), rng.choice([-1, 1])
        held[bit] = sign
        inputs.append(2 * sign * np.outer(np.arange(length) < 20, np.eye(3)[bit]))
        bits.append(np.tile(held, (length, 1)))
        scored.append((np.arange(length) >= 50) & (number >= 2))
    return np.vstack(inputs), lfilter([0.1], [1, -0.9], np.vstack(bits), axis=0), np.concatenate(scored)


def share_right(seed):
    rng = np.random.default_rng(seed)
    inputs, target, _ = task(300, rng)
    net = yoin.ForceNetwork(units=300, gain=1.0, ridge=1.0, update_every=5, autotune=False, random_state=seed)
    net.fit(target, inputs)
    inputs, target, scored = task(100, rng)
    return np.mean((np.sign(net.generate(len(inputs), inputs)) == np.sign(target)).all(axis=1)[scored])


if __name__ == "__main__":
    print("Scored steps with all three bits right:", ", ".join(f"{share_right(seed):.2%}" for seed in range(5)))
