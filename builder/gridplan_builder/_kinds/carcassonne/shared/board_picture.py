"""Laying out a scene: the board, and below it a tray of the tiles in question."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from gridplan._grading.answers import Cell, Malformed, read_object
from gridplan._kinds.carcassonne.shared.layout import Layout
from gridplan._kinds.carcassonne.shared.rubric import read_placement
from gridplan_builder._drawing.scene import (
    FAILURE,
    FREE_FILL,
    OPTIMAL,
    PLAN,
    Label,
    Marker,
    Point,
    Scene,
    Shape,
    Square,
)
from gridplan_builder._kinds.carcassonne.shared.tile_picture import (
    CORNERS,
    HEIGHT,
    TILE_KEY,
    WIDTH,
    Face,
    characters,
    shapes,
)
from gridplan_builder._tasks.maker import Attempt

BACKGROUND = "#ffffff"
UNIT = 60
TRAY_WIDTH = 5
_FRAMES = {OPTIMAL: "*", PLAN: "?", FAILURE: "X"}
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
    frames: dict[str, Cell]
    """By colour."""


def board_scene(
    layout: Layout, board: Mapping[Cell, Face], tray: list[Shown], notes: list[str]
) -> Scene:
    lines = zip(*layout.open, *layout.edges, strict=True)
    rows, columns = (range(min(line), max(line) + 1) for line in lines)
    drawing = _Drawing(layout, rows, columns, dict(board), {}, {})
    for index, (caption, face, cell, colour) in enumerate(tray):
        slot = rows.stop + 1 + 2 * (index // TRAY_WIDTH), columns.start + 2 * (index % TRAY_WIDTH)
        drawing.tiles[slot], drawing.captions[slot] = face, caption
        if cell:
            drawing.frames[colour] = cell if cell[0] in rows and cell[1] in columns else slot
            drawing.tiles.setdefault(drawing.frames[colour], face)
    slots = drawing.captions.keys()
    down = range(rows.start - 1, max([rows.stop, *(1 + row for row, _ in slots)]))
    across = range(columns.start - 1, max([columns.stop, *(1 + column for _, column in slots)]))
    blank, vacant = Square(BACKGROUND), Square(FREE_FILL)
    shapes = list(_shapes(drawing))
    return Scene(
        squares=[[vacant if (r, c) in layout.open else blank for c in across] for r in down],
        shapes=[shape for shape in shapes if not isinstance(shape, Marker)],
        markers=[shape for shape in shapes if isinstance(shape, Marker)],
        optimal=[_frame(cell, 1.2) for colour, cell in drawing.frames.items() if colour == OPTIMAL],
        plan=[_frame(cell, 1.06) for colour, cell in drawing.frames.items() if colour != OPTIMAL],
        failure=drawing.frames.get(FAILURE),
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
    for colour, cell in drawing.frames.items():
        top, left = corner(*cell)
        # The two frames take different gaps, so that both show on one cell.
        if colour == OPTIMAL:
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
            colour = FAILURE if attempt.grade.verdict == "illegal" else PLAN
            return [Shown("reply", face(rotation, answer), (row, column), colour)]
    return []
