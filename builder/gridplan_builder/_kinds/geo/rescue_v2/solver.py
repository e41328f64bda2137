"""The best order of victims, proved by label setting or by HiGHS.

Label setting's effort grows steeply with the length of the plan. So for a long plan an integer
program first finds the best round trip without deadlines, which is optimal if it meets them.
"""

from random import Random
from time import monotonic

import numpy as np

from gridplan_builder._tasks.search import TooLarge
from ..tour.heuristics import Order
from ..victims import Schedule, best_insertion, greedy, most_urgent, nearest
from .labels import better_order
from .orienteering import Orienteering

MAX_SECONDS = 60
LONGEST_SEARCHED = 14
GAP = 12
"""How far below the linear bound a long plan is first looked for."""


def best_order(schedule: Schedule) -> Order:
    """Empty if nobody can be saved. Raises `TooLarge` past the limits of effort."""
    plans = best_insertion, greedy(nearest), greedy(most_urgent)
    known = max((plan(schedule, Random(0)) for plan in plans), key=schedule.value)
    if len(known) == len(schedule.start.open):
        return known
    if len(known) > LONGEST_SEARCHED and (order := _best_trip(schedule)):
        return order
    return better_order(schedule, schedule.value(known) - 1) or known


def _best_trip(schedule: Schedule) -> Order | None:
    stops = [0, *schedule.start.open]
    costs, values = schedule.stops.costs[np.ix_(stops, stops)], [schedule.values[k] for k in stops]
    program = Orienteering(costs, values, schedule.due[0], monotonic() + MAX_SECONDS)
    gap = GAP
    try:
        while not (trips := program.best(gap)):
            gap *= 2
    except TimeoutError:
        raise TooLarge(MAX_SECONDS, "seconds") from None
    order = [stops[each] for each in trips[0]._replace(time=schedule.due[0]).order(costs) or ()]
    if schedule.value(order) < max(values):
        return None
    return next((way for way in (order, order[::-1]) if schedule.return_time(way)), None)
