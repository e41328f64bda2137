"""The base game's 72 tiles, and how prompts and observations describe them.

A tile is written as its rim: twelve ports, three to a side, clockwise from the north-west corner.
Ports with the same mark belong to one segment: capitals are cities, digits roads and small letters
fields.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from gridplan._grading.answers import Cell
from .layout import ROTATIONS, STEPS

CITY, ROAD, FIELD, CLOISTER = "city", "road", "field", "cloister"
PORTS = ("Nw", "N", "Ne", "En", "E", "Es", "Se", "S", "Sw", "Ws", "W", "Wn")
SEGMENT_NAMES = (
    CLOISTER,
    *(f"{kind}:{side}" for kind in (CITY, ROAD) for side in "NESW"),
    *(f"{FIELD}:{port}" for port in PORTS),
)

_TABLE = """
A 2 aaa aaa a1a aaa cloister
B 4 aaa aaa aaa aaa cloister
C 1 AAA AAA AAA AAA pennant
D 4 AAA a1b bbb b1a
E 5 AAA aaa aaa aaa
F 2 aaa AAA bbb AAA pennant
G 1 aaa AAA bbb AAA
H 3 AAA aaa BBB aaa
I 2 AAA aaa aaa BBB
J 3 AAA a1b b1a aaa
K 3 AAA aaa a1b b1a
L 3 AAA a1b b2c c3a
M 2 AAA aaa aaa AAA pennant
N 3 AAA aaa aaa AAA
O 2 AAA a1b b1a AAA pennant
P 3 AAA a1b b1a AAA
Q 1 AAA AAA aaa AAA pennant
R 3 AAA AAA aaa AAA
S 2 AAA AAA a1b AAA pennant
T 1 AAA AAA a1b AAA
U 8 aaa a1b bbb b1a
V 9 aaa aaa a1b b1a
W 4 aaa a1b b2c c3a
X 1 a1b b2c c3d d4a
"""
_LINES = {words[0]: words for words in map(str.split, _TABLE.strip().splitlines())}


class Segment(NamedTuple):
    """The piece of a city, road, field or cloister that lies on one tile."""

    kind: str
    name: str
    ports: tuple[int, ...]
    exits: tuple[tuple[int, int, int], ...]
    """The step to each neighbouring cell that it runs into, and the port that it meets there."""
    beside: tuple[int, ...]
    """A field's cities, or a city's fields, among the tile's segments."""
    pennant: bool


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    """A tile at one rotation. Rotations that leave a tile unchanged give the same object."""

    letter: str
    rotation: int
    edges: str
    segments: tuple[Segment, ...]
    at: tuple[int, ...]
    """The segment at each port."""
    named: Mapping[str, int]
    """The segment that each name stands for, such as `city:N` or `field:Es`."""

    @property
    def names(self) -> str:
        return ", ".join(segment.name for segment in self.segments)


def _kind(mark: str) -> str:
    return CITY if mark.isupper() else ROAD if mark.isdigit() else FIELD


def _rim(letter: str, rotation: int) -> str:
    rim, cut = "".join(_LINES[letter][2:6]), -(rotation // 30)
    return rim[cut:] + rim[:cut]


def _edges(rim: str) -> str:
    return "".join(_kind(mark)[0].upper() for mark in rim[1::3])


def _shape(rim: str) -> tuple[str, list[int]]:
    return _edges(rim), [rim.index(mark) for mark in rim]


COPIES = {letter: int(words[1]) for letter, words in _LINES.items()}
EDGES = {letter: _edges(_rim(letter, 0)) for letter in _LINES}


@cache
def rotations_of(letter: str) -> tuple[int, ...]:
    """The rotations that differ."""
    shapes = [_shape(_rim(letter, rotation)) for rotation in ROTATIONS]
    return ROTATIONS[: 4 // shapes.count(shapes[0])]


@cache
def tile_of(letter: str, rotation: int) -> Tile:
    if rotation not in (distinct := rotations_of(letter)):
        return tile_of(letter, rotation % (90 * len(distinct)))
    rim, extra = _rim(letter, rotation), _LINES[letter][-1]
    marks = list(dict.fromkeys(rim))
    segments = [_parse_segment(rim, marks, mark, extra == "pennant") for mark in marks]
    at = tuple(map(marks.index, rim))
    named = {name: at[port] for port in range(12) if (name := _name(rim, port))}
    if extra == CLOISTER:
        named[CLOISTER] = len(segments)
        segments.append(Segment(CLOISTER, CLOISTER, (), (), (), False))
    return Tile(letter, rotation, _edges(rim), tuple(segments), at, named)


def _name(rim: str, port: int) -> str:
    """A city is named by whole sides only."""
    kind = _kind(rim[port])
    return "" if kind == CITY and port % 3 != 1 else f"{kind}:{PORTS[port]}"


def _parse_segment(rim: str, marks: list[str], mark: str, pennant: bool) -> Segment:
    kind = _kind(mark)
    ports = tuple(port for port in range(12) if rim[port] == mark)
    exits = tuple(
        (*STEPS[side], (side + 2) % 4 * 3 + 2 - place)
        for side, place in (divmod(port, 3) for port in ports)
        # A side that belongs entirely to this segment needs only one exit.
        if place == 1 or rim[3 * side + 1] != mark
    )
    touching = {marks.index(rim[(port + step) % 12]) for port in ports for step in (-1, 1)}
    beside = (each for each in sorted(touching) if {kind, _kind(marks[each])} == {CITY, FIELD})
    name = next(filter(None, (_name(rim, port) for port in ports)))
    return Segment(kind, name, ports, exits, tuple(beside), pennant and kind == CITY)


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
