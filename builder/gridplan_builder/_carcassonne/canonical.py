"""Canonical forms: a board under the symmetry and translation that sorts first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TypeVar

from gridplan._answers import Cell
from gridplan._kinds.carcassonne.edges import Puzzle
from gridplan._kinds.carcassonne.features import Part
from gridplan._kinds.carcassonne.game import Position
from gridplan._kinds.carcassonne.layout import ROTATIONS, STEPS, turned
from gridplan._kinds.carcassonne.tiles import Tile, tile_of
from gridplan_builder._symmetry import SYMMETRIES, Symmetry

T = TypeVar("T")
Frame = tuple[Symmetry, dict[Cell, Cell]]
"""A symmetry, and where it takes each cell once the board is moved to the top left corner."""

_MIRROR_IMAGES = {"J": "K", "K": "J"}


def of_puzzle(puzzle: Puzzle) -> str:
    """Each of the ten tiles is its own mirror image."""
    board, _ = _least(puzzle.layout.edges, _moved_edges)
    return repr((board, min(turned(puzzle.hand, rotation) for rotation in ROTATIONS)))


def of_position(position: Position) -> str:
    return with_any_hand(position)(position.hand)


def with_any_hand(position: Position) -> Callable[[Sequence[str]], str]:
    """From the tiles in hand to the form, so that a sampler can try many hands on one board.

    Only what can change the best move is kept: the feature that a meeple holds and not its tile,
    and of the scores only how far each opponent lies behind the leading one.
    """
    board, frames = _least(position.board.tiles, _moved_name)
    views = [(repr((board, _players(position, frame))), frame[0]) for frame in frames]
    return lambda hand: min(
        text + "".join(_moved_tile(tile_of(letter, 0), symmetry)[0].letter for letter in hand)
        for text, symmetry in views
    )


def _least(
    tiles: Mapping[Cell, T], name: Callable[[T, Symmetry], str]
) -> tuple[list[tuple[Cell, str]], list[Frame]]:
    """The least image of the tiles, and each frame that gives it."""
    frames = list(_frames(list(tiles)))
    outlines = [sorted(moved.values()) for _, moved in frames]
    # Comparing outlines first usually leaves one frame in which to turn the tiles.
    first = min(outlines)
    frames = [frame for frame, outline in zip(frames, outlines, strict=True) if outline == first]
    images = [
        sorted((moved[cell], name(tile, symmetry)) for cell, tile in tiles.items())
        for symmetry, moved in frames
    ]
    least = min(images)
    return least, [frame for frame, image in zip(frames, images, strict=True) if image == least]


def _frames(cells: list[Cell]) -> Iterator[Frame]:
    rows, columns = (_from_each_end(line) for line in zip(*cells, strict=True))
    for symmetry in SYMMETRIES:
        axes = rows[symmetry.flip_rows], columns[symmetry.flip_columns]
        moved = zip(axes[symmetry.transpose], axes[not symmetry.transpose], strict=True)
        yield symmetry, dict(zip(cells, moved, strict=True))


def _from_each_end(line: tuple[int, ...]) -> tuple[list[int], list[int]]:
    low, high = min(line), max(line)
    return [each - low for each in line], [high - each for each in line]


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
def _moved_ports(symmetry: Symmetry) -> list[int]:
    """Where each of a tile's twelve ports goes."""
    points = [
        (2 * down + along * right, 2 * right - along * down)
        for down, right in STEPS
        for along in (-1, 0, 1)
    ]
    return [points.index(symmetry.cell(point, 1, 1)) for point in points]


@cache
def _moved_edges(edges: str, symmetry: Symmetry) -> str:
    ports = _moved_ports(symmetry)
    return "".join(edges[ports.index(middle) // 3] for middle in range(1, 12, 3))


@cache
def _moved_tile(tile: Tile, symmetry: Symmetry) -> tuple[Tile, list[int]]:
    """A tile's image, and where each of its segments goes."""
    mirrors = sum(symmetry) % 2
    letter = _MIRROR_IMAGES.get(tile.letter, tile.letter) if mirrors else tile.letter
    edges, ports = _moved_edges(tile.edges, symmetry), _moved_ports(symmetry)
    image = next(each for turn in ROTATIONS if (each := tile_of(letter, turn)).edges == edges)
    return image, [
        image.at[ports[segment.ports[0]]] if segment.ports else index
        for index, segment in enumerate(tile.segments)
    ]


@cache
def _moved_name(tile: Tile, symmetry: Symmetry) -> str:
    image, _ = _moved_tile(tile, symmetry)
    return f"{image.letter}{image.rotation}"
