"""What `yoin classify` and `yoin generate` keep beside their models."""

from typing import Any, NamedTuple

from yoin.io.features import FeatureEncoder
from yoin.persistence.schema import TEXT, VALUE, WHOLE, ListOf, OneOf, Pairs, Record
from yoin.persistence.schemas.timeseries import TIMELINE
from yoin.timeseries.panel.timeline import Timeline


class LabelledTable(NamedTuple):
    """The table that a classifier learned from."""

    features: FeatureEncoder
    majority: str


class Signal(NamedTuple):
    """The columns that a network learned, so that its output keeps their names and their calendar."""

    names: list[Any]
    timeline: Timeline
    start: int  # the timeline's row of the first sample


_FEATURES = Record(
    FeatureEncoder,
    {"target": TEXT, "fills": Pairs(ListOf(VALUE, tuple)), "words": Pairs(ListOf(TEXT)), "missing": ListOf(TEXT)},
)
SOURCE = OneOf(
    labelled_table=Record(LabelledTable, {"features": _FEATURES, "majority": TEXT}),
    signal=Record(Signal, {"names": ListOf(VALUE), "timeline": TIMELINE, "start": WHOLE}),
)
