"""How far each row lies from what was expected of it, as a signed normal score.

The components give each row's season, holidays and inputs. The level under them is fitted again, robustly and over a
wide window, so that it follows no odd stretch. A row is then tested in three ways, and the most surprising counts:
against that level, against the rows just before it, and as part of a stretch.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.preprocessing.windows import Windows

ROW_LIMIT = 3.5  # a normal score, which about one sound row in 2,000 passes
_STRETCH_LIMIT = 4.2  # higher, since stretches of every length are tried
_IN_STRETCH = 3.0  # a row's score counts for no more in a stretch, so that one spike makes none
_SHORTEST, _LENGTH_RATIO = 3, 1.25  # of the stretches that are tried
_POWERS = np.array([1.0, 0.5, 0.0])  # Box and Cox's, for noise that is constant, Poisson, or in proportion
_POISSON_PRIOR = 3.0  # in log-likelihood, for counts
_TRIM = 4.0  # deviations, beyond which a row says nothing about the usual noise
_MAX_SKEW = 2.0  # the noise on one side is at most so many times that on the other
_BIWEIGHT = 5.0  # deviations, at which a row's weight in the level reaches zero
_NEIGHBOURS = range(-2, 3)
_ROUNDS = 3


class ExplainedRows(NamedTuple):
    """The histories of some series, laid out as `layout`."""

    layout: Windows
    actual: Floats
    fitted: Floats  # the sum of the components, but for the rest
    trend: Floats
    counts: Bools  # neither a gap, nor ignored, nor closed
    half_widths: Ints  # (series,): of the level's window
    is_whole: Bools  # (series,)


class Surprises(NamedTuple):
    """For each row. It surprises outside `lower` and `upper`, and else has a score of 0."""

    scores: Floats
    expected: Floats
    lower: Floats
    upper: Floats


class _View(NamedTuple):
    """One test of every row, on the transformed scale."""

    scores: Floats  # 0 where the row passes it
    centres: Floats
    below: Floats  # from the centre to the limits
    above: Floats


def surprises_of(rows: ExplainedRows) -> Surprises:
    layout, counts = rows.layout, rows.counts
    scale = _best_transform(rows)
    values = scale.forward(rows.actual)
    pattern = scale.forward(rows.fitted) - scale.forward(rows.trend)
    # An exactly regular series leaves only rounding, which is no noise to measure a row by.
    least = layout.each(1e-3 * layout.std(values) + 1e-9) + scale.rounding(rows.fitted)
    centres = pattern + _robust_level(layout, values - pattern, counts, rows.half_widths, least)
    errors = (values - centres) * counts

    noise = _Noise(layout, errors, counts, scale.is_empty(rows.actual), least)
    recent = _persisting(layout, errors, noise)
    views = [
        noise.view(centres),
        _Noise(layout, (errors - recent) * counts, counts, scale.is_empty(rows.actual), least).view(centres + recent),
        _stretches(layout, noise, centres, rows.half_widths),
    ]
    best = np.abs([view.scores for view in views]).argmax(axis=0)
    scores, centres, below, above = (np.choose(best, parts) for parts in zip(*views, strict=True))
    # A count stands for all the values that round to it, which is the continuity correction.
    lower = np.maximum(scale.back(centres - below) - scale.steps / 2, scale.floors)
    upper = scale.back(centres + above) + scale.steps / 2
    return Surprises(scores * ((rows.actual < lower) | (rows.actual > upper)), scale.back(centres), lower, upper)


class _Transform(NamedTuple):
    """(value / unit + shift)^power, or the logarithm for a power of 0. Each field has a value for each row."""

    powers: Floats
    units: Floats
    shifts: Floats
    floors: Floats  # 0 for a series that is never negative, and else minus infinity
    steps: Floats  # between the values that it can take

    def forward(self, values: Floats) -> Floats:
        found = np.maximum(values, self.floors) / self.units + self.shifts
        np.sqrt(found, out=found, where=self.powers == 0.5)
        return np.log(found, out=found, where=self.powers == 0)

    def back(self, values: Floats) -> Floats:
        found = np.exp(values.clip(max=700), out=values.copy(), where=self.powers == 0)
        np.square(found.clip(min=0), out=found, where=self.powers == 0.5)
        return np.maximum((found - self.shifts) * self.units, self.floors)

    def slopes(self, values: Floats) -> Floats:
        """Of `forward`, in the series' unit."""
        at = np.where(self.powers < 1, np.maximum(values, 0) / self.units + self.shifts, 1.0)
        return np.where(self.powers == 0.5, 0.5 / np.sqrt(at), 1 / at)

    def rounding(self, values: Floats) -> Floats:
        """The deviation of a uniform error of one step."""
        return self.slopes(values) * self.steps / self.units / np.sqrt(12)

    def is_empty(self, values: Floats) -> Bools:
        return values == self.floors


