"""Good orders of victims, found without proof: greedy rules, insertion and local search."""

from collections.abc import Callable, Iterator

import numpy as np

from gridplan_builder._kinds.geo.tour.heuristics import Costs
from gridplan_builder._kinds.geo.victims.schedule import Rank, Schedule, State

Order = list[int]
Planner = Callable[[Schedule], Order]


def greedy(rank: Rank) -> Planner:
    return lambda schedule: schedule.greedy(schedule.start, rank)


def time_for_value(schedule: Schedule, state: State, victim: int) -> float:
    return schedule.travel[state.at][victim] / schedule.values[victim]


def time_for_two_values(schedule: Schedule, state: State, victim: int) -> float:
    first, onward, values = (
        schedule.travel[state.at][victim],
        schedule.travel[victim],
        schedule.values,
    )
    return min(
        (
            (first + onward[each]) / (values[victim] + values[each])
            for each in schedule.after(state, victim).open
        ),
        default=time_for_value(schedule, state, victim),
    )


def _with_one_more(schedule: Schedule, order: Order) -> Costs:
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


def best_insertion(schedule: Schedule) -> Order:
    """Adds, wherever they fit, the victims who bring the most value for the time that they add."""
    order, back, values = list[int](), 0.0, np.maximum(schedule.values, 1)[:, None]
    while (times := _with_one_more(schedule, order)).min() < np.inf:
        victim, place = divmod(int(((times - back) / values).argmin()), len(order) + 1)
        order.insert(place, victim)
        back = times[victim, place]
    return order


def _changes(schedule: Schedule, order: Order) -> Iterator[Order]:
    """One victim added, exchanged for another or moved (Or-opt), or a stretch reversed (2-opt)."""
    values = np.array(schedule.values)
    for rest in (order, *(order[:at] + order[at + 1 :] for at in range(len(order)))):
        times = _with_one_more(schedule, rest)
        soonest = times.min(axis=1)
        victim = int(np.lexsort((soonest, -values * (soonest < np.inf)))[0])
        if soonest[victim] < np.inf:
            place = int(times[victim].argmin())
            yield [*rest[:place], victim, *rest[place:]]
    stops = [0, *order, 0]
    table = schedule.stops.costs[np.ix_(stops, stops)]
    legs, inner = table.diagonal(1), table[1:-1, 1:-1]
    # The last terms stand for the stretch itself, which is dearer one way.
    added = table[:-2, 1:-1] + table[1:-1, 2:] - legs[:-1, None] - legs[1:] + inner.T - inner
    for first, last in np.argwhere(np.triu(added < 0, 1)).tolist():
        yield order[:first] + order[first : last + 1][::-1] + order[last + 1 :]


def improved(plan: Planner) -> Planner:
    """Takes changes that save more, or as much in less time, for as long as there is one."""

    def search(schedule: Schedule) -> Order:
        def rank(order: Order) -> tuple[int, float]:
            time = schedule.return_time(order)
            return (-1, 0) if time is None else (schedule.value(order), -round(time, 7))

        order = plan(schedule)
        while rank(better := max(_changes(schedule, order), key=rank, default=order)) > rank(order):
            order = better
        return order

    return search
