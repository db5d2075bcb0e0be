"""Reservoirs in closed loop, for a nonlinear or chaotic series."""

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.models.nonlinear import KINDS, MIN_ROWS, closed_loop_paths, needs_closed_loops, searched_settings
from yoin.forecasting.preprocessing.origins import Origins

NAMES = tuple(f"closed-loop reservoirs, {kind}" for kind in KINDS)
HEAD_START = 0.4  # the log of the least gain that the quick test asks for


def suits(first_origins: Origins) -> Bools:
    is_nonlinear = (
        (first_origins.windows.lengths >= MIN_ROWS)
        & ~first_origins.traits.is_intermittent
        & first_origins.batch.reservoir
    )
    for origin in np.flatnonzero(is_nonlinear):
        is_nonlinear[origin] = needs_closed_loops(first_origins, np.array([origin]))
    return is_nonlinear


def searched(first_origins: Origins) -> Floats:
    return np.array([searched_settings(first_origins, np.array([origin])) for origin in range(len(first_origins))])


def forecast(origins: Origins, settings: Floats) -> list[Forecast]:
    own_origins = (np.flatnonzero(origins.series == series) for series in np.unique(origins.series))
    paths = [closed_loop_paths(origins, own[:, None], settings[own[0]])[:, :, 0] for own in own_origins]
    return [Forecast(of_kind) for of_kind in np.concatenate(paths, axis=1)]
