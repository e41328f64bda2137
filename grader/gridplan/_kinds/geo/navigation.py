"""`navigation-v1`: the fastest drive of a robot with a battery past moving obstacles."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell, Malformed, field
from gridplan._grading.json_rules import TOLERANCE
from gridplan._grading.rules import Illegal, Task
from gridplan_schema._validation import brief
from .shared import rubric
from .shared.grid import Grid, named, parse_cell, parse_ends
from .shared.ground import Ground, parse_ground
from .shared.rubric import Outcome, Scope, geo_rules, plan_outcome

KIND = "navigation-v1"
MAX_ACTIONS = 10_000

# Clockwise, so that a right turn is a step along the table.
COMPASS = {
    "N": (-1, 0), "NE": (-1, 1), "E": (0, 1), "SE": (1, 1),
    "S": (1, 0), "SW": (1, -1), "W": (0, -1), "NW": (-1, -1),
}  # fmt: skip
HEADINGS = {4: tuple(COMPASS.values())[::2], 8: tuple(COMPASS.values())}
TURNS = {"L": -1, "R": 1}

_SEPARATORS = re.compile(r"[\s,]")
_NOT_AN_ACTION = re.compile("[^FLRWflrw]")
_CONCEPTS = (("heading", "orientation"), ("obstacle", "patrol"), ("wait",))
_ALGORITHMS = (*rubric.UNWEIGHTED_SEARCH, *rubric.LABEL_SEARCH)
_CRITERIA = (("time", "tick"), ("battery", "energy", "charg"))


class Battery(NamedTuple):
    capacity: float
    turn: float
    recharge: float
    chargers: frozenset[Cell]

    def after_waiting(self, at: Cell, charge: float) -> float:
        return min(charge + self.recharge, self.capacity) if at in self.chargers else charge


class Navigation(NamedTuple):
    ground: Ground
    start: Cell
    heading: int
    """An index into the `HEADINGS` of the grid."""
    goal: Cell
    battery: Battery
    patrols: Sequence[Sequence[Cell]]

    def collision(self, tick: int, here: Cell, there: Cell) -> int | None:
        """The first obstacle, counted from 1, met by going from `here` to `there` in a tick."""
        for index, loop in enumerate(self.patrols, 1):
            now = loop[tick % len(loop)]
            if now == there or (now == here and loop[(tick - 1) % len(loop)] == there):
                return index
        return None


def is_exhausted(charge: float) -> bool:
    return charge < -TOLERANCE


def _parse_patrol(grid: Grid, cells: Any, name: str) -> list[Cell]:
    loop = [parse_cell(grid, each, f"{name}[{index}]") for index, each in enumerate(cells)]
    for index, there in enumerate(loop):
        if there != loop[index - 1] and (reason := grid.step_error(loop[index - 1], there)):
            raise TaskError(f"the step to {name}[{index}] {reason}; a patrol is a loop of moves")
    return loop


def parse(spec: Any) -> Navigation:
    ground, battery = parse_ground(spec), spec["battery"]
    grid, facing = ground.grid, COMPASS[spec["heading"]]
    if facing not in HEADINGS[grid.neighbours]:
        raise TaskError(f"spec.heading is {spec['heading']}; with 4 neighbours use N, E, S or W")
    start, goal = parse_ends(grid, spec, distinct=True)
    chargers = frozenset(
        parse_cell(grid, each, f"spec.battery.chargers[{index}]")
        for index, each in enumerate(battery["chargers"])
    )
    patrols = [
        _parse_patrol(grid, each, f"spec.patrols[{n}]") for n, each in enumerate(spec["patrols"])
    ]
    if any(loop[0] == start for loop in patrols):
        raise TaskError("one of spec.patrols begins on spec.start; begin it elsewhere")
    power = Battery(battery["capacity"], battery["turn"], battery["recharge"], chargers)
    return Navigation(ground, start, HEADINGS[grid.neighbours].index(facing), goal, power, patrols)


def read_actions(answer: Mapping[str, Any]) -> str:
    value = field(answer, "actions")
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = "".join(value)
    if not isinstance(value, str):
        raise Malformed(f"actions is {brief(value)}, not a string of F, L, R and W")
    actions = _SEPARATORS.sub("", value)
    if len(actions) > MAX_ACTIONS:
        raise Malformed(f"the answer has more than {MAX_ACTIONS:,} actions")
    if bad := _NOT_AN_ACTION.search(actions):
        raise Malformed(f"action {bad.end()} is {bad[0]!a}; only F, L, R and W are allowed")
    return actions.upper()


def track(problem: Navigation, actions: str) -> Iterator[Cell]:
    """The robot's cell at each tick from 0, whether or not it may be there."""
    headings = HEADINGS[problem.ground.grid.neighbours]
    at, heading = problem.start, problem.heading
    yield at
    for action in actions:
        heading = (heading + TURNS.get(action, 0)) % len(headings)
        if action == "F":
            at = at[0] + headings[heading][0], at[1] + headings[heading][1]
        yield at


def cells_visited(problem: Navigation, answer: Mapping[str, Any]) -> list[Cell]:
    return list(track(problem, read_actions(answer)))


def _run(problem: Navigation, actions: str) -> list[Cell]:
    ground, battery, cells = problem.ground, problem.battery, list(track(problem, actions))
    charge = battery.capacity
    for tick, (action, here, there) in enumerate(zip(actions, cells, cells[1:], strict=False), 1):
        if action == "F":
            if reason := ground.grid.step_error(here, there):
                raise Illegal(f"action {tick} {reason}", tick)
            if (energy := ground.cost(here, there)) is None:
                raise Illegal(f"action {tick} {ground.slope_error(here, there)}", tick)
            charge -= energy
        else:
            charge = battery.after_waiting(here, charge) if action == "W" else charge - battery.turn
        if is_exhausted(charge):
            raise Illegal(f"action {tick} needs {-charge:.7g} more energy than is left", tick)
        if obstacle := problem.collision(tick, here, there):
            raise Illegal(f"action {tick} meets obstacle {obstacle} at {named(there)}", tick)
    return cells


def replay(task: Task[Navigation], answer: Mapping[str, Any]) -> Outcome:
    problem, actions = task.problem, read_actions(answer)
    cells = _run(problem, actions)
    if cells[-1] != problem.goal:
        return Outcome("incomplete", f"the robot stops at {named(cells[-1])}, not at the goal")
    return plan_outcome(task, answer, len(actions), partial(cells_visited, problem))


def scope(task: Task[Navigation]) -> Scope:
    return Scope((*_CONCEPTS, *task.problem.ground.concepts()), _ALGORITHMS, _CRITERIA)


RULES = geo_rules(KIND, parse, replay, scope)
