"""Numbered stops with their deadlines, and heuristics for the order of victims."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from gridplan._grading.json_rules import TOLERANCE
from gridplan._kinds.geo.rescue import Rescue
from ..shared.grid_search import stops_of
from ..tour.heuristics import CostMatrix, Order


class RescueState(NamedTuple):
    order: Order
    """The victims saved so far."""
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
        self.start = RescueState(
            [], 0, 0, [k for k in range(1, len(costs)) if self.latest[0][k] >= 0]
        )

    def after(self, state: RescueState, stop: int) -> RescueState:
        time, latest = state.time + self.travel[state.at][stop], self.latest[stop]
        left = [k for k in state.open if k != stop and time <= latest[k]]
        return RescueState([*state.order, stop], stop, time, left)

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
        state = schedule.start
        while state.open:
            victim = min(state.open, key=lambda k: (rank(schedule, state, k), rng.random()))
            state = schedule.after(state, victim)
        return state.order

    return plan


in_any_order = greedy(lambda *_: 0)


def time_per_value(schedule: Schedule, state: RescueState, victim: int) -> float:
    return schedule.travel[state.at][victim] / schedule.values[victim]


def two_ply_time_per_value(schedule: Schedule, state: RescueState, victim: int) -> float:
    first, onward = schedule.travel[state.at][victim], schedule.travel[victim]
    seconds, values = schedule.after(state, victim).open, schedule.values
    rates = ((first + onward[each]) / (values[victim] + values[each]) for each in seconds)
    return min(rates, default=first / values[victim])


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
        while True:
            better = max(_neighbour_orders(schedule, order), key=rank, default=order)
            if rank(better) <= rank(order):
                return order
            order = better

    return search


def beam(width: int) -> Planner:
    """Keeps the `width` best orders of each length. Time is priced at half a greedy plan's rate."""

    def search(schedule: Schedule, rng: Random) -> Order:
        best = greedy(time_per_value)(schedule, rng)
        price = schedule.value(best) / max(schedule.deadlines[0], 1) / 2

        def loss(offer: tuple[RescueState, int]) -> tuple[float, float]:
            state, victim = offer
            arrival = state.time + schedule.travel[state.at][victim]
            return price * arrival - schedule.value([*state.order, victim]), rng.random()

        kept = [schedule.start]
        while offers := [(state, victim) for state in kept for victim in state.open]:
            distinct: dict[tuple[frozenset[int], int], tuple[RescueState, int]] = {}
            for state, victim in sorted(offers, key=loss):
                distinct.setdefault((frozenset(state.order), victim), (state, victim))
            kept = [schedule.after(*offer) for offer in islice(distinct.values(), width)]
            best = max(best, *(state.order for state in kept), key=schedule.value)
        return best

    return search


def restarts(plan: Planner, count: int) -> Planner:
    return lambda schedule, rng: max(
        (plan(schedule, rng) for _ in range(count)), key=schedule.value
    )
