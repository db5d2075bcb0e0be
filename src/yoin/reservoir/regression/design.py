"""All that a regressor's first rows fix: the scaling, the layers and their feedback, the noise, ridge and washout."""

from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.errors import InputError
from yoin.linear.ridge import StreamingRidge
from yoin.linear.rls import RecursiveRidge
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.washout import LONGEST, LONGEST_SHARE, forgetting_time
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.layers.stacking import fitted_layers, stack_of
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.regression.channels import input_channels
from yoin.reservoir.regression.columns import ColumnRoles, TrainingRows
from yoin.reservoir.regression.feedback import resting_state
from yoin.reservoir.regression.options import Options
from yoin.reservoir.regression.training import Sums
from yoin.reservoir.regression.tuning import DriftingRows, tuned
from yoin.reservoir.search.noise import noise_scales, with_noise

# A readout with a ridge of q for each row moves by at most about 1 / sqrt(q) target deviations for a unit of state. So
# what is left of the start no longer shows once it is this share of sqrt(q).
_UNSEEN = 0.01


class NetworkDesign(NamedTuple):
    layers: list[Layer]  # fitted
    network: FittedNetwork  # of those, with a readout of zero
    chosen: dict[str, Any]  # by the search, if there was one
    errors: dict[str, float]  # that it found on held-out rows
    noise_scales: Floats
    sums: Sums  # of none of the given rows yet
    washout: int
    reach: int  # the age up to which a state that started from zero may need a start-up readout


def design(options: Options, columns: ColumnRoles, rows: TrainingRows) -> NetworkDesign:
    if options.washout is not None:
        washouts(rows.inputs, options.washout, is_automatic=False)  # refuse before the search
    layers, channels, passthrough, chosen, errors, is_loop, drift = tuned(
        options, columns, input_channels(columns, rows, options.scale), rows
    )
    layers = fitted_layers(layers, channels.sequences)
    stack = stack_of(layers, len(channels.centre) if passthrough else 0)
    stack.check(len(channels.centre))

    rest = None
    if channels.resting is not None:
        state = resting_state(stack, (channels.resting - channels.centre) / channels.scale)
        rest = np.append(state, channels.resting[-columns.outputs :])
    weights, intercept = np.zeros((columns.outputs, stack.size)), np.zeros(columns.outputs)
    no_range = np.full(columns.outputs, np.inf), np.full(columns.outputs, -np.inf)
    network = FittedNetwork(stack, channels.centre, channels.scale, weights, intercept, *no_range, rest)

    readout: dict[str, Any] = {"noise": 0.0, "ridge": "auto", **chosen, **options.fixed}
    sums: Sums
    if options.forgetting is None:
        sums = StreamingRidge(readout["ridge"], stack.size, columns.outputs)
    else:
        sums = RecursiveRidge(readout["ridge"], options.forgetting, stack.size, columns.outputs)

    washout = reach = options.washout or 0
    if options.washout is None:
        longest = channels.sequences[rows.longest]
        ridge = readout["ridge"] if errors and not is_loop else 0.0
        washout = forgetting_time(stack, longest, _UNSEEN * np.sqrt(ridge / sum(map(len, rows.inputs))))
        reach = LONGEST if washout == len(longest) // LONGEST_SHARE else washout  # the sequence cut the washout short
        washout += rest is not None  # the output that the first row feeds back is a guess, as its state is
    sources = channels.sources if rest is None else np.full(len(channels.sources), -1)  # a plant's inputs get noise too
    noise = noise_scales(readout["noise"], channels.sequences, sources)
    if drift is not None:
        assert isinstance(sums, StreamingRidge)
        noisy = with_noise(drift.sequences, noise, options.noise_seed)
        _add_drifting_rows(sums, stack, drift._replace(sequences=noisy), washout)
    return NetworkDesign(layers, network, chosen, errors, noise, sums, washout, reach if rest is None else 0)


def _add_drifting_rows(sums: StreamingRidge, stack: Stack, drift: DriftingRows, washout: int) -> None:
    skipped = washouts(drift.sequences, washout, is_automatic=True)
    is_settled = np.concatenate(
        [np.arange(len(rows)) >= first for rows, first in zip(drift.sequences, skipped, strict=True)]
    )
    targets = np.concatenate(drift.targets)
    kept = np.flatnonzero(is_settled & ~np.isnan(targets).any(axis=1))
    sums.add(stack.states(drift.sequences)[kept], targets[kept], np.full(len(kept), drift.weight))


def washouts(sequences: list[Floats], washout: int, is_automatic: bool) -> Ints:
    """The rows to leave out at the start of each sequence."""
    lengths = np.array([len(sequence) for sequence in sequences])
    if is_automatic:
        return np.minimum(washout, lengths // LONGEST_SHARE)
    if lengths.min() <= washout:
        raise InputError(
            f"washout={washout} leaves nothing of a sequence of {lengths.min()} rows: lower it, or use 'auto'."
        )
    return np.full(len(sequences), washout)
