"""Check a command's output files before the work, and write them together after it."""

import io
import os
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from yoin.io.atomic import replacing

_PICTURES = ("png", "svg", "pdf")


def check_outputs(outputs: dict[str, Path | None], inputs: dict[str, Path | None]) -> None:
    """Both map an option's name to its path. Only --save may replace --model."""
    earlier = {name: path for name, path in inputs.items() if path}
    for option, path in outputs.items():
        if path is None or (path.exists() and not path.is_file() and not path.is_dir()):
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


def write_together(contents: dict[Path, bytes]) -> None:
    """No file is replaced until all have been written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(replacing(path))
            file.write(content)
            file.flush()
