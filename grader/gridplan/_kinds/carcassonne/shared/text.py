"""Tiles in words, as prompts and observations give them."""

from functools import cache

from gridplan._grading.answers import Cell
from gridplan._kinds.carcassonne.shared.layout import ROTATIONS
from gridplan._kinds.carcassonne.shared.tiles import (
    CLOISTER,
    FIELD,
    PORTS,
    Segment,
    Tile,
    rotations_of,
    tile_of,
)


def cell_text(cell: Cell) -> str:
    return f"({cell[0]},{cell[1]})"


def in_hand(title: str, letter: str) -> str:
    distinct = rotations_of(letter)
    lines = (
        " or ".join(map(str, ROTATIONS[index :: len(distinct)]))
        + f": {described(tile_of(letter, rotation), None)}"
        for index, rotation in enumerate(distinct)
    )
    return "\n".join((f"{title}, at each rotation:", *lines))


@cache
def described(tile: Tile, meeple: tuple[int, int] | None) -> str:
    """`meeple` is a segment and its player."""
    words = [_segment(tile, segment) for segment in tile.segments]
    if meeple:
        words[meeple[0]] += f" [P{meeple[1]}]"
    return f"{tile.edges} {'; '.join(sorted(words, key=lambda each: each.startswith(FIELD)))}"


def _segment(tile: Tile, segment: Segment) -> str:
    if segment.kind == CLOISTER:
        return CLOISTER
    is_field = segment.kind == FIELD
    words = [segment.kind, *(PORTS[port] for port in segment.ports if (port % 3 != 1) == is_field)]
    if segment.pennant:
        words.append("with pennant")
    if is_field and segment.beside:
        words += ["by", " and ".join(tile.segments[each].name[-1] for each in segment.beside)]
    return " ".join(words)
