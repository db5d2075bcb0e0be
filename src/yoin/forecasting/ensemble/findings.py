"""What the preparation found in each series, for its report."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.ensemble.candidates import CandidateForecasts
from yoin.forecasting.preprocessing.events import MAX_EVENTS
from yoin.forecasting.preprocessing.origins import Origins


class Findings(NamedTuple):
    """The first axis is the series."""

    seasons: Floats
    window: Ints  # the rows that were learned from, if not all
    outliers: np.ndarray  # of objects: their rows
    doubt: Floats
    is_exact: Bools
    is_intermittent: Bools
    borrows_season: Bools
    closed_steps: Ints
    event_codes: Ints
    event_sizes: Floats
    events_multiply: Bools
    outside: Bools  # (series, inputs): whether its future is far outside its past


def findings_of(origins: Origins, candidates: CandidateForecasts) -> Findings:
    windows, traits, effects = origins.windows, origins.traits, origins.effects
    count, known = len(origins), origins.batch.known
    event_codes, event_sizes = np.zeros((count, MAX_EVENTS), dtype=np.int64), np.zeros((count, MAX_EVENTS))
    events_multiply = np.ones(count, dtype=np.bool_)
    if effects.events:
        event_codes, events_multiply = effects.events.codes, effects.events.effect.multiplies
        event_sizes = effects.events.sizes * np.where(events_multiply, 1, origins.units)[:, None]
    borrowed, closed_steps = effects.by_name.get("season"), (origins.doubts.closed == 1).sum(axis=1)
    none_outside = np.zeros((count, 0 if known is None else len(known.strictness)), dtype=np.bool_)
    return Findings(
        seasons=traits.shown_seasons,
        window=np.where(origins.ends > windows.lengths, windows.lengths, 0),
        outliers=_outlier_rows(origins),
        doubt=origins.doubts.jump,
        is_exact=(~np.isnan(candidates.exact)).all(axis=1) & (closed_steps < origins.horizon),
        is_intermittent=traits.is_intermittent,
        borrows_season=windows.sum(borrowed.past != 0) > 0 if borrowed else np.zeros(count, dtype=np.bool_),
        closed_steps=closed_steps,
        event_codes=event_codes,
        event_sizes=event_sizes,
        events_multiply=events_multiply,
        outside=effects.inputs.is_outside if effects.inputs else none_outside,
    )


def _outlier_rows(origins: Origins) -> np.ndarray:
    """For each origin, an array of rows that are counted from its series' first."""
    windows, outliers = origins.windows, np.flatnonzero(origins.past.is_outlier)
    rows = (windows.positions + windows.each(origins.ends - windows.lengths))[outliers]
    by_origin = np.split(rows, np.searchsorted(outliers, windows.offsets[1:-1]))
    return np.fromiter(by_origin, dtype=object, count=len(origins))
