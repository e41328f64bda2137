"""The best long plan, by the integer program for a tour in which stops may be left out.

A victim is urgent if their deadline can bind. Every way to begin a plan that ends at an urgent
victim is listed, and becomes one more leg from the base. The rest of the trip has only the time
limit to meet. Where the openings are too many, the deadlines are left out and checked afterwards.
"""

import math
from itertools import compress, islice
from random import Random

import numpy as np

from ..tour.branching import BranchAndCut, Program
from ..tour.cuts import WHOLE, Legs, Mask
from ..tour.heuristics import CostMatrix, Order, iterated_search, relabelled
from ..tour.solver import MAX_KICKS
from .heuristics import RescueState, Schedule

MAX_OPENINGS = 20_000
ORDERS_TRIED = 30
FIRST_GAP = 0.2
"""How far below the linear bound a plan is first looked for, in victims of the mean value."""


def openings(schedule: Schedule, urgent: set[int]) -> list[RescueState] | None:
    """For each set of victims and urgent one to end on, the fastest way to begin a plan."""
    found: list[RescueState] = []
    layer, tried = [schedule.start], 0
    while layer:
        fastest: dict[tuple[frozenset[int], int], RescueState] = {}
        for state in sorted(layer, key=lambda each: each.time):
            wanted = urgent.intersection(state.open)
            for victim in state.open if wanted else ():
                arrival = state.time + schedule.travel[state.at][victim]
                if any(arrival <= schedule.latest[victim][each] for each in wanted):
                    key = frozenset(state.order), victim
                    if key not in fastest or arrival < fastest[key].time:
                        fastest[key] = schedule.after(state, victim)
            if tried + len(fastest) > MAX_OPENINGS:
                return None
        layer, tried = list(fastest.values()), tried + len(fastest)
        found += (state for state in layer if state.at in urgent)
    return found


class Orienteering:
    """Plans of fewer than two victims are not considered."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self._stops = schedule, [0, *schedule.start.open]
        spare = schedule.deadlines[0] - schedule.stops.costs[:, 0]
        urgent = {k for k in schedule.start.open if schedule.deadlines[k] < spare[k]}
        if (listed := openings(schedule, urgent)) is None:
            listed, urgent = [], set()
        self._openings, self._program = listed, _program(schedule, self._stops, urgent, listed)

    def best_order(self) -> Order | None:
        """`None` also if the best trip misses a deadline that was left out."""
        if (best := self._best(self._program)) is None:
            return None
        size = len(self._stops)
        taken = compress(self._openings, best[-size - len(self._openings) : -size])
        opening = next(taken, self._schedule.start)
        rest = [stop for stop in compress(self._stops, best[-size:]) if stop not in opening.order]
        return _completed(self._schedule, opening, rest)

    def profitable_time(self, price: float) -> float | None:
        """The time of the trip that saves the most, less `price` for each unit of its time."""
        times = self._program.rows[0]
        best = self._best(self._program._replace(loss=self._program.loss + price * times))
        return None if best is None else math.fsum(times[best].tolist())

    def _best(self, program: Program) -> Mask | None:
        """The work grows steeply with the gap, so it starts small."""
        search, total = BranchAndCut(program), self._schedule.value(self._stops)
        gap = FIRST_GAP * total / len(self._stops)
        while (best := search.best(search.bound + gap, WHOLE)) is None and gap < total:
            gap *= 2
        return best


def _completed(schedule: Schedule, opening: RescueState, rest: list[int]) -> Order | None:
    """The first order of the rest, among those of a seeded local search, that is in time."""
    costs = schedule.stops.costs
    # The rest is a round trip from a stop that is left like the opening's end, and entered like
    # the base.
    table = costs[np.ix_(rest, rest)]
    table[0, 1:] = costs[opening.at, rest[1:]]

    def in_time(table: CostMatrix) -> Order:
        orders = islice(iterated_search(table), MAX_KICKS)
        return next((it for cost, it in orders if opening.time + cost <= schedule.due[0]), [0])

    rng = Random(0)
    for _ in range(ORDERS_TRIED):
        if len(found := relabelled(in_time, table, rng)) < len(rest):
            break
        order = [rest[each] for each in found[1:]]
        for way in (order, order[::-1]):
            if schedule.return_time(opening.order + way):
                return opening.order + way
    return None


def _program(
    schedule: Schedule, stops: list[int], urgent: set[int], listed: list[RescueState]
) -> Program:
    """The last legs are the openings. Its rows hold the time limit, allow one opening, keep the
    stops that it passes from a second visit, and leave the urgent ones to the openings."""
    costs, size = schedule.stops.costs[np.ix_(stops, stops)], len(stops)
    plain, place = Legs.between(costs), {stop: index for index, stop in enumerate(stops)}
    ends = np.array([place[each.at] for each in listed], int)
    # The first legs lead from the base to each other stop.
    prices = plain.prices[ends - 1] + [each.time for each in listed] - costs[0, ends]
    legs = Legs(
        size,
        np.r_[plain.tails, 0 * ends],
        np.r_[plain.heads, ends],
        np.r_[plain.prices, prices],
        plain.directed,
    )
    passed, ended = np.zeros((2, size, len(legs.prices)))
    for leg, opening in enumerate(listed, len(plain.prices)):
        passed[[place[each] for each in opening.order[:-1]], leg] = 1
        ended[place[opening.at], leg] = 1
    # Noise that adds up to less than 1 settles ties, so the plan does not depend on the solver.
    noise = np.random.RandomState(0).random_sample(size + len(legs.prices)) / (size + 1)
    values = np.array(schedule.values)[stops] + noise[:size]
    gains = np.r_[values @ passed + ended.sum(axis=0) * noise[size:], values]
    is_urgent, visits = np.isin(stops, list(urgent)), np.eye(size)
    rows = np.block([
        [legs.prices, np.zeros(size)],
        [ended.sum(axis=0), np.zeros(size)],
        [passed, visits],
        [-ended[is_urgent], visits[is_urgent]],
    ])  # fmt: skip
    most = np.r_[schedule.due[0], 1, np.ones(size), np.zeros(len(urgent))]
    return Program(legs, -gains, np.arange(size) == 0, rows, most)
