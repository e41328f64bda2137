"""One tile as shapes, and as characters."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from gridplan._kinds.carcassonne.shared.layout import STEPS
from gridplan._kinds.carcassonne.shared.tiles import CITY, CLOISTER, ROAD, Tile
from gridplan_builder._drawing.scene import INK, Area, Line, Marker, Point, Shape, Square

GRASS, STONE, TRACK, FLAG, ROOF = "#bcd99b", "#c49a62", "#fdfcf7", "#1d4e89", "#9c3d2e"
PLAYERS = ("#c62828", "#283593", "#f9d71c", "#212121", "#8e24aa")
HEIGHT, WIDTH = 3, 7
"""A tile's size in characters."""
TILE_KEY = "# % cities  | - + road  . field  ! pennant  ^ cloister  0-4 meeple"

CORNERS = ((-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5))
"""Clockwise, each at the start of the side with its index."""
_HOUSE = ((-0.26, 0.0), (-0.06, 0.2), (0.18, 0.2), (0.18, -0.2), (-0.06, -0.2))
_PENNANT = ((-0.08, -0.07), (0.0, 0.1), (0.08, -0.07))
_MIDDLE = HEIGHT // 2, WIDTH // 2
_SPOKES = ([(0, 3)], [(1, 4), (1, 5), (1, 6)], [(2, 3)], [(1, 0), (1, 1), (1, 2)])
_CAPS = (
    [(0, column) for column in range(1, 6)],
    [(row, 6) for row in range(3)],
    [(2, column) for column in range(1, 6)],
    [(row, 0) for row in range(3)],
)


class Face(NamedTuple):
    """Cities and roads are the sides that each connects. Points are relative to the centre."""

    cities: list[list[int]]
    roads: list[list[int]]
    pennant: Point | None = None
    cloister: bool = False
    meeple: tuple[Point, int] | None = None


def edges_face(edges: str) -> Face:
    """The edges game has no connections, so every side stands alone."""
    cities, roads = ([[side] for side in range(4) if edges[side] == each] for each in "CR")
    return Face(cities, roads)


def tile_face(tile: Tile, segment: int | None = None, player: int = 0) -> Face:
    """With the player's meeple on a segment, if one is given."""
    cities, roads = (
        [[port // 3 for port in s.ports if port % 3 == 1] for s in tile.segments if s.kind == kind]
        for kind in (CITY, ROAD)
    )
    pennant = next((_beside(3 * cities[0][-1] + 1) for s in tile.segments if s.pennant), None)
    meeple = None
    if segment is not None:
        ports = tile.segments[segment].ports
        port = next((each for each in ports if each % 3 == 1), ports[0] if ports else None)
        meeple = (0.0, 0.0) if port is None else _beside(port), player
    return Face(cities, roads, pennant, CLOISTER in tile.named, meeple)


def shapes(face: Face, centre: Point) -> Iterator[Shape]:
    def moved(points: Iterable[Point], by: Point = (0, 0)) -> list[Point]:
        return [(centre[0] + by[0] + row, centre[1] + by[1] + column) for row, column in points]

    yield Area(moved(CORNERS), GRASS)
    for colour, width in ((INK, 0.1), (TRACK, 0.07)):
        for sides in face.roads:
            ends = [(0.46 * STEPS[side][0], 0.46 * STEPS[side][1]) for side in sides]
            yield Line(moved(_curve(ends[0], ends[1] if ends[1:] else (0, 0))), colour, width)
    if len(face.roads) > 2:
        yield Area(moved((0.18 * row, 0.18 * column) for row, column in CORNERS), INK)
    for sides in face.cities:
        yield Area(moved(_city_outline(sides)), STONE)
    if face.pennant:
        yield Area(moved(_PENNANT, face.pennant), FLAG)
    if face.cloister:
        yield Area(moved(_HOUSE), ROOF)
    yield Line(moved((*CORNERS, CORNERS[0])), INK, 0.012)
    if face.meeple:
        at, player = face.meeple
        yield Marker(moved([at])[0], PLAYERS[player], str(player), 0.135)


def characters(face: Face) -> dict[tuple[int, int], Square]:
    grid = {(row, column): Square(GRASS, ".") for row in range(HEIGHT) for column in range(WIDTH)}
    for sides, glyph in zip(face.cities, "#%", strict=False):
        inner = [_MIDDLE, *(spot for side in sides for spot in _SPOKES[side])] if sides[1:] else []
        for spot in (*inner, *(spot for side in sides for spot in _CAPS[side])):
            grid[spot] = Square(STONE, glyph)
    spokes = [side for sides in face.roads for side in sides]
    for side in spokes:
        grid.update(dict.fromkeys(_SPOKES[side], Square(TRACK, "|-"[side % 2])))
    if len(spokes) > 1:
        straight = len({side % 2 for side in spokes}) == 1
        grid[_MIDDLE] = Square(TRACK, "|-"[spokes[0] % 2] if straight else "+")
    if face.cloister:
        grid[_MIDDLE] = Square(ROOF, "^")
    if face.pennant:
        grid[_spot(face.pennant)] = Square(FLAG, "!")
    if face.meeple:
        at, player = face.meeple
        # On a cloister it stands to the side, so that both show.
        spot = _spot(at) if any(at) else (_MIDDLE[0], _MIDDLE[1] + 1)
        grid[spot] = Square(PLAYERS[player], str(player))
    return grid


def _beside(port: int) -> Point:
    """A point just inside a port."""
    (down, right), along = STEPS[port // 3], 0.24 * (port % 3 - 1)
    return 0.36 * down + along * right, 0.36 * right - along * down


def _spot(point: Point) -> tuple[int, int]:
    return _MIDDLE[0] + round(2.5 * point[0]), _MIDDLE[1] + round(8 * point[1])


def _curve(start: Point, end: Point) -> list[Point]:
    """From one point to another, bending towards the centre."""
    weights = (((1 - step / 8) ** 2, (step / 8) ** 2) for step in range(9))
    return [(a * start[0] + b * end[0], a * start[1] + b * end[1]) for a, b in weights]


def _city_outline(sides: list[int]) -> Iterator[Point]:
    """Along the city's own sides, and in a curve past each run of the others."""
    for inside, run in groupby(range(sides[0], sides[0] + 4), lambda side: side % 4 in sides):
        passed = list(run)
        if inside:
            yield from (CORNERS[side % 4] for side in passed)
        else:
            yield from _curve(CORNERS[passed[0] % 4], CORNERS[(passed[-1] + 1) % 4])
