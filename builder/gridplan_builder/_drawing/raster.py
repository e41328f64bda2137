"""A scene as pixels for a vision model: flat colours, large numbers and numbered lines.

Plans and notes are not drawn. A model gets the task alone, and its legend as text.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from .scene import INK, Area, Label, Line, Marker, Point, Scene, Shape, Square, blend, ink_on

MAX_SIDE = 1568
"""In pixels. Hosted models shrink a larger picture before they look at it."""
USUAL_SIDE = 896
LARGEST_UNIT = 96
MARGIN = 32
SMALLEST_FONT = 12
SMALLEST_PLAIN_UNIT = 17
"""Pixels for a two-digit column number."""
LETTER_WIDTH = 0.6
"""A digit's width, as a share of the font size."""
TEXT_SHARE = 0.8
"""The share of a cell's width that text may take, so that adjacent numbers stay apart."""
LINE_HEIGHT = 1.25
PAPER = "#ffffff"


def least_unit(scene: Scene) -> int:
    """The fewest pixels to a cell at which all of the scene can be read."""
    if scene.unit:
        return scene.unit
    if not (letters := _longest_text(scene)):
        return SMALLEST_PLAIN_UNIT
    letters = max([letters, *(len(each.text) for each in _cell_markers(scene))])
    return round(SMALLEST_FONT * max(2 * LINE_HEIGHT, LETTER_WIDTH * letters + 0.5))


def most_cells(scene: Scene) -> int:
    """How many rows or columns like the scene's fit legibly in a picture."""
    return (MAX_SIDE - 2 * MARGIN - 1) // least_unit(scene)


def to_image(scene: Scene) -> Image.Image:
    """At most `MAX_SIDE` pixels a side. A scene larger than `most_cells` is too small to read."""
    height, width = len(scene.squares), len(scene.squares[0])
    side = max(height, width)
    least = least_unit(scene)
    # Numbers get a third more than the minimum. Tiles are drawn as large as possible.
    wanted = LARGEST_UNIT if scene.unit else max(USUAL_SIDE // side, least * 4 // 3)
    unit = max(1, min(wanted, max(LARGEST_UNIT, least), (MAX_SIDE - 2 * MARGIN - 1) // side))
    margin = MARGIN if scene.ruled else MARGIN // 4
    size = width * unit + 2 * margin + 1, height * unit + 2 * margin + 1
    canvas = _PixelCanvas(Image.new("RGB", size, PAPER), unit, margin, scene.origin)
    canvas.squares(scene)
    if scene.ruled:
        canvas.numbers(height, width)
    for shape in (*scene.shapes, *(() if scene.ruled else scene.markers)):
        canvas.shape(shape)
    return canvas.image


def _longest_text(scene: Scene) -> int:
    return max(map(len, {square.text for row in scene.squares for square in row}))


def _cell_markers(scene: Scene) -> Iterator[Marker]:
    """On a ruled grid a marker fills its cell, since a disc would hide the cell's number."""
    return (each for each in scene.markers if scene.ruled and isinstance(each, Marker))


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


@lru_cache(maxsize=2048)
def _stamp(lines: tuple[str, ...], fill: str, size: tuple[int, int], letters: int) -> Image.Image:
    """Centred lines of up to `letters` characters. Cached, since drawing text is slow."""
    width, height = size
    stamp = Image.new("RGB", size, fill)
    if lines:
        pitch = height / len(lines)
        share = 0.6 if len(lines) == 1 else 1 / LINE_HEIGHT
        room = width * TEXT_SHARE / (LETTER_WIDTH * letters)
        largest = min(max(min(pitch * share, room), SMALLEST_FONT), room / TEXT_SHARE)
        font, pen = _font(max(1, int(largest))), ImageDraw.Draw(stamp)
        for index, line in enumerate(lines):
            pen.text((width / 2, pitch * (index + 0.5)), line, ink_on(fill), font, "mm")
    return stamp


class _PixelCanvas:
    def __init__(self, image: Image.Image, unit: int, margin: int, origin: tuple[int, int]) -> None:
        self.image, self.unit, self.margin, self.origin = image, unit, margin, origin
        self.pen = ImageDraw.Draw(image)

    def pixel(self, point: Point) -> tuple[int, int]:
        row, column = (at - first + 0.5 for at, first in zip(point, self.origin, strict=True))
        return round(self.margin + column * self.unit), round(self.margin + row * self.unit)

    def squares(self, scene: Scene) -> None:
        unit, first = self.unit, self.margin
        letters = max(1, _longest_text(scene))
        inner = max(1, unit - 1), max(1, unit - 1)
        if scene.ruled:
            last = self.image.width - first - 1, self.image.height - first - 1
            self.pen.rectangle((first, first, *last), blend(PAPER, INK, 0.5))

        @cache
        def stamp(square: Square) -> Image.Image:
            return _stamp((square.text,) if square.text else (), square.fill, inner, letters)

        for row, squares in enumerate(scene.squares):
            for column, square in enumerate(squares):
                self.image.paste(stamp(square), (first + column * unit + 1, first + row * unit + 1))
        for (down, across), colour, text, _ in _cell_markers(scene):
            row, column = round(down) - self.origin[0], round(across) - self.origin[1]
            lines = tuple(filter(None, (text, scene.squares[row][column].text)))
            marked = _stamp(lines, colour, inner, max(map(len, lines)))
            self.image.paste(marked, (first + column * unit + 1, first + row * unit + 1))

    def numbers(self, height: int, width: int) -> None:
        """Row and column numbers on all four sides, so that every cell has some nearby."""
        unit, first, (top, left) = self.unit, self.margin, self.origin
        size = min(unit, first), min(unit, first)
        inset, letters = (unit - size[0]) // 2, len(str(max(top + height, left + width)))
        for row in range(height):
            number = _stamp((str(top + row),), PAPER, size, letters)
            for x in (first - size[0], first + width * unit + 1):
                self.image.paste(number, (x, first + row * unit + inset))
        for column in range(width):
            number = _stamp((str(left + column),), PAPER, size, letters)
            for y in (first - size[1], first + height * unit + 1):
                self.image.paste(number, (first + column * unit + inset, y))

    def shape(self, shape: Shape) -> None:
        match shape:
            case Line(points, colour, width):
                pixels = max(1, round(width * self.unit))
                corners = list(map(self.pixel, points))
                self.pen.line(corners, colour, pixels, "curve")
                # A line reaches past its ends, as in the SVG, so that roads meet across tiles.
                for x, y in corners[0], corners[-1]:
                    reach = (pixels - 1) // 2
                    self.pen.rectangle((x - reach, y - reach, x + reach, y + reach), colour)
            case Area(points, fill):
                self.pen.polygon(list(map(self.pixel, points)), fill)
            case Label(at, text, size, colour):
                self.write(at, text, 1.25 * size, colour)
            case Marker(at, colour, text, radius):
                self.pen.circle(self.pixel(at), radius * self.unit, colour, PAPER)
                self.write(at, text, 1.6 * radius, ink_on(colour))

    def write(self, at: Point, text: str, size: float, colour: str) -> None:
        self.pen.text(self.pixel(at), text, colour, _font(max(1, round(size * self.unit))), "mm")