def _best_transform(rows: ExplainedRows) -> _Transform:
    """For each series, the power under which its errors are likeliest as Laplace's (after Box and Cox, 1964)."""
    layout = rows.layout
    units = layout.mean(np.abs(rows.actual)) + 1e-300
    can_turn = layout.min(rows.actual) < 0
    shifts = np.where(rows.is_whole, np.minimum(3 / 8 / units, 1e9), 0.01)  # Anscombe's for counts
    fields = [layout.each(field) for field in (units, shifts, np.where(can_turn, -np.inf, 0.0), 1.0 * rows.is_whole)]

    def with_powers(powers: Floats | float) -> _Transform:
        return _Transform(layout.each(np.where(can_turn, 1.0, powers)), *fields)

    def error_sizes(scale: _Transform) -> Floats:
        return np.abs(scale.forward(rows.actual) - scale.forward(rows.fitted))

    # The rows that are to be found must not choose the scale: a few zeros would rule out the logarithm.
    sizes = error_sizes(with_powers(0.5))
    counts = rows.counts & (sizes <= _BIWEIGHT * layout.each(_deviations(layout, sizes, rows.counts)))
    likelihoods = []
    for power in _POWERS:
        scale = with_powers(power)
        sizes = error_sizes(scale) * counts
        slopes = scale.slopes(np.where(scale.is_empty(rows.actual), rows.fitted, rows.actual))
        likelihood = layout.sum(np.log(slopes) * counts) - layout.sum(counts) * np.log(layout.sum(sizes) + 1e-12)
        likelihoods.append(likelihood + _POISSON_PRIOR * (rows.is_whole & (power == 0.5)))
    return with_powers(_POWERS[np.argmax(likelihoods, axis=0)])


def _deviations(layout: Windows, errors: Floats, counts: Bools) -> Floats:
    """Each series' root mean square of the errors that count, without the far ones."""
    sizes = np.abs(errors) * counts
    deviations = np.sqrt(np.pi / 2) * layout.sum(sizes) / (layout.sum(counts) + 1e-9)
    for _ in range(_ROUNDS):
        is_near = counts & (sizes <= _TRIM * layout.each(deviations))
        deviations = np.sqrt(layout.sum((sizes * is_near) ** 2) / (layout.sum(is_near) + 1e-9))
    return deviations


def _robust_level(layout: Windows, values: Floats, counts: Bools, half_widths: Ints, least: Floats) -> Floats:
    """Cleveland's LOWESS with a flat window, started from the running median."""
    level = np.zeros(len(values))
    for series, half_width in enumerate(half_widths.tolist()):
        own, known = layout.part(values, series), np.flatnonzero(layout.part(counts, series))
        if len(known):
            medians = ndimage.median_filter(own[known], min(2 * half_width + 1, len(known)), mode="reflect")
            layout.part(level, series)[:] = np.interp(np.arange(len(own)), known, medians)
    for _ in range(_ROUNDS):
        errors, weights = (values - level) * counts, 1.0 * counts
        # The rows of a stretch may each be near, so their sum with their neighbours counts against them too.
        for own in (errors, np.sum([_lagged(layout, errors, lag) for lag in _NEIGHBOURS], axis=0)):
            reach = _BIWEIGHT * np.maximum(layout.each(_deviations(layout, own, counts)), least)
            weights *= (1 - np.minimum((own / reach) ** 2, 1)) ** 2
        level = _local_lines(layout, np.where(weights > 0, values, level), weights + 1e-6, half_widths)
    return level


def _lagged(layout: Windows, values: Floats, lag: int) -> Floats:
    """Zero beyond a series' ends."""
    return np.roll(values, lag) * ((layout.positions >= lag) & (layout.positions - lag < layout.each(layout.lengths)))


def _local_lines(layout: Windows, values: Floats, weights: Floats, half_widths: Ints) -> Floats:
    """At each row, the weighted least-squares line through the nearest others, twice the half width of them."""
    time, widths = layout.positions / layout.each(layout.lengths), np.minimum(2 * half_widths + 1, layout.lengths)
    low = np.clip(layout.positions - layout.each(half_widths), 0, layout.each(layout.lengths - widths))
    low += layout.each(layout.offsets[:-1])
    high = low + layout.each(widths)

    def summed(terms: Floats) -> Floats:
        running = np.append(0.0, np.cumsum(terms))
        return running[high] - running[low] - terms

    count = summed(weights) + 1e-9
    mean_time, mean = summed(weights * time) / count, summed(weights * values) / count
    spread = np.abs(summed(weights * time**2) / count - mean_time**2) + 1e-9
    return mean + (summed(weights * time * values) / count - mean_time * mean) / spread * (time - mean_time)


