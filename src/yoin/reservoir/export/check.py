"""Whether a network survives its rounding: on the training rows, the header must give what `predict` does."""

import numpy as np

from yoin._base import Floats
from yoin.reservoir.export.rounded import RoundedNetwork, single
from yoin.reservoir.regression.excerpts import Excerpts
from yoin.reservoir.regression.predictor import Predictor

_ERROR_SHARE = 0.3  # of the model's own error: independent errors add as squares, so this raises it by 4%
# In the targets' standard deviations. Less than the first is below most sensors' noise, and more than the second would
# show in a picture, however poor the model.
_ALWAYS_ALLOWED, _NEVER_ALLOWED = 0.001, 0.02
_RMS_PER_MEDIAN = 1.483  # of the size of a Gaussian error


class Trial:
    """The model's own run over its sample of the training rows, which are joined into one sequence."""

    def __init__(self, predictor: Predictor, excerpts: Excerpts, washout: int) -> None:
        network, self.excerpts = predictor.network, excerpts
        self.inputs = (network.centre + network.scale * excerpts.inputs)[:, : network.features]
        self.predicted = predictor.outputs([self.inputs], network.first_states(None, 1), np.zeros(1, np.int64))
        self.settled = slice(min(washout, len(self.inputs) // 2), None)
        # Where the sample has no target, the predictions stand in.
        is_known = ~np.isnan(excerpts.targets).any(axis=1)
        targets, predicted = (
            (excerpts.targets[is_known], self.predicted[is_known]) if is_known.any() else (self.predicted,) * 2
        )
        self.deviation = _deviation(targets)
        # The median passes over the errors that follow each join.
        self.error = _RMS_PER_MEDIAN * np.median(np.abs(predicted - targets), axis=0) / self.deviation

    def usual_tolerance(self) -> Floats:
        """For each output, in its targets' standard deviations."""
        return np.clip(_ERROR_SHARE * self.error, _ALWAYS_ALLOWED, _NEVER_ALLOWED)

    def mismatch(self, network: RoundedNetwork) -> Floats:
        """For each output, the RMS difference from `predict` after the washout, in the same units."""
        outputs = network.simulate(self.inputs)
        mismatch = np.sqrt(np.mean(((outputs - self.predicted) / self.deviation)[self.settled] ** 2, axis=0))
        return np.where(np.isfinite(outputs).all(axis=0), mismatch, np.inf)

    def rounding_of_data(self) -> float:
        """The most that float32 changes an input or an output, in its standard deviations, however good the model."""
        columns = np.hstack([self.inputs, self.predicted])
        return float(np.max(np.abs(single(columns) - columns) / _deviation(columns)))


def _deviation(columns: Floats) -> Floats:
    """A constant column has its own size."""
    size = np.abs(columns).max(axis=0)
    size[size == 0] = 1.0
    deviation = (columns / size).std(axis=0)
    return size * np.where(deviation > np.finfo(np.float64).eps * 100, deviation, 1.0)
