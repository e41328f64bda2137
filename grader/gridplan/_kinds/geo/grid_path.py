"""`grid-path-v1`: the cheapest path across a grid, over land cover and relief where given."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell, field
from gridplan._grading.rules import Task
from .shared import rubric
from .shared.grid import WALL, parse_ends, path_of, stops_short
from .shared.ground import Ground, parse_ground
from .shared.rubric import Outcome, Scope, geo_rules, plan_outcome

KIND = "grid-path-v1"


class GridPath(NamedTuple):
    ground: Ground
    start: Cell
    goal: Cell


def parse(spec: Any) -> GridPath:
    ground = parse_ground(spec)
    return GridPath(ground, *parse_ends(ground.grid, spec))


def replay(task: Task[GridPath], answer: Mapping[str, Any]) -> Outcome:
    if field(answer, "path") is None:
        if task.optimum is None:
            return Outcome("solved", "there is indeed no path", 1.0, overlap=1.0)
        return Outcome("wrong", "the answer says that there is no path, but there is one")
    path = path_of(answer)
    cost = task.problem.ground.path_cost(task.problem.start, path)
    if path[-1] != task.problem.goal:
        return stops_short(path[-1])
    if task.optimum is None:
        raise TaskError("optimum is null, but a legal path reaches the goal")
    return plan_outcome(task, answer, cost, path_of)


def scope(task: Task[GridPath]) -> Scope:
    ground = task.problem.ground
    grid, terrain, elevation = ground.grid, ground.terrain, ground.elevation
    concepts = [rubric.RASTER, rubric.NEIGHBOURHOOD, *ground.concepts()]
    if any(WALL in row for row in grid.rows):
        concepts.append(rubric.OBSTACLES)
    if elevation:
        concepts.append(rubric.HEIGHT)
    weighted = task.optimum is not None and (terrain or elevation or grid.neighbours == 8)
    algorithms = rubric.WEIGHTED_SEARCH if weighted else rubric.UNWEIGHTED_SEARCH
    return Scope(tuple(concepts), algorithms, has_cost=task.optimum is not None)


RULES = geo_rules(KIND, parse, replay, scope)
