"""Binary patterns in images, or in text with one pattern a row."""

import io
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from yoin._base import Floats
from yoin.errors import InputError
from yoin.io.formats.containers import read_bytes, read_lines

MAX_PIXELS = 4_000_000  # checked before an image is unpacked, since a small file may hold a huge one
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_SYMBOLS = {"+": 1.0, "1": 1.0, "+1": 1.0, "255": 1.0, "#": 1.0, "x": 1.0, "true": 1.0}
_SYMBOLS |= {"-": -1.0, "0": -1.0, "-1": -1.0, ".": -1.0, "o": -1.0, "false": -1.0, "?": np.nan}


class Symbols(NamedTuple):
    """How a pattern is written as text."""

    low: str
    high: str
    separator: str


SIGNS = Symbols("-", "+", "")


class Pattern(NamedTuple):
    source: str
    values: Floats  # +-1, and NaN where unknown
    symbols: Symbols | None = None  # None for an image


def read_patterns(paths: list[Path]) -> list[Pattern]:
    """A folder stands for its files. All patterns must have one size."""
    files = [file for path in paths for file in (_files_in(path) if path.is_dir() else [path])]
    files = [file for file in files if file.name.lower() not in _SYSTEM_FILES] or files
    patterns = [one for file in files for one in ([_image(file)] if _is_image(file) else _rows(file))]
    if not patterns:
        raise InputError(f"{paths[0]} holds no pattern: give images, or rows such as +-++- or 10110.")
    check_sizes(patterns, patterns[0])
    return patterns


def _files_in(folder: Path) -> list[Path]:
    """Its images, or if it has none, all its files."""
    files = sorted(file for file in folder.glob("[!.]*") if file.is_file())
    return list(filter(_is_image, files)) or files


def _is_image(file: Path) -> bool:
    return Image.registered_extensions().get(file.suffix.lower()) in Image.OPEN


def check_sizes(patterns: list[Pattern], model: Pattern) -> None:
    for pattern in patterns:
        if pattern.values.shape != model.values.shape:
            sizes = [" x ".join(map(str, each.values.shape[::-1])) for each in (pattern, model)]
            raise InputError(
                f"{pattern.source} has size {sizes[0]}, but {model.source} has {sizes[1]}: make them alike."
            )


def _image(path: Path) -> Pattern:
    """Light is +1 and dark is -1, parted half-way between the image's extremes."""
    content = read_bytes(path)
    try:
        with Image.open(io.BytesIO(content)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"it is over the limit of {MAX_PIXELS:,} pixels")
            grey = _grey(ImageOps.exif_transpose(image))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = "its format is unknown" if isinstance(error, Image.UnidentifiedImageError) else error
        raise InputError(f"{path} cannot be read as an image: {cause}.") from error
    middle = (grey.min() + grey.max()) / 2 if np.ptp(grey) else 127
    return Pattern(str(path), np.where(grey > middle, 1.0, -1.0))


def _grey(image: Image.Image) -> Floats:
    """From 0 to 255. What is transparent is white, or black behind a picture that is all light."""
    if image.mode.startswith("I"):  # Pillow's conversions would clip 16 bits to 8, rather than scale them
        deep = np.asarray(image, dtype=np.float64)
        grey, opacity = deep / 257, 1.0 * (deep != image.info.get("transparency", -1))
    elif image.has_transparency_data:
        coloured = image.convert("RGBA")
        grey, opacity = np.asarray(coloured.convert("F")), np.asarray(coloured.getchannel("A")) / 255
    else:
        return np.asarray(image.convert("F"), dtype=np.float64)
    is_light = (grey[opacity > 0.5] > 127).all()
    return grey * opacity + (0 if is_light else 255) * (1 - opacity)


def _rows(path: Path) -> list[Pattern]:
    patterns = []
    try:
        lines = read_lines(path)
    except InputError:
        raise InputError(f"{path} is neither an image nor text of a size that yoin reads: leave it out.") from None
    for row, line in enumerate(lines, start=1):
        plain = unicodedata.normalize("NFKC", line).replace('"', "").replace("\N{MINUS SIGN}", "-")
        text = plain.strip(" \t\r\n,;`").lower()
        separator = re.search(r"\s*[,;|]\s*|\s+", text)
        symbols = (
            [re.sub(r"(?<=\d)(\.0*)?(e[-+]?0+)?$", "", cell) for cell in re.split(r"\s*[,;|]\s*|\s+", text)]
            if separator
            else list(text)
        )
        strange = [symbol for symbol in symbols if symbol not in _SYMBOLS]
        is_remark = 2 * len(strange) > len(symbols) or (strange and text.startswith("# "))
        if not text or (is_remark and re.search(r"[^\W\d]", text)):
            continue
        if strange:
            raise InputError(
                f"{path} has {strange[0][:20]!r} in row {row}: use + and -, or 1 and 0, and ? for unknown."
            )
        low, high = (next((s for s in symbols if _SYMBOLS[s] == value), "") for value in (-1, 1))
        # A row that has only one of the two gets its usual partner.
        low, high = low or {"+": "-", "#": "."}.get(high, "0"), high or {"-": "+", ".": "#"}.get(low, "1")
        values = np.array([_SYMBOLS[symbol] for symbol in symbols])
        patterns.append(Pattern(f"{path}, row {row}", values, Symbols(low, high, separator[0] if separator else "")))
    return patterns


def as_text(state: Floats, symbols: Symbols = SIGNS) -> str:
    return symbols.separator.join(symbols.high if value > 0 else symbols.low for value in state)


def as_png(state: Floats) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(255 * (state > 0).astype(np.uint8)).save(buffer, "png")
    return buffer.getvalue()
