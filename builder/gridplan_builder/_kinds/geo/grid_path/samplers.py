"""The samplers of `grid-path-v1`, which has tasks in four tiers."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import product
from random import Random
from typing import Any, NamedTuple

import numpy as np

from gridplan._grading.answers import Cell
from gridplan._grading.json_text import whole
from gridplan._kinds.geo.grid_path import KIND, GridPath, parse
from gridplan._kinds.geo.shared.grid import FREE, ROOT_TWO, STRAIGHT, WALL, Grid, Matrix
from gridplan._kinds.geo.shared.ground import Elevation, Ground
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Solution
from gridplan_builder._tasks.search import SearchProblem, best_first_search
from ..shared import random_maps
from ..shared.grid_search import GridGraph, free_mask, is_hard_path, move_costs, squared_distance
from ..shared.jacksboro import JACKSBORO_CELL_SIZE, jacksboro_share, jacksboro_window
from ..shared.random_maps import Spec, facing_cells, manhattan, obstacles, with_letter
from .baselines import FILTERS
from .maker import solve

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
    """A map with two large regions. Removing any wall in `gates` would join them."""

    rows: list[str]
    sides: list[list[Cell]]
    gates: list[Cell]


def accept(problem: GridPath, best: Solution) -> bool:
    """Whether there is a path, and no filter finds a cheapest one."""
    return best.optimum is not None and is_hard_path(KIND, FILTERS, problem, best)


def grid_path_spec(rows: list[str], start: Cell, goal: Cell, neighbours: int) -> Spec:
    return {"grid": rows, "start": list(start), "goal": list(goal), "neighbours": neighbours}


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


def divided(rng: Random, size: int, density: float) -> Divided | None:
    """Obstacles and a barrier that leave two large regions."""
    barrier = meander(rng, size, rng.random() < 0.5)
    rows = with_letter(obstacles(rng, size, size, density), barrier, WALL)
    free = Grid(tuple(rows)).free_cells()
    parts = random_maps.regions(free)
    if len(parts) < 2 or len(parts[1]) < SMALLEST_SIDE * len(free):
        return None
    first, second = (
        {(row + down, column + right) for row, column in region for down, right in STRAIGHT}
        for region in parts[:2]
    )
    return Divided(rows, parts[:2], sorted(first & second))


def covered(rng: Random, size: int, neighbours: int, charge: str, penalties: bool) -> Spec | None:
    """Patches of land cover and a few walls; with penalties, a stream that is costly to cross."""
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
    bands = rng.sample(spread, len(spread))
    cost = random_maps.patches(rng, size, size, bands, rng.uniform(1.5, 3))
    across = random_maps.side_by_side(*ends)
    # The stream runs between the ends, and the road, which bridges it, along them.
    road, stream = (covers[0], not across), (covers[2], across)
    for cover, upright in (stream, road) if penalties else (road,):
        for row, column in meander(rng, size, upright):
            cost[row][column] = cover["cost"]
    shown = {value for row in cost for value in row}
    legend = [cover for cover in covers if cover["cost"] in shown]
    terrain = {"cost": cost, "charge": charge, "covers": legend}
    return grid_path_spec(rows, *ends, neighbours) | {"terrain": terrain}


# Obstacles: the shortest path around walls, with four neighbours.


OBSTACLE_SIZES = (8, 10, 12, 15, 18)
GATES_TRIED = 4
GOALS_TRIED = 6
WITH_PATH = 36
# One task in ten has no path. Equal weights would make those rows consecutive.
WITHOUT_PATH = (6, 4, 2, 5, 3)


def _misleading_ends(rng: Random, grid: Grid, closed: Divided) -> tuple[Cell, Cell] | None:
    """A start and a goal that mislead greedy best-first search, under either heuristic."""
    here, there = rng.sample(closed.sides, 2)
    start, steps = rng.choice(here), cache(grid.steps)
    moves = GridGraph(move_costs(Ground(grid))).distances([start])[0]
    indirect = [goal for goal in there if moves[goal] > manhattan(start, goal) >= grid.height // 2]
    for goal in rng.sample(indirect, min(len(indirect), GOALS_TRIED)):
        searches = (SearchProblem(start, goal, steps, by) for by in (squared_distance, manhattan))
        if all(len(best_first_search(each) or ()) > moves[goal] + 1 for each in searches):
            return start, goal
    return None


def propose_obstacles(seed: int, difficulty: int, blocked: bool = False) -> Spec | None:
    """A blocked map is a hard open one with its gates shut and as many other walls removed.

    Neither the number of walls nor the places of the ends can then tell the two apart.
    """
    rng, size = Random(seed), OBSTACLE_SIZES[difficulty - 1]
    closed = divided(rng, size, rng.uniform(0.12, 0.26))
    if closed is None or len(closed.gates) < 2:
        return None
    pairs = (rng.sample(closed.gates, 2) for _ in range(GATES_TRIED))
    gates = max(pairs, key=lambda pair: manhattan(*pair))
    rows = with_letter(closed.rows, gates, FREE)
    if (ends := _misleading_ends(rng, Grid(tuple(rows)), closed)) is None:
        return None
    spec = grid_path_spec(rows, *ends, 4)
    if not blocked:
        return spec
    twin = parse(spec)
    if not accept(twin, solve(twin)):
        return None
    cells = product(range(size), range(size))
    walls = [at for at in cells if rows[at[0]][at[1]] == WALL and at not in closed.gates]
    if len(walls) < len(gates):
        return None
    return spec | {"grid": with_letter(closed.rows, rng.sample(walls, len(gates)), FREE)}


_OPEN = RejectionSampler(propose_obstacles, accept)
_BLOCKED = RejectionSampler(
    partial(propose_obstacles, blocked=True), lambda _, best: best.optimum is None
)

OBSTACLE_STRATA = [
    Stratum(KIND, difficulty, sampler, weight, label)
    for difficulty, blocked in enumerate(WITHOUT_PATH, 1)
    for sampler, weight, label in ((_OPEN, WITH_PATH, "path"), (_BLOCKED, blocked, "no path"))
]


# Land cover: costs and penalties, with four neighbours.


LAND_COVER_SIZES = (5, 7, 9, 11, 14)


def propose_land_cover(seed: int, difficulty: int, penalties: bool) -> Spec | None:
    # With four neighbours, charging the mean of both cells would give the same paths.
    return covered(Random(seed), LAND_COVER_SIZES[difficulty - 1], 4, "entered", penalties)


_COSTS = RejectionSampler(partial(propose_land_cover, penalties=False), accept)
_PENALTIES = RejectionSampler(partial(propose_land_cover, penalties=True), accept)
LAND_COVER_STRATA = [
    Stratum(KIND, difficulty, sampler, label=label)
    for difficulty in DIFFICULTIES
    for sampler, label in ((_COSTS, "costs"), (_PENALTIES, "penalties"))
]


# Diagonals: eight neighbours without corner cutting, with and without land cover.


BARE_SIZES = (9, 10, 12, 15, 18)
STARTS_TRIED = 32
# More than any path costs. Adding it to each move ranks paths by moves first, then by length.
PER_MOVE = 1000
COVERED_SIZES = (5, 6, 8, 10, 13)


def propose_bare_diagonals(seed: int, difficulty: int) -> Spec | None:
    """Ends between which no path of the fewest moves is a shortest one, however ties are broken.

    Few pairs of cells are like that, so many pairs of one map are tried at once.
    """
    rng, size = Random(seed), BARE_SIZES[difficulty - 1]
    rows = obstacles(rng, size, size, rng.uniform(0.08, 0.16), longest=size // 2)
    grid = Grid(tuple(rows), 8)
    starts = rng.sample(grid.free_cells(), STARTS_TRIED)
    costs = move_costs(Ground(grid))
    shortest = GridGraph(costs).distances(starts)
    fewest = GridGraph({move: each + PER_MOVE for move, each in costs.items()}).distances(starts)
    fewest[fewest == np.inf] = 0
    pairs = [
        (starts[index], (row, column))
        for index, row, column in np.argwhere(fewest % PER_MOVE > shortest + 0.01).tolist()
        if not _direct(starts[index], (row, column), shortest[index, row, column])
    ]
    return grid_path_spec(rows, *rng.choice(pairs), 8) if pairs else None


def _direct(start: Cell, goal: Cell, length: float) -> bool:
    """Whether a path of this length never turns away: all that it saves is by diagonal moves."""
    diagonals = (manhattan(start, goal) - length) / (2 - ROOT_TWO)
    return abs(diagonals - round(diagonals)) < 1e-6


def propose_covered_diagonals(seed: int, difficulty: int) -> Spec | None:
    rng = Random(seed)
    charge = rng.choice(("entered", "mean")) if difficulty > 1 else "entered"
    penalties = difficulty > 2 and rng.random() < 0.3
    return covered(rng, COVERED_SIZES[difficulty - 1], 8, charge, penalties)


DIAGONAL_STRATA = [
    Stratum(KIND, difficulty, RejectionSampler(propose, accept), weight, label)
    for difficulty in DIFFICULTIES
    for propose, weight, label in (
        (propose_bare_diagonals, 1, "bare"),
        (propose_covered_diagonals, 2, "terrain"),
    )
]


# Walks on windows of real elevation data.


WALK_SIZES = (5, 6, 8, 10, 13)
MODELS = ("hiking", "climb")
# No move's slope is this near a limit, so three decimals of arithmetic decide every move.
SLOPE_MARGIN = 0.001


def walk_spec(
    rng: Random,
    metres: Matrix,
    rows: Sequence[str],
    cell_size: Sequence[float],
    model: str | None = None,
    neighbours: int = 8,
) -> Spec | None:
    """A `grid-path-v1` spec on a window of heights, or `None` if this draw finds none.

    `rows` has the window's shape, with `#` for a wall, and `cell_size` is [east-west, north-south]
    metres. The ends, the slope limits and, unless it is given, the model are drawn. `accept` says
    whether the solved task is hard enough.
    """
    grid, model = Grid(tuple(rows), neighbours), model or rng.choice(MODELS)
    if (ends := facing_cells(rng, grid)) is None:
        return None
    east, south = (whole(float(each)) for each in cell_size)
    elevation: Spec = {"metres": metres, "cell_size": [east, south], "model": model}
    if model == "climb":
        elevation |= {"climb_cost": rng.randint(5, 12), "descent_cost": rng.choice((0, 0, 1, 2, 3))}
    slopes = _slopes(grid, Elevation(metres, east, south, model))
    if not len(slopes):
        return None
    for name, share in (("up", rng.uniform(0.5, 0.75)), ("down", rng.uniform(0.55, 0.8))):
        hundredths = 1 + int(slopes[int(share * len(slopes))] * 100)
        while np.abs(slopes - hundredths / 100).min() < SLOPE_MARGIN:
            hundredths += 1
        elevation[f"max_slope_{name}"] = whole(hundredths / 100)
    return grid_path_spec(list(rows), *ends, neighbours) | {"elevation": elevation}


def _slopes(grid: Grid, elevation: Elevation) -> np.ndarray:
    """The slope between every two free cells that touch, in order."""
    known = np.where(free_mask(grid), np.array(elevation.metres, float), np.nan)
    rises = [(known[1:] - known[:-1], 1, 0), (known[:, 1:] - known[:, :-1], 0, 1)]
    if grid.neighbours == 8:
        rises += (known[1:, 1:] - known[:-1, :-1], 1, 1), (known[1:, :-1] - known[:-1, 1:], 1, 1)
    slopes = np.concatenate([abs(rise).ravel() / elevation.run(*move) for rise, *move in rises])
    return np.sort(slopes[~np.isnan(slopes)])


def propose_walk(seed: int, difficulty: int, model: str) -> Spec | None:
    rng, size = Random(seed), WALK_SIZES[difficulty - 1]
    metres = jacksboro_window(rng, jacksboro_share(seed), size)
    neighbours = 4 if difficulty == 1 else 8
    return walk_spec(rng, metres, [FREE * size] * size, JACKSBORO_CELL_SIZE, model, neighbours)


WALK_STRATA = [
    Stratum(
        KIND,
        difficulty,
        RejectionSampler(partial(propose_walk, model=model), accept, jacksboro_share),
        label=model,
    )
    for difficulty in DIFFICULTIES
    for model in MODELS
]
