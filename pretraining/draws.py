"""The random parts that synthetic series are made of."""

import numpy as np
from scipy import signal


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.time = np.arange(0)

    def chance(self, probability):
        return self.rng.random() < probability

    def one_of(self, options):
        return options[int(self.rng.random() * len(options))]

    def uniform(self, low, high):
        return low + (high - low) * self.rng.random()

    def log_uniform(self, low, high):
        return low * (high / low) ** self.rng.random()

    def autoregression(self, persistence, shape=None):
        """AR(1) of unit variance, along the first axis."""
        noise = self.rng.standard_normal(shape or len(self.time))
        noise[1:] *= np.sqrt(1 - persistence**2)
        return signal.lfilter([1], [1, -persistence], noise, axis=0)

    def since_a_random_row(self):
        return self.time - int(self.rng.random() * len(self.time))


def shapes(draw, slots, count, decay):
    """Smooth cycles of unit deviation, whose harmonics fall off as a power."""
    orders = np.arange(1, min(10, slots // 2) + 1)
    harmonics = np.zeros((count, slots // 2 + 1), dtype=complex)
    harmonics[:, orders] = draw.rng.standard_normal((count, len(orders), 2)) @ [1, 1j] * orders**-decay
    cycles = np.fft.irfft(harmonics, slots)
    return cycles / cycles.std(axis=1, keepdims=True)
