"""The `yoin` command. Heavy libraries load inside each command, so that `--help` answers at once."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import yoin
from yoin.cli.anneal import anneal
from yoin.cli.classify import classify
from yoin.cli.demo import demo
from yoin.cli.forecast import forecast
from yoin.cli.generate import generate
from yoin.cli.recall import recall
from yoin.cli.terminal import print_result, say

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(forecast)
app.command()(generate)
app.command()(recall)
app.command()(anneal)
app.command()(classify)
app.command()(demo)


def _show_version(wanted: bool) -> None:
    if wanted:
        print_result(f"yoin {yoin.__version__}\n".encode())
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Recurrent networks that learn without backpropagation."""


def main(arguments: list[str] | None = None) -> None:
    # Importing the libraries makes many lasting objects, and scanning them for garbage slows a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="yoin")
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
    except MemoryError:
        say("Error: the memory ran out: use fewer rows, series or jobs.")
    except (ValueError, RuntimeError) as error:
        say(f"Error: {error}")
    sys.exit(1)
