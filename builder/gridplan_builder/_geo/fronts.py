"""The Pareto front of time and risk, by bi-objective A* (label setting with exact lower bounds)."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from heapq import heappop, heappush
from typing import NamedTuple

from gridplan._answers import Cell
from gridplan._kinds.geo.criteria import Journey
from gridplan_builder._geo.journeys import move_costs
from gridplan_builder._geo.lattice import Lattice, towards
from gridplan_builder._geo.search import too_large

MOST_LABELS = 500_000


class Efficient(NamedTuple):
    """A path that no other beats on one criterion without losing on the other."""

    time: int
    risk: int
    path: list[Cell]


def efficient_paths(
    journey: Journey, budget: float = math.inf, turn_away: bool = True
) -> Iterator[Efficient]:
    """One path for each point of the front that is within the budget, the fastest first."""
    start, goal = journey.start, journey.goal
    times, risks = journey.tables["time"], journey.tables["risk"]
    time_left, risk_left = (
        Lattice(move_costs(journey, {name: 1}, backwards=True)).least([goal])[0].tolist()
        for name in ("time", "risk")
    )

    @cache
    def steps(at: Cell) -> list[tuple[Cell, float, float]]:
        """Each neighbour, with what going there adds to the two bounds on the whole path."""
        return [
            (
                (row, column),
                times[row][column] + time_left[row][column] - time_left[at[0]][at[1]],
                risks[row][column] + risk_left[row][column] - risk_left[at[0]][at[1]],
            )
            for row, column in journey.grid.steps(at)
            if turn_away or towards((row - at[0], column - at[1]), start, goal)
        ]

    if time_left[start[0]][start[1]] == math.inf:
        return
    # Labels leave the heap in order of time, so one is worth keeping only if it is the safest yet.
    safest: dict[Cell, float] = {goal: budget + 1}
    settled: list[tuple[Cell, int]] = []
    frontier = [(time_left[start[0]][start[1]], risk_left[start[0]][start[1]], start, -1)]
    labels = 0
    while frontier:
        time, risk, at, parent = heappop(frontier)
        if risk >= safest[goal] or risk >= safest.get(at, math.inf):
            continue
        safest[at] = risk
        settled.append((at, parent))
        if at == goal:
            yield Efficient(int(time), int(risk), _traced(settled))
            continue
        for there, more_time, more_risk in steps(at):
            if risk + more_risk < min(safest[goal], safest.get(there, math.inf)):
                heappush(frontier, (time + more_time, risk + more_risk, there, len(settled) - 1))
                labels += 1
        if labels > MOST_LABELS:
            raise too_large(MOST_LABELS, "partial paths")


def _traced(settled: Sequence[tuple[Cell, int]]) -> list[Cell]:
    path, index = [], len(settled) - 1
    while index >= 0:
        at, index = settled[index]
        path.append(at)
    return path[::-1]


def supported(front: Sequence[Efficient]) -> list[Efficient]:
    """The points that some weighted sum finds: those on the front's convex hull."""
    hull: list[Efficient] = []
    for point in front:
        while len(hull) > 1 and _above(hull[-2], hull[-1], point):
            hull.pop()
        hull.append(point)
    return hull


def _above(first: Efficient, middle: Efficient, last: Efficient) -> bool:
    across, down = last.time - first.time, last.risk - first.risk
    return (middle.risk - first.risk) * across > down * (middle.time - first.time)
