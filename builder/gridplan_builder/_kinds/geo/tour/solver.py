"""The cheapest order of stops, proved by HiGHS.

Which of several cheapest orders HiGHS returns may change with its version, so only its cost is
used. The order is the first at that cost that a seeded local search meets.
"""

import math
from collections.abc import Iterator
from itertools import islice
from time import monotonic

import numpy as np

from gridplan_builder._kinds.geo.tour.heuristics import Costs, Order, iterated_search, rounding
from gridplan_builder._kinds.geo.tour.legs import (
    DOUBT,
    INFEASIBLE,
    SLIGHT,
    Group,
    Legs,
    highs_options,
)
from gridplan_builder._tasks.search import too_large

MAX_KICKS = 100_000
MAX_SECONDS = 120


def cheapest_order(costs: Costs) -> Order:
    """Raises `TaskError` past the limits of effort."""
    search = iterated_search(costs)
    # A good tour to begin with lets the solver rule out most legs.
    *_, (known, _) = islice(search, 1 + len(costs) // 2)
    least = least_cost(costs, known)
    for cost, order in islice(search, MAX_KICKS):
        if cost <= least + rounding(least):
            return order
    raise too_large(MAX_KICKS, "tours")


def least_cost(costs: Costs, known: float) -> float:
    """Given the cost of some tour: Dantzig, Fulkerson and Johnson's program, with a cut added for
    each subtour that appears, first in fractions and then in whole legs."""
    from scipy.optimize import linprog

    size = len(costs)
    if size < 3:
        return known
    legs = Legs.between(costs)
    # With whole costs, a cheaper tour is cheaper by 1.
    ceiling = known + DOUBT + 1e-9 * known - float((costs == costs.round()).all())
    cuts: list[Group] = []
    whole, deadline = False, monotonic() + MAX_SECONDS
    while len(legs.prices) >= size:
        inside = np.array(cuts, bool).reshape(-1, size)
        found = linprog(
            legs.prices,
            legs.among(inside),
            inside.sum(axis=1) - 1,
            legs.degrees,
            np.full(len(legs.degrees), legs.wanted),
            bounds=(0, 1),
            integrality=int(whole),
            options=highs_options(whole, deadline),
        )
        if found.status == INFEASIBLE or (found.success and found.fun > ceiling):
            break
        if not found.success:
            raise too_large(MAX_SECONDS, "seconds")
        broken = list(_subtours(legs, found.x))
        if not broken and abs(found.x - found.x.round()).max() < 1e-6:
            return min(known, math.fsum(legs.prices[found.x > 0.5].tolist()))
        if not whole:
            # A leg whose reduced cost exceeds the gap is in no cheaper tour.
            legs = legs.only(found.fun + found.lower.marginals <= ceiling)
        cuts += broken
        whole = whole or not broken
    return known


def _subtours(legs: Legs, used: Costs) -> Iterator[Group]:
    """Groups of stops with too many legs among them."""
    for inside, among in legs.groups(used):
        count = int(inside.sum())
        if among > count - 1 + SLIGHT:
            yield inside if 2 * count <= legs.size else ~inside
