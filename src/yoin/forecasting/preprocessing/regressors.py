"""Known inputs as the columns of a regression."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.preprocessing.decomposition import Decomposition
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.windows import Windows

_REACH = 3.0  # times its past range: an input counts as no further outside that, and comes to it gradually
FAR = 0.25  # of its past range: an input that lies further outside is named, and only the regression follows it
_RELATIVE = (0.02, 0.15)  # its lowest value over its highest: one that keeps so clear of zero acts by relative changes
_MAX_FLAGS = 8  # that get the two further columns
_INTERACTION_STRICTNESS, _AFTER_STRICTNESS = 2.0, 4.0  # the t^2 below which those are dropped


class Inputs(NamedTuple):
    past: Floats  # (rows, columns)
    ahead: Floats  # (windows, horizon, columns)


class Design(NamedTuple):
    """Zero stands for no effect: a flag's usual state, or another input's mean."""

    past: Floats  # (rows, columns)
    ahead: Floats  # (windows, horizon, columns)
    beyond: Floats  # the part of `ahead` that lies outside the past's range
    far: Floats  # the part that lies more than `FAR` outside it
    held_back: Floats  # the further part that `_REACH` took off


class Regressors(NamedTuple):
    """The inputs' own columns, then each flag times the season, and then the row after each flag."""

    linear: Design
    log: Design  # for the series' logarithm: a positive input enters by its own, so that its slope is an elasticity
    strictness: Floats
    flags: Ints  # the inputs that have those two further columns
    units: Floats  # (windows, inputs): what 1 in an input's own column is worth
    is_flag: Bools  # (windows, inputs): whether it has only ever been 0 or 1
    is_relative: Bools  # (windows, inputs): whether it enters by its logarithm
    is_outside: Bools  # (windows, inputs): whether its future lies far outside its past

    def by_input(self, columns: Floats) -> Floats:
        """Along the last axis: add each further column to that of its input."""
        count = self.units.shape[1]
        own = columns[..., :count].copy()
        for further in np.split(columns[..., count:], 2, axis=-1):
            own[..., self.flags] += further
        return own


def regressors_of(windows: Windows, inputs: Inputs, season: Decomposition) -> Regressors:
    is_flag = windows.sum((inputs.past != 0) & (inputs.past != 1)) == 0
    low, high, mean = windows.min(inputs.past), windows.max(inputs.past), windows.mean(inputs.past)
    # A positive input counts by its relative change, so that series at different prices can share an elasticity.
    is_positive = (low > 0) & ~is_flag
    units = np.where(is_positive, mean, 1.0)
    centre = np.where(windows.mean(inputs.past == 0) >= 0.5, 0.0, np.where(is_flag, 1.0, mean))
    past = (inputs.past - windows.each(centre)) / windows.each(units)
    ahead = (inputs.ahead - centre[:, None]) / units[:, None]

    has_further = is_flag & (is_flag.cumsum(axis=1) <= _MAX_FLAGS)
    flags = np.flatnonzero(has_further.any(axis=0))
    further = _further_columns(windows, past[:, flags], ahead[..., flags], has_further[:, flags], season)
    linear = log = _design(windows, past, ahead, further)
    relative = np.where(is_positive, smoothstep(low / np.where(is_positive, high, 1), *_RELATIVE), 0.0)
    if relative.any():
        lowest = np.where(relative > 0, low / units, 1.0)
        past = _in_logs(past, windows.each(lowest), windows.each(relative))
        log = _design(windows, past, _in_logs(ahead, lowest[:, None], relative[:, None]), further)

    margin = (FAR * (high - low))[:, None]
    return Regressors(
        linear=linear,
        log=log,
        strictness=np.repeat(
            [1.0, _INTERACTION_STRICTNESS, _AFTER_STRICTNESS], [past.shape[1], len(flags), len(flags)]
        ),
        flags=flags,
        units=units,
        is_flag=is_flag,
        is_relative=is_positive,
        is_outside=np.asarray(
            ((inputs.ahead < low[:, None] - margin) | (inputs.ahead > high[:, None] + margin)).any(1)
        ),
    )


def _in_logs(changes: Floats, lowest: Floats, weights: Floats) -> Floats:
    """From x / mean - 1 towards log(x / mean). Below the lowest value seen it goes on straight, as zero may come."""
    ratios = 1 + changes
    kept = np.maximum(ratios, lowest)
    return changes + weights * (np.log(kept) + (ratios - kept) / lowest - changes)


def _further_columns(
    windows: Windows, past: Floats, ahead: Floats, is_used: Bools, season: Decomposition
) -> tuple[Floats, Floats]:
    """A holiday takes more from a weekday than from a Sunday, and a promotion may leave a dip behind it."""
    past, ahead = past * windows.each(is_used), ahead * is_used[:, None]
    shape, shape_ahead = season.past.sum(axis=0), season.ahead.sum(axis=0)
    size = windows.std(shape) + 1e-300
    interactions = past * (shape / windows.each(size))[:, None], ahead * (shape_ahead / size[:, None])[..., None]
    changes = windows.changes(np.abs(past)), np.diff(np.abs(ahead), axis=1, prepend=np.abs(windows.last(past, 1)[0]))
    return np.hstack([interactions[0], changes[0] < 0]), np.concatenate([interactions[1], changes[1] < 0], axis=2)


def _design(windows: Windows, past: Floats, ahead: Floats, further: tuple[Floats, Floats]) -> Design:
    """An input that never varied has no slope of its own, but a table may give it one, within so many of its units."""
    low, high = windows.min(past)[:, None], windows.max(past)[:, None]
    within, reach = np.clip(ahead, low, high), np.where(high > low, _REACH * (high - low), _REACH)
    beyond = reach * np.tanh((ahead - within) / reach)
    none = np.zeros_like(further[1])
    return Design(
        past=np.hstack([past, further[0]]),
        ahead=np.concatenate([within + beyond, further[1]], axis=2),
        beyond=np.concatenate([beyond, none], axis=2),
        far=np.concatenate([beyond - beyond.clip(-FAR * (high - low), FAR * (high - low)), none], axis=2),
        held_back=np.concatenate([ahead - within - beyond, none], axis=2),
    )
