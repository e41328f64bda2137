"""The ladder's tier `route`, and the boards that `fog` shares with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice, product
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan import GridplanError
from gridplan._grading.answers import Cell
from gridplan._kinds.geo.shared.grid import FREE, STRAIGHT, WALL, Grid
from gridplan._kinds.geo.shared.ground import Ground
from gridplan._kinds.route import KIND_V2, parse
from gridplan_builder._sampling.levels import Level, Range, in_share, level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum, share_of_seed
from ..geo.shared.grid_search import GridGraph, move_costs, shifted
from ..geo.shared.random_maps import with_barriers, with_letter
from .shortest import HEURISTICS, Runs, l_routes

STARTS_TRIED, GOALS_TRIED = 4, 6
# A decoy is longer than the optimum by at most this share of it, or by `DECOY_MOVES`.
DECOY_SHARE, DECOY_MOVES = 0.05, 4

FILTERS: Mapping[str, Runs] = {"better L-route": l_routes, **HEURISTICS}


@dataclass(frozen=True, kw_only=True)
class RouteLevel(Level):
    size: int
    layout: str
    moves: Range
    walls: float = 0.3
    loops: float = 0.12
    barriers: int = 0
    detour: float = 0
    decoys: float = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layout == "maze" and self.size % 2 == 0:
            raise GridplanError(f"size is {self.size}; a maze needs an odd size")
        if self.moves[0] > self.size**2 // 2:
            raise GridplanError(f"moves begin at {self.moves[0]}, which is too long for the board")


def scattered(rng: Random, level: RouteLevel) -> list[str]:
    cells = range(level.size)
    return ["".join(WALL if rng.random() < level.walls else FREE for _ in cells) for _ in cells]


@lru_cache(maxsize=4)
def _rooms_beside(size: int) -> dict[int, list[int]]:
    """A room is a cell in an even row and column. For each, the rooms two steps away."""
    evens = range(0, size, 2)
    return {
        row * size + column: [
            (row + 2 * down) * size + column + 2 * right
            for down, right in STRAIGHT
            if row + 2 * down in evens and column + 2 * right in evens
        ]
        for row, column in product(evens, evens)
    }


def maze(rng: Random, level: RouteLevel) -> list[str]:
    """A randomised depth-first maze, with some walls then removed to make loops."""
    size, beside = level.size, _rooms_beside(level.size)
    cells, trail = [FREE] + [WALL] * (size * size - 1), [0]
    while trail:
        if fresh := [each for each in beside[trail[-1]] if cells[each] == WALL]:
            there = rng.choice(fresh)
            cells[there] = cells[(trail[-1] + there) // 2] = FREE
            trail.append(there)
        else:
            trail.pop()
    # As the size is odd, every second cell lies between two rooms.
    for between in range(1, len(cells), 2):
        if rng.random() < level.loops:
            cells[between] = FREE
    return ["".join(cells[first : first + size]) for first in range(0, len(cells), size)]


def decoy_cells(graph: GridGraph, out: NDArray[np.float64], goals: Sequence[Cell]) -> Any:
    """For each goal, how many cells lie on a route that is only slightly too long.

    A cell where such a route just turns back does not count. `out` is the distance from the start.
    """
    moves = np.concatenate([[out], graph.distances(goals)])
    nearby = shifted(moves + 1, [(0, *offset) for offset in STRAIGHT])
    nearer: Any = sum((near == moves).view(np.uint8) << bit for bit, near in enumerate(nearby))
    turns_round = (nearer[0] == nearer[1:]) & (np.bitwise_count(nearer[0]) == 1)
    optima, through = np.array([[[out[goal]]] for goal in goals]), out + moves[1:]
    longest = optima + np.maximum(DECOY_SHARE * optima, DECOY_MOVES)
    return ((optima < through) & (through <= longest) & ~turns_round).sum(axis=(1, 2))


def route_specs(rng: Random, level: RouteLevel) -> Iterator[tuple[Any, int]]:
    """One board, with several pairs of ends that fit the level. Each spec has its optimum."""
    rows = (maze if level.layout == "maze" else scattered)(rng, level)
    rows = with_barriers(rng, rows, level.barriers)
    grid = Grid(tuple(rows))
    free, graph = grid.free_cells(), GridGraph(move_costs(Ground(grid)))
    down, across = np.indices((level.size, level.size))
    for start in rng.sample(free, min(STARTS_TRIED, len(free))):
        out, direct = graph.distances([start])[0], abs(down - start[0]) + abs(across - start[1])
        fits = (
            (level.moves[0] <= out) & (out <= level.moves[1]) & (direct <= (1 - level.detour) * out)
        )
        fitting = np.argwhere(fits).tolist()
        chosen = rng.sample(range(len(fitting)), min(GOALS_TRIED, len(fitting)))
        goals = [(fitting[index][0], fitting[index][1]) for index in chosen]
        decoys = decoy_cells(graph, out, goals) if level.decoys and goals else [0] * len(goals)
        for goal, count in zip(goals, decoys, strict=True):
            if count >= level.decoys * out[goal]:
                board = with_letter(with_letter(rows, [start], "S"), [goal], "G")
                yield {"board": board}, int(out[goal])


def propose(level: RouteLevel, filters: Mapping[str, Runs], seed: int, _: int) -> Any:
    rng = Random(seed)
    for spec, optimum in route_specs(rng, level):
        if in_share(KIND_V2, spec, seed):
            board = parse(spec)
            paths = (it for runs in filters.values() for it in islice(runs(board, rng), level.runs))
            if not any(it and it[-1] == board.goal and len(it) == optimum + 1 for it in paths):
                return spec
    return None


def route_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = RouteLevel(**parameters)
    filters = level.chosen(FILTERS)
    sampler = RejectionSampler(
        partial(propose, level, filters), share_of_seed=share_of_seed, batch=64
    )
    return level_stratum(KIND_V2, number, sampler, filters)
