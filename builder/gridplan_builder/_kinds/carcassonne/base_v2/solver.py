"""The optimum of a game's last tiles, and the answer that states it."""

from collections.abc import Iterable, Sequence
from math import inf
from time import monotonic

from gridplan._grading.answers import Cell
from gridplan._kinds.carcassonne.base_v2 import WINDOW, Ending
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan_builder._kinds.carcassonne.base.solver import Move, best_of, solution
from gridplan_builder._kinds.carcassonne.base_v2.minimax import Minimax
from gridplan_builder._kinds.carcassonne.shared.moves import submission
from gridplan_builder._tasks.maker import Solution
from gridplan_builder._tasks.search import too_large

MAX_SECONDS = 120


def shortlist(ranked: Iterable[Move], count: int) -> list[Move]:
    """The first move on each of the first `count` cells."""
    cells: dict[Cell, Move] = {}
    for move in ranked:
        cells.setdefault(move.change.cell, move)
    return list(cells.values())[:count]


def answer_of(moves: Sequence[Move]) -> str:
    if len(moves) == 1:
        return moves[0].submission()
    listed = (
        submission(move.listed()[:3], meeple=move.listed()[3], score=move.margin) for move in moves
    )
    return f'{{"moves": [{", ".join(listed)}]}}'


def solve_untimed(ending: Ending, deadline: float = inf) -> Solution:
    moves = Minimax(ending, deadline).moves(WINDOW, ending.shortlist)
    position: Position = ending
    line, move = [], best_of(moves)
    while (position := position.play(move.change, move.meeple).drawn()).hand:
        move = best_of(Minimax(position).moves(1))
        line.append(list(move.listed()))
    optimum, answer = solution(moves, line=line)
    if ending.shortlist > 1:
        ranked = sorted(moves, key=lambda move: -move.margin)
        answer = answer_of(shortlist(ranked, ending.shortlist))
    return Solution(optimum, answer)


def solve(ending: Ending) -> Solution:
    try:
        return solve_untimed(ending, monotonic() + MAX_SECONDS)
    except TimeoutError:
        raise too_large(MAX_SECONDS, "seconds") from None
