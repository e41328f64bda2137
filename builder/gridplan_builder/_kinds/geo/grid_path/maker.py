"""`grid-path-v1`: its solver, prompt, baselines and picture."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from random import Random

import numpy as np

from gridplan._grading import Task, dumps
from gridplan._kinds.geo.grid_path import GridPath, path_cost
from gridplan_builder._drawing import Label, Scene
from gridplan_builder._kinds.geo.shared import (
    ESSAY,
    MAX_LABELLED_CELLS,
    PATH_FIELD,
    ROUNDING,
    Costs,
    GridGraph,
    closing_text,
    counting_moves,
    difficulty_by_moves,
    end_markers,
    entry_penalties,
    free_mask,
    greedy_search,
    grid_table,
    head_for_goal,
    land_cover_rules,
    layer_text,
    move_costs,
    move_rules,
    only_towards,
    opening,
    path_solution,
    path_submission,
    raster_form,
    relief_rules,
    slope_limits,
    squared_distance,
    squares,
    wander,
    with_paths,
)
from gridplan_builder._tasks import Attempt, Maker, Policy, Solution

NO_PATH = Solution(None, dumps({"path": None}))


def solve(problem: GridPath) -> Solution:
    path = GridGraph(move_costs(problem)).path(problem.start, problem.goal)
    return NO_PATH if path is None else path_solution(path, path_cost(problem, path))


def prompt(problem: GridPath) -> str:
    grid, terrain, elevation = problem.grid, problem.terrain, problem.elevation
    parts = [opening("the cheapest path", grid, problem.start, problem.goal)]
    if elevation:
        parts.append(layer_text("Height of each cell in metres", grid, elevation.metres))
    if terrain:
        parts.append(layer_text("Terrain cost of each cell", grid, terrain.cost))
    if not (terrain or elevation):
        marks = {problem.goal: "G", problem.start: "S"}
        legend = "The map (. is a free cell, # a wall, S the start and G the goal):\n"
        parts.append(legend + grid_table(grid, marks))
    parts.append(move_rules(grid))
    what = "base cost" if terrain else "cost"
    if elevation:
        parts.append(relief_rules(elevation, grid.neighbours, what))
    elif grid.neighbours == 8:
        parts.append(
            f"A move's {what} is its length: 1 for a straight move and sqrt(2) = 1.41421356... "
            "for a diagonal one."
        )
    else:
        parts.append(f"Each move's {what} is 1.")
    if terrain:
        parts.append(land_cover_rules(terrain))
    parts.append(
        "A path's cost is the sum of its moves' costs. Any cheapest path is accepted. "
        f"{ROUNDING} There may be no path at all."
    )
    parts.append(
        closing_text(
            '{"path": [[row, column], [row, column], ...], "cost": number}',
            f'{PATH_FIELD} "cost" is its cost, to two decimals or more if it is not whole. '
            'If there is no path, answer {"path": null}.',
        )
    )
    return "\n\n".join(parts)


def canonical(problem: GridPath) -> str:
    """Names of covers and the heights' datum are left out."""
    terrain, elevation, free = problem.terrain, problem.elevation, free_mask(problem.grid)
    rules: list[object] = [problem.grid.neighbours]
    tables: list[np.ndarray] = []
    reversible, cell_size = True, (1.0, 1.0)
    if terrain:
        penalty = entry_penalties(problem)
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
    path = GridGraph(change(move_costs(problem))).path(problem.start, problem.goal)
    return path_submission(path, problem.start)


def head_for_the_goal(problem: GridPath) -> str:
    path = head_for_goal(problem.grid, problem.start, problem.goal)
    return path_submission(path, problem.start)


def greedy_best_first(problem: GridPath) -> str:
    nearness = squared_distance(problem.goal)
    path = greedy_search(problem.start, problem.goal, problem.grid.steps, nearness)
    return path_submission(path, problem.start)


def never_turn_away(problem: GridPath) -> str:
    return _best(problem, lambda costs: only_towards(costs, problem.start, problem.goal))


def fewest_steps(problem: GridPath) -> str | None:
    weighted = problem.terrain or problem.elevation or problem.grid.neighbours == 8
    return _best(problem, counting_moves) if weighted else None


def ignore_terrain(problem: GridPath) -> str | None:
    return _best(replace(problem, terrain=None)) if problem.terrain else None


def ignore_penalties(problem: GridPath) -> str | None:
    if not problem.terrain or not problem.terrain.penalties:
        return None
    return _best(replace(problem, terrain=replace(problem.terrain, penalties={})))


def ignore_height(problem: GridPath) -> str | None:
    if not problem.elevation:
        return None
    flat = [[0] * problem.grid.width] * problem.grid.height
    return _best(replace(problem, elevation=replace(problem.elevation, metres=flat)))


def ignore_slope_limits(problem: GridPath) -> str | None:
    if not problem.elevation or not slope_limits(problem.elevation):
        return None
    unlimited = replace(problem.elevation, max_slope_up=math.inf, max_slope_down=math.inf)
    return _best(replace(problem, elevation=unlimited))


def guess(problem: GridPath, rng: Random) -> str:
    path = wander(problem.start, problem.goal, problem.grid.steps, rng)
    return path_submission(path, problem.start)


def picture(task: Task[GridPath], attempt: Attempt | None) -> Scene:
    grid, terrain, elevation = task.problem.grid, task.problem.terrain, task.problem.elevation
    notes, labels = [f"{grid.neighbours} neighbours"], []
    if elevation:
        notes.append(
            f"numbers: height in metres; model {elevation.model}; "
            f"cells of {elevation.east_west} by {elevation.north_south} m"
        )
        notes += slope_limits(elevation)
    if terrain:
        numbers = "small numbers" if elevation else "numbers"
        notes.append(f"{numbers}: terrain cost ({terrain.charge})")
        if terrain.penalties:
            extras = (f"{cost} adds {extra}" for cost, extra in terrain.penalties.items())
            notes.append("crossing into " + ", ".join(extras))
    if terrain and elevation and grid.height * grid.width <= MAX_LABELLED_CELLS:
        labels = [
            Label((row + 0.33, column), f"{terrain.cost[row][column]:.4g}", 0.2)
            for row, column in grid.free_cells()
        ]
    if task.optimum is None:
        notes.append("there is no path")
    values = elevation.metres if elevation else terrain.cost if terrain else None
    markers = end_markers(task.problem.start, task.problem.goal)
    scene = Scene(squares(grid, values), labels, markers=markers, notes=notes)
    return with_paths(scene, grid, task.answer, attempt)


FILTERS: Mapping[str, Policy[GridPath]] = {
    "head for the goal": head_for_the_goal,
    "ignore slope limits": ignore_slope_limits,
    "ignore penalties": ignore_penalties,
    "fewest steps": fewest_steps,
    "greedy best-first": greedy_best_first,
    "never turn away": never_turn_away,
    "ignore terrain": ignore_terrain,
    "ignore height": ignore_height,
}

MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty_by_moves,
    baselines={**FILTERS},
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
