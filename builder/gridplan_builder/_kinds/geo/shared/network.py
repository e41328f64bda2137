"""What `roadmap-v1` and `waypoints-v1` share: a network of numbered points."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, pairwise, takewhile
from random import Random
from typing import Any

from gridplan import TaskError
from gridplan._grading.answers import Malformed, read_object
from gridplan._grading.json_text import dumps, whole
from gridplan._grading.rules import Task
from gridplan._kinds.geo.shared.network import Network, read_points
from gridplan_builder._drawing.scene import (
    FREE_FILL,
    GOAL,
    INK,
    START,
    WALL_FILL,
    Area,
    Line,
    Marker,
    Point,
    Scene,
    Square,
    blend,
)
from gridplan_builder._kinds.geo.shared.text import ROUNDING, closing_text
from gridplan_builder._sampling.filters import defeats
from gridplan_builder._tasks.maker import Attempt, Solution
from gridplan_builder._tasks.search import Moves, Route, backing_walk, cheapest_route, greedy_walk

# The next best route is this much longer, so that four-figure arithmetic can tell them apart.
MARGIN = 0.003


# Solving a task, testing its filters and drawing it all need its legs.
@lru_cache(maxsize=2)
def legs_of(network: Network) -> Sequence[Mapping[int, float]]:
    """For each point, the length of the leg to each point that it is joined to."""
    legs: list[dict[int, float]] = [{} for _ in range(network.size)]
    for here, there in combinations(range(network.size), 2):
        if not network.leg_fault(here, there):
            legs[here][there] = legs[there][here] = network.length(here, there)
    return legs


def _route(network: Network, moves: Moves[int]) -> Route[int] | None:
    return cheapest_route(network.start, moves, network.goal.__eq__)


def length_of(network: Network, path: Sequence[int]) -> float:
    return sum((network.length(*leg) for leg in pairwise(path)), 0.0)


def network_submission(network: Network, path: Sequence[int]) -> str:
    return dumps({"path": path, "cost": whole(round(length_of(network, path), 3))})


def shortest_route(network: Network) -> Solution | None:
    legs = legs_of(network)
    route = _route(network, lambda here: legs[here].items())
    return route and Solution(
        whole(round(route.cost, 7)), network_submission(network, route.states)
    )


def solve_network(network: Network, refusal: str) -> Solution:
    if (solution := shortest_route(network)) is None:
        raise TaskError(refusal)
    return solution


def network_closing(unit: str) -> str:
    """A prompt's last words."""
    return closing_text(
        '{"path": [START_NUMBER, ..., GOAL_NUMBER], "cost": NUMBER}',
        "The path lists the numbers of the points in the order visited, and cost is its total "
        f"length{unit}. Only the path decides whether the answer is right. {ROUNDING}",
    )


def _head_for_goal(network: Network) -> list[int]:
    options = legs_of(network).__getitem__
    return greedy_walk(
        network.start, network.goal, options, lambda at: network.length(at, network.goal)
    )


def nearest_neighbour(network: Network) -> list[int]:
    """The shortest leg to a new point, until the goal is one leg away."""
    legs, path = legs_of(network), [network.start]
    while network.goal not in legs[path[-1]]:
        options = [(length, at) for at, length in legs[path[-1]].items() if at not in path]
        if not options:
            return path
        path.append(min(options)[1])
    return [*path, network.goal]


def fewest_legs(network: Network) -> list[int]:
    legs = legs_of(network)
    route = _route(network, lambda here: [(there, 1) for there in legs[here]])
    return route.states if route else [network.start]


def _answering(policy: Callable[[Network], list[int]]) -> Callable[[Network], str]:
    return lambda network: network_submission(network, policy(network))


NETWORK_FILTERS = {
    "head for the goal": _answering(_head_for_goal),
    "fewest steps": _answering(fewest_legs),
    "nearest neighbour": _answering(nearest_neighbour),
}


