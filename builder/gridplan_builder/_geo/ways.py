"""Cheapest ways across a `Ground`. They are cached, as a task's solver and shortcuts share them."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from gridplan._answers import Cell
from gridplan._kinds.geo.ground import Ground
from gridplan_builder._geo.search import Search, costs_from

Links = Mapping[Cell, Mapping[Cell, float]]


@lru_cache(maxsize=2)
def links(ground: Ground) -> Links:
    """For each free cell, the cost of each legal move from it."""
    steps, cost = ground.grid.steps, ground.cost
    return {
        here: {there: price for there in steps(here) if (price := cost(here, there)) is not None}
        for here in ground.grid.free_cells()
    }


@lru_cache(maxsize=20)
def _ways_from(ground: Ground, start: Cell) -> Search[Cell]:
    moves = links(ground)
    search = Search(start, lambda here: moves[here].items())
    deque(search, maxlen=0)
    return search


def travel_cost(ground: Ground, start: Cell, end: Cell) -> float:
    """Infinite where there is no way."""
    return _ways_from(ground, start).cost.get(end, math.inf)


def tour(ground: Ground, stops: Sequence[Cell]) -> list[Cell]:
    """A cheapest path through the stops in order, as far as there is one."""
    path = [stops[0]]
    for start, end in pairwise(stops):
        if travel_cost(ground, start, end) == math.inf:
            break
        path += _ways_from(ground, start).route(end).states[1:]
    return path


def costs_to(ground: Ground, ends: Sequence[Cell]) -> Mapping[Cell, float]:
    """The least cost to the nearest of `ends`, from each cell that can reach one."""
    outside = -1, -1
    before: dict[Cell, list[tuple[Cell, float]]] = {here: [] for here in links(ground)}
    for here, moves in links(ground).items():
        for there, price in moves.items():
            before[there].append((here, price))
    before[outside] = [(end, 0) for end in ends]
    costs = costs_from(outside, before.__getitem__)
    del costs[outside]
    return costs
