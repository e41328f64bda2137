"""What `tradeoff-v1` and `pareto-v1` share: a grid with several criteria, and its front."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from heapq import heappop, heappush
from random import Random
from typing import Any, NamedTuple

import numpy as np

from gridplan._grading.answers import Cell
from gridplan._kinds.geo.shared.grid import DISTANCE, CriteriaGrid, Grid
from gridplan._kinds.geo.shared.ground import Ground, Terrain
from gridplan_builder._drawing.scene import Marker, Scene
from gridplan_builder._tasks.search import SearchProblem, TooLarge, trace_path
from .canonical import raster_form
from .grid_picture import end_markers, squares
from .grid_search import Costs, GridGraph, free_mask, move_costs, on_grid, towards
from .random_maps import Spec, facing_cells, obstacles, smooth_field
from .text import Layers, map_text, move_rules, opening

SHADE = "#dba39a"

MAX_LABELS = 500_000
WALLED_OFF = "spec.grid has no path from the start to the goal; remove a wall between them"


def weighted_costs(problem: CriteriaGrid, weights: Mapping[str, float]) -> Costs:
    """The weighted sum of the criteria, as the cost of entering each cell."""
    price: Any = np.zeros((problem.grid.height, problem.grid.width))
    for name, weight in weights.items():
        price += weight if name == DISTANCE else weight * np.array(problem.tables[name], float)
    return move_costs(Ground(problem.grid, Terrain(price, "entered", {}, {})))


def best_path(criteria: CriteriaGrid, weights: Mapping[str, float]) -> list[Cell] | None:
    return GridGraph(weighted_costs(criteria, weights)).path(criteria.start, criteria.goal)


def graph(criteria: CriteriaGrid) -> SearchProblem[Cell]:
    return on_grid(criteria.grid, criteria.start, criteria.goal)


def canonical(criteria: CriteriaGrid, rules: object = None) -> str:
    """Not reversible, as a path pays for its goal and not for its start."""
    names, tables = [*criteria.tables], [*criteria.tables.values()]
    ends = criteria.start, criteria.goal
    return raster_form([names, rules], free_mask(criteria.grid), tables, ends, False)


def view_parts(criteria: CriteriaGrid) -> tuple[Grid, Layers, list[Marker]]:
    layers = {f"{name.title()} of each cell": table for name, table in criteria.tables.items()}
    return criteria.grid, layers, end_markers(criteria.start, criteria.goal)


def paragraphs(criteria: CriteriaGrid, wanted: str, view: str) -> list[str]:
    """A prompt's paragraphs on the grid, its tables and the moves."""
    grid, layers, _ = view_parts(criteria)
    totals = " ".join(
        f"A path's {name} is the sum of the {name} of the cells that it enters."
        for name in criteria.tables
    )
    return [
        opening(wanted, grid, criteria.start, criteria.goal, view),
        *map_text(grid, layers, view),
        move_rules(grid),
        *([f"{totals} The goal counts; the start does not."] if totals else []),
    ]


def scene(criteria: CriteriaGrid, note: str) -> Scene:
    """Cells labelled with all their values and shaded by the first table."""
    names, tables = [*criteria.tables], [*criteria.tables.values()]
    markers = end_markers(criteria.start, criteria.goal)
    if not tables:
        return Scene(squares(criteria.grid), markers=markers, notes=[note])
    cells = squares(criteria.grid, tables[0], SHADE)
    for row, column in criteria.grid.free_cells():
        values = [str(table[row][column]) for table in tables]
        square = cells[row][column]
        glyph = "".join(values) if all(len(each) == 1 for each in values) else square.glyph
        cells[row][column] = square._replace(glyph=glyph, text="/".join(values))
    legend = f"in each cell: {', '.join(names)}; shaded by {names[0]}"
    return Scene(cells, markers=markers, notes=[legend, note])


# The Pareto front, by bi-objective A*: label setting with exact lower bounds.


