"""Grids, matrices and the recurring sentences of geospatial prompts."""

from collections.abc import Mapping, Sequence

from gridplan._answers import Cell
from gridplan._kinds.geo.grid import WALL, Grid, Matrix

# Past this width a map is written without spaces, which would double or treble its length.
WIDEST_SPACED = 40

CELLS = (
    "A cell is written [row, column], counted from 0: row 0 is the top row and column 0 the left "
    "column. Each table has column numbers along its top and row numbers down its left."
)
ROUNDING = "A total within 0.000001 of the best counts as the best."
PATH_FIELD = '"path" lists every cell in order, from the start to the goal, both included.'


def cell_text(at: Sequence[int]) -> str:
    return f"[{', '.join(map(str, at))}]"


def table(rows: Sequence[Sequence[object]]) -> str:
    """Values in aligned columns, with row and column numbers. Numbers keep all their digits."""
    texts = [list(map(str, row)) for row in (range(len(rows[0])), *rows)]
    size, margin = max(max(map(len, row)) for row in texts), len(str(len(rows) - 1))
    labels = [" " * (margin + 1), *(f"{index:>{margin}}:" for index in range(len(rows)))]
    return "\n".join(
        " ".join([label, *(text.rjust(size) for text in row)])
        for label, row in zip(labels, texts, strict=True)
    )


def grid_table(grid: Grid, marks: Mapping[Cell, str] | None = None) -> str:
    """The grid with a character of `marks` on some cells."""
    rows = list(grid.rows)
    for (row, column), mark in (marks or {}).items():
        rows[row] = rows[row][:column] + mark + rows[row][column + 1 :]
    if grid.width <= WIDEST_SPACED:
        return table(rows)
    margin = len(str(grid.height - 1))
    ruler = "".join(f"{column:<10}" for column in range(0, grid.width, 10)).rstrip()
    lines = (f"{index:>{margin}}: {row}" for index, row in enumerate(rows))
    note = "(One character is one cell; a column's number begins above that column.)"
    return "\n".join([note, " " * (margin + 2) + ruler, *lines])


def layer(title: str, grid: Grid, values: Matrix) -> str:
    """A titled table of a value for each free cell, with the grid's walls in their places."""
    if not any(WALL in row for row in grid.rows):
        return f"{title} (there are no walls):\n{table(values)}"
    rows = [
        [WALL if letter == WALL else value for letter, value in zip(*row, strict=True)]
        for row in zip(grid.rows, values, strict=True)
    ]
    return f"{title} (# is a wall):\n{table(rows)}"


def opening(wanted: str, grid: Grid, start: Cell, goal: Cell) -> str:
    return (
        f"Find {wanted} from the start {cell_text(start)} to the goal {cell_text(goal)} on a grid "
        f"of {grid.height} rows and {grid.width} columns. {CELLS}"
    )


def move_rules(grid: Grid) -> str:
    """Which moves are legal. What they cost is the kind's to say."""
    if grid.neighbours == 4:
        return (
            "A move goes one cell up, down, left or right, never diagonally. "
            "It may not enter a wall or leave the grid."
        )
    return (
        "A move goes to one of the 8 neighbouring cells, straight or diagonally. It may not enter "
        "a wall or leave the grid, and it may not cut a corner: a diagonal move is allowed only "
        "if neither of the two cells that it passes between is a wall."
    )


def closing(form: str, notes: str = "") -> str:
    """A prompt's last words. `form` shows the JSON object, and `notes` explains its fields."""
    return (
        "Explain your method and reasoning briefly. Then give your answer as one JSON object "
        f"between <answer> and </answer>, in this form:\n{form}\n{notes}"
    ).rstrip()
