"""All that a regressor's first rows fix: the scaling, the layers and their feedback, the noise, ridge and washout."""

from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.scaling import centre_and_scale, scaling_of
from yoin.errors import InputError
from yoin.linear.ridge import StreamingRidge
from yoin.linear.rls import RecursiveRidge
from yoin.reservoir.kernels.washout import LONGEST, LONGEST_SHARE, forgetting_time
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.layers.nvar import NVAR
from yoin.reservoir.layers.stacking import fitted_layers, stack_of
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.regression.columns import Columns, Rows
from yoin.reservoir.regression.feedback import held_over_gaps, resting_row, resting_state, teacher_forced
from yoin.reservoir.regression.next_rows import is_one_step_ahead
from yoin.reservoir.regression.options import Options
from yoin.reservoir.regression.training import Sums
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.noise import noise_scales
from yoin.reservoir.search.strategy import search
from yoin.reservoir.search.task import Task

# A known column that changes less often than once in so many rows is a parameter, and is divided by this as well.
_ROWS_FOR_EACH_CHANGE, _PARAMETER_DIVISOR = 200, 1000.0


class Design(NamedTuple):
    layers: list[Layer]  # fitted
    network: FittedNetwork  # of those, with a readout of zero
    chosen: dict[str, Any]  # by the search, if there was one
    noise_scales: Floats
    sums: Sums  # of no rows yet
    washout: int
    reach: int  # the age up to which a state that started from zero may need a start-up readout


class _Channels(NamedTuple):
    """What the first layer takes."""

    centre: Floats
    scale: Floats
    sequences: list[Floats]  # scaled
    sources: Ints  # for each channel, the output that is its next value, or -1
    resting: Floats | None = None  # with output feedback, the unscaled row before a sequence's first


def design(options: Options, columns: Columns, rows: Rows) -> Design:
    channels = _input_channels(options, columns, rows)
    if options.feedback:
        if columns.learns_next_row:
            raise InputError("feedback=True needs a y: without one, generate feeds the output back in any case.")
        channels = _with_feedback(channels, options, rows)
    layers, chosen = _tuned_layers(options, columns, channels, rows)
    layers = fitted_layers(layers, channels.sequences)
    stack = stack_of(layers, len(channels.centre) if options.passthrough else 0)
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
        washout = forgetting_time(stack, longest)
        reach = LONGEST if washout == len(longest) // LONGEST_SHARE else washout  # the sequence cut the washout short
    noise = noise_scales(readout["noise"], channels.sequences, channels.sources)
    return Design(layers, network, chosen, noise, sums, washout, reach if rest is None else 0)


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


def _input_channels(options: Options, columns: Columns, rows: Rows) -> _Channels:
    if options.washout is not None:
        washouts(rows.inputs, options.washout, is_automatic=False)  # refuse before the search
    centre, scale = scaling_of(np.concatenate(rows.inputs), options.scale)
    if options.scale and columns.known:
        scale[columns.features :] *= _parameter_divisors([inputs[:, columns.features :] for inputs in rows.inputs])
    return _Channels(centre, scale, [(inputs - centre) / scale for inputs in rows.inputs], columns.sources)


def _parameter_divisors(known: list[Floats]) -> Floats:
    """A further divisor for each known column, once it is standardised: large for a parameter, and else 1.

    A column that hardly ever changes is seen at a few values only. As a faint input it acts almost linearly, so the
    model still holds between those values and beyond them.
    """
    changes = sum(np.count_nonzero(np.diff(rows, axis=0), axis=0) for rows in known)
    return np.where(changes * _ROWS_FOR_EACH_CHANGE < sum(map(len, known)), _PARAMETER_DIVISOR, 1.0)


def _with_feedback(channels: _Channels, options: Options, rows: Rows) -> _Channels:
    """The measured outputs of the row before, as further channels."""
    before = resting_row(rows.targets)
    outputs = [held_over_gaps(targets, before) for targets in rows.targets]
    centre, scale = scaling_of(np.concatenate(outputs), options.scale)
    sequences = [
        teacher_forced(inputs, (measured - centre) / scale, (before - centre) / scale)
        for inputs, measured in zip(channels.sequences, outputs, strict=True)
    ]
    return _Channels(
        np.append(channels.centre, centre),
        np.append(channels.scale, scale),
        sequences,
        np.append(np.full(len(channels.centre), -1), np.arange(len(centre))),
        np.append(resting_row(rows.inputs), before),
    )


def _tuned_layers(
    options: Options, columns: Columns, channels: _Channels, rows: Rows
) -> tuple[list[Layer], dict[str, Any]]:
    """The layers to fit, and what the search chose, if there was one."""
    is_nvar = all(isinstance(layer, NVAR) for layer in options.layers)
    if not (options.is_default or is_nvar if options.tune is None else options.tune):
        return options.layers, {}
    task = _task(options, columns, channels, rows)
    if is_nvar and options.tune is None and not task.is_closed:
        return options.layers, {}
    size = 1.0 if options.scale else float(np.hypot(*centre_and_scale(np.concatenate(channels.sequences))).max())
    family = Family(options.layers, channels.sequences, len(channels.centre) if options.passthrough else 0, size)
    best = search(family, task, options.fixed)
    if best is None:
        return options.layers, {}
    searched = ("noise", "ridge") if is_nvar else best._fields
    return family.layers(best), {name: getattr(best, name) for name in searched}


def _task(options: Options, columns: Columns, channels: _Channels, rows: Rows) -> Task:
    """In a closed loop, the search's targets are the next values of the channels that are fed back."""
    fed = np.flatnonzero(channels.sources >= 0)
    nexts = [
        (targets[:, channels.sources[fed]] - channels.centre[fed]) / channels.scale[fed] for targets in rows.targets
    ]
    is_loop = len(fed) and (
        columns.learns_next_row
        or channels.resting is not None
        or is_one_step_ahead(channels.sequences[rows.longest][:, fed], nexts[rows.longest])
    )
    sources = np.full(len(channels.sources), -1)
    if is_loop:
        sources[fed] = np.arange(len(fed))
    return Task(channels.sequences, nexts if is_loop else rows.targets, sources, options.noise_seed, options.washout)
