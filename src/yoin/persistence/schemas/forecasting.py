"""The forecaster. What the user gave is kept for ever; what was fitted is read only by the method that fitted it."""

from yoin.forecasting.ensemble.adaptation import Adaptation
from yoin.forecasting.ensemble.backtest import Backtest
from yoin.forecasting.ensemble.calibration import Calibration
from yoin.forecasting.ensemble.weighting import Weighting
from yoin.forecasting.forecaster import Forecaster
from yoin.forecasting.models.plan import Plan
from yoin.forecasting.pipeline import METHOD, Fit, Part
from yoin.forecasting.preprocessing.batch import Shared
from yoin.forecasting.settings import Settings
from yoin.forecasting.source import FittedTable
from yoin.persistence.schema import FLAG, NUMBER, TEXT, WHOLE, Array, ListOf, Maybe, Model, Pairs, Record, Versioned
from yoin.persistence.schemas.timeseries import COLUMNS, NOTATION, OBSERVATIONS, PANEL
from yoin.timeseries.calendars.user_events import UserEvent

_EVENT = Record(
    UserEvent,
    {"name": TEXT, "first": WHOLE, "last": WHOLE, "series": Maybe(TEXT), "labels": ListOf(Maybe(TEXT), tuple)},
)
_SETTINGS = Record(
    Settings,
    {
        "horizon": Maybe(WHOLE),
        "periods": Maybe(ListOf(NUMBER, tuple)),
        "bounds": Maybe(ListOf(NUMBER, tuple)),
        "seed": WHOLE,
        "reservoir": FLAG,
        "holidays": Maybe(TEXT),
        "ignore": ListOf(ListOf(TEXT, tuple)),
        "totals": FLAG,
        "events": ListOf(_EVENT),
    },
)
_PLAN = Record(
    Plan,
    {
        "specialists": Array(None, "kinds of specialist", kinds="b"),
        "loop_settings": Array(None, "kinds of loop", "loop settings"),
        "reaches": Array(None, kinds="i"),
        "suitabilities": Array(None),
    },
)
_WEIGHTING = Record(
    Weighting,
    {
        "penalties": Array(None, None, "candidates"),
        "gate_shares": Array(None, None),
        "calibration": Record(
            Calibration, {"log_scales": Array(None, None), "skews": Array(None), "normality": Array(None)}
        ),
        "direct_shares": Array(None, None),
        "plan": _PLAN,
    },
)
_BACKTEST = Record(
    Backtest,
    {
        "cutoffs": Array(None, None, kinds="i"),
        "mean": Array(None, None, None),
        "median": Array(None, None, None),
        "scores": Array(None, None, None),
        "seasons": Array(None, None),
        "horizons": Array(None),
        "weighting": _WEIGHTING,
    },
)
_SHARED = Record(
    Shared, {"slopes": Array(2, None), "seasons": Pairs(Array(None)), "closes": Array(None, 2), "volatility": NUMBER}
)
_ADAPTATION = Record(
    Adaptation,
    {
        "readout": Maybe(Array(None, None)),
        "demand": Maybe(Array(None)),
        "shared": Maybe(_SHARED),
    },
)
_PART = Record(Part, {"series": Array(None, kinds="i"), "horizon": WHOLE, "backtest": _BACKTEST})
_FIT = Record(Fit, {"settings": _SETTINGS, "parts": ListOf(_PART), "adaptation": _ADAPTATION})

MODELS = [
    Model(
        Forecaster,
        [
            *("horizon", "season", "level", "bounds", "holidays", "ignore", "totals", "freq", "aggregate", "missing"),
            *("point", "decimal", "date_order", "timezone", "reservoir", "n_jobs", "scheduler", "random_state"),
            *("where", "dash", "events"),
        ],
        {
            "columns": COLUMNS,
            "notation": NOTATION,
            "observations": OBSERVATIONS,
            "seed": WHOLE,
            "fitted": Versioned(METHOD, Record(FittedTable, {"panel": PANEL, "failures": Pairs(TEXT), "fit": _FIT})),
        },
    )
]
