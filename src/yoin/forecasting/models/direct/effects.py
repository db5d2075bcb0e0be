"""The effects that are taken out for the direct learner: those too rare to learn from examples. It finds the rest."""

from dataclasses import replace

import numpy as np

from yoin._base import Floats
from yoin._base.ragged import ranges
from yoin.forecasting.preprocessing.batch import Known
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.exogenous import InputEffects
from yoin.forecasting.preprocessing.origins import Effects, Origins

_ROUGHER = (1.02, 1.1)  # ratios of the changes from cycle to cycle, between which events go from true to spurious


def with_rare_effects(origins: Origins) -> Origins:
    effects, known = dict(origins.effects.by_name), origins.batch.known
    if origins.effects.inputs is not None and known is not None:
        effects["inputs"] = _of_flags_and_extremes(origins, origins.effects.inputs, known)
    if "events" in effects:
        effects["events"] = _as_far_as_true(origins, effects["events"])
    return replace(origins, effects=Effects(effects))


def _of_flags_and_extremes(origins: Origins, inputs: InputEffects, known: Known) -> Effect:
    windows = origins.windows
    past = known.inputs[ranges(known.layout.offsets[origins.series] + origins.ends - windows.lengths, windows.lengths)]
    is_flag = windows.sum((past != 0) & (past != 1)) == 0
    of_extremes = inputs.effect.ahead - inputs.within.ahead
    ahead = np.vecdot(inputs.ahead, is_flag[:, None]) + of_extremes
    return inputs.effect._replace(past=np.vecdot(inputs.past, windows.each(is_flag)), ahead=ahead)


def _as_far_as_true(origins: Origins, events: Effect) -> Effect:
    """Taking out true events makes each cycle more like the one before.

    Where it does the opposite, they stand in for a season that changes with the year, which the learner can follow.
    """
    if not events.past.any():
        return events
    windows, rows = origins.windows, origins.past.given
    periods = windows.each(np.rint(np.maximum(origins.traits.seasons[:, 0], 1)).astype(np.int64))
    earlier = np.arange(len(rows)) - np.minimum(periods, windows.positions)

    def roughness(values: Floats) -> Floats:
        return windows.sum(np.abs(values - values[earlier])) + 1e-300

    shares = 1 - smoothstep(roughness(events.removed(windows, rows)) / roughness(rows), *_ROUGHER)
    return events._replace(past=events.past * windows.each(shares), ahead=events.ahead * shares[:, None])
