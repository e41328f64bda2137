"""A rescue worked out: every order if they are few, and else some greedy tries."""

from collections.abc import Iterator
from itertools import chain, islice

from gridplan._grading.answers import read_object
from gridplan._grading.rules import Task
from gridplan._kinds.geo.rescue import Rescue, in_time
from gridplan._kinds.geo.shared.grid import path_of
from gridplan_builder._kinds.geo.shared.working import cost_table, numbering, round_trip_name
from gridplan_builder._kinds.geo.victims.heuristics import Order, best_insertion, time_for_value
from gridplan_builder._kinds.geo.victims.schedule import Schedule, State, most_urgent, nearest
from gridplan_builder._tasks.maker import Working
from gridplan_builder._tasks.worked import figure, listed

MOST_TRIED, MOST_TABLED = 40, 14


def working(task: Task[Rescue]) -> Working:
    schedule = Schedule(task.problem)
    orders = list(islice(_full_orders(schedule, schedule.start, []), MOST_TRIED + 1))
    if len(orders) <= MOST_TRIED:
        tries = [("", order) for order in orders]
        heading = "These are all the orders that meet their deadlines and leave time for no more:"
        proof = "No order saves more."
    else:
        ranks = {
            "Nearest": nearest,
            "Most urgent": most_urgent,
            "Best value for time": time_for_value,
        }
        tries = [(f"{k} first: ", schedule.greedy(schedule.start, v)) for k, v in ranks.items()]
        tries.append(("Best insertion: ", best_insertion(schedule)))
        heading = "The orders are too many to list, so I try some rules."
        proof = "An exact search, not shown here, found this plan and proves that none saves more."
    steps = (
        f"{rule}{round_trip_name(order)} saves {schedule.value(order)} "
        f"and is back at {figure(schedule.return_time(order) or 0)}."
        for rule, order in tries
    )
    return Working(
        numbering(schedule.stops),
        chain(cost_table(schedule.stops, MOST_TABLED), [heading], steps),
        f"{_timeline(task)} {proof}",
    )


def _full_orders(schedule: Schedule, state: State, order: Order) -> Iterator[Order]:
    if not state.open:
        yield order
    for victim in state.open:
        yield from _full_orders(schedule, schedule.after(state, victim), [*order, victim])


def _timeline(task: Task[Rescue]) -> str:
    problem, time, saved = task.problem, 0.0, dict[int, str]()
    numbers = {cell: number for number, cell in enumerate(problem.victims, 1)}
    for _, cell, cost in problem.ground.travel(problem.base, path_of(read_object(task.answer))):
        time += cost
        if (victim := problem.victims.get(cell)) and in_time(time, victim.deadline):
            visit = f"{numbers[cell]} at {figure(time)} (due {figure(victim.deadline)})"
            saved.setdefault(numbers[cell], visit)
    return (
        f"My plan reaches {listed(saved.values())}. It saves {task.optimum} and is back at "
        f"{figure(time)}, within the limit of {figure(problem.time_limit)}."
    )
