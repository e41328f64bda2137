"""`logistics-v1`: collect and deliver every order fastest, within capacity and time windows."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell, Malformed, field, items
from gridplan._grading.json_rules import TOLERANCE
from gridplan._grading.rules import Illegal, Task
from gridplan_schema._validation import brief
from .shared import rubric
from .shared.grid import parse_cell, path_of, stops_short
from .shared.ground import Ground, parse_ground
from .shared.rubric import Outcome, Scope, geo_rules, plan_outcome

KIND = "logistics-v1"

_CONCEPTS = (("depot",), ("pickup", "pick up", "pick-up", "deliver"))
_CRITERIA = (("time", "distance"), ("window", "deadline"), ("capacity", "load"))


class Stop(NamedTuple):
    at: Cell
    load: int
    """What the stop adds to the vehicle's load: less than 0 for a delivery."""
    opens: float = 0
    closes: float = math.inf

    def is_late(self, time: float) -> bool:
        return time > self.closes + TOLERANCE


class Logistics(NamedTuple):
    ground: Ground
    depot: Cell
    capacity: int
    stops: Mapping[str, Stop]
    """P1, D1, P2, D2 and so on: each order's pickup and its delivery."""

    def stop_error(self, served: Sequence[str], name: str) -> str | None:
        """Why a stop cannot come next, whatever the time."""
        if name in served:
            return "is served twice"
        if name[0] == "D" and f"P{name[1:]}" not in served:
            return "comes before its pickup"
        load = sum(self.stops[each].load for each in (*served, name))
        if load > self.capacity:
            return f"brings the load to {load}, over the capacity of {self.capacity}"
        return None


def parse(spec: Any) -> Logistics:
    ground, capacity, stops = parse_ground(spec), spec["capacity"], {}
    for index, order in enumerate(spec["orders"]):
        name, load = f"spec.orders[{index}]", order["load"]
        opens, closes = order.get("window", (0, math.inf))
        if load > capacity:
            raise TaskError(f"{name}.load is {load}, more than spec.capacity; split the order")
        if opens > closes:
            raise TaskError(f"{name}.window is {order['window']}; give the earlier time first")
        pickup, delivery = (
            parse_cell(ground.grid, order[end], f"{name}.{end}") for end in ("pickup", "delivery")
        )
        stops[f"P{index + 1}"] = Stop(pickup, load)
        stops[f"D{index + 1}"] = Stop(delivery, -load, opens, closes)
    return Logistics(ground, parse_cell(ground.grid, spec["depot"], "spec.depot"), capacity, stops)


def _read_stop(problem: Logistics, value: object) -> str:
    name = value.strip().upper() if isinstance(value, str) else ""
    if name not in problem.stops:
        raise Malformed(f"a stop is {brief(value)}, not one of {', '.join(problem.stops)}")
    return name


def serve_stops(
    problem: Logistics, path: Sequence[Cell], stops: Sequence[str]
) -> tuple[float, int]:
    """The time at the path's end, and how many of `stops` it serves. Raises `Illegal`."""
    time, served = 0.0, 0

    def serve(move: int, at: Cell) -> None:
        nonlocal time, served
        while served < len(stops) and (stop := problem.stops[stops[served]]).at == at:
            name = stops[served]
            if reason := problem.stop_error(stops[:served], name):
                raise Illegal(f"{name}, after move {move}, {reason}", move)
            if stop.is_late(time):
                raise Illegal(
                    f"move {move} reaches {name} at time {time:.10g}; it closes at {stop.closes}",
                    move,
                )
            time, served = max(time, stop.opens), served + 1

    if path[0] == problem.depot:
        serve(0, problem.depot)
    for move, at, cost in problem.ground.travel(problem.depot, path):
        time += cost
        serve(move, at)
    return time, served


def replay(task: Task[Logistics], answer: Mapping[str, Any]) -> Outcome:
    problem, path = task.problem, path_of(answer)
    stops = [_read_stop(problem, each) for each in items(field(answer, "stops"), "stops")]
    time, served = serve_stops(problem, path, stops)
    if served < len(stops):
        return Outcome("incomplete", f"the path does not reach {stops[served]} in its turn")
    if left := [name for name in problem.stops if name not in stops]:
        return Outcome("incomplete", f"{left[0]} is not among the stops")
    if path[-1] != problem.depot:
        return stops_short(path[-1], "the depot")
    return plan_outcome(task, answer, time, path_of)


def scope(task: Task[Logistics]) -> Scope:
    return Scope((*_CONCEPTS, *task.problem.ground.concepts()), rubric.ORDER_SEARCH, _CRITERIA)


RULES = geo_rules(KIND, parse, replay, scope)
