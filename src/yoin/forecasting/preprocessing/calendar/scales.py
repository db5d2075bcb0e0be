"""The scale on which the calendar's effects add up, and the way back from it."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.preprocessing.windows import Windows

_FEW_ZEROS = 0.05  # of the rows: so many zeros or returns do not keep a series from its logarithm
_FLOOR = 0.02  # of the usual level: what stands in for those, and the least that an effect leaves
_NEGATIVE = 0.1  # of the positive rows: a series with more negative ones has no level to multiply
_LEAST_BASE = 0.3  # of the mean
_ABSURD = 50.0  # times the third largest value: a barcode or a slip, and no sale


class Scaled(NamedTuple):
    """Each window less its mean: in logs, or as a share of that mean if it has many zeros, or else as it is."""

    values: Floats  # 0 where not seen
    is_seen: Bools
    is_zero: Bools  # the rows at the floor
    in_logs: Bools
    multiplies: Bools
    units: Floats  # what 1 is worth, where it is not in logs

    @property
    def is_relative(self) -> Bools:
        return self.multiplies & ~self.in_logs


def scaled(windows: Windows, values: Floats, is_seen: Bools) -> Scaled:
    sizes = np.abs(values) * is_seen
    third = windows.order_statistic(sizes, np.maximum(windows.lengths - 3, 0))
    is_seen = is_seen & (sizes <= windows.each(np.where(third > 0, _ABSURD * third, np.inf)))
    values, is_positive = values * is_seen, is_seen & (values > 0)
    seen, positives = np.maximum(windows.sum(is_seen), 1), windows.sum(is_positive)
    means = windows.sum(values) / seen
    multiplies = (means > 0) & (windows.sum(values < 0) <= _NEGATIVE * positives)
    in_logs = multiplies & (positives >= (1 - _FEW_ZEROS) * seen)

    logs = np.log(values, out=np.zeros(len(values)), where=is_positive)
    logs = np.where(is_positive, logs - windows.each(windows.sum(logs) / np.maximum(positives, 1)), np.log(_FLOOR))
    units = np.where(multiplies, means, 1.0)
    linear = (values - windows.each(means)) / windows.each(units)
    is_logged = windows.each(in_logs)
    is_zero = is_logged & is_seen & ~is_positive
    return Scaled(np.where(is_logged, logs, linear) * is_seen, is_seen, is_zero, in_logs, multiplies, units)


def bases_of(windows: Windows, scale: Scaled, effects: Floats) -> Floats:
    """For a window that is a share of its mean, its mean without the effects; and NaN for the others.

    One that sells next to nothing outside its events gets NaN too, since it has no level for them to multiply.
    """
    bases = 1 - windows.sum(effects * scale.is_seen) / np.maximum(windows.sum(scale.is_seen), 1)
    return np.where(scale.is_relative & (bases > _LEAST_BASE), bases, np.nan)


def unscaled(effects: Floats, variances: Floats, bases: Floats) -> tuple[Floats, Floats]:
    """In logs wherever they multiply. The variances follow by the delta method, up to a factor of e either way."""
    is_share = ~np.isnan(bases)
    if not is_share.any():
        return effects, variances
    factors = np.maximum(1 + effects / bases, _FLOOR)
    relative = np.minimum(variances / (bases * factors) ** 2, 1.0)
    return np.where(is_share, np.log(factors), effects), np.where(is_share, relative, variances)
