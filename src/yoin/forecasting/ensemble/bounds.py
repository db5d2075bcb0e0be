"""What a series cannot do by its nature: sales turn negative, a percentage pass 100, or a running total fall."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._base.ragged import last_true
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.origins import Origins

_RISES = (10, 40)  # with no fall among them: the first is common in any growing series, and the second is not


class Bounds(NamedTuple):
    """(origins, 1), in the user's units."""

    low: Floats
    high: Floats
    last: Floats  # the last value
    never_falls: Floats  # from 0 to 1: how surely it is a running total

    def kept(self, forecasts: Floats) -> Floats:
        """(..., horizon, any), within the bounds. It is changed in place."""
        if (chosen := self.never_falls[..., 0] > 0).any():
            own = forecasts[chosen]
            rising = np.maximum.accumulate(np.maximum(own, self.last[chosen][..., None]), axis=-2)
            forecasts[chosen] = rising + (1 - self.never_falls[chosen][..., None]) * (own - rising)
        return np.clip(forecasts, self.low[..., None], self.high[..., None], out=forecasts)


def bounds_of(origins: Origins) -> Bounds:
    windows, batch = origins.windows, origins.batch
    was_seen = origins.past.trusted | origins.past.is_outlier | (windows.positions == 0)
    given = origins.past.given[last_true(was_seen)]
    changes = windows.changes(given)
    never_falls = smoothstep(windows.sum(changes > 0), *_RISES) * (windows.min(changes) >= 0) * (batch.bounds is None)
    high = np.full(len(origins), batch.limits[1])
    if batch.bounds is None and batch.ceilings is not None:
        high = batch.ceilings[origins.series]
    return Bounds(
        low=np.maximum(origins.traits.floor, batch.limits[0])[:, None],
        high=high[:, None],
        last=windows.last(given, 1)[0] * origins.units[:, None],
        never_falls=never_falls[:, None],
    )