class ParetoPath(NamedTuple):
    """A path that no other dominates."""

    time: int
    risk: int
    path: list[Cell]


def _costs_to_goal(criteria: CriteriaGrid, name: str) -> Any:
    """The least total from each cell to the goal."""
    moves = GridGraph(weighted_costs(criteria, {name: 1}))
    return moves.distances([criteria.goal], backwards=True)[0].tolist()


def pareto_paths(
    criteria: CriteriaGrid, budget: float = math.inf, turn_away: bool = True
) -> Iterator[ParetoPath]:
    """One path for each point of the front that is within the budget, the fastest first."""
    start, goal = criteria.start, criteria.goal
    times, risks = criteria.tables["time"], criteria.tables["risk"]
    time_left, risk_left = (_costs_to_goal(criteria, name) for name in ("time", "risk"))

    @cache
    def steps(at: Cell) -> list[tuple[Cell, float, float]]:
        """Each neighbour, with what going there adds to the two bounds on the whole path."""
        return [
            (
                (row, column),
                times[row][column] + time_left[row][column] - time_left[at[0]][at[1]],
                risks[row][column] + risk_left[row][column] - risk_left[at[0]][at[1]],
            )
            for row, column in criteria.grid.steps(at)
            if turn_away or towards((row - at[0], column - at[1]), start, goal)
        ]

    if time_left[start[0]][start[1]] == math.inf:
        return
    # Labels leave the heap in order of time, so one is worth keeping only if it is the safest yet.
    safest: dict[Cell, float] = {goal: budget + 1}
    # By the number of each settled label: its cell, and the label that it extends.
    cells, parents = list[Cell](), dict[int, int]()
    frontier = [(time_left[start[0]][start[1]], risk_left[start[0]][start[1]], start, -1)]
    labels = 0
    while frontier:
        time, risk, at, parent = heappop(frontier)
        if risk >= safest[goal] or risk >= safest.get(at, math.inf):
            continue
        safest[at] = risk
        label = len(cells)
        cells.append(at)
        parents[label] = parent
        if at == goal:
            yield ParetoPath(
                int(time), int(risk), [cells[n] for n in trace_path(parents, 0, label)]
            )
            continue
        for there, more_time, more_risk in steps(at):
            if risk + more_risk < min(safest[goal], safest.get(there, math.inf)):
                heappush(frontier, (time + more_time, risk + more_risk, there, label))
                labels += 1
        if labels > MAX_LABELS:
            raise TooLarge(MAX_LABELS, "partial paths")


def convex_hull(front: Sequence[ParetoPath]) -> list[ParetoPath]:
    """The points that some weighted sum finds: those on the front's convex hull."""
    hull: list[ParetoPath] = []
    for point in front:
        while len(hull) > 1 and _above(hull[-2], hull[-1], point):
            hull.pop()
        hull.append(point)
    return hull


def _above(first: ParetoPath, middle: ParetoPath, last: ParetoPath) -> bool:
    across, down = last.time - first.time, last.risk - first.risk
    return (middle.risk - first.risk) * across > down * (middle.time - first.time)


# Sampling.


def random_criteria(rng: Random, size: int) -> Spec | None:
    """Time and risk from 1 to 9 that conflict: the quick cells are the risky ones."""
    rows = obstacles(rng, size, size, rng.uniform(0, 0.12), longest=2)
    if (ends := facing_cells(rng, Grid(tuple(rows)))) is None:
        return None
    field = smooth_field(rng, size, size, 1.5)
    return {
        "grid": rows,
        "start": list(ends[0]),
        "goal": list(ends[1]),
        "time": noisy_digits(rng, field),
        "risk": noisy_digits(rng, [[1 - value for value in line] for line in field]),
    }


def noisy_digits(rng: Random, field: list[list[float]]) -> list[list[int]]:
    """The field with noise, pushed towards the ends of 1 to 9 so that detours can pay."""
    return [
        [min(9, max(1, int(value * 12 + rng.random() * 8 - 5.5))) for value in line]
        for line in field
    ]
