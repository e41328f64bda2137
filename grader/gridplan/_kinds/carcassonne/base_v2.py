"""`carcassonne-base-v2`: the last three or four tiles of the base game, between two players.

The rules of a move are those of `carcassonne-base-v1`. A task may ask for a shortlist: several
first moves, each on its own cell, whose margins add up to the most. An optimum lists margins only
down to `WINDOW` below the last on that list, since proving how bad a bad move is takes far longer.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading import Grade, Illegal, Reply, Rules, Task
from gridplan._kinds.carcassonne.base import check_moves, first_best, margin_of
from gridplan._kinds.carcassonne.base import parse as parse_position
from gridplan._kinds.carcassonne.shared import (
    Placement,
    Position,
    best_by_cell,
    judge_move,
    refuse_optimum,
)

KIND = "carcassonne-base-v2"
WINDOW = 3


class Ending(Position):
    shortlist = 1
    """How many first moves the answer must give."""


def parse(spec: Any) -> Ending:
    game = parse_position(spec)
    ending = Ending(game.board, game.meeples, game.scores, game.to_move, game.hand)
    ending.shortlist = spec.get("shortlist", 1)
    if (cells := len({placement[:2] for placement in game.placements()})) < ending.shortlist:
        raise TaskError(f"spec.shortlist is {ending.shortlist}, but the tile fits on {cells} cells")
    return ending


def check(task: Task[Any]) -> None:
    """Compares the placements with the legal ones, and replays the best line to its margin."""
    check_moves(task)
    mover, best = task.problem.to_move, task.optimum["best"]
    position = task.problem.play(*first_best(task)).drawn()
    for *placement, name in task.optimum["line"]:
        if not position.hand:
            refuse_optimum("its line goes on after the last tile")
        try:
            change = position.place(*placement)
            position = position.play(change, position.meeple_on(change, name)).drawn()
        except Illegal as error:
            refuse_optimum(f"in its line, {error}")
    if position.hand:
        refuse_optimum("its line stops before the last tile")
    if (margin := position.standing[mover] - position.standing[1 - mover]) != best:
        refuse_optimum(f"its line ends with the margin {margin}, not {best}")


def judge(task: Task[Any], reply: Reply) -> Grade:
    count, margins = task.problem.shortlist, []

    def listed(task: Task[Any], placement: Placement, move: Mapping[str, Any]) -> int:
        margins.append(margin_of(task, placement, move))
        return margins[-1]

    result = judge_move("margin", listed, task, reply, count)
    floor = best_by_cell(task.optimum)[count - 1] - WINDOW
    if result.verdict == "suboptimal" and floor in margins:
        return replace(result, detail=result.detail.replace(" is ", " is at most ", 1))
    return result


RULES = Rules(parse, judge, check)
