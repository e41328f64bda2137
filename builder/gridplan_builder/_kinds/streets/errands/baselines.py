"""Cheap ways to plan a day. One that finds no plan says that there is none."""

from collections.abc import Set
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise, permutations
from random import Random

import numpy as np

from gridplan._grading.json_text import dumps
from gridplan._kinds.streets.errands import HOME, Day
from gridplan_builder._tasks.maker import Policy, Randomised
from .solver import NEVER, Integers, Schedule, Timetable

PENALTY = 2**12
"""For a missed errand or a broken order. It exceeds every time, so a cost holds both."""


def answer_of(schedule: Schedule | None) -> str:
    return dumps({"stops": schedule and schedule.stops})


def guess(day: Day, rng: Random) -> str:
    order = rng.sample(day.errands, len(day.errands))
    return dumps({"stops": [rng.choice(day.places_of(errand.category)) for errand in order]})


def ready_places(day: Day, done: Set[int]) -> list[int]:
    """The places that may come after these errands."""
    blocked = done | {second for first, second in day.before if first not in done}
    return [place for place, errand in day.errand_at.items() if errand not in blocked]


def nearest_first(day: Day, rng: Random) -> str:
    """Goes to the place where the next errand can start soonest."""
    here, time, stops = HOME, day.leave, list[int]()
    for _ in day.errands:
        starts = [
            (start, rng.random(), place)
            for place in ready_places(day, {day.errand_at[stop] for stop in stops})
            if (start := day.earliest_start(place, time + day.travel[here][place])) is not None
        ]
        if not starts:
            return answer_of(None)
        time, _, here = min(starts)
        time += day.errands[day.errand_at[here]].minutes
        stops.append(here)
    return dumps({"stops": stops})


def beam(width: int, day: Day, rng: Random) -> str:
    return answer_of(Timetable(day).search(width=width, rng=rng))


def local_search(starts: int, day: Day, rng: Random) -> str:
    """From random orders, moves one errand at a time. Each order gets its best places."""
    costs, size = _OrderCosts(Timetable(day)), len(day.errands)
    found = []
    for _ in range(starts):
        order, cost = np.array(rng.sample(range(size), size)), np.inf
        while True:
            neighbours = order[_moves(size)]
            totals = costs(neighbours)
            if totals.min() >= cost:
                break
            order, cost = neighbours[totals.argmin()], totals.min()
        found.append((cost, order.tolist()))
    _, best = min(found)
    in_order = [*day.before, *pairwise(best)]
    return answer_of(Timetable(replace(day, before=in_order)).search())


@cache
def _moves(size: int) -> Integers:
    """Each way to move one item of a list, and leaving it as it is."""
    orders = {tuple(range(size))}
    for source, target in permutations(range(size), 2):
        order = list(range(size))
        order.insert(target, order.pop(source))
        orders.add(tuple(order))
    return np.array(sorted(orders))


class _OrderCosts:
    """The minute of return for many orders at once, with penalties for what they break."""

    def __init__(self, timetable: Timetable) -> None:
        self._day, self._travel = timetable.day, timetable.travel.astype(np.int32)
        most = max(map(len, timetable.places))
        self._places = np.array([np.resize(places, most) for places in timetable.places])
        arrivals = np.arange(PENALTY)
        finish = timetable.finish[:, arrivals.clip(max=NEVER)]
        self._spent = np.where(finish == NEVER, PENALTY, finish - arrivals)

    def __call__(self, orders: Integers) -> Integers:
        here = np.full((len(orders), 1), HOME)
        costs = np.full((len(orders), 1), self._day.leave)
        for errands in orders.T:
            there = self._places[errands]
            arrivals = (costs.T[:, :, None] + self._travel[here.T[:, :, None], there]).min(axis=0)
            here, costs = there, arrivals + self._spent[there, arrivals % PENALTY]
        positions = orders.argsort(axis=1)
        broken = sum(positions[:, a] > positions[:, b] for a, b in self._day.before)
        return np.asarray((costs + self._travel[here, HOME]).min(axis=1) + PENALTY * broken)


SEARCHES = "local search", "local search with 20 restarts", "beam of 10", "beam of 50"
BASELINES: dict[str, Policy[Day]] = {
    "nearest first": Randomised(nearest_first),
    "local search": Randomised(partial(local_search, 1)),
    "local search with 20 restarts": Randomised(partial(local_search, 20)),
    "beam of 10": Randomised(partial(beam, 10)),
    "beam of 50": Randomised(partial(beam, 50)),
    "always impossible": lambda _: answer_of(None),
}
