"""Random `grid-path-v1` maps: divided by a barrier with gates, or spread with land covers."""

from random import Random
from typing import Any, NamedTuple

from gridplan._answers import Cell
from gridplan._kinds.geo.grid import STRAIGHT, WALL, Grid
from gridplan._kinds.geo.grid_path import Crossing, replay
from gridplan_builder._geo.grid_path import MAKER
from gridplan_builder._geo.landscape import facing_cells, obstacles, patches, side_by_side
from gridplan_builder._geo.paths import defeats_shortcuts
from gridplan_builder._makers import Solution

Spec = dict[str, Any]

SMALLEST_SIDE = 0.3
# Each cover's name, with the costs and the penalties that it may have.
COVERS = (
    ("road", (1,), ()),
    ("grass", (2,), ()),
    ("scrub", (3, 4), (2, 3)),
    ("forest", (5, 6), (4, 6, 8)),
    ("marsh", (7, 8, 9), (5, 8, 10)),
)
STREAM = ("stream", (3,), (8, 10, 12, 15))


class Divided(NamedTuple):
    """A map, its two large regions, and the walls any one of which would join them."""

    rows: list[str]
    sides: list[list[Cell]]
    gates: list[Cell]


def accept(crossing: Crossing, best: Solution) -> bool:
    """Whether there is a path, and no lazy policy finds a cheapest one."""
    return best.optimum is not None and defeats_shortcuts(replay, MAKER, crossing, best)


def crossing_spec(rows: list[str], start: Cell, goal: Cell, neighbours: int) -> Spec:
    return {"grid": rows, "start": list(start), "goal": list(goal), "neighbours": neighbours}


def painted(rows: list[str], cells: list[Cell], letter: str) -> list[str]:
    rows = list(rows)
    for row, column in cells:
        rows[row] = rows[row][:column] + letter + rows[row][column + 1 :]
    return rows


def meander(rng: Random, size: int, upright: bool) -> list[Cell]:
    """A chain of cells, joined at sides or corners, from one edge to the opposite one."""
    column, drift, cells = rng.randrange(size // 3, size - size // 3), 0, []
    for row in range(size):
        cells.append((row, column))
        drift = rng.choice((-1, 0, 1, drift))
        if rng.random() < 0.3 and 0 < column + drift < size - 1:
            column += drift
            cells.append((row, column))
        column = min(max(column + drift, 1), size - 2)
    return cells if upright else [(column, row) for row, column in cells]


def _regions(free: list[Cell]) -> list[list[Cell]]:
    """The connected groups of cells, the largest first."""
    unseen, regions = set(free), []
    for first in free:
        if first in unseen:
            unseen.remove(first)
            regions.append(region := [first])
            for row, column in region:
                for down, right in STRAIGHT:
                    if (near := (row + down, column + right)) in unseen:
                        unseen.remove(near)
                        region.append(near)
    return sorted(regions, key=len, reverse=True)


def divided(rng: Random, size: int, density: float) -> Divided | None:
    """Obstacles and a barrier that leave two large regions."""
    barrier = meander(rng, size, rng.random() < 0.5)
    rows = painted(obstacles(rng, size, size, density), barrier, WALL)
    regions = _regions(free := Grid(tuple(rows)).free_cells())
    if len(regions) < 2 or len(regions[1]) < SMALLEST_SIDE * len(free):
        return None
    first, second = (
        {(row + down, column + right) for row, column in region for down, right in STRAIGHT}
        for region in regions[:2]
    )
    return Divided(rows, regions[:2], sorted(first & second))


def covered(rng: Random, size: int, neighbours: int, charge: str, penalties: bool) -> Spec | None:
    """Patches of land cover and a few walls; with penalties, also a stream that is dear to ford."""
    rows = obstacles(rng, size, size, rng.uniform(0.04, 0.14), longest=3)
    if (ends := facing_cells(rng, Grid(tuple(rows)))) is None:
        return None
    kinds = [STREAM if penalties and each[0] == "scrub" else each for each in COVERS]
    covers: list[dict[str, Any]] = [
        {"name": name, "cost": rng.choice(costs)}
        | ({"penalty": rng.choice(extras)} if penalties and extras else {})
        for name, costs, extras in kinds
    ]
    spread = [cover["cost"] for cover in covers if cover["name"] != STREAM[0]]
    cost = patches(rng, size, size, rng.sample(spread, len(spread)), rng.uniform(1.5, 3))
    across = side_by_side(*ends)
    # The stream runs between the ends, and the road, which bridges it, along them.
    for cover, upright in [(covers[2], across), (covers[0], not across)][not penalties :]:
        for row, column in meander(rng, size, upright):
            cost[row][column] = cover["cost"]
    shown = {value for row in cost for value in row}
    legend = [cover for cover in covers if cover["cost"] in shown]
    terrain = {"cost": cost, "charge": charge, "covers": legend}
    return crossing_spec(rows, *ends, neighbours) | {"terrain": terrain}
