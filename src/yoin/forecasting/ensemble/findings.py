"""What the preparation found in each series, for its report."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.ensemble.candidates import CandidateForecasts
from yoin.forecasting.ensemble.distribution import MASSES
from yoin.forecasting.ensemble.readings import JUMP, LAST_CYCLE, ZERO
from yoin.forecasting.preprocessing.exogenous import InputSizes
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.preparation import window_lengths


class OtherReadings(NamedTuple):
    """Each chance is 0 where the data have no such reading."""

    new_level: Floats  # the chance that a jump in the last rows holds to the horizon's end
    jump_rows: Ints
    still_out: Floats  # the chance that the zeros in the last rows go on to the horizon's end
    zero_rows: Ints
    recurs: Floats  # the chance that the row which most stood out a cycle before the forecast comes again
    recurring_step: Ints
    shared_variance: Floats  # the share of the forecast's variance that the first two give all its steps together


class Findings(NamedTuple):
    """The first axis is the series."""

    seasons: Floats
    window: Ints  # the rows that were learned from, if not all
    outliers: np.ndarray  # of objects: their rows
    unlaunched: Ints  # the zeros before its launch, which were left out
    readings: OtherReadings
    is_exact: Bools
    is_intermittent: Bools
    borrows_season: Bools
    closed_steps: Ints
    events: np.ndarray  # of objects: the calendar's events that were found, to iterate over
    outside: Bools  # (series, inputs): whether its future is far outside its past
    input_sizes: InputSizes  # amounts are in the user's units
    inputs_multiply: Bools


def findings_of(origins: Origins, candidates: CandidateForecasts) -> Findings:
    windows, traits, effects = origins.windows, origins.traits, origins.effects
    count, known = len(origins), origins.batch.known
    events = effects.events.found(origins.units) if effects.events else [()] * count
    borrowed, closed_steps = effects.by_name.get("season"), (origins.doubts.closed == 1).sum(axis=1)
    none_outside = np.zeros((count, 0 if known is None else known.inputs.shape[1]), dtype=np.bool_)
    is_cut = origins.ends > window_lengths(origins.batch.periods[origins.series])
    input_sizes, inputs_multiply = _input_sizes(origins)
    return Findings(
        seasons=traits.shown_seasons,
        window=windows.lengths * is_cut,
        outliers=_outlier_rows(origins),
        unlaunched=np.where(is_cut, 0, origins.ends - windows.lengths),
        readings=_other_readings(origins, candidates),
        is_exact=(~np.isnan(candidates.exact)).all(axis=1) & (closed_steps < origins.horizon),
        is_intermittent=traits.is_intermittent,
        borrows_season=windows.sum(borrowed.past != 0) > 0 if borrowed else np.zeros(count, dtype=np.bool_),
        closed_steps=closed_steps,
        events=np.fromiter(events, dtype=object, count=count),
        outside=effects.inputs.is_outside if effects.inputs else none_outside,
        input_sizes=input_sizes,
        inputs_multiply=inputs_multiply,
    )


def _other_readings(origins: Origins, candidates: CandidateForecasts) -> OtherReadings:
    windows, chances, gate = origins.windows, candidates.readings.chances, candidates.gate
    moves = candidates.readings.moves(gate.median) / gate.sigma[..., None]
    recurring_step = (chances * np.abs(moves))[..., LAST_CYCLE].argmax(axis=1)
    # A closed day is a reading of that day alone, but an outage or a new level is one of all the steps.
    lasting = np.stack([chances[..., JUMP], origins.doubts.out_of_stock], axis=2)
    between = (lasting * (1 - lasting) * moves[..., [JUMP, ZERO]].clip(-1e9, 1e9) ** 2).sum(axis=(1, 2))
    within = ((1 - origins.doubts.out_of_stock) * ((gate.offsets / gate.sigma[..., None]) ** 2 @ MASSES)).sum(axis=1)
    last_sale = windows.max((windows.positions + 1) * (origins.past.given != 0))
    return OtherReadings(
        new_level=chances[:, -1, JUMP],
        jump_rows=origins.doubts.jump_rows * (windows.last(origins.past.is_outlier, 1)[0][:, 0]),
        still_out=origins.doubts.out_of_stock[:, -1],
        zero_rows=(windows.lengths - last_sale).astype(np.int64) * windows.last(origins.past.is_outlier, 1)[0][:, 0],
        recurs=chances[np.arange(len(origins)), recurring_step, LAST_CYCLE],
        recurring_step=recurring_step,
        shared_variance=between / (between + within + 1e-300),
    )


def _input_sizes(origins: Origins) -> tuple[InputSizes, Bools]:
    count, inputs = len(origins), origins.effects.inputs
    if inputs is None:
        none = np.zeros((count, 2, 0))
        return InputSizes(none, none, np.zeros((count, 0), dtype=np.bool_)), np.zeros(count, dtype=np.bool_)
    units = np.where(inputs.effect.multiplies, 1.0, origins.units)[:, None, None]
    sizes, errors, is_elasticity = inputs.sizes()
    return InputSizes(sizes * units, errors * units, is_elasticity), inputs.effect.multiplies


def _outlier_rows(origins: Origins) -> np.ndarray:
    """For each origin, an array of rows that are counted from its series' first."""
    windows, outliers = origins.windows, np.flatnonzero(origins.past.is_outlier)
    rows = (windows.positions + windows.each(origins.ends - windows.lengths))[outliers]
    by_origin = np.split(rows, np.searchsorted(outliers, windows.offsets[1:-1]))
    return np.fromiter(by_origin, dtype=object, count=len(origins))
