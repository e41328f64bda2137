"""CSV and its relatives as spreadsheets save them: any delimiter, titles and blank rows."""

import csv
import re
import unicodedata
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from .text import MAX_BYTES, MAX_LINES_ABOVE_HEADER, FileError, Origin, open_text

DELIMITERS = ",;\t|"
MAX_HEADER_CHARACTERS = 2**20

Columns = Mapping[str, Sequence[str]]
"""The accepted headers of each wanted column. Of several in one table, the earliest listed wins."""


class TableRow(NamedTuple):
    line: int
    cells: dict[str, str]
    error: str | None


class NoHeader(FileError):
    """No line near the top names every column that is required."""


def read_table(
    path: Path,
    columns: Columns,
    optional: Collection[str] = (),
    max_bytes: int = MAX_BYTES,
    *,
    encoding: str | None = None,
    others: int = 0,
) -> Generator[TableRow, None, None]:
    """The rows under the header, each with the wanted columns that the table has, unaltered.

    Any other columns among the first `others` are included under their own headers.
    A repeated header gets spaces at its end, so that no column is lost.
    """
    with open_text(path, max_bytes, newline="", encoding=encoding) as stream:
        top = list(islice(stream, MAX_LINES_ABOVE_HEADER + 1))
        line, delimiter, header, indices = _header(path, top, columns, optional)
        # Spaces after a delimiter are padding only if the header has them too.
        padded = delimiter + " " in top[line - 1]
        keys = list(map(header_key, header))
        for index, name in enumerate(header[:others]):
            if index not in indices.values():
                while name in indices:
                    name += " "
                indices[name] = index
        for number, cells, error in _rows(chain(top[line:], stream), line, delimiter, padded):
            repeats_header = all(
                header_key(cell) == key for cell, key in zip(cells, keys, strict=False)
            )
            if not error and (repeats_header or not "".join(cells).strip()):
                continue
            if not error and "".join(cells[len(header) :]).strip():
                error = (
                    f"the row has {len(cells)} cells and the header {len(header)}; "
                    f"put quotes around any cell that contains {delimiter!r}"
                )
            cells += [""] * (len(header) - len(cells))
            yield TableRow(number, {name: cells[index] for name, index in indices.items()}, error)


def header_key(header: str) -> str:
    """A header without its letter case, accents, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header[:200].casefold())))


def _header(
    path: Path, top: list[str], columns: Columns, optional: Collection[str]
) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's line number, its delimiter, its cells, and the index of each wanted column."""
    declared = re.fullmatch(r'"?sep=(.)"?\W*', top[0], re.IGNORECASE) if top else None
    required = [name for name in columns if name not in optional]
    nearest, missing = 0, required
    for line, text in enumerate(top, 1):
        for delimiter in declared[1] if declared else DELIMITERS:
            start = [text[:MAX_HEADER_CHARACTERS]]
            header = _next_row(csv.reader(start, delimiter=delimiter, skipinitialspace=True)) or []
            keys = [header_key(cell) for cell in header]
            indices = {
                name: keys.index(key)
                for name, spellings in columns.items()
                for key in map(header_key, reversed(spellings))
                if key in keys
            }
            absent = [name for name in required if name not in indices]
            if len(absent) < len(missing):
                nearest, missing = line, absent
            if absent or not indices:
                continue
            for index in indices.values():
                if keys.count(keys[index]) > 1:
                    cause = f"two columns are called {header[index]!r}; rename one"
                    raise FileError(Origin(path, line), cause)
            return line, delimiter, header, indices
    wanted = " and ".join(f"{name} ({', '.join(columns[name][:4])})" for name in missing)
    if nearest:
        raise NoHeader(Origin(path, nearest), f"the header has no column for {wanted}; add it")
    remedy = f"add one that names {wanted}, with commas, semicolons or tabs between its cells"
    raise NoHeader(Origin(path, 1), f"there is no header row; {remedy}")


def _rows(
    lines: Iterator[str], above: int, delimiter: str, padded: bool
) -> Iterator[tuple[int, list[str], str | None]]:
    row_lines: list[str] = []

    def take() -> Iterator[str]:
        for text in lines:
            row_lines.append(text)
            yield text
        row_lines.append("")

    reader = csv.reader(take(), delimiter=delimiter, skipinitialspace=padded)
    while (cells := _next_row(reader)) is not None:
        error = None
        # An unclosed quote swallows the rows below it, which strict mode detects.
        # Strict mode also rejects harmless text after a quote, so it checks only multi-line rows.
        if len(row_lines) > 1:
            whole = ["".join(row_lines).rstrip()]
            strict = csv.reader(whole, delimiter=delimiter, skipinitialspace=padded, strict=True)
            try:
                _next_row(strict)
            except csv.Error:
                error = 'a quote opens here and is not closed; close it, and write "" for a quote'
        yield above + 1, cells, error
        above += len(row_lines)
        row_lines.clear()


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """Lifts the field size limit for long replies. It is process-wide, so it is restored."""
    usual = csv.field_size_limit(2**31 - 1)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(usual)
