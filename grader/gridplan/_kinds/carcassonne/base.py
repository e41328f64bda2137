"""`carcassonne-base-v1`: the last tile, or the last two, of the base game.

Each of an optimum's moves is a placement followed by the final margin of each meeple option.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.answers import Malformed
from gridplan._grading.rules import Illegal, Rules, Task
from gridplan_schema._validation import brief
from .shared.features import Change, Part, TileBoard, cloisters_of
from .shared.game import MEEPLES, Meeple, Move, Position
from .shared.layout import Placement, at, read_layout
from .shared.rubric import judge_move, refuse_optimum, values_of
from .shared.tiles import COPIES, EDGES, SEGMENT_NAMES, tile_of

KIND = "carcassonne-base-v1"

_SPELLINGS = {name.lower(): name for name in SEGMENT_NAMES} | dict.fromkeys(("", "none", "null"))
# A prompt lists a segment as in "city N W with pennant" or "field Es Se by N and W".
_AS_LISTED = re.compile(
    r"(city|road|field)[\s:_-]+([nesw]{1,2})([\s,]+([nesw]{1,2}|with pennant|by|and))*"
)


def parse(spec: Any) -> Position:
    placed, hand = spec["placed"], spec["tiles"]
    players = len(spec["scores"])
    if spec["to_move"] >= players:
        raise _no_such_player("spec.to_move", spec["to_move"], players)
    if len(hand) > 1 and players > 2:
        raise TaskError(
            f"spec.tiles has two tiles and spec.scores has {players} players; "
            "with more than two players, give one tile"
        )
    for letter, count in Counter([each[0] for each in placed] + hand).items():
        if count > COPIES[letter]:
            fields = "spec.placed and spec.tiles hold" if letter in hand else "spec.placed holds"
            raise TaskError(
                f"{fields} {count} copies of tile {letter}; the game has only {COPIES[letter]}"
            )
    tiles = {(row, column): tile_of(letter, turn) for letter, row, column, turn in placed}
    board = TileBoard(read_layout(placed, EDGES), tiles, cloisters_of(tiles))
    meeples = _read_meeples(spec["meeples"], board, players)
    position = Position(board, meeples, spec["scores"], spec["to_move"], hand)
    if not any(position.placements()):
        raise TaskError(f"spec.tiles[0] is {hand[0]}, which fits nowhere; choose another tile")
    return position


def _no_such_player(where: str, player: int, players: int) -> TaskError:
    return TaskError(f"{where} names player {player}; spec.scores has players 0 to {players - 1}")


def _read_meeples(listed: list[Any], board: TileBoard, players: int) -> dict[Part, int]:
    meeples: dict[Part, int] = {}
    unused, counts = dict(board.tiles), [0] * players
    for index, (player, row, column, name) in enumerate(listed):
        cell, where = (row, column), f"spec.meeples[{index}]"
        if player >= players:
            raise _no_such_player(where, player, players)
        counts[player] += 1
        if counts[player] > MEEPLES:
            raise TaskError(f"{where} is one too many for player {player}, who has {MEEPLES}")
        if (tile := unused.pop(cell, None)) is None:
            cause = "another meeple; a tile takes one" if cell in board.tiles else "no tile"
            raise TaskError(f"{where} is at {at(cell)}, which holds {cause}")
        if name not in tile.named:
            raise TaskError(f"{where} is on {name}, but its tile has only {tile.names}")
        if (feature := board[cell, tile.named[name]]).completed:
            raise TaskError(
                f"{where} is on a completed {feature.kind}; "
                "remove it and count its points in spec.scores"
            )
        meeples[cell, tile.named[name]] = player
    return meeples


def read_meeple(answer: Mapping[str, Any]) -> str | None:
    """The segment that an answer names, in any case and spacing, or as the prompt lists it."""
    name = answer.get("meeple")
    if name is None:
        return None
    if isinstance(name, str):
        listed = _AS_LISTED.fullmatch(name[:80].strip().lower())
        spelling = f"{listed[1]}:{listed[2]}" if listed else name.replace(" ", "").lower()
        if spelling in _SPELLINGS:
            return _SPELLINGS[spelling]
    raise Malformed(
        f"meeple is {brief(name)}, not null or a name like city:N, road:E, field:Nw or cloister"
    )


def listed_margins(task: Task[Position], change: Change) -> dict[Meeple, int]:
    """The optimum's margin for each meeple option of a legal placement."""
    placement = [*change.cell, change.tile.rotation]
    options = task.problem.margins(change)
    values = next(move[3:] for move in task.optimum["moves"] if move[:3] == placement)
    if len(values) != len(options):
        refuse_optimum(f"{placement} has {len(options)} options, not {len(values)}")
    listed = dict(zip(options, values, strict=True))
    if len(task.problem.hand) == 1 and listed != options:
        refuse_optimum(f"{placement} has other margins")
    return listed


def first_best(task: Task[Position]) -> Move:
    """The first of the optimum's best moves, which the row's answer states."""
    best = task.optimum["best"]
    change = task.problem.place(*next(m[:3] for m in task.optimum["moves"] if best in m[3:]))
    margins = listed_margins(task, change)
    return Move(change, next(meeple for meeple in margins if margins[meeple] == best), best)


def check(task: Task[Any]) -> None:
    """Compares the placements with the legal ones, and replays the best line to its margin."""
    position, optimum = task.problem, task.optimum
    if [tuple(move[:3]) for move in optimum["moves"]] != list(position.placements()):
        refuse_optimum("its moves are not the legal placements")
    if optimum["best"] != max(values_of(optimum)):
        refuse_optimum("best is not the largest margin")
    change, meeple, best = first_best(task)
    for *placement, name in [optimum["reply"]] if "reply" in optimum else optimum.get("line", ()):
        position = position.play(change, meeple).drawn()
        if not position.hand:
            refuse_optimum("it goes on after the last tile")
        try:
            change = position.place(*placement)
            meeple = position.meeple_on(change, name)
        except Illegal as error:
            refuse_optimum(f"after its best move, {error}")
    if position.hand[1:] and position.play(change, meeple).drawn().hand:
        refuse_optimum("it lacks the replies that end the game")
    lead = position.margins(change)[meeple]
    margin = lead if position.to_move == task.problem.to_move else -lead
    if margin != best:
        refuse_optimum(f"its best move has the margin {margin}, not {best}")


def margin_of(task: Task[Position], placement: Placement, answer: Mapping[str, Any]) -> int:
    name = read_meeple(answer)
    change = task.problem.place(*placement)
    return listed_margins(task, change)[task.problem.meeple_on(change, name)]


RULES = Rules(parse, partial(judge_move, "margin", margin_of), check)
