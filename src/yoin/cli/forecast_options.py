"""The options that `yoin forecast` and `yoin evaluate` share, and the settings that they stand for."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

import yoin
from yoin.cli import options
from yoin.cli.options import option
from yoin.errors import InputError

if TYPE_CHECKING:
    from yoin.io.tables import Table
    from yoin.timeseries.layout.columns import Columns

EXIT_SOME_FAILED = 3  # the exit status when some series were written and others were not
NONE = "none"  # as the value of an option that may be repeated, it clears those of a saved model
_WORTH_WORKERS = 300_000  # values: with fewer, starting the workers takes longer than the work
_WIDE = 20  # columns: with more, most are likely to hold values

Texts = list[str] | None


@dataclass
class ForecastOptions:
    file: Annotated[Path, typer.Argument(help="CSV, xlsx, Parquet or JSON; - reads standard input.", metavar="FILE")]
    horizon: Annotated[int | None, option("Steps to forecast. The default suits the calendar.", "H")] = None
    target: Annotated[Texts, option("The column to forecast; may be repeated.", "COL")] = None
    time: options.Time = None
    id: Annotated[Texts, option("A column that names each row's series; may be repeated.", "COL")] = None
    inputs: Annotated[Texts, option("A column that is known ahead; may be repeated.", "COL")] = None
    observed: Annotated[Texts, option("A column that is known only for the past; may be repeated.", "COL")] = None
    holidays: Annotated[str | None, option("Public holidays of a country or region: US, ES-MD.", "CODE")] = None
    events: Annotated[list[Path] | None, option("Your own events, in rows of name, date and end.", "FILE")] = None
    ignore: Annotated[Texts, option("A stretch not to learn from; may be repeated.", "FROM:TO")] = None
    totals: Annotated[bool, Option("--totals", help="Add the sums over the id columns; all levels add up.")] = False
    point: Annotated[str | None, option("What the column forecast holds; the mean by default.", "mean|median")] = None
    cumulative: Annotated[bool, Option("--cumulative", help="Forecast the running total over the horizon.")] = False
    quantiles: Annotated[Texts, option("Further columns, such as 0.1,0.9; may be repeated.", "Q")] = None
    missing: options.Missing = None
    dash: Annotated[str | None, option("What a dash stands for, where a column leaves it open.", "zero|missing")] = None
    where: Annotated[Texts, option("Keep the rows that have this cell; may be repeated.", "COL=VALUE")] = None
    season: Annotated[Texts, option("A period in rows, or 1 for none; may be repeated.", "N")] = None
    level: Annotated[Texts, option("The interval's coverage, 90 by default; may be repeated.", "PCT")] = None
    bounds: Annotated[str | None, option("auto (not below 0 if it never was), none, or LOW,HIGH.", "BOUNDS")] = None
    freq: Annotated[str | None, option("The period to aggregate to: 15min, h, D, B, W, M, Q, Y.", "PERIOD")] = None
    aggregate: Annotated[str | None, option("How to combine the rows of one period.", "sum|mean")] = None
    date_order: options.DateOrder = None
    timezone: options.Timezone = None
    decimal: options.Decimal = None
    encoding: options.Encoding = None
    separator: options.Separator = None
    sheet: options.Sheet = None
    seed: Annotated[int | None, option("Seeds the reservoirs; 0 by default.", "N")] = None
    jobs: Annotated[int | None, option("Workers for many series; all cores for a large table.", "N")] = None
    scheduler: Annotated[str | None, option("Fit on the Dask cluster at this address.", "ADDRESS")] = None
    out: options.Out = None
    plot: options.Plot = None
    report: options.Report = None
    as_json: Annotated[bool, Option("--json", help="Print the result and the summary as JSON.")] = False

    def __post_init__(self) -> None:
        self.out = None if str(self.out) == "-" else self.out

    @property
    def outputs(self) -> dict[str, Path | None]:
        return {"--out": self.out, "--plot": self.plot, "--report": self.report}

    @property
    def columns(self) -> dict[str, Any]:
        """The columns that were named, by role, as `Forecaster.fit` takes them."""
        return {name: getattr(self, name) for name in ("time", "target", "id", "inputs", "observed")}

    @property
    def result_options(self) -> dict[str, Any]:
        """What to forecast, as both `Forecaster.results` and `evaluate` take it."""
        return {
            "level": _numbers("--level", self.level) or None,
            "quantiles": _numbers("--quantiles", self.quantiles),
            "cumulative": self.cumulative,
        }

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the forecaster's that were given, and that decide what it learns."""
        settings = {
            "season": _seasons(self.season),
            "point": self.point and self.point.lower(),
            "bounds": _bounds(self.bounds),
            "freq": self.freq,
            "random_state": self.seed,
            "aggregate": self.aggregate and self.aggregate.lower(),
            "missing": self.missing,
            "dash": self.dash and self.dash.lower(),
            "where": _where(self.where),
            "date_order": self.date_order and self.date_order.lower(),
            "decimal": self.decimal,
            "timezone": self.timezone,
            "holidays": self.holidays,
            "ignore": [_stretch(text) for text in self.ignore or [] if text.lower() != NONE] or None,
            "totals": self.totals or None,
        }
        return {name: value for name, value in settings.items() if value is not None}

    @property
    def event_files(self) -> list[Path]:
        return [path for path in self.events or [] if str(path).lower() != NONE]

    def event_tables(self) -> list[Any] | None:
        from yoin.forecasting.side_tables import side_file

        return [side_file("events", path, keeps_totals=True) for path in self.event_files] or None

    @property
    def inputs_by_option(self) -> dict[str, Path | None]:
        """The files that no output may replace."""
        events = {"--events" if len(self.event_files) == 1 else f"--events {path}": path for path in self.event_files}
        return {"the input": self.file, **events}

    def title(self, columns: "Columns") -> str:
        """For the report. It names the values' column, where no series does."""
        measure = columns.targets if columns.ids and len(columns.targets) == 1 else []
        return " in ".join(str(part) for part in [*measure, self.file.name] if part not in ("-", "y", "value"))

    def new_forecaster(self) -> "yoin.Forecaster":
        horizon: Any = "auto" if self.horizon is None else self.horizon
        return yoin.Forecaster(horizon=horizon, events=self.event_tables(), **self.settings)

    def read(
        self, forecaster: "yoin.Forecaster", needed: dict[str, Any], is_kept: bool = False, **earlier: Any
    ) -> "Table":
        """The file's table. `needed` names its columns by role, and `earlier` tells `read_table` of earlier files."""
        from yoin._base.checks import as_list
        from yoin.io.tables import read_table
        from yoin.timeseries.layout.columns import may_be_needed

        # Every column helps to tell apart the transactions that a model keeps.
        needs_all = is_kept and forecaster.aggregate is not None
        return read_table(
            self.file,
            encoding=self.encoding,
            separator=self.separator,
            sheet=self.sheet,
            missing=[str(value) for value in as_list(forecaster.missing)],
            choose=None if needs_all else lambda head: may_be_needed(head, needed | {"where": forecaster.where}),
            **earlier,
        )

    def workers(self, table: "Table", stored: int = 0) -> dict[str, Any]:
        """The forecaster's settings for them. `stored` counts the values that it already has."""
        frame = table.frame
        given = frame.size if frame.shape[1] > _WIDE else len(frame) * max(1, len(self.target or []))
        is_large = stored + given >= _WORTH_WORKERS
        return {"n_jobs": -1 if self.jobs is None and is_large else self.jobs, "scheduler": self.scheduler}


