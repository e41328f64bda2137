"""`carcassonne-base-v1`: its maker and its worked solutions."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from gridplan._grading.answers import read_object
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.base import listed_margins, read_meeple
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.rubric import read_placement
from gridplan_builder._kinds.carcassonne.base.baselines import (
    POLICIES,
    answer_by,
    best_for_one_turn,
    guess,
    successes,
)
from gridplan_builder._kinds.carcassonne.base.canonical import canonical
from gridplan_builder._kinds.carcassonne.base.picture import picture, position_views
from gridplan_builder._kinds.carcassonne.base.prompt import prompt
from gridplan_builder._kinds.carcassonne.base.solver import solve
from gridplan_builder._kinds.carcassonne.shared.moves import ESSAY, split_baselines
from gridplan_builder._tasks.maker import Maker, Solution, Working
from gridplan_builder._tasks.worked import cell_name, listed

MAX_TILES_BY_DIFFICULTY = {1: (5, 9, 15, 22), 2: (5, 8, 11, 15)}
"""For one tile left, and for two."""


def difficulty(position: Position, _solution: Solution) -> int:
    return 1 + bisect_left(MAX_TILES_BY_DIFFICULTY[len(position.hand)], len(position.board.tiles))


_MEANINGS = {
    1: "the final margin, with everything on the board scored",
    2: "the final margin after the opponent's best reply",
}


def worked_solution(task: Task[Any], is_bound: Callable[..., bool] = lambda *_: False) -> Working:
    """`is_bound(task, cell, margin)` says whether a listed margin is only an upper bound."""
    position, optimum = task.problem, task.optimum

    def placements() -> Iterator[str]:
        for row, column, rotation, *_ in optimum["moves"]:
            change = position.place(row, column, rotation)
            options = (
                f"{'no meeple' if meeple is None else change.tile.segments[meeple].name} "
                f"{'at most ' if is_bound(task, change.cell, margin) else ''}{margin}"
                for meeple, margin in listed_margins(task, change).items()
            )
            yield f"{cell_name(change.cell)} at {rotation}: {', '.join(options)}."

    answer = read_object(task.answer)
    chosen = [
        f"{_move(*read_placement(move), read_meeple(move))} for {move['score']}"
        for move in answer.get("moves", [answer])
    ]
    closing = f"The best {'is' if len(chosen) == 1 else 'on different cells are'} {listed(chosen)}."
    if line := [optimum["reply"]] if "reply" in optimum else optimum.get("line"):
        after = "After it" if len(chosen) == 1 else "After the first"
        closing += f" {after}, best play goes {listed(_move(*move) for move in line)}."
    meaning = _MEANINGS.get(
        len(position.hand), "the final margin by minimax, whose search is not shown"
    )
    opening = f"For each cell and rotation where the tile fits, and each meeple, I give {meaning}."
    return Working(opening, placements(), closing)


def _move(row: int, column: int, rotation: int, meeple: str | None) -> str:
    return f"{cell_name((row, column))} at {rotation} with {meeple or 'no meeple'}"


MAKER = Maker(
    solve=solve,
    working=worked_solution,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty,
    baselines={
        **{name: partial(answer_by, policy) for name, policy in POLICIES.items()},
        "best for one turn": best_for_one_turn,
    },
    guess=guess,
    picture=picture,
    views=position_views(prompt),
    split_baselines=split_baselines(successes),
    essay=ESSAY,
)
