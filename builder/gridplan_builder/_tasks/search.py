"""Searches over any states: Dijkstra's algorithm for solvers, and greedy ones for baselines."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from heapq import heappop, heappush, nsmallest
from itertools import count
from math import inf
from random import Random
from typing import Generic, NamedTuple, TypeVar

from gridplan import TaskError

S = TypeVar("S", bound=Hashable)
Moves = Callable[[S], Iterable[tuple[S, float]]]
"""The successors of a state, each with the cost of the move. No cost is negative."""

MAX_STATES = 400_000
OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
"""A search keeps many objects and makes no cycles. The usual collections double its time."""
LONGEST_RANDOM_WALK = 1000
# Costs that agree to this many decimals tie. The route found first wins, on every platform.
_DECIMALS = 9
_TIE = 10.0**-_DECIMALS


class Route(NamedTuple, Generic[S]):
    cost: float
    states: list[S]
    """From the start to the end, both included."""


class Dijkstra(Generic[S]):
    """Iterating settles each reachable state once, cheapest first.

    With an `estimate` of the cost that remains, it is A*. The estimate must be consistent.
    Raises `TooLarge` past `MAX_STATES`.
    """

    def __init__(
        self, start: S, moves: Moves[S], estimate: Callable[[S], float] | None = None
    ) -> None:
        self.cost: dict[S, float] = {start: 0}
        self.parent: dict[S, S] = {}
        self.estimate = estimate
        self._start, self._moves = start, moves

    def __iter__(self) -> Iterator[S]:
        cost, parent, estimate, order = self.cost, self.parent, self.estimate, count(1)
        frontier: list[tuple[float, float, int, float, S]] = [(0, 0, 0, 0, self._start)]
        while frontier:
            _, _, _, so_far, state = heappop(frontier)
            if so_far != cost[state]:
                continue
            yield state
            for following, price in self._moves(state):
                total, known = so_far + price, cost.get(following)
                if known is None or total < known - _TIE:
                    cost[following], parent[following] = total, state
                    left = estimate(following) if estimate else 0
                    priority = round(total + left, _DECIMALS)
                    heappush(frontier, (priority, left, next(order), total, following))
            if len(cost) > MAX_STATES:
                raise TooLarge(MAX_STATES, "states")

    def route(self, end: S) -> Route[S]:
        """The cheapest route to a settled state."""
        return Route(self.cost[end], trace_path(self.parent, self._start, end))

    def search_for(self, goal: S) -> Route[S] | None:
        """Searches only as far as the goal."""
        return next((self.route(goal) for state in self if state == goal), None)


class SearchProblem(NamedTuple, Generic[S]):
    start: S
    goal: S
    neighbours: Callable[[S], Iterable[S]]
    """Their order breaks ties."""
    distance: Callable[[S, S], float]
    """The heuristic, from a state to the goal."""


Search = Callable[[SearchProblem[S]], list[S] | None]
"""A path from the start. If the search fails, the path stops short or is `None`."""


def greedy_walk(problem: SearchProblem[S]) -> list[S]:
    """Steps to the unvisited neighbour nearest to the goal, until the goal or a dead end."""
    start, goal, neighbours, distance = problem
    path, visited = [start], {start}
    while path[-1] != goal and len(path) < MAX_STATES:
        unvisited = [each for each in neighbours(path[-1]) if each not in visited]
        if not unvisited:
            break
        path.append(min(unvisited, key=lambda each: distance(each, goal)))
        visited.add(path[-1])
    return path


def random_walk(problem: SearchProblem[S], rng: Random) -> list[S]:
    """Never revisits a state."""
    return greedy_walk(problem._replace(distance=lambda *_: rng.random()))[:LONGEST_RANDOM_WALK]


def best_first_search(problem: SearchProblem[S]) -> list[S] | None:
    start, goal, neighbours, distance = problem
    parent, frontier = {start: start}, [(0.0, 0, start)]
    while frontier and goal not in parent and len(parent) < MAX_STATES:
        here = heappop(frontier)[2]
        for each in neighbours(here):
            if each not in parent:
                parent[each] = here
                heappush(frontier, (distance(each, goal), len(parent), each))
    return trace_path(parent, start, goal) if goal in parent else None


def depth_first_search(problem: SearchProblem[S]) -> list[S] | None:
    """Tries the neighbour nearest to the goal first."""
    start, goal, neighbours, distance = problem
    return depth_first_path(
        start, goal, lambda here: sorted(neighbours(here), key=lambda each: distance(each, goal))
    )


def depth_first_path(start: S, goal: S, ranked: Callable[[S], Iterable[S]]) -> list[S] | None:
    *_, path = depth_first_steps(start, goal, ranked)
    return path if path[-1] == goal else None


def depth_first_steps(start: S, goal: S, ranked: Callable[[S], Iterable[S]]) -> Iterator[list[S]]:
    """The current path, at first and after each step forward or back. The list is reused."""
    path, visited, untried = [start], {start}, [iter(ranked(start))]
    yield path
    while path[-1] != goal:
        for each in untried[-1]:
            if each not in visited:
                visited.add(each)
                path.append(each)
                untried.append(iter(ranked(each)))
                break
        else:
            if len(path) == 1:
                return
            del path[-1], untried[-1]
        yield path


def with_random_ties(problem: SearchProblem[S], rng: Random) -> SearchProblem[S]:
    return problem._replace(
        neighbours=lambda here: sorted(problem.neighbours(here), key=lambda _: rng.random())
    )


def beam_search(
    start: S, goal: S, moves: Moves[S], estimate: Callable[[S], float], width: int, rng: Random
) -> list[S] | None:
    """After each move, keeps the `width` states whose cost plus estimate is least."""
    cost, parent, beam = {start: 0.0}, dict[S, S](), [start]
    while beam and len(cost) < MAX_STATES:
        offers: dict[S, tuple[float, S]] = {}
        for here in beam:
            for there, price in moves(here):
                total = cost[here] + price
                known = offers[there][0] if there in offers else cost.get(there, inf)
                if total < known - _TIE and total < cost.get(goal, inf):
                    offers[there] = total, here
        ranks = {it: (total + estimate(it), rng.random()) for it, (total, _) in offers.items()}
        beam = nsmallest(width, ranks, ranks.__getitem__)
        for state in (*beam, goal):
            if state in offers:
                cost[state], parent[state] = offers[state]
    return trace_path(parent, start, goal) if goal in cost else None


def from_goal(search: Search[S]) -> Search[S]:
    """The same search, run from the goal. Its path is reversed, so it begins at the start."""

    def backwards(problem: SearchProblem[S]) -> list[S] | None:
        path = search(problem._replace(start=problem.goal, goal=problem.start))
        return path[::-1] if path and path[-1] == problem.start else None

    return backwards


def trace_path(parent: Mapping[S, S], start: S, end: S) -> list[S]:
    states = [end]
    while states[-1] != start:
        states.append(parent[states[-1]])
    return states[::-1]


class TooLarge(TaskError):
    """A solver reached a limit of effort."""

    def __init__(self, limit: int, what: str) -> None:
        super().__init__(limit, what)
        self.cause = f"needs a search of more than {limit:,} {what}, which is the limit"

    def __str__(self) -> str:
        return f"spec {self.cause}; make the problem smaller"
