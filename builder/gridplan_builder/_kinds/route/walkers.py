"""Walkers that can back out of a mistake, or start from the goal. Each reports only its net route.

A cell is an index into the board's `cells`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise, permutations, product

from gridplan._kinds.route import MOVES, OPEN, Board, steps
from gridplan_builder._tasks.search import backing_walk, greedy_search, greedy_walk, off_the_line

Walk = Callable[[int, int], Sequence[int] | None]
"""From one end and the other to the cells of a route."""

# A user's board may have a million cells, and these walkers try it dozens of times.
MAX_CELLS = 300 * 300


def _moves(board: Board, cells: Sequence[int] | None) -> str:
    letters = {offset: move for move, offset in steps(board.stride).items()}
    return "".join(letters[there - here] for here, there in pairwise(cells or ()))


def _options(board: Board, here: int) -> list[int]:
    near = (here + offset for offset in steps(board.stride).values())
    return [each for each in near if board.cells[each] in OPEN]


class _Corridors(dict[int, dict[int, list[int]]]):
    """From a fork or an end, by the first step: the cells up to the next one.

    A walker has no choice on the way. A dead end leaves no trace in its net route, and is left out.
    """

    def __init__(self, board: Board) -> None:
        self._cells, self._offsets = board.cells, tuple(steps(board.stride).values())

    def __missing__(self, fork: int) -> dict[int, list[int]]:
        cells, ways = self._cells, {}
        for first in (each for each in self._offsets if cells[fork + each] in OPEN):
            before, run = fork, [here := fork + first]
            while cells[here] == ".":
                onward = [
                    there
                    for by in self._offsets
                    if cells[there := here + by] in OPEN and there != before
                ]
                if len(onward) != 1:
                    break
                before, here = here, onward[0]
                run.append(here)
            if cells[here] != "." or onward:
                ways[first] = run
        return self.setdefault(fork, ways)


_corridors = lru_cache(maxsize=1)(_Corridors)


def _through_forks(
    start: int, goal: int, ranked: Callable[[int], Iterable[list[int]]]
) -> list[int] | None:
    """A walk that backs out. `ranked` gives the corridors from a fork, the favourite first."""
    last_tried: dict[int, list[int]] = {}

    def options(fork: int) -> Iterator[int]:
        for run in ranked(fork):
            last_tried[fork] = run
            yield run[-1]

    if (forks := backing_walk(start, goal, options)) is None:
        return None
    return [start, *chain.from_iterable(last_tried[fork] for fork in forks[:-1])]


def _manhattan(board: Board, here: int, there: int) -> int:
    (row, column), (to_row, to_column) = divmod(here, board.stride), divmod(there, board.stride)
    return abs(row - to_row) + abs(column - to_column)


def _from_either_end(board: Board, walks: Iterable[Walk]) -> str | None:
    """The first of all these walks that arrives within the limit, or else one that does not."""
    if len(board.cells) > MAX_CELLS:
        return None
    start, goal = board.cells.index("S"), board.cells.index("G")
    for walk, way in product(walks, (1, -1)):
        cells = walk(*(start, goal)[::way])
        if cells and len(cells) <= board.max_moves + 1:
            return _moves(board, cells[::way])
    return backing_walker(board)


def reversed_greedy_walk(board: Board) -> str:
    """The greedy walker, from G to S. One that gets stuck answers with a single move."""
    start, goal = board.cells.index("S"), board.cells.index("G")
    cells = greedy_walk(
        goal, start, lambda at: _options(board, at), lambda at: _manhattan(board, at, start)
    )
    return _moves(board, cells[::-1])[: board.max_moves] if cells[-1] == start else "U"


@lru_cache(maxsize=256)
def _ranked_steps(stride: int, order: tuple[str, ...]) -> dict[tuple[int, int], list[int]]:
    """A move's rank depends only on which way the far end lies."""
    return {
        (down, right): [
            steps(stride)[move]
            for move in sorted(order, key=lambda m: MOVES[m][0] * down + MOVES[m][1] * right <= 0)
        ]
        for down, right in product((-1, 0, 1), repeat=2)
    }


