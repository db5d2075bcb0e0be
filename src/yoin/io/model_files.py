"""Save and load models as a zip archive of JSON and NumPy arrays. Nothing in it is ever executed."""

import io
import json
import os
import zipfile
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import yoin
from yoin.io.atomic import replacing
from yoin.io.encoding import decode, encode, is_model

FORMAT = 1
_MANIFEST = "yoin-model.json"
_NAME_OFFSET = 30  # where a zip archive gives its first member's name


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model, fitted or not. If that fails, an earlier file at `path` stays as it was."""
    with replacing({Path(path): partial(_write, model)}):
        pass


def model_bytes(model: Any) -> bytes:
    buffer = io.BytesIO()
    _write(model, buffer)
    return buffer.getvalue()


def _write(model: Any, file: BinaryIO) -> None:
    if not is_model(model):
        raise ValueError(f"A {type(model).__name__} cannot be saved: give one of yoin's models, then the path.")
    arrays: list[Any] = []
    manifest = {"format": FORMAT, "written_by": yoin.__version__, "model": encode(model, arrays)}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote."""
    with open(path, "rb") as file:
        head = file.read(_NAME_OFFSET + len(_MANIFEST))
        if not (b"PK\x03\x04".startswith(head[:4]) and _MANIFEST.encode().startswith(head[_NAME_OFFSET:])):
            raise ValueError(f"{path} is not a yoin model file: give one that yoin.save or --save wrote.")
        if not zipfile.is_zipfile(file):
            raise ValueError(f"{path} is truncated: copy or save the model again.")
        try:
            with zipfile.ZipFile(file) as archive:
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["format"] <= FORMAT:
                    return decode(manifest["model"], lambda number: _read_array(archive, number))
        except Exception as error:  # damaged bytes surface as almost any kind of error
            raise ValueError(f"{path} is damaged ({error}): copy or save the model again.") from error
    raise ValueError(
        f"{path} is from a newer yoin (format {manifest['format']}; this one reads up to {FORMAT}): upgrade yoin."
    )


def _read_array(archive: zipfile.ZipFile, number: int) -> Any:
    with archive.open(f"{number}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reading to the end also checks the member's checksum
            raise ValueError("an array is longer than its header says")
    return array
