"""Heuristics for the order of stops: constructions and local search.

An order lists every stop once, beginning with the base, 0. Costs need not be symmetric. Only
elementwise arithmetic is used, so every platform finds the same orders.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from random import Random

import numpy as np
from numpy.typing import NDArray

CostMatrix = NDArray[np.float64]
Order = list[int]
Planner = Callable[[CostMatrix], Order]

LONGEST_MOVED = 3
KICKS_PER_RESTART = 100
WORSENING = 0.3
"""A kick is kept even if it adds up to this share of a mean leg."""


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


def _changes(costs: CostMatrix, order: Order, longest_moved: int, slack: float) -> Iterator[Order]:
    """The best 2-opt move, then the best Or-opt move of each length and way: those that help."""
    size, closed = len(order), np.array([*order, 0])
    table = costs.take(closed, 0).take(closed, 1)
    legs = table.diagonal(1)
    # What reversing the stops from the base up to each place would add.
    turned = np.concatenate([[0], (table.diagonal(-1) - legs).cumsum()])
    added = table[:-1, :-1] + table[1:, 1:] + _too_close(size, 2)
    added += (turned[:-1] - legs) - (turned[1:] + legs)[:, None]
    before, last = divmod(int(added.argmin()), size)
    if added[before, last] < -slack:
        yield order[: before + 1] + order[last:before:-1] + order[last + 1 :]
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
            if added[before, leg] < -slack:
                rest = order[: before + 1] + order[before + 1 + length :]
                at = leg + 1 - length * (leg > before)
                yield rest[:at] + order[before + 1 : before + 1 + length][::way] + rest[at:]


def improved(costs: CostMatrix, order: Order, longest_moved: int = LONGEST_MOVED) -> Order:
    """Reverses stretches (2-opt) and moves short runs (Or-opt) for as long as that helps."""
    slack = tolerance_for(cost_of(costs, order))
    while better := next(_changes(costs, order, longest_moved, slack), None):
        order = better
    return order


def iterated_search(costs: CostMatrix) -> Iterator[tuple[float, Order]]:
    """The best order so far and its cost, after each kick out of a local optimum, without end."""
    rng, size = Random(0), len(costs)
    order = improved(costs, insertion(costs, farthest=True))
    cost = low = cost_of(costs, order)
    best, stuck = (cost, order), 0
    while True:
        yield best
        stuck += 1
        if size < 5 or stuck > KICKS_PER_RESTART:
            kicked = [0, *sorted(range(1, size), key=lambda _: rng.random())]
            cost = low = math.inf
        else:
            a, b, c, d = sorted(1 + int(rng.random() * size) for _ in range(4))
            kicked = order[:a] + order[c:d] + order[b:c] + order[a:b] + order[d:]
        kicked = improved(costs, kicked)
        price, slack = cost_of(costs, kicked), tolerance_for(best[0])
        if price < low - slack:
            low, stuck = price, 0
        if price <= cost + slack + WORSENING * low / size * rng.random():
            order, cost = kicked, price
        if price < best[0] - slack:
            best = price, kicked


def relabelled(plan: Planner, costs: CostMatrix, rng: Random) -> Order:
    """A heuristic's order when the stops are numbered at random: another start, and other ties."""
    labels = rng.sample(range(len(costs)), len(costs))
    order = [labels[each] for each in plan(costs[np.ix_(labels, labels)])]
    return order[order.index(0) :] + order[: order.index(0)]
