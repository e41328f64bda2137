"""Searches on a board, as baselines and filters. A cell is an index into the board's `cells`."""

import math
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice, pairwise, permutations, product

from gridplan._kinds.route import OPEN, Board, replay, steps
from gridplan_builder._tasks.search import Search, SearchProblem, from_goal

Paths = Iterator[list[int] | None]
"""A heuristic's path from S on each of its runs, or `None` where a run finds none."""

TIE_ORDERS = tuple(map("".join, permutations("UDLR")))
WALL_FOLLOWERS = tuple(product(("URDL", "ULDR"), range(4)))
"""The left and the right hand, each with every first heading."""
# A user's board may have a million cells, and some baselines search it dozens of times.
MAX_CELLS = 300 * 300


def moves_along(board: Board, path: Iterable[int]) -> str:
    """The path's moves, cut off at the board's limit."""
    letters = {offset: move for move, offset in steps(board.stride).items()}
    legs = islice(pairwise(path), board.max_moves)
    return "".join(letters[there - here] for here, there in legs)


def path_along(board: Board, moves: str) -> list[int]:
    return list(accumulate(map(steps(board.stride).__getitem__, moves), initial=board.start))


def solves(board: Board, moves: str) -> bool:
    return replay(board, moves)[0] == "solved"


def l_route(board: Board) -> str:
    """Rows first or columns first, whichever works."""
    (row, column), (goal_row, goal_column) = board.ends
    down = "D" * (goal_row - row) + "U" * (row - goal_row)
    across = "R" * (goal_column - column) + "L" * (column - goal_column)
    return down + across if solves(board, down + across) else across + down


def search_problem(board: Board, tie_order: str = "UDLR") -> SearchProblem[int]:
    cells, stride = board.cells, board.stride
    offsets = [steps(stride)[move] for move in tie_order]
    return SearchProblem(
        board.start,
        board.goal,
        neighbours=lambda at: [at + offset for offset in offsets if cells[at + offset] in OPEN],
        distance=lambda at, to: abs(at // stride - to // stride) + abs(at % stride - to % stride),
    )


def along_line(board: Board) -> SearchProblem[int]:
    """Its heuristic is a cell's distance to the goal, plus that from the line between S and G."""
    (row, column), (goal_row, goal_column) = board.ends
    down, across = goal_row - row, goal_column - column

    def distance(cell: int, goal: int) -> float:
        at = board.locate(cell)
        aside = abs(down * (at[1] - column) - across * (at[0] - row)) / math.hypot(down, across)
        return math.dist(at, board.locate(goal)) + aside

    return search_problem(board)._replace(distance=distance)


def from_both_ends(find: Search[int], problems: Iterable[SearchProblem[int]]) -> Paths:
    for problem in problems:
        yield find(problem)
        yield from_goal(find)(problem)


def follow_wall(board: Board, turns: str, heading: int, start: int, goal: int) -> Iterator[int]:
    """The cells entered, without end if it never meets the goal.

    `turns` is clockwise for the left hand, and `heading` is an index into it.
    """
    cells, offsets = board.cells, [steps(board.stride)[move] for move in turns]
    here = start
    yield here
    while here != goal:
        heading -= 1
        while cells[here + offsets[heading % 4]] not in OPEN:
            heading += 1
        here += offsets[heading % 4]
        yield here


def _without_loops(walk: Iterator[int]) -> list[int] | None:
    """A wall follower's path, or `None` once it repeats its first move and so walks in a circle."""
    first = next(walk), next(walk)
    path = dict.fromkeys(first)
    for here, there in pairwise(chain(first[1:], walk)):
        if (here, there) == first:
            return None
        while there in path:
            path.popitem()
        path[there] = None
    return list(path)


def wall_followers(board: Board) -> Paths:
    for (turns, heading), way in product(WALL_FOLLOWERS, (1, -1)):
        ends = (board.start, board.goal)[::way]
        path = _without_loops(follow_wall(board, turns, heading, *ends))
        yield path and path[::way]
