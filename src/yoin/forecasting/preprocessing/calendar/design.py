"""One window's design matrix, of the series, a trend, the background and the terms; and its whitened products."""

from yoin._base import Bools, Floats
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, broadcast, load, store
from yoin._simd.tiles import add_crossed
from yoin.forecasting.preprocessing.calendar.almanac import EventTable, Periods
from yoin.forecasting.preprocessing.calendar.noise import GAINS, PERSISTENCES
from yoin.forecasting.preprocessing.calendar.shapes import Shapes
from yoin.forecasting.preprocessing.calendar.terms import Sample, Terms

TREND_ROWS = 1024  # over which the trend rises by 1, so that its column is of the others' size


@kernel
def fill_design(
    periods: Periods,
    events: EventTable,
    shapes: Shapes,
    sample: Sample,
    terms: Terms,
    window: int,
    first_term: int,
    design: Floats,
) -> None:
    """A term's column is its mean over the days of each row."""
    start, first = sample.offsets[window], sample.first_periods[window]
    rows, width = sample.offsets[window + 1] - start, first_term + terms.counts[window]
    for row in range(rows):
        for block in range(-(-width // LANES)):
            store(design[row], block, broadcast(0.0))
        design[row, 0], design[row, 1] = sample.values[start + row], row / TREND_ROWS
        for column in range(2, first_term):
            design[row, column] = periods.background[first + row, column - 2]

    first_day, stop_day = periods.edges[first], periods.edges[first + rows]
    for term in range(terms.counts[window]):
        event, shape = terms.events[window, term], terms.shapes[window, term]
        for date in range(events.offsets[event], events.offsets[event + 1]):
            anchor = events.days[date] + sample.lags[window]
            begin, end = anchor + shapes.firsts[shape], anchor + shapes.stops[shape]
            for day in range(max(begin, first_day), min(end, stop_day)):
                period = periods.of_day[day]
                height = events.weights[date] * (shapes.intercepts[shape] + shapes.slopes[shape] * (day - anchor))
                design[period - first, first_term + term] += height * periods.shares[period]


@kernel
def whitened_products(design: Floats, is_seen: Bools, model: int, width: int, whitened: Floats, matrix: Floats) -> None:
    """`whitened` gets each column's innovations under that noise model, and `matrix` their products."""
    persistence, gain, blocks = PERSISTENCES[model], GAINS[model], -(-width // LANES)
    for block in range(blocks):
        levels = broadcast(0.0)
        for row in range(len(is_seen)):
            innovations = (load(design[row], block) - levels) * (1.0 if is_seen[row] else 0.0)
            store(whitened[row], block, innovations)
            levels = (levels + innovations * gain) * persistence
    for row in range(blocks * LANES):
        for block in range(blocks):
            store(matrix[row], block, broadcast(0.0))
    for left in range(0, blocks * LANES, LANES):
        for right in range(left, blocks * LANES, LANES):
            add_crossed(matrix, (left, right), whitened, (0, left), whitened, (0, right), len(is_seen))
    for row in range(LANES, width):
        for column in range(row):
            matrix[row, column] = matrix[column, row]
