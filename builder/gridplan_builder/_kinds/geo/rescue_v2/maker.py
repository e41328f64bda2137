"""`rescue-v2`: its maker and its baselines."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from random import Random

from gridplan import TaskError
from gridplan._grading.json_text import dumps
from gridplan._kinds.geo.rescue import Rescue
from gridplan_builder._tasks.maker import Randomised, Solution
from ..rescue import MAKER as FIRST_VERSION
from ..rescue import NOBODY_TO_SAVE
from ..shared.grid_search import path_solution
from ..tour.heuristics import Order
from . import heuristics
from .heuristics import Planner, Schedule, greedy, improved, in_any_order
from .solver import best_order

VICTIMS_BY_DIFFICULTY = (4, 8, 16, 32)


def solution(schedule: Schedule, order: Order) -> Solution:
    return path_solution(schedule.stops.round_trip(order), schedule.value(order), "value")


def solve(problem: Rescue) -> Solution:
    schedule = Schedule(problem)
    if not (order := best_order(schedule)):
        raise TaskError(NOBODY_TO_SAVE)
    return solution(schedule, order)


def _answer_by(plan: Planner, problem: Rescue, rng: Random) -> str:
    schedule = Schedule(problem)
    return dumps({"path": schedule.stops.round_trip(plan(schedule, rng))})


FILTERS: Mapping[str, Planner] = {
    "nearest neighbour": greedy(heuristics.nearest),
    "earliest deadline": greedy(heuristics.most_urgent),
    "best value for time": greedy(heuristics.time_per_value),
    "two-ply greedy": greedy(heuristics.two_ply_time_per_value),
    "best insertion": heuristics.best_insertion,
    "Or-opt": improved(greedy(heuristics.time_per_value)),
}
_OTHERS: Mapping[str, Planner] = {
    "highest value": greedy(lambda plan, _, victim: -plan.values[victim]),
    "least time to spare": greedy(lambda plan, state, k: plan.latest[state.at][k]),
    "Or-opt with 20 restarts": heuristics.restarts(improved(in_any_order), 20),
    "beam of 10": heuristics.beam(10),
    "beam of 50": heuristics.beam(50),
}

MAKER = replace(
    FIRST_VERSION,
    solve=solve,
    difficulty=lambda problem, _: 1 + bisect_left(VICTIMS_BY_DIFFICULTY, len(problem.victims)),
    baselines={
        name: Randomised(partial(_answer_by, plan)) for name, plan in {**FILTERS, **_OTHERS}.items()
    },
    searches=("beam of 10", "beam of 50", "Or-opt with 20 restarts"),
    guess=partial(_answer_by, in_any_order),
)
