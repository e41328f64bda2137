"""The tier `elevation`: walks and drone flights on windows of real elevation data."""

from collections.abc import Sequence
from functools import partial
from random import Random

import numpy as np

from gridplan._json import whole
from gridplan._kinds.geo.drone import replay as replay_flight
from gridplan._kinds.geo.grid import FREE, Grid, Matrix
from gridplan._kinds.geo.surface import Elevation
from gridplan_builder._geo import drone, grid_path, jacksboro
from gridplan_builder._geo.landscape import facing_cells
from gridplan_builder._geo.lattice import free_mask
from gridplan_builder._geo.paths import defeats_shortcuts
from gridplan_builder._geo.tiers.airspaces import flight_spec
from gridplan_builder._geo.tiers.crossings import Spec, accept, crossing_spec
from gridplan_builder._sampling import OneByOne, Stratum

__all__ = ["TIERS", "accept", "walk_spec"]

WALK_SIZES = (5, 6, 8, 10, 13)
FLIGHT_SIZES = (5, 6, 8, 10, 12)
FLIGHT_LAYERS = (3, 3, 4, 4, 5)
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
    return crossing_spec(list(rows), *ends, neighbours) | {"elevation": elevation}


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
    metres = jacksboro.window(rng, jacksboro.home(seed), size)
    neighbours = 4 if difficulty == 1 else 8
    return walk_spec(rng, metres, [FREE * size] * size, jacksboro.CELL_SIZE, model, neighbours)


def propose_flight(seed: int, difficulty: int) -> Spec | None:
    rng = Random(seed)
    # Every other cell, so that a small window holds both ridges and valleys.
    ground = jacksboro.window(rng, jacksboro.home(seed), FLIGHT_SIZES[difficulty - 1], stride=2)
    return flight_spec(rng, ground, FLIGHT_LAYERS[difficulty - 1], zones=(difficulty + 1) // 2)


_FLIGHTS = OneByOne(
    propose_flight,
    partial(defeats_shortcuts, replay_flight, drone.MAKER),
    jacksboro.home,
    drone.try_solving,
)
_WALKS = {
    model: OneByOne(partial(propose_walk, model=model), accept, jacksboro.home) for model in MODELS
}

TIERS = {
    "elevation": [
        Stratum(kind, difficulty, sampler, label=label)
        for difficulty in range(1, 6)
        for kind, sampler, label in (
            *((grid_path.KIND, sampler, model) for model, sampler in _WALKS.items()),
            (drone.KIND, _FLIGHTS, ""),
        )
    ]
}
