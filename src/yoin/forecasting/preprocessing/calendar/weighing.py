"""Measure the evidence for each term of a regression, and its spread, time by time. `evidence.py` has the reasons."""

import numpy as np

from yoin._base import Bools, Floats
from yoin._simd.compiler import inline, kernel
from yoin.forecasting.preprocessing.calendar.evidence import LENIENCE, WILD, combined_evidence, normal_score
from yoin.forecasting.preprocessing.calendar.sweeping import Workspace, combined_row, sweep
from yoin.forecasting.preprocessing.calendar.terms import Terms

USUAL_SPREAD = 0.25  # of its size: how much an event that was seen once may differ the next time


@kernel
def drop_doubtful(
    terms: Terms, window: int, first_term: int, scale: float, is_seen: Bools, longest: int, work: Workspace
) -> None:
    """Weigh the terms and drop the weaker half of those that fall short, until all that are left have their evidence.

    Not all go at once, since a term may fall short only because a worse one shares its work.
    """
    evidence, thresholds, count = terms.evidence[window], terms.thresholds[window], terms.counts[window]
    lowest = 0.0
    while lowest < LENIENCE - 1e-9:
        _weigh(terms, window, first_term, scale, is_seen, longest, work)
        lowest = LENIENCE
        for term in range(count):
            if work.swept[first_term + term] and thresholds[term] > 0:
                lowest = min(lowest, evidence[term] / thresholds[term])
        for term in range(count):
            if work.swept[first_term + term] and evidence[term] < (lowest + LENIENCE) / 2 * thresholds[term]:
                sweep(work.matrix, work.swept, first_term + term, first_term + count)


@inline
def _weigh(
    terms: Terms, window: int, first_term: int, scale: float, is_seen: Bools, longest: int, work: Workspace
) -> None:
    """Set the evidence and the spread of each term that is in."""
    scores, rows, width, seen = work.scores, len(is_seen), first_term + terms.counts[window], 0
    for row in range(rows):
        seen += is_seen[row]
    wild, degrees = work.wild[: _find_wild(work, rows, width, scale)], max(seen - first_term, 1)
    for term in range(terms.counts[window]):
        column, size = first_term + term, work.matrix[0, first_term + term]
        if work.swept[column]:
            times = _scores_by_time(work, column, width, rows, size / scale, longest, wild, seen)
            evidence = combined_evidence(scores[0, :times], scores[1, :times], max(seen, 1))
            # As in Student's t, for a scale that is only an estimate.
            terms.evidence[window, term] = degrees * np.log1p(evidence / degrees)
            terms.spreads[window, term] = scale * scale * _excess_variance(work, column, rows, size / scale)
            terms.spreads[window, term] += (USUAL_SPREAD * size / times) ** 2


@inline
def _find_wild(work: Workspace, rows: int, width: int, scale: float) -> int:
    """Fill in the innovations and the wild ones among them, and return how many those are."""
    count = 0
    for row in range(rows):
        work.innovations[row] = (work.whitened[row, 0] - combined_row(work, row, 0, width)) / scale
        if abs(work.innovations[row]) > WILD:
            work.wild[count] = work.innovations[row]
            count += 1
    return count


@inline
def _scores_by_time(
    work: Workspace, column: int, width: int, rows: int, size: float, longest: int, wild: Floats, seen: int
) -> int:
    """Split the term's t statistic among the times that it fell, and return how many those are.

    A time runs until the term begins again, or for the `longest` rows. `size` is in deviations.
    """
    scores, weights, plain_scores = work.scores[0], work.scores[1], work.scores[2]
    time, began, has_ended = 0, -1, False
    scores[0], weights[0], plain_scores[0] = 0.0, 1e-300, 0.0
    for row in range(rows):
        if work.design[row, column] == 0:
            has_ended = True
        elif work.whitened[row, column] != 0:  # the row was seen
            if began >= 0 and (has_ended or row - began >= longest):
                time, began = time + 1, -1
                scores[time], weights[time], plain_scores[time] = 0.0, 1e-300, 0.0
            began, has_ended = row if began < 0 else began, False
        # The part of the term that the other columns could not take over, and the innovation if it were left out.
        own = combined_row(work, row, column, width) / work.matrix[column, column]
        without = work.innovations[row] + size * own
        scores[time] += own * (normal_score(without, wild, seen) if abs(without) > WILD else without)
        weights[time] += own * own
        plain_scores[time] += own * without
    for each in range(time + 1):
        weights[each] = np.sqrt(weights[each])
        # One spike leaves a trail of wild innovations, and is no rarer for that.
        plain = plain_scores[each] / weights[each]
        limit = abs(normal_score(plain, wild, seen)) if abs(plain) > WILD else WILD
        scores[each] = min(np.sign(size) * scores[each] / weights[each], limit)
    return time + 1


@inline
def _excess_variance(work: Workspace, column: int, rows: int, size: float) -> float:
    """How much a term's size varies, by the regression of the squared innovations on its own square.

    `size` is in deviations. What an innovation has beyond that is a wild row, which only happened to fall in the term.
    """
    excess, fourths = 0.0, 1e-300
    for row in range(rows):
        square = work.whitened[row, column] ** 2
        innovation = min(abs(work.innovations[row]), WILD + abs(size * work.whitened[row, column]))
        excess, fourths = excess + square * (innovation**2 - 1), fourths + square * square
    return max(excess, 0.0) / fourths
