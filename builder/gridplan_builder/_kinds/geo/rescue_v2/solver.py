"""The best order of victims, proved by label setting or by HiGHS.

Label setting's effort grows steeply with the length of the plan. So for a long plan an integer
program is tried first.
"""

from random import Random

from ..tour.heuristics import Order
from .heuristics import Schedule, best_insertion, greedy, most_urgent, nearest
from .labels import better_order
from .orienteering import Orienteering

LONGEST_SEARCHED = 14


def best_order(schedule: Schedule) -> Order:
    """Empty if nobody can be saved. Raises `TooLarge` past the limits of effort."""
    plans = best_insertion, greedy(nearest), greedy(most_urgent)
    known = max((plan(schedule, Random(0)) for plan in plans), key=schedule.value)
    if len(known) == len(schedule.start.open):
        return known
    if len(known) > LONGEST_SEARCHED and (order := Orienteering(schedule).best_order()):
        return order
    return better_order(schedule, schedule.value(known) - 1) or known
