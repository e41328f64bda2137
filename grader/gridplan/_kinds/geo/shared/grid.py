"""A grid of free cells and walls, the paths that may be walked on it, and their totals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell, Malformed, cell, field, items
from gridplan._grading.prose import Topic
from gridplan._grading.rules import Illegal
from .rubric import Outcome

T = TypeVar("T")
Matrix = Sequence[Sequence[float]]

FREE, WALL = ".", "#"
STRAIGHT = ((-1, 0), (1, 0), (0, -1), (0, 1))
DIAGONAL = ((-1, -1), (-1, 1), (1, -1), (1, 1))
DIRECTIONS = {4: STRAIGHT, 8: STRAIGHT + DIAGONAL}
ROOT_TWO = math.sqrt(2)
# A pair of integers below this skips the lenient reader, which is three times slower.
_PLAIN_INDEX = 2**20


@dataclass(frozen=True, slots=True)
class Grid:
    rows: tuple[str, ...]
    neighbours: int = 4

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def holds(self, at: Cell) -> bool:
        return 0 <= at[0] < len(self.rows) and 0 <= at[1] < len(self.rows[0])

    def is_free(self, at: Cell) -> bool:
        return self.holds(at) and self.rows[at[0]][at[1]] != WALL

    def free_cells(self) -> list[Cell]:
        return [
            (row, column)
            for row, line in enumerate(self.rows)
            for column, letter in enumerate(line)
            if letter != WALL
        ]

    def steps(self, here: Cell) -> list[Cell]:
        """The cells one legal step from a free cell: up, down, left, right, then the diagonals."""
        rows, (row, column) = self.rows, here
        height, width = len(rows), len(rows[0])
        # For a straight step the two side cells are the ends of the step itself.
        return [
            (to_row, to_column)
            for down, right in DIRECTIONS[self.neighbours]
            if 0 <= (to_row := row + down) < height
            and 0 <= (to_column := column + right) < width
            and rows[to_row][to_column] != WALL
            and rows[row][to_column] != WALL
            and rows[to_row][column] != WALL
        ]

    def step_error(self, here: Cell, there: Cell) -> str | None:
        """Why a step from the free cell `here` is illegal, in words that follow "move 3"."""
        (row, column), (to_row, to_column), rows = here, there, self.rows
        if not (0 <= to_row < len(rows) and 0 <= to_column < len(rows[0])):
            return f"leaves the grid at {named(there)}"
        if (to_row - row, to_column - column) not in DIRECTIONS[self.neighbours]:
            return (
                f"goes from {named(here)} to {named(there)}, "
                f"which is not one of its {self.neighbours} neighbours"
            )
        if rows[to_row][to_column] == WALL:
            return f"hits the wall at {named(there)}"
        if rows[row][to_column] == WALL:
            return f"cuts the corner of the wall at {named((row, to_column))}"
        if rows[to_row][column] == WALL:
            return f"cuts the corner of the wall at {named((to_row, column))}"
        return None


def named(at: Sequence[int]) -> str:
    return f"row {at[0]}, column {at[1]}"


def step_length(here: Cell, there: Cell) -> float:
    return 1 if here[0] == there[0] or here[1] == there[1] else ROOT_TWO


def parse_grid(rows: Sequence[str], neighbours: int = 4) -> Grid:
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise TaskError(
                f"spec.grid[{index}] has {len(row)} cells and the first row has {len(rows[0])}; "
                "all rows must be of one length"
            )
    return Grid(tuple(rows), neighbours)


def parse_cell(grid: Grid, value: Any, name: str) -> Cell:
    """A spec's `[row, column]`, called `name` in messages, which must be a free cell."""
    at = value[0], value[1]
    if not grid.holds(at):
        raise TaskError(
            f"{name} is {list(at)}, outside the grid; rows run from 0 to {grid.height - 1} "
            f"and columns from 0 to {grid.width - 1}"
        )
    if not grid.is_free(at):
        raise TaskError(f"{name} is {list(at)}, a wall; it must be a free cell")
    return at


