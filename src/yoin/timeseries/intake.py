"""From what a caller passes to the rows that a model keeps: its first table, and each later one."""

from typing import Any, NamedTuple

from yoin._base.checks import as_list
from yoin.timeseries.codes import recoded, refuse_doubtful_dashes
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.layout.filters import filtered
from yoin.timeseries.layout.frames import as_table, later_table
from yoin.timeseries.notation import ParseOptions
from yoin.timeseries.observations import Observations
from yoin.timeseries.parsing import Parsed, parse_table
from yoin.timeseries.times.periods import renumbered
from yoin.timeseries.unused import refuse_changed_measures
from yoin.timeseries.updating.merging import How, merged


class FirstRows(NamedTuple):
    columns: Columns
    parsed: Parsed


def first_rows(y: Any, X: Any, names: dict[str, Any], options: ParseOptions) -> FirstRows:
    """`names` has the time, target, id, inputs and observed columns that the user named, or None for each."""
    named = [part for given in names.values() for name in as_list(given) for part in {name, *str(name).split(",")}]
    table, columns = as_table(*filtered(y, X, options.where, named), names)
    parsed = parse_table(table, columns, options)
    refuse_doubtful_dashes(parsed.observations, columns.targets, options)
    return FirstRows(columns, parsed)


def with_later_rows(stored: Observations, columns: Columns, y: Any, X: Any, options: ParseOptions, how: How) -> Parsed:
    """The stored rows and the new ones together. `options.usual` is the notation of the stored ones."""
    y, X = filtered(y, X, options.where, columns.names)
    table, own_columns = later_table(y, X, columns, stored.ids)
    new, notation, notes = parse_table(table, own_columns, options)
    stored = recoded(renumbered(stored, options.usual, notation), options, options.usual.words)
    every, merging_notes = merged(stored, new, options.aggregates, how)
    refuse_changed_measures(every, table.frame, columns)
    refuse_doubtful_dashes(every, columns.targets, options)
    return Parsed(every, notation, notes + merging_notes)
