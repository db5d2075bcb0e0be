"""Something that is known to move a series, which is taken out before the candidates see it and put back after."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.preprocessing.windows import Windows

_MAX_LOG = 30.0  # keeps any factor far from overflow


class Effect(NamedTuple):
    """In logs for the windows where it multiplies, and elsewhere in their own units."""

    past: Floats  # at each row
    ahead: Floats  # (windows, horizon)
    multiplies: Bools

    def removed(self, windows: Windows, values: Floats) -> Floats:
        factor, offset = _as_factor_and_offset(self.past, windows.each(self.multiplies))
        return (values - offset) / factor

    def restored(self, windows: Windows, values: Floats) -> Floats:
        factor, offset = _as_factor_and_offset(self.past, windows.each(self.multiplies))
        return values * factor + offset

    def factor_and_offset(self) -> tuple[Floats, Floats]:
        """Over the horizon."""
        return _as_factor_and_offset(self.ahead, self.multiplies[:, None])

    def select(self, windows: Ints, rows: Ints) -> "Effect":
        return Effect(self.past[rows], self.ahead[windows], self.multiplies[windows])


def _as_factor_and_offset(effect: Floats, multiplies: Bools) -> tuple[Floats, Floats]:
    return np.exp(np.clip(effect * multiplies, -_MAX_LOG, _MAX_LOG)), effect * ~multiplies
