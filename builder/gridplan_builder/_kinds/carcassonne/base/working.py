"""A base-game position worked out: the margin of each placement, and the best of them."""

from collections.abc import Callable, Iterator
from typing import Any

from gridplan._grading.answers import Cell, read_object
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.base import listed_margins, read_meeple
from gridplan._kinds.carcassonne.shared.rubric import read_placement
from gridplan_builder._tasks.maker import Working
from gridplan_builder._tasks.worked import cell_name, listed

_MEANINGS = {
    1: "the final margin, with everything on the board scored",
    2: "the final margin after the opponent's best reply",
}


def working(task: Task[Any], is_raised: Callable[[Cell, int], bool] = lambda *_: False) -> Working:
    """`is_raised` tells the margins that the optimum lists only as a bound."""
    position, optimum = task.problem, task.optimum

    def placements() -> Iterator[str]:
        for row, column, rotation, *_ in optimum["moves"]:
            change = position.place(row, column, rotation)
            options = (
                f"{'no meeple' if meeple is None else change.tile.segments[meeple].name} "
                f"{'at most ' * is_raised(change.cell, margin)}{margin}"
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
