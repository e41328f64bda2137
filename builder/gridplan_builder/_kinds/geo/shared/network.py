"""What `roadmap-v1` and `waypoints-v1` share: a network of numbered points."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import combinations, pairwise, takewhile
from random import Random
from typing import Any

from gridplan._grading.answers import read_object
from gridplan._grading.json_text import dumps, whole
from gridplan._grading.rules import Task
from gridplan._kinds.geo.shared.network import N, Network, read_points
from gridplan_builder._drawing import scene
from gridplan_builder._drawing.scene import Area, Line, Marker, Point, Scene, Square
from gridplan_builder._sampling.strata import defeats
from gridplan_builder._tasks import search
from gridplan_builder._tasks.maker import Attempt, ReasoningTrace, Solution
from gridplan_builder._tasks.search import Dijkstra, Search, SearchProblem
from gridplan_builder._tasks.worked import search_steps
from .grid_picture import read_attempt, stops_early, up_to_illegal_move
from .reasoning import DIJKSTRA
from .text import ROUNDING, closing_text

# The next best route is at least this much longer, so four significant digits tell them apart.
MARGIN = 0.003


# Solving a task, testing its filters and drawing it all need its legs.
@lru_cache(maxsize=2)
def legs_of(network: Network) -> Sequence[Mapping[int, float]]:
    """For each point, the length of the leg to each point that it is joined to."""
    legs: list[dict[int, float]] = [{} for _ in network.points]
    for here, there in combinations(range(len(legs)), 2):
        if not network.leg_error(here, there):
            legs[here][there] = legs[there][here] = network.length(here, there)
    return legs


def submission(network: Network, path: Sequence[int]) -> str:
    length = sum((network.length(*leg) for leg in pairwise(path)), 0.0)
    return dumps({"path": path, "cost": whole(round(length, 3))})


def shortest_route(network: Network) -> Solution | None:
    legs = legs_of(network)
    route = Dijkstra(network.start, lambda here: legs[here].items()).search_for(network.goal)
    return route and Solution(whole(round(route.cost, 7)), submission(network, route.states))


def closing(unit: str) -> str:
    """The end of a prompt."""
    return closing_text(
        '{"path": [START_NUMBER, ..., GOAL_NUMBER], "cost": NUMBER}',
        "The path lists the numbers of the points in the order visited, and cost is its total "
        f"length{unit}. Only the path decides whether the answer is right. {ROUNDING}",
    )


def reasoning_trace(task: Task[N]) -> ReasoningTrace:
    network, legs = task.problem, legs_of(task.problem)
    yield f"The start is #{network.start} and the goal is #{network.goal}. {DIJKSTRA}"
    search = Dijkstra(network.start, lambda here: legs[here].items())
    route = yield from search_steps(search, network.goal, "#{}".format)
    return route and submission(network, route.states)


def _graph(network: Network) -> SearchProblem[int]:
    return SearchProblem(network.start, network.goal, legs_of(network).__getitem__, network.length)


def nearest_neighbour(graph: SearchProblem[int]) -> list[int]:
    """Takes the shortest leg to a new point, until the goal is one leg away."""
    path = [graph.start]
    while graph.goal not in graph.neighbours(path[-1]):
        unvisited = [each for each in graph.neighbours(path[-1]) if each not in path]
        if not unvisited:
            return path
        path.append(min(unvisited, key=partial(graph.distance, path[-1])))
    return [*path, graph.goal]


def fewest_legs(graph: SearchProblem[int]) -> list[int] | None:
    """With no heuristic, best-first search is breadth-first."""
    return search.best_first_search(graph._replace(distance=lambda *_: 0))


def _baseline(find: Search[int]) -> Callable[[Network], str]:
    return lambda network: submission(network, find(_graph(network)) or [network.start])


FILTERS = {
    "head for the goal": _baseline(search.greedy_walk),
    "fewest steps": _baseline(fewest_legs),
    "nearest neighbour": _baseline(nearest_neighbour),
}
BASELINES = {
    **FILTERS,
    "head for the start": _baseline(search.from_goal(search.greedy_walk)),
    "backing walker": _baseline(search.depth_first_search),
}


def guess(network: Network, rng: Random) -> str:
    return submission(network, search.random_walk(_graph(network), rng))


def is_hard_network(kind: str, network: Network, solution: Solution) -> bool:
    """Whether no filter finds the shortest route, and no other route comes close to it."""
    if not defeats(kind, FILTERS, network, solution):
        return False
    legs = legs_of(network)

    def cost_without(closed: tuple[int, int]) -> float:
        def moves(here: int) -> list[tuple[int, float]]:
            return [(there, cost) for there, cost in legs[here].items() if (here, there) != closed]

        route = Dijkstra(network.start, moves).search_for(network.goal)
        return route.cost if route else math.inf

    # Any other route lacks at least one leg of the best.
    best = pairwise(read_points(read_object(solution.answer)))
    return all(cost_without(leg) > solution.optimum * (1 + MARGIN) for leg in best)


# The picture.


SPAN = 28
# A dense network's legs would hide everything else.
MAX_LEGS_DRAWN = 3000
_LEG = scene.blend(scene.FREE_FILL, scene.WALL_FILL, 0.35)
_OBSTACLE = scene.blend(scene.FREE_FILL, scene.WALL_FILL, 0.6)

XY = tuple[float, float]
"""x to the right and y upward."""


def _fitted(positions: Sequence[XY]) -> Callable[[float, float], Point]:
    """From a position to its place in a drawing at most `SPAN` cells across, inside a margin."""
    xs, ys = zip(*positions, strict=True)
    left, top = min(xs), max(ys)
    scale = SPAN / (max(max(xs) - left, top - min(ys)) or 1)
    return lambda x, y: (1 + (top - y) * scale, 1 + (x - left) * scale)


def network_scene(
    task: Task[Any],
    attempt: Attempt | None,
    positions: Sequence[XY],
    notes: Sequence[str],
    boxes: Sequence[tuple[float, float, float, float]] = (),
) -> Scene:
    network = task.problem
    extent = [*positions, *(box[:2] for box in boxes), *(box[2:] for box in boxes)]
    drawn = _fitted(extent)
    spots = [drawn(*each) for each in positions]
    height, width = (
        round(max(axis)) + 2 for axis in zip(*(drawn(*e) for e in extent), strict=True)
    )
    squares = [[Square(scene.FREE_FILL, " ")] * width for _ in range(height)]
    areas = []
    for left, low, right, high in boxes:
        (top, west), (bottom, east) = drawn(left, high), drawn(right, low)
        areas.append(Area([(top, west), (top, east), (bottom, east), (bottom, west)], _OBSTACLE))
        for row in range(round(top), round(bottom) + 1):
            for column in range(round(west), round(east) + 1):
                squares[row][column] = Square(scene.FREE_FILL, "#")
    legs = [(a, b) for a, joined in enumerate(legs_of(network)) for b in joined if a < b]
    lines = [Line([spots[a], spots[b]], _LEG) for a, b in legs if len(legs) <= MAX_LEGS_DRAWN]

    plan = up_to_illegal_move(read_attempt(attempt, read_points) or [], attempt)
    route = [spots[each] for each in takewhile(lambda each: 0 <= each < len(spots), plan)]
    colours = {network.start: scene.START, network.goal: scene.GOAL}
    return Scene(
        squares=squares,
        shapes=[*areas, *lines],
        optimal=[[spots[each] for each in read_points(read_object(task.answer))]],
        plan=[route] if route else [],
        failure=route[-1] if route and stops_early(attempt) else None,
        markers=[Marker(at, colours.get(n, scene.INK), str(n), 0.5) for n, at in enumerate(spots)],
        notes=notes,
        ruled=False,
        unit=24,
    )
