"""`grid-path-v1`: walkers, beams, and the cheapest paths of simplified problems."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from random import Random
from typing import Any

import numpy as np

from gridplan._grading.answers import Cell
from gridplan._kinds.geo.grid_path import GridPath
from gridplan_builder._tasks import search
from gridplan_builder._tasks.maker import Policy, Randomised
from gridplan_builder._tasks.search import Search, SearchProblem, from_goal
from ..shared import grid_search, text
from ..shared.grid_search import Costs, move_costs, path_submission
from ..shared.random_maps import open_distance

DETOUR = 2
FAR = 1e15
"""More than any move costs."""
# Added to each move's cost, up to this much breaks ties and changes nothing else.
NUDGE = 1e-6
_MOST_EXPENSIVE = 1e4

Simplified = Callable[[GridPath], Costs | None]
"""The costs of a simpler problem, or `None` where nothing is left out."""


def _on(problem: GridPath, **changes: Any) -> Costs:
    return move_costs(replace(problem.ground, **changes))


def never_turn_away(problem: GridPath) -> Costs:
    return grid_search.only_towards(move_costs(problem.ground), problem.start, problem.goal)


def fewest_steps(problem: GridPath) -> Costs | None:
    ground = problem.ground
    weighted = ground.terrain or ground.elevation or ground.grid.neighbours == 8
    return grid_search.unit_costs(move_costs(ground)) if weighted else None


def ignore_terrain(problem: GridPath) -> Costs | None:
    return _on(problem, terrain=None) if problem.ground.terrain else None


def ignore_penalties(problem: GridPath) -> Costs | None:
    if not problem.ground.terrain or not problem.ground.terrain.penalties:
        return None
    return _on(problem, terrain=replace(problem.ground.terrain, penalties={}))


def ignore_height(problem: GridPath) -> Costs | None:
    if not problem.ground.elevation:
        return None
    flat = [[0] * problem.ground.grid.width] * problem.ground.grid.height
    return _on(problem, elevation=replace(problem.ground.elevation, metres=flat))


def ignore_slope_limits(problem: GridPath) -> Costs | None:
    if not problem.ground.elevation or not text.slope_limits(problem.ground.elevation):
        return None
    unlimited = replace(problem.ground.elevation, max_slope_up=math.inf, max_slope_down=math.inf)
    return _on(problem, elevation=unlimited)


def straight_line(problem: GridPath) -> Costs:
    """Only the cells at most `DETOUR` from the line between the ends."""
    (row, column), (goal_row, goal_column) = problem.start, problem.goal
    down, across = goal_row - row, goal_column - column
    rows, columns = np.indices((problem.ground.grid.height, problem.ground.grid.width))
    aside = down * (columns - column) - across * (rows - row)
    near = aside**2 <= DETOUR**2 * (down**2 + across**2)
    return {k: np.where(near, v, np.inf) for k, v in move_costs(problem.ground).items()}


def cheapest(
    simplified: Simplified, problem: GridPath, nudges: Callable[[Any], Any] = lambda real: 0
) -> str | None:
    """From a move's real costs, `nudges` gives numbers from 0 to 1. The lowest sum wins a tie."""
    if (costs := simplified(problem)) is None:
        return None
    real = move_costs(problem.ground)
    nudged = {move: each + NUDGE * nudges(real[move]) for move, each in costs.items()}
    return grid_search.cheapest_submission(nudged, problem.start, problem.goal)


def with_luckiest_ties(simplified: Simplified, problem: GridPath) -> str | None:
    return cheapest(simplified, problem, lambda real: np.minimum(real / _MOST_EXPENSIVE, 1))


def _with_random_ties(simplified: Simplified, problem: GridPath, rng: Random) -> str | None:
    noise = np.random.RandomState(rng.getrandbits(32))
    return cheapest(simplified, problem, lambda real: noise.random_sample(real.shape))


def open_graph(problem: GridPath) -> SearchProblem[Cell]:
    return grid_search.on_grid(problem.ground.grid, problem.start, problem.goal)


def _legal_graph(problem: GridPath) -> SearchProblem[Cell]:
    """Without the moves that are too steep."""
    return open_graph(problem)._replace(
        neighbours=lambda here: [to for to, _ in grid_search.legal_moves(problem.ground, here)]
    )


def _walk(
    graph: Callable[[GridPath], SearchProblem[Cell]],
    find: Search[Cell],
    problem: GridPath,
    rng: Random,
) -> str:
    return path_submission(find(search.with_random_ties(graph(problem), rng)), problem.start)


def _cheapest_step(plies: int, problem: GridPath, rng: Random) -> str:
    """Depth-first search that prefers the cheapest move, or pair of moves, towards the goal."""
    start, goal, neighbours, distance = search.with_random_ties(_legal_graph(problem), rng)

    def score(plies: int, here: Cell, there: Cell) -> float:
        cost = problem.ground.cost(here, there) or 0
        if distance(there, goal) >= distance(here, goal):
            return FAR + cost
        if plies == 1 or there == goal:
            return cost
        onward = (score(1, there, each) for each in neighbours(there))
        return cost + min([*onward, FAR / 2])

    def ranked(here: Cell) -> list[Cell]:
        return sorted(neighbours(here), key=partial(score, plies, here))

    return path_submission(search.depth_first_path(start, goal, ranked), start)


def _beam(width: int, problem: GridPath, rng: Random) -> str:
    """Prices the distance left at the lower quartile of the moves' costs for their length."""
    ground, start, goal = problem
    rates = np.array([each / math.hypot(*move) for move, each in move_costs(ground).items()])
    pace = float(np.quantile(rates[rates < np.inf], 0.25)) if (rates < np.inf).any() else 0

    def estimate(here: Cell) -> float:
        return pace * open_distance(ground.grid, here, goal)

    moves = cache(partial(grid_search.legal_moves, ground))
    return path_submission(search.beam_search(start, goal, moves, estimate, width, rng), start)


SIMPLIFIED: Mapping[str, Simplified] = {
    "ignore slope limits": ignore_slope_limits,
    "ignore penalties": ignore_penalties,
    "fewest steps": fewest_steps,
    "never turn away": never_turn_away,
    "ignore terrain": ignore_terrain,
    "ignore height": ignore_height,
}
# These choose the rows of the subset `geo`, so their ties stay as they are.
FILTERS: Mapping[str, Policy[GridPath]] = {
    "head for the goal": grid_search.path_baseline(open_graph, search.greedy_walk),
    "greedy best-first": grid_search.path_baseline(open_graph, search.best_first_search),
    **{name: partial(cheapest, each) for name, each in SIMPLIFIED.items()},
}
_RANDOMISED: Mapping[str, Callable[[GridPath, Random], str | None]] = {
    "head for the goal": partial(_walk, open_graph, search.greedy_walk),
    "greedy best-first": partial(_walk, open_graph, search.best_first_search),
    **{name: partial(_with_random_ties, each) for name, each in SIMPLIFIED.items()},
    "head for the start": partial(_walk, open_graph, from_goal(search.greedy_walk)),
    "backing walker": partial(_walk, _legal_graph, search.depth_first_search),
    "reversed backing walker": partial(_walk, _legal_graph, from_goal(search.depth_first_search)),
    "one-ply greedy": partial(_cheapest_step, 1),
    "two-ply greedy": partial(_cheapest_step, 2),
    "straight line with detours": partial(_with_random_ties, straight_line),
    "beam of 10": partial(_beam, 10),
    "beam of 50": partial(_beam, 50),
}
BASELINES = {name: Randomised(policy) for name, policy in _RANDOMISED.items()}
