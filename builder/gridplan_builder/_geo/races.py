"""The four searches of `search-choice-v1`, run exactly as its prompt describes them."""

from collections.abc import Callable, Mapping
from heapq import heappop, heappush
from typing import NamedTuple

from gridplan._answers import Cell
from gridplan._kinds.geo.search_choice import Race

# How much of a cell's cost so far and of its heuristic goes into each algorithm's priority.
PRIORITIES: Mapping[str, tuple[int, int]] = {
    "BFS": (0, 0),
    "Dijkstra": (1, 0),
    "greedy": (0, 1),
    "A*": (1, 1),
}


class Run(NamedTuple):
    cost: int
    expansions: int
    path: list[Cell]


def open_moves(neighbours: int, here: Cell, there: Cell) -> int:
    """The fewest moves between two cells of a grid without walls."""
    rows, columns = abs(here[0] - there[0]), abs(here[1] - there[1])
    return rows + columns if neighbours == 4 else max(rows, columns)


def run(race: Race, name: str, steps: Callable[[Cell], list[Cell]] | None = None) -> Run | None:
    """`None` if the goal cannot be reached. Runs on one map can share a cache of its `steps`."""
    grid, entry, start, goal, weight = race
    (by_cost, by_estimate), steps = PRIORITIES[name], steps or grid.steps
    cost, parent, arrival = {start: 0}, {start: start}, {start: 0}
    frontier, expanded = [(0, 0, start)], set()
    while frontier:
        here = heappop(frontier)[2]
        if here in expanded:
            continue
        expanded.add(here)
        if here == goal:
            path = [goal]
            while path[-1] != start:
                path.append(parent[path[-1]])
            return Run(cost[goal], len(expanded), path[::-1])
        for there in steps(here):
            total = cost[here] + entry[there[0]][there[1]]
            if there in cost and not (by_cost and total < cost[there] and there not in expanded):
                continue
            cost[there], parent[there] = total, here
            estimate = by_estimate and weight * open_moves(grid.neighbours, there, goal)
            place = arrival.setdefault(there, len(arrival))
            heappush(frontier, (by_cost * total + estimate, place, there))
    return None
