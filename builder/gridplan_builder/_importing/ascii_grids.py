"""Making an ESRI ASCII grid safe for GDAL to read.

GDAL reads a typo or a missing height as 0, `cellsize 3O` as 3, and a short row as if the next one
went on with it, all silently. It reads neither UTF-16 nor a title above the header.
"""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path
from typing import TextIO

from gridplan_builder._files.text import MAX_LINES_ABOVE_HEADER, FileError, Origin, open_text
from gridplan_schema._validation import brief

MAX_BYTES = 2**30
MAX_LINE_LENGTH = 2**22
MAX_RAGGED_LINES = 1000
NODATA = "-9999"

_REQUIRED = (
    ("ncols",),
    ("nrows",),
    ("xllcorner", "xllcenter"),
    ("yllcorner", "yllcenter"),
    ("cellsize", "dx"),
    ("cellsize", "dy"),
)
_KEYS = (*dict.fromkeys(chain(*_REQUIRED)), "nodata_value")
_FINITE = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:e[-+]?+[0-9]++)?+"
_HEIGHT = re.compile(f"{_FINITE}|nan")
_HEIGHTS = re.compile(f"(?:(?:{_FINITE}|nan)(?: |$))++")
_THOUSANDS = re.compile(r"(?<![0-9])[1-9],[0-9]{3}(?![0-9])")

Lines = Iterator[tuple[int, list[str]]]


def write_plain_copy(path: Path, copy: Path, encoding: str | None) -> Iterator[FileError]:
    """Writes a copy that GDAL reads correctly. The copy is usable only if no error is yielded."""
    with (
        open_text(path, MAX_BYTES, encoding=encoding) as stream,
        copy.open("w", encoding="utf-8") as out,
    ):
        lines = dropwhile(_is_title, _lines(path, stream))
        top = list(islice(lines, 2 * len(_KEYS)))
        entries = list(takewhile(lambda each: not _HEIGHT.fullmatch(each[1][0]), top))
        header = {"nodata_value": NODATA} | {words[0]: words[-1] for _, words in entries}
        for line, words in entries:
            yield from (FileError(Origin(path, line), cause) for cause in _entry_errors(words))
        if missing := dict.fromkeys(each[0] for each in _REQUIRED if not header.keys() & each):
            yield FileError(Origin(path, 1), f"the header lacks {', '.join(missing)}; add it")
        if all(key in header and not any(_entry_errors([key, header[key]])) for key in _KEYS[:2]):
            out.writelines(f"{key} {header[key]}\n" for key in _KEYS if key in header)
            width, height = int(float(header["ncols"])), int(float(header["nrows"]))
            yield from _copy_heights(path, chain(top[len(entries) :], lines), out, height, width)


def _is_title(numbered: tuple[int, list[str]]) -> bool:
    line, words = numbered
    return line <= MAX_LINES_ABOVE_HEADER and words[0] not in _KEYS


def _lines(path: Path, stream: TextIO) -> Lines:
    decimal_comma, first_comma_line = False, 0
    for line, text in enumerate(iter(lambda: stream.readline(MAX_LINE_LENGTH), ""), 1):
        if len(text) == MAX_LINE_LENGTH:
            cause = f"the line is over the limit of {MAX_LINE_LENGTH:,} characters"
            raise FileError(Origin(path, line), f"{cause}; save the raster as GeoTIFF")
        if "," in text and not decimal_comma:
            decimal_comma = text.count(",") > len(_THOUSANDS.findall(text))
            first_comma_line = first_comma_line or line
        text = text.lower().replace(",", ".").replace(";", " ").replace("\u2212", "-")
        if words := text.split():
            yield line, words
    if first_comma_line and not decimal_comma:
        cause = "a comma, as in 1,234, could mark thousands or decimals; write 1234 or 1.234"
        raise FileError(Origin(path, first_comma_line), cause)


def _entry_errors(words: list[str]) -> Iterator[str]:
    key, value = words[0], " ".join(words[1:])
    if key not in _KEYS:
        yield f"{brief(key)} is neither a height nor one of {', '.join(_KEYS)}; correct it"
    elif not _HEIGHT.fullmatch(value) or (key != "nodata_value" and not abs(float(value)) < 2**31):
        yield f"{key} is {brief(value)}; give one number, below 2^31"
    elif key in ("ncols", "nrows") and not (float(value) > 0 and float(value).is_integer()):
        yield f"{key} is {value}; give a whole number above 0"
    elif key in ("cellsize", "dx", "dy") and float(value) <= 0:
        yield f"{key} is {value}; give a number above 0"


def _copy_heights(
    path: Path, lines: Lines, out: TextIO, height: int, width: int
) -> Iterator[FileError]:
    ragged: list[FileError] = []
    whole_rows = total = 0
    line = 1
    for line, words in lines:
        if not _HEIGHTS.fullmatch(text := " ".join(words)):
            bad = next(word for word in words if not _HEIGHT.fullmatch(word))
            cause = f"{brief(bad)} is not a height; give numbers with spaces between them"
            yield FileError(Origin(path, line), cause)
        # GDAL takes a line that begins with a letter, as "nan" does, for part of the header.
        out.write(f" {text}\n")
        total += len(words)
        if len(words) == width:
            whole_rows += 1
        elif len(ragged) < MAX_RAGGED_LINES:
            cause = f"the row has {len(words)} heights, but ncols is {width}; fix one"
            ragged.append(FileError(Origin(path, line), cause))
    # The format lets rows run over several lines, and then only the total can be checked.
    if ragged and whole_rows >= len(ragged):
        yield from ragged
    elif total != height * width:
        yield FileError(
            Origin(path, line),
            f"the heights end after {total:,}, but {height} rows of {width} make "
            f"{height * width:,}; check nrows and ncols, and that the file is complete",
        )
