"""The eight rotations and reflections of a grid, for canonical forms."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Symmetry(NamedTuple):
    """Flips the rows, then the columns, then exchanges the two, each if its flag is set."""

    flip_rows: bool
    flip_columns: bool
    transpose: bool

    def grid(self, rows: Sequence[Sequence[T]]) -> Sequence[Sequence[T]]:
        if self.flip_rows:
            rows = rows[::-1]
        if self.flip_columns:
            rows = [row[::-1] for row in rows]
        return list(zip(*rows, strict=True)) if self.transpose else rows

    def cell(self, cell: Sequence[int], height: int, width: int) -> tuple[int, int]:
        """Where a cell of a `height` by `width` grid goes. With 1 and 1, where a direction goes."""
        row = height - 1 - cell[0] if self.flip_rows else cell[0]
        column = width - 1 - cell[1] if self.flip_columns else cell[1]
        return (column, row) if self.transpose else (row, column)


SYMMETRIES = tuple(Symmetry(bool(n & 1), bool(n & 2), bool(n & 4)) for n in range(8))


def open_box(rows: Sequence[str]) -> tuple[slice, slice]:
    """The rows and columns left when edges of solid `#` are cut off, which undoes a translation."""

    def span(lines: Iterator[Sequence[str]]) -> slice:
        used = [index for index, line in enumerate(lines) if line.count("#") < len(line)]
        return slice(used[0], used[-1] + 1)

    return span(iter(rows)), span(zip(*rows, strict=True))
