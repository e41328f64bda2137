"""`grid-path-v1`: its solver, prompt, baselines and picture."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Task
from gridplan._kinds.geo.grid_path import GridPath
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._tasks import search
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, ReasoningTrace, Solution
from gridplan_builder._tasks.search import Dijkstra, SearchProblem
from gridplan_builder._tasks.worked import cell_name, search_steps
from ..shared import grid_search, text
from ..shared.canonical import raster_form
from ..shared.grid_picture import end_markers, ground_scene, ground_views, with_paths
from ..shared.grid_search import Costs, GridGraph
from ..shared.random_maps import open_distance
from ..shared.reasoning import DIJKSTRA, ESSAY

DETOUR = 2
FAR = 1e15
"""More than any move costs."""
A_STAR = "I always go on to the cell whose cost plus the distance left is least (A*)."
NO_PATH = Solution(None, dumps({"path": None}))


def solve(problem: GridPath) -> Solution:
    path = GridGraph(grid_search.move_costs(problem.ground)).path(problem.start, problem.goal)
    return (
        NO_PATH
        if path is None
        else grid_search.path_solution(path, problem.ground.path_cost(problem.start, path))
    )


def prompt(problem: GridPath, view: str = TEXT) -> str:
    grid, terrain, elevation = problem.ground.grid, problem.ground.terrain, problem.ground.elevation
    parts = [text.opening("the cheapest path", grid, problem.start, problem.goal, view)]
    parts += text.map_text(
        grid, text.ground_layers(problem.ground), view, (problem.start, problem.goal)
    )
    parts.append(text.move_rules(grid))
    what = "base cost" if terrain else "cost"
    if elevation:
        parts.append(text.relief_rules(elevation, grid.neighbours, what, view))
    elif grid.neighbours == 8:
        parts.append(
            f"A move's {what} is its length: 1 for a straight move and sqrt(2) = 1.41421356... "
            "for a diagonal one."
        )
    else:
        parts.append(f"Each move's {what} is 1.")
    if terrain:
        parts.append(text.land_cover_rules(terrain))
    parts.append(
        "A path's cost is the sum of its moves' costs. Any cheapest path is accepted. "
        f"{text.ROUNDING} There may be no path at all."
    )
    parts.append(
        text.closing_text(
            '{"path": [[row, column], [row, column], ...], "cost": number}',
            f'{text.PATH_FIELD} "cost" is its cost, to two decimals or more if it is not whole. '
            'If there is no path, answer {"path": null}.',
        )
    )
    return "\n\n".join(parts)


def canonical(problem: GridPath) -> str:
    """The names of land covers are left out, and heights are relative to the lowest cell."""
    terrain, elevation = problem.ground.terrain, problem.ground.elevation
    free = grid_search.free_mask(problem.ground.grid)
    rules: list[object] = [problem.ground.grid.neighbours]
    tables: list[np.ndarray] = []
    reversible, cell_size = True, (1.0, 1.0)
    if terrain:
        penalty = grid_search.entry_penalties(problem.ground)
        rules.append(terrain.charge)
        tables += np.array(terrain.cost, float), penalty
        reversible = terrain.charge == "mean" and not penalty[free].any()
    if elevation:
        up = elevation.climb_cost, elevation.max_slope_up
        down = elevation.descent_cost, elevation.max_slope_down
        metres = np.array(elevation.metres, float)
        rules += elevation.model, str(up), str(down)
        tables.append((metres - metres[free].min()).round(6))
        reversible = reversible and elevation.model == "climb" and up == down
        cell_size = elevation.east_west, elevation.north_south
    return raster_form(rules, free, tables, (problem.start, problem.goal), reversible, cell_size)


def _best(problem: GridPath, change: Callable[[Costs], Costs] = lambda costs: costs) -> str:
    path = GridGraph(change(grid_search.move_costs(problem.ground))).path(
        problem.start, problem.goal
    )
    return grid_search.path_submission(path, problem.start)


def _best_on(problem: GridPath, **changes: Any) -> str:
    """The cheapest path on another ground."""
    return _best(problem._replace(ground=replace(problem.ground, **changes)))


def _graph(problem: GridPath) -> SearchProblem[Cell]:
    return grid_search.on_grid(problem.ground.grid, problem.start, problem.goal)


def _legal_graph(problem: GridPath) -> SearchProblem[Cell]:
    """Without the moves that are too steep."""
    ground = problem.ground

    def neighbours(here: Cell) -> list[Cell]:
        return sorted(to for to in ground.grid.steps(here) if ground.cost(here, to) is not None)

    return SearchProblem(problem.start, problem.goal, neighbours, grid_search.squared_distance)


def never_turn_away(problem: GridPath) -> str:
    return _best(
        problem, lambda costs: grid_search.only_towards(costs, problem.start, problem.goal)
    )


def fewest_steps(problem: GridPath) -> str | None:
    ground = problem.ground
    weighted = ground.terrain or ground.elevation or ground.grid.neighbours == 8
    return _best(problem, grid_search.unit_costs) if weighted else None


def ignore_terrain(problem: GridPath) -> str | None:
    return _best_on(problem, terrain=None) if problem.ground.terrain else None


def ignore_penalties(problem: GridPath) -> str | None:
    if not problem.ground.terrain or not problem.ground.terrain.penalties:
        return None
    return _best_on(problem, terrain=replace(problem.ground.terrain, penalties={}))


def ignore_height(problem: GridPath) -> str | None:
    if not problem.ground.elevation:
        return None
    flat = [[0] * problem.ground.grid.width] * problem.ground.grid.height
    return _best_on(problem, elevation=replace(problem.ground.elevation, metres=flat))


def ignore_slope_limits(problem: GridPath) -> str | None:
    if not problem.ground.elevation or not text.slope_limits(problem.ground.elevation):
        return None
    unlimited = replace(problem.ground.elevation, max_slope_up=math.inf, max_slope_down=math.inf)
    return _best_on(problem, elevation=unlimited)


def cheapest_step(problem: GridPath, plies: int = 1) -> str:
    """Depth-first search that prefers the cheapest move, or pair of moves, towards the goal."""
    start, goal, neighbours, distance = _legal_graph(problem)

    def score(plies: int, here: Cell, there: Cell) -> float:
        cost = problem.ground.cost(here, there) or 0
        if distance(there, goal) >= distance(here, goal):
            return FAR + cost
        if plies == 1 or there == goal:
            return cost
        onward = (score(1, there, each) for each in neighbours(there))
        return cost + min([*onward, FAR / 2])

    path = search.depth_first_path(
        start, goal, lambda here: sorted(neighbours(here), key=partial(score, plies, here))
    )
    return grid_search.path_submission(path, start)


def straight_line(problem: GridPath) -> str:
    """The cheapest path that strays at most `DETOUR` cells from the line between the ends."""
    (row, column), (goal_row, goal_column) = problem.start, problem.goal
    down, across = goal_row - row, goal_column - column
    rows, columns = np.indices((problem.ground.grid.height, problem.ground.grid.width))
    aside = down * (columns - column) - across * (rows - row)
    near = aside**2 <= DETOUR**2 * (down**2 + across**2)
    return _best(problem, lambda costs: {k: np.where(near, v, np.inf) for k, v in costs.items()})


def picture(task: Task[GridPath], attempt: Attempt | None) -> Scene:
    ground, start, goal = task.problem
    notes = ["there is no path"] if task.optimum is None else []
    scene = ground_scene(ground, end_markers(start, goal), notes)
    return with_paths(scene, ground.grid, task.answer, attempt)


FILTERS: Mapping[str, Policy[GridPath]] = {
    "head for the goal": grid_search.path_baseline(_graph, search.greedy_walk),
    "ignore slope limits": ignore_slope_limits,
    "ignore penalties": ignore_penalties,
    "fewest steps": fewest_steps,
    "greedy best-first": grid_search.path_baseline(_graph, search.best_first_search),
    "never turn away": never_turn_away,
    "ignore terrain": ignore_terrain,
    "ignore height": ignore_height,
}
BASELINES: Mapping[str, Policy[GridPath]] = {
    **FILTERS,
    "head for the start": grid_search.path_baseline(_graph, search.from_goal(search.greedy_walk)),
    "backing walker": grid_search.path_baseline(_legal_graph, search.depth_first_search),
    "reversed backing walker": grid_search.path_baseline(
        _legal_graph, search.from_goal(search.depth_first_search)
    ),
    "one-ply greedy": cheapest_step,
    "two-ply greedy": partial(cheapest_step, plies=2),
    "straight line with detours": straight_line,
}


def reasoning_trace(task: Task[GridPath]) -> ReasoningTrace:
    """On even ground A* walks straight to the goal, and searches only where a wall is."""
    ground, start, goal = task.problem
    even = not (ground.terrain or ground.elevation)
    estimate = partial(open_distance, ground.grid, there=goal) if even else None
    yield f"The start is {cell_name(start)} and the goal is {cell_name(goal)}."
    yield A_STAR if even else DIJKSTRA
    searching = Dijkstra(start, partial(grid_search.legal_moves, ground), estimate=estimate)
    route = yield from search_steps(searching, goal, cell_name)
    return (grid_search.path_solution(route.states, route.cost) if route else NO_PATH).answer


MAKER = Maker(
    solve=solve,
    reasoning_trace=reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=grid_search.difficulty_by_moves,
    baselines=BASELINES,
    guess=partial(grid_search.path_guess, _graph),
    picture=picture,
    views=ground_views(prompt, lambda problem: end_markers(problem.start, problem.goal)),
    essay=ESSAY,
)
