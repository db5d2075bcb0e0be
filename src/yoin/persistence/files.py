"""Save and load models. Loading goes: archive, plain tree, migrations, validation, model."""

import io
import os
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from yoin._version import __version__
from yoin.io.atomic import write_whole
from yoin.persistence import format_1, format_2
from yoin.persistence.archive import naming_damage, read_archive, write_archive
from yoin.persistence.schema import MODEL, Maybe
from yoin.persistence.schemas.commands import SOURCE

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

FORMAT = 3
_MIGRATIONS = {1: format_1.migrated, 2: format_2.migrated}  # each from that format to the next


class ModelFile(NamedTuple):
    model: Any
    source: Any  # what a command kept of the table that the model learned from, if any


def save(model: "BaseEstimator", path: str | os.PathLike[str]) -> None:
    """Write a model to a file. If that fails, an earlier file at `path` stays as it was.

    Parameters
    ----------
    model : estimator
        Any of yoin's models, fitted or not. A forecaster's file holds its data, and some others hold a part of theirs.
    path : str or path-like
        The file to write. By custom its name ends in `.yoin`.

    Raises
    ------
    InputError
        If it is not one of yoin's models, or has a setting that a file cannot hold, such as a random generator.

    Examples
    --------
    >>> import yoin
    >>> yoin.save(yoin.RLS(ridge=1e-9).fit([[0], [1]], [1, 3]), "line.yoin")
    >>> yoin.load("line.yoin").predict([[10]]).round(6).tolist()
    [21.0]
    """
    write_whole(path, partial(_write, model, None))


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or a command wrote, in this release or an earlier one. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        The file to read.

    Returns
    -------
    estimator
        Of the class that was saved.

    Raises
    ------
    InputError
        If the file is truncated, damaged, not a model, or from a newer release.

    Examples
    --------
    >>> import yoin
    >>> yoin.save(yoin.Forecaster(horizon=7), "weekly.yoin")
    >>> yoin.load("weekly.yoin")
    Forecaster(horizon=7)
    """
    return read_model_file(path).model


def model_bytes(model: Any, source: Any = None) -> bytes:
    buffer = io.BytesIO()
    _write(model, source, buffer)
    return buffer.getvalue()


def read_model_file(path: str | os.PathLike[str]) -> ModelFile:
    content = read_as_saved(path)
    if hasattr(content.model, "_after_loading"):
        content.model._after_loading()
    return content


def read_as_saved(path: str | os.PathLike[str]) -> ModelFile:
    """Without what opening a model may add: a forecaster from another method has its rows, but is not fitted again."""
    tree = read_archive(path, FORMAT)
    with naming_damage(path):
        while tree["format"] != FORMAT:
            tree = _MIGRATIONS[tree["format"]](tree)
        return ModelFile(MODEL.read(tree["model"], {}), Maybe(SOURCE).read(tree["source"], {}))


def _write(model: Any, source: Any, file: BinaryIO) -> None:
    content = {"model": MODEL.write(model), "source": Maybe(SOURCE).write(source)}
    write_archive({"format": FORMAT, "written_by": __version__, **content}, file)
