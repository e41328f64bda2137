"""`logistics-v1`: collect and deliver every order within capacity and time windows, soonest."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gridplan._answers import Cell, Malformed, claimed, field, items
from gridplan._errors import TaskError
from gridplan._kinds.geo import topics
from gridplan._kinds.geo.grid import named, parse_cell, read_path
from gridplan._kinds.geo.ground import Ground, parse_ground
from gridplan._kinds.geo.outcome import TOLERANCE, Illegal, Outcome, legal_plan, with_overlap
from gridplan._kinds.geo.rubric import Scope, geo_rules
from gridplan._rules import Task
from gridplan_schema._faults import brief

KIND = "logistics-v1"

_CONCEPTS = (("depot",), ("pickup", "pick up", "pick-up", "deliver"))
_ALGORITHMS = (*topics.WEIGHTED_SEARCH, *topics.LABEL_SEARCH, "held-karp", "enumerat")
_CRITERIA = (("time", "distance"), ("window", "deadline"), ("capacity", "load"))


class Stop(NamedTuple):
    at: Cell
    load: int
    """What the stop adds to the vehicle's load: less than 0 for a delivery."""
    opens: float = 0
    closes: float = math.inf

    def is_late(self, time: float) -> bool:
        return time > self.closes + TOLERANCE


class Round(NamedTuple):
    ground: Ground
    depot: Cell
    capacity: int
    stops: Mapping[str, Stop]
    """P1, D1, P2, D2 and so on: each order's pickup and its delivery."""

    def stop_fault(self, served: Sequence[str], name: str) -> str | None:
        """Why a stop cannot come next, whatever the time."""
        if name in served:
            return "is served twice"
        if name[0] == "D" and f"P{name[1:]}" not in served:
            return "comes before its pickup"
        load = sum(self.stops[each].load for each in (*served, name))
        if load > self.capacity:
            return f"brings the load to {load}, over the capacity of {self.capacity}"
        return None


def parse(spec: Any) -> Round:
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
    return Round(ground, parse_cell(ground.grid, spec["depot"], "spec.depot"), capacity, stops)


def _read_stop(trip: Round, value: object) -> str:
    name = value.strip().upper() if isinstance(value, str) else ""
    if name not in trip.stops:
        raise Malformed(f"a stop is {brief(value)}, not one of {', '.join(trip.stops)}")
    return name


def drive(trip: Round, path: Sequence[Cell], stops: Sequence[str]) -> tuple[float, int]:
    """The time at the path's end, and how many of `stops` it serves. Raises `Illegal`."""
    time, served = 0.0, 0

    def serve(move: int, at: Cell) -> None:
        nonlocal time, served
        while served < len(stops) and (stop := trip.stops[stops[served]]).at == at:
            name = stops[served]
            if fault := trip.stop_fault(stops[:served], name):
                raise Illegal(f"{name}, after move {move}, {fault}", move)
            if stop.is_late(time):
                raise Illegal(
                    f"move {move} reaches {name} at time {time:.10g}; it closes at {stop.closes}",
                    move,
                )
            time, served = max(time, stop.opens), served + 1

    if path[0] == trip.depot:
        serve(0, trip.depot)
    for move, at, cost in trip.ground.travel(trip.depot, path):
        time += cost
        serve(move, at)
    return time, served


def replay(task: Task[Round], answer: Mapping[str, Any]) -> Outcome:
    trip, path = task.problem, read_path(field(answer, "path"))
    stops = [_read_stop(trip, each) for each in items(field(answer, "stops"), "stops")]
    time, served = drive(trip, path, stops)
    if served < len(stops):
        return Outcome("incomplete", f"the path does not reach {stops[served]} in its turn")
    if left := [name for name in trip.stops if name not in stops]:
        return Outcome("incomplete", f"{left[0]} is not among the stops")
    if path[-1] != trip.depot:
        return Outcome("incomplete", f"the path ends at {named(path[-1])}, not at the depot")
    outcome = legal_plan(time, task.optimum, claimed(answer, "cost"), 0.0)
    return with_overlap(outcome, path, task.answer, read_path)


def scope(task: Task[Round]) -> Scope:
    return Scope((*_CONCEPTS, *task.problem.ground.concepts()), _ALGORITHMS, _CRITERIA)


RULES = geo_rules(KIND, parse, replay, scope)
