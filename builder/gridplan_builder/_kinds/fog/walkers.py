"""Walkers that get only the player's view: the reference explorer, and baselines without a map."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from heapq import heappop, heappush
from itertools import islice, takewhile

from gridplan._grading.answers import Cell
from gridplan._grading.games import script_of
from gridplan._kinds.fog import WALL, Fog, KnownMap
from gridplan._kinds.route import MOVES, Board
from gridplan_builder._tasks.search import depth_first_steps, greedy_walk, trace_path
from ..route.trace import letters_along
from ..route.walkers import TIE_ORDERS, WALL_FOLLOWERS, follow_wall, moves_along, search_problem


def turns(view: KnownMap, order: str = "UDLR") -> Iterator[str]:
    """Each turn's moves. Play them before taking the next turn.

    It plans a shortest route as if every unseen cell were free, and walks the part it has seen.
    """
    plan: list[Cell] = []
    while view.at != view.goal:
        if not plan or WALL in map(view.seen.get, plan):
            plan = _optimistic_route(view, order)
        if not plan:
            return
        seen = list(takewhile(view.seen.__contains__, plan))
        yield letters_along(seen)
        del plan[: len(seen) - 1]


def _optimistic_route(view: KnownMap, order: str) -> list[Cell]:
    """A*, with unseen cells as free. Ties go to the longest path so far, then by `order`.

    `Dijkstra` finds the same route, but makes sampling a third slower.
    """
    goal_row, goal_column = view.goal
    offsets = [MOVES[move] for move in order]
    parent: dict[Cell, Cell] = {}
    frontier, pushed = [(0, 0, 0, view.at, view.at)], 0
    while frontier and view.goal not in parent:
        _, minus_cost, _, here, before = heappop(frontier)
        if here in parent:
            continue
        parent[here] = before
        for down, right in offsets:
            row, column = there = here[0] + down, here[1] + right
            if there not in parent and view.may_be_free(there):
                estimate = 1 - minus_cost + abs(row - goal_row) + abs(column - goal_column)
                pushed += 1
                heappush(frontier, (estimate, minus_cost - 1, pushed, there, here))
    return trace_path(parent, view.at, view.goal) if view.goal in parent else []


Walker = Callable[[Board], Iterable[int]]
"""The cells that it stands on, from S on. It may never reach G."""


def _greedy(tie_order: str, board: Board) -> list[int]:
    return greedy_walk(search_problem(board, tie_order))


@lru_cache(maxsize=1)
def _distances_to_goal(board: Board) -> list[float]:
    """By cell, ignoring walls. The searches in every order of ties share them."""
    distance = search_problem(board).distance
    return [distance(cell, board.goal) for cell in range(len(board.cells))]


def _depth_first(tie_order: str, board: Board) -> Iterator[int]:
    start, goal, neighbours, _ = search_problem(board, tie_order)
    distance = _distances_to_goal(board).__getitem__
    paths = depth_first_steps(start, goal, lambda at: sorted(neighbours(at), key=distance))
    return (path[-1] for path in paths)


def _wall_follower(turns: str, heading: int, board: Board) -> Iterator[int]:
    return follow_wall(board, turns, heading, board.start, board.goal)


def _least_visited(tie_order: str, board: Board) -> Iterator[int]:
    """Steps to the least visited neighbour. Ties go to the one nearest to the goal."""
    here, goal, neighbours, distance = search_problem(board, tie_order)
    visits = Counter([here])
    yield here
    while here != goal:
        here = min(neighbours(here), key=lambda each: (visits[each], distance(each, goal)))
        visits[here] += 1
        yield here


def arrives(walkers: Iterable[Walker], board: Board) -> bool:
    return any(board.goal in islice(walker(board), board.max_moves + 1) for walker in walkers)


def best_walk(walkers: Sequence[Walker], fog: Fog) -> str:
    """The moves of the first walker that arrives, or else of the first, as a script of one turn."""
    chosen = next((each for each in walkers if arrives([each], fog.board)), walkers[0])
    return script_of([moves_along(fog.board, chosen(fog.board))])


WALKERS: Mapping[str, Sequence[Walker]] = {
    "greedy walker": [partial(_greedy, "UDLR")],
    "backing walker": [partial(_depth_first, "UDLR")],
    "best greedy walker": [partial(_greedy, order) for order in TIE_ORDERS],
    "best wall follower": [partial(_wall_follower, *each) for each in WALL_FOLLOWERS],
    "best backing walker": [partial(_depth_first, order) for order in TIE_ORDERS],
    "least visited cell": [partial(_least_visited, order) for order in ("UDLR", "RLDU")],
}
