"""CSV and its relatives as spreadsheets save them: any delimiter, titles and blank rows."""

import csv
import re
import unicodedata
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from gridplan import GridplanError
from gridplan_builder._files.text import MAX_BYTES, MAX_LINES_ABOVE_HEADER, open_text

DELIMITERS = ",;\t|"
MAX_HEADER_CHARACTERS = 2**20

Columns = Mapping[str, Sequence[str]]
"""The accepted headers of each wanted column. Of several in one table, the earliest listed wins."""


class TableRow(NamedTuple):
    """A row of a table. `fault` says why its cells cannot be trusted, if they cannot."""

    line: int
    cells: dict[str, str]
    fault: str | None


class NoHeader(GridplanError):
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

    Of the first `others` columns, those that are not wanted come too, under their own headers.
    """
    with open_text(path, max_bytes, newline="", encoding=encoding) as stream:
        top = list(islice(stream, MAX_LINES_ABOVE_HEADER + 1))
        line, delimiter, header, places = _header(path, top, columns, optional)
        # Spaces after a delimiter are layout only in a table whose header has them too.
        padded = delimiter + " " in top[line - 1]
        keys = list(map(header_key, header))
        for place, name in enumerate(header[:others]):
            if place not in places.values() and name not in columns:
                places.setdefault(name, place)
        for number, cells, fault in _rows(chain(top[line:], stream), line, delimiter, padded):
            repeats_header = all(
                header_key(cell) == key for cell, key in zip(cells, keys, strict=False)
            )
            if not fault and (repeats_header or not "".join(cells).strip()):
                continue
            if not fault and "".join(cells[len(header) :]).strip():
                fault = (
                    f"the row has {len(cells)} cells and the header {len(header)}; "
                    f"put quotes round any cell that contains {delimiter!r}"
                )
            cells += [""] * (len(header) - len(cells))
            yield TableRow(number, {name: cells[place] for name, place in places.items()}, fault)


def header_key(header: str) -> str:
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
            start = [text[:MAX_HEADER_CHARACTERS]]
            header = _next_row(csv.reader(start, delimiter=delimiter, skipinitialspace=True)) or []
            keys = [header_key(cell) for cell in header]
            places = {
                name: keys.index(key)
                for name, spellings in columns.items()
                for key in map(header_key, reversed(spellings))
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
        raise NoHeader(f"{path}, line {nearest}: the header has no column for {wanted}; add it")
    raise NoHeader(
        f"{path}, line 1: there is no header row; add one that names {wanted}, "
        "in a table with commas, semicolons or tabs between its cells"
    )


def _rows(
    lines: Iterator[str], above: int, delimiter: str, padded: bool
) -> Iterator[tuple[int, list[str], str | None]]:
    taken: list[str] = []

    def take() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text
        taken.append("")

    reader = csv.reader(take(), delimiter=delimiter, skipinitialspace=padded)
    while (cells := _next_row(reader)) is not None:
        fault = None
        # A stray quote swallows the rows below it. Strict reading notices, but it also rejects
        # harmless text after a closing quote, so it judges only rows that span lines.
        if len(taken) > 1:
            whole = ["".join(taken).rstrip()]
            try:
                _next_row(
                    csv.reader(whole, delimiter=delimiter, skipinitialspace=padded, strict=True)
                )
            except csv.Error:
                fault = 'a quote opens here and is not closed; close it, and write "" for a quote'
        yield above + 1, cells, fault
        above += len(taken)
        taken.clear()


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """A reply can be longer than `csv` allows, and its limit is shared by the whole process."""
    usual = csv.field_size_limit(2**31 - 1)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(usual)
