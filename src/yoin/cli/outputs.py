"""Check a command's output files before the work, and write them together after it."""

import io
import json
import os
import warnings
from collections.abc import Hashable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yoin
from yoin.cli.terminal import print_result, say
from yoin.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from yoin.persistence.files import ModelFile

_PICTURES = ("png", "svg", "pdf")
_MAX_NAMED = 10


def check_outputs(outputs: Mapping[str, Path | list[Path] | None], inputs: Mapping[str, Path | None]) -> None:
    """Both map an option's name to its path. Only --save may replace an input, and only --model."""
    from yoin.io.atomic import is_stream

    earlier = {_identity(path): name for name, path in inputs.items() if path}
    listed = [
        (option, path) for option, given in outputs.items() for path in (given if isinstance(given, list) else [given])
    ]
    for option, path in listed:
        if path is None or (option, str(path)) == ("--out", "-") or is_stream(path):
            continue
        name = earlier.get(_identity(path))
        if name and (option, name) != ("--save", "--model"):
            raise InputError(f"{option} {path} would overwrite {name}: choose another name.")
        folder = Path(os.path.realpath(path)).parent
        if isinstance(outputs[option], list) and not folder.exists():  # a list of files may go in a new folder
            folder = folder.parent
        if path.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(
                f"{option} {path} cannot be written: give a file's name in a folder that you can write to."
            )
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{option} {path} is write-protected: choose another name.")
        if option == "--plot" and not is_picture(path):
            raise InputError(f"--plot {path} has no picture's ending: use one of {', '.join(_PICTURES)}.")
        if option == "--report" and path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report {path} would not open in a browser: end its name with .html.")
        earlier[_identity(path)] = option


def is_same_file(first: Path, second: Path) -> bool:
    return _identity(first) == _identity(second)


def _identity(path: Path) -> Hashable:
    """The same for all names of one file, whether or not it exists yet."""
    try:
        status = os.stat(0 if str(path) == "-" else path)
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    if not status.st_ino:  # some drives on Windows give every file the number 0
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def forecast_csv(table: "pd.DataFrame") -> bytes:
    """Any table of forecasts or their parts, with no more digits than mean something."""
    from yoin.io.csv_out import csv_bytes, rounded

    given = [name for name in ("actual", "naive", "seasonal_naive") if name in table]
    keys = ("series", "cutoff", "origin", "time", "step", "name", "kind", "unit")
    return csv_bytes(rounded(table, [name for name in table if name not in (*keys, *given)], given), is_rounded=True)


def json_bytes(parts: dict[str, Any], failures: dict[Any, str], notes: list[str]) -> bytes:
    """A table becomes a list of rows, with null for NaN."""
    from yoin.io.csv_out import with_iso_times

    def rows(table: "pd.DataFrame") -> Any:
        return with_iso_times(table).astype(object).where(table.notna(), None).to_dict("records")

    causes = [{"series": name, "cause": cause} for name, cause in failures.items()]
    return json.dumps(parts | {"failures": causes, "notes": notes}, default=rows, allow_nan=False).encode() + b"\n"


def is_picture(path: Path) -> bool:
    return path.suffix[1:].lower() in _PICTURES


def picture_bytes(figure: "Figure", path: Path) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that no installed font has
        figure.savefig(buffer, format=path.suffix[1:].lower())
    return buffer.getvalue()


def deliver(result: bytes, out: Path | None, files: dict[Path, bytes], summary: Iterable[str] = ()) -> None:
    """Write `files`, and `result` to `out` or else to standard output. If any of it fails, no file is replaced."""
    from yoin.io.atomic import replacing

    if out and str(out) != "-":
        files = {out: result} | files
    with replacing(files):
        if out not in files:
            print_result(result)
    say(*summary)
    if len(files) <= _MAX_NAMED:
        say(*(f"Wrote {path}." for path in files))
    else:
        say(f"Wrote {len(files):,} files.")


def load_fitted(path: Path, command: str, attribute: str) -> "ModelFile":
    """A file's content, whose model must have the attribute that this command's models have."""
    from yoin.persistence.files import read_model_file

    content = read_model_file(path)
    if not hasattr(content.model, attribute) or (command == "classify" and content.source is None):
        raise InputError(f"{path} does not hold a model for this command: write one with yoin {command} --save.")
    return content


def model_lock(save: Path | None) -> AbstractContextManager[None]:
    """The lock on the model file that a command will replace, if any."""
    from yoin.io.atomic import is_stream

    if save is None or is_stream(save):
        return nullcontext()
    return yoin.locked(save, lambda: say(f"Waiting for another job that is using {save}."))
