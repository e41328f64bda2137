"""Walkers that get only the player's view: the reference explorer, and baselines without a map."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import islice

from gridplan._grading.answers import Cell
from gridplan._grading.games import script_of
from gridplan._kinds.fog import WALL, Fog, KnownMap
from gridplan._kinds.route import MOVES, OPEN, Board
from gridplan_builder._tasks.search import depth_first_steps, greedy_walk
from ..route.walkers import (
    TIE_ORDERS,
    WALL_FOLLOWERS,
    follow_wall,
    moves_along,
    search_problem,
    towards,
)

PlannedMoves = list[tuple[str, Cell]]
"""Each move, with the cell that it leads to."""


def turns(view: KnownMap, order: str = "UDLR") -> Iterator[str]:
    """Each turn's moves. Play them before taking the next turn.

    It plans a shortest route as if every unseen cell were free, and walks the part it has seen.
    """
    plan: PlannedMoves = []
    while view.at != view.goal:
        if not plan or any(view.seen.get(cell) == WALL for _, cell in plan):
            plan = _optimistic_route(view, order)
        if not plan:
            return
        seen = next((n for n, (_, cell) in enumerate(plan) if cell not in view.seen), len(plan))
        yield "".join(move for move, _ in plan[:seen])
        plan = plan[seen:]


def _optimistic_route(view: KnownMap, order: str) -> PlannedMoves:
    """A*, with unseen cells as free. Ties go to the longest path so far, then by `order`."""
    goal_row, goal_column = view.goal
    parent: dict[Cell, tuple[str, Cell]] = {}
    moves = [(move, *MOVES[move]) for move in order]
    frontier, pushed = [(0, 0, 0, view.at, "", view.at)], 0
    while frontier and view.goal not in parent:
        _, minus_cost, _, here, last, before = heappop(frontier)
        if here in parent:
            continue
        parent[here] = last, before
        for move, down, right in moves:
            row, column = there = here[0] + down, here[1] + right
            if view.holds(there) and there not in parent and view.seen.get(there) != WALL:
                estimate = 1 - minus_cost + abs(row - goal_row) + abs(column - goal_column)
                pushed += 1
                heappush(frontier, (estimate, minus_cost - 1, pushed, there, move, here))
    plan, here = PlannedMoves(), view.goal
    while here in parent and here != view.at:
        plan.append((parent[here][0], here))
        here = parent[here][1]
    return plan[::-1]


Walker = Callable[[Board], Iterable[int]]
"""The cells that it stands on, from S on. It may never reach G."""


def _greedy(tie_order: str, board: Board) -> list[int]:
    return greedy_walk(search_problem(board, tie_order))


def _depth_first(tie_order: str, board: Board) -> Iterator[int]:
    cells, ranking = board.cells, towards(board, tie_order, board.goal)

    def ranked(at: int) -> list[int]:
        return [at + offset for offset in ranking(at) if cells[at + offset] in OPEN]

    return (path[-1] for path in depth_first_steps(board.start, board.goal, ranked))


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
