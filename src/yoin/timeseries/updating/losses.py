"""Tell what one model's rows hold that another's do not, before a file is overwritten."""

from typing import Any

import numpy as np
import pandas as pd

from yoin.io.columns import folded
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.observations import Observations, as_written
from yoin.timeseries.panel.timeline import spelled


def first_loss(old: Observations, old_columns: Columns, new: Observations, new_columns: Columns) -> str | None:
    """In words, a series or a time that has a value in `old` and no row in `new`. None if there is none."""
    targets = set(map(folded, new_columns.targets))
    if lost := [name for name in old_columns.targets if folded(name) not in targets]:
        return f"the column {lost[0]}"
    known = {as_written(id): place for place, id in enumerate(new.ids)}
    owners = np.array([known.get(as_written(id), -1) for id in old.ids])[old.owners]
    is_lost = old.rows.has_value.copy()
    for old_times, new_times in zip(_clocks(old), _clocks(new), strict=True):
        is_lost &= ~pd.MultiIndex.from_arrays([owners, old_times]).isin(
            pd.MultiIndex.from_arrays([new.owners, new_times])
        )
    if not is_lost.any():
        return None
    place = int(is_lost.argmax())
    name = old_columns.series_names(old.ids)[old.owners[place] * len(old_columns.targets)]
    when = f"step {_clocks(old)[0][place]}" if old.rows.times is None else spelled(old.rows.times[place])
    return f"{is_lost.sum():,} row(s), such as {name} at {when},"


def _clocks(given: Observations) -> tuple[Any, Any]:
    """Each row's time on the wall clock and in UTC, since another zone changes only one of them."""
    if given.rows.times is None:
        steps = np.arange(len(given.rows)) - given.offsets[given.owners] + 1
        return steps, steps
    return given.rows.times, given.rows.instants
