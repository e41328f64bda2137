"""`carcassonne-base-v1`: its prompt and picture."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import count, islice
from typing import Any

from gridplan._data.views import IMAGE, TEXT
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.base import first_best, read_meeple
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.tiles import cell_text, described, in_hand, tile_of
from gridplan_builder._drawing.scene import OPTIMAL, Scene
from gridplan_builder._tasks.maker import Attempt, Maker, Randomised, Solution, Views
from ..shared.picture import Face, Shown, board_scene, shown_reply, tile_face
from ..shared.text import ESSAY, EXPLAIN, PLACING, board_text, split_baselines
from .canonical import canonical
from .solver import POLICIES, answer_by, best_for_one_turn, guess, solve, successes
from .trace import reasoning_trace

_SEGMENTS = (
    "After its edges, each tile lists its segments, separated by semicolons. A city or road "
    "segment connects the sides that it lists; one with a single side ends on that tile. A field "
    "segment connects half sides, which are Nw Ne En Es Se Sw Ws Wn clockwise (Nw is the western "
    'half of the N side); "by N" means that it borders that tile\'s city segment on side N. '
    "Segments on touching sides join into features: cities, roads and farms (of fields). Across "
    "tiles Nw meets Sw, Ne meets Se, En meets Wn and Es meets Ws. [P0] after a segment is a meeple "
    "of player 0 on it."
)
_DRAWN_SEGMENTS = (
    "A tile is made of segments: its cloister, and each unbroken piece of city, road or field. "
    "Cities that meet only at a corner are apart. Roads and cities divide fields. A field reaches "
    "half sides, which are Nw Ne En Es Se Sw Ws Wn clockwise (Nw is the western half of the N "
    "side). Segments on touching sides join into features: cities, roads and farms (of fields). A "
    "farm borders the cities that its fields touch within a tile."
)
DRAWN_MARKS = (
    "A blue triangle is a pennant, a red house a cloister, and a dark square a junction, where "
    "roads end. A disc is a meeple, with its player's number."
)
_MEEPLES = (
    "After placing a tile, a player with a spare meeple may put one on a segment of that tile, if "
    "the whole feature that the segment now belongs to has no meeple. Then completed features "
    "score, and their meeples return. A city or road is completed when none of its sides faces an "
    "empty cell (a loop counts), a cloister when all 8 cells around it hold tiles, a farm never."
)
_BASE_SCORING = (
    "Completed: a city scores 2 a tile and 2 a pennant, a road 1 a tile, a cloister 9.\n"
    "When the game ends, features that still have meeples score: a city 1 a tile and 1 a pennant, "
    "a road 1 a tile, a cloister 1 plus 1 for each tile in the 8 cells around it, a farm 3 for "
    "each completed city that it borders.\n"
    "A tile counts once for a feature, and a city once for a farm. A feature's points go to the "
    "player with the most meeples on it; tied players each get them in full."
)
BASE_RULES = PLACING, _SEGMENTS, _MEEPLES, _BASE_SCORING
MOVE_FIELDS = '"row": ROW, "col": COL, "rotation": DEGREES, "meeple": SEGMENT'
SEGMENT_KEY = (
    "SEGMENT is null for no meeple, or names a segment of your rotated tile by any of its sides or "
    'half sides, as in "city:N", "road:E", "field:Nw" or "cloister".'
)
BASE_ANSWER = (
    f'<answer>{{{MOVE_FIELDS}, "score": MARGIN}}</answer>\n{SEGMENT_KEY} "score", the final margin '
    "that you expect, is optional. Any of several equally good moves is right."
)


def prompt(position: Position, view: str = TEXT) -> str:
    titles = "Your tile", "The opponent's tile"
    opening = f"Choose the best move in a game of Carcassonne. {_goal(position)}"
    return "\n\n".join(
        (opening, *position_text(position, titles, view), f"{EXPLAIN}\n{BASE_ANSWER}")
    )


def position_text(position: Position, titles: Sequence[str], view: str) -> tuple[str, ...]:
    """The paragraphs on the rules and the game so far. `titles` name the tiles that are left."""
    board, mover = position.board, position.to_move
    standing = {cell: (index, player) for (cell, index), player in position.meeples.items()}
    tiles = {cell: described(tile, standing.get(cell)) for cell, tile in board.tiles.items()}
    players = (
        f"Player {player}{' (you)' if player == mover else ''}: points so far {score}, "
        f"spare meeples {position.spare_of(player)}"
        for player, score in enumerate(position.scores)
    )
    if view != IMAGE:
        hand = map(in_hand, titles, position.hand)
        return (*BASE_RULES, board_text(board.layout, tiles, view), "\n".join(players), *hand)
    captions = (f'{title} is captioned "tile {n}".' for n, title in enumerate(titles, 1))
    return (
        PLACING,
        _DRAWN_SEGMENTS,
        _MEEPLES,
        _BASE_SCORING,
        f"{board_text(board.layout, tiles, view)}\n{DRAWN_MARKS}",
        "\n".join((*players, meeples_text(position))),
        " ".join(islice(captions, len(position.hand))),
    )


def meeples_text(position: Position) -> str:
    """A disc covers much of a narrow field, so a picture alone could be ambiguous."""
    placed = (
        f"P{player} on {position.board.tiles[cell].segments[index].name} of {cell_text(cell)}"
        for (cell, index), player in sorted(position.meeples.items())
    )
    return f"Meeples on the board: {', '.join(placed) or 'none'}."


def _goal(position: Position) -> str:
    if len(position.hand) == 1:
        return (
            "Your tile is the last, so the game ends after your turn. Maximise your final margin: "
            "your final score minus the highest final score among the other players."
        )
    return (
        "Two tiles are left. You play the first, the opponent plays the second, and the game ends; "
        "if the second then fits nowhere, it ends after your turn. Maximise your final margin, "
        "your final score minus the opponent's, against the reply that makes it smallest."
    )


def picture(task: Task[Position], attempt: Attempt | None) -> Scene:
    move = first_best(task)
    face = tile_face(move.change.tile, move.meeple, task.problem.to_move)
    best = Shown("best", face, move.change.cell, OPTIMAL)
    note = f"Best: {move_text(*move.listed())}, for a margin of {move.value}."
    return with_moves(task, [best, *shown_reply(attempt, partial(move_face, task.problem))], [note])


def move_face(position: Position, rotation: int, answer: Mapping[str, Any]) -> Face:
    tile = tile_of(position.hand[0], rotation)
    return tile_face(tile, tile.named.get(read_meeple(answer) or ""), position.to_move)


def with_moves(task: Task[Any], moves: Iterable[Shown], remarks: Iterable[str]) -> Scene:
    position: Position = task.problem
    captions = "hand", "next", *(f"#{place}" for place in range(3, len(position.hand) + 1))
    scores = ", ".join(map(str, position.scores))
    notes = [f"Player {position.to_move} moves. Scores so far: {scores}.", *remarks]
    if table := position.board.layout.table:
        notes.append(f"The table holds {table}.")
    if "reply" in task.optimum:
        notes.append(f"The opponent then plays {move_text(*task.optimum['reply'])}.")
    notes += (f"Then {move_text(*move)}." for move in task.optimum.get("line", ()))
    return position_scene(position, captions, moves, notes)


def figures(position: Position) -> list[Scene]:
    """The position alone, with the tiles to come in their order."""
    return [position_scene(position, (f"tile {number}" for number in count(1)))]


def position_scene(
    position: Position,
    captions: Iterable[str],
    moves: Iterable[Shown] = (),
    notes: Sequence[str] = (),
) -> Scene:
    """The tray shows a tile of the hand for each caption, and then the moves."""
    tiles = position.board.tiles
    board = {cell: tile_face(tile) for cell, tile in tiles.items()}
    for (cell, segment), player in position.meeples.items():
        board[cell] = tile_face(tiles[cell], segment, player)
    hand = zip(captions, position.hand, strict=False)
    tray = [Shown(caption, tile_face(tile_of(letter, 0))) for caption, letter in hand]
    return board_scene(position.board.layout, board, [*tray, *moves], list(notes))


def move_text(row: int, column: int, rotation: int, meeple: str | None) -> str:
    return f"row {row}, column {column}, rotation {rotation}, meeple {meeple or 'none'}"


MAX_TILES_BY_DIFFICULTY = {1: (5, 9, 15, 22), 2: (5, 8, 11, 15)}
"""For one tile left, and for two."""


def difficulty(position: Position, _solution: Solution) -> int:
    return 1 + bisect_left(MAX_TILES_BY_DIFFICULTY[len(position.hand)], len(position.board.tiles))


VIEWS = Views[Any](prompt, figures, lambda position: len(position.board.tiles))
MAKER = Maker(
    solve=solve,
    reasoning_trace=reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty,
    baselines={
        **{name: Randomised(partial(answer_by, policy)) for name, policy in POLICIES.items()},
        "best for one turn": Randomised(best_for_one_turn),
    },
    guess=guess,
    picture=picture,
    views=VIEWS,
    split_baselines=split_baselines(successes),
    essay=ESSAY,
)
