"""The fixed filters that run once over a pool: levels, seasonal profiles, their recent errors, and the errors' sizes.

Their rates and lengths are spread about evenly in logs, so that the regression can make up any in between.
"""

from dataclasses import dataclass, field

import numpy as np

from yoin._base import Singles
from yoin.forecasting.models.direct.examples import Filter
from yoin.forecasting.models.direct.pools import Pool
from yoin.forecasting.models.direct.running import exponential_mean, lagged, moving_mean, moving_quantiles

_UNSEASONAL_CYCLE = 8  # rows that stand in for the shortest season, where there is none
_MANY_CYCLES = 5  # with fewer, a season's profile is too noisy to use row by row
_LEVEL_RATES, _LEVEL_CYCLES = (0.3, 0.1, 0.03), (1, 4, 16, 64)
_QUICK, _SLOW = 0.35, 0.1  # the rates of a profile, from cycle to cycle
_SHORTEST_MEDIANS, _LONGER_MEDIANS = (7, 21), (3, 7)  # in cycles: for days, one week and three
_ERROR_RATE, _SIZE_RATE = 0.25, 0.15
_BLUR = 24  # a profile is also smoothed over this fraction of the shortest season, either way


@dataclass
class Filters:
    cycle: int  # the shortest season's rows
    cycle_mean: Singles
    slow_level: Singles  # the mean over about sixteen cycles
    slow_spread: Singles  # the mean distance from that
    reference: Filter  # a plain forecast, from which the others are measured
    levels: list[Filter]  # forecasts for any step
    profiles: list[Filter] = field(default_factory=list)  # forecasts for the target's phase
    bands: list[Filter] = field(default_factory=list)  # low and high values of that phase
    departures: list[Filter] = field(default_factory=list)  # differences that a forecast might add
    sizes: list[Filter] = field(default_factory=list)  # mean absolute errors


def filters_of(pool: Pool) -> Filters:
    values, cycle = pool.values, pool.periods[0] if pool.periods else _UNSEASONAL_CYCLE
    cycle_mean = moving_mean(values, cycle)
    quick_levels = [exponential_mean(values, rate) for rate in _LEVEL_RATES]
    slow_levels = [exponential_mean(cycle_mean, 1 / (cycles * cycle)) for cycles in _LEVEL_CYCLES]
    levels = [values, lagged(values, 1), lagged(values, 2), cycle_mean, *quick_levels, *slow_levels]
    changes = np.abs(values - levels[1])
    filters = Filters(
        cycle=cycle,
        cycle_mean=cycle_mean,
        slow_level=slow_levels[2],
        slow_spread=exponential_mean(np.abs(values - slow_levels[2]), 1 / (_LEVEL_CYCLES[2] * cycle)),
        reference=Filter(quick_levels[1], 1),
        levels=[Filter(level) for level in levels],
        sizes=[Filter(exponential_mean(changes, rate)) for rate in (_SIZE_RATE, 1 / (2 * cycle))],
    )
    for period in pool.periods:
        add = _add_frequent_season if pool.columns[0] >= _MANY_CYCLES * period else _add_rare_season
        add(filters, values, period)
    return filters


def _add_frequent_season(filters: Filters, values: Singles, period: int) -> None:
    cycle, is_shortest = filters.cycle, period == filters.cycle
    quick, slow = (exponential_mean(values, rate, period) for rate in (_QUICK, _SLOW))
    short_cycles, long_cycles = _SHORTEST_MEDIANS if is_shortest else _LONGER_MEDIANS
    short_median = moving_quantiles(values, short_cycles, period)[1]
    low, long_median, high = moving_quantiles(values, long_cycles, period)
    profiles = values, lagged(values, period), quick, slow, short_median, long_median
    blur = max(1, cycle // _BLUR)
    filters.profiles += [Filter(profile, period) for profile in profiles]
    filters.profiles.append(Filter(moving_mean(quick, 2 * blur + 1), period, blur))
    filters.bands += [Filter(low, period), Filter(high, period)]

    mean = moving_mean(values, period)
    filters.departures.append(
        Filter(exponential_mean(values - mean, _SLOW / 2 if is_shortest else _SLOW, period), period)
    )
    quick_errors, median_errors = (values - lagged(profile, period) for profile in (quick, long_median))
    for errors in (quick_errors, median_errors):
        recent = errors, exponential_mean(errors, _ERROR_RATE), moving_mean(errors, cycle)
        filters.departures += [Filter(table) for table in recent]
    sizes = np.abs(median_errors)
    filters.sizes.append(Filter(exponential_mean(sizes, _SIZE_RATE, period), period))

    if is_shortest:
        filters.reference = Filter((quick + short_median) / 2, period)
        filters.sizes += [Filter(moving_mean(sizes, cycle)), Filter(exponential_mean(sizes, 1 / (8 * cycle)))]
    else:
        # What the reference misses at this phase of the longer season, as on every Saturday morning.
        misses = values - lagged(filters.reference.table, filters.reference.period)
        filters.departures.append(Filter(exponential_mean(misses, _ERROR_RATE, period), period))
        filters.levels.append(Filter(mean))


def _add_rare_season(filters: Filters, values: Singles, period: int) -> None:
    """Such as the year of a daily series: its level around the target, and its shorter season's shape there."""
    half_width = 2 if period == filters.cycle else filters.cycle
    smooth = moving_mean(values, 2 * half_width)
    profile, shape = (exponential_mean(table, _QUICK, period) for table in (smooth, values - filters.cycle_mean))
    filters.profiles += [Filter(values, period), Filter(profile, period, half_width)]
    filters.departures += [
        Filter(shape, period),
        Filter(smooth - lagged(profile, period)),
        Filter(filters.cycle_mean - lagged(filters.cycle_mean, period)),
    ]
