"""The maker of `grid-path-v1`."""

import math
from collections.abc import Callable
from dataclasses import replace
from random import Random

import numpy as np

from gridplan._json import dumps
from gridplan._kinds.geo.grid import DIRECTIONS, step_length
from gridplan._kinds.geo.grid_path import Crossing, path_cost
from gridplan._rules import Task
from gridplan_builder._geo import paths
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.grid_path_prompt import prompt, slope_limits
from gridplan_builder._geo.grid_picture import end_markers, squares, with_paths
from gridplan_builder._geo.lattice import (
    Costs,
    Lattice,
    ahead,
    counting_moves,
    free_mask,
    only_towards,
)
from gridplan_builder._geo.raster_form import raster_form
from gridplan_builder._geo.search import greedy_search
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import Label, Scene

KIND = "grid-path-v1"
NO_PATH = Solution(None, dumps({"path": None}))
MOST_LABELLED_CELLS = 1024


def _penalties(crossing: Crossing) -> np.ndarray:
    """What crossing into each cell's cover adds."""
    penalty = np.zeros((crossing.grid.height, crossing.grid.width))
    if crossing.terrain and crossing.terrain.penalties:
        cost = np.array(crossing.terrain.cost, float)
        for value, extra in crossing.terrain.penalties.items():
            penalty[cost == value] = extra
    return penalty


def move_costs(crossing: Crossing) -> Costs:
    """The grader's `path_cost`, for every move of the grid at once."""
    terrain, elevation = crossing.terrain, crossing.elevation
    free, offsets = free_mask(crossing.grid), DIRECTIONS[crossing.grid.neighbours]
    beyond = {(0, 0): free, **dict(zip(offsets, ahead(free, offsets), strict=True))}
    if elevation:
        metres = np.array(elevation.metres, float)
        heights = ahead(metres, offsets)
    if terrain:
        rate = np.array(terrain.cost, float)
        rates, penalties = ahead(rate, offsets), ahead(_penalties(crossing), offsets)
    costs: dict[tuple[int, ...], np.ndarray] = {}
    for down, right in offsets:
        legal = free & beyond[down, right] & beyond[down, 0] & beyond[0, right]
        cost = step_length((0, 0), (down, right))
        if elevation:
            run, rise = elevation.run(down, right), next(heights) - metres
            legal &= ~elevation.too_steep(run, rise)
            cost = elevation.effort(run, rise)
        if terrain:
            cost = terrain.charged(cost, rate, next(rates), next(penalties))
        costs[down, right] = np.where(legal, cost, np.inf)
    return costs


def solve(crossing: Crossing) -> Solution:
    path = Lattice(move_costs(crossing)).path(crossing.start, crossing.goal)
    return NO_PATH if path is None else paths.solution(path, path_cost(crossing, path))


def canonical(crossing: Crossing) -> str:
    """Names of covers and the heights' datum are left out."""
    terrain, elevation, free = crossing.terrain, crossing.elevation, free_mask(crossing.grid)
    rules: list[object] = [crossing.grid.neighbours]
    tables: list[np.ndarray] = []
    reversible, cell_size = True, (1.0, 1.0)
    if terrain:
        penalty = _penalties(crossing)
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
    return raster_form(rules, free, tables, (crossing.start, crossing.goal), reversible, cell_size)


def _best(crossing: Crossing, change: Callable[[Costs], Costs] = lambda costs: costs) -> str:
    path = Lattice(change(move_costs(crossing))).path(crossing.start, crossing.goal)
    return paths.submission(path, crossing.start)


def head_for_the_goal(crossing: Crossing) -> str:
    path = paths.head_for_goal(crossing.grid, crossing.start, crossing.goal)
    return paths.submission(path, crossing.start)


def greedy_best_first(crossing: Crossing) -> str:
    nearness = paths.squared_distance(crossing.goal)
    path = greedy_search(crossing.start, crossing.goal, crossing.grid.steps, nearness)
    return paths.submission(path, crossing.start)


def never_turn_away(crossing: Crossing) -> str:
    return _best(crossing, lambda costs: only_towards(costs, crossing.start, crossing.goal))


def fewest_steps(crossing: Crossing) -> str | None:
    weighted = crossing.terrain or crossing.elevation or crossing.grid.neighbours == 8
    return _best(crossing, counting_moves) if weighted else None


def ignore_terrain(crossing: Crossing) -> str | None:
    return _best(replace(crossing, terrain=None)) if crossing.terrain else None


def ignore_penalties(crossing: Crossing) -> str | None:
    if not crossing.terrain or not crossing.terrain.penalties:
        return None
    return _best(replace(crossing, terrain=replace(crossing.terrain, penalties={})))


def ignore_height(crossing: Crossing) -> str | None:
    if not crossing.elevation:
        return None
    flat = [[0] * crossing.grid.width] * crossing.grid.height
    return _best(replace(crossing, elevation=replace(crossing.elevation, metres=flat)))


def ignore_slope_limits(crossing: Crossing) -> str | None:
    if not crossing.elevation or not slope_limits(crossing.elevation):
        return None
    unlimited = replace(crossing.elevation, max_slope_up=math.inf, max_slope_down=math.inf)
    return _best(replace(crossing, elevation=unlimited))


def guess(crossing: Crossing, rng: Random) -> str:
    path = paths.wander(crossing.start, crossing.goal, crossing.grid.steps, rng)
    return paths.submission(path, crossing.start)


def picture(task: Task[Crossing], attempt: Attempt | None) -> Scene:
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
    if terrain and elevation and grid.height * grid.width <= MOST_LABELLED_CELLS:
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


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=paths.difficulty_by_moves,
    shortcuts={
        "head for the goal": head_for_the_goal,
        "ignore slope limits": ignore_slope_limits,
        "ignore penalties": ignore_penalties,
        "fewest steps": fewest_steps,
        "greedy best-first": greedy_best_first,
        "never turn away": never_turn_away,
        "ignore terrain": ignore_terrain,
        "ignore height": ignore_height,
    },
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
