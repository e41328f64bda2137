"""The shared parts of geospatial prompts: the map in each view, its moves and the answer's form."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

from gridplan._data.views import ADJACENCY, COORDINATES, IMAGE, TEXT
from gridplan._grading.answers import Cell
from gridplan._kinds.geo.shared import ground as model
from gridplan._kinds.geo.shared.grid import WALL, Grid, Matrix
from gridplan._kinds.geo.shared.ground import Elevation, Ground, Terrain
from .random_maps import with_letter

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


def grid_table(rows: Sequence[str]) -> str:
    if len(rows[0]) <= WIDEST_SPACED:
        return matrix_text(rows)
    margin = len(str(len(rows) - 1))
    ruler = "".join(f"{column:<10}" for column in range(0, len(rows[0]), 10)).rstrip()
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
        legend = "The map (. is a free cell, # a wall, S the start and G the goal)"
        rows = with_letter(with_letter(grid.rows, [ends[1]], "G"), [ends[0]], "S")
        return [f"{legend}:\n{grid_table(rows)}"]
    if view == TEXT:
        return [f"The map (. is a free cell and # a wall):\n{grid_table(grid.rows)}"]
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
    contents = [f"its {name}" for name in names]
    if view == ADJACENCY:
        contents.append("after the arrow the neighbours to which no wall bars the way")
    lines = [f"Each free cell, with {', and '.join(contents)}. All other cells are walls."]
    for at in grid.free_cells():
        values = ", ".join(str(layer[at[0]][at[1]]) for layer in layers.values())
        lines.append(cell_text(at) + f": {values}" * bool(layers))
        if view == ADJACENCY:
            lines[-1] += f" -> {' '.join(map(cell_text, grid.steps(at))) or 'none'}"
    return "\n".join(lines)


def cells_text(view: str) -> str:
    return _CELLS + _NUMBERING.get(view, "")


TERRAIN_COST = "Terrain cost of each cell"
ROUNDING = "A total within 0.000001 of the best counts as the best."
PATH_FIELD = '"path" lists every cell in order, from the start to the goal, both included.'


def opening(wanted: str, grid: Grid, start: Cell, goal: Cell, view: str) -> str:
    return (
        f"Find {wanted} from the start {cell_text(start)} to the goal {cell_text(goal)} on a grid "
        f"of {grid.height} rows and {grid.width} columns. {cells_text(view)}"
    )


def move_rules(grid: Grid) -> str:
    """Which moves are legal. Each kind describes their costs."""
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


def closing_text(form: str, notes: str = "") -> str:
    """The end of a prompt. `form` shows the JSON object, and `notes` explains its fields."""
    return (
        "Explain your method and reasoning briefly. Then give your answer as one JSON object "
        f"between <answer> and </answer>, in this form:\n{form}\n{notes}"
    ).rstrip()


def slope_limits(elevation: Elevation) -> list[str]:
    limits = ("uphill", elevation.max_slope_up), ("downhill", elevation.max_slope_down)
    return [f"slope at most {limit} {way}" for way, limit in limits if limit < math.inf]


def relief_rules(elevation: Elevation, neighbours: int, what: str, view: str) -> str:
    east, south = elevation.east_west, elevation.north_south
    sheet = "table" if view == TEXT else "grid"
    lengths = f"{east} m left or right and {south} m up or down the {sheet}"
    if neighbours == 8:
        diagonal = f"sqrt({east}^2 + {south}^2) m (about {elevation.run(1, 1):.9g}) diagonally"
        lengths = f"{lengths.replace(' and ', ', ')}, and {diagonal}"
    lines = [
        f"A move's horizontal length L is {lengths}. Its rise h is the height of the cell "
        "entered minus the height of the cell left, so h is negative downhill."
    ]
    if elevation.model == "hiking":
        flat, steep = f"{model.FLAT_PACE} * L", -model.STEEP_DESCENT
        drop = f"{model.DESCENT_PACE} * |h|"
        lines += (
            f"Its {what} is the hiking time in seconds:",
            f"- level or uphill (h >= 0): {flat} + {model.ASCENT_PACE} * h",
            f"- gently downhill (h < 0 and |h| / L <= {steep}): {flat} - {drop}",
            f"- steeply downhill (h < 0 and |h| / L > {steep}): {flat} + {drop}",
        )
    else:
        downhill = f"L + {elevation.descent_cost} * |h|" if elevation.descent_cost else "just L"
        lines.append(
            f"Its {what} is L + {elevation.climb_cost} * h if h >= 0, and {downhill} if h < 0."
        )
    if limits := slope_limits(elevation):
        unlimited = " There is no limit the other way." if len(limits) == 1 else ""
        lines.append(
            f"A move's slope is |h| / L. A move is allowed only with {' and '.join(limits)}."
            + unlimited
        )
    return "\n".join(lines)


def land_cover_rules(terrain: Terrain) -> str:
    rate = (
        "the terrain cost of the cell entered, so the start cell itself is not paid for"
        if terrain.charge == "entered"
        else "the mean of the terrain costs of the cell left and the cell entered"
    )
    lines = [f"A move's cost is its base cost times {rate}."]
    if terrain.names:
        covers = ", ".join(f"{cost} is {name}" for cost, name in sorted(terrain.names.items()))
        lines.append(f"A cell's terrain cost tells its land cover: {covers}.")
    if terrain.penalties:
        extras = ", ".join(
            f"{extra} for {terrain.names[cost]} (terrain cost {cost})"
            for cost, extra in sorted(terrain.penalties.items())
        )
        lines.append(
            f"Some covers have a penalty: {extras}. A move into such a cover from a cell with a "
            "different terrain cost also pays its penalty, added after multiplying. "
            "A move within one cover pays no penalty."
        )
    return " ".join(lines)


def ground_layers(ground: Ground) -> Layers:
    """The heights and the terrain costs, where there are any."""
    layers = {}
    if ground.elevation:
        layers["Height of each cell in metres"] = ground.elevation.metres
    if ground.terrain:
        layers[TERRAIN_COST] = ground.terrain.cost
    return layers


def ground_text(ground: Ground, view: str) -> list[str]:
    """A prompt's paragraphs on the map, the legal moves and what each costs."""
    grid, terrain, elevation = ground.grid, ground.terrain, ground.elevation
    parts = [f"The grid has {grid.height} rows and {grid.width} columns. {cells_text(view)}"]
    parts += map_text(grid, ground_layers(ground), view)
    what = "base cost" if terrain else "cost"
    if elevation:
        base = relief_rules(elevation, grid.neighbours, what, view)
    else:
        diagonal = " if it is straight and sqrt(2) = 1.41421356... if it is diagonal"
        base = f"A move's {what} is 1{diagonal if grid.neighbours == 8 else ''}."
    rules = [move_rules(grid), base, *([land_cover_rules(terrain)] if terrain else [])]
    return [*parts, "\n".join(rules)]
