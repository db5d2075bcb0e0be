"""The list of commands."""

from typing import Annotated, Any

import typer

import yoin
from yoin.cli.anneal import anneal
from yoin.cli.classify import classify
from yoin.cli.demo import demo
from yoin.cli.evaluate import evaluate
from yoin.cli.forecast import forecast
from yoin.cli.generate import generate
from yoin.cli.options import with_paths_expanded, with_shared_options
from yoin.cli.recall import recall
from yoin.cli.terminal import print_result
from yoin.errors import naming_options

# The options that set a parameter of another name in Python.
_PARAMETERS = {
    "append": "how=append",
    "replace": "how=replace",
    "cutoff": "cutoffs",
    "jobs": "n_jobs",
    "seed": "random_state",
    "max_iterations": "max_iter",
    "recall_threshold": "tol",
    "update_rule": "update",
    "neuron_threshold": "threshold",
}

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (with_shared_options(forecast), with_shared_options(evaluate), demo, generate, recall, anneal, classify):
    app.command()(with_paths_expanded(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        print_result(f"yoin {yoin.__version__}\n".encode())
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Forecast time series from a CSV or Excel file, with no tuning.

    \b
      yoin forecast sales.csv --out next.csv --report report.html
      yoin evaluate sales.csv    # how well it would have done in the past
      yoin demo                  # with no file at hand

    The other commands train small recurrent networks, which learn without backpropagation.
    `yoin COMMAND --help` lists a command's options.
    """
    group: Any = context.command
    parameters = group.get_command(context, context.invoked_subcommand).params
    options = {
        _PARAMETERS.get(each.name, each.name): each.opts[0] for each in parameters if each.opts[0].startswith("--")
    }
    context.with_resource(naming_options(options))
