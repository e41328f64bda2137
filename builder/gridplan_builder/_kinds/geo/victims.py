"""What both versions of the rescue share: numbered stops, heuristic plans and a reasoning trace."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from gridplan._grading.json_rules import TOLERANCE
from gridplan._grading.rules import Task
from gridplan._kinds.geo.rescue import Rescue, in_time
from gridplan_builder._tasks.maker import ReasoningTrace
from gridplan_builder._tasks.search import Dijkstra
from gridplan_builder._tasks.worked import figure
from .shared import reasoning
from .shared.grid_search import path_solution, stops_of
from .shared.reasoning import NO_VISITS, Visits
from .tour.heuristics import CostMatrix, Order


class RescueState(NamedTuple):
    at: int
    time: float
    open: Sequence[int]
    """The victims who can still be saved."""


class Schedule:
    """Stop 0 is the base, and the victims follow in their order."""

    def __init__(self, problem: Rescue) -> None:
        self.stops = stops_of(problem.ground, (problem.base, *problem.victims))
        costs, victims = self.stops.costs, problem.victims.values()
        self.values = [0, *(each.value for each in victims)]
        self.deadlines = [problem.time_limit, *(each.deadline for each in victims)]
        self.travel: list[list[float]] = costs.tolist()
        # Half of the rules' tolerance is left for adding the same moves in another order.
        self.due = np.minimum(self.deadlines, problem.time_limit - costs[:, 0]) + TOLERANCE / 2
        """The latest arrival at each stop that saves its victim and leaves time to return."""
        self.latest: list[list[float]] = np.maximum(self.due - costs, -1).tolist()
        """The latest departure from each stop to each other."""
        self.start = self.after(RescueState(0, 0, range(len(costs))), 0)

    def after(self, state: RescueState, stop: int) -> RescueState:
        time, latest = state.time + self.travel[state.at][stop], self.latest[stop]
        return RescueState(stop, time, [k for k in state.open if k != stop and time <= latest[k]])

    def return_time(self, order: Sequence[int]) -> float | None:
        """`None` if the order misses a deadline or the time limit."""
        at, time = 0, 0.0
        for victim in order:
            if time > self.latest[at][victim]:
                return None
            at, time = victim, time + self.travel[at][victim]
        return time + self.travel[at][0]

    def value(self, order: Sequence[int]) -> int:
        return sum(self.values[each] for each in order)


Rank = Callable[[Schedule, RescueState, int], float]
Planner = Callable[[Schedule, Random], Order]
"""Ties are broken at random."""


def nearest(schedule: Schedule, state: RescueState, victim: int) -> float:
    return schedule.travel[state.at][victim]


def most_urgent(schedule: Schedule, _: RescueState, victim: int) -> float:
    return schedule.deadlines[victim]


def greedy(rank: Rank) -> Planner:
    """Goes to the savable victim with the lowest rank, until none is left."""

    def plan(schedule: Schedule, rng: Random) -> Order:
        order, state = [], schedule.start
        while state.open:
            order.append(min(state.open, key=lambda k: (rank(schedule, state, k), rng.random())))
            state = schedule.after(state, order[-1])
        return order

    return plan


def time_per_value(schedule: Schedule, state: RescueState, victim: int) -> float:
    return schedule.travel[state.at][victim] / schedule.values[victim]


def two_ply_time_per_value(schedule: Schedule, state: RescueState, victim: int) -> float:
    first, onward = schedule.travel[state.at][victim], schedule.travel[victim]
    values = schedule.values
    return min(
        (
            (first + onward[each]) / (values[victim] + values[each])
            for each in schedule.after(state, victim).open
        ),
        default=time_per_value(schedule, state, victim),
    )


def _insertion_times(schedule: Schedule, order: Order) -> CostMatrix:
    """The time of return with each stop put at each place: infinite if anyone is then late."""
    costs, stops = schedule.stops.costs, np.array([0, *order, 0])
    before, after = stops[:-1], stops[1:]
    legs = costs[before, after]
    arrivals = legs.cumsum()
    spare = np.minimum.accumulate((schedule.due[after] - arrivals)[::-1])[::-1]
    out = costs[before].T
    delay = out + costs[:, after] - legs
    fits = (arrivals - legs + out <= schedule.due[:, None]) & (delay <= spare)
    fits[before] = False
    return np.where(fits, arrivals[-1] + delay, np.inf)


def best_insertion(schedule: Schedule, rng: Random) -> Order:
    """Adds, wherever they fit, the victims who bring the most value for the time that they add."""
    order, back, values = list[int](), 0.0, np.maximum(schedule.values, 1)[:, None]
    while (times := _insertion_times(schedule, order)).min() < np.inf:
        added = (times - back) / values
        victim, place = rng.choice(np.argwhere(added == added.min()).tolist())
        order.insert(place, victim)
        back = times[victim, place]
    return order


def _neighbour_orders(schedule: Schedule, order: Order) -> Iterator[Order]:
    """One victim added, exchanged for another or moved (Or-opt), or a stretch reversed (2-opt)."""
    values = np.array(schedule.values)
    for rest in (order, *(order[:at] + order[at + 1 :] for at in range(len(order)))):
        times = _insertion_times(schedule, rest)
        soonest = times.min(axis=1)
        victim = int(np.lexsort((soonest, -values * (soonest < np.inf)))[0])
        if soonest[victim] < np.inf:
            place = int(times[victim].argmin())
            yield [*rest[:place], victim, *rest[place:]]
    stops = [0, *order, 0]
    table = schedule.stops.costs[np.ix_(stops, stops)]
    legs, inner = table.diagonal(1), table[1:-1, 1:-1]
    # The last terms stand for the stretch itself, whose cost depends on its direction.
    added = table[:-2, 1:-1] + table[1:-1, 2:] - legs[:-1, None] - legs[1:] + inner.T - inner
    for first, last in np.argwhere(np.triu(added < 0, 1)).tolist():
        yield order[:first] + order[first : last + 1][::-1] + order[last + 1 :]


def improved(plan: Planner) -> Planner:
    """Takes changes that save more, or as much in less time, for as long as there is one."""

    def search(schedule: Schedule, rng: Random) -> Order:
        def rank(order: Order) -> tuple[int, float]:
            time = schedule.return_time(order)
            return (-1, 0) if time is None else (schedule.value(order), -round(time, 7))

        order = plan(schedule, rng)
        while rank(
            better := max(_neighbour_orders(schedule, order), key=rank, default=order)
        ) > rank(order):
            order = better
        return order

    return search


def beam(width: int) -> Planner:
    """Keeps the `width` best orders of each length. Time is priced at half a greedy plan's rate."""

    def search(schedule: Schedule, rng: Random) -> Order:
        best = greedy(time_per_value)(schedule, rng)
        price = schedule.value(best) / max(schedule.deadlines[0], 1) / 2

        def loss(offer: tuple[Order, RescueState]) -> tuple[float, float]:
            order, state = offer
            arrival = state.time + schedule.travel[state.at][order[-1]]
            return price * arrival - schedule.value(order), rng.random()

        kept: list[tuple[Order, RescueState]] = [([], schedule.start)]
        while offers := [([*order, k], state) for order, state in kept for k in state.open]:
            distinct: dict[Visits, tuple[Order, RescueState]] = {}
            for order, state in sorted(offers, key=loss):
                distinct.setdefault((frozenset(order), order[-1]), (order, state))
            chosen = islice(distinct.values(), width)
            kept = [(order, schedule.after(state, order[-1])) for order, state in chosen]
            best = max(best, *(order for order, _ in kept), key=schedule.value)
        return best

    return search