def _head_for_start(network: Network) -> list[int]:
    """The walker that heads for its goal, run from the goal."""
    start, options = network.start, legs_of(network).__getitem__
    path = greedy_walk(network.goal, start, options, lambda at: network.length(at, start))
    return path[::-1] if path[-1] == start else [start]


def _backing_walk(network: Network) -> list[int]:
    legs, goal = legs_of(network), network.goal
    path = backing_walk(
        network.start, goal, lambda at: sorted(legs[at], key=lambda to: network.length(to, goal))
    )
    return path or [network.start]


NETWORK_BASELINES = {
    **NETWORK_FILTERS,
    "head for the start": _answering(_head_for_start),
    "backing walker": _answering(_backing_walk),
}


def network_guess(network: Network, rng: Random) -> str:
    options = legs_of(network).__getitem__
    path = greedy_walk(network.start, network.goal, options, lambda _: rng.random())
    return network_submission(network, path)


def is_hard_network(kind: str, network: Network, solution: Solution) -> bool:
    """Whether no filter finds the shortest route, and no other route comes close to it."""
    if not defeats(kind, NETWORK_FILTERS, network, solution):
        return False
    legs = legs_of(network)

    def rival(*closed: int) -> Route[int] | None:
        return _route(
            network, lambda here: [leg for leg in legs[here].items() if (here, leg[0]) != closed]
        )

    # Any other route lacks at least one leg of the best.
    rivals = (rival(*leg) for leg in pairwise(read_points(read_object(solution.answer))))
    return all(each is None or each.cost > solution.optimum * (1 + MARGIN) for each in rivals)


# The picture.


SPAN = 28
# A dense network's legs would hide everything else.
MAX_LEGS_DRAWN = 3000
_LEG = blend(FREE_FILL, WALL_FILL, 0.35)
_OBSTACLE = blend(FREE_FILL, WALL_FILL, 0.6)

Position = tuple[float, float]
"""x to the right and y upward."""


def _fitted(positions: Sequence[Position]) -> Callable[[float, float], Point]:
    """From a position to its place in a drawing at most `SPAN` cells across, inside a margin."""
    xs, ys = zip(*positions, strict=True)
    left, top = min(xs), max(ys)
    scale = SPAN / (max(max(xs) - left, top - min(ys)) or 1)
    return lambda x, y: (1 + (top - y) * scale, 1 + (x - left) * scale)


def network_scene(
    task: Task[Any],
    attempt: Attempt | None,
    positions: Sequence[Position],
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
    squares = [[Square(FREE_FILL, " ")] * width for _ in range(height)]
    areas = []
    for left, low, right, high in boxes:
        (top, west), (bottom, east) = drawn(left, high), drawn(right, low)
        areas.append(Area([(top, west), (top, east), (bottom, east), (bottom, west)], _OBSTACLE))
        for row in range(round(top), round(bottom) + 1):
            for column in range(round(west), round(east) + 1):
                squares[row][column] = Square(FREE_FILL, "#")
    legs = [(a, b) for a, joined in enumerate(legs_of(network)) for b in joined if a < b]
    lines = [Line([spots[a], spots[b]], _LEG) for a, b in legs if len(legs) <= MAX_LEGS_DRAWN]

    plan: list[int] = []
    if attempt:
        with suppress(Malformed):
            plan = read_points(read_object(attempt.submission))
        if attempt.grade.verdict == "illegal":
            plan = plan[: int(attempt.grade.metrics["failed_step"]) + 1]
    route = [spots[each] for each in takewhile(range(network.size).__contains__, plan)]
    failed = attempt and attempt.grade.verdict in ("illegal", "incomplete")
    colours = {network.start: START, network.goal: GOAL}
    return Scene(
        squares=squares,
        shapes=[*areas, *lines],
        optimal=[[spots[each] for each in read_points(read_object(task.answer))]],
        plan=[route] if route else [],
        failure=route[-1] if route and failed else None,
        markers=[Marker(at, colours.get(n, INK), str(n), 0.5) for n, at in enumerate(spots)],
        notes=notes,
        ruled=False,
        unit=24,
    )
