"""Find each window's terms: propose, regress and refit the noise in turn, and then shrink each by its evidence."""

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import mapped
from yoin._simd.lanes import LANES
from yoin.forecasting.preprocessing.calendar.accidents import accidents
from yoin.forecasting.preprocessing.calendar.almanac import Almanac
from yoin.forecasting.preprocessing.calendar.evidence import LENIENCE, belief
from yoin.forecasting.preprocessing.calendar.noise import FIRST_GUESS, fit_noise
from yoin.forecasting.preprocessing.calendar.regression import Fitted, regress
from yoin.forecasting.preprocessing.calendar.screening import propose
from yoin.forecasting.preprocessing.calendar.terms import MAX_TERMS, Noise, Sample, Terms
from yoin.forecasting.preprocessing.windows import Windows

FORCED = -1.0  # the threshold of a term that is in whatever its evidence
_ROUNDS = 6
_SURE = 14.0  # the least threshold of an event that vouches for others
_MIN_DEGREES = 5  # with fewer rows to spare, the noise is unknown and nothing can be found
_UNKNOWN_SCALE = 1e3
_LEAST_SCALE = 0.003  # of the values' deviation, for series with no noise
_USUAL_READING = 6.0  # the evidence that it takes to read a week's date the unusual way
_CLOSED = -1.5  # an effect below this, in logs, explains a zero


