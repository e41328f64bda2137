"""Searching grids, and the solutions and difficulties that path kinds share."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, repeat
from random import Random
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from gridplan import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.json_text import dumps, loads, whole
from gridplan._grading.rules import P
from gridplan._kinds.geo.shared.grid import DIRECTIONS, WALL, Grid, step_length
from gridplan._kinds.geo.shared.ground import Ground
from gridplan_builder._sampling.strata import defeats
from gridplan_builder._tasks.maker import Policy, Solution
from gridplan_builder._tasks.search import Dijkstra, Search, SearchProblem, random_walk

K = TypeVar("K")
Offset = tuple[int, ...]
Node = TypeVar("Node", bound=tuple[int, ...])
Costs = Mapping[Offset, NDArray[np.float64]]
"""For each move, its cost from every cell: infinite where it is illegal or leaves the array."""


def free_mask(grid: Grid) -> NDArray[np.bool_]:
    letters = np.frombuffer("".join(grid.rows).encode(), np.uint8)
    mask: NDArray[np.bool_] = letters.reshape(grid.height, grid.width) != ord(WALL)
    return mask


def shifted(values: NDArray[Any], offsets: Sequence[Offset]) -> Iterator[NDArray[Any]]:
    """For each offset, the value at that offset from every cell. Past the edge it is zero."""
    padded = np.zeros([size + 2 for size in values.shape], values.dtype)
    padded[(slice(1, -1),) * values.ndim] = values
    for offset in offsets:
        sides = zip(offset, values.shape, strict=True)
        yield padded[tuple(slice(1 + step, 1 + step + size) for step, size in sides)]


def towards(offset: Offset, start: Sequence[int], goal: Sequence[int]) -> bool:
    """Whether a move's row and column both stay or go the way that the goal lies from the start."""
    return all(not offset[axis] or offset[axis] * (goal[axis] - start[axis]) > 0 for axis in (0, 1))


def only_towards(costs: Costs, start: Sequence[int], goal: Sequence[int]) -> Costs:
    return {
        offset: each if towards(offset, start, goal) else np.full_like(each, np.inf)
        for offset, each in costs.items()
    }


def unit_costs(costs: Costs) -> Costs:
    """The same legal moves at a cost of 1 each."""
    return {offset: np.where(each < np.inf, 1.0, np.inf) for offset, each in costs.items()}


class GridGraph:
    """The graph of the legal moves."""

    def __init__(self, costs: Costs) -> None:
        from scipy.sparse import csr_array

        stacked = np.stack(list(costs.values()), axis=-1)
        self._shape = stacked.shape[:-1]
        self._weights = stacked.reshape(-1, len(costs))
        self._jumps = [self._index(offset) for offset in costs]
        size, legal = len(self._weights), self._weights < np.inf
        targets = np.arange(size, dtype=np.int32)[:, None] + np.array(self._jumps, np.int32)
        starts = np.zeros(size + 1, np.int32)
        starts[1:] = legal.cumsum(dtype=np.int32)[len(costs) - 1 :: len(costs)]
        self._graph = csr_array((self._weights[legal], targets[legal], starts), shape=(size, size))

    def distances(
        self, starts: Sequence[Sequence[int]], backwards: bool = False
    ) -> NDArray[np.float64]:
        """For each start, the least cost of a path to every cell, or `backwards` from it."""
        from scipy.sparse.csgraph import dijkstra

        graph = self._graph.T if backwards else self._graph
        costs: NDArray[np.float64] = dijkstra(graph, indices=list(map(self._index, starts)))
        return costs.reshape(-1, *self._shape)

    def path(self, start: Node, goal: Node, costs: Any = None) -> list[Node] | None:
        """A cheapest path, both ends included. `costs` is `distances` for the start, if known.

        It is traced from the costs, since scipy's predecessors may differ between versions.
        Moves that cost nothing can form loops, so the trace may backtrack.
        """
        least = (self.distances([start]) if costs is None else costs).item
        weight = self._weights.item
        first, size = self._index(start), len(self._weights)
        trail, seen = [self._index(goal)], {self._index(goal)}
        if least(trail[0]) == np.inf:
            return None
        while (here := trail[-1]) != first:
            for move, jump in enumerate(self._jumps):
                before = here - jump
                fresh = 0 <= before < size and before not in seen
                if fresh and least(before) + weight(before, move) == least(here):
                    seen.add(before)
                    trail.append(before)
                    break
            else:
                trail.pop()
        axes = (axis.tolist() for axis in np.unravel_index(trail[::-1], self._shape))
        return cast(list[Node], list(zip(*axes, strict=True)))

    def _index(self, cell: Sequence[int]) -> int:
        index = 0
        for part, size in zip(cell, self._shape, strict=True):
            index = index * size + part
        return index


