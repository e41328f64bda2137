"""Random obstacles and smooth fields. Only arithmetic is used, so every platform draws the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Any

from gridplan._grading.answers import Cell
from gridplan._kinds.geo.heuristics import Heuristic
from gridplan._kinds.geo.shared.grid import FREE, STRAIGHT, WALL, Grid
from gridplan_builder._sampling.levels import Level, Range

Spec = dict[str, Any]

COVER_COSTS = (1, 1, 2, 4)
# The typical cost of one step on a good route: over `COVER_COSTS`, and in seconds over real hills.
PACE, HIKING_PACE = 1.8, 105

_TRIES = 40
# With cells of 30 by 40 m a diagonal is 50 m, so every cost is an integer.
RELIEF = {"cell_size": [30, 40], "model": "climb", "climb_cost": 4, "max_slope_up": 0.25}
HILLS_APART = 4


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


def manhattan(first: Cell, second: Cell) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])


def far_cells(rng: Random, grid: Grid, apart: int) -> tuple[Cell, Cell] | None:
    """Two free cells at a Manhattan distance of at least `apart`, or `None` after a few tries."""
    height, width, draw = grid.height, grid.width, rng.random
    for _ in range(_TRIES):
        first = int(draw() * height), int(draw() * width)
        second = int(draw() * height), int(draw() * width)
        if manhattan(first, second) >= apart and grid.is_free(first) and grid.is_free(second):
            return first, second
    return None


def facing_cells(rng: Random, grid: Grid) -> tuple[Cell, Cell] | None:
    """Two free cells near opposite sides, nearly in line, so a detour leads away from the goal."""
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
    spec = {"grid": rows, "neighbours": neighbours, "terrain": terrain}
    return Grid(tuple(rows), neighbours), spec


def open_distance(grid: Grid, here: Cell, there: Cell) -> float:
    return Heuristic("manhattan" if grid.neighbours == 4 else "octile", 1).estimate(here, there)


@dataclass(frozen=True, kw_only=True)
class GroundLevel(Level):
    """The parameters of a ladder's level that describe its ground."""

    size: int
    neighbours: int = 4
    costs: Range = (1, 9)
    walls: float = 0.1
    relief: int = 0
    patchy: bool = True


def rough_ground(rng: Random, level: GroundLevel) -> Spec:
    """A spec's ground. Costs are noise, plus with `patchy` a smooth field that rewards detours."""
    size, low, steps = level.size, level.costs[0], level.costs[1] - level.costs[0] + 1
    field = smooth_field(rng, size, size) if level.patchy else [[0.375] * size] * size

    def cost(smooth: float) -> int:
        share = 0.8 * smooth + 0.8 * rng.random() - 0.3
        return low + min(max(int(share * steps), 0), steps - 1)

    spec = {
        "grid": obstacles(rng, size, size, level.walls, longest=max(2, size // 5)),
        "neighbours": level.neighbours,
        "terrain": {"cost": [list(map(cost, row)) for row in field], "charge": "entered"},
    }
    if level.relief:
        hills = smooth_field(rng, size, size, HILLS_APART)
        metres = [[int(level.relief * value) for value in row] for row in hills]
        spec["elevation"] = {"metres": metres, **RELIEF}
    return spec


def scattered_stops(rng: Random, rows: Sequence[str], count: int) -> list[list[int]] | None:
    """Distinct cells of the largest region, if it has enough."""
    cells = regions(Grid(tuple(rows)).free_cells())[0]
    return list(map(list, rng.sample(cells, count))) if count <= len(cells) else None


def regions(free: list[Cell]) -> list[list[Cell]]:
    """The connected groups of cells, the largest first."""
    unseen, found = set(free), []
    for first in free:
        if first in unseen:
            unseen.remove(first)
            found.append(region := [first])
            for row, column in region:
                for down, right in STRAIGHT:
                    if (near := (row + down, column + right)) in unseen:
                        unseen.remove(near)
                        region.append(near)
    return sorted(found, key=len, reverse=True)


def with_letter(rows: Sequence[str], cells: list[Cell], letter: str) -> list[str]:
    rows = list(rows)
    for row, column in cells:
        rows[row] = rows[row][:column] + letter + rows[row][column + 1 :]
    return rows


def with_barriers(rng: Random, rows: list[str], count: int) -> list[str]:
    """Straight walls across half the board. To pass one, a route must lead away from its goal."""
    size = len(rows)
    for _ in range(count):
        line, first = rng.randrange(1, size, 2), rng.randrange(size - size // 2 + 1)
        cells = [(line, each) for each in range(first, first + size // 2)]
        rows = with_letter(rows, cells if rng.random() < 0.5 else [(b, a) for a, b in cells], WALL)
    return rows