class Search:
    """`terms` may hold some to begin with. They and the sample's lags are changed in place."""

    def __init__(self, almanac: Almanac, sample: Sample, terms: Terms) -> None:
        self.almanac, self.sample, self.terms = almanac, sample, terms
        windows, rows = Windows(np.diff(sample.offsets)), len(sample.values)
        self.seen = windows.sum(sample.is_seen).astype(np.int64)
        # The background's regressors that each window can afford.
        self.backgrounds = np.clip(self.seen // 2 - 1, 1, almanac.periods.background.shape[1])
        self.least_scales = _LEAST_SCALE * np.sqrt(windows.sum(sample.values**2) / np.maximum(self.seen, 1)) + 1e-9
        self.noise = Noise(np.full(len(windows), FIRST_GUESS), self.least_scales.copy())
        self.fitted = Fitted(np.zeros(rows), np.zeros(rows), np.zeros(rows), np.zeros(len(windows)))
        self.pulls = np.zeros((2, rows))

    def run(self, everyone: Ints, tries_lags: bool, is_zero: Bools) -> None:
        """Search those windows, and leave the shrunk terms and their effects in place.

        `is_zero` marks the rows whose value only stands in for a zero.
        """
        self._regress(everyone)
        self._refit_noise(everyone)
        if len(rows := accidents(self.almanac, self.sample, self.pulls[0], self.fitted.residuals)):
            self.sample.is_seen[rows] = False
            struck = np.searchsorted(self.sample.offsets, rows, side="right") - 1
            self._regress(struck)
            self._refit_noise(struck)
        active = self._first_round_both_ways(everyone) if tries_lags else self._round(everyone)
        for _ in range(_ROUNDS - 1):
            if not len(active):
                break
            self._refit_noise(active)
            active = self._round(active)

        found = np.flatnonzero(self.terms.counts)
        # A zero that no closure explains is a gap, and would drag down whichever event it fell in.
        self.sample.is_seen[is_zero & (self.fitted.effects > _CLOSED)] = False
        self._regress(found, robustly=True)
        self._shrink(found)

    def _round(self, chosen: Ints) -> Ints:
        """Return the windows that took a new term."""
        terms, held = self.terms, self.terms.counts[chosen]
        propose(self.almanac, self.sample, self.noise, self.pulls, terms, chosen)
        has_proposals = terms.counts[chosen] > held
        chosen, held = chosen[has_proposals], held[has_proposals]
        self._regress(chosen)
        is_in = terms.variances[chosen] > 0
        terms.keep(chosen, is_in)
        return chosen[(is_in & (np.arange(MAX_TERMS) >= held[:, None])).any(axis=1)]

    def _first_round_both_ways(self, everyone: Ints) -> Ints:
        """Read each week's date as its first day and as its last, and keep the reading that explains more."""
        terms, lags = self.terms, self.sample.lags
        self._round(everyone)
        usual, usual_margins = mapped(np.copy, terms), self._margins()
        # Where nothing shows, only what the user named can gain by the other reading: a shape would find the rest.
        tried = everyone if self.almanac.is_informed else np.flatnonzero(terms.counts)
        terms.keep(tried, np.zeros((len(tried), MAX_TERMS), np.bool_))
        lags[tried] = self.almanac.spans.lag - lags[tried]
        self._round(tried)
        restored = tried[(self._margins() < usual_margins + _USUAL_READING)[tried]]
        lags[restored] = self.almanac.spans.lag - lags[restored]
        for table, before in zip(terms, usual, strict=True):
            table[restored] = before[restored]
        self._regress(restored)
        return np.flatnonzero(terms.counts)

    def _margins(self) -> Floats:
        """Each window's log-likelihood less its terms' thresholds, twice over and but for a constant."""
        return np.asarray(-self.fitted.squares / self.noise.scales**2 - self.terms.thresholds.sum(axis=1))

    def _regress(self, chosen: Ints, robustly: bool = False) -> None:
        if len(chosen):
            arguments = self.almanac, self.sample, self.backgrounds, self.noise, self.terms
            regress(*arguments, chosen, self.fitted, robustly=robustly)

    def _refit_noise(self, chosen: Ints) -> None:
        sample, (models, scales) = self.sample, self.noise
        fit_noise(
            self.fitted.residuals, sample.is_seen, sample.offsets, chosen, models, scales, self.pulls, np.empty(LANES)
        )
        free_terms = (self.terms.thresholds[chosen] > 0).sum(axis=1)
        degrees = self.seen[chosen] - self.backgrounds[chosen] - 1 - free_terms
        unbiased = scales[chosen] * np.sqrt(self.seen[chosen] / np.maximum(degrees, 1))
        scales[chosen] = np.where(
            degrees < _MIN_DEGREES, _UNKNOWN_SCALE, np.maximum(unbiased, self.least_scales[chosen])
        )

    def _shrink(self, chosen: Ints) -> None:
        """Give each term the prior that leaves it the share of its size which its evidence earns, and fit again."""
        terms = self.terms
        event, shape, evidence = terms.events[chosen], terms.shapes[chosen], terms.evidence[chosen]
        is_in, thresholds = terms.variances[chosen] > 0, terms.thresholds[chosen]
        # A further shape came in on less evidence than it would need by itself.
        alone = np.where(shape > 0, self.almanac.events.shape_thresholds[event] + self.almanac.shapes.costs[shape], 0)
        alone = np.maximum(thresholds, alone)
        standing = np.where(thresholds == FORCED, 1.0, belief(evidence, alone)) * is_in
        # One sure event shows that the series follows the calendar, which makes the others likelier.
        surest = 1 - (1 - belief(evidence, np.maximum(alone, _SURE)) * is_in).prod(axis=1, keepdims=True)
        shares = np.maximum(standing, surest * belief(evidence, LENIENCE * thresholds) * is_in)

        is_kept = shares > 1e-3
        precisions = (1 / np.maximum(shares, 1e-3) - 1) / np.where(is_in, terms.variances[chosen], 1.0)
        terms.prior_precisions[chosen] += precisions
        terms.spreads[chosen] += (
            shares * (1 - shares) * np.maximum(terms.sizes[chosen] ** 2 - terms.variances[chosen], 0)
        )
        terms.thresholds[chosen], terms.beliefs[chosen] = FORCED, shares
        terms.keep(chosen, is_kept)
        self._regress(chosen)
