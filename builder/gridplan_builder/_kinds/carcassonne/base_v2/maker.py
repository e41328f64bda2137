"""`carcassonne-base-v2`: its prompt, optimum, answer and picture."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gridplan._data.garbage import fewer_collections
from gridplan._data.views import TEXT
from gridplan._grading.answers import Malformed, claimed, read_object
from gridplan._grading.rules import Illegal, Task
from gridplan._kinds.carcassonne.base import margin_of, read_meeple
from gridplan._kinds.carcassonne.base_v2 import WINDOW, Ending
from gridplan._kinds.carcassonne.shared.game import best_first, best_of
from gridplan._kinds.carcassonne.shared.layout import Table
from gridplan._kinds.carcassonne.shared.rubric import read_moves, read_placement
from gridplan_builder._drawing.scene import INK, OPTIMAL, PLAN, Marker, Scene
from gridplan_builder._tasks.maker import Attempt, Maker, Solution
from gridplan_builder._tasks.search import OBJECTS_BETWEEN_COLLECTIONS
from ..base.maker import (
    BASE_ANSWER,
    MOVE_FIELDS,
    SEGMENT_KEY,
    VIEWS,
    move_face,
    move_text,
    position_text,
    with_moves,
)
from ..base.maker import MAKER as FIRST_VERSION
from ..base.solver import solution
from ..shared.picture import Shown
from ..shared.text import EXPLAIN
from .baselines import BASELINES, guess, shortlist, shortlist_answer
from .minimax import Minimax

_SHORTLIST_ANSWER = (
    f'<answer>{{"moves": [{{{MOVE_FIELDS}, "score": VALUE}}, ...]}}</answer>\n{SEGMENT_KEY} '
    "Each score must be that move's exact value. The order of the moves does not matter, and any "
    "list with the largest sum is right."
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


@fewer_collections(OBJECTS_BETWEEN_COLLECTIONS)
def solve(ending: Ending) -> Solution:
    return solution_by(Minimax(ending), ending)


def solution_by(search: Minimax, ending: Ending) -> Solution:
    moves = search.moves(WINDOW, ending.shortlist)
    line, move = [], best_of(moves)
    while search.play(move).hand:
        move = best_of(search.moves(1))
        line.append(list(move.listed()))
    optimum, answer = solution(moves, line=line)
    if ending.shortlist > 1:
        answer = shortlist_answer(shortlist(best_first(moves), ending.shortlist))
    return Solution(optimum, answer)


def picture(task: Task[Any], attempt: Attempt | None) -> Scene:
    """Every move of the best shortlist and of the reply's, with the mistakes marked."""
    if (count := task.problem.shortlist) == 1:
        return FIRST_VERSION.picture(task, attempt)
    best, given = read_moves(read_object(task.answer), count), []
    with suppress(Malformed, Illegal):
        given = read_moves(read_object(attempt.submission), count) if attempt else []
    tray, notes, marks = [], [], []
    for side, colour, moves in (("best", OPTIMAL, best), ("reply", PLAN, given)):
        for number, move in enumerate(moves, 1):
            with suppress(Malformed):
                row, column, rotation = read_placement(move)
                face = move_face(task.problem, rotation, move)
                tray.append(Shown(f"{side} {number}", face, (row, column), colour))
                is_best, remark = _judged(task, move, best)
                named = move_text(row, column, rotation, read_meeple(move))
                notes.append(f"{side.title()} {number}: {named}, {remark}.")
                marks += [Marker((row - 0.4, column + 0.4), INK, "x", 0.2)] * (not is_best)
    scene = with_moves(
        task, tray, [*["A black x marks a mistake."] * bool(marks), *notes[count:], *notes[:count]]
    )
    return replace(scene, markers=[*scene.markers, *marks])


def _judged(
    task: Task[Any], move: Mapping[str, Any], best: Sequence[Mapping[str, Any]]
) -> tuple[bool, str]:
    """Whether a move could stand in a best shortlist, and what it is worth."""
    try:
        worth = margin_of(task, placement := read_placement(move), move)
    except Illegal as error:
        return False, f"is illegal, as {error}"
    on_cell = (it["score"] for it in best if read_placement(it)[:2] == placement[:2])
    if worth < next(on_cell, min(it["score"] for it in best)):
        return False, f"is not among the best, and worth at most {worth}"
    misstated = "" if claimed(move, "score") == worth else ", not the score given"
    return True, f"is worth {worth}{misstated}"


MAKER = Maker[Ending](
    solve=solve,
    prompt=prompt,
    canonical=FIRST_VERSION.canonical,
    difficulty=lambda ending, _: min(5, 1 + len(ending.hand)),
    baselines=BASELINES,
    searches=("greedy playouts",),
    guess=guess,
    picture=picture,
    views=VIEWS._replace(prompt=prompt),
    essay=FIRST_VERSION.essay,
)
