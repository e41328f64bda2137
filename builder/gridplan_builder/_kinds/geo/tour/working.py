"""A tour worked out: every order if they are few, and else a bound and local search."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from gridplan._grading.answers import read_object
from gridplan._grading.rules import Task
from gridplan._kinds.geo.shared.grid import path_of
from gridplan._kinds.geo.shared.judge import TOLERANCE
from gridplan._kinds.geo.tour import Tour
from gridplan_builder._kinds.geo.shared.grid_search import stops_of
from gridplan_builder._kinds.geo.shared.working import (
    cost_table,
    numbering,
    round_trip_name,
    stops_met,
)
from gridplan_builder._kinds.geo.tour.heuristics import Costs, cost_of, exchanges, nearest_neighbour
from gridplan_builder._tasks.maker import Working
from gridplan_builder._tasks.worked import figure

MOST_TRIED, MOST_TABLED = 4, 18


def working(task: Task[Tour]) -> Working:
    problem = task.problem
    stops = stops_of(problem.ground, (problem.base, *problem.sites))
    costs, few = stops.costs, len(problem.sites) <= MOST_TRIED
    best = round_trip_name(stops_met(stops, path_of(read_object(task.answer))))
    tried = _every_order(costs) if few else _local_search(costs, task.optimum)
    proof = (
        "That is the least of all the orders."
        if few
        else "An integer program, not shown here, proves that no tour is cheaper."
    )
    return Working(
        numbering(stops),
        (step for part in (cost_table(stops, MOST_TABLED), tried) for step in part),
        f"I take {best}, which costs {figure(task.optimum)}. {proof}",
    )


def _every_order(costs: Costs) -> Iterator[str]:
    for order in permutations(range(1, len(costs))):
        yield f"{round_trip_name(order)} costs {figure(cost_of(costs, [0, *order]))}."


def _local_search(costs: Costs, optimum: float) -> Iterator[str]:
    bound = (costs + np.diag([np.inf] * len(costs))).min(axis=1).sum()
    yield f"Each stop must be left, so a tour costs at least its cheapest exits: {figure(bound)}."
    orders = [first := nearest_neighbour(costs), *exchanges(costs, first)]
    for order in orders:
        how = "Nearest neighbour" if order is first else "Exchange"
        yield f"{how}: {round_trip_name(order[1:])} costs {figure(cost_of(costs, order))}."
    yield "No reversed stretch or moved run of up to three stops improves on that."
    if cost_of(costs, orders[-1]) > optimum + TOLERANCE:
        yield "A longer search, not shown here, does."
