"""Random obstacles and smooth fields. Only arithmetic is used, so every platform draws the same."""

from collections.abc import Sequence
from itertools import product
from random import Random
from typing import Any

from gridplan._grading import Cell
from gridplan._kinds.geo.heuristics import Heuristic
from gridplan._kinds.geo.shared import FREE, STRAIGHT, WALL, Grid

Spec = dict[str, Any]

COVER_COSTS = (1, 1, 2, 4)
# What a cell's length takes on a good route: over `COVERS`, and in seconds over real hills.
PACE, HIKING_PACE = 1.8, 105

_TRIES = 40


def obstacles(rng: Random, height: int, width: int, density: float, longest: int = 4) -> list[str]:
    """Rows in which straight walls of up to `longest` cells cover `density` of the grid."""
    cells = [[FREE] * width for _ in range(height)]
    left, draw = round(density * height * width), rng.random
    while left:
        row, column = int(draw() * height), int(draw() * width)
        down, right = STRAIGHT[int(draw() * 4)]
        for _ in range(1 + int(draw() * longest)):
            if not (left and 0 <= row < height and 0 <= column < width):
                break
            left -= cells[row][column] == FREE
            cells[row][column] = WALL
            row, column = row + down, column + right
    return ["".join(line) for line in cells]


def smooth_field(rng: Random, height: int, width: int, scale: float = 3) -> list[list[float]]:
    """Values from 0 to 1 whose hills and hollows lie about `scale` cells apart."""

    def between(size: int) -> list[tuple[int, float]]:
        shift = rng.random()
        places = [index / scale + shift for index in range(size)]
        return [(int(place), place % 1) for place in places]

    down, across = between(height), between(width)
    knots = [[rng.random() for _ in range(across[-1][0] + 2)] for _ in range(down[-1][0] + 2)]
    lines = [[row[at] + (row[at + 1] - row[at]) * part for at, part in across] for row in knots]
    field = [
        [above + (below - above) * part for above, below in zip(*lines[at : at + 2], strict=True)]
        for at, part in down
    ]
    low = min(map(min, field))
    span = max(map(max, field)) - low or 1
    return [[(value - low) / span for value in row] for row in field]


def patches(
    rng: Random, height: int, width: int, values: Sequence[int], scale: float = 3
) -> list[list[int]]:
    """A smooth field cut into equal bands, which take `values` from the lowest to the highest."""
    bands = [*values, values[-1]]
    field = smooth_field(rng, height, width, scale)
    return [[bands[int(value * len(values))] for value in row] for row in field]


def far_cells(rng: Random, grid: Grid, apart: int) -> tuple[Cell, Cell] | None:
    """Two free cells whose rows and columns differ by at least `apart` in all, if soon found."""
    height, width, draw = grid.height, grid.width, rng.random
    for _ in range(_TRIES):
        first = int(draw() * height), int(draw() * width)
        second = int(draw() * height), int(draw() * width)
        far = abs(first[0] - second[0]) + abs(first[1] - second[1]) >= apart
        if far and grid.is_free(first) and grid.is_free(second):
            return first, second
    return None


def facing_cells(rng: Random, grid: Grid) -> tuple[Cell, Cell] | None:
    """Two free cells near opposite sides and nearly in line, so that a detour has to turn away."""
    draw = rng.random
    for _ in range(_TRIES):
        across = draw() < 0.5
        breadth, length = (grid.height, grid.width) if across else (grid.width, grid.height)
        margin, sway, line = length // 5 + 1, breadth // 4, int(draw() * breadth)
        first = line, int(draw() * margin)
        second = line - sway + int(draw() * (2 * sway + 1)), length - 1 - int(draw() * margin)
        if not across:
            first, second = first[::-1], second[::-1]
        if draw() < 0.5:
            first, second = second, first
        if grid.is_free(first) and grid.is_free(second):
            return first, second
    return None


def side_by_side(first: Cell, second: Cell) -> bool:
    """Whether two cells lie more columns than rows apart."""
    return abs(first[1] - second[1]) > abs(first[0] - second[0])


def between(first: Sequence[int], second: Sequence[int]) -> list[Cell]:
    """The cells of the rectangle that has these two as corners."""
    rows, columns = (range(min(each), max(each) + 1) for each in zip(first, second, strict=True))
    return list(product(rows, columns))


def covered_ground(rng: Random, side: int, neighbours: int) -> tuple[Grid, dict[str, Any]]:
    rows = obstacles(rng, side, side, 0.12, 3)
    terrain = {"cost": patches(rng, side, side, COVER_COSTS, 2), "charge": "entered"}
    return Grid(tuple(rows), neighbours), {
        "grid": rows,
        "neighbours": neighbours,
        "terrain": terrain,
    }


def open_distance(grid: Grid, here: Cell, there: Cell) -> float:
    return Heuristic("manhattan" if grid.neighbours == 4 else "octile", 1).estimate(here, there)
