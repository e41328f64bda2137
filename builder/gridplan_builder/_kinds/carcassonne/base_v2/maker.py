"""`carcassonne-base-v2`: its prompt, optimum and answer, and the cheap ways to rank moves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf
from random import Random
from time import monotonic
from typing import Any, NamedTuple

from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell, Malformed, read_object
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Illegal, Task
from gridplan._kinds.carcassonne.base_v2 import WINDOW, Ending
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.layout import Table
from gridplan._kinds.carcassonne.shared.rubric import read_moves
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._tasks.maker import Attempt, Maker, Solution
from gridplan_builder._tasks.search import TooLarge
from ..base.maker import BASE_ANSWER, position_text, position_views
from ..base.maker import MAKER as FIRST_VERSION
from ..base.solver import POLICIES, Move, best_of, one_turn, own_score, solution
from ..shared.text import EXPLAIN, Policy, submission
from .minimax import Minimax

_SHORTLIST_ANSWER = (
    '<answer>{"moves": [{"row": ROW, "col": COL, "rotation": DEGREES, "meeple": SEGMENT, '
    '"score": VALUE}, ...]}</answer>\n'
    "SEGMENT is null for no meeple, or names a segment of your rotated tile by any of its sides or "
    'half sides, as in "city:N", "road:E", "field:Nw" or "cloister". Each score must be that '
    "move's exact value. The order of the moves does not matter, and any list with the largest "
    "sum is right."
)


def prompt(ending: Ending, view: str = TEXT) -> str:
    count, single = ending.shortlist, ending.shortlist == 1
    wanted = (
        "Give one move with the first tile, of the largest value."
        if single
        else f"Give {count} alternative moves with the first tile, each on a different cell, so "
        "that the sum of their values is largest. Each is valued alone, from the present board."
    )
    opening = (
        f"Choose the {'best move' if single else f'{count} best moves'} in a game of Carcassonne. "
        f"{len(ending.hand)} tiles are left, and both players know them and their order. You play "
        "the first, the players take turns, and the game ends when no tile is left. "
        f"{_table(ending.board.layout.table)}A tile that fits must be placed. One that fits "
        "nowhere is discarded, and the same player takes the next. Your final margin is "
        "your final score minus the opponent's. A move's value is the final margin when, after it, "
        f"you play to make that largest and the opponent to make it smallest. {wanted}"
    )
    closing = f"{EXPLAIN}\n{BASE_ANSWER if single else _SHORTLIST_ANSWER}"
    titles = [f"Tile {number}" for number in range(1, len(ending.hand) + 1)]
    return "\n\n".join((opening, *position_text(ending, titles, view), closing))


def _table(table: Table | None) -> str:
    if table is None:
        return ""
    return (
        f"The table holds {table}. Cells beyond it stay empty, so a city or road that leads there, "
        "or a cloister beside them, is never completed. "
    )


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
        raise TooLarge(MAX_SECONDS, "seconds") from None


Ranked = list[tuple[Any, Move]]


class Ranking(NamedTuple):
    sees: tuple[int, ...]
    """The indices in the hand of the tiles that it looks at."""
    rank: Callable[[Position, int], Ranked]
    """Takes the position with only those tiles, and the length of the shortlist."""

    def __call__(self, position: Position, count: int = 1) -> Ranked:
        """Each move with its rank, the highest first."""
        seen = position.holding(*(position.hand[each] for each in self.sees))
        return sorted(self.rank(seen, count), key=lambda each: each[0], reverse=True)

    def is_cheap(self, tiles: int) -> bool:
        """A ranking that sees every tile is the solver itself, so it is not a baseline."""
        return max(len(self.sees), self.sees[-1]) < tiles


def _by_minimax(position: Position, count: int) -> Ranked:
    return [(move.margin, move) for move in Minimax(position).moves(1, count)]


def _ignoring_opponent(position: Position, _count: int) -> Ranked:
    search = Minimax(position)
    moves = (move._replace(margin=search.margin_alone(move)) for move in one_turn(position))
    return [(move.margin, move) for move in moves]


def _greedy(policy: Policy[Position, Move]) -> Ranking:
    return Ranking((0,), lambda seen, _: [(policy(seen, move), move) for move in one_turn(seen)])


GREEDY = {name: _greedy(policy) for name, policy in POLICIES.items() if policy is not own_score}
"""The greedy rankings that the ladder uses as filters."""
SEARCHES: Mapping[str, Ranking] = {
    "best for one turn": Ranking((0,), _by_minimax),
    "best for two turns": Ranking((0, 1), _by_minimax),
    "best for three turns": Ranking((0, 1, 2), _by_minimax),
    "own tiles alone": Ranking((0, 2), _ignoring_opponent),
}


def answer_by(ranking: Ranking, count: int, position: Position) -> str:
    return answer_of(shortlist((move for _, move in ranking(position, count)), count))


def baseline_answer(ranking: Ranking, ending: Ending) -> str | None:
    cheap = ranking.is_cheap(len(ending.hand))
    return answer_by(ranking, ending.shortlist, ending) if cheap else None


def guess(ending: Ending, rng: Random) -> str:
    shuffled = sorted(one_turn(ending), key=lambda _: rng.random())
    return answer_of(shortlist(shuffled, ending.shortlist))


def picture(task: Task[Any], attempt: Attempt | None) -> Scene:
    """Of a shortlist, the first move is drawn, and the best cells are named."""
    if (count := task.problem.shortlist) == 1:
        return FIRST_VERSION.picture(task, attempt)
    if attempt:
        with suppress(Malformed, Illegal):
            first = read_moves(read_object(attempt.submission), count)[0]
            attempt = attempt._replace(submission=dumps(first))
    scene = FIRST_VERSION.picture(task, attempt)
    cells = (f"({move['row']},{move['col']})" for move in read_object(task.answer)["moves"])
    return replace(scene, notes=[*scene.notes, f"The {count} best cells: {' '.join(cells)}."])


_RANKINGS = {**{name: _greedy(policy) for name, policy in POLICIES.items()}, **SEARCHES}

MAKER = Maker[Ending](
    solve=solve,
    prompt=prompt,
    canonical=FIRST_VERSION.canonical,
    difficulty=lambda ending, _: min(5, 1 + len(ending.hand)),
    baselines={name: partial(baseline_answer, ranking) for name, ranking in _RANKINGS.items()},
    guess=guess,
    picture=picture,
    views=position_views(prompt),
    essay=FIRST_VERSION.essay,
)
