"""What the regression is told of each example. Arrays are (features, examples), and none depends on the series' unit.

departures = (each filter's forecast - the reference) / scale
context    = the log sizes of recent errors, the step, the level, the target's phases and the inputs
units      = tanh(W [departures, context] + b), with W fixed, sparse and random
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from yoin._base import Singles
from yoin.forecasting.models.direct.analogues import Analogues, Memory
from yoin.forecasting.models.direct.examples import Examples
from yoin.forecasting.models.direct.filters import filters_of
from yoin.forecasting.models.direct.inputs import input_departures, input_filters
from yoin.forecasting.models.direct.pools import Pool
from yoin.forecasting.models.direct.running import lagged

HATS = 4  # piecewise linear functions of the log of the step, which sum to one
_LIMIT = 12  # scales: no departure counts as more, so one spike cannot steer the fit
_STEADY_SHARE = 0.3  # of a series' usual scale, added to its present one, since a calm may end
_INPUT_GAIN = 2  # an input's deviation counts as so many usual scales, under the one ridge
_EARLY_STEPS = 6  # over so many, each departure may have a weight of its own
_UNITS, _CONNECTIONS, _BIAS = 64, 3, 0.5  # a unit with few inputs finds simple interactions, which carry over best
_LEAST_SPREAD = 0.05  # in deviations of the whole series


class Features(NamedTuple):
    reference: Singles  # (examples,)
    scale: Singles
    calmness: Singles  # the series' usual scale over that
    hats: Singles
    departures: Singles
    nonlinear: Singles  # the departures at early steps, and the units
    gates: Singles  # the context, squashed
    sizes: Singles  # of recent errors, over the scale
    bands: Singles  # the departures that are low and high values of the target's phase


class FeatureMap:
    """Runs the filters over a pool once, and then gives the features of any examples."""

    def __init__(self, pool: Pool, seed: int) -> None:
        self._pool, self._seed, self._filters = pool, seed, filters_of(pool)
        filters, self.cycle = self._filters, self._filters.cycle
        self._inputs = input_filters(pool, self.cycle)
        self._memory = Memory(pool.values, filters.cycle_mean, self._inputs, self.cycle)
        self._reference_errors = pool.values - lagged(filters.reference.table, filters.reference.period)
        seen = np.array([size.table[:, : pool.columns[0] + 1] for size in filters.sizes])
        self._usual_scales = np.nanmean(seen, axis=(0, 2)) + np.float32(1e-6)

    def __call__(self, examples: Examples) -> Features:
        filters, steps = self._filters, examples.steps.astype(np.float32)
        # The reference's last error fades over a quarter of a cycle, or over four rows.
        fading = np.exp(-steps / max(self.cycle / 4, 4))
        reference = examples.read(*filters.reference) + fading * examples.read(self._reference_errors)
        analogues = self._memory.analogues(examples)
        readings = [examples.read(*each) for each in (*filters.bands, *filters.levels, *filters.profiles)]
        forecasts = _zero_if_unknown(np.array([*readings, analogues.outcome]) - reference)

        usual_scale = self._usual_scales[examples.series]
        sizes = self._sizes(examples, forecasts, analogues, usual_scale)
        scale = sizes.mean(axis=0) + _STEADY_SHARE * usual_scale
        calmness, sizes = usual_scale / scale, sizes / scale
        departures = self._departures(examples, forecasts, analogues, input_unit=np.sqrt(usual_scale * scale))
        departures /= scale
        np.clip(departures, -_LIMIT, _LIMIT, out=departures)

        lateness = np.minimum(np.log(steps) / np.float32(np.log(max(self._pool.reach, 2))), 1)
        hats = np.maximum(1 - np.abs((HATS - 1) * lateness - np.arange(HATS, dtype=np.float32)[:, None]), 0)
        # Each is shifted and stretched to lie mostly within about one of zero, where tanh has its slope.
        present = np.log(sizes + 0.1), -np.log(calmness), 3 * lateness - 2, self._heights(examples, reference)
        context = np.vstack([*present, *self._known(examples)])

        early = departures * np.exp((1 - steps) / _EARLY_STEPS)
        nonlinear = np.vstack([early, self._units(departures, context)])
        bands = departures[: len(filters.bands)]
        return Features(reference, scale, calmness, hats, departures, nonlinear, np.tanh(context), sizes, bands)

    def _sizes(self, examples: Examples, forecasts: Singles, analogues: Analogues, usual_scale: Singles) -> Singles:
        """Guesses at the error: the seasonal forecasts' disagreement, the recent errors, and the analogues' spread."""
        rivals = forecasts[-1 - len(self._filters.profiles or self._filters.levels) :]
        disagreement = np.abs(rivals - rivals.mean(axis=0)).mean(axis=0)
        sizes = np.array([disagreement, *(examples.read(*size) for size in self._filters.sizes), analogues.spread])
        return np.where(np.isnan(sizes), usual_scale, sizes)

    def _departures(self, examples: Examples, forecasts: Singles, analogues: Analogues, input_unit: Singles) -> Singles:
        """Those forecasts less the reference, and then all else that might be added to it."""
        others = [examples.read(*each) for each in self._filters.departures]
        others.append(examples.read(self._pool.values) - analogues.last_value)
        others.append(examples.read(self._filters.cycle_mean) - analogues.cycle_mean)
        if self._inputs:
            others += [analogues.input_effect, *self._input_effects(examples, input_unit)]
        return _zero_if_unknown(np.vstack([forecasts, *others]))

    def _heights(self, examples: Examples, reference: Singles) -> Singles:
        """Of the reference and of the last value, over the slow level. A plain level would only identify the time."""
        spread = examples.read(self._filters.slow_spread) + _LEAST_SPREAD
        rises = np.array([reference, examples.read(self._pool.values)]) - examples.read(self._filters.slow_level)
        return (rises / spread).clip(-_LIMIT, _LIMIT)

    def _input_effects(self, examples: Examples, unit: Singles) -> list[Singles]:
        """Each input's departures, in that unit; and their sums over the inputs, at each memory's local slopes."""
        departures = _zero_if_unknown(np.array([input_departures(own, examples) for own in self._inputs]))
        slopes = np.array([[examples.read(table) for table in own.slopes] for own in self._inputs])
        local = np.einsum("ide,ime->mde", departures, slopes)
        return [*(departures * (_INPUT_GAIN * unit)), *local]

    def _known(self, examples: Examples) -> list[Singles]:
        """The target's phase in each season; and each input there, and lately."""
        # Phases count from the first origin's column, so they do not depend on how far the pool is padded.
        turns = [(examples.targets - self._pool.columns[0]) % period / period for period in self._pool.periods]
        waves = [wave((2 * np.pi * turn).astype(np.float32)) for turn in turns for wave in (np.sin, np.cos)]
        ahead = [examples.at_target(own.values) for own in self._inputs]
        return [*waves, *ahead, *(examples.read(own.slow_level) for own in self._inputs)]

    def _units(self, departures: Singles, context: Singles) -> Singles:
        from_departures, from_context, biases = _random_layer(len(departures), len(context), self._seed)
        return np.tanh(from_departures @ np.tanh(departures / 2) * 2 + from_context @ context + biases)


@lru_cache(maxsize=16)
def _random_layer(departures: int, context: int, seed: int) -> tuple[Singles, Singles, Singles]:
    """Each unit hears about `_CONNECTIONS` of either kind, with weights whose squares sum to about one."""
    random = np.random.default_rng(seed)

    def sparse(count: int) -> Singles:
        is_connected = random.random((_UNITS, count)) < _CONNECTIONS / count
        return (is_connected * random.normal(0, _CONNECTIONS**-0.5, (_UNITS, count))).astype(np.float32)

    return sparse(departures), sparse(context), random.normal(0, _BIAS, (_UNITS, 1)).astype(np.float32)


def _zero_if_unknown(departures: Singles) -> Singles:
    """In place. A filter that looks back before the series' start has nothing to add."""
    np.copyto(departures, 0, where=np.isnan(departures))
    return departures