def entry_penalties(ground: Ground) -> np.ndarray:
    """What crossing into each cell's cover adds."""
    penalty = np.zeros((ground.grid.height, ground.grid.width))
    if ground.terrain and ground.terrain.penalties:
        cost = np.array(ground.terrain.cost, float)
        for value, extra in ground.terrain.penalties.items():
            penalty[cost == value] = extra
    return penalty


# A solver and its filters mostly use the same ground.
@lru_cache(maxsize=4)
def move_costs(ground: Ground) -> Costs:
    """`Ground.cost`, for every move of the grid at once."""
    terrain, elevation = ground.terrain, ground.elevation
    free, offsets = free_mask(ground.grid), DIRECTIONS[ground.grid.neighbours]
    beyond = dict(zip(offsets, shifted(free, offsets), strict=True))
    if elevation:
        metres = np.array(elevation.metres, float)
        heights = shifted(metres, offsets)
    if terrain:
        rate = np.array(terrain.cost, float)
        rates = shifted(rate, offsets)
        penalties = shifted(entry_penalties(ground), offsets) if terrain.penalties else repeat(0)
    costs: dict[tuple[int, ...], np.ndarray] = {}
    for down, right in offsets:
        legal = free & beyond[down, right]
        if down and right:
            legal &= beyond[down, 0] & beyond[0, right]
        cost = step_length((0, 0), (down, right))
        if elevation:
            run, rise = elevation.run(down, right), next(heights) - metres
            legal &= ~elevation.too_steep(run, rise)
            cost = elevation.effort(run, rise)
        if terrain:
            cost = terrain.charged(cost, rate, next(rates), next(penalties))
        costs[down, right] = np.where(legal, cost, np.inf)
    return costs


class Stops:
    """Some cells of a ground, by number, and the cheapest ways between them. Stop 0 is the base."""

    def __init__(self, ground: Ground, cells: Sequence[Cell]) -> None:
        self.cells, self._graph = cells, GridGraph(move_costs(ground))
        self._least = self._graph.distances(cells)
        rows, columns = zip(*cells, strict=True)
        self.costs: NDArray[np.float64] = self._least[:, rows, columns]
        """From each stop to each; infinite where there is no way."""

    def round_trip(self, order: Sequence[int]) -> list[Cell]:
        """A cheapest path from the base through the stops in order, and back."""
        path = [self.cells[0]]
        for here, there in pairwise([0, *order, 0]):
            leg = self._graph.path(self.cells[here], self.cells[there], self._least[here])
            path += (leg or ())[1:]
        return path


# A task's solver and its baselines all need these.
stops_of = lru_cache(maxsize=2)(Stops)


# The released answers of `heuristics-v1`, `logistics-v1` and `rescue-v1` take, among equal paths,
# the one that a search finds first. `GridGraph` cannot tell which that is, so those kinds use
# `Dijkstra`. The results are cached, since a task's solver and filters share them.

Links = Mapping[Cell, Mapping[Cell, float]]


def legal_moves(ground: Ground, here: Cell) -> list[tuple[Cell, float]]:
    steps = ground.grid.steps(here)
    return [(there, cost) for there in steps if (cost := ground.cost(here, there)) is not None]


@lru_cache(maxsize=2)
def links(ground: Ground) -> Links:
    """For each free cell, the cost of each legal move from it."""
    return {here: dict(legal_moves(ground, here)) for here in ground.grid.free_cells()}


@lru_cache(maxsize=20)
def _paths_from(ground: Ground, start: Cell) -> Dijkstra[Cell]:
    moves = links(ground)
    search = Dijkstra(start, lambda here: moves[here].items())
    deque(search, maxlen=0)
    return search