def in_any_order(schedule: Schedule, rng: Random) -> Order:
    return greedy(lambda *_: 0)(schedule, rng)


def restarts(plan: Planner, count: int) -> Planner:
    return lambda schedule, rng: max(
        (plan(schedule, rng) for _ in range(count)), key=schedule.value
    )


def reasoning_trace(task: Task[Rescue]) -> ReasoningTrace:
    """The legs by Dijkstra's algorithm, and then the fastest order for each set of victims."""
    ground, base, limit, victims = task.problem
    cells, numbered = (base, *victims), dict(enumerate(victims.values(), 1))
    yield reasoning.stops_line(cells)
    legs = {0: (yield from reasoning.leg_steps(ground, cells, 0, limit))}
    for stop, way in legs[0].items():
        if in_time(way.cost, numbered[stop].deadline):
            legs[stop] = yield from reasoning.leg_steps(ground, cells, stop, limit - way.cost)
    yield f"I list the fastest orders that meet their deadlines and are back by {figure(limit)}."

    def moves(visits: Visits) -> Iterator[tuple[Visits, float]]:
        saved, here = visits
        for stop, way in legs[here].items():
            arrival, home = search.cost[visits] + way.cost, legs.get(stop, {}).get(0)
            returns = home and stop not in saved and in_time(arrival + home.cost, limit)
            if returns and in_time(arrival, numbered[stop].deadline):
                yield (saved | {stop}, stop), way.cost

    search: Dijkstra[Visits] = Dijkstra(NO_VISITS, moves)
    values = {NO_VISITS: 0}
    for visits in islice(search, 1, None):
        before, added = values[search.parent[visits]], numbered[visits[1]].value
        values[visits] = before + added
        yield f"{reasoning.order_step(search, visits)}, saves {before}+{added}={before + added}"
    best = max(values, key=values.__getitem__)
    path = yield from reasoning.round_trip_steps([*reasoning.order_of(search, best), 0], legs)
    return path_solution(path, values[best], "value").answer
