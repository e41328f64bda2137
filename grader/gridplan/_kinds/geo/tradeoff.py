"""`tradeoff-v1`: the path of least weighted score, or the fastest within a budget of risk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.rules import Illegal, Task
from .shared import grid, rubric
from .shared.grid import CriteriaGrid
from .shared.rubric import Outcome, Scope, geo_rules, plan_outcome

KIND = "tradeoff-v1"


@dataclass(frozen=True)
class Tradeoff(CriteriaGrid):
    weights: Mapping[str, float]
    """The criteria that count, each with a weight above 0. With a budget, time alone counts."""
    risk_budget: int | None


def parse(spec: Any) -> Tradeoff:
    if ("weights" in spec) == ("risk_budget" in spec):
        raise TaskError("spec needs either 'weights' or 'risk_budget', and not both")
    given = spec.get("weights", {"time": 1})
    weights = {name: given[name] for name in grid.CRITERIA if given.get(name)}
    if not weights:
        raise TaskError("spec.weights has no weight above 0; give at least one")
    aim, names = "risk_budget", ["time", "risk"]
    if "weights" in spec:
        aim, names = "weights", [name for name in weights if name != grid.DISTANCE]
    for name in names:
        if name not in spec:
            raise TaskError(f"spec lacks the table {name!r}, which spec.{aim} needs")
    criteria = grid.parse_criteria(spec, names)
    return Tradeoff(**vars(criteria), weights=weights, risk_budget=spec.get("risk_budget"))


def path_score(problem: Tradeoff, path: Sequence[Cell]) -> float:
    """The weighted totals. Raises `Illegal` at the first move that breaks a rule or the budget."""
    budget, risk = problem.risk_budget, 0
    for move, _, there in grid.walk(problem.grid, problem.start, path):
        if budget is not None:
            risk += problem.tables["risk"][there[0]][there[1]]
            if risk > budget:
                raise Illegal(
                    f"move {move}, to {grid.named(there)}, raises the risk to {risk}; "
                    f"the budget is {budget}",
                    move,
                )
    return sum(weight * problem.total(name, path) for name, weight in problem.weights.items())


def replay(task: Task[Tradeoff], answer: Mapping[str, Any]) -> Outcome:
    path = grid.path_of(answer)
    score = path_score(task.problem, path)
    if path[-1] != task.problem.goal:
        return grid.stops_short(path[-1])
    return plan_outcome(task, answer, score, grid.path_of, "score")


def scope(task: Task[Tradeoff]) -> Scope:
    problem, concepts = task.problem, (rubric.RASTER, rubric.NEIGHBOURHOOD)
    if problem.risk_budget is not None:
        criteria = tuple(grid.CRITERION_WORDS[name] for name in problem.tables)
        return Scope((*concepts, ("budget", "constraint")), rubric.LABEL_SEARCH, criteria)
    weighed = problem.weights if len(problem.weights) > 1 else ()
    criteria = tuple(grid.CRITERION_WORDS[name] for name in weighed)
    return Scope((*concepts, ("weight", "cost surface")), rubric.WEIGHTED_SEARCH, criteria)


RULES = geo_rules(KIND, parse, replay, scope)
