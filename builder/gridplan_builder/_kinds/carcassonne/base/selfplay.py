"""Base-game positions from legal play by players who like to build on what is there."""

from functools import cache
from random import Random
from typing import Any

from gridplan._kinds.carcassonne.shared.features import Change
from gridplan._kinds.carcassonne.shared.game import (
    MEEPLES,
    START_TILE,
    Meeple,
    Position,
    first_position,
)
from gridplan._kinds.carcassonne.shared.layout import ANY, Table
from gridplan._kinds.carcassonne.shared.tiles import COPIES, FIELD

PILE = [letter for letter, copies in COPIES.items() for _ in range(copies - (letter == START_TILE))]


def play_randomly(
    rng: Random, tiles: int, players: int, spare: int = 0, table: Table | None = None
) -> Position:
    """A game with this many tiles placed and the rest in hand. Players keep `spare` meeples."""
    position = first_position(rng.sample(PILE, len(PILE)), players, table=table)
    while len(position.board.tiles) < tiles and position.hand:
        placements, needs = list(position.placements()), position.board.layout.open
        if not placements:
            position = position.drawn()
            continue
        weights = [_appeal(needs[row, column]) for row, column, _ in placements]
        change = position.place(*rng.choices(placements, weights)[0])
        position = position.play(
            change, _meeple(rng, position, change) if position.spare > spare or not spare else None
        )
    return position


def spec_of(position: Position) -> dict[str, Any]:
    tiles = position.board.tiles
    return {
        "placed": [[tile.letter, *cell, tile.rotation] for cell, tile in sorted(tiles.items())],
        "meeples": [
            [player, *cell, tiles[cell].segments[index].name]
            for (cell, index), player in sorted(position.meeples.items())
        ],
        "scores": list(position.scores),
        "to_move": position.to_move,
        "tiles": list(position.hand),
    }


@cache
def _appeal(needs: str) -> int:
    """Cities and corners draw tiles, which gives completed cities and contested features."""
    return (4 - needs.count(ANY) + needs.count("C")) ** 2


def _meeple(rng: Random, position: Position, change: Change) -> Meeple:
    """Players grow sparing as their meeples run out."""
    free = [each for each in position.margins(change) if each is not None]
    if not free or rng.randrange(MEEPLES + 1) > position.spare + 2:
        return None
    return rng.choices(free, [2 if change.own[each].kind == FIELD else 3 for each in free])[0]