class _Noise:
    """Errors as a split normal, with a deviation for each side, so that skewed sales are not all spikes."""

    def __init__(self, layout: Windows, errors: Floats, counts: Bools, is_empty: Bools, least: Floats) -> None:
        # The days on which a rare item sold nothing say nothing of how large its sales are.
        sides = counts & (errors <= least), counts & (errors >= -least) & ~is_empty
        deviations = np.array([_deviations(layout, errors, side) for side in sides])
        deviations = np.maximum(deviations, deviations.max(axis=0) / _MAX_SKEW)
        self.below, self.above = (np.hypot(layout.each(side), least) for side in deviations)
        self.ratios = errors / np.where(errors < 0, self.below, self.above)
        self._degrees = [layout.each(np.maximum(layout.sum(side) - 1, 1)) for side in sides]
        self._limits = [
            layout.each(special.stdtrit(degrees[layout.offsets[:-1]], special.ndtr(ROW_LIMIT)))
            for degrees in self._degrees
        ]

    def view(self, centres: Floats) -> _View:
        """A deviation is itself estimated, so a row's score is Student's t, turned into a normal score."""
        is_below, scores = self.ratios < 0, np.zeros(len(centres))
        far = np.flatnonzero(np.abs(self.ratios) > np.where(is_below, *self._limits))
        scores[far] = _normal_scores(self.ratios[far], np.where(is_below, *self._degrees)[far])
        return _View(scores, centres, self.below * self._limits[0], self.above * self._limits[1])


def _normal_scores(ratios: Floats, degrees: Floats) -> Floats:
    """By Wallace's approximation (1959), which unlike the exact one does not overflow far out."""
    scores = (
        np.sqrt(degrees * np.log1p(ratios.clip(-1e100, 1e100) ** 2 / degrees)) * (8 * degrees + 1) / (8 * degrees + 3)
    )
    return np.sign(ratios) * np.maximum(scores, ROW_LIMIT)


def _persisting(layout: Windows, errors: Floats, noise: _Noise) -> Floats:
    """The part of each error that the median of the three before it foretold, by least squares.

    Rows that lay far out foretell nothing, so that coming back from an outage is no surprise.
    """
    first, second, third = (_lagged(layout, errors, lag) for lag in (1, 2, 3))
    before = np.clip(third, np.minimum(first, second), np.maximum(first, second))
    now, earlier = (np.clip(each, -_TRIM * noise.below, _TRIM * noise.above) for each in (errors, before))
    is_near = earlier == before
    slopes = layout.sum(now * earlier * is_near) / (layout.sum(earlier**2 * is_near) + 1e-300)
    return np.where(is_near, before * layout.each(slopes.clip(0, 1)), errors)


def _stretches(layout: Windows, noise: _Noise, centres: Floats, half_widths: Ints) -> _View:
    """A scan statistic: the sum of the rows' scores over a stretch, by how such sums usually vary in that series."""
    ratios = noise.ratios.clip(-_IN_STRETCH, _IN_STRETCH)
    running, room = np.append(0.0, np.cumsum(ratios)), layout.each(layout.lengths) - layout.positions
    found: list[tuple[float, int, int, float]] = []
    length = _SHORTEST
    while length <= min(half_widths.max(), len(ratios)):
        fits = (room >= length) & layout.each(half_widths >= length)
        sums = np.append(running[length:] - running[:-length], np.zeros(length - 1)) * fits
        # Errors that run together make larger sums than independent ones would.
        usual = layout.each(np.maximum(_deviations(layout, sums, fits), np.sqrt(length)))
        firsts = np.flatnonzero(np.abs(sums) > _STRETCH_LIMIT * usual)
        found += zip(np.abs(sums / usual)[firsts], firsts, [length] * len(firsts), usual[firsts], strict=True)
        length = max(length + 1, round(length * _LENGTH_RATIO))

    scores, limits, is_taken = np.zeros(len(ratios)), np.zeros(len(ratios)), np.zeros(len(ratios), dtype=np.bool_)
    for size, first, length, usual in sorted(found, reverse=True):
        own = slice(first, first + length)
        if not is_taken[own].any():
            sign, is_taken[own], limits[own] = np.sign(ratios[own].sum()), True, _STRETCH_LIMIT * usual / length
            scores[own] = sign * size * (sign * noise.ratios[own] > limits[own])
    return _View(scores, centres, noise.below * limits, noise.above * limits)
