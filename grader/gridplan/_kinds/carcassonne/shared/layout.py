"""Where a tile may go. Edges are four letters for N, E, S and W: C city, R road or F field."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.rules import Illegal

ROTATIONS = (0, 90, 180, 270)
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))
SIDE_NAMES = ("north", "east", "south", "west")
TERRAIN = {"C": "city", "R": "road", "F": "field"}
ANY = "."

Placement = tuple[int, int, int]
"""Row, column and clockwise degrees."""


class Table(NamedTuple):
    """The rows and columns where tiles may lie, with both ends included."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"rows {self.top} to {self.bottom} and columns {self.left} to {self.right}"

    def holds(self, cell: Cell) -> bool:
        return self.top <= cell[0] <= self.bottom and self.left <= cell[1] <= self.right


class Layout(NamedTuple):
    edges: Mapping[Cell, str]
    open: Mapping[Cell, str]
    """The empty cells that touch a tile, with the edges that each needs or `ANY`."""
    table: Table | None = None

    def on(self, table: Table) -> "Layout":
        return Layout(self.edges, {k: v for k, v in self.open.items() if table.holds(k)}, table)

    def adding(self, cell: Cell, edges: str) -> "Layout":
        placed, opened = {**self.edges, cell: edges}, dict(self.open)
        opened.pop(cell, None)
        for side, (down, right) in enumerate(STEPS):
            there = cell[0] + down, cell[1] + right
            if there not in placed and (self.table is None or self.table.holds(there)):
                opened[there] = _facing(opened.get(there, ANY * 4), side, edges[side])
        return Layout(placed, opened, self.table)

    def placements(self, edges: str, rotations: tuple[int, ...]) -> Iterator[Placement]:
        """Where a tile fits, in reading order."""
        for (row, column), needs in sorted(self.open.items()):
            for rotation in fitting(edges, rotations, needs):
                yield row, column, rotation

    def require_fit(self, cell: Cell, edges: str) -> None:
        if cell in self.edges:
            raise Illegal(f"{at(cell)} already holds a tile")
        if self.table and not self.table.holds(cell):
            raise Illegal(f"{at(cell)} is off the table")
        if cell not in self.open:
            raise Illegal(f"{at(cell)} touches no tile along a side")
        for side, need in enumerate(self.open[cell]):
            if need not in (ANY, edges[side]):
                raise Illegal(f"the tile's {_mismatch(cell, side, edges[side], need)}")


def at(cell: Cell) -> str:
    return f"row {cell[0]}, column {cell[1]}"


@cache
def turned(edges: str, rotation: int) -> str:
    cut = -(rotation // 90)
    return edges[cut:] + edges[:cut]


@cache
def fitting(edges: str, rotations: tuple[int, ...], needs: str) -> tuple[int, ...]:
    """Those of the rotations in which a tile meets an open cell's needs."""
    return tuple(
        rotation
        for rotation in rotations
        if all(need in (ANY, has) for need, has in zip(needs, turned(edges, rotation), strict=True))
    )


def read_layout(placed: Sequence[Sequence[Any]], edges_of: Mapping[str, str]) -> Layout:
    """The layout of `spec.placed`, which must be one piece with matching sides."""
    edges: dict[Cell, str] = {}
    for index, (name, row, column, rotation) in enumerate(placed):
        if (row, column) in edges:
            raise TaskError(
                f"spec.placed[{index}] is a second tile at {at((row, column))}; "
                "a cell holds one tile"
            )
        edges[row, column] = turned(edges_of[name], rotation)
    opened: dict[Cell, str] = {}
    unreached = dict(edges)
    first = next(iter(edges))
    reached = [(first, unreached.pop(first))]
    for cell, mine in reached:
        for side, (down, right) in enumerate(STEPS):
            there = cell[0] + down, cell[1] + right
            theirs = edges.get(there)
            if theirs is None:
                opened[there] = _facing(opened.get(there, ANY * 4), side, mine[side])
            elif theirs[side - 2] != mine[side]:
                mismatch = _mismatch(cell, side, mine[side], theirs[side - 2])
                raise TaskError(
                    f"spec.placed[{list(edges).index(cell)}] does not fit: its {mismatch}; "
                    "touching sides must match"
                )
            elif there in unreached:
                reached.append((there, unreached.pop(there)))
    if unreached:
        raise TaskError(
            f"spec.placed[{list(edges).index(next(iter(unreached)))}] is not connected to "
            "spec.placed[0]; the board must be one piece, joined along sides"
        )
    return Layout(edges, opened)


@cache
def _facing(needs: str, side: int, terrain: str) -> str:
    """The needs of the cell that lies beyond a tile's side, once that side is added to them."""
    opposite = (side + 2) % 4
    return needs[:opposite] + terrain + needs[opposite + 1 :]


def _mismatch(cell: Cell, side: int, mine: str, theirs: str) -> str:
    there = cell[0] + STEPS[side][0], cell[1] + STEPS[side][1]
    return (
        f"{SIDE_NAMES[side]} side is {TERRAIN[mine]}, but the tile at {at(there)} "
        f"has {TERRAIN[theirs]} on its {SIDE_NAMES[side - 2]} side"
    )
