"""The tier `diagonal`: eight neighbours without corner cutting, with and without terrain."""

from random import Random

import numpy as np

from gridplan._answers import Cell
from gridplan._kinds.geo.grid import ROOT_TWO, Grid
from gridplan._kinds.geo.grid_path import Crossing
from gridplan_builder._geo.grid_path import KIND, move_costs
from gridplan_builder._geo.landscape import obstacles
from gridplan_builder._geo.lattice import Lattice
from gridplan_builder._geo.tiers.crossings import Spec, accept, covered, crossing_spec
from gridplan_builder._sampling import OneByOne, Stratum

BARE_SIZES = (9, 10, 12, 15, 18)
STARTS_TRIED = 32
# Dearer than any path, so that a sum with it counts the moves first and the length second.
PER_MOVE = 1000
COVERED_SIZES = (5, 6, 8, 10, 13)


def bare(seed: int, difficulty: int) -> Spec | None:
    """Ends between which no path of the fewest moves is a shortest one, however ties are broken.

    Few pairs of cells are like that, so many pairs of one map are tried at once.
    """
    rng, size = Random(seed), BARE_SIZES[difficulty - 1]
    rows = obstacles(rng, size, size, rng.uniform(0.08, 0.16), longest=size // 2)
    grid = Grid(tuple(rows), 8)
    starts = rng.sample(grid.free_cells(), STARTS_TRIED)
    costs = move_costs(Crossing(grid, starts[0], starts[0]))
    shortest = Lattice(costs).least(starts)
    fewest = Lattice({move: each + PER_MOVE for move, each in costs.items()}).least(starts)
    fewest[fewest == np.inf] = 0
    pairs = [
        (starts[index], (row, column))
        for index, row, column in np.argwhere(fewest % PER_MOVE > shortest + 0.01).tolist()
        if not _direct(starts[index], (row, column), shortest[index, row, column])
    ]
    return crossing_spec(rows, *rng.choice(pairs), 8) if pairs else None


def _direct(start: Cell, goal: Cell, length: float) -> bool:
    """Whether a path of this length never turns away: all that it saves is by diagonal moves."""
    diagonals = (abs(start[0] - goal[0]) + abs(start[1] - goal[1]) - length) / (2 - ROOT_TWO)
    return abs(diagonals - round(diagonals)) < 1e-6


def with_terrain(seed: int, difficulty: int) -> Spec | None:
    rng = Random(seed)
    charge = rng.choice(("entered", "mean")) if difficulty > 1 else "entered"
    penalties = difficulty > 2 and rng.random() < 0.3
    return covered(rng, COVERED_SIZES[difficulty - 1], 8, charge, penalties)


TIERS = {
    "diagonal": [
        Stratum(KIND, difficulty, OneByOne(propose, accept), weight, label)
        for difficulty in range(1, 6)
        for propose, weight, label in ((bare, 1, "bare"), (with_terrain, 2, "terrain"))
    ]
}