def _backing(board: Board, order: Sequence[str]) -> Walk:
    """Towards the far end by Manhattan distance, with ties in the order of these moves."""
    corridors, stride = _corridors(board), board.stride
    ranked = _ranked_steps(board.stride, tuple(order))

    def walk(start: int, goal: int) -> list[int] | None:
        far_row, far_column = divmod(goal, stride)

        def options(here: int) -> Iterable[list[int]]:
            row, column = divmod(here, stride)
            way = (far_row > row) - (far_row < row), (far_column > column) - (far_column < column)
            return filter(None, map(corridors[here].get, ranked[way]))

        return _through_forks(start, goal, options)

    return walk


@lru_cache(maxsize=1)
def backing_walker(board: Board) -> str:
    cells = _backing(board, "UDLR")(board.cells.index("S"), board.cells.index("G"))
    return _moves(board, cells)[: board.max_moves]


def best_backing_walker(board: Board) -> str | None:
    """From either end, and under each of the 24 orders of ties."""
    return _from_either_end(board, (_backing(board, order) for order in permutations("UDLR")))


def best_wall_follower(board: Board) -> str | None:
    """From either end, with either hand and any first heading, and with its loops cut out."""
    step, corridors = steps(board.stride), _corridors(board)

    def follower(turns: Sequence[int], heading: int) -> Walk:
        def walk(start: int, goal: int) -> list[int] | None:
            route, here, facing, first = {start: [start]}, start, heading, None
            while here != goal:
                facing -= 1
                while (offset := turns[facing % 4]) not in corridors[here]:
                    facing += 1
                if (here, offset) == first:
                    return None
                first, run = first or (here, offset), corridors[here][offset]
                here, facing = run[-1], turns.index(run[-1] - run[-2] if run[1:] else offset)
                route.setdefault(here, run)
                while next(reversed(route)) != here:
                    route.popitem()
            return list(chain.from_iterable(route.values()))

        return walk

    hands = [step[move] for move in "URDL"], [step[move] for move in "ULDR"]
    return _from_either_end(board, (follower(*each) for each in product(hands, range(4))))


def greedy_best_first(board: Board) -> str | None:
    """From either end. At a dead end it takes up the nearest lead that it has seen anywhere."""
    cells, stride, offsets = board.cells, board.stride, tuple(steps(board.stride).values())

    def walk(start: int, goal: int) -> list[int] | None:
        far_row, far_column = divmod(goal, stride)
        return greedy_search(
            start,
            goal,
            lambda at: [at + by for by in offsets if cells[at + by] in OPEN],
            lambda at: abs(at // stride - far_row) + abs(at % stride - far_column),
        )

    return _from_either_end(board, [walk])


def _ranked_by(board: Board, rank: Callable[[int, int, int], float]) -> str | None:
    """A walker that backs out, from either end. `rank` takes the two ends and a cell."""

    def walk(start: int, goal: int) -> list[int] | None:
        def options(fork: int) -> list[list[int]]:
            return sorted(
                _corridors(board)[fork].values(), key=lambda run: rank(start, goal, run[0])
            )

        return _through_forks(start, goal, options)

    return _from_either_end(board, [walk])


def straight_line(board: Board) -> str | None:
    """Keeps as near to the line between the ends as the walls allow."""

    def rank(start: int, goal: int, at: int) -> float:
        return off_the_line(*(divmod(each, board.stride) for each in (start, goal, at)))

    return _ranked_by(board, rank)


def two_ply_walker(board: Board) -> str | None:
    """Ranks a cell by the nearest to the far end that one more move gets."""

    def rank(_: int, goal: int, at: int) -> float:
        onward = min(_manhattan(board, each, goal) for each in (at, *_options(board, at)))
        return onward + _manhattan(board, at, goal) / 1000

    return _ranked_by(board, rank)
