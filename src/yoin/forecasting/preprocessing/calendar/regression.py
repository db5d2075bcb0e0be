"""Stepwise generalised least squares of each window on the background and its terms, by the sweep operator.

Once some of the design's columns are swept, the matrix of their whitened products holds the coefficients in row 0, and
minus their covariance over the noise's variance. For any term k, in or out, matrix[0, k]^2 / |matrix[k, k]| is what it
takes off the sum of squares (Goodnight 1979).
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, broadcast, load, store, total
from yoin.forecasting.preprocessing.calendar.almanac import Almanac, EventTable, Periods
from yoin.forecasting.preprocessing.calendar.design import fill_design, whitened_products
from yoin.forecasting.preprocessing.calendar.evidence import LENIENCE, WILD, combined_evidence, normal_score
from yoin.forecasting.preprocessing.calendar.shapes import Shapes
from yoin.forecasting.preprocessing.calendar.terms import COLUMNS, Noise, Sample, Terms

DISTINCT = 0.02  # of a term's sum of squares must lie outside the other columns, or it could be anything ahead
BACKGROUND_RIDGE = 1e-8  # a short window cannot tell a yearly wave from a trend
USUAL_SPREAD = 0.25  # of its size: how much an event that was seen once may differ the next time
LONGEST_TIME = 120  # days: an event that never stops, as in trading days, counts as falling anew so often


class Fitted(NamedTuple):
    """Laid out as the sample, but for the last."""

    residuals: Floats
    effects: Floats
    variances: Floats  # of the effects, where nothing was seen
    squares: Floats  # for each window, the sum of its squared innovations


class _Scratch(NamedTuple):
    design: Floats
    whitened: Floats
    matrix: Floats
    swept: Floats  # 1 for each column that is in the regression, and else 0
    squares: Floats  # each column's sum of squares before any sweep
    innovations: Floats  # in deviations
    wild: Floats  # those that are wild
    scores: Floats  # (3, rows): for each time that a term fell, its score, its weight and its plain score


def regress(
    almanac: Almanac,
    sample: Sample,
    backgrounds: Ints,
    noise: Noise,
    terms: Terms,
    chosen: Ints,
    fitted: Fitted,
    *,
    robustly: bool = False,
) -> None:
    """Fill in the chosen windows' part of `fitted`, and their terms' sizes and variances: 0 for a term left out.

    Each window uses so many of the background's regressors. With `robustly`, the terms also get their evidence, which
    allows for the noise's tails and must reach their thresholds too, and their spreads.
    """
    rows = int(np.diff(sample.offsets)[chosen].max(initial=0))
    scratch = _Scratch(
        np.empty((rows, COLUMNS)),
        np.empty((rows, COLUMNS)),
        np.empty((COLUMNS, COLUMNS)),
        np.empty(COLUMNS),
        np.empty(COLUMNS),
        np.empty(rows),
        np.empty(rows),
        np.empty((3, rows)),
    )
    tables = almanac.periods, almanac.events, almanac.shapes
    _regress(*tables, sample, backgrounds, noise, terms, chosen, fitted, robustly, scratch)


@kernel
def _regress(
    periods: Periods,
    events: EventTable,
    shapes: Shapes,
    sample: Sample,
    backgrounds: Ints,
    noise: Noise,
    terms: Terms,
    chosen: Ints,
    fitted: Fitted,
    robustly: bool,
    scratch: _Scratch,
) -> None:
    matrix, longest = scratch.matrix, max(LONGEST_TIME // shapes.energies.shape[1], 2)
    for window in chosen:
        start, stop, scale = sample.offsets[window], sample.offsets[window + 1], noise.scales[window]
        first_term, is_seen = 2 + backgrounds[window], sample.is_seen[start:stop]
        width = first_term + terms.counts[window]
        fill_design(periods, events, shapes, sample, terms, window, first_term, scratch.design)
        whitened_products(scratch.design, is_seen, noise.models[window], width, scratch.whitened, matrix)
        _select(terms, window, first_term, scale * scale, scratch)
        if robustly:
            _drop_doubtful(terms, window, first_term, scale, is_seen, longest, scratch)
        for column in range(first_term, width):
            is_in = scratch.swept[column]
            terms.sizes[window, column - first_term] = is_in * matrix[0, column]
            terms.variances[window, column - first_term] = -is_in * matrix[column, column] * scale * scale
        _predict(terms, window, first_term, scale * scale, is_seen, start, fitted, scratch)
        fitted.squares[window] = matrix[0, 0]


@kernel
def _select(terms: Terms, window: int, first_term: int, variance: float, scratch: _Scratch) -> None:
    """Sweep the background. Then drop the term that is furthest below its threshold, or else add the furthest above."""
    matrix, swept, squares, count = scratch.matrix, scratch.swept, scratch.squares, terms.counts[window]
    width = first_term + count
    for column in range(COLUMNS):
        swept[column] = 0.0
    for term in range(count):
        column, precision = first_term + term, variance * terms.prior_precisions[window, term]
        squares[column] = 0.0 if precision > 0 else matrix[column, column]
        matrix[column, column] += precision
        matrix[0, column] += precision * terms.prior_sizes[window, term]
        matrix[column, 0] = matrix[0, column]
    for column in range(1, first_term):
        matrix[column, column] += BACKGROUND_RIDGE
        _sweep(matrix, swept, column, width)

    for _ in range(3 * count):
        worst, best, least, most = 0, 0, 0.0, 0.0
        for term in range(count):
            column = first_term + term
            margin = matrix[0, column] ** 2 / abs(matrix[column, column]) / variance - terms.thresholds[window, term]
            if swept[column]:
                if margin < least:
                    worst, least = column, margin
            elif margin > most + 1e-6 and matrix[column, column] > DISTINCT * squares[column] + 1e-20:
                best, most = column, margin
        if not worst and not best:
            break
        _sweep(matrix, swept, worst if worst else best, width)


@kernel
def _sweep(matrix: Floats, swept: Floats, pivot: int, width: int) -> None:
    """Bring a column into the regression, or take it out again."""
    inverse, sign = 1 / matrix[pivot, pivot], 1 - 2 * swept[pivot]
    for row in range(width):
        if row != pivot:
            factor = matrix[row, pivot] * inverse
            for block in range(-(-width // LANES)):
                store(matrix[row], block, load(matrix[row], block) - load(matrix[pivot], block) * factor)
            matrix[row, pivot] = sign * factor
    for column in range(width):
        matrix[pivot, column] *= sign * inverse
    matrix[pivot, pivot], swept[pivot] = -inverse, 1 - swept[pivot]


@kernel
def _drop_doubtful(
    terms: Terms, window: int, first_term: int, scale: float, is_seen: Bools, longest: int, scratch: _Scratch
) -> None:
    """Weigh the terms and drop the weaker half of those that fall short, until all that are left have their evidence.

    Not all go at once, since a term may fall short only because a worse one shares its work.
    """
    evidence, thresholds, count = terms.evidence[window], terms.thresholds[window], terms.counts[window]
    lowest = 0.0
    while lowest < LENIENCE - 1e-9:
        _weigh(terms, window, first_term, scale, is_seen, longest, scratch)
        lowest = LENIENCE
        for term in range(count):
            if scratch.swept[first_term + term] and thresholds[term] > 0:
                lowest = min(lowest, evidence[term] / thresholds[term])
        for term in range(count):
            if scratch.swept[first_term + term] and evidence[term] < (lowest + LENIENCE) / 2 * thresholds[term]:
                _sweep(scratch.matrix, scratch.swept, first_term + term, first_term + count)


@inline
def _weigh(
    terms: Terms, window: int, first_term: int, scale: float, is_seen: Bools, longest: int, scratch: _Scratch
) -> None:
    """Set the evidence and the spread of each term that is in."""
    scores, rows, width, seen = scratch.scores, len(is_seen), first_term + terms.counts[window], 0
    for row in range(rows):
        seen += is_seen[row]
    wild, degrees = scratch.wild[: _find_wild(scratch, rows, width, scale)], max(seen - first_term, 1)
    for term in range(terms.counts[window]):
        column, size = first_term + term, scratch.matrix[0, first_term + term]
        if scratch.swept[column]:
            times = _scores_by_time(scratch, column, width, rows, size / scale, longest, wild, seen)
            evidence = combined_evidence(scores[0, :times], scores[1, :times], max(seen, 1))
            # As in Student's t, for a scale that is only an estimate.
            terms.evidence[window, term] = degrees * np.log1p(evidence / degrees)
            terms.spreads[window, term] = scale * scale * _excess_variance(scratch, column, rows)
            terms.spreads[window, term] += (USUAL_SPREAD * size / times) ** 2


@inline
def _find_wild(scratch: _Scratch, rows: int, width: int, scale: float) -> int:
    """Fill in the innovations and the wild ones among them, and return how many those are."""
    count = 0
    for row in range(rows):
        scratch.innovations[row] = (scratch.whitened[row, 0] - _combined(scratch, row, 0, width)) / scale
        if abs(scratch.innovations[row]) > WILD:
            scratch.wild[count] = scratch.innovations[row]
            count += 1
    return count


@inline
def _scores_by_time(
    scratch: _Scratch, column: int, width: int, rows: int, size: float, longest: int, wild: Floats, seen: int
) -> int:
    """Split the term's t statistic among the times that it fell, and return how many those are.

    A time runs until the term begins again, or for the `longest` rows. `size` is in deviations.
    """
    scores, weights, plain_scores = scratch.scores[0], scratch.scores[1], scratch.scores[2]
    time, began, has_ended = 0, -1, False
    scores[0], weights[0], plain_scores[0] = 0.0, 1e-300, 0.0
    for row in range(rows):
        if scratch.design[row, column] == 0:
            has_ended = True
        elif scratch.whitened[row, column] != 0:  # the row was seen
            if began >= 0 and (has_ended or row - began >= longest):
                time, began = time + 1, -1
                scores[time], weights[time], plain_scores[time] = 0.0, 1e-300, 0.0
            began, has_ended = row if began < 0 else began, False
        # The part of the term that the other columns could not take over, and the innovation if it were left out.
        own = _combined(scratch, row, column, width) / scratch.matrix[column, column]
        without = scratch.innovations[row] + size * own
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
def _excess_variance(scratch: _Scratch, column: int, rows: int) -> float:
    """How much a term's size varies, by the regression of the squared innovations on its own square."""
    excess, fourths = 0.0, 1e-300
    for row in range(rows):
        square = scratch.whitened[row, column] ** 2
        excess, fourths = excess + square * (scratch.innovations[row] ** 2 - 1), fourths + square * square
    return max(excess, 0.0) / fourths


