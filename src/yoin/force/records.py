"""Where a FORCE network stands, and what a run leaves behind."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from yoin._base import Floats, Ints


@dataclass
class RateState:
    """Where a rate network stands. Pass it as `state=` to run from there.

    Attributes
    ----------
    x : ndarray of shape (units,)
        The units' activations, which may be edited.
    z : ndarray of shape (outputs,)
        The output that the next step feeds back, in the network's own units.
    noise : dict
        The state of the noise's generator.
    """

    x: Floats
    z: Floats
    noise: dict[str, Any]


@dataclass
class SpikingState:
    """Where a spiking network stands. Pass it as `state=` to run from there.

    Attributes
    ----------
    variables : ndarray of shape (6, units)
        Voltage, recovery (or refractory time left), r, h, the static current, and its h.
    z : ndarray of shape (outputs,)
        The output that the next step feeds back, in the network's own units.
    """

    variables: Floats
    z: Floats


@dataclass
class Run:
    """The record of a run. Arrays have one row for each of `time`.

    Attributes
    ----------
    time : ndarray
        In samples from the start of the run. A long training is recorded at a stride.
    output, target : ndarray of shape (time,) or (time, outputs)
        In the target's units. The target is NaN where there was none.
    units : ndarray of int
        Those that were recorded.
    rates : ndarray of shape (time, units)
        For spiking neurons, the filtered spike trains in spikes/s.
    weight_change : ndarray
        The norm of the readout's change during each sample.
    spike_times, spike_units : ndarray
        A spiking network's spikes, in seconds of the model's time.
    state : RateState or SpikingState
        At the end. Pass it as `state=` to go on.
    """

    time: Floats
    output: Floats
    units: Ints
    rates: Floats
    target: Floats
    weight_change: Floats
    spike_times: Floats
    spike_units: Ints
    state: RateState | SpikingState | None = None

    @property
    def error(self) -> Floats:
        """The output less the target, from before each update."""
        return self.output - self.target


def joined(runs: list[Run]) -> Run:
    series = ("time", "output", "rates", "target", "weight_change", "spike_times", "spike_units")
    parts: dict[str, Any] = {name: np.concatenate([getattr(run, name) for run in runs]) for name in series}
    return Run(**parts, units=runs[0].units, state=runs[-1].state)


@dataclass
class Phases:
    """A network before, during and after learning, for `yoin.plot.phases`.

    Attributes
    ----------
    before : Run
        With a small random readout.
    during : Run
        The record of the training.
    after : Run
        Running freely.
    """

    before: Run
    during: Run
    after: Run
