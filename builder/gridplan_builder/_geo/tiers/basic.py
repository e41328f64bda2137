"""The tier `basic`: the shortest path round obstacles, with four neighbours."""

from functools import cache, partial
from random import Random

from gridplan._answers import Cell
from gridplan._kinds.geo.grid import FREE, WALL, Grid
from gridplan._kinds.geo.grid_path import parse
from gridplan_builder._geo.grid_path import KIND, solve
from gridplan_builder._geo.paths import squared_distance
from gridplan_builder._geo.search import costs_from, greedy_search
from gridplan_builder._geo.tiers.crossings import (
    Divided,
    Spec,
    accept,
    crossing_spec,
    divided,
    painted,
)
from gridplan_builder._sampling import OneByOne, Stratum

SIZES = (8, 10, 12, 15, 18)
GATES_TRIED = 4
GOALS_TRIED = 6
WITH_PATH = 36
# One in ten overall. Equal weights would deal the five strata's rows in a run.
WITHOUT_PATH = (6, 4, 2, 5, 3)


def _apart(first: Cell, second: Cell) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])


def _misleading_ends(rng: Random, grid: Grid, closed: Divided) -> tuple[Cell, Cell] | None:
    """Ends on the two sides between which greedy best-first search goes a longer way,
    whether it ranks cells by Euclidean or by Manhattan distance.
    """
    here, there = rng.sample(closed.sides, 2)
    start, steps = rng.choice(here), cache(grid.steps)
    moves = costs_from(start, lambda at: [(each, 1) for each in steps(at)])
    indirect = [goal for goal in there if moves[goal] > _apart(start, goal) >= grid.height // 2]
    for goal in rng.sample(indirect, min(len(indirect), GOALS_TRIED)):
        ranks = squared_distance(goal), partial(_apart, goal)
        if all(len(greedy_search(start, goal, steps, by) or ()) > moves[goal] + 1 for by in ranks):
            return start, goal
    return None


def propose(seed: int, difficulty: int, blocked: bool = False) -> Spec | None:
    """A blocked map is a hard open one with its gates shut and as many other walls removed.

    Neither the number of walls nor the places of the ends can then tell the two apart.
    """
    rng, size = Random(seed), SIZES[difficulty - 1]
    closed = divided(rng, size, rng.uniform(0.12, 0.26))
    if closed is None or len(closed.gates) < 2:
        return None
    pairs = (rng.sample(closed.gates, 2) for _ in range(GATES_TRIED))
    gates = max(pairs, key=lambda pair: _apart(*pair))
    rows = painted(closed.rows, gates, FREE)
    if (ends := _misleading_ends(rng, Grid(tuple(rows)), closed)) is None:
        return None
    spec = crossing_spec(rows, *ends, 4)
    if not blocked:
        return spec
    if not accept(twin := parse(spec), solve(twin)):
        return None
    cells = ((row, column) for row in range(size) for column in range(size))
    walls = [at for at in cells if rows[at[0]][at[1]] == WALL and at not in closed.gates]
    if len(walls) < len(gates):
        return None
    return spec | {"grid": painted(closed.rows, rng.sample(walls, len(gates)), FREE)}


_OPEN = OneByOne(propose, accept)
_BLOCKED = OneByOne(partial(propose, blocked=True), lambda _, best: best.optimum is None)

TIERS = {
    "basic": [
        Stratum(KIND, difficulty, sampler, weight, label)
        for difficulty, blocked in enumerate(WITHOUT_PATH, 1)
        for sampler, weight, label in ((_OPEN, WITH_PATH, "path"), (_BLOCKED, blocked, "no path"))
    ]
}
