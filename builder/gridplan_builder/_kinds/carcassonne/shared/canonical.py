"""Canonical forms: a board under the symmetry and translation that sorts first."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TypeVar

from gridplan._grading.answers import Cell
from gridplan._kinds.carcassonne.shared.layout import STEPS
from gridplan_builder._tasks.symmetry import SYMMETRIES, Symmetry

T = TypeVar("T")
Frame = tuple[Symmetry, dict[Cell, Cell]]
"""A symmetry, and where it takes each cell once the board is moved to the top left corner."""


def least_image(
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


@cache
def moved_ports(symmetry: Symmetry) -> list[int]:
    """Where each of a tile's twelve ports goes."""
    points = [
        (2 * down + along * right, 2 * right - along * down)
        for down, right in STEPS
        for along in (-1, 0, 1)
    ]
    return [points.index(symmetry.cell(point, 1, 1)) for point in points]


@cache
def moved_edges(edges: str, symmetry: Symmetry) -> str:
    ports = moved_ports(symmetry)
    return "".join(edges[ports.index(middle) // 3] for middle in range(1, 12, 3))
