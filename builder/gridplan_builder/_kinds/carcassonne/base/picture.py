"""A board with the best move and a reply's move on it."""

from collections.abc import Callable, Mapping
from typing import Any

from gridplan._grading.answers import Cell
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.base import first_best, read_meeple
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.tiles import tile_of
from gridplan_builder._drawing.scene import OPTIMAL, Scene
from gridplan_builder._kinds.carcassonne.shared.board_picture import Shown, board_scene, shown_reply
from gridplan_builder._kinds.carcassonne.shared.tile_picture import Face, tile_face
from gridplan_builder._tasks.maker import Attempt, Views


def picture(task: Task[Position], attempt: Attempt | None) -> Scene:
    position, mover = task.problem, task.problem.to_move

    def replied(rotation: int, answer: Mapping[str, Any]) -> Face:
        tile = tile_of(position.hand[0], rotation)
        return tile_face(tile, tile.named.get(read_meeple(answer) or ""), mover)

    (cell, tile, *_), meeple = first_best(task)
    captions = "hand", "next", *(f"#{place}" for place in range(3, len(position.hand) + 1))
    hand = zip(captions, position.hand, strict=False)
    tray = [
        *(Shown(caption, tile_face(tile_of(letter, 0))) for caption, letter in hand),
        Shown("best", tile_face(tile, meeple, mover), cell, OPTIMAL),
        *shown_reply(attempt, replied),
    ]
    name = None if meeple is None else tile.segments[meeple].name
    notes = [
        f"Player {mover} moves. Scores so far: {', '.join(map(str, position.scores))}.",
        f"Best: {_move_text(*cell, tile.rotation, name)}, for a margin of {task.optimum['best']}.",
    ]
    if table := position.board.layout.table:
        notes.append(f"The table holds {table}.")
    if "reply" in task.optimum:
        notes.append(f"The opponent then plays {_move_text(*task.optimum['reply'])}.")
    notes += (f"Then {_move_text(*move)}." for move in task.optimum.get("line", ()))
    return board_scene(position.board.layout, board_faces(position), tray, notes)


def figure(position: Position) -> Scene:
    """The position alone, with the tiles to come in their order."""
    tray = [
        Shown(f"tile {n}", tile_face(tile_of(each, 0))) for n, each in enumerate(position.hand, 1)
    ]
    return board_scene(position.board.layout, board_faces(position), tray, [])


def position_views(prompt: Callable[[Any, str], str]) -> Views[Any]:
    return Views(prompt, lambda it: [figure(it)], lambda it: len(it.board.tiles))


def board_faces(position: Position) -> dict[Cell, Face]:
    board = {at: tile_face(each) for at, each in position.board.tiles.items()}
    for (at, segment), player in position.meeples.items():
        board[at] = tile_face(position.board.tiles[at], segment, player)
    return board


def _move_text(row: int, column: int, rotation: int, meeple: str | None) -> str:
    return f"row {row}, column {column}, rotation {rotation}, meeple {meeple or 'none'}"
