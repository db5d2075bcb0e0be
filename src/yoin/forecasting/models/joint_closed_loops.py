"""Reservoirs in closed loop over a few series that share their rows, such as the variables of one chaotic system."""

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.models.joint import aligned
from yoin.forecasting.models.nonlinear import KINDS, SETTINGS, closed_loop_paths, needs_closed_loops, searched_settings
from yoin.forecasting.preprocessing.origins import Origins

NAMES = tuple(f"joint closed-loop reservoirs, {kind}" for kind in KINDS)
HEAD_START = 0.4  # the log of the least gain that the quick test asks for


def suits(first_origins: Origins) -> Bools:
    is_nonlinear = np.zeros(len(first_origins), dtype=np.bool_)
    if first_origins.batch.reservoir:
        for members in (members for same_size in aligned(first_origins) for members in same_size):
            is_nonlinear[members] = needs_closed_loops(first_origins, members)
    return is_nonlinear


def searched(first_origins: Origins) -> Floats:
    settings = np.empty((len(first_origins), SETTINGS))
    for members in (members for same_size in aligned(first_origins) for members in same_size):
        settings[members] = searched_settings(first_origins, members)
    return settings


def forecast(origins: Origins, settings: Floats) -> list[Forecast]:
    paths = np.empty((len(KINDS), len(origins), origins.horizon))
    for same_size in aligned(origins):
        leaders = origins.series[same_size[:, 0]]
        for members in (same_size[leaders == leader] for leader in np.unique(leaders)):
            paths[:, members] = closed_loop_paths(origins, members, settings[members[0, 0]])
    return [Forecast(of_kind) for of_kind in paths]
