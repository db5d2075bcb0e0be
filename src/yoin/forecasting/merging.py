"""Add newly arrived rows to those that a model has seen."""

from typing import Any

import numpy as np

from yoin.forecasting.observations import Observations


def merged(old: Observations, new: Observations, are_transactions: bool) -> tuple[Observations, list[str]]:
    """New rows take the place of old ones at the same times, so passing the whole file again is safe."""
    if not len(new.rows):
        return old, []
    seen = int(np.flatnonzero(~np.isnan(old.values).all(axis=1))[-1]) + 1
    if old.times is None:
        again = len(new.rows) >= seen and np.array_equal(new.values[:seen], old.values[:seen], equal_nan=True)
        return _joined(old.take(slice(0 if again else seen)), new), []
    if new.times is None:
        raise ValueError("The model's rows have times, but the new ones do not: give them with their times.")
    if new.times.dtype != old.times.dtype or (new.offsets is None) != (old.offsets is None):
        raise ValueError("The new rows' times are of another kind than the model's: write them alike, zone included.")

    old_times, new_times = (rows.times - (0 if rows.offsets is None else rows.offsets) for rows in (old, new))
    has_value = ~np.isnan(old.values).all(axis=1)
    erases = np.isnan(new.values).all(axis=1) & np.isin(new_times, old_times[has_value])
    wanted = (new_times >= old_times.min()) & ~erases
    new, new_times = new.take(wanted), new_times[wanted]
    if are_transactions and len(new_times):
        replaced = (old_times >= new_times.min()) & (old_times <= new_times.max())
    else:
        replaced = np.isin(old_times, new_times)
    count = int(np.sum(replaced & has_value))
    notes = [f"Replaced {count:,} earlier row(s) with the new ones for the same times."] if count else []
    both = _joined(old.take(~replaced), new)
    return both.take(np.argsort(np.append(old_times[~replaced], new_times), kind="stable")), notes


def _joined(first: Observations, second: Observations) -> Observations:
    arrays: dict[str, Any] = {
        name: np.concatenate([value, getattr(second, name)]) if isinstance(value, np.ndarray) else value
        for name, value in vars(first).items()
    }
    return Observations(**arrays)
