"""Tiles as shapes and characters, laid out as a board above a tray of the tiles to come."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from gridplan._grading.answers import Cell, Malformed, read_object
from gridplan._kinds.carcassonne.shared.layout import STEPS, Layout
from gridplan._kinds.carcassonne.shared.rubric import read_placement
from gridplan._kinds.carcassonne.shared.tiles import CITY, CLOISTER, ROAD, Tile
from gridplan_builder._drawing import scene
from gridplan_builder._drawing.scene import Area, Label, Line, Marker, Point, Scene, Shape, Square
from gridplan_builder._tasks.maker import Attempt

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
    for colour, width in ((scene.INK, 0.1), (TRACK, 0.07)):
        for sides in face.roads:
            ends = [(0.46 * STEPS[side][0], 0.46 * STEPS[side][1]) for side in sides]
            yield Line(moved(_curve(ends[0], ends[1] if ends[1:] else (0, 0))), colour, width)
    if len(face.roads) > 2:
        yield Area(moved((0.18 * row, 0.18 * column) for row, column in CORNERS), scene.INK)
    for sides in face.cities:
        yield Area(moved(_city_outline(sides)), STONE)
    if face.pennant:
        yield Area(moved(_PENNANT, face.pennant), FLAG)
    if face.cloister:
        yield Area(moved(_HOUSE), ROOF)
    yield Line(moved((*CORNERS, CORNERS[0])), scene.INK, 0.012)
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


BACKGROUND = "#ffffff"
UNIT = 60
TRAY_WIDTH = 5
_FRAMES = {scene.OPTIMAL: "*", scene.PLAN: "?", scene.FAILURE: "X"}
_FRAME_KEY = "o open cell  * best move  ? the reply  X the reply, illegal"


class Shown(NamedTuple):
    """A tile in the tray. One with a cell is a move, and is framed on the board too."""

    caption: str
    face: Face
    cell: Cell | None = None
    colour: str = ""


class _Drawing(NamedTuple):
    layout: Layout
    rows: range
    columns: range
    tiles: dict[Cell, Face]
    captions: dict[Cell, str]
    frames: list[tuple[str, Cell]]
    """Each with its colour."""


def board_scene(
    layout: Layout, board: Mapping[Cell, Face], tray: list[Shown], notes: list[str]
) -> Scene:
    lines = zip(*layout.open, *layout.edges, strict=True)
    rows, columns = (range(min(line), max(line) + 1) for line in lines)
    drawing = _Drawing(layout, rows, columns, dict(board), {}, [])
    for index, (caption, face, cell, colour) in enumerate(tray):
        slot = rows.stop + 1 + 2 * (index // TRAY_WIDTH), columns.start + 2 * (index % TRAY_WIDTH)
        drawing.tiles[slot], drawing.captions[slot] = face, caption
        if cell:
            place = cell if cell[0] in rows and cell[1] in columns else slot
            drawing.frames.append((colour, place))
            drawing.tiles.setdefault(place, face)
    slots = drawing.captions.keys()
    down = range(rows.start - 1, max([rows.stop, *(1 + row for row, _ in slots)]))
    across = range(columns.start - 1, max([columns.stop, *(1 + column for _, column in slots)]))
    blank, vacant = Square(BACKGROUND), Square(scene.FREE_FILL)
    shapes = list(_shapes(drawing))
    return Scene(
        squares=[[vacant if (r, c) in layout.open else blank for c in across] for r in down],
        shapes=[shape for shape in shapes if not isinstance(shape, Marker)],
        markers=[shape for shape in shapes if isinstance(shape, Marker)],
        optimal=[_frame(cell, 1.2) for colour, cell in drawing.frames if colour == scene.OPTIMAL],
        plan=[_frame(cell, 1.06) for colour, cell in drawing.frames if colour != scene.OPTIMAL],
        failure=next((cell for colour, cell in drawing.frames if colour == scene.FAILURE), None),
        notes=notes,
        ruled=False,
        origin=(down.start, across.start),
        unit=UNIT,
        terminal=_terminal(drawing),
    )


def _frame(cell: Cell, size: float) -> list[Point]:
    return [(cell[0] + size * row, cell[1] + size * col) for row, col in (*CORNERS, CORNERS[0])]


def _shapes(drawing: _Drawing) -> Iterator[Shape]:
    for cell, face in drawing.tiles.items():
        yield from shapes(face, cell)
    for (row, column), caption in drawing.captions.items():
        yield Label((row - 0.7, column), caption, 0.2)
    for row in drawing.rows:
        yield Label((row, drawing.columns.start - 1), str(row), 0.2)
    for column in drawing.columns:
        yield Label((drawing.rows.start - 0.9, column), str(column), 0.2)


def _terminal(drawing: _Drawing) -> list[list[Square]]:
    """Tiles stand one character apart, and frames are drawn in the gaps."""
    grid: dict[Cell, Square] = {}
    gutter = 2 + max(len(str(row)) for row in drawing.rows)

    def corner(row: int, column: int) -> Cell:
        down, right = row - drawing.rows.start, column - drawing.columns.start
        return 2 + down * (HEIGHT + 1), gutter + right * (WIDTH + 1)

    def write(row: int, column: int, text: str, fill: str = "") -> None:
        grid.update({(row, column + at): Square(fill, each) for at, each in enumerate(text)})

    for row in drawing.rows:
        write(corner(row, 0)[0] + HEIGHT // 2, 0, str(row).rjust(gutter - 2))
    for column in drawing.columns:
        write(0, corner(0, column)[1], str(column).center(WIDTH))
    for top, left in (corner(*cell) for cell in drawing.layout.open):
        write(top + HEIGHT // 2, left + WIDTH // 2, "o")
    for cell, face in drawing.tiles.items():
        top, left = corner(*cell)
        grid.update({(top + r, left + c): each for (r, c), each in characters(face).items()})
        if cell in drawing.captions:
            write(top - 2, left, drawing.captions[cell].center(WIDTH))
    for colour, cell in drawing.frames:
        top, left = corner(*cell)
        # The two frames take different gaps, so that both show on one cell.
        if colour == scene.OPTIMAL:
            for row in (top - 1, top + HEIGHT):
                write(row, left, _FRAMES[colour] * WIDTH, colour)
        else:
            for row in range(top, top + HEIGHT):
                for column in (left - 1, left + WIDTH):
                    write(row, column, _FRAMES[colour], colour)
    below = 1 + max(row for row, _ in grid)
    write(below + 1, 0, TILE_KEY)
    write(below + 2, 0, _FRAME_KEY if drawing.frames else "o open cell")
    blank = Square("", " ")
    width = 1 + max(column for _, column in grid)
    return [[grid.get((row, column), blank) for column in range(width)] for row in range(below + 3)]


def shown_reply(
    attempt: Attempt | None, face: Callable[[int, Mapping[str, Any]], Face]
) -> list[Shown]:
    with suppress(Malformed):
        if attempt:
            answer = read_object(attempt.submission)
            row, column, rotation = read_placement(answer)
            colour = scene.FAILURE if attempt.grade.verdict == "illegal" else scene.PLAN
            return [Shown("reply", face(rotation, answer), (row, column), colour)]
    return []
