"""A regressor's outputs for given inputs: its network's, or for a state that has not settled, a start-up readout's."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.threads import serial_blas
from yoin.reservoir.kernels.blocks import row_places
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.regression.start_up import LazyStartUp, StartUp


class Predictor(NamedTuple):
    """A state's age is the number of rows that it has taken in since it was zero."""

    network: FittedNetwork
    lazy_start_up: LazyStartUp

    @property
    def reach(self) -> int:
        """The age from which a state has certainly settled."""
        return self.lazy_start_up.reach

    def start_up(self) -> StartUp:
        return self.lazy_start_up.get(self.network)

    def is_young(self, ages: Ints | int) -> bool:
        return bool(np.min(ages) < self.reach and np.min(ages) < self.start_up().length)

    @serial_blas()
    def read_out(self, states: Floats, ages: Ints) -> Floats:
        """The outputs from states that were of these ages before their last row."""
        outputs = self.network.read_out(states)
        if self.is_young(ages):
            self.start_up().correct(outputs, states, ages)
        return outputs

    def outputs(self, sequences: list[Floats], states: Floats, ages: Ints) -> Floats:
        """After each row of the unscaled sequences, which go on from `states`. Those move on in place."""
        network = self.network
        if network.fed_back:
            return np.concatenate(list(map(network.simulate, sequences, states[:, None])))
        blocks = network.stack.blocks([(sequence - network.centre) / network.scale for sequence in sequences], states)
        return np.concatenate([self.read_out(block, row_places(parts, ages)) for parts, block in blocks])
