"""Check a command's output files before the work, and write them together after it."""

import io
import os
import sys
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import yoin
from yoin.cli.terminal import say
from yoin.io.atomic import replacing
from yoin.io.text import printable

_PICTURES = ("png", "svg", "pdf")


def check_outputs(outputs: Mapping[str, Path | None], inputs: Mapping[str, Path | None]) -> None:
    """Both map an option's name to its path. Only --save may replace --model."""
    earlier = {name: path for name, path in inputs.items() if path}
    for option, path in outputs.items():
        if (
            path is None
            or (option, str(path)) == ("--out", "-")
            or (path.exists() and not path.is_file() and not path.is_dir())
        ):
            continue
        for name, other in earlier.items():
            if _same_file(path, other) and (option, name) != ("--save", "--model"):
                raise ValueError(f"{option} {path} would overwrite {name}: choose another name.")
        if path.is_dir() or not os.access(path.resolve().parent, os.W_OK):
            raise ValueError(
                f"{option} {path} cannot be written: give a file's name in a folder that you can write to."
            )
        if option == "--plot" and path.suffix[1:].lower() not in _PICTURES:
            raise ValueError(f"--plot {path} has no picture's ending: use one of {', '.join(_PICTURES)}.")
        earlier[option] = path


def _same_file(output: Path, other: Path) -> bool:
    if not output.exists() or not (other.exists() or str(other) == "-"):
        return output.resolve() == other.resolve()
    return os.path.samestat(output.stat(), os.fstat(0) if str(other) == "-" else other.stat())


def picture_bytes(figure: Any, path: Path) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that no installed font has
        figure.savefig(buffer, format=path.suffix[1:].lower())
    return buffer.getvalue()


def deliver(result: bytes, out: Path | None, files: dict[Path, bytes]) -> None:
    """Write `files`, and `result` to `out` or else to standard output."""
    files = ({out: result} if out and str(out) != "-" else {}) | files
    write_together(files)
    if out not in files:
        print_result(result)
    say(*(f"Wrote {path}." for path in files))


def print_result(content: bytes) -> None:
    if sys.stdout.isatty():
        content = "\n".join(map(printable, content.decode().split("\n"))).encode()
    sys.stdout.buffer.write(content)
    sys.stdout.flush()


def load_fitted(path: Path, command: str, attribute: str) -> Any:
    """The model in a file, which must have the attribute that this command's models have."""
    model = yoin.load(path)
    if not hasattr(model, attribute):
        raise ValueError(f"{path} does not hold a model for this command: write one with yoin {command} --save.")
    return model


def write_together(contents: dict[Path, bytes]) -> None:
    """No file is replaced until all have been written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(replacing(path))
            file.write(content)
            file.flush()
