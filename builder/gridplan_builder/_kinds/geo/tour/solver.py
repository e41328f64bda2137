"""The order of stops: constructions, local search, and the optimum that HiGHS proves.

Which of several cheapest orders HiGHS returns may change with its version, so only its cost is
used. The order is the first at that cost that a seeded local search finds.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice
from random import Random
from time import monotonic
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_builder._tasks.search import TooLarge

# Heuristics for the order of stops: constructions and local search.
# An order lists every stop once, beginning with the base, 0. Costs need not be symmetric. Only
# elementwise arithmetic is used, so every platform finds the same orders.

CostMatrix = NDArray[np.float64]
Order = list[int]

LONGEST_MOVED = 3
KICKS_PER_RESTART = 400


def cost_of(costs: CostMatrix, order: Order) -> float:
    return math.fsum(costs[order, [*order[1:], 0]].tolist())


def tolerance_for(cost: float) -> float:
    """How far sums of about this size may differ and still be equal."""
    return 1e-9 + 1e-13 * cost


def nearest_neighbour(costs: CostMatrix, two_ply: bool = False) -> Order:
    """Goes to the nearest stop. With `two_ply`, to the first of the cheapest next two."""
    order, left = [0], list(range(1, len(costs)))
    while left:
        price = costs[order[-1], left]
        if two_ply and len(left) > 1:
            price = price + (costs[np.ix_(left, left)] + np.diag([np.inf] * len(left))).min(axis=1)
        order.append(left.pop(int(price.argmin())))
    return order


def insertion(costs: CostMatrix, farthest: bool = False) -> Order:
    """Adds the stop that costs least to add, or the `farthest`, where it costs least."""
    order, left = [0], list(range(1, len(costs)))
    while left:
        stops, others = np.array([*order, 0]), np.array(left)
        here, following = stops[:-1, None], stops[1:, None]
        there = costs[here, others]
        added = there + costs[others, following] - costs[here, following]
        index = int(there.min(axis=0).argmax() if farthest else added.min(axis=0).argmin())
        order.insert(int(added[:, index].argmin()) + 1, left.pop(index))
    return order


@cache
def _too_close(size: int, gap: int) -> CostMatrix:
    """Infinite where a column's index is not at least `gap` beyond its row's."""
    return np.where(np.triu(np.ones((size, size), bool), gap), 0.0, np.inf)


@cache
def _touching(size: int, length: int) -> CostMatrix:
    """Infinite at the legs that touch each run of `length` stops, the first being from stop 1."""
    beyond = np.arange(size) - np.arange(size - length)[:, None]
    return np.where((beyond >= 0) & (beyond <= length), np.inf, 0.0)


def _best_change(costs: CostMatrix, order: Order, longest_moved: int) -> tuple[float, Order]:
    """The best of all 2-opt and Or-opt moves, with what it adds to the cost."""
    size, closed = len(order), np.array([*order, 0])
    table = costs[closed[:, None], closed]
    legs = table.diagonal(1)
    # What reversing the stops from the base up to each place would add.
    turned = np.concatenate([[0], (table.diagonal(-1) - legs).cumsum()])
    added = table[:-1, :-1] + table[1:, 1:] + _too_close(size, 2)
    added += (turned[:-1] - legs) - (turned[1:] + legs)[:, None]
    before, last = divmod(int(added.argmin()), size)
    least = float(added[before, last])
    best = order[: before + 1] + order[last:before:-1] + order[last + 1 :]
    for length in range(1, min(longest_moved, size - 2) + 1):
        heads, tails = slice(1, size - length + 1), slice(length, size)
        closing = table.diagonal(length + 1) - legs[: size - length] - legs[length:]
        common = closing[:, None] - legs + _touching(size, length)
        for way in (1, -1)[:length]:
            first, final = (heads, tails)[::way]
            added = common + table[:-1, first].T + table[final, 1:]
            if way < 0:
                added += (turned[tails] - turned[heads])[:, None]
            before, leg = divmod(int(added.argmin()), size)
            if added[before, leg] < least:
                least, run = float(added[before, leg]), order[before + 1 : before + 1 + length]
                best = order[: before + 1] + order[before + 1 + length :]
                at = leg + 1 - length * (leg > before)
                best[at:at] = run[::way]
    return least, best


def exchanges(
    costs: CostMatrix, order: Order, longest_moved: int = LONGEST_MOVED
) -> Iterator[Order]:
    """Reverses stretches (2-opt) and moves short runs (Or-opt) for as long as that helps."""
    slack = tolerance_for(cost_of(costs, order))
    while (change := _best_change(costs, order, longest_moved))[0] < -slack:
        yield (order := change[1])


def improved(costs: CostMatrix, order: Order, longest_moved: int = LONGEST_MOVED) -> Order:
    return [order, *exchanges(costs, order, longest_moved)][-1]


def iterated_search(costs: CostMatrix) -> Iterator[tuple[float, Order]]:
    """The best order so far and its cost, after each kick out of a local optimum, without end."""
    rng, size = Random(0), len(costs)
    order = improved(costs, insertion(costs, farthest=True))
    cost = cost_of(costs, order)
    best, stuck = (cost, order), 0
    while True:
        yield best
        stuck += 1
        if size < 5 or stuck > KICKS_PER_RESTART:
            kicked, cost = [0, *sorted(range(1, size), key=lambda _: rng.random())], math.inf
        else:
            a, b, c, d = sorted(1 + int(rng.random() * size) for _ in range(4))
            kicked = order[:a] + order[c:d] + order[b:c] + order[a:b] + order[d:]
        kicked = improved(costs, kicked)
        price, slack = cost_of(costs, kicked), tolerance_for(best[0])
        if price < cost - slack or cost == math.inf:
            stuck = 0
        if price <= cost + slack:
            order, cost = kicked, price
        if price < best[0] - slack:
            best = price, kicked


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
    raise TooLarge(MAX_KICKS, "tours")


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
            raise TooLarge(MAX_SECONDS, "seconds")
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
