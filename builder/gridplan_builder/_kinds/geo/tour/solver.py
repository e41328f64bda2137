"""The cheapest order of stops, proved by branch and cut over HiGHS's linear programs.

Which of several cheapest orders the proof meets may change with HiGHS's version, so only its cost
is used. The order is the first at that cost that a seeded local search finds.
"""

import math
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, islice
from time import monotonic
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_builder._tasks.search import TooLarge
from .heuristics import CostMatrix, Order, iterated_search, tolerance_for

# Wider than HiGHS's own tolerances, so that a bound is never trusted to its last digits.
SOLVER_TOLERANCE = 1e-4
# A cut that is violated by less is not worth adding.
MIN_VIOLATION = 1e-3
WHOLE = 1e-6
"""How near to 0 or 1 a leg's use must be to count as a whole number."""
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
    *_, (known, _) = islice(search, 1 + len(costs))
    least = least_cost(costs, known)
    for cost, order in islice(search, MAX_KICKS):
        if cost <= least + tolerance_for(least):
            return order
    raise TooLarge(MAX_KICKS, "tours")


class Cut(NamedTuple):
    """No tour uses more than `most` of the legs between the marked pairs of stops."""

    pairs: NDArray[np.bool_]
    most: int


def least_cost(costs: CostMatrix, known: float) -> float:
    """The optimum, by Dantzig, Fulkerson and Johnson's program. `known` is the cost of any tour.

    A branch holds the legs that it allows and those that it forces. The lowest bound goes first.
    HiGHS's own integer search takes several times as long, and cannot be interrupted.
    """
    from scipy.optimize import linprog

    if (size := len(costs)) < 4:
        return known
    # With integer costs, a cheaper tour is cheaper by 1. Otherwise a tie is not worth a branch.
    gain = 1 - SOLVER_TOLERANCE if (costs == costs.round()).all() else tolerance_for(known)
    legs, cuts, order = Legs.between(costs), list[Cut](), count(0, -1)
    branches = [(-math.inf, next(order), legs, np.zeros(len(legs.prices), bool))]
    deadline = monotonic() + MAX_SECONDS
    while branches and branches[0][0] <= known - gain:
        *_, legs, forced = heappop(branches)
        if len(legs.prices) < size:
            continue
        found = linprog(
            legs.prices,
            np.array([cut.pairs[legs.tails, legs.heads] for cut in cuts]) if cuts else None,
            [cut.most for cut in cuts] or None,
            legs.degrees,
            np.full(len(legs.degrees), legs.wanted),
            bounds=np.c_[forced, np.ones(len(forced))],
            options=highs_options(False, deadline),
        )
        if found.status == INFEASIBLE or (found.success and found.fun > known - gain):
            continue
        if not found.success:
            raise TooLarge(MAX_SECONDS, "seconds")
        # A leg whose reduced cost exceeds the gap cannot change in a cheaper tour.
        gap = known - gain - found.fun + SOLVER_TOLERANCE
        kept = forced | (found.lower.marginals <= gap)
        forced = (forced | (-found.upper.marginals > gap))[kept]
        legs, used = legs.only(kept), found.x[kept]
        if violated := [*_subtours(legs, used), *_blossoms(legs, used)]:
            cuts += violated
            heappush(branches, (found.fun, next(order), legs, forced))
        elif (doubt := np.minimum(used, 1 - used)).max() < WHOLE:
            known = min(known, math.fsum(legs.prices[used > 0.5].tolist()))
        else:
            weights = np.where(doubt < WHOLE, -1, doubt * legs.prices)
            other = np.arange(len(used)) != weights.argmax()
            heappush(branches, (found.fun, next(order), legs.only(other), forced[other]))
            heappush(branches, (found.fun, next(order), legs, forced | ~other))
    return known


def _subtours(legs: Legs, used: CostMatrix) -> Iterator[Cut]:
    """Groups of stops with too many legs among them."""
    for inside, among in legs.groups(used):
        if among > inside.sum() - 1 + MIN_VIOLATION:
            smaller = inside if 2 * inside.sum() <= legs.size else ~inside
            yield Cut(np.outer(smaller, smaller), int(smaller.sum()) - 1)


def _blossoms(legs: Legs, used: CostMatrix) -> Iterator[Cut]:
    """Edmonds's cuts: groups joined by partly used legs, left by an odd number of whole legs."""
    from scipy.sparse.csgraph import connected_components

    use = np.zeros((legs.size, legs.size))
    use[legs.tails, legs.heads] = used
    use += use.T
    whole = use > 1 - WHOLE
    _, parts = connected_components((use > WHOLE) & ~whole, directed=False)
    for part in np.flatnonzero(np.bincount(parts) > 2):
        inside = parts == part
        leaving = whole & (inside[:, None] != inside)
        cut = Cut(np.outer(inside, inside) | leaving, int(inside.sum() + leaving.sum() // 4))
        if use[cut.pairs].sum() / 2 > cut.most + MIN_VIOLATION:
            yield cut
