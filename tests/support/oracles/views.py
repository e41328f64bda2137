"""Reading a task back from a view, as a model must: from its words and its pixels alone."""

import json
import re
from functools import cache
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

CELL = r"[\[(](-?\d+), ?(-?\d+)[\])]"


def cells_in(text):
    return [(int(row), int(column)) for row, column in re.findall(CELL, text)]


def size_in(text):
    return tuple(map(int, re.search(r"(\d+) rows and (\d+) columns", text).groups()))


def map_in_words(text):
    """Each free cell's values, and each one's links if the text has any."""
    if walls := re.search(r"^Walls: (.*)$", text, re.M):
        return dict.fromkeys(set(np.ndindex(size_in(text))) - set(cells_in(walls[1])), ()), {}
    values, links = {}, {}
    for row, column, own, linked in re.findall(rf"^{CELL}(?:: (.*?))?(?: -> (.*))?$", text, re.M):
        values[int(row), int(column)] = tuple(json.loads(f"[{own}]"))
        if linked:
            links[int(row), int(column)] = set(cells_in(linked))
    return values, links


def grid_cells(image):
    """The pixels of each cell, found by the grey rules around it."""
    pixels = np.asarray(image).astype(int)
    bounds = []
    for axis in (1, 0):
        grey = (abs(pixels - (143, 148, 153)).max(axis=2) < 3).sum(axis=axis)
        rules = np.flatnonzero(grey > 0.9 * grey.max())
        bounds.append([slice(a + 1, b) for a, b in pairwise(rules)])
    return {
        (row, column): pixels[down, across]
        for row, down in enumerate(bounds[0])
        for column, across in enumerate(bounds[1])
    }


def is_wall(cell):
    return cell.max() < 100 and not cell.std(axis=(0, 1)).any()


def lines_in(pixels, candidates):
    """The likeliest of `candidates` for each line of writing on a flat background."""
    return list(_lines_in(pixels.astype(np.uint8).tobytes(), pixels.shape, tuple(candidates)))


@cache
def _lines_in(data, shape, candidates):
    pixels = np.frombuffer(data, np.uint8).reshape(shape).astype(int)
    ink = abs(pixels - pixels[0, 0]).sum(axis=2)
    rows = np.flatnonzero(ink.any(axis=1))
    bands = (
        np.split(rows, np.flatnonzero(np.diff(rows) > len(ink) // 12 + 1) + 1) if len(rows) else []
    )
    shapes = (_trimmed(ink[band[0] : band[-1] + 1]) for band in bands)
    return [min(candidates, key=lambda text: _distance(each, text)) for each in shapes]


def _trimmed(ink):
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    return ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] / ink.max()


def _distance(shape, text):
    """To the text in the nearest size that has about this height."""
    near = (each for each in _written(text) if abs(len(each) - len(shape)) <= 1)
    scaled = (
        np.asarray(Image.fromarray(each.astype("f")).resize(shape.shape[::-1]))
        + abs(each.shape[1] - shape.shape[1]) / shape.shape[1]
        for each in near
    )
    return min((abs(each - shape).mean() for each in scaled), default=np.inf)


@cache
def _written(text):
    shapes = []
    for size in range(10, 60):
        sheet = Image.new("L", (40 * len(text) + 40, 90))
        ImageDraw.Draw(sheet).text((10, 10), text, 255, _font(size))
        shapes.append(_trimmed(np.asarray(sheet).astype(int)))
    return shapes


@cache
def _font(size):
    return ImageFont.load_default(size)


UNIT, BORDER = 96, 8
_COLOURS = {"C": (196, 154, 98), "F": (188, 217, 155), "R": (253, 252, 247)}
_SIDES = (-1, 0), (0, 1), (1, 0), (0, -1)


def tiles_in(image):
    """By the picture's own row and column: each tile's edges, whether a city joins its sides, and
    whether it has a pennant and a cloister."""
    pixels, found = np.asarray(image), {}
    for row, column in np.ndindex(image.height // UNIT, image.width // UNIT):
        tile = pixels[BORDER + row * UNIT :, BORDER + column * UNIT :][: UNIT + 1, : UNIT + 1]
        edges = "".join(_side(tile, *step) for step in _SIDES)
        if "?" not in edges:
            share = _count(tile, _COLOURS["C"]) / UNIT**2 / max(edges.count("C"), 1)
            pennant, cloister = _count(tile, (29, 78, 137)) > 20, _count(tile, (156, 61, 46)) > 20
            found[row, column] = edges, edges.count("C") > 1 and share > 0.19, pennant, cloister
    return found


def _side(tile, down, right):
    def at(along):
        half = UNIT // 2
        return tuple(tile[half + 45 * down + along * right, half + 45 * right + along * down])

    if at(0) == _COLOURS["R"]:
        return "R"
    return next((name for name in "CF" if _COLOURS[name] in (at(-16), at(16))), "?")


def _count(tile, colour):
    return (tile == colour).all(axis=2).sum()
