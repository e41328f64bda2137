"""`rescue-v2`: its maker and its baselines."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from gridplan import TaskError
from gridplan._grading.json_text import dumps
from gridplan._kinds.geo.rescue import Rescue, value_saved
from gridplan_builder._tasks.maker import Solution
from .. import victims
from ..rescue import MAKER as FIRST_VERSION
from ..rescue import NOBODY_TO_SAVE
from ..shared.grid_search import path_solution
from ..tour.solver import Order
from ..victims import Planner, Schedule
from .solver import best_order

VICTIMS_BY_DIFFICULTY = (4, 8, 16, 32)


def solution(schedule: Schedule, order: Order) -> Solution:
    return path_solution(schedule.stops.round_trip(order), schedule.value(order), "value")


def best_value(problem: Rescue, schedule: Schedule, orders: Iterable[Order]) -> int:
    """A path may save more than its order names, by crossing other victims' cells."""
    paths = map(schedule.stops.round_trip, orders)
    return max((value_saved(problem, path) for path in paths), default=0)


def solve(problem: Rescue) -> Solution:
    schedule = Schedule(problem)
    if (order := best_order(schedule, victims.best_insertion(schedule))) is None:
        raise TaskError(NOBODY_TO_SAVE)
    return solution(schedule, order)


def _policy(plan: Planner) -> Callable[[Rescue], str]:
    def answer(problem: Rescue) -> str:
        schedule = Schedule(problem)
        return dumps({"path": schedule.stops.round_trip(plan(schedule))})

    return answer


FILTERS: Mapping[str, Planner] = {
    "nearest neighbour": victims.greedy(victims.nearest),
    "earliest deadline": victims.greedy(victims.most_urgent),
    "best value for time": victims.greedy(victims.time_per_value),
    "two-ply greedy": victims.greedy(victims.two_ply_time_per_value),
    "best insertion": victims.best_insertion,
    "Or-opt": victims.improved(victims.greedy(victims.time_per_value)),
}

MAKER = replace(
    FIRST_VERSION,
    solve=solve,
    difficulty=lambda problem, _: 1 + bisect_left(VICTIMS_BY_DIFFICULTY, len(problem.victims)),
    baselines={
        **{name: _policy(plan) for name, plan in FILTERS.items()},
        "highest value": _policy(victims.greedy(lambda plan, _, victim: -plan.values[victim])),
        "least time to spare": _policy(
            victims.greedy(lambda plan, state, victim: plan.latest[state.at][victim])
        ),
    },
    guess=lambda problem, rng: _policy(victims.greedy(lambda *_: rng.random()))(problem),
)
