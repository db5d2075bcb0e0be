"""Write files whole or not at all."""

import errno
import os
import secrets
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from yoin._base.interrupts import uninterrupted

Content = bytes | Callable[[BinaryIO], None]  # or what writes it
_Drafts = dict[Path, tuple[Path, Content]]  # for each draft, the file that it will replace and what it holds


@contextmanager
def replacing(contents: Mapping[Path, Content]) -> Iterator[None]:
    """Write a draft of each file, and put the drafts in their places if the block then ends without an error."""
    drafts: _Drafts = {}
    _remove_abandoned_drafts(contents)
    try:
        for path, content in contents.items():
            try:
                _draft(path, content, drafts)
            except OSError as error:
                error.filename = os.fspath(path)
                raise
        yield
        with uninterrupted():
            _put_in_place(drafts)
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def write_whole(path: str | os.PathLike[str], content: Content) -> None:
    with replacing({Path(path): content}):
        pass


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which is written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _draft_prefix(target: Path) -> str:
    """A digest stands for the file's name, which may be too long to add to."""
    return f".yoin-{zlib.crc32(os.fsencode(target.name)):08x}"


def _remove_abandoned_drafts(paths: Iterable[Path]) -> None:
    """A run that is killed leaves its drafts. One that is only slow finds its own gone, and writes it again."""
    prefixes: defaultdict[Path, set[str]] = defaultdict(set)
    for target in (Path(os.path.realpath(path)) for path in paths if not is_stream(path)):
        prefixes[target.parent].add(_draft_prefix(target))
    for folder, own in prefixes.items():
        for draft in folder.glob(".yoin-*.part"):
            if draft.name.rpartition("-")[0] in own:
                with suppress(OSError):
                    draft.unlink()


def _put_in_place(drafts: _Drafts) -> None:
    replaced: list[str] = []
    for draft, (target, content) in drafts.items():
        try:
            while not _moved(draft, target):
                _write_draft(draft, target, content)
        except OSError as error:  # on Windows, a file that another program has open
            error.filename = os.fspath(target)
            if replaced:
                error.strerror = f"{error.strerror}. Only these were written: {', '.join(replaced)}"
            raise
        replaced.append(os.fspath(target))


def _moved(draft: Path, target: Path) -> bool:
    try:
        draft.replace(target)
    except FileNotFoundError:
        return False
    return True


def _copy_ownership(source: Path, draft: Path) -> None:
    """Only root may give a file away, but anyone may give it to a group of their own."""
    if hasattr(os, "chown"):
        status = source.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, owner, group)


def _draft(path: Path, content: Content, drafts: _Drafts) -> None:
    if is_stream(path) or path.is_dir():
        with path.open("wb") as stream:
            _write(stream, content)
        return
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):  # replacing it would get round its protection
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f"{_draft_prefix(target)}-{secrets.token_hex(6)}.part")
    drafts[draft] = target, content
    _write_draft(draft, target, content)


def _write_draft(draft: Path, target: Path, content: Content) -> None:
    with draft.open("xb") as file:
        if target.exists():
            _copy_ownership(target, draft)
            with suppress(FileNotFoundError):  # another run has removed the draft
                shutil.copymode(target, draft)
        _write(file, content)
        file.flush()
        os.fsync(file.fileno())


def _write(file: BinaryIO, content: Content) -> None:
    if callable(content):
        content(file)
    else:
        file.write(content)
