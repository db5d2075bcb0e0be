"""A user's rows, and the regular series that are made of them."""

from typing import Any

import numpy as np
import pandas as pd

from yoin.io.tables import Dialect
from yoin.persistence.archive import Tree
from yoin.persistence.schema import FLAG, NUMBER, TEXT, VALUE, WHOLE, Array, ListOf, Maybe, OneOf, Record, Sizes
from yoin.timeseries.calendars.grids import Clock, MonthParts, Months, Steps
from yoin.timeseries.inputs import InputColumn
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.notation import Notation
from yoin.timeseries.observations import Fault, Observations, Rows, Untimed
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


class _Texts:
    """An array of texts that are mostly empty: its shape, and the places and codes of the others among `distinct`."""

    def write(self, texts: Any) -> Tree:
        places = np.flatnonzero(texts != "")
        codes, distinct = pd.factorize(texts.ravel()[places])
        return {"shape": list(texts.shape), "places": places, "codes": codes, "distinct": list(distinct)}

    def read(self, tree: Tree, sizes: Sizes) -> Any:
        texts = np.full(tree["shape"], "", dtype=object)
        np.put(texts, tree["places"], np.array(ListOf(TEXT).read(tree["distinct"], sizes), dtype=object)[tree["codes"]])
        return texts


def _rows(count: str) -> Record:
    return Record(
        Rows,
        {
            "numbers": Array(count, kinds="i"),
            "times": Maybe(Array(count, kinds="if")),
            "utc_offsets": Maybe(Array(count, kinds="i")),
            "values": Array(count, "targets"),
            "inputs": Array(count, "inputs"),
            "zone": Maybe(TEXT),
            "texts": Maybe(_Texts()),
            "details": Maybe(Array(count, "details", kinds="i")),
        },
    )


_UNTIMED = Record(
    Untimed,
    {
        "owners": Array("untimed rows", kinds="i"),
        "rows": _rows("untimed rows"),
        "cells": _Texts(),
        "spans": Array("untimed rows", 2, kinds="if"),
    },
)
OBSERVATIONS = Record(
    Observations,
    {
        "ids": ListOf(VALUE),
        "offsets": Array(None, kinds="i"),
        "rows": _rows("rows"),
        "faults": ListOf(Record(Fault, {"place": WHOLE, "target": Maybe(WHOLE), "cause": TEXT, "is_row_kept": FLAG})),
        "absent_are_gaps": FLAG,
        "untimed": Maybe(_UNTIMED),
        "detail_names": ListOf(TEXT, tuple),
        "tables": ListOf(WHOLE, tuple),
        "percentages": ListOf(WHOLE, tuple),
        "unlisted_until": Maybe(NUMBER),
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
        "ceilings": Array("series"),
        "in_periods": FLAG,
        "table_notes": ListOf(TEXT),
    },
)
