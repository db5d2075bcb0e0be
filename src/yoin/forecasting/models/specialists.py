"""The candidates that run only for the series that they suit."""

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.models import closed_loops, driven, joint, joint_closed_loops
from yoin.forecasting.models.candidate import Specialists
from yoin.forecasting.preprocessing.batch import Batch
from yoin.forecasting.preprocessing.origins import Origins

KINDS: tuple[Specialists, ...] = (driven, joint, closed_loops, joint_closed_loops)
NAMES = tuple(name for kind in KINDS for name in kind.NAMES)
HEAD_STARTS = np.array([kind.HEAD_START for kind in KINDS for _ in kind.NAMES])


def choose_specialists(origins: Origins) -> Bools:
    """(series of the batch, kinds). `origins` are in order, by series and then by time."""
    chosen = np.zeros((len(origins.batch.layout), len(KINDS)), dtype=np.bool_)
    firsts = origins.select(np.unique(origins.series, return_index=True)[1])
    chosen[firsts.series] = np.column_stack([kind.suits(firsts) for kind in KINDS])
    return with_helpers(origins.batch, chosen[: origins.batch.targets])


def with_helpers(batch: Batch, chosen: Bools) -> Bools:
    """The targets' choice, and then the observed inputs', which only join in the kinds that forecast a group."""
    leaders = np.searchsorted(batch.groups[: batch.targets], batch.groups[batch.targets :])
    return np.vstack([chosen, chosen[leaders] & [kind in (joint, joint_closed_loops) for kind in KINDS]])


def run_specialists(origins: Origins, chosen: Bools) -> Floats:
    """(origins, candidates, horizon), with NaN where one did not run."""
    parts = []
    for kind, runs in zip(KINDS, chosen[origins.series].T, strict=True):
        parts.append(np.full((len(origins), len(kind.NAMES), origins.horizon), np.nan))
        if runs.any():
            parts[-1][runs] = np.stack(
                [paths for paths, _ in kind.forecast(origins.select(np.flatnonzero(runs)))], axis=1
            )
    paths = np.concatenate(parts, axis=1)
    paths[~np.isfinite(paths.sum(axis=2))] = np.nan
    return np.maximum(paths, origins.adjusted_floor[:, None, None])
