"""A grid and its layers in a prompt: as tables, as lists of cells, or as a picture's legend."""

from collections.abc import Mapping, Sequence
from itertools import product

from gridplan._data.views import ADJACENCY, COORDINATES, IMAGE, TEXT
from gridplan._grading.answers import Cell
from gridplan._kinds.geo.shared.grid import WALL, Grid, Matrix

# Past this width a map is written without spaces, which would double or treble its length.
WIDEST_SPACED = 40

Layers = Mapping[str, Matrix]
"""A value for each cell, under titles such as `Time of each cell`."""

_CELLS = (
    "A cell is written [row, column], counted from 0: row 0 is the top row and column 0 the left "
    "column."
)
_NUMBERING = {
    TEXT: " Each table has column numbers along its top and row numbers down its left.",
    IMAGE: " Each picture has column numbers above and below it, and row numbers at its sides.",
}
_MARKED = (
    "In a coloured cell, the upper line marks a place that this text names, and the lower line is "
    "the cell's number."
)


def cell_text(at: Sequence[int]) -> str:
    return f"[{', '.join(map(str, at))}]"


def matrix_text(rows: Sequence[Sequence[object]]) -> str:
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
        return matrix_text(rows)
    margin = len(str(grid.height - 1))
    ruler = "".join(f"{column:<10}" for column in range(0, grid.width, 10)).rstrip()
    lines = (f"{index:>{margin}}: {row}" for index, row in enumerate(rows))
    note = "(One character is one cell; a column's number begins above that column.)"
    return "\n".join([note, " " * (margin + 2) + ruler, *lines])


def layer_text(title: str, grid: Grid, values: Matrix) -> str:
    """A titled table of a value for each free cell, with the grid's walls in their places."""
    if not any(WALL in row for row in grid.rows):
        return f"{title} (there are no walls):\n{matrix_text(values)}"
    rows = [
        [WALL if letter == WALL else value for letter, value in zip(*row, strict=True)]
        for row in zip(grid.rows, values, strict=True)
    ]
    return f"{title} (# is a wall):\n{matrix_text(rows)}"


def map_text(
    grid: Grid, layers: Layers, view: str, ends: tuple[Cell, Cell] | None = None
) -> list[str]:
    """The paragraphs that give the walls and the layers. A bare table shows a path's `ends`."""
    if view == TEXT and layers:
        return [layer_text(title, grid, values) for title, values in layers.items()]
    if view == TEXT and ends:
        legend = "The map (. is a free cell, # a wall, S the start and G the goal):\n"
        return [legend + grid_table(grid, {ends[1]: "G", ends[0]: "S"})]
    if view == TEXT:
        return [f"The map (. is a free cell and # a wall):\n{grid_table(grid)}"]
    names = [title.replace(" of each cell", "").lower() for title in layers]
    return [_picture_legend(names) if view == IMAGE else _cell_lines(grid, layers, names, view)]


def _picture_legend(names: Sequence[str]) -> str:
    if not names:
        return (
            "The picture is the map: a dark cell is a wall, and any other is free. A coloured cell "
            "marks a place that this text names."
        )
    each = [f"Picture {n} gives each cell's {name}." for n, name in enumerate(names, 1)]
    return " ".join([*each, "A dark cell without a number is a wall.", _MARKED])


def _cell_lines(grid: Grid, layers: Layers, names: Sequence[str], view: str) -> str:
    if view == COORDINATES and not layers:
        cells = product(range(grid.height), range(grid.width))
        walls = " ".join(cell_text(at) for at in cells if not grid.is_free(at))
        return f"Walls: {walls or 'none'}\nAll other cells are free."
    told = [f"its {name}" for name in names]
    if view == ADJACENCY:
        told.append("after the arrow the neighbours to which no wall bars the way")
    lines = [f"Each free cell, with {', and '.join(told)}. All other cells are walls."]
    for at in grid.free_cells():
        values = ", ".join(str(layer[at[0]][at[1]]) for layer in layers.values())
        lines.append(cell_text(at) + f": {values}" * bool(layers))
        if view == ADJACENCY:
            lines[-1] += f" -> {' '.join(map(cell_text, grid.steps(at))) or 'none'}"
    return "\n".join(lines)


def cells_text(view: str) -> str:
    return _CELLS + _NUMBERING.get(view, "")
