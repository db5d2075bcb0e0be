"""A user's rows, and the regular series that are made of them."""

import numpy as np

from yoin.io.tables import Dialect
from yoin.persistence.schema import FLAG, NUMBER, TEXT, VALUE, WHOLE, Array, ListOf, Maybe, OneOf, Record
from yoin.timeseries.calendars.grids import Clock, MonthParts, Months, Steps
from yoin.timeseries.inputs import InputColumn
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.notation import Notation
from yoin.timeseries.observations import Fault, Observations, Rows
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.timeline import Timeline

COLUMNS = Record(
    Columns,
    {
        "time": ListOf(VALUE),
        "targets": ListOf(VALUE),
        "ids": ListOf(VALUE),
        "inputs": ListOf(VALUE),
        "observed": ListOf(VALUE),
    },
)
NOTATION = Record(
    Notation,
    {
        "decimal": Maybe(TEXT),
        "units": ListOf(TEXT, tuple),
        "date_order": Maybe(TEXT),
        "time_numbers": Maybe(TEXT),
        "periods_a_year": Maybe(WHOLE),
        "week_numbering": Maybe(TEXT),
        "year_start": Maybe(WHOLE),
        "day_numbers": Maybe(ListOf(WHOLE, tuple)),
        "zone_names": ListOf(TEXT, tuple),
        "words": ListOf(ListOf(TEXT, tuple), tuple),
        "dialect": Record(Dialect, {"encoding": Maybe(TEXT), "separator": Maybe(TEXT), "sheet": Maybe(TEXT)}),
    },
)
OBSERVATIONS = Record(
    Observations,
    {
        "ids": ListOf(VALUE),
        "offsets": Array(None, kinds="i"),
        "rows": Record(
            Rows,
            {
                "numbers": Array("rows", kinds="i"),
                "times": Maybe(Array("rows", kinds="if")),
                "utc_offsets": Maybe(Array("rows", kinds="i")),
                "values": Array("rows", "targets"),
                "inputs": Array("rows", "inputs"),
                "zone": Maybe(TEXT),
            },
        ),
        "faults": ListOf(Record(Fault, {"place": WHOLE, "target": Maybe(WHOLE), "cause": TEXT})),
        "absent_are_gaps": FLAG,
    },
)
TIMELINE = Record(
    Timeline,
    {
        "calendar": OneOf(
            steps=Record(Steps, {"origin": NUMBER, "step": NUMBER}),
            months=Record(
                Months, {"origin": WHOLE, "step": WHOLE, "day": WHOLE, "roll": Maybe(TEXT), "time_of_day": WHOLE}
            ),
            month_parts=Record(MonthParts, {"origin": WHOLE, "days": ListOf(WHOLE), "time_of_day": WHOLE}),
            clock=Record(Clock, {"origin": WHOLE, "step": WHOLE, "open_slots": Maybe(ListOf(WHOLE, np.array))}),
        ),
        "zone": Maybe(TEXT),
        "offset": Maybe(WHOLE),
        "in_utc": FLAG,
        "offset_changes": ListOf(ListOf(WHOLE, tuple), tuple),
    },
)
PANEL = Record(
    Panel,
    {
        "names": ListOf(VALUE),
        "values": Array(None),
        "offsets": Array("series + 1", kinds="i"),
        "inputs": Array(None, None),
        "input_offsets": Array("series + 1", kinds="i"),
        "observed": Array(None, None),
        "input_columns": ListOf(
            Record(InputColumn, {"source": WHOLE, "name": VALUE, "word": Maybe(TEXT), "empty_is_zero": FLAG})
        ),
        "sources": Array("series", kinds="i"),
        "timelines": ListOf(TIMELINE),
        "timeline_places": Array("series", kinds="i"),
        "starts": Array("series", kinds="i"),
        "notes": ListOf(ListOf(TEXT)),
        "table_notes": ListOf(TEXT),
    },
)
