"""Solving a network of numbered points, and the lazy ways through one."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from random import Random

from gridplan._answers import read_object
from gridplan._errors import TaskError
from gridplan._json import dumps, whole
from gridplan._kinds.geo.chain import Network, read_chain
from gridplan._kinds.geo.outcome import TOLERANCE
from gridplan_builder._geo.grid_text import ROUNDING, closing
from gridplan_builder._geo.search import Moves, Route, cheapest, greedy_walk
from gridplan_builder._makers import Solution

# The next best route is this much longer, so that four-figure arithmetic can tell them apart.
MARGIN = 0.003


# Solving a task, testing its shortcuts and drawing it all need its legs.
@lru_cache(maxsize=2)
def legs_of(network: Network) -> Sequence[Mapping[int, float]]:
    """For each point, the length of the leg to each point that it is joined to."""
    legs: list[dict[int, float]] = [{} for _ in range(network.size)]
    for here, there in combinations(range(network.size), 2):
        if not network.leg_fault(here, there):
            legs[here][there] = legs[there][here] = network.length(here, there)
    return legs


def _route(network: Network, moves: Moves[int]) -> Route[int] | None:
    return cheapest(network.start, moves, network.goal.__eq__)


def length_of(network: Network, path: Sequence[int]) -> float:
    return sum((network.length(*leg) for leg in pairwise(path)), 0.0)


def submission(network: Network, path: Sequence[int]) -> str:
    return dumps({"path": path, "cost": whole(round(length_of(network, path), 3))})


def shortest(network: Network) -> Solution | None:
    legs = legs_of(network)
    route = _route(network, lambda here: legs[here].items())
    return route and Solution(whole(round(route.cost, 7)), submission(network, route.states))


def solve(network: Network, refusal: str) -> Solution:
    if (solution := shortest(network)) is None:
        raise TaskError(refusal)
    return solution


def request(unit: str) -> str:
    """A prompt's last words."""
    return closing(
        '{"path": [START_NUMBER, ..., GOAL_NUMBER], "cost": NUMBER}',
        "The path lists the numbers of the points in the order visited, and cost is its total "
        f"length{unit}. Only the path decides whether the answer is right. {ROUNDING}",
    )


def head_for_goal(network: Network) -> list[int]:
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
    return lambda network: submission(network, policy(network))


_LAZY = {
    "head for the goal": head_for_goal,
    "fewest steps": fewest_legs,
    "nearest neighbour": nearest_neighbour,
}
SHORTCUTS = {name: _answering(policy) for name, policy in _LAZY.items()}


def guess(network: Network, rng: Random) -> str:
    options = legs_of(network).__getitem__
    path = greedy_walk(network.start, network.goal, options, lambda _: rng.random())
    return submission(network, path)


def is_hard(network: Network, solution: Solution) -> bool:
    """Whether no lazy policy finds the shortest route, and no other route comes close to it."""
    for policy in _LAZY.values():
        path = policy(network)
        if path[-1] == network.goal and length_of(network, path) <= solution.optimum + TOLERANCE:
            return False
    legs = legs_of(network)

    def rival(*closed: int) -> Route[int] | None:
        return _route(
            network, lambda here: [leg for leg in legs[here].items() if (here, leg[0]) != closed]
        )

    # Any other route lacks at least one leg of the best.
    rivals = (rival(*leg) for leg in pairwise(read_chain(read_object(solution.answer))))
    return all(each is None or each.cost > solution.optimum * (1 + MARGIN) for each in rivals)
