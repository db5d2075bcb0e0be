"""A file's bytes, out of any gzip or zip around them, and its text."""

import gzip
import io
import re
import sys
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

import chardet
import numpy as np

from yoin.errors import InputError
from yoin.io import limits
from yoin.io.columns import listed

ZIP = b"PK\x03\x04"
_PIECE = 2**24  # bytes that are read at a time
_SAMPLE = 200_000  # bytes by which the encoding is judged
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp932", "euc-jp", "gb18030", "cp949"]
_NOT_DATA = re.compile(
    r"(?i)(^|/)(\.|__MACOSX)|meta_?data|\.(pdf|html?|md|xml|png|docx?)$|/$"
    r"|(^|/)([^/]*read_?me[^/.]*(\.txt)?|([^/]*[-_ ])?licen[cs]e([-_ ](mit|apache|cc|odbl|en)\b[^/]*)?(\.txt)?)$"
)


def read_bytes(path: Path) -> bytes:
    """The file's content; the path "-" is standard input."""
    if str(path) == "-":
        return _read(sys.stdin.buffer) if sys.stdin else b""
    limits.check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        return _read(file)


def _read(file: IO[bytes] | gzip.GzipFile) -> bytes:
    """In pieces, since asking for the whole limit at once would reserve the memory."""
    content = io.BytesIO()
    while piece := file.read(_PIECE):
        limits.check_bytes(content.tell() + len(piece))
        content.write(piece)
    return content.getvalue()


def unpacked(content: bytes, member: str | None) -> bytes:
    """What a gzip file holds, or the one table in a zip archive. Anything else, a workbook too, is left as it is."""
    try:
        if content.startswith(b"\x1f\x8b"):
            return _read(gzip.GzipFile(fileobj=io.BytesIO(content)))
        if not content.startswith(ZIP):
            return content
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "[Content_Types].xml" in archive.namelist():
            return content
        chosen = archive.getinfo(_table_among(archive.namelist(), member))
        limits.check_bytes(chosen.file_size)
        return _read(archive.open(chosen))
    except InputError:
        raise
    except (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"The input is a damaged or locked gzip, zip or xlsx file ({error}): get it again.") from error


def _table_among(names: list[str], member: str | None) -> str:
    if "mimetype" in names:
        raise InputError("The input is an OpenDocument file, which yoin does not read: save it as CSV or xlsx.")
    named = [name for name in names if member in (name, PurePosixPath(name).name)]
    tables = named or [name for name in names if not _NOT_DATA.search(name)] or names
    if len(tables) != 1:
        raise InputError(f"Choose a file in the archive with --sheet: {listed(tables)}.")
    return tables[0]


def find_encoding(content: bytes, usual: str | None = None) -> str:
    """`usual` is the legacy encoding of an earlier file from the same source."""
    sample = content[:_SAMPLE]
    if b"\0" not in sample:
        # A table's digits would drown its few letters, so only its words are judged, from the first that is not ASCII.
        first = 0 if content.isascii() else int(np.argmax(np.frombuffer(content, np.uint8) > 127))
        lines = content[max(0, first - 200) : first + _SAMPLE].splitlines()
        foreign = b" ".join(line for line in lines if not line.isascii())
        sample = b" ".join(dict.fromkeys(re.findall(rb"[@-\xff]+", foreign)))
    return chardet.detect(sample, include_encodings=_UNICODE + ([usual] if usual else _LEGACY))["encoding"] or "utf-8"


def decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\N{BYTE ORDER MARK}")
    except (LookupError, UnicodeError):
        raise InputError(f"The input is not {encoding} text: name its --encoding, or save it as UTF-8 CSV.") from None


def read_lines(path: Path) -> io.StringIO:
    content = read_bytes(path)
    return io.StringIO(decoded(content, find_encoding(content)), newline="")
