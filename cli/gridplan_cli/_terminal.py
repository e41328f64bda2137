"""Writing to a terminal: results to standard output, the rest to standard error, all as text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from gridplan_schema._validation import printable as printable_line

_FIGURE = re.compile(r"([-+*<>]?[\d,.]+%?( to \S+)?|[-?]?)( \[.*\])?")


def printable(text: str) -> str:
    """`text` with its control characters spelt out, newlines apart."""
    return "\n".join(map(printable_line, text.split("\n")))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    """Aligned columns, with figures to the right."""
    rows = [[printable_line(str(cell)) for cell in line] for line in lines]
    columns = []
    for name, *cells in zip(map(printable_line, header), *rows, strict=True):
        width = max(map(len, (name, *cells)))
        align = str.rjust if all(map(_FIGURE.fullmatch, cells)) else str.ljust
        columns.append([align(cell, width) for cell in (name, *cells)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def dataset_table(manifest: dict[str, Any]) -> str:
    lines = [
        (subset, split, f"{entry['rows']:,}", entry["digest"][:16])
        for subset, splits in manifest["subsets"].items()
        for split, entry in splits.items()
    ]
    return table(("subset", "split", "rows", "digest"), lines)
