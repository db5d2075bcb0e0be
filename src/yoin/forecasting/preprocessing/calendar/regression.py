"""Stepwise generalised least squares of each window on the background and its terms."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._simd.compiler import kernel
from yoin.forecasting.preprocessing.calendar.almanac import Almanac, EventTable, Periods
from yoin.forecasting.preprocessing.calendar.design import fill_design, whitened_products
from yoin.forecasting.preprocessing.calendar.shapes import Shapes
from yoin.forecasting.preprocessing.calendar.sweeping import Workspace, sweep
from yoin.forecasting.preprocessing.calendar.terms import COLUMNS, Noise, Sample, Terms
from yoin.forecasting.preprocessing.calendar.weighing import drop_doubtful

DISTINCT = 0.02  # of a term's sum of squares must lie outside the other columns, or it could be anything ahead
BACKGROUND_RIDGE = 1e-8  # a short window cannot tell a yearly wave from a trend
LONGEST_TIME = 120  # days: an event that never stops, as in trading days, counts as falling anew so often


class Fitted(NamedTuple):
    """Laid out as the sample, but for the last."""

    residuals: Floats
    effects: Floats
    variances: Floats  # of the effects, where nothing was seen
    squares: Floats  # for each window, the sum of its squared innovations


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
    work = Workspace.for_rows(int(np.diff(sample.offsets)[chosen].max(initial=0)))
    tables = almanac.periods, almanac.events, almanac.shapes
    _regress(*tables, sample, backgrounds, noise, terms, chosen, fitted, robustly, work)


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
    work: Workspace,
) -> None:
    matrix, longest = work.matrix, max(LONGEST_TIME // shapes.energies.shape[1], 2)
    for window in chosen:
        start, stop, scale = sample.offsets[window], sample.offsets[window + 1], noise.scales[window]
        first_term, is_seen = 2 + backgrounds[window], sample.is_seen[start:stop]
        width = first_term + terms.counts[window]
        fill_design(periods, events, shapes, sample, terms, window, first_term, work.design)
        whitened_products(work.design, is_seen, noise.models[window], width, work.whitened, matrix)
        _select(terms, window, first_term, scale * scale, work)
        if robustly:
            drop_doubtful(terms, window, first_term, scale, is_seen, longest, work)
        for column in range(first_term, width):
            is_in = work.swept[column]
            terms.sizes[window, column - first_term] = is_in * matrix[0, column]
            terms.variances[window, column - first_term] = -is_in * matrix[column, column] * scale * scale
        _predict(terms, window, first_term, scale * scale, is_seen, start, fitted, work)
        fitted.squares[window] = matrix[0, 0]


@kernel
def _select(terms: Terms, window: int, first_term: int, variance: float, work: Workspace) -> None:
    """Sweep the background. Then drop the term that is furthest below its threshold, or else add the furthest above."""
    matrix, swept, squares, count = work.matrix, work.swept, work.squares, terms.counts[window]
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
        sweep(matrix, swept, column, width)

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
        sweep(matrix, swept, worst if worst else best, width)


@kernel
def _predict(
    terms: Terms,
    window: int,
    first_term: int,
    variance: float,
    is_seen: Bools,
    start: int,
    fitted: Fitted,
    work: Workspace,
) -> None:
    design, matrix, swept, width = work.design, work.matrix, work.swept, first_term + terms.counts[window]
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
