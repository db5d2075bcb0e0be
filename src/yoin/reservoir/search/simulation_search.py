"""Find the model that best maps inputs to outputs: a reservoir with or without output feedback, or a linear model.

Listed candidates of each kind are scored, and then neighbours of the best, one hyperparameter at a time. Errors on a
few folds are uncertain, and new data is seldom just like the old. So of candidates that nearly tie, the simplest and
most regularised wins: the cost is the logarithm of the error, plus a small price for each freedom.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from yoin._base import Floats
from yoin._base.progress import progress
from yoin._base.threads import map_on_threads, serial_blas
from yoin.errors import RunError
from yoin.reservoir.search import moves
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import (
    MIN_ROWS,
    NOISES,
    OPEN_LOOP,
    USUAL,
    WITH_FEEDBACK,
    Candidate,
    Choice,
    Hyperparameters,
    Linear,
    tidy,
)
from yoin.reservoir.search.simulation_scoring import LEAST_SHARE, Score, SimulationScorer
from yoin.reservoir.search.task import Task

# Prices, as shares of the error. They are heuristics, which did best on some fifty simulated plants.
_FOR_A_DECADE_LESS_RIDGE, _FOR_A_DECADE_LESS_NOISE, _FOR_TWICE_THE_LAGS = 0.003, 0.005, 0.01
_FOR_FEEDBACK, _FOR_A_RESERVOIR = 0.01, 0.01
_AMPLE_SHARE, _NO_NOISE = 1e-3, 1e-4  # any more ridge, or any less noise, costs the same
# On a short record with slow disturbances, the folds flatter a flexible model, above all one that takes its long memory
# from a slow reservoir. So there are further prices. Half are due where the best error is uncertain by _UNCERTAIN.
_UNCERTAIN, _FOR_A_DECADE_IF_UNCERTAIN = 0.015, 0.1
_FOR_A_RESERVOIR_IF_UNCERTAIN, _FOR_NO_FEEDBACK_IF_UNCERTAIN = 0.15, 0.4
_GOOD_ENOUGH = 0.03  # a spread for unfamiliar inputs counts against the error, or against this if the error is less
_EXACT = 1e-6  # errors below this are a tie
# Inputs that never move by _SMOOTH deviations in a step say little of the response to a quick change. A small error is
# then no sign of a good model, and one whose memory is its own output carries over best, if it is well regularised.
_SMOOTH, _EXACT_IF_SMOOTH = 0.15, 0.01
_FOR_NO_FEEDBACK_IF_SMOOTH, _FOR_A_DECADE_IF_SMOOTH = 0.7, 0.05

# Four ridges on each of four folds fill the lanes. These span all that are of use; then they close in on the best.
_FIRST_SHARES, _LINEAR_SHARES = np.array([1e-12, 1e-9, 1e-6, 1e-3]), np.array([1e-12, 1e-5, 1e-3, 3e-2])
_CAUTIOUS_SHARES = np.array([1e-5, 1e-4, 1e-3, 1e-2])  # where the error is uncertain
_MOST_SHARE = 1.0  # beyond this, little is left but the mean
_NEARBY = np.array([1 / 30, 1, 30, 1000])  # factors on the best share so far
_PROBES, _HOPELESS = 4, 0.6  # a kind is given up if its first few all cost so much more than the best
_SMALL, _ROUNDS_IF_SMALL = 64, 3  # units. A small reservoir is quick to score, and more depends on its settings
_LAGS_WITH_FEEDBACK, _LAGS_WITHOUT = (1, 2, 4, 8, 16, 32), (1, 8, 32, 100)  # feedback remembers the rest


class _Trials:
    """The candidates that have been scored, and what each costs at its best ridge."""

    def __init__(self, family: Family, scorer: SimulationScorer, fixed: dict[str, Any]) -> None:
        self._family, self._scorer, self._fixed = family, scorer, fixed
        self._tried: set[Candidate] = set()
        self._scores: dict[Candidate, Score] = {}
        self.first_shares = _FIRST_SHARES
        self.caution = 0.0  # from 0 to 1
        self._smoothness = 1 / (1 + (scorer.largest_change / _SMOOTH) ** 4)  # likewise
        # Feedback is favoured for learning from the measured output, so only as far as there is one.
        self._measured = float(scorer.trusted.mean())

    def add(self, candidates: Sequence[Candidate], near: Candidate | None = None) -> None:
        """Score those that are new, at ridges around that of `near`."""
        wanted = dict.fromkeys(candidate._replace(**self._fixed) for candidate in candidates)
        new = [candidate for candidate in wanted if candidate not in self._tried]
        self._tried.update(new)
        for candidate, score in zip(new, map_on_threads(lambda each: self._score(each, near), new), strict=True):
            if score is not None:
                self._scores[candidate] = score
        if self._scores:
            uncertainty = min(self._scores.values(), key=lambda score: score.errors.min()).uncertainty
            self.caution = uncertainty**2 / (uncertainty**2 + _UNCERTAIN**2)

    def narrow_the_ridges(self) -> None:
        """To those that the present caution leaves a chance."""
        self.first_shares = _FIRST_SHARES ** (1 - self.caution) * _CAUTIOUS_SHARES**self.caution

    def best(self, kind: Any = object, feedback: bool | None = None) -> Candidate | None:
        suited = [each for each in self._scores if isinstance(each, kind) and feedback in (None, each.feedback)]
        return min(suited, key=self.cost, default=None)

    def cost(self, candidate: Candidate | None) -> float:
        return np.inf if candidate is None else float(self._costs(candidate).min())

    def error(self, candidate: Candidate) -> float:
        return float(self._scores[candidate].errors[self._costs(candidate).argmin()])

    def ridge(self, candidate: Candidate) -> float:
        return tidy(self._scores[candidate].ridges[self._costs(candidate).argmin()])

    def _costs(self, candidate: Candidate) -> Floats:
        """At each ridge."""
        score = self._scores[candidate]
        relative_spreads = score.spreads / np.hypot(score.errors, _GOOD_ENOUGH)
        expected_errors = np.hypot(score.errors, _EXACT + self._smoothness * _EXACT_IF_SMOOTH) * np.hypot(
            1, relative_spreads
        )
        for_a_decade = _FOR_A_DECADE_LESS_RIDGE + self.caution * _FOR_A_DECADE_IF_UNCERTAIN
        for_a_decade += self._smoothness * _FOR_A_DECADE_IF_SMOOTH
        decades_less = np.log10(np.maximum(_AMPLE_SHARE / score.shares, 1))
        price = _price(candidate, self.caution, self._measured) + self._smoothness * _FOR_NO_FEEDBACK_IF_SMOOTH * (
            not candidate.feedback
        )
        return np.log(expected_errors) + for_a_decade * decades_less + price

    def _score(self, candidate: Candidate, near: Candidate | None) -> Score | None:
        shares = _LINEAR_SHARES if isinstance(candidate, Linear) else self.first_shares
        if near is not None:
            share = self._scores[near].shares[self._costs(near).argmin()]
            shares = np.clip(share, LEAST_SHARE / _NEARBY[0], _MOST_SHARE / _NEARBY[-1]) * _NEARBY
        with suppress(RunError):  # a cell without a bound may overflow under some settings
            stack = self._family.stack(candidate)
            return self._scorer.score(stack, candidate.feedback, candidate.noise, shares, self._fixed.get("ridge"))
        return None


@serial_blas()
def search_simulations(
    family: Family, task: Task, fixed: dict[str, Any], feedback: Sequence[bool], may_be_linear: bool
) -> Choice | None:
    """The best candidate, or None if there are too few rows to tell.

    `fixed` has the noise or the ridge, where the user has set them. `feedback` has one or both of False and True.
    """
    scorer = SimulationScorer(task)
    if scorer.trusted.sum() < MIN_ROWS or not scorer.has_folds:
        return None
    trials = _Trials(family, scorer, fixed)
    is_small = family.size <= _SMALL
    steps = moves.for_simulations(family) * (_ROUNDS_IF_SMALL if is_small else 1)
    with progress("Searching the settings", 2 + len(steps)) as advance:
        _try_linear_models(trials, family, feedback)
        advance(1)
        _try_listed(trials, family, feedback)
        advance(1)
        for move in steps:
            best = trials.best(Hyperparameters)
            # With an uncertain error, to refine a flexible model would only fit the folds' luck.
            if isinstance(best, Hyperparameters) and (is_small or trials.caution < 0.5):
                trials.add(move(best), near=best)
            advance(1)
    winner = trials.best(object if may_be_linear else Hyperparameters)
    if winner is None:
        return None
    bests = {"reservoir": trials.best(Hyperparameters), "linear": trials.best(Linear)}
    errors = {name: trials.error(best) for name, best in bests.items() if best is not None}
    return Choice(winner._replace(ridge=fixed.get("ridge", trials.ridge(winner))), errors)


def _try_linear_models(trials: _Trials, family: Family, feedback: Sequence[bool]) -> None:
    for kind in feedback:
        trials.add(family.linear_models(_LAGS_WITH_FEEDBACK if kind else _LAGS_WITHOUT, kind))
    if (best := trials.best(Linear)) is not None:
        trials.add([best._replace(noise=noise) for noise in (1e-2, 1e-1)], near=best)


def _try_listed(trials: _Trials, family: Family, feedback: Sequence[bool]) -> None:
    lists = {False: OPEN_LOOP, True: WITH_FEEDBACK}
    if not family.has_settings:
        lists = {kind: [USUAL._replace(noise=noise, feedback_scale=float(kind)) for noise in NOISES] for kind in lists}
    trials.add([candidate for kind in feedback for candidate in lists[kind][:_PROBES]])
    trials.narrow_the_ridges()
    limit = trials.cost(trials.best(Hyperparameters)) + _HOPELESS
    hopeful = [
        kind for kind in feedback if not family.has_settings or trials.cost(trials.best(Hyperparameters, kind)) <= limit
    ]
    trials.add([candidate for kind in hopeful for candidate in lists[kind][_PROBES:]])


def _price(candidate: Candidate, caution: float, measured: float) -> float:
    """That of all but the ridge. `measured` is the share of the rows that have a target."""
    if isinstance(candidate, Linear):
        form = _FOR_TWICE_THE_LAGS * np.log2(candidate.lags)
    else:
        for_no_feedback = 0.0 if candidate.feedback else measured * _FOR_NO_FEEDBACK_IF_UNCERTAIN
        form = _FOR_A_RESERVOIR + caution * (_FOR_A_RESERVOIR_IF_UNCERTAIN + for_no_feedback)
    return form + _FOR_FEEDBACK * candidate.feedback - _FOR_A_DECADE_LESS_NOISE * np.log10(candidate.noise + _NO_NOISE)