def parse_ends(grid: Grid, spec: Any, distinct: bool = False) -> tuple[Cell, Cell]:
    start, goal = (parse_cell(grid, spec[name], f"spec.{name}") for name in ("start", "goal"))
    if distinct and start == goal:
        raise TaskError("spec.goal is the same cell as spec.start; move it")
    return start, goal


def parse_matrix(grid: Grid, rows: Sequence[Sequence[T]], name: str) -> Sequence[Sequence[T]]:
    """A spec's rows of values, called `name` in messages, which must have the grid's shape."""
    if len(rows) != grid.height:
        raise TaskError(
            f"{name} has {len(rows)} rows and the grid has {grid.height}; they must match"
        )
    width = grid.width
    for index, row in enumerate(rows):
        if len(row) != width:
            raise TaskError(
                f"{name}[{index}] has {len(row)} values and the grid has {width} columns; "
                "they must match"
            )
    return rows


def read_path(value: object, name: str = "path") -> list[Cell]:
    """An answer's list of at least one cell. Raises `Malformed`."""
    called = f"a cell of {name}"
    path = [
        (each[0], each[1])
        if type(each) is list
        and len(each) == 2
        and type(each[0]) is type(each[1]) is int
        and 0 <= each[0] | each[1] < _PLAIN_INDEX
        else cell(each, called)
        for each in items(value, name)
    ]
    if not path:
        raise Malformed(f"{name} is empty; it must begin with the start cell")
    return path


def path_of(answer: Mapping[str, Any]) -> list[Cell]:
    return read_path(field(answer, "path"))


def walk(grid: Grid, start: Cell, path: Sequence[Cell]) -> Iterator[tuple[int, Cell, Cell]]:
    """Each move's number (from 1) and its two cells. Raises `Illegal` on reaching a bad one."""
    if path[0] != start:
        raise Illegal(f"the path begins at {named(path[0])}, not at the start, {named(start)}")
    for move, (here, there) in enumerate(pairwise(path), 1):
        if reason := grid.step_error(here, there):
            raise Illegal(f"move {move} {reason}", move)
        yield move, here, there


def stops_short(last: Sequence[int], end: str = "the goal") -> Outcome:
    """The outcome of a legal path whose last cell is not the one where it must end."""
    return Outcome("incomplete", f"the path ends at {named(last)}, not at {end}")


DISTANCE = "distance"
# Canonical forms list tables in this order, so it never changes.
CRITERIA = (DISTANCE, "risk", "time", "cost")
CRITERION_WORDS: Mapping[str, Topic] = {
    DISTANCE: ("distance", "length", "shorter", "longer"),
    "risk": ("risk", "safe", "danger", "hazard"),
    "time": ("time", "fast", "slow", "quick"),
    "cost": ("cost", "cheap", "expensive"),
}


@dataclass(frozen=True)
class CriteriaGrid:
    grid: Grid
    start: Cell
    goal: Cell
    tables: Mapping[str, Sequence[Sequence[int]]]
    """For each criterion that counts, except distance, what entering a cell adds."""

    def total(self, criterion: str, path: Sequence[Cell]) -> int:
        if criterion == DISTANCE:
            return len(path) - 1
        table = self.tables[criterion]
        return sum([table[row][column] for row, column in path[1:]])


def parse_criteria(spec: Any, names: Sequence[str] = ("time", "risk")) -> CriteriaGrid:
    """Checks every table of the spec, and keeps those called `names`."""
    grid = parse_grid(spec["grid"])
    start, goal = parse_ends(grid, spec)
    for name in CRITERIA:
        if name in spec:
            parse_matrix(grid, spec[name], f"spec.{name}")
    return CriteriaGrid(grid, start, goal, {name: spec[name] for name in names})
