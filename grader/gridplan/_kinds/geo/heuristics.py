"""`heuristics-v1`: which heuristics are admissible on a map, and counterexamples to the rest."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell, Malformed, field, items
from gridplan._grading.json_rules import TOLERANCE
from gridplan._grading.rules import Illegal, Task
from gridplan_schema._validation import brief
from .shared import rubric
from .shared.grid import ROOT_TWO, named, parse_cell, read_path
from .shared.ground import Ground, parse_ground
from .shared.rubric import Outcome, Scope, geo_rules

KIND = "heuristics-v1"

METRICS: Mapping[str, Callable[[int, int], float]] = {
    "manhattan": lambda rows, columns: rows + columns,
    "octile": lambda rows, columns: max(rows, columns) + (ROOT_TWO - 1) * min(rows, columns),
    "euclidean": lambda rows, columns: math.sqrt(rows * rows + columns * columns),
    "chebyshev": max,
}


class Heuristic(NamedTuple):
    metric: str
    scale: float

    def estimate(self, at: Cell, goal: Cell) -> float:
        return self.scale * METRICS[self.metric](abs(at[0] - goal[0]), abs(at[1] - goal[1]))


class HeuristicSet(NamedTuple):
    ground: Ground
    goal: Cell
    heuristics: Mapping[str, Heuristic]
    """By name: h1, h2 and so on."""

    def refutes(self, name: str, at: Cell, cost: float) -> bool:
        """Whether a way from `at` to the goal for `cost` shows that a heuristic overestimates."""
        return self.heuristics[name].estimate(at, self.goal) > cost + TOLERANCE


def parse(spec: Any) -> HeuristicSet:
    ground = parse_ground(spec)
    heuristics = {f"h{n}": Heuristic(**each) for n, each in enumerate(spec["heuristics"], 1)}
    return HeuristicSet(ground, parse_cell(ground.grid, spec["goal"], "spec.goal"), heuristics)


def _name(problem: HeuristicSet, value: object) -> str:
    name = f"h{value}" if type(value) is int and 0 < value < 100 else value
    name = "h" + name.strip().lower().removeprefix("h") if isinstance(name, str) else ""
    if name not in problem.heuristics:
        raise Malformed(f"{brief(value)} is not one of {', '.join(problem.heuristics)}")
    return name


def read_counterexamples(problem: HeuristicSet, answer: Mapping[str, Any]) -> dict[str, list[Cell]]:
    given = answer.get("counterexamples") or {}
    if not isinstance(given, Mapping):
        raise Malformed(f"counterexamples is {brief(given)}, not an object of paths by name")
    return {
        _name(problem, name): read_path(path, "a counterexample")
        for name, path in given.items()
        if path is not None
    }


def path_cost(ground: Ground, name: str, path: Sequence[Cell]) -> float:
    """The cost of the counterexample to a heuristic. Raises `Illegal`."""
    if not ground.grid.is_free(path[0]):
        raise Illegal(f"the path for {name} begins at {named(path[0])}, which is not a free cell")
    try:
        return ground.path_cost(path[0], path)
    except Illegal as error:
        raise Illegal(f"in the path for {name}, {error}", error.step) from None


def replay(task: Task[HeuristicSet], answer: Mapping[str, Any]) -> Outcome:
    problem = task.problem
    if len(task.optimum) != len(problem.heuristics):
        raise TaskError("optimum does not have one value for each of spec.heuristics")
    admissible = dict(zip(problem.heuristics, task.optimum, strict=True))
    listed = {_name(problem, each) for each in items(field(answer, "admissible"), "admissible")}
    paths = read_counterexamples(problem, answer)
    if both := sorted(listed & paths.keys()):
        raise Malformed(f"{both[0]} is listed as admissible and also has a counterexample")
    mistakes, net = [], 0
    for name, path in paths.items():
        cost, at = path_cost(problem.ground, name, path), path[0]
        if path[-1] != problem.goal:
            return Outcome("incomplete", f"the path for {name} ends at {named(path[-1])}")
        if not problem.refutes(name, at, cost):
            value = problem.heuristics[name].estimate(at, problem.goal)
            mistakes.append(f"the path for {name} costs {cost:.7g}, not less than {value:.7g}")
            net -= 1
        elif admissible[name]:
            raise TaskError(f"optimum calls {name} admissible, but a legal path refutes it")
        else:
            net += 1
    mistakes += [f"{name} is not admissible" for name in sorted(listed) if not admissible[name]]
    omitted = [name for name in admissible if name not in listed and name not in paths]
    if not mistakes and not omitted:
        return Outcome("solved", "every heuristic is judged rightly", 1.0, overlap=1.0)
    # Calling a heuristic admissible costs no work, so only counterexamples earn partial credit.
    decided = 1 - len(omitted) / len(admissible)
    quality = decided * max(net, 0) / max(task.optimum.count(False), 1)
    if mistakes:
        return Outcome("wrong", mistakes[0], quality, overlap=quality)
    detail = f"{omitted[0]} is neither listed as admissible nor given a counterexample"
    return Outcome("incomplete", detail, quality, overlap=quality)


def scope(task: Task[HeuristicSet]) -> Scope:
    concepts = ("admissib",), ("overestimat",), tuple(METRICS), *task.problem.ground.concepts()
    return Scope(concepts, rubric.WEIGHTED_SEARCH, has_cost=False)


RULES = geo_rules(KIND, parse, replay, scope)
