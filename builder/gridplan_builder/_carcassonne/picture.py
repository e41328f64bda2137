"""A board with the best move and a reply's move on it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from gridplan._answers import Malformed, read_object
from gridplan._kinds.carcassonne.base import first_best, read_meeple
from gridplan._kinds.carcassonne.edges import Puzzle
from gridplan._kinds.carcassonne.game import Position
from gridplan._kinds.carcassonne.layout import turned
from gridplan._kinds.carcassonne.rubric import read_placement
from gridplan._kinds.carcassonne.tiles import tile_of
from gridplan._rules import Task
from gridplan_builder._carcassonne import faces
from gridplan_builder._carcassonne.faces import Face
from gridplan_builder._carcassonne.table import Shown, scene
from gridplan_builder._makers import Attempt
from gridplan_builder._pictures.scene import FAILURE, OPTIMAL, PLAN, Scene


def of_puzzle(task: Task[Puzzle], attempt: Attempt | None) -> Scene:
    layout, hand = task.problem
    row, column, rotation, best = max(task.optimum["moves"], key=lambda move: move[3])
    tray = [
        Shown("hand", faces.of_edges(hand)),
        Shown("best", faces.of_edges(turned(hand, rotation)), (row, column), OPTIMAL),
        *_reply(attempt, lambda turn, _: faces.of_edges(turned(hand, turn))),
    ]
    board = {cell: faces.of_edges(edges) for cell, edges in layout.edges.items()}
    notes = [f"Best: row {row}, column {column}, rotation {rotation}, for a score of {best}."]
    return scene(layout, board, tray, notes)


def of_position(task: Task[Position], attempt: Attempt | None) -> Scene:
    position, mover = task.problem, task.problem.to_move

    def replied(rotation: int, answer: Mapping[str, Any]) -> Face:
        tile = tile_of(position.hand[0], rotation)
        return faces.of_tile(tile, tile.named.get(read_meeple(answer) or ""), mover)

    (cell, tile, *_), meeple = first_best(task)
    hand = zip(("hand", "next"), position.hand, strict=False)
    tray = [
        *(Shown(caption, faces.of_tile(tile_of(letter, 0))) for caption, letter in hand),
        Shown("best", faces.of_tile(tile, meeple, mover), cell, OPTIMAL),
        *_reply(attempt, replied),
    ]
    board = {at: faces.of_tile(each) for at, each in position.board.tiles.items()}
    for (at, segment), player in position.meeples.items():
        board[at] = faces.of_tile(position.board.tiles[at], segment, player)
    name = None if meeple is None else tile.segments[meeple].name
    notes = [
        f"Player {mover} moves. Scores so far: {', '.join(map(str, position.scores))}.",
        f"Best: {_said(*cell, tile.rotation, name)}, for a margin of {task.optimum['best']}.",
    ]
    if "reply" in task.optimum:
        notes.append(f"The opponent then plays {_said(*task.optimum['reply'])}.")
    return scene(position.board.layout, board, tray, notes)


def _said(row: int, column: int, rotation: int, meeple: str | None) -> str:
    return f"row {row}, column {column}, rotation {rotation}, meeple {meeple or 'none'}"


def _reply(attempt: Attempt | None, face: Callable[[int, Mapping[str, Any]], Face]) -> list[Shown]:
    with suppress(Malformed):
        if attempt:
            answer = read_object(attempt.submission)
            row, column, rotation = read_placement(answer)
            colour = FAILURE if attempt.grade.verdict == "illegal" else PLAN
            return [Shown("reply", face(rotation, answer), (row, column), colour)]
    return []
