"""`grid-path-v1`: its solver, prompt, picture and reasoning trace."""

from functools import partial

import numpy as np

from gridplan._data.views import TEXT
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Task
from gridplan._kinds.geo.grid_path import GridPath
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._tasks.maker import Attempt, Maker, ReasoningTrace, Solution
from gridplan_builder._tasks.search import Dijkstra
from gridplan_builder._tasks.worked import cell_name, search_steps
from ..shared import grid_search, text
from ..shared.canonical import raster_form
from ..shared.grid_picture import end_markers, ground_scene, ground_views, with_paths
from ..shared.grid_search import GridGraph
from ..shared.random_maps import open_distance
from ..shared.reasoning import DIJKSTRA, ESSAY
from .baselines import BASELINES, open_graph

A_STAR = "I always go on to the cell whose cost plus the distance left is least (A*)."
NO_PATH = Solution(None, dumps({"path": None}))


def solve(problem: GridPath) -> Solution:
    ground, start, goal = problem
    path = GridGraph(grid_search.move_costs(ground)).path(start, goal)
    return grid_search.path_solution(path, ground.path_cost(start, path)) if path else NO_PATH


def prompt(problem: GridPath, view: str = TEXT) -> str:
    ground, start, goal = problem
    grid, terrain, elevation = ground.grid, ground.terrain, ground.elevation
    parts = [
        text.opening("the cheapest path", grid, start, goal, view),
        *text.map_text(grid, text.ground_layers(ground), view, (start, goal)),
        text.move_rules(grid),
    ]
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
    aim = (
        "A path's cost is the sum of its moves' costs. Any cheapest path is accepted. "
        f"{text.ROUNDING} There may be no path at all."
    )
    closing = text.closing_text(
        '{"path": [[row, column], [row, column], ...], "cost": number}',
        f'{text.PATH_FIELD} "cost" is its cost, to two decimals or more if it is not whole. '
        'If there is no path, answer {"path": null}.',
    )
    return "\n\n".join([*parts, aim, closing])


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


def picture(task: Task[GridPath], attempt: Attempt | None) -> Scene:
    ground, start, goal = task.problem
    notes = ["there is no path"] if task.optimum is None else []
    return with_paths(ground_scene(ground, end_markers(start, goal), notes), task, attempt)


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
    searches=("beam of 10", "beam of 50"),
    guess=partial(grid_search.path_guess, open_graph),
    picture=picture,
    views=ground_views(prompt, lambda problem: end_markers(problem.start, problem.goal)),
    essay=ESSAY,
)
