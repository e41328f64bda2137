"""The cheapest order of stops, proved by an integer program in HiGHS.

Which of several cheapest orders HiGHS returns may change with its version, so only its cost is
used. The order is the first at that cost that a seeded local search finds.
"""

import math
from collections.abc import Iterator
from itertools import islice
from time import monotonic
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_builder._kinds.geo.tour.heuristics import (
    CostMatrix,
    Order,
    iterated_search,
    tolerance_for,
)
from gridplan_builder._tasks.search import too_large

# Wider than HiGHS's own tolerances, so that a bound is never trusted to its last digits.
SOLVER_TOLERANCE = 1e-4
# A cut that is violated by less is not worth adding.
MIN_VIOLATION = 1e-3
INFEASIBLE = 2
MAX_KICKS = 100_000
MAX_SECONDS = 120

Group = NDArray[np.bool_]
"""Whether each stop belongs."""


class Legs(NamedTuple):
    """The legs between stops, which are the integer program's variables."""

    size: int
    """The number of stops."""
    tails: NDArray[np.intp]
    heads: NDArray[np.intp]
    prices: CostMatrix
    degrees: NDArray[np.bool_]
    """One or two rows for each stop, each marking legs of which a trip through it uses `wanted`."""
    wanted: int

    @staticmethod
    def between(costs: CostMatrix) -> "Legs":
        size, stops = len(costs), np.arange(len(costs))[:, None]
        # Paying for the cell entered makes legs asymmetric, but a trip costs the same both ways.
        uphill = costs - costs.T
        if abs(uphill - (uphill[0] - uphill[0][:, None])).max() <= tolerance_for(costs.max()):
            tails, heads = np.triu_indices(size, 1)
            prices = (costs + costs.T)[tails, heads] / 2
            return Legs(size, tails, heads, prices, (tails == stops) | (heads == stops), 2)
        tails, heads = np.nonzero(stops != stops.T)
        degrees = np.vstack([tails == stops, heads == stops])
        return Legs(size, tails, heads, costs[tails, heads], degrees, 1)

    def only(self, kept: NDArray[np.bool_]) -> "Legs":
        tails, heads, prices = self.tails[kept], self.heads[kept], self.prices[kept]
        return Legs(self.size, tails, heads, prices, self.degrees[:, kept], self.wanted)

    def among(self, groups: Group) -> NDArray[np.bool_]:
        """For each group, the legs with both ends in it."""
        return groups[:, self.tails] & groups[:, self.heads]

    def groups(self, used: CostMatrix) -> Iterator[tuple[Group, float]]:
        """The groups met by joining the most used legs first, each with the use of its own legs.

        Every subtour of an integer solution is among them, and most of a fractional one.
        """
        order = np.flatnonzero(used > 1e-6)
        order = order[np.argsort(-used[order], kind="stable")]
        tails, heads, used = self.tails[order], self.heads[order], used[order]
        group = np.arange(self.size)
        for tail, head in zip(tails.tolist(), heads.tolist(), strict=True):
            if group[tail] != group[head]:
                group[group == group[head]] = group[tail]
                if not (inside := group == group[tail]).all():
                    yield inside, float(used[inside[tails] & inside[heads]].sum())


def highs_options(whole: bool, deadline: float) -> dict[str, float]:
    return {"mip_rel_gap": 0, "presolve": whole, "time_limit": max(deadline - monotonic(), 0)}


def cheapest_order(costs: CostMatrix) -> Order:
    """Raises `TaskError` past the limits of effort."""
    search = iterated_search(costs)
    # A good tour to begin with lets the solver rule out most legs.
    *_, (known, _) = islice(search, 1 + len(costs) // 2)
    least = least_cost(costs, known)
    for cost, order in islice(search, MAX_KICKS):
        if cost <= least + tolerance_for(least):
            return order
    raise too_large(MAX_KICKS, "tours")


def least_cost(costs: CostMatrix, known: float) -> float:
    """The optimum, by Dantzig, Fulkerson and Johnson's program. `known` is the cost of any tour.

    It adds a cut for each subtour: first to the linear relaxation, then to the integer program.
    """
    from scipy.optimize import linprog

    size = len(costs)
    if size < 3:
        return known
    legs = Legs.between(costs)
    # With integer costs, a cheaper tour is cheaper by 1.
    ceiling = known + SOLVER_TOLERANCE + 1e-9 * known - float((costs == costs.round()).all())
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
        violated = list(_subtours(legs, found.x))
        if not violated and abs(found.x - found.x.round()).max() < 1e-6:
            return min(known, math.fsum(legs.prices[found.x > 0.5].tolist()))
        if not whole:
            # A leg whose reduced cost exceeds the gap is in no cheaper tour.
            legs = legs.only(found.fun + found.lower.marginals <= ceiling)
        cuts += violated
        whole = whole or not violated
    return known


def _subtours(legs: Legs, used: CostMatrix) -> Iterator[Group]:
    """Groups of stops with too many legs among them."""
    for inside, among in legs.groups(used):
        count = int(inside.sum())
        if among > count - 1 + MIN_VIOLATION:
            yield inside if 2 * count <= legs.size else ~inside