@inline
def _combined(scratch: _Scratch, row: int, column: int, width: int) -> float:
    """A whitened row times a row of the matrix, over the columns that are in the regression."""
    sums = broadcast(0.0)
    for block in range(-(-width // LANES)):
        sums = sums + load(scratch.whitened[row], block) * load(scratch.matrix[column], block) * load(
            scratch.swept, block
        )
    return float(total(sums))


@kernel
def _predict(
    terms: Terms,
    window: int,
    first_term: int,
    variance: float,
    is_seen: Bools,
    start: int,
    fitted: Fitted,
    scratch: _Scratch,
) -> None:
    design, matrix, swept, width = scratch.design, scratch.matrix, scratch.swept, first_term + terms.counts[window]
    for row in range(len(is_seen)):
        background, effect, spread = 0.0, 0.0, 0.0
        for column in range(1, first_term):
            background += matrix[0, column] * design[row, column]
        for column in range(first_term, width):
            effect += matrix[0, column] * design[row, column] * swept[column]
        if effect != 0 and not is_seen[row]:
            for column in range(first_term, width):
                height = design[row, column] * swept[column]
                if height != 0:
                    spread += height * height * terms.spreads[window, column - first_term]
                    for other in range(first_term, width):
                        spread -= variance * height * matrix[column, other] * design[row, other] * swept[other]
        fitted.residuals[start + row] = design[row, 0] - background - effect
        fitted.effects[start + row], fitted.variances[start + row] = effect, max(spread, 0.0)
