"""The cheapest order of stops, proved by HiGHS.

Which of several cheapest orders HiGHS returns may change with its version, so only its cost is
used. The order is the first at that cost that a seeded local search meets.
"""

import math
from collections.abc import Iterator
from itertools import islice
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from gridplan_builder._kinds.geo.tour.heuristics import Costs, Order, iterated_search, rounding
from gridplan_builder._tasks import too_large

MAX_KICKS = 100_000
MAX_SECONDS = 120
# Wider than HiGHS's own tolerances, so that a bound is never trusted to its last digits.
_DOUBT = 1e-4
_INFEASIBLE = 2

Indices = NDArray[np.intp]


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
    tails, heads, prices, degrees, wanted = _legs(costs)
    # With whole costs, a cheaper tour is cheaper by 1.
    ceiling = known + _DOUBT + 1e-9 * known - float((costs == costs.round()).all())
    cuts: list[NDArray[np.bool_]] = []
    whole, deadline = False, monotonic() + MAX_SECONDS
    while len(prices) >= size:
        inside = np.array(cuts, bool).reshape(-1, size)
        found = linprog(
            prices,
            inside[:, tails] & inside[:, heads],
            inside.sum(axis=1) - 1,
            degrees,
            np.full(len(degrees), wanted),
            bounds=(0, 1),
            integrality=int(whole),
            options={
                "mip_rel_gap": 0,
                "presolve": whole,
                "time_limit": max(deadline - monotonic(), 0),
            },
        )
        if found.status == _INFEASIBLE or (found.success and found.fun > ceiling):
            break
        if not found.success:
            raise too_large(MAX_SECONDS, "seconds")
        broken = list(_subtours(size, tails, heads, found.x))
        if not broken and abs(found.x - found.x.round()).max() < 1e-6:
            return min(known, math.fsum(prices[found.x > 0.5].tolist()))
        if not whole:
            # A leg whose reduced cost exceeds the gap is in no cheaper tour.
            kept = found.fun + found.lower.marginals <= ceiling
            tails, heads, prices, degrees = tails[kept], heads[kept], prices[kept], degrees[:, kept]
        cuts += broken
        whole = whole or not broken
    return known


def _legs(costs: Costs) -> tuple[Indices, Indices, Costs, NDArray[np.bool_], int]:
    """Each leg's ends and price, and the sums of legs that must all equal the last number."""
    stops = np.arange(len(costs))[:, None]
    # Paying for the cell entered makes a leg dearer one way, but a whole tour the same both ways.
    uphill = costs - costs.T
    if abs(uphill - (uphill[0] - uphill[0][:, None])).max() <= rounding(costs.max()):
        tails, heads = np.triu_indices(len(costs), 1)
        prices = (costs + costs.T)[tails, heads] / 2
        return tails, heads, prices, (tails == stops) | (heads == stops), 2
    tails, heads = np.nonzero(stops != stops.T)
    return tails, heads, costs[tails, heads], np.vstack([tails == stops, heads == stops]), 1


def _subtours(
    size: int, tails: Indices, heads: Indices, used: Costs
) -> Iterator[NDArray[np.bool_]]:
    """Groups of stops with too many legs among them, met by joining the most used legs first.

    It finds every subtour of a whole solution, and most of a fractional one.
    """
    order = np.flatnonzero(used > 1e-6)
    order = order[np.argsort(-used[order], kind="stable")]
    tails, heads, used, group = tails[order], heads[order], used[order], np.arange(size)
    for tail, head in zip(tails.tolist(), heads.tolist(), strict=True):
        if group[tail] != group[head]:
            group[group == group[head]] = group[tail]
            inside = group == group[tail]
            count = int(inside.sum())
            if count < size and used[inside[tails] & inside[heads]].sum() > count - 1 + 1e-3:
                yield inside if 2 * count <= size else ~inside
