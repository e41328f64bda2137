"""`rescue-v2`: its maker and its baselines."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations

from gridplan import TaskError
from gridplan._grading import dumps
from gridplan._kinds.geo.rescue import Rescue
from gridplan_builder._kinds.geo.rescue import MAKER as FIRST_VERSION
from gridplan_builder._kinds.geo.rescue import NOBODY_TO_SAVE
from gridplan_builder._kinds.geo.rescue_v2.schedule import (
    Rank,
    Schedule,
    State,
    most_urgent,
    nearest,
)
from gridplan_builder._kinds.geo.rescue_v2.solver import best_order
from gridplan_builder._kinds.geo.shared import path_solution
from gridplan_builder._tasks import Solution

VICTIMS_BY_DIFFICULTY = (4, 8, 16, 32)

Order = list[int]
Planner = Callable[[Schedule], Order]


def solution(schedule: Schedule, order: Order) -> Solution:
    return path_solution(schedule.stops.round_trip(order), schedule.value(order), "value")


def solve(problem: Rescue) -> Solution:
    schedule = Schedule(problem)
    if (order := best_order(schedule, max(schedule.value(best_insertion(schedule)), 1))) is None:
        raise TaskError(NOBODY_TO_SAVE)
    return solution(schedule, order)


def _greedy(rank: Rank) -> Planner:
    return lambda schedule: schedule.greedy(schedule.start, rank)


def _time_for_value(schedule: Schedule, state: State, victim: int) -> float:
    return schedule.travel[state.at][victim] / schedule.values[victim]


def _time_for_two_values(schedule: Schedule, state: State, victim: int) -> float:
    first, onward = schedule.travel[state.at][victim], schedule.travel[victim]
    return min(
        (
            (first + onward[each]) / schedule.value([victim, each])
            for each in schedule.after(state, victim).open
        ),
        default=_time_for_value(schedule, state, victim),
    )


def _return_time(schedule: Schedule, order: Order) -> float | None:
    """`None` if the order misses a deadline or the time limit."""
    at, time = 0, 0.0
    for victim in order:
        if time > schedule.latest[at][victim]:
            return None
        at, time = victim, time + schedule.travel[at][victim]
    return time + schedule.travel[at][0]


def _insertions(schedule: Schedule, order: Order) -> Iterator[tuple[int, Order]]:
    for victim in schedule.start.open:
        if victim not in order:
            yield from (
                (victim, [*order[:at], victim, *order[at:]]) for at in range(len(order) + 1)
            )


def best_insertion(schedule: Schedule) -> Order:
    """Adds, wherever they fit, the victims who bring the most value for the time that they add."""
    order, back = list[int](), 0.0
    while options := [
        ((time - back) / schedule.values[victim], time, longer)
        for victim, longer in _insertions(schedule, order)
        if (time := _return_time(schedule, longer)) is not None
    ]:
        _, back, order = min(options)
    return order


def _changes(schedule: Schedule, order: Order) -> Iterator[Order]:
    """One victim added, exchanged for another or moved (Or-opt), or a stretch reversed (2-opt)."""
    yield from (longer for _, longer in _insertions(schedule, order))
    for at in range(len(order)):
        yield from (other for _, other in _insertions(schedule, order[:at] + order[at + 1 :]))
    for first, last in combinations(range(len(order)), 2):
        yield order[:first] + order[first : last + 1][::-1] + order[last + 1 :]


def _improved(plan: Planner) -> Planner:
    """Takes changes that save more, or as much in less time, for as long as there is one."""

    def search(schedule: Schedule) -> Order:
        def rank(order: Order) -> tuple[int, float]:
            time = _return_time(schedule, order)
            return (-1, 0) if time is None else (schedule.value(order), -round(time, 7))

        order = plan(schedule)
        while rank(better := max(_changes(schedule, order), key=rank, default=order)) > rank(order):
            order = better
        return order

    return search


def _policy(plan: Planner) -> Callable[[Rescue], str]:
    def answer(problem: Rescue) -> str:
        schedule = Schedule(problem)
        return dumps({"path": schedule.stops.round_trip(plan(schedule))})

    return answer


FILTERS: Mapping[str, Planner] = {
    "nearest neighbour": _greedy(nearest),
    "earliest deadline": _greedy(most_urgent),
    "best value for time": _greedy(_time_for_value),
    "two-ply greedy": _greedy(_time_for_two_values),
    "best insertion": best_insertion,
    "Or-opt": _improved(_greedy(_time_for_value)),
}

MAKER = replace(
    FIRST_VERSION,
    solve=solve,
    difficulty=lambda problem, _: 1 + bisect_left(VICTIMS_BY_DIFFICULTY, len(problem.victims)),
    baselines={
        **{name: _policy(plan) for name, plan in FILTERS.items()},
        "highest value": _policy(_greedy(lambda plan, _, victim: -plan.values[victim])),
        "least time to spare": _policy(
            _greedy(lambda plan, state, victim: plan.latest[state.at][victim])
        ),
    },
    guess=lambda problem, rng: _policy(_greedy(lambda *_: rng.random()))(problem),
)
