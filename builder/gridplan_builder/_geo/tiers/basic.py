"""The tier `basic`: the shortest path round obstacles, with four neighbours."""

from functools import partial
from random import Random

from gridplan._kinds.geo.grid import FREE, WALL
from gridplan._kinds.geo.grid_path import parse
from gridplan_builder._geo.grid_path import KIND, solve
from gridplan_builder._geo.tiers.crossings import (
    Spec,
    accept,
    crossing_spec,
    divided,
    painted,
)
from gridplan_builder._sampling import OneByOne, Stratum

SIZES = (7, 9, 11, 14, 18)
WITH_PATH = 36
# One in ten overall. Equal weights would deal the five strata's rows in a run.
WITHOUT_PATH = (6, 4, 2, 5, 3)


def propose(seed: int, difficulty: int, blocked: bool = False) -> Spec | None:
    """A blocked map is a hard open one with its gates shut and as many other walls removed.

    Neither the number of walls nor the places of the ends can then tell the two apart.
    """
    rng, size = Random(seed), SIZES[difficulty - 1]
    if (closed := divided(rng, size, rng.uniform(0.12, 0.26))) is None:
        return None
    gates = rng.sample(closed.gates, min(rng.choice((1, 1, 2)), len(closed.gates)))
    rows = painted(closed.rows, gates, FREE)
    spec = crossing_spec(rows, closed.start, closed.goal, 4)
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
