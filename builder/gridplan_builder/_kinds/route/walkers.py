"""Searches on a board, as baselines and filters. A cell is an index into the board's `cells`."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice, pairwise, permutations, product

from gridplan._kinds.route import MOVES, OPEN, Board, steps
from gridplan_builder._tasks import search
from gridplan_builder._tasks.search import SearchProblem

Ranking = Callable[[int], Iterable[int]]
"""For a cell, the offsets of the moves to try, the best first."""
PathFinder = Callable[[int, int], Sequence[int] | None]
"""A path from the first cell to the second."""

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


def search_problem(board: Board, tie_order: str = "UDLR") -> SearchProblem[int]:
    cells, stride = board.cells, board.stride
    offsets = [steps(stride)[move] for move in tie_order]
    return SearchProblem(
        board.start,
        board.goal,
        neighbours=lambda at: [at + offset for offset in offsets if cells[at + offset] in OPEN],
        distance=lambda at, to: abs(at // stride - to // stride) + abs(at % stride - to % stride),
    )


def towards(board: Board, tie_order: str, goal: int) -> Ranking:
    """Moves that get nearer to `goal` come first."""
    stride, by_direction = board.stride, _offsets_by_direction(board.stride, tie_order)
    goal_row, goal_column = divmod(goal, stride)

    def ranking(at: int) -> list[int]:
        row, column = divmod(at, stride)
        down = (goal_row > row) - (goal_row < row)
        right = (goal_column > column) - (goal_column < column)
        return by_direction[down, right]

    return ranking


@lru_cache(maxsize=256)
def _offsets_by_direction(stride: int, tie_order: str) -> dict[tuple[int, int], list[int]]:
    return {
        (down, right): [
            steps(stride)[move]
            for move in sorted(
                tie_order, key=lambda m: MOVES[m][0] * down + MOVES[m][1] * right <= 0
            )
        ]
        for down, right in product((-1, 0, 1), repeat=2)
    }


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


def without_loops(walk: Iterator[int]) -> list[int] | None:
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


class _Corridors(dict[int, dict[int, list[int]]]):
    """For a fork, S or G, and the offset of a first move: the cells up to the next such place.

    A search makes no choice inside a corridor, so it saves time by jumping to the corridor's end.
    Dead ends are left out.
    """

    def __init__(self, board: Board) -> None:
        self._cells, self._offsets = board.cells, tuple(steps(board.stride).values())

    def __missing__(self, fork: int) -> dict[int, list[int]]:
        cells, offsets, corridors = self._cells, self._offsets, {}
        for first in (each for each in offsets if cells[fork + each] in OPEN):
            previous, here = fork, fork + first
            corridor = [here]
            while cells[here] == ".":
                onward = [
                    by for by in offsets if cells[here + by] in OPEN and here + by != previous
                ]
                if len(onward) != 1:
                    break
                previous, here = here, here + onward[0]
                corridor.append(here)
            if cells[here] != "." or onward:
                corridors[first] = corridor
        return self.setdefault(fork, corridors)


_corridors = lru_cache(maxsize=1)(_Corridors)


def _depth_first(
    board: Board, ranking_for: Callable[[int], Ranking], start: int, goal: int
) -> list[int] | None:
    """`ranking_for` takes the goal, since a search may run in either direction."""
    corridors, ranking = _corridors(board), ranking_for(goal)
    last_tried: dict[int, list[int]] = {}

    def next_forks(fork: int) -> Iterator[int]:
        for corridor in filter(None, map(corridors[fork].get, ranking(fork))):
            last_tried[fork] = corridor
            yield corridor[-1]

    if (forks := search.depth_first_path(start, goal, next_forks)) is None:
        return None
    return [start, *chain.from_iterable(last_tried[fork] for fork in forks[:-1])]


def _from_either_end(board: Board, finders: Iterable[PathFinder]) -> str | None:
    """The first route within the move limit, from S or from G. Failing that, any answer."""
    if len(board.cells) > MAX_CELLS:
        return None
    for find, direction in product(finders, (1, -1)):
        path = find(*(board.start, board.goal)[::direction])
        if path and len(path) <= board.max_moves + 1:
            return moves_along(board, path[::direction])
    return depth_first(board)


def greedy(board: Board) -> str:
    return moves_along(board, search.greedy_walk(search_problem(board)))


def greedy_from_goal(board: Board) -> str:
    """If it gets stuck it answers with a single move."""
    path = search.from_goal(search.greedy_walk)(search_problem(board))
    return moves_along(board, path) if path else "U"


def left_hand_on_wall(board: Board) -> str:
    walk = follow_wall(board, *WALL_FOLLOWERS[0], board.start, board.goal)
    return moves_along(board, islice(walk, 4 * len(board.cells) + 1))


def best_wall_follower(board: Board) -> str | None:
    def find(turns: str, heading: int, start: int, goal: int) -> list[int] | None:
        return without_loops(follow_wall(board, turns, heading, start, goal))

    return _from_either_end(board, (partial(find, *each) for each in WALL_FOLLOWERS))


def greedy_best_first(board: Board) -> str | None:
    def find(start: int, goal: int) -> list[int] | None:
        return search.best_first_search(search_problem(board)._replace(start=start, goal=goal))

    return _from_either_end(board, [find])


@lru_cache(maxsize=1)
def depth_first(board: Board) -> str:
    path = _depth_first(board, partial(towards, board, "UDLR"), board.start, board.goal)
    return moves_along(board, path or ())


def best_depth_first(board: Board) -> str | None:
    rankings = (partial(towards, board, order) for order in TIE_ORDERS)
    return _from_either_end(board, (partial(_depth_first, board, each) for each in rankings))


def _depth_first_by(board: Board, score: Callable[[int, int], float]) -> str | None:
    """Tries the neighbour with the lowest score first. `score` takes the neighbour and the goal."""

    def ranking_for(goal: int) -> Ranking:
        return lambda at: sorted(_corridors(board)[at], key=lambda offset: score(at + offset, goal))

    return _from_either_end(board, [partial(_depth_first, board, ranking_for)])


def line_distance(board: Board) -> Callable[[int, int], float]:
    """A cell's distance to a goal, plus its distance from the line between S and G."""
    (row, column), (goal_row, goal_column) = board.ends
    down, across = goal_row - row, goal_column - column

    def distance(cell: int, goal: int) -> float:
        at = board.locate(cell)
        aside = abs(down * (at[1] - column) - across * (at[0] - row)) / math.hypot(down, across)
        return math.dist(at, board.locate(goal)) + aside

    return distance


def straight_line(board: Board) -> str | None:
    return _depth_first_by(board, line_distance(board))


def two_ply(board: Board) -> str | None:
    """Scores a cell by how near to the goal one more move can get."""
    _, _, neighbours, distance = search_problem(board)

    def score(cell: int, goal: int) -> float:
        onward = min(distance(each, goal) for each in (cell, *neighbours(cell)))
        return onward + distance(cell, goal) / 1000

    return _depth_first_by(board, score)
