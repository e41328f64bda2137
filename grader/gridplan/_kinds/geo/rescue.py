"""`rescue-v1`: reach the most value before its deadlines, and be back at the base in time."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.json_rules import TOLERANCE
from gridplan._grading.rules import Illegal, Task
from .shared import rubric
from .shared.grid import parse_cell, path_of, stops_short
from .shared.ground import Ground, parse_ground
from .shared.rubric import Outcome, Scope, geo_rules, plan_outcome

KIND = "rescue-v1"

_CONCEPTS = (("victim", "survivor", "site"), ("deadline",))
_CRITERIA = (("value",), ("time", "deadline"))


class Victim(NamedTuple):
    value: int
    deadline: float


class Rescue(NamedTuple):
    ground: Ground
    base: Cell
    time_limit: float
    victims: Mapping[Cell, Victim]


def in_time(time: float, deadline: float) -> bool:
    return time <= deadline + TOLERANCE


def parse(spec: Any) -> Rescue:
    ground, victims = parse_ground(spec), {}
    base = parse_cell(ground.grid, spec["base"], "spec.base")
    for index, victim in enumerate(spec["victims"]):
        name = f"spec.victims[{index}].at"
        at = parse_cell(ground.grid, victim["at"], name)
        if at == base or at in victims:
            raise TaskError(f"{name} is the base's or another victim's cell; give each its own")
        victims[at] = Victim(victim["value"], victim["deadline"])
    return Rescue(ground, base, spec["time_limit"], victims)


def victims_saved(problem: Rescue, path: Sequence[Cell]) -> dict[Cell, int]:
    """Their values, in the order saved. Raises `Illegal` at a bad move, or one that ends late."""
    time, saved = 0.0, {}
    for move, at, cost in problem.ground.travel(problem.base, path):
        time += cost
        if not in_time(time, problem.time_limit):
            raise Illegal(
                f"move {move} ends at time {time:.10g}, after the limit of {problem.time_limit}",
                move,
            )
        if (victim := problem.victims.get(at)) and in_time(time, victim.deadline):
            saved[at] = victim.value
    return saved


def replay(task: Task[Rescue], answer: Mapping[str, Any]) -> Outcome:
    path = path_of(answer)
    value = sum(victims_saved(task.problem, path).values())
    if path[-1] != task.problem.base:
        return stops_short(path[-1], "the base")
    return plan_outcome(task, answer, value, path_of, "value", maximise=True)


def scope(task: Task[Rescue]) -> Scope:
    return Scope((*_CONCEPTS, *task.problem.ground.concepts()), rubric.ORDER_SEARCH, _CRITERIA)


RULES = geo_rules(KIND, parse, replay, scope)
