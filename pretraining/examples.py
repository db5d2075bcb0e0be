"""Run the bank on the corpus, and keep what the readouts are fitted to."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from yoin.forecasting.gate.network import evidence_of
from yoin.forecasting.models.bank import run_bank
from yoin.forecasting.preprocessing.batch import Batch
from yoin.forecasting.preprocessing.preparation import prepare
from yoin.forecasting.preprocessing.seasons import MAX_SEASONS
from yoin.forecasting.preprocessing.windows import Windows

STEPS_KEPT = 6  # one from each sixth of the horizon
_OTHER_READING = 0.15


class Examples(NamedTuple):
    rows: np.ndarray
    statistics: np.ndarray
    paths: np.ndarray  # this and the next three are the bank's proposals, at the steps that are kept
    errors: np.ndarray
    fits: np.ndarray
    floor: np.ndarray
    steps: np.ndarray
    actual: np.ndarray


def joined(parts):
    return Examples(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def examples_of(series, seed):
    """In half of the series the seasons are given, and in the others they are tested, as a calendar's are."""
    rng, groups = np.random.default_rng(seed), defaultdict(list)
    for place, each in enumerate(series):
        if np.ptp(each.history):
            groups[len(each.future), place % 2 == 0].append(each)
    return joined([_examples(group, is_given, rng) for (_, is_given), group in groups.items()])


def _examples(group, is_given, rng):
    horizon, count = len(group[0].future), len(group)
    layout = Windows(np.array([len(each.history) for each in group]))
    periods = np.array([(*each.periods, *[0] * (MAX_SEASONS - len(each.periods))) for each in group], dtype=float)
    batch = Batch(
        layout, np.concatenate([each.history for each in group]), periods, horizon, np.arange(count), is_given
    )
    origins = prepare(batch, np.arange(count), layout.lengths)
    (paths, errors, fits, floor), rows, statistics, _ = evidence_of(origins, run_bank(origins))
    actual = np.array([each.future for each in group]) / origins.units[:, None]
    steps = ((np.arange(STEPS_KEPT) + rng.random((count, STEPS_KEPT))) * horizon / STEPS_KEPT).astype(int)
    kept = np.arange(count)[:, None], steps
    parts = rows, statistics, paths[kept], errors[kept], fits, floor, steps, actual[kept]
    # The gate forecasts one reading of the data. Where another is likely, the mixture does the rest.
    doubts = origins.doubts
    is_plain = (doubts.closed + doubts.out_of_stock + doubts.jump_lasts).mean(axis=1) < _OTHER_READING
    return Examples(*(part[is_plain].astype(np.float32) for part in parts))
