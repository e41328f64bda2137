"""`tour-v1`: from the base, enter every site in any order and return, at least cost."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.rules import Task
from .shared import rubric
from .shared.grid import named, parse_cell, path_of, stops_short
from .shared.ground import Ground, parse_ground
from .shared.rubric import Outcome, Scope, geo_rules, plan_outcome

KIND = "tour-v1"

_CONCEPTS = (("site",), ("order", "sequence"), ("tour", "salesman", "salesperson", "tsp"))
_ALGORITHMS = (*rubric.ORDER_SEARCH, "-opt")


class Tour(NamedTuple):
    ground: Ground
    base: Cell
    sites: tuple[Cell, ...]


def parse(spec: Any) -> Tour:
    ground = parse_ground(spec)
    cells = [parse_cell(ground.grid, spec["base"], "spec.base")]
    for index, site in enumerate(spec["sites"]):
        name = f"spec.sites[{index}]"
        if (at := parse_cell(ground.grid, site, name)) in cells:
            raise TaskError(f"{name} is the base's or another site's cell; give each its own")
        cells.append(at)
    return Tour(ground, cells[0], tuple(cells[1:]))


def replay(task: Task[Tour], answer: Mapping[str, Any]) -> Outcome:
    problem, path = task.problem, path_of(answer)
    cost = problem.ground.path_cost(problem.base, path)
    entered = set(path)
    if missed := [at for at in problem.sites if at not in entered]:
        count = f"{len(missed)} of the {len(problem.sites)} sites"
        return Outcome("incomplete", f"the path misses {count}, first that at {named(missed[0])}")
    if path[-1] != problem.base:
        return stops_short(path[-1], "the base")
    return plan_outcome(task, answer, cost, path_of)


def scope(task: Task[Tour]) -> Scope:
    return Scope((*_CONCEPTS, *task.problem.ground.concepts()), _ALGORITHMS)


RULES = geo_rules(KIND, parse, replay, scope)
