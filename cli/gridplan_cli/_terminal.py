"""Writing to a terminal. Results go to standard output, messages and progress to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gridplan._data.dataset import split_entries
from gridplan_schema._validation import printable as printable_line

_NUMERIC_CELL = re.compile(r"([-+*<>]?[\d,.]+%?( to \S+)?|[-?]?)( \[.*\])?")


def printable(text: str) -> str:
    """`text` with every control character escaped, except newlines."""
    return "\n".join(map(printable_line, text.split("\n")))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    """Aligned columns, with numbers aligned right."""
    rows = [[printable_line(str(cell)) for cell in line] for line in lines]
    columns = []
    for name, *cells in zip(map(printable_line, header), *rows, strict=True):
        width = max(map(len, (name, *cells)))
        align = str.rjust if all(map(_NUMERIC_CELL.fullmatch, cells)) else str.ljust
        columns.append([align(cell, width) for cell in (name, *cells)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def dataset_table(manifest: dict[str, Any]) -> str:
    entries = split_entries(manifest).items()
    lines = ((*split, f"{entry['rows']:,}", entry["digest"][:16]) for split, entry in entries)
    return table(("subset", "split", "rows", "digest"), lines)


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[str, int], None]]:
    """Yields a function that takes a step's name and the rows done since the last call."""
    from tqdm import tqdm

    with tqdm(total=total, unit=" rows", leave=False, delay=0.5, mininterval=0.5) as bar:

        def advance(name: str, rows: int) -> None:
            bar.set_description_str(name, refresh=False)
            bar.update(rows)

        yield advance
