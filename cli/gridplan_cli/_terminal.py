"""Writing to a terminal. Results go to standard output, messages and progress to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from time import monotonic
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


PLAIN_SECONDS = 30


class Progress:
    """A bar in a terminal. Elsewhere, such as in a log, an occasional plain line."""

    def __init__(self, total: int | None, unit: str, done: int = 0) -> None:
        from tqdm import tqdm

        self._plain, self._said = not sys.stderr.isatty(), monotonic()
        self._total, self._unit, self._done = total, unit, done
        timing: dict[str, Any] = {"delay": 0.5, "mininterval": 0.5, "leave": False}
        self._bar = tqdm(total=total, initial=done, unit=f" {unit}", disable=self._plain, **timing)

    def __call__(self, status: str, more: int) -> None:
        """Takes a few words, and the units done since the last call."""
        self._done += more
        if not self._plain:
            self._bar.set_description_str(status, refresh=False)
            self._bar.update(more)
        elif monotonic() - self._said >= PLAIN_SECONDS:
            self._said, total = monotonic(), f" of {self._total:,}" if self._total else ""
            say(f"{self._done:,}{total} {self._unit}{': ' * bool(status)}{status}")

    def close(self) -> None:
        self._bar.close()


def progress_bar(total: int | None, unit: str = "rows", done: int = 0) -> closing[Progress]:
    return closing(Progress(total, unit, done))
