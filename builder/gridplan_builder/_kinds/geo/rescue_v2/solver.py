"""The best order of victims, by whichever proof suits the rescue.

A search's effort grows steeply with the length of the plan. So a long plan is first sought as the
best round trip with no deadlines, which is the best rescue too if it happens to meet them.
"""

from time import monotonic

import numpy as np

from gridplan_builder._kinds.geo.rescue_v2.orienteering import Orienteering
from gridplan_builder._kinds.geo.rescue_v2.search import searched_order
from gridplan_builder._kinds.geo.victims.heuristics import Order
from gridplan_builder._kinds.geo.victims.schedule import Schedule
from gridplan_builder._tasks.search import too_large

MAX_SECONDS = 60
LONGEST_SEARCHED = 14
GAP = 12
"""How far below the linear bound a long plan is first looked for."""


def best_order(schedule: Schedule, known: Order) -> Order | None:
    """`known` is any plan. Raises `TaskError` if the proof takes too long."""
    deadline, least = monotonic() + MAX_SECONDS, max(schedule.value(known), 1)
    try:
        order = _best_trip(schedule, deadline) if is_long(schedule, known) else None
        return order or searched_order(schedule, least, deadline)
    except TimeoutError:
        raise too_large(MAX_SECONDS, "seconds") from None


def is_long(schedule: Schedule, plan: Order) -> bool:
    """A plan that saves everyone needs no proof."""
    return LONGEST_SEARCHED < len(plan) < len(schedule.start.open)


def _best_trip(schedule: Schedule, deadline: float) -> Order | None:
    stops = [0, *schedule.start.open]
    costs, values = schedule.stops.costs[np.ix_(stops, stops)], [schedule.values[k] for k in stops]
    program = Orienteering(costs, values, limit=schedule.due[0], deadline=deadline)
    gap = GAP
    while not (trips := program.best(gap)):
        gap *= 2
    order = [stops[each] for each in trips[0]._replace(time=schedule.due[0]).order(costs) or ()]
    if schedule.value(order) < max(values):
        return None
    return next((way for way in (order, order[::-1]) if schedule.return_time(way)), None)
