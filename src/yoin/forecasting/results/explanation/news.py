"""What an update changed: the new rows that surprised, and the forecasts that moved most since the earlier one."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import ranges, taken
from yoin.forecasting.results.explanation.anomalies import Anomalies
from yoin.forecasting.results.future.future import Future
from yoin.forecasting.results.history import History
from yoin.forecasting.results.past.scores import ratio
from yoin.forecasting.results.tables import long_table
from yoin.forecasting.results.wording import amount, iso_times, periods, signed

_MAX_SHOWN = 5


class Moves(NamedTuple):
    """Of the means, over the rows that both forecasts cover, before any adjustment. The largest is first."""

    series: Ints
    first_rows: Ints
    steps: Ints
    before: Floats  # a sum for amounts, and an average for levels
    after: Floats


class Listing(NamedTuple):
    heading: str
    rows: list[list[str]]  # the first has the columns' names; there are none if there is nothing to list


class News(NamedTuple):
    history: History
    new_rows: int
    surprises: Anomalies
    moves: Moves

    def tables(self) -> dict[str, pd.DataFrame]:
        moves, history = self.moves, self.history
        times = {"from": moves.first_rows, "to": moves.first_rows + moves.steps - 1}
        numbers = {"before": moves.before, "after": moves.after}
        table = long_table(history.panel, history.columns.names_series, moves.series, times, numbers, by_series=False)
        return {"surprises": self.surprises.table(history), "moves": table}

    def listings(self) -> list[Listing]:
        """The first few of each, as text."""
        return [self._surprises(), self._moves()]

    def _surprises(self) -> Listing:
        panel, count = self.history.panel, len(self.surprises.series)
        if not self.new_rows:
            return Listing("There is no new row.", [])
        if not count:
            return Listing(f"None of the {self.new_rows:,} new row(s) was a surprise.", [])
        # Each series' worst row comes before any one's second, so that one long stretch hides no other series.
        ranks = pd.Series(self.surprises.series).groupby(self.surprises.series).cumcount().to_numpy()
        shown, rows = np.sort(np.argsort(ranks, kind="stable")[:_MAX_SHOWN]), [["series", "time", "actual", "expected"]]
        for series, row, actual, expected, *_ in zip(*taken(self.surprises, shown), strict=True):
            [time] = iso_times(panel.timeline_of(series), panel.starts[[series]] + row)
            sizes = (amount(each, abs(actual - expected)) for each in (actual, expected))
            rows.append([str(panel.names[series]), time, *sizes])
        where = f", in {(ranks == 0).sum():,} series" if len(panel) > 1 else ""
        more = f"{where}. Among the worst" if count > _MAX_SHOWN else ""
        return Listing(f"{count:,} of the {self.new_rows:,} new row(s) surprised{more}:", rows)

    def _moves(self) -> Listing:
        panel, moves = self.history.panel, self.moves
        shown = np.flatnonzero(~self.history.is_total[moves.series] & ~np.isclose(moves.before, moves.after, atol=0))
        if not len(moves.series):
            return Listing("The saved forecast covers none of this one's times.", [])
        if not len(shown):
            return Listing("No forecast has moved since the saved one.", [])
        rows = [["series", "over", "before", "now", "change"]]
        for series, _, steps, before, after in zip(*taken(moves, shown[:_MAX_SHOWN]), strict=True):
            share = f" ({(after - before) / before:+.1%})" if before > 0 and after >= 0 else ""
            span = periods(panel.timeline_of(series), steps) + (
                "" if self.history.is_amount[series] else ", on average"
            )
            sizes = (amount(each, abs(after - before)) for each in (before, after))
            rows.append([str(panel.names[series]), span, *sizes, signed(after - before) + share])
        return Listing("The forecasts that moved most since the saved one:", rows)


def rows_seen(history: History, earlier: History) -> tuple[Ints, Ints]:
    """For each series: its place in the earlier history, or -1; and how many of its rows lie up to that one's end."""
    panel, old = history.panel, earlier.panel
    places = np.array([earlier.places.get(name, -1) for name in panel.names])
    seen, pairs = history.lengths.copy(), panel.timeline_places * len(old.timelines) + old.timeline_places[places]
    for pair in np.unique(pairs[places >= 0]):
        series = np.flatnonzero((pairs == pair) & (places >= 0))
        calendar, old_calendar = panel.timeline_of(series[0]).calendar, old.timeline_of(places[series[0]]).calendar
        if calendar.name != old_calendar.name:
            places[series] = -1
            continue
        last_times = old_calendar.times((old.starts + earlier.lengths - 1)[places[series]])
        seen[series] = calendar.rows(last_times)[0] + 1 - panel.starts[series]
    return places, seen


def news_of(futures: list[Future], earlier: History, earlier_futures: list[Future], anomalies: Anomalies) -> News:
    history = futures[0].history
    places, seen = rows_seen(history, earlier)
    is_new = _is_new(history, earlier, places, seen)
    surprises = taken(anomalies, np.flatnonzero(is_new[history.panel.offsets[anomalies.series] + anomalies.rows]))
    moves = _moves(history, _means(futures), _means(earlier_futures), places, seen)
    return News(history, int(is_new.sum()), surprises, moves)


def _is_new(history: History, earlier: History, places: Ints, seen: Ints) -> Bools:
    """For each of the panel's values, whether it was added, came late or was corrected. Totals only repeat those."""
    values, series = history.panel.values, np.repeat(np.arange(len(places)), history.lengths)
    rows = ranges(np.zeros_like(seen), history.lengths)
    before = earlier.at(
        earlier.panel.values, places.clip(min=0)[series], rows + (earlier.lengths[places] - seen)[series]
    )
    is_given = ~np.isnan(values) & (rows < history.own_lengths[series])
    return is_given & (values != before) & ((places >= 0) & ~history.is_total)[series]


def _means(futures: list[Future]) -> dict[int, Floats]:
    pairs = (zip(future.series.tolist(), future.distribution.mean, strict=True) for future in futures)
    return dict(chain.from_iterable(pairs))


def _moves(history: History, now: dict[int, Floats], earlier: dict[int, Floats], places: Ints, seen: Ints) -> Moves:
    found = []
    for series, means in now.items():
        first = max(history.lengths[series], seen[series])
        before = earlier.get(places[series], np.zeros(0))[first - seen[series] :]
        after = means[first - history.lengths[series] :]
        if (steps := min(len(before), len(after))) and not history.has_ended[series]:
            divisor = 1 if history.is_amount[series] else steps
            found.append((series, first, steps, before[:steps].sum() / divisor, after[:steps].sum() / divisor))
    table = np.array(found).reshape(-1, len(Moves._fields)).T
    moves = Moves(*table[:3].astype(np.int64), *table[3:])
    sizes = np.abs(moves.after - moves.before)
    if not history.has_one_unit:
        sizes = np.nan_to_num(ratio(sizes, np.abs(moves.after) + np.abs(moves.before)))
    return taken(moves, np.argsort(-sizes, kind="stable"))
