"""Text files and tables as people save them, read like clean ones."""

import codecs
import csv
import io
import re
import tempfile
import unicodedata
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple, TextIO

from gridplan import GridplanError

MAX_BYTES = 64 * 2**20
MAX_LINES_ABOVE_HEADER = 50
DELIMITERS = ",;\t|"

_CHUNK = 2**20
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Which bytes of four are zero when ASCII characters are stored in a wide encoding.
_ZEROS = {(1, 2, 3): "utf-32-le", (0, 1, 2): "utf-32-be", (1, 3): "utf-16-le", (0, 2): "utf-16-be"}
_BINARY = {
    b"PK\x03\x04": "a workbook or zip archive; save the sheet as CSV, or unpack the archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook or Word document; save it as CSV or plain text",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"PAR1": "a Parquet file; export it as CSV or JSON Lines",
    b"%PDF-": "a PDF; give the text or CSV file that it was made from",
    b"{\\rtf": "rich text; save it as plain text",
}
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")

Columns = Mapping[str, Sequence[str]]
"""The accepted headers of each wanted column. Of several in one table, the earliest listed wins."""


class Record(NamedTuple):
    """A row of a table. `fault` says why its cells cannot be trusted, if they cannot."""

    line: int
    cells: dict[str, str]
    fault: str | None


@contextmanager
def open_text(
    path: Path, max_bytes: int = MAX_BYTES, newline: str | None = None
) -> Iterator[TextIO]:
    """The file as a stream of text. CRLF and CR read as LF, unless `newline` is ""."""
    with ExitStack() as stack:
        try:
            raw: IO[bytes] = stack.enter_context(path.open("rb"))
            if not path.is_file():  # A pipe can be read only once, and its encoding takes a pass.
                pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
                while raw.tell() <= max_bytes and (chunk := pipe.read(_CHUNK)):
                    raw.write(chunk)
            if raw.seek(0, io.SEEK_END) > max_bytes:
                raise GridplanError(
                    f"{path}: the file is over the limit of {max_bytes / 2**20:g} MiB; split it"
                )
            encoding = _encoding(path, raw)
        except OSError as error:
            raise GridplanError(
                f"{path}: {error.strerror}; name a file that you can read"
            ) from None
        raw.seek(0)
        yield stack.enter_context(io.TextIOWrapper(raw, encoding, newline=newline))


def read_table(
    path: Path, columns: Columns, optional: Collection[str] = (), max_bytes: int = MAX_BYTES
) -> Generator[Record, None, None]:
    """The rows under the header, each with the wanted columns that the table has, unaltered."""
    csv.field_size_limit(max(csv.field_size_limit(), min(max_bytes, 2**31 - 1)))
    with open_text(path, max_bytes, newline="") as stream:
        top = list(islice(stream, MAX_LINES_ABOVE_HEADER + 1))
        line, delimiter, header, places = _header(path, top, columns, optional)
        # Spaces after a delimiter are layout only in a table whose header has them too.
        padded = delimiter + " " in top[line - 1]
        keys = list(map(_key, header))
        for number, cells, fault in _rows(chain(top[line:], stream), line, delimiter, padded):
            repeats_header = all(_key(cell) == key for cell, key in zip(cells, keys, strict=False))
            if not fault and (repeats_header or not "".join(cells).strip()):
                continue
            if not fault and "".join(cells[len(header) :]).strip():
                fault = (
                    f"the row has {len(cells)} cells and the header {len(header)}; "
                    f"put quotes round any cell that contains {delimiter!r}"
                )
            cells += [""] * (len(header) - len(cells))
            yield Record(number, {name: cells[place] for name, place in places.items()}, fault)


def _encoding(path: Path, raw: IO[bytes]) -> str:
    raw.seek(0)
    head = raw.read(4096)
    for magic, what in _BINARY.items():
        if head.startswith(magic):
            raise GridplanError(f"{path}: this is {what}")
    zeros = tuple(place for place in range(4) if head[place::4].count(0) > len(head) / 8)
    wide = next((name for mark, name in _MARKS.items() if head.startswith(mark)), _ZEROS.get(zeros))
    if not wide and len(_CONTROLS.findall(head)) > max(2, len(head) / 50):
        raise GridplanError(f"{path}: this is a binary file; give plain text, such as CSV or JSON")
    encoding = wide or "utf-8"
    if (line := _undecodable_line(raw, encoding)) is None:
        return encoding
    # Reading damaged UTF-8 as Windows-1252 would silently garble every accent in it.
    if not wide and not _has_utf8(raw) and _undecodable_line(raw, "cp1252") is None:
        return "cp1252"
    raise GridplanError(
        f"{path}, line {line}: the text is damaged or in an unknown encoding; save it as UTF-8"
    )


def _chunks(raw: IO[bytes]) -> Iterator[bytes]:
    raw.seek(0)
    return iter(lambda: raw.read(_CHUNK), b"")


def _undecodable_line(raw: IO[bytes], encoding: str) -> int | None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in _chunks(raw):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    return None


def _has_utf8(raw: IO[bytes]) -> bool:
    return any(not chunk.decode("utf-8", "ignore").isascii() for chunk in _chunks(raw))


def _key(header: str) -> str:
    """A header without its letter case, accents, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header[:200].casefold())))


def _header(
    path: Path, top: list[str], columns: Columns, optional: Collection[str]
) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's line number, its delimiter, its cells, and the place of each wanted column."""
    declared = re.fullmatch(r'"?sep=(.)"?\W*', top[0], re.IGNORECASE) if top else None
    required = [name for name in columns if name not in optional]
    nearest, missing = 0, required
    for line, text in enumerate(top, 1):
        for delimiter in declared[1] if declared else DELIMITERS:
            header = next(csv.reader([text[:_CHUNK]], delimiter=delimiter, skipinitialspace=True))
            keys = [_key(cell) for cell in header]
            places = {
                name: keys.index(key)
                for name, spellings in columns.items()
                for key in map(_key, reversed(spellings))
                if key in keys
            }
            absent = [name for name in required if name not in places]
            if len(absent) < len(missing):
                nearest, missing = line, absent
            if absent or not places:
                continue
            for place in places.values():
                if keys.count(keys[place]) > 1:
                    raise GridplanError(
                        f"{path}, line {line}: two columns are called {header[place]!r}; rename one"
                    )
            return line, delimiter, header, places
    wanted = " and ".join(f"{name} ({', '.join(columns[name][:4])})" for name in missing)
    if nearest:
        raise GridplanError(
            f"{path}, line {nearest}: the header has no column for {wanted}; add it"
        )
    raise GridplanError(f"{path}, line 1: there is no header; add a row that names {wanted}")


def _rows(
    lines: Iterator[str], above: int, delimiter: str, padded: bool
) -> Iterator[tuple[int, list[str], str | None]]:
    taken: list[str] = []

    def take() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text
        taken.append("")

    for cells in csv.reader(take(), delimiter=delimiter, skipinitialspace=padded):
        fault = None
        # A stray quote swallows the rows below it. Strict reading notices, but it also rejects
        # harmless text after a closing quote, so it judges only rows that span lines.
        if len(taken) > 1:
            whole = ["".join(taken).rstrip()]
            try:
                next(csv.reader(whole, delimiter=delimiter, skipinitialspace=padded, strict=True))
            except csv.Error:
                fault = 'a quote opens here and is not closed; close it, and write "" for a quote'
        yield above + 1, cells, fault
        above += len(taken)
        taken.clear()
