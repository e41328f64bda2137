"""A rescue as numbered stops, for its solver and its baselines."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gridplan._kinds.geo.rescue import Rescue
from gridplan._kinds.geo.shared.judge import TOLERANCE
from gridplan_builder._kinds.geo.shared.grid_search import stops_of


class State(NamedTuple):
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
        """When one must reach a stop at the latest, to save its victim and still get back."""
        self.latest: list[list[float]] = np.maximum(self.due - costs, -1).tolist()
        """When one must leave a stop for another at the latest."""
        self.start = self.after(State(0, 0, range(len(costs))), 0)

    def after(self, state: State, stop: int) -> State:
        time, latest = state.time + self.travel[state.at][stop], self.latest[stop]
        return State(stop, time, [k for k in state.open if k != stop and time <= latest[k]])

    def greedy(self, state: State, rank: "Rank") -> list[int]:
        """Always to the victim who ranks lowest of those who can still be saved."""
        order = []
        while state.open:
            order.append(min(state.open, key=partial(rank, self, state)))
            state = self.after(state, order[-1])
        return order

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


Rank = Callable[[Schedule, State, int], float]


def nearest(schedule: Schedule, state: State, victim: int) -> float:
    return schedule.travel[state.at][victim]


def most_urgent(schedule: Schedule, _: State, victim: int) -> float:
    return schedule.deadlines[victim]
