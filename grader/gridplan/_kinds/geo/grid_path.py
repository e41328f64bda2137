"""`grid-path-v1`: the cheapest path across a grid, over land cover and relief where given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading import Cell, Illegal, Task, claimed, field
from gridplan._kinds.geo.shared import (
    WALL,
    Elevation,
    Grid,
    Outcome,
    Scope,
    Terrain,
    geo_rules,
    legal_plan,
    named,
    parse_cell,
    parse_elevation,
    parse_grid,
    parse_terrain,
    read_path,
    step_length,
    stops_short,
    topics,
    walk,
    with_overlap,
)

KIND = "grid-path-v1"


@dataclass(frozen=True, slots=True)
class GridPath:
    grid: Grid
    start: Cell
    goal: Cell
    terrain: Terrain | None = None
    elevation: Elevation | None = None


def parse(spec: Any) -> GridPath:
    grid = parse_grid(spec["grid"], spec["neighbours"])
    return GridPath(
        grid,
        parse_cell(grid, spec["start"], "spec.start"),
        parse_cell(grid, spec["goal"], "spec.goal"),
        parse_terrain(grid, spec["terrain"]) if "terrain" in spec else None,
        parse_elevation(grid, spec["elevation"]) if "elevation" in spec else None,
    )


def path_cost(problem: GridPath, path: Sequence[Cell]) -> float:
    """The sum of the moves' costs. Raises `Illegal` at the first move that breaks a rule."""
    terrain, elevation, total = problem.terrain, problem.elevation, 0.0
    for move, here, there in walk(problem.grid, problem.start, path):
        (row, column), (to_row, to_column) = here, there
        if elevation is None:
            cost = step_length(here, there)
        else:
            run = elevation.run(to_row - row, to_column - column)
            rise = elevation.metres[to_row][to_column] - elevation.metres[row][column]
            if elevation.too_steep(run, rise):
                limit = elevation.max_slope_up if rise > 0 else elevation.max_slope_down
                raise Illegal(
                    f"move {move} {'climbs' if rise > 0 else 'descends'} to {named(there)} "
                    f"at a slope of {abs(rise) / run:.6g}; the limit is {limit}",
                    move,
                )
            cost = elevation.effort(run, rise)
        if terrain is not None:
            left, entered = terrain.cost[row][column], terrain.cost[to_row][to_column]
            cost = terrain.charged(cost, left, entered, terrain.penalties.get(entered, 0))
        total += cost
    return total


def replay(task: Task[GridPath], answer: Mapping[str, Any]) -> Outcome:
    if field(answer, "path") is None:
        if task.optimum is None:
            return Outcome("solved", "there is indeed no path", 1.0, overlap=1.0)
        return Outcome("wrong", "the answer says that there is no path, but there is one")
    path = read_path(answer["path"])
    cost = path_cost(task.problem, path)
    if path[-1] != task.problem.goal:
        return stops_short(path[-1])
    if task.optimum is None:
        raise TaskError("optimum is null, but a legal path reaches the goal")
    outcome = legal_plan(cost, task.optimum, claimed(answer, "cost"), 0.0)
    return with_overlap(outcome, path, task.answer, read_path)


def scope(task: Task[GridPath]) -> Scope:
    grid, terrain, elevation = task.problem.grid, task.problem.terrain, task.problem.elevation
    concepts = [topics.RASTER, topics.NEIGHBOURHOOD]
    if any(WALL in row for row in grid.rows):
        concepts.append(topics.OBSTACLES)
    if grid.neighbours == 8:
        concepts.append(topics.DIAGONALS)
    if terrain:
        concepts.append(topics.LAND_COVER)
    if elevation:
        concepts += topics.HEIGHT, topics.SLOPE
    weighted = task.optimum is not None and (terrain or elevation or grid.neighbours == 8)
    algorithms = topics.WEIGHTED_SEARCH if weighted else topics.UNWEIGHTED_SEARCH
    return Scope(tuple(concepts), algorithms, has_cost=task.optimum is not None)


RULES = geo_rules("grid-path-v1", parse, replay, scope)
