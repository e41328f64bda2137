"""Walkers without a map. Each feels only its four neighbours, and pays for every step back."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, permutations, product

from gridplan._grading.games import script_of
from gridplan._kinds.fog import Fog
from gridplan._kinds.route import MOVES, OPEN, Board, steps

Walker = Callable[[Board], Iterator[str]]
"""Gives moves until it arrives, if it ever does."""

_BACK = dict(zip("UDLR", "DURL", strict=True))


def _heading(order: Iterable[str], backs_out: bool, board: Board) -> Iterator[str]:
    """To a new cell: one nearer to the goal if it can, with ties in this order."""
    cells, stride, step = board.cells, board.stride, steps(board.stride)
    here, (goal_row, goal_column) = cells.index("S"), divmod(cells.index("G"), stride)
    options, visited, trail = [(move, step[move], *MOVES[move]) for move in order], {here}, []
    while cells[here] != "G":
        down, right, chosen = goal_row - here // stride, goal_column - here % stride, None
        for move, offset, rows, columns in options:
            if cells[here + offset] in OPEN and here + offset not in visited:
                if rows * down + columns * right > 0:
                    chosen = move
                    break
                chosen = chosen or move
        if chosen:
            trail.append(chosen)
        elif backs_out and trail:
            chosen = _BACK[trail.pop()]
        else:
            return
        visited.add(here := here + step[chosen])
        yield chosen


def _following(turns: str, facing: int, board: Board) -> Iterator[str]:
    """With one hand on the wall. `turns` goes round from that hand."""
    cells, step, here = board.cells, steps(board.stride), board.cells.index("S")
    while cells[here] != "G":
        facing -= 1
        while cells[here + step[turns[facing % 4]]] not in OPEN:
            facing += 1
        here += step[turns[facing % 4]]
        yield turns[facing % 4]


def _least_visited(order: str, board: Board) -> Iterator[str]:
    """To the neighbour that it has entered least often, and of those the nearest to the goal."""
    cells, stride, step, here = (
        board.cells,
        board.stride,
        steps(board.stride),
        board.cells.index("S"),
    )
    (goal_row, goal_column), visits = divmod(cells.index("G"), stride), Counter([here])

    def rank(move: str) -> tuple[int, int]:
        row, column = divmod(there := here + step[move], stride)
        return visits[there], abs(row - goal_row) + abs(column - goal_column)

    while cells[here] != "G":
        yield (
            chosen := min((move for move in order if cells[here + step[move]] in OPEN), key=rank)
        )
        visits[here := here + step[chosen]] += 1


def _walk(walker: Walker, board: Board) -> tuple[bool, str]:
    """Whether it arrives within the budget, and its moves."""
    moves = "".join(islice(walker(board), board.max_moves))
    way = sum(offset * moves.count(move) for move, offset in steps(board.stride).items())
    return way == board.cells.index("G") - board.cells.index("S"), moves


def arrives(walkers: Iterable[Walker], board: Board) -> bool:
    return any(_walk(walker, board)[0] for walker in walkers)


def best_walk(walkers: Sequence[Walker], fog: Fog) -> str:
    """The first that arrives, or else the first, as a script of one turn."""
    chosen = next((each for each in walkers if arrives([each], fog.board)), walkers[0])
    return script_of([_walk(chosen, fog.board)[1]])


def _under_every_order(backs_out: bool) -> list[Walker]:
    return [partial(_heading, order, backs_out) for order in permutations("UDLR")]


WALKERS: Mapping[str, Sequence[Walker]] = {
    "greedy walker": [partial(_heading, "UDLR", False)],
    "backing walker": [partial(_heading, "UDLR", True)],
    "best greedy walker": _under_every_order(False),
    "best wall follower": [partial(_following, *it) for it in product(("URDL", "ULDR"), range(4))],
    "best backing walker": _under_every_order(True),
    "least visited cell": [partial(_least_visited, order) for order in ("UDLR", "RLDU")],
}
