"""Dijkstra's algorithm over any states, and the greedy ways to do without it."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Generic, NamedTuple, TypeVar

from gridplan import TaskError

S = TypeVar("S", bound=Hashable)
Moves = Callable[[S], Iterable[tuple[S, float]]]
"""A state to the states one move on, each with the move's cost, which is never negative."""

MAX_STATES = 400_000
# Costs this close are a tie, which the route found first wins on every platform.
_DECIMALS = 9


class Route(NamedTuple, Generic[S]):
    cost: float
    states: list[S]
    """From the start to the end, both included."""


class Search(Generic[S]):
    """Iterating gives each reachable state once, cheapest first; ties go to the one found first."""

    def __init__(self, start: S, moves: Moves[S], max_states: int = MAX_STATES) -> None:
        self.cost: dict[S, float] = {start: 0}
        self._parent: dict[S, S] = {}
        self._start, self._moves, self._max_states = start, moves, max_states

    def __iter__(self) -> Iterator[S]:
        cost, parent, order, tie = self.cost, self._parent, count(1), 10.0**-_DECIMALS
        frontier: list[tuple[float, int, float, S]] = [(0, 0, 0, self._start)]
        while frontier:
            _, _, so_far, state = heappop(frontier)
            if so_far != cost[state]:
                continue
            yield state
            for following, price in self._moves(state):
                total, known = so_far + price, cost.get(following)
                if known is None or total < known - tie:
                    cost[following], parent[following] = total, state
                    heappush(frontier, (round(total, _DECIMALS), next(order), total, following))
            if len(cost) > self._max_states:
                raise too_large(self._max_states, "states")

    def route(self, end: S) -> Route[S]:
        """The cheapest way to a state that iterating has given."""
        return Route(self.cost[end], _traced(self._parent, self._start, end))


def cheapest_route(
    start: S, moves: Moves[S], is_goal: Callable[[S], bool], max_states: int = MAX_STATES
) -> Route[S] | None:
    """The cheapest route to any goal, or `None`. Raises `TaskError` past `max_states`."""
    search = Search(start, moves, max_states)
    return next((search.route(state) for state in search if is_goal(state)), None)


def greedy_walk(
    start: S, goal: S, options: Callable[[S], Iterable[S]], rank: Callable[[S], float]
) -> list[S]:
    """Always to the unvisited option of lowest rank, until the goal or a dead end."""
    states, visited = [start], {start}
    while states[-1] != goal and len(states) < MAX_STATES:
        unvisited = [each for each in options(states[-1]) if each not in visited]
        if not unvisited:
            break
        states.append(min(unvisited, key=rank))
        visited.add(states[-1])
    return states


def backing_walk(start: S, goal: S, ranked: Callable[[S], Iterable[S]]) -> list[S] | None:
    """Always to the first unvisited option, backing out of dead ends, which leave no trace."""
    states, visited, untried = [start], {start}, [iter(ranked(start))]
    while states and states[-1] != goal and len(visited) < MAX_STATES:
        for each in untried[-1]:
            if each not in visited:
                visited.add(each)
                states.append(each)
                untried.append(iter(ranked(each)))
                break
        else:
            del states[-1], untried[-1]
    return states if states and states[-1] == goal else None


def greedy_search(
    start: S, goal: S, options: Callable[[S], Iterable[S]], rank: Callable[[S], float]
) -> list[S] | None:
    """Greedy best-first search: as `greedy_walk`, but it takes up other leads at a dead end."""
    parent, frontier = {start: start}, [(rank(start), 0, start)]
    while frontier and goal not in parent and len(parent) < MAX_STATES:
        here = heappop(frontier)[2]
        for each in options(here):
            if each not in parent:
                parent[each] = here
                heappush(frontier, (rank(each), len(parent), each))
    return _traced(parent, start, goal) if goal in parent else None


def _traced(parent: Mapping[S, S], start: S, end: S) -> list[S]:
    states = [end]
    while states[-1] != start:
        states.append(parent[states[-1]])
    return states[::-1]


def too_large(limit: int, what: str) -> TaskError:
    return TaskError(
        f"spec needs a search of more than {limit:,} {what}, which is the limit; "
        "make the problem smaller"
    )


def off_the_line(start: Sequence[int], goal: Sequence[int], at: Sequence[int]) -> float:
    """A rank that keeps a walker to the straight line: the way still to go, plus the way off it."""
    down, across = goal[0] - start[0], goal[1] - start[1]
    aside = abs(down * (at[1] - start[1]) - across * (at[0] - start[0]))
    return math.dist(at, goal) + aside / (math.hypot(down, across) or 1)
