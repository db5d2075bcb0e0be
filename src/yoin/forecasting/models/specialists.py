"""The candidates that run only for the series that they suit."""

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.models import closed_loops, driven, joint, joint_closed_loops
from yoin.forecasting.models.candidate import Searched, Specialists, Unsearched
from yoin.forecasting.preprocessing.origins import Origins

_UNSEARCHED: tuple[Unsearched, ...] = (driven, joint)
LOOPS: tuple[Searched, ...] = (closed_loops, joint_closed_loops)
KINDS: tuple[Specialists, ...] = (*_UNSEARCHED, *LOOPS)
JOINT: tuple[Specialists, ...] = (joint, joint_closed_loops)  # which forecast a group of series at once
NAMES = tuple(name for kind in KINDS for name in kind.NAMES)
HEAD_STARTS = np.array([kind.HEAD_START for kind in KINDS for _ in kind.NAMES])


def run_specialists(origins: Origins, chosen: Bools, loop_settings: Floats) -> Floats:
    """(origins, candidates, horizon), with NaN where one did not run. The arrays are those of a `Plan`."""
    parts = [np.full((len(origins), len(kind.NAMES), origins.horizon), np.nan) for kind in KINDS]
    for place, runs in enumerate(chosen[origins.series].T):
        if runs.any():
            some, loop = origins.select(np.flatnonzero(runs)), place - len(_UNSEARCHED)
            if loop < 0:
                forecasts = _UNSEARCHED[place].forecast(some)
            else:
                forecasts = LOOPS[loop].forecast(some, loop_settings[some.series, loop])
            parts[place][runs] = np.stack([forecast.paths for forecast in forecasts], axis=1)
    paths = np.concatenate(parts, axis=1)
    paths[~np.isfinite(paths.sum(axis=2))] = np.nan
    return np.maximum(paths, origins.adjusted_floor[:, None, None])
