"""A scene as characters. Without colour it still shows everything."""

from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from math import floor

from gridplan_schema._validation import printable
from .scene import FAILURE, OPTIMAL, PLAN, Line, Marker, Point, Scene, Square, is_light

_ARROWS = {
    (-1, -1): "↖", (-1, 0): "↑", (-1, 1): "↗",
    (0, -1): "←", (0, 0): "w", (0, 1): "→",
    (1, -1): "↙", (1, 0): "↓", (1, 1): "↘",
}  # fmt: skip
_KEY = "* optimal", "arrows: the reply", "X where it fails"

Cell = tuple[int, int]


def to_terminal(scene: Scene, colour: bool = False) -> str:
    if scene.terminal is not None:
        lines = ["".join(_paint(each, 1, colour) for each in row) for row in scene.terminal]
        return _join_lines([*lines, *map(printable, scene.notes)])
    grid = [list(row) for row in scene.squares]
    for (row, column), square in _overlay(scene):
        row = min(max(row - scene.origin[0], 0), len(grid) - 1)
        column = min(max(column - scene.origin[1], 0), len(grid[0]) - 1)
        grid[row][column] = Square(square.fill or grid[row][column].fill, square.glyph)
    numbers = [str(scene.origin[1] + column) for column in range(len(grid[0]))]
    width = 1 + max(1, *(len(square.glyph[:3]) for row in grid for square in row))
    lines = ["".join(_paint(square, width, colour) for square in row) for row in grid]
    if scene.ruled:
        lines = [f"{scene.origin[0] + index:>4} {line}" for index, line in enumerate(lines)]
        lines.insert(0, " " * 5 + "".join(f"{each[1 - width :]:>{width}}" for each in numbers))
    key = compress(_KEY, (scene.optimal, scene.plan, scene.failure))
    return _join_lines([*lines, "   ".join(key), *map(printable, scene.notes)])


def _overlay(scene: Scene) -> Iterator[tuple[Cell, Square]]:
    """What covers the background, from the bottom up."""
    for shape in scene.shapes:
        if isinstance(shape, Line) and shape.glyph:
            yield from ((cell, Square("", shape.glyph)) for cell in _cells(shape.points))
    for route in scene.optimal:
        yield from ((cell, Square(OPTIMAL, "*")) for cell in _cells(route))
    for route in scene.plan:
        for here, there in pairwise(_cells(route)):
            yield here, Square(PLAN, _ARROWS[there[0] - here[0], there[1] - here[1]])
    for shape in (*scene.shapes, *scene.markers):
        if isinstance(shape, Marker) and shape.text:
            yield _nearest(shape.at), Square(shape.colour, shape.text)
    if scene.failure:
        yield _nearest(scene.failure), Square(FAILURE, "X")


def _nearest(point: Point) -> Cell:
    # A reply may name a cell far off the grid, and the line to it must still be short.
    row, column = (min(max(round(each), -2000), 2000) for each in point)
    return row, column


def _cells(points: Sequence[Point]) -> list[Cell]:
    """The cells that a line passes through, each adjacent to the last."""
    corners = [_nearest(point) for point in points]
    cells = corners[:1]
    for (row, column), (last_row, last_column) in pairwise(corners):
        down, right = last_row - row, last_column - column
        count = max(abs(down), abs(right), 1)
        offsets = ((down * n / count, right * n / count) for n in range(1, count + 1))
        cells += [(row + floor(dr + 0.5), column + floor(dc + 0.5)) for dr, dc in offsets]
    return cells


def _paint(square: Square, width: int, colour: bool) -> str:
    text = printable(square.glyph)[:3].rjust(width)
    if not colour or len(square.fill) != len("#rrggbb"):
        return text
    red, green, blue = bytes.fromhex(square.fill[1:])
    return f"\x1b[{30 if is_light(square.fill) else 97};48;2;{red};{green};{blue}m{text}\x1b[0m"


def _join_lines(lines: Sequence[str]) -> str:
    return "\n".join(line.rstrip() for line in lines if line)
