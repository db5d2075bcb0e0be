"""The layer of a nonlinear vector autoregression: delayed inputs, and their products."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints


class Monomials(NamedTuple):
    """Its state is the latest rows of input, newest first, and then products of two earlier entries each."""

    features: int
    delayed: int  # the entries that are inputs
    factors: Ints  # (products, 2)

    @property
    def size(self) -> int:
        return self.delayed + len(self.factors)

    @property
    def products(self) -> int:
        return self.size

    def advance(self, inputs: Floats, state: Floats, work: Floats) -> None:
        """One step of a layer in a stack, for compiled code."""
        for entry in range(self.delayed - 1, self.features - 1, -1):
            state[entry] = state[entry - self.features]
        for feature in range(self.features):
            state[feature] = inputs[feature]
        for product in range(len(self.factors)):
            state[self.delayed + product] = state[self.factors[product, 0]] * state[self.factors[product, 1]]


def monomials(features: int, delays: int, stride: int, degree: int) -> Monomials:
    delayed = ((delays - 1) * stride + 1) * features
    taps = [entry for entry in range(delayed) if entry // features % stride == 0]
    places: dict[tuple[int, ...], int] = {(tap,): tap for tap in taps}
    factors: list[tuple[int, int]] = []
    for power in range(2, degree + 1):
        for term in combinations_with_replacement(taps, power):
            places[term] = delayed + len(factors)
            factors.append((places[term[:-1]], term[-1]))
    return Monomials(features, delayed, np.array(factors, dtype=np.int64).reshape(-1, 2))
