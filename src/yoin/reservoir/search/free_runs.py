"""Simulate layers with output feedback under many readouts at once, side by side in the lanes where they fit."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._simd.lanes import LANES
from yoin.reservoir.kernels.lane_loops import Loop, run_loops
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.network import FittedNetwork, feedback_limits


class FreeRun(NamedTuple):
    state: Floats  # the layers' first
    inputs: Floats  # the rows after it, scaled
    readouts: Floats  # (readouts, 1 + size, outputs), with the intercepts first


def free_runs(stack: Stack, runs: list[FreeRun], lowest: Floats, highest: Floats) -> list[Floats]:
    """For each run, (readouts, 1 + rows, outputs): the outputs from its first state, and after each row."""
    if stack.lone_network is None:
        return [_in_turn(stack, run, lowest, highest) for run in runs]
    together = max(1, LANES // len(runs[0].readouts))
    groups = [runs[first : first + together] for first in range(0, len(runs), together)]
    return [path for group in groups for path in _in_lanes(stack.lone_network, group, feedback_limits(lowest, highest))]


def _in_lanes(network: Network, runs: list[FreeRun], limits: Floats) -> list[Floats]:
    steps, loops = 1 + max(len(run.inputs) for run in runs), []
    for state, inputs, readouts in runs:
        padded = np.zeros((steps, inputs.shape[1]))
        padded[: len(inputs)] = inputs
        loops += [Loop(state, padded, weights, *limits) for weights in readouts]
    paths = np.split(run_loops(network, loops, first_fed=runs[0].inputs.shape[1]), len(runs))
    return [path[:, : 1 + len(inputs)] for path, (_, inputs, _) in zip(paths, runs, strict=True)]


def _in_turn(stack: Stack, run: FreeRun, lowest: Floats, highest: Floats) -> Floats:
    state, inputs, readouts = run
    outputs = len(lowest)
    channels, nothing = inputs.shape[1] + outputs, np.zeros((outputs, stack.size))
    rest = np.append(state, nothing[:, 0])
    network = FittedNetwork(stack, np.zeros(channels), np.ones(channels), nothing, nothing[:, 0], lowest, highest, rest)
    stepper, inputs = network.stepper(), np.ascontiguousarray(inputs)
    paths, work = np.empty((len(readouts), 1 + len(inputs), outputs)), stepper.new_work()
    for readout, path in zip(readouts, paths, strict=True):
        weights, intercept = np.ascontiguousarray(readout[1:].T), readout[0]
        path[0] = np.clip(weights @ state + intercept, *stepper.limits)
        if not stepper.respond(weights, intercept, inputs, np.append(state, path[0])[None], path, work):
            path[:] = np.nan
    return paths
