"""Put a regressor's first rows to the search that suits them."""

from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._base.scaling import centre_and_scale
from yoin.errors import InputError
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.layers.nvar import NVAR
from yoin.reservoir.regression.channels import Channels, with_feedback
from yoin.reservoir.regression.columns import ColumnRoles, TrainingRows
from yoin.reservoir.regression.next_rows import is_one_step_ahead
from yoin.reservoir.regression.options import Options
from yoin.reservoir.search.drift import drifting
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import Choice, Linear
from yoin.reservoir.search.loop_search import search_loops
from yoin.reservoir.search.measured_loops import made_robust
from yoin.reservoir.search.simulation_search import search_simulations
from yoin.reservoir.search.task import Task

_MAX_FED_BACK = 32  # outputs. More are seldom a plant's state, and would cost more than the reservoir's own weights


class DriftingRows(NamedTuple):
    """A drifting copy of the rows, from which the readout learns as well."""

    sequences: list[Floats]  # scaled
    targets: list[Floats]  # unscaled
    weight: float  # of each row


class Tuned(NamedTuple):
    layers: list[Layer]  # unfitted
    channels: Channels
    passthrough: bool
    settings: dict[str, Any]  # what the search chose, if there was one
    errors: dict[str, float]  # as `Choice` has them
    is_loop: bool  # whether the targets are X's next rows
    drift: DriftingRows | None = None


def tuned(options: Options, columns: ColumnRoles, channels: Channels, rows: TrainingRows) -> Tuned:
    if options.feedback and columns.learns_next_row:
        raise InputError("feedback=True needs a y: without one, generate feeds the output back in any case.")
    is_loop = not options.feedback and _is_closed_loop(columns, channels, rows)
    is_nvar = all(isinstance(layer, NVAR) for layer in options.layers)
    is_searched = options.tune
    if is_searched is None:
        is_searched = options.is_default or (is_nvar and (is_loop or bool(options.feedback)))
    may_feed_back = options.feedback
    if may_feed_back is None:
        has_own_inputs = getattr(options.layers[0], "input_weights", None) is not None
        may_feed_back = is_searched and not (is_loop or has_own_inputs) and columns.outputs <= _MAX_FED_BACK
    widest = with_feedback(channels, rows, options.scale) if may_feed_back else channels

    choice = None
    if is_searched:
        family = _family(options, widest, columns.outputs if may_feed_back else 0)
        choice = (_for_a_loop if is_loop else _for_a_simulation)(family, options, widest, rows)
    if choice is None:
        return Tuned(options.layers, widest if options.feedback else channels, options.passthrough, {}, {}, is_loop)
    best = choice.best
    passthrough = options.passthrough and not isinstance(best, Linear)
    settings = _described(choice, family)
    drift = _drifting_rows(options, channels, rows, choice.drift_weight) if choice.drift_weight else None
    channels = widest if best.feedback else channels
    return Tuned(family.layers(best), channels, passthrough, settings, choice.errors, is_loop, drift)


def _is_closed_loop(columns: ColumnRoles, channels: Channels, rows: TrainingRows) -> bool:
    fed = channels.sources >= 0
    if columns.learns_next_row or not fed.any():
        return columns.learns_next_row
    [targets] = channels.next_values([rows.targets[rows.longest]])
    return is_one_step_ahead(channels.sequences[rows.longest][:, fed], targets)


def _family(options: Options, channels: Channels, fed_back: int) -> Family:
    sizes = 1.0, 1.0
    if not options.scale:
        given, fed = np.split(np.concatenate(channels.sequences), [len(channels.centre) - fed_back], axis=1)
        sizes = _size(given), _size(fed) if fed_back else 1.0
    return Family(
        options.layers,
        channels.sequences,
        fed_back=fed_back,
        always_feeds_back=bool(options.feedback),
        passthrough=options.passthrough,
        sizes=sizes,
    )


def _size(values: Floats) -> float:
    """The largest root mean square of a column."""
    return float(np.hypot(*centre_and_scale(values)).max())


def _loop_task(options: Options, channels: Channels, rows: TrainingRows) -> Task:
    is_fed = channels.sources >= 0
    sources = np.where(is_fed, np.cumsum(is_fed) - 1, -1)
    return Task(channels.sequences, channels.next_values(rows.targets), sources, options.noise_seed, options.washout)


def _for_a_loop(family: Family, options: Options, channels: Channels, rows: TrainingRows) -> Choice | None:
    task = _loop_task(options, channels, rows)
    best = search_loops(family, task, options.fixed)
    # Recursive least squares takes no weights, and the copy has no values for an output that is not fed back.
    can_learn = options.forgetting is None and task.targets[0].shape[1] == rows.targets[0].shape[1]
    return best and made_robust(best, family, task, options.fixed, options.is_default, options.is_default and can_learn)


def _drifting_rows(options: Options, channels: Channels, rows: TrainingRows, weight: float) -> DriftingRows:
    """From the search's sample, so the weight grows to stand for all rows."""
    task = _loop_task(options, channels, rows)
    sample = task.sample()
    copy = drifting(sample)
    weight *= task.trusted().sum() / sample.trusted().sum()
    return DriftingRows(copy.inputs, channels.as_targets(copy.targets), weight)


def _for_a_simulation(family: Family, options: Options, channels: Channels, rows: TrainingRows) -> Choice | None:
    if channels.resting is None:
        # The scale is of no account, but float32 and the squares of the errors must hold it.
        known = np.concatenate(rows.targets)
        known = known[~np.isnan(known).any(axis=1)]
        centre, scale = centre_and_scale(known) if len(known) else (0.0, 1.0)
        targets, sources = [(each - centre) / scale for each in rows.targets], np.full(len(channels.sources), -1)
        feedback = [False]
    else:
        targets, sources = channels.next_values(rows.targets), channels.sources
        feedback = [True] if options.feedback else [False, True]
    task = Task(channels.sequences, targets, sources, options.noise_seed, options.washout)
    return search_simulations(family, task, options.fixed, feedback, may_be_linear=options.is_default)


def _described(choice: Choice, family: Family) -> dict[str, Any]:
    """As `settings_` has it."""
    best = choice.best
    if isinstance(best, Linear):
        return best._asdict()
    settings: dict[str, Any] = {}
    if family.has_settings:
        settings |= {name: getattr(best, name) for name in ("spectral_radius", "input_scale", "leak", "bias_scale")}
        settings |= {"feedback_scale": best.feedback_scale} if best.feedback else {}
    if family.cell is not None:
        settings["a_inh"], settings["b_inh"] = best.inhibition or (family.cell.a_inh, family.cell.b_inh)
    return settings | {"feedback": best.feedback, "noise": best.noise, "ridge": best.ridge}
