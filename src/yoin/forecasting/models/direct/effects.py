"""The effects that are taken out for the direct learner: those too rare to learn from examples. It finds the rest."""

from dataclasses import replace

import numpy as np

from yoin._base import Floats
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.exogenous import InputEffects
from yoin.forecasting.preprocessing.origins import Effects, Origins
from yoin.forecasting.preprocessing.windows import Windows

_ROUGHER = (1.02, 1.1)  # ratios of the changes from cycle to cycle, between which events go from true to spurious


def with_rare_effects(origins: Origins) -> Origins:
    effects = dict(origins.effects.by_name)
    if origins.effects.inputs is not None:
        effects["inputs"] = _of_flags_and_extremes(origins.windows, origins.effects.inputs)
    if "events" in effects:
        effects["events"] = _as_far_as_true(origins, effects["events"])
    return replace(origins, effects=Effects(effects))


def _of_flags_and_extremes(windows: Windows, inputs: InputEffects) -> Effect:
    of_extremes = inputs.effect.ahead - inputs.within.ahead
    ahead = np.vecdot(inputs.ahead, inputs.is_flag[:, None]) + of_extremes
    return inputs.effect._replace(past=np.vecdot(inputs.past, windows.each(inputs.is_flag)), ahead=ahead)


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
