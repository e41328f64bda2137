"""The canonical form of a base-game position."""

from collections.abc import Callable, Sequence
from functools import cache

from gridplan._kinds.carcassonne.shared.features import Part
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.layout import ROTATIONS
from gridplan._kinds.carcassonne.shared.tiles import Tile, tile_of
from gridplan_builder._tasks.symmetry import Symmetry
from ..shared.canonical import Frame, least_image, moved_edges, moved_ports

MIRROR_IMAGES = {"J": "K", "K": "J"}


def canonical(position: Position) -> str:
    return with_any_hand(position)(position.hand)


def with_any_hand(position: Position) -> Callable[[Sequence[str]], str]:
    """A function from a hand to the canonical form, so a sampler can try many hands on a board.

    Only what can change the best move is kept: the feature that a meeple holds and not its tile,
    and of the scores only how far each opponent lies behind the leading one.
    """
    board, frames = least_image(position.board.tiles, _moved_name)
    views = [
        (repr((board, _players(position, frame))) + _room(position, frame[0]), frame[0])
        for frame in frames
    ]
    return lambda hand: min(
        text + "".join(_moved_tile(tile_of(letter, 0), symmetry)[0].letter for letter in hand)
        for text, symmetry in views
    )


def _room(position: Position, symmetry: Symmetry) -> str:
    """How far the table reaches beyond the tiles on each side, as one letter a side."""
    if (table := position.board.layout.table) is None:
        return ""
    rows, columns = zip(*position.board.tiles, strict=True)
    north, south = min(rows) - table.top, table.bottom - max(rows)
    west, east = min(columns) - table.left, table.right - max(columns)
    # A hand never has enough tiles to reach further than the last letter.
    room = (chr(ord("a") + min(each, 25)) for each in (north, east, south, west))
    return moved_edges("".join(room), symmetry)


def _players(position: Position, frame: Frame) -> tuple[object, ...]:
    symmetry, moved = frame
    tiles, scores, mover = position.board.tiles, position.scores, position.to_move
    holdings: list[list[Part]] = [[] for _ in scores]
    for feature, owners in position.owners.items():
        first = min(
            (moved[cell], _moved_tile(tiles[cell], symmetry)[1][index])
            for cell, index in feature.parts
        )
        for player in owners:
            holdings[player].append(first)
    opponents = [player for player in range(len(scores)) if player != mover]
    lead = max(scores[player] for player in opponents)
    return (
        sorted(holdings[mover]),
        sorted((lead - scores[player], sorted(holdings[player])) for player in opponents),
    )


@cache
def _moved_tile(tile: Tile, symmetry: Symmetry) -> tuple[Tile, list[int]]:
    """A tile's image, and where each of its segments goes."""
    mirrors = sum(symmetry) % 2
    letter = MIRROR_IMAGES.get(tile.letter, tile.letter) if mirrors else tile.letter
    edges, ports = moved_edges(tile.edges, symmetry), moved_ports(symmetry)
    image = next(each for turn in ROTATIONS if (each := tile_of(letter, turn)).edges == edges)
    return image, [
        image.at[ports[segment.ports[0]]] if segment.ports else index
        for index, segment in enumerate(tile.segments)
    ]


@cache
def _moved_name(tile: Tile, symmetry: Symmetry) -> str:
    image, _ = _moved_tile(tile, symmetry)
    return f"{image.letter}{image.rotation}"
