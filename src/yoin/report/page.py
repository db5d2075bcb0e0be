"""Put the report together."""

import os
from importlib.resources import files

from yoin._version import __version__
from yoin.errors import InputError
from yoin.forecasting.evaluation.result import Evaluation
from yoin.forecasting.results.forecast import Results
from yoin.io.atomic import write_whole
from yoin.io.text import printable
from yoin.report.content import content_of


def html(source: Results | Evaluation, *, title: str | None = None) -> str:
    """The report on a forecast or on an evaluation, as a page that needs no other file and no network.

    Parameters
    ----------
    source : Results or Evaluation
        With results, the tests that it shows are the backtest's. With an evaluation they are its windows, and the
        forecast comes from one more fit, on the whole table.
    title : str, optional
        What the forecast is of.

    Returns
    -------
    str
        To be saved as UTF-8.

    Examples
    --------
    >>> import yoin
    >>> results = yoin.Forecaster().fit(yoin.datasets.mauna_loa_co2()).results()
    >>> "over the next 12 months" in yoin.report.html(results)
    True
    """
    import jinja2
    from plotly.offline import get_plotlyjs

    if not isinstance(source, Results | Evaluation):
        raise InputError(f"A report is not made of a {type(source).__name__}: pass model.results(), or an evaluation.")
    template, style, script = (
        (files("yoin.report") / f"page.{ending}").read_text(encoding="utf-8") for ending in ("html", "css", "js")
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["printable"] = printable
    return environment.from_string(template).render(
        **content_of(source), title=title, version=__version__, style=style, script=script, plotly=get_plotlyjs()
    )


def write(source: Results | Evaluation, path: str | os.PathLike[str], *, title: str | None = None) -> None:
    """Save the page that `html` makes. An earlier file is replaced only once the new one is whole.

    Parameters
    ----------
    source : Results or Evaluation
        As for `html`.
    path : str or path-like
        The file to write.
    title : str, optional
        What the forecast is of.

    Examples
    --------
    >>> import yoin
    >>> results = yoin.Forecaster().fit(yoin.datasets.mauna_loa_co2()).results()
    >>> yoin.report.write(results, "co2.html", title="CO2 at Mauna Loa")
    """
    write_whole(path, html(source, title=title).encode())
