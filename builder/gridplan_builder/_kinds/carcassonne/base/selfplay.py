"""Base-game positions from random legal play that favours cities and corners."""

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
        weights = [_placement_weight(needs[row, column]) for row, column, _ in placements]
        change = position.place(*rng.choices(placements, weights)[0])
        may_place = position.spare > spare or not spare
        position = position.play(change, _meeple(rng, position, change) if may_place else None)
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
def _placement_weight(needs: str) -> int:
    """Favouring cities and corners gives completed cities and contested features."""
    return (4 - needs.count(ANY) + needs.count("C")) ** 2


def _meeple(rng: Random, position: Position, change: Change) -> Meeple:
    """A player with fewer meeples left is less likely to place one."""
    free = [each for each in position.margins(change) if each is not None]
    if not free or rng.randrange(MEEPLES + 1) > position.spare + 2:
        return None
    return rng.choices(free, [2 if change.own[each].kind == FIELD else 3 for each in free])[0]