def _numbers(name: str, texts: list[str] | None) -> list[float]:
    try:
        return [float(part.strip().removesuffix("%")) for text in texts or [] for part in text.split(",")]
    except ValueError:
        raise InputError(f"{name} {' '.join(texts or [])} is not allowed: give numbers.") from None


def _seasons(texts: list[str] | None) -> list[float] | Literal["auto"] | None:
    if not texts:
        return None
    if texts[0].lower() == "auto":
        return "auto"
    return [1.0] if texts[0].lower() == "none" else _numbers("--season", texts)


def _stretch(text: str) -> tuple[str, str]:
    """FROM:TO, or one time for both. The ends may have colons of their own, as times of day do."""
    is_one_time_of_day = re.fullmatch(r"[^:]*[ T]\d\d?(:\d\d)+", text)
    ends = [text] if is_one_time_of_day else re.split(r":(?=\d{4}|[^:]*$)", text, maxsplit=1)
    return ends[0].strip(), ends[-1].strip()


def _where(texts: list[str] | None) -> dict[str, list[str]] | None:
    where: dict[str, list[str]] = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if equals and name.strip():
            where.setdefault(name.strip(), []).append(value.removeprefix("=").strip())
        elif text.lower() != NONE:
            raise InputError(f"--where {text} is not allowed: give a column and a value, as in status=valid.")
    return where or None


def _bounds(text: str | None) -> list[float | None] | str | None:
    if text is None:
        return None
    if text.lower() in ("auto", "none"):
        return text.lower()
    limits = text.replace(":", ",").split(",")
    return [None if limit.strip().lower() in ("", "none") else _numbers("--bounds", [limit])[0] for limit in limits]
