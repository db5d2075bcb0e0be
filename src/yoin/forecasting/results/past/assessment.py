"""All that is made of one table of past forecasts, each part once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.results.past.plain_total import PlainTotal, plain_total
from yoin.forecasting.results.past.scores import Accuracy, Groups, absolute_errors, accuracy_of
from yoin.forecasting.results.past.table import PastForecasts
from yoin.forecasting.results.past.verdict import Subject, Verdict, verdict_of


@dataclass(eq=False)
class Assessment:
    past: PastForecasts
    is_counted: Bools  # for each series of the panel; one that has failed is in no total

    @cached_property
    def by_series(self) -> Accuracy:
        """For each series of the panel."""
        return accuracy_of(self.past, Groups(self.past.series, len(self.past.history.panel)))

    @cached_property
    def mae_by_step(self) -> tuple[Ints, Floats]:
        """The rows (series, steps), and their mean absolute errors (series, steps, methods)."""
        past = self.past
        shape = len(past.history.panel), int(past.steps.max(initial=0)) + 1
        groups = Groups(past.series * shape[1] + past.steps, shape[0] * shape[1])
        errors = np.column_stack([groups.mean(absolute_errors(past, method)) for method in past.methods])
        return groups.rows.reshape(shape), errors.reshape(*shape, -1)

    @cached_property
    def in_single_periods(self) -> "Assessment":
        return Assessment(self.past.in_single_periods(), self.is_counted) if self.past.cumulative else self

    @cached_property
    def plain_total(self) -> PlainTotal | None:
        return plain_total(self.past.history, self.is_counted)

    @cached_property
    def of_plain_total(self) -> "Assessment | None":
        if self.plain_total is None:
            return None
        return Assessment(self.plain_total.past(self.past), np.append(self.is_counted, True))

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_of([subject for subject in (self._total(), self._single_series()) if subject])

    def _total(self) -> Subject | None:
        """With several targets there is a grand total for each, and none speaks for the table."""
        history = self.past.history
        own = self if history.totals and history.has_one_unit else self.of_plain_total
        if own is None or not own.by_series.rows[-1]:
            return None
        series = len(own.past.history.panel) - 1
        name = "the total" if history.is_amount[0] else "the average"
        return Subject("total", name, taken(own.by_series, series), own.past, series)

    def _single_series(self) -> Subject | None:
        """Together, without the totals, which would count each value again."""
        history, rows = self.past.history, self.by_series.rows
        tested = np.flatnonzero((rows > 0) & ~history.is_total)
        if not len(tested):
            return None
        if len(tested) == 1:
            name = "the forecast" if len(history.panel) == 1 else "the one tested series"
            return Subject("series", name, taken(self.by_series, tested[0]), self.past, tested[0])
        past = self.past if history.has_one_unit else self.past.in_own_sizes()
        pooled = accuracy_of(past, Groups(np.where(history.is_total[past.series], -1, 0), 1))
        return Subject(
            "series",
            "the single series" if history.has_one_unit else f"the {len(tested):,} series (each by its own size)",
            taken(pooled, 0),
            past,
            tested[rows[tested].argmax()],
            in_own_sizes=not history.has_one_unit,
            by_series=taken(self.by_series, tested),
        )
