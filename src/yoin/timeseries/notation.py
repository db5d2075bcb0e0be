"""How a table writes its numbers and times: what the user stated, and what this table and earlier ones have shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Bools, Ints
from yoin._base.checks import as_list, one_of
from yoin.errors import InputError, setting
from yoin.io.labels import ORDERS
from yoin.io.tables import Dialect
from yoin.timeseries.inputs import Words

Where = dict[Any, list[Any]]  # for each column, the values of the rows to keep


@dataclass(frozen=True)
class Notation:
    """What a model's tables have shown. It settles what a later one, perhaps of a single row, leaves open."""

    decimal: str | None = None
    units: tuple[str, ...] = ()  # written after the numbers
    date_order: str | None = None
    time_numbers: str | None = None  # what bare numbers in the time column stand for
    periods_a_year: int | None = None  # for labels that do not say, such as 202005
    week_numbering: str | None = None
    year_start: int | None = None  # the first month, quarter or week of a fiscal year
    day_numbers: tuple[int, int] | None = None  # the first and the last of a day's numbered periods
    zone_names: tuple[str, ...] = ()
    words: Words = ()  # none for an input of numbers
    dialect: Dialect = field(default_factory=Dialect)


@dataclass(frozen=True)
class ParseOptions:
    missing: list[Any]
    decimal: str | None
    date_order: str | None
    usual: Notation
    timezone: str | None
    aggregates: bool  # whether rows may share a time
    is_later: bool = False  # whether earlier tables have shown that its columns are what they are taken for
    dash: str | None = None  # "zero" or "missing"
    where: Where = field(default_factory=dict)


def parse_options(
    missing: Any,
    decimal: str | None,
    date_order: str | None,
    usual: Notation | None = None,
    *,
    timezone: str | None = None,
    aggregates: bool = False,
    dash: str | None = None,
    where: Any = None,
) -> ParseOptions:
    if decimal:
        one_of("decimal", decimal, (".", ","))
    if date_order:
        one_of("date_order", date_order, ORDERS)
    if dash is not None:
        one_of("dash", dash, ("zero", "missing"))
    if timezone is not None:
        try:
            pd.Timestamp(0).tz_localize(str.strip(timezone))
        except (KeyError, ValueError, TypeError, OSError, IndexError):
            raise InputError(
                f"{setting('timezone', timezone)} is unknown: give a name such as Asia/Kolkata, or an offset, +05:30."
            ) from None
    return ParseOptions(
        as_list(missing),
        decimal,
        date_order,
        usual or Notation(),
        timezone,
        aggregates,
        is_later=usual is not None,
        dash=dash,
        where=checked_where(where),
    )


def checked_where(where: Any) -> Where:
    if where is not None and not isinstance(where, Mapping):
        raise InputError(f"{setting('where', where)} is not allowed: give a dict, such as {{'status': 'valid'}}.")
    return {name: as_list(values) for name, values in (where or {}).items()}


class ParseState:
    """What the reading of one table has learned so far, and has to report."""

    def __init__(self, options: ParseOptions, series: Ints, day_zero: str) -> None:
        self.options, self.notation, self.day_zero = options, options.usual, day_zero
        self.series = series  # each row's, or -1
        self.notes: list[str] = []

    @cached_property
    def longest(self) -> Bools:
        """The rows of the longest series, whose order in the table is that of one run of times."""
        return np.asarray(self.series == np.bincount(self.series + 1, minlength=2)[1:].argmax())

    def learn(self, **facts: Any) -> None:
        self.notation = replace(self.notation, **facts)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
