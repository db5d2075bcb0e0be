"""Lorenz's method of analogues: what followed in the recent cycles that were most like this one.

Cycle k's distance d_k is the weighted mean absolute difference of the rows up to the origin from those k cycles
before, plus that of the inputs at the target, at their local slopes. Its weight is proportional to (d_k + floor)^-4.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Ints, Singles
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, absolute, broadcast, load, multiply_add, store, total, where_less
from yoin.forecasting.models.direct.examples import Examples
from yoin.forecasting.models.direct.inputs import InputFilters

_CYCLES = 2 * LANES  # for days, over four weeks; twice as many did not help
_TAPS, _TAPS_A_CYCLE = 12, 24  # rows that are compared, and how densely at most
_MEMORY = 0.25  # of a cycle: the taps' weights fall by e over so many rows, or over two
_FLOOR = 0.02  # in deviations of the series: closer cycles than this count alike


class Analogues(NamedTuple):
    """Weighted means over the cycles, for each example. NaN where no cycle has been seen up to the target's phase."""

    outcome: Singles
    spread: Singles  # the outcomes' mean distance from that
    last_value: Singles  # at their origins
    cycle_mean: Singles
    input_effect: Singles  # of the inputs at this target, over those at theirs


class Memory:
    """A pool's tables by phase, so that the cycles before any column lie side by side, as a vector's lanes."""

    def __init__(self, values: Singles, cycle_mean: Singles, inputs: list[InputFilters], cycle: int) -> None:
        self._slopes = [own.slopes[-1] for own in inputs]
        self._values, self._means = _by_phase(values, cycle), _by_phase(cycle_mean, cycle)
        tables = [_by_phase(table, cycle) for own in inputs for table in (own.values, own.cycle_mean)]
        self._inputs = np.array(tables or np.empty((0, 1, 1, 1)), dtype=np.float32)
        self._stride = max(1, cycle // _TAPS_A_CYCLE)
        taps = np.exp(-np.arange(_TAPS) * self._stride / max(_MEMORY * cycle, 2))
        self._taps = (taps / taps.sum()).astype(np.float32)

    def analogues(self, examples: Examples) -> Analogues:
        slopes = np.array([examples.read(table) for table in self._slopes], dtype=np.float32).reshape(-1, len(examples))
        found = np.empty((len(Analogues._fields), len(examples)), dtype=np.float32)
        scratch = np.empty(_CYCLES, dtype=np.float32), np.empty(_CYCLES, dtype=np.float32)
        places = examples.series, examples.origins, examples.targets
        _recall(self._values, self._means, self._inputs, slopes, self._taps, self._stride, *places, *scratch, found)
        return Analogues(*found)


def _by_phase(table: Singles, cycle: int) -> Singles:
    """(series, phases, cycles), after `_CYCLES` cycles of NaN."""
    cycles = _CYCLES - (-table.shape[1] // cycle)
    padded = np.full((len(table), cycles * cycle), np.nan, dtype=np.float32)
    padded[:, _CYCLES * cycle :][:, : table.shape[1]] = table
    return np.ascontiguousarray(padded.reshape(len(table), cycles, cycle).mT)


@kernel
def _recall(
    values: Singles,
    means: Singles,
    inputs: Singles,
    slopes: Singles,
    taps: Singles,
    stride: int,
    series: Ints,
    origins: Ints,
    targets: Ints,
    weights: Singles,
    outcomes: Singles,
    found: Singles,
) -> None:
    """`inputs` alternates each one's values and its cycle means. `weights` and `outcomes` are scratch."""
    cycle, zero, far = values.shape[1], np.float32(0), np.float32(np.inf)
    for example in range(len(series)):
        own, origin, target = series[example], origins[example], targets[example]
        # The analogues are the latest cycles whose targets the origin has seen; `skipped` more recent ones have not.
        skipped = (target - origin - 1) // cycle
        now, phase = divmod(origin, cycle)
        then, target_phase = divmod(target, cycle)
        if now < skipped:
            for field in range(len(found)):
                found[field, example] = np.nan
            continue
        total_weight = outcome = last_value = cycle_mean = effect = zero
        for run in range(_CYCLES // LANES):
            first = run * LANES - skipped
            distances, effects = broadcast(np.float32(_FLOOR)), broadcast(zero)
            tap_cycle, tap_phase = now, phase
            for tap in taps:
                if tap_cycle < skipped:
                    break
                row = values[own, tap_phase]
                differences = load(row[tap_cycle + first :], 0) - row[tap_cycle + _CYCLES]
                distances = multiply_add(tap, absolute(differences), distances)
                tap_phase -= stride
                if tap_phase < 0:
                    tap_cycle, tap_phase = tap_cycle - 1, tap_phase + cycle
            for table in range(len(inputs)):
                row = inputs[table, own, target_phase]
                change = (row[then + _CYCLES] - load(row[then + first :], 0)) * slopes[table // 2, example]
                distances += absolute(change)
                if table % 2 == 0:
                    effects += change
            # A cycle before the series' start has a distance of NaN, which fails every comparison.
            squares, none = distances * distances, broadcast(zero)
            weight = where_less(distances, far, np.float32(1) / (squares * squares), none)
            followed = where_less(distances, far, load(values[own, target_phase][then + first :], 0), none)
            store(weights, run, weight)
            store(outcomes, run, followed)
            total_weight += total(weight)
            outcome += total(weight * followed)
            last_value += total(where_less(distances, far, weight * load(values[own, phase][now + first :], 0), none))
            cycle_mean += total(where_less(distances, far, weight * load(means[own, phase][now + first :], 0), none))
            effect += total(where_less(distances, far, weight * effects, none))
        outcome /= total_weight
        spread = zero
        for run in range(_CYCLES // LANES):
            spread += total(load(weights, run) * absolute(load(outcomes, run) - outcome))
        found[0, example] = outcome
        for field, sum_ in enumerate((spread, last_value, cycle_mean, effect)):
            found[1 + field, example] = sum_ / total_weight