def travel_costs(ground: Ground, stops: Mapping[K, Cell]) -> dict[K, dict[K, float]]:
    """From each stop to each; infinite where there is no way."""
    least = {name: _paths_from(ground, at).cost for name, at in stops.items()}
    return {name: {to: least[name].get(at, math.inf) for to, at in stops.items()} for name in stops}


def path_through(ground: Ground, stops: Sequence[Cell]) -> list[Cell]:
    """A cheapest path through the stops in order, as far as there is one."""
    path = [stops[0]]
    for start, end in pairwise(stops):
        if end not in _paths_from(ground, start).cost:
            break
        path += _paths_from(ground, start).route(end).states[1:]
    return path


def costs_to(ground: Ground, end: Cell) -> Mapping[Cell, float]:
    """The least cost to `end` from each cell that can reach it, cheapest first."""
    before: dict[Cell, list[tuple[Cell, float]]] = {here: [] for here in links(ground)}
    for here, moves in links(ground).items():
        for there, price in moves.items():
            before[there].append((here, price))
    search = Dijkstra(end, before.__getitem__)
    return {at: search.cost[at] for at in search}


MOVES_BY_DIFFICULTY = (8, 12, 18, 26)
# An answer with more cells could be too long for the grader to read.
MAX_CELLS = 200_000


def check_answer_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise TaskError(
            f"spec needs an answer of {cells:,} cells, and the limit is {MAX_CELLS:,}; "
            "bring the start and the goal closer"
        )


def path_solution(path: Sequence[Sequence[int]], total: float, claim: str = "cost") -> Solution:
    check_answer_size(len(path))
    optimum = whole(round(float(total), 7))
    return Solution(optimum, dumps({"path": path, claim: optimum}))


def path_submission(path: Sequence[Sequence[int]] | None, start: Sequence[int]) -> str:
    """A baseline that finds no path stays at the start. It does not claim that there is none."""
    return dumps({"path": path or [start]})


def cheapest_submission(costs: Costs, start: Node, goal: Node) -> str:
    return path_submission(GridGraph(costs).path(start, goal), start)


def difficulty_by_moves(_: object, best: Solution) -> int:
    return 1 + bisect_left(MOVES_BY_DIFFICULTY, len(loads(best.answer)["path"] or ()) - 1)


def squared_distance(here: Sequence[int], there: Sequence[int]) -> int:
    """A whole number, so that ties are exact."""
    return round(math.dist(here, there) ** 2)


def on_grid(grid: Grid, start: Cell, goal: Cell) -> SearchProblem[Cell]:
    """Walls alone block moves: costs and slopes are ignored."""
    return SearchProblem(start, goal, grid.steps, squared_distance)


def path_baseline(
    graph: Callable[[P], SearchProblem[Node]], search: Search[Node]
) -> Callable[[P], str]:
    def policy(problem: P) -> str:
        searched = graph(problem)
        return path_submission(search(searched), searched.start)

    return policy


def path_guess(graph: Callable[[P], SearchProblem[Node]], problem: P, rng: Random) -> str:
    return dumps({"path": random_walk(graph(problem), rng)})


def or_refuse(try_solving: Callable[[P], Solution | None], message: str) -> Callable[[P], Solution]:
    """A maker's `solve`, which raises `TaskError` where a sampler's solver returns `None`."""

    def solve(problem: P) -> Solution:
        if (solution := try_solving(problem)) is None:
            raise TaskError(message)
        return solution

    return solve


def _turns_away(path: Sequence[Sequence[int]]) -> bool:
    """Whether some move takes the row or the column further from the path's last."""
    moves = ((there[0] - here[0], there[1] - here[1]) for here, there in pairwise(path))
    return not all(towards(move, path[0], path[-1]) for move in moves)


def is_hard_path(kind: str, filters: Mapping[str, Policy[P]], problem: P, best: Solution) -> bool:
    """A faster `defeats`. Most draws fail the filter "never turn away", as their answer shows."""
    answer = loads(best.answer)
    turns = any(_turns_away(route["path"]) for route in answer.get("routes", [answer]))
    return turns and defeats(kind, filters, problem, best)
