"""Options that several commands share."""

import functools
import glob
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option


def option(help: str, metavar: str, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """A command whose first parameter is a dataclass, with each of its fields as a parameter, as Typer needs them."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(first.annotation).parameters

    def run(**values: Any) -> None:
        command(first.annotation(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*shared.values(), *own]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run


def with_paths_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Windows' shells leave `~` and patterns such as `*.png` to the program. Only paths must be expanded."""

    def expanded(value: Any) -> Any:
        if isinstance(value, Path):
            return Path(os.path.expanduser(value))
        if not isinstance(value, list) or not all(isinstance(item, Path) for item in value):
            return value
        return [match for path in map(expanded, value) for match in _matches(path)]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(**{name: expanded(value) for name, value in values.items()})

    return run


def _matches(path: Path) -> list[Path]:
    """The path itself, if there is such a file or if nothing matches it."""
    found = [] if os.path.exists(path) else sorted(glob.glob(str(path), recursive=True))
    return [Path(name) for name in found] or [path]


Time = Annotated[list[str] | None, option("The column of times, or each part of one; none counts steps.", "COL")]
Timezone = Annotated[str | None, option("The zone of the times, such as Asia/Kolkata.", "ZONE")]
Missing = Annotated[list[str] | None, option("A value that stands for none, such as -200.", "VALUE")]
DateOrder = Annotated[str | None, option("The order in dates that leave it open.", "dmy|mdy|ymd")]
Decimal = Annotated[str | None, option("The decimal mark, where numbers leave it open.", ".|,")]
Encoding = Annotated[str | None, option("The text's encoding, if it is found wrongly.", "NAME")]
Sheet = Annotated[str | None, option("The sheet of a workbook, or the file in a zip archive.", "NAME")]
Separator = Annotated[str | None, option("What parts the cells, if it is found wrongly.", "CHAR|tab|space")]
Seed = Annotated[int, option("Seeds everything that is random; 0 by default.", "N")]
Out = Annotated[Path | None, option("Write the result here, not to standard output.", "FILE")]
Plot = Annotated[Path | None, option("Draw the result: png, svg or pdf.", "FILE.png")]
Report = Annotated[Path | None, option("Write the report, a page that opens offline and can be mailed.", "FILE.html")]
Save = Annotated[Path | None, option("Save the model.", "FILE")]
