"""A kinase network's arrays, and its trials."""

import numpy as np

from yoin._base import Floats
from yoin._simd.lanes import LANES
from yoin._simd.vectors import aligned_zeros, padded
from yoin.generec.associator import TrialRunner
from yoin.generec.kinase import kernel
from yoin.generec.records import Settling, Spiking, layer_names, split_trial
from yoin.generec.training import rate_share

_NO_RECORD = np.empty((0, 0, 0))


class KinaseTrials(TrialRunner):
    """Learning changes `coefs` in place, and nothing is reset between its trials."""

    def __init__(self, coefs: list[Floats], top_down: float, rate: float) -> None:
        self.coefs, self.top_down, self.rate = coefs, top_down, rate
        self.sizes = np.array([len(coefs[0]), *(each.shape[1] for each in coefs)], np.int64)
        self.starts = np.cumsum([0, *(self.sizes + -self.sizes % LANES)], dtype=np.int64)
        self.flat = padded(np.concatenate([padded(each).ravel() for each in coefs]))
        self.weights, self.units = len(self.flat), self._new_units()
        self.outputs = slice(self.starts[-2], self.starts[-2] + self.sizes[-1])

    def learn(self, X: Floats, Y: Floats, progress: Floats) -> Floats:
        answers = np.empty_like(Y)
        for x, y, rate, answer in zip(X, Y, self.rate * rate_share(progress, 0.5), answers, strict=True):
            answer[:] = self._run(self.units, x, y, _NO_RECORD)
            kernel.change_weights(self.sizes, self.starts, self.flat, rate, self.units)
        start = 0
        for learned, width in zip(self.coefs, np.diff(self.starts)[1:], strict=True):
            learned[:] = self.flat[start : start + len(learned) * width].reshape(-1, width)[:, : learned.shape[1]]
            start += len(learned) * width
        return answers

    def answer(self, X: Floats) -> Floats:
        return np.array([self._run(self._new_units(), x, None, _NO_RECORD) for x in X])

    def record(self, X: Floats, Y: Floats | None) -> Settling:
        records = np.empty((len(X), kernel.PLUS_FROM if Y is None else kernel.STEPS, 3, self.starts[-1]))
        for row, record in enumerate(records):
            self._run(self._new_units(), X[row], None if Y is None else Y[row], record)
        places = [slice(start, start + size) for start, size in zip(self.starts[1:], self.sizes[1:], strict=False)]
        spikes, fast, slow = ([each[..., place] for place in places] for each in records.transpose(2, 1, 0, 3))
        course = split_trial(fast, kernel.PLUS_FROM, layer_names(len(places)), "ms")
        course.spiking = Spiking([layer > 0 for layer in spikes], fast, slow)
        return course

    def _run(self, units: Floats, x: Floats, y: Floats | None, record: Floats) -> Floats:
        """Return the outputs' rates in the minus phase."""
        units[kernel.CLAMP, : len(x)] = x
        units[kernel.CLAMP, self.outputs] = 0 if y is None else y
        steps = kernel.PLUS_FROM if y is None else kernel.STEPS
        kernel.run_trial(self.sizes, self.starts, self.flat, self.top_down, units, steps, record)
        return np.minimum(units[kernel.COUNT, self.outputs] / kernel.FULL_COUNT, 1)

    def _new_units(self) -> Floats:
        units = aligned_zeros(kernel.CREDIT + 1, self.starts[-1])
        for start, size in zip(self.starts, self.sizes, strict=False):
            units[kernel.IS_UNIT, start : start + size] = 1
        return units
